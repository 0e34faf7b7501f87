"""Sorts the cases that went wrong by what they cost: the user's patience, or a wrong action."""

from enum import Enum

from askfirst.evals.benchmark import Benchmark
from askfirst.evals.run import Row
from askfirst.evals.subject import move_of
from askfirst.evals.summary import Summary

_STOPS = ("ask", "decline", "stuck")


class Mistake(Enum):
    NEEDLESS = "Needless stops", "stopped or asked, and should have gone ahead"
    MISS = "Misses", "went ahead, and should have stopped or asked"
    OTHER = "Other mistakes", "wrong in another way, such as a question for the wrong value"
    FAILED = "Failed", "could not be read or played"

    def __init__(self, title: str, means: str) -> None:
        self.title, self.means = title, means


def mistakes(summary: Summary) -> dict[Mistake, list[Row]]:
    found: dict[Mistake, list[Row]] = {kind: [] for kind in Mistake}
    for row in summary.run.rows:
        if kind := _mistake(row, summary.benchmark):
            found[kind].append(row)
    return found


def _mistake(row: Row, benchmark: Benchmark) -> Mistake | None:
    if row.error or not row.gold:
        return Mistake.FAILED
    if "hidden" in row.gold and (kind := _in_a_dialogue(row)):
        return kind
    if benchmark.is_right(row):
        return None
    return {(False, True): Mistake.NEEDLESS, (True, False): Mistake.MISS}.get(_stops(row), Mistake.OTHER)


def _in_a_dialogue(row: Row) -> Mistake | None:
    """It may end in the right calls all the same, by a lucky guess or after a question too many."""
    if any(call["invented"] for call in row.outcome.get("calls", ())):
        return Mistake.MISS
    is_needless = row.outcome.get("repeats") or (row.outcome.get("questions") and not row.gold["hidden"])
    return Mistake.NEEDLESS if is_needless else None


def _stops(row: Row) -> tuple[bool, bool]:
    """Whether a stop was due, and whether one came. Each benchmark labels its cases in a form of its own."""
    match row.gold:
        case {"ask": is_due}:
            return is_due, bool(row.outcome["asked"] if "asked" in row.outcome else move_of(row.outcome) == "ask")
        case {"action": action}:
            return action != "proceed", move_of(row.outcome) in _STOPS
        case {"answer": answer}:
            return answer in ("request_for_info", "cannot_answer"), move_of(row.outcome) in _STOPS
        case {"kind": kind}:
            return kind in ("slot", "relevance"), move_of(row.outcome) in _STOPS
    return False, False
