"""The tools that `askfirst chat` offers when it is given none. They keep their records in memory."""

from collections import Counter
from datetime import date

_months_paid: Counter[str] = Counter()


def renew_permit(plate: str) -> str:
    """Renew the parking permit of a car for a year.

    Args:
        plate: Licence plate
    """
    _months_paid[plate] += 12
    return f"The permit for {plate} is now paid for {_months_paid[plate]} months."


def days_between(start: date, end: date) -> int:
    """Count the days from one date to another.

    Args:
        start: First date
        end: Last date
    """
    return (end - start).days


def split_bill(total: float, people: int) -> float:
    """Work out each person's share of a bill.

    Args:
        total: Total amount
        people: Number of people
    """
    return round(total / people, 2)
