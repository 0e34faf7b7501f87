"""Reading numbers, dates, times and codes, and matching values to them."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import Clarifier, Settings
from askfirst.checker.lang.text import Cover, Span, fold
from askfirst.checker.parsing.passage import read
from tests.chat import call, system, tool, user

TODAY = date(2027, 3, 10)
WORDS_ONLY = Clarifier(Settings(encoder=False))
DAYS = st.dates(date(1950, 1, 1), date(2049, 12, 31))
PIECES = "1 07 2.5 1,200 9999 - / : . , % $ k pm at in of the next last may friday half past two days 万 시 İ ² ' UTC+9"
JUMBLES = st.lists(st.sampled_from([*PIECES.split(), *" " * 12]), max_size=16).map("".join) | st.text(max_size=40)
SPANS = st.builds(lambda start, length: Span(start, start + length), st.integers(0, 40), st.integers(1, 9))


def judge(text, value, description=""):
    """The finding on one value."""
    messages = [system(f"Today is {TODAY}."), user(text), call("record", x=value)]
    decision = WORDS_ONLY.check(messages, [tool("record", "Record", x={"description": description})])
    assert decision.checked
    return next(finding for finding in decision.findings if finding.path)


@given(st.text())
def test_folding_keeps_every_offset(text):
    assert len(fold(text)) == len(text)


@given(st.lists(SPANS), SPANS)
def test_a_cover_agrees_with_comparing_each_span(spans, span):
    assert Cover(spans).overlaps(span) == any(map(span.overlaps, spans))


@given(JUMBLES)
def test_mentions_lie_within_the_text(text):
    passage = read(text)
    spans = (*passage.quantities, *passage.dates, *passage.times, *passage.clauses)
    assert all(0 <= span.start < span.end <= len(text) for span in spans)


@given(st.integers(0, 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_an_amount_is_read_in_each_convention(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    (quantity,) = read(f"It costs {written} euros.").quantities
    assert (quantity.readings, quantity.unit) == ((cents / 100,), "money")


@pytest.mark.parametrize(
    ("text", "number"),
    [("1.5k", 1500), ("twenty-five", 25), ("half a dozen", 6), ("3만 5천", 35000), ("三千五百", 3500), ("to -4", -4)],
)
def test_numbers_in_words(text, number):
    assert read(text).quantities[0].readings[0] == number


@given(DAYS, st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%d.%m.%Y"]))
def test_a_spelled_date_fits_that_day_alone(day, form):
    (mention,) = read(f"on {day:{form}}, please").dates
    assert mention.fits(day, TODAY)
    assert not mention.fits(day + timedelta(1), TODAY)


@given(DAYS, st.integers(1, 400))
def test_a_relative_date_counts_from_the_clock(today, days):
    (mention,) = read(f"in {days} days").dates
    assert [mention.fits(today + timedelta(days + n), today) for n in (-1, 0, 1)] == [False, True, False]


@given(st.times())
def test_a_time_is_read_on_the_twelve_hour_clock(time):
    (mention,) = read(f"at {time.hour % 12 or 12}:{time:%M} {'pm' if time.hour >= 12 else 'am'}").times
    assert mention.readings == (time.hour * 60 + time.minute,)


@pytest.mark.parametrize(
    ("text", "system_name", "code"),
    [("to Norway", "country", "NO"), ("in Ohio", "state", "US-OH"), ("in yen", "currency", "JPY")],
)
def test_names_stand_for_codes(text, system_name, code):
    assert code in read(text).codes(system_name)[-1].codes


@given(st.integers(1, 10**7))
def test_dollars_match_cents(cents):
    assert judge(f"Record ${cents / 100:,.2f}.", cents, "Amount in cents").rule in ("stated", "reworded")


@given(st.from_regex(r"[A-Z]{2}-[1-4][5-9][0-9]{3}", fullmatch=True))
def test_an_id_matches_only_with_its_digits_in_order(code):
    swapped = code[:3] + code[4] + code[3] + code[5:]
    assert judge(f"Record {code.lower()}.", code, "Order id").evidence[0].text == code.lower()
    assert judge(f"Record {code}.", swapped, "Order id").rule == "mistyped"


@given(
    JUMBLES,
    JUMBLES | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.dates().map(str) | st.booleans(),
    st.sampled_from(["", "Date in UTC", "Amount in cents", "Duration in hours", "Phone", "City"]),
)
def test_any_value_gets_a_finding(text, value, description):
    assert 0 <= judge(text, value, description).risk <= 1
