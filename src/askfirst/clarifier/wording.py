"""What the user and the model are told."""

import re
import unicodedata
from collections.abc import Iterable

from askfirst.core.conversation import FEEDBACK_PREFIX
from askfirst.core.decision import Finding

COULD_NOT_CHECK = "Sorry, I can't do that right now. Please try again in a moment."
COULD_NOT_CORRECT = "Sorry, I couldn't get that right, so I have not done it. Could you say it another way?"
GIVING_UP = "Sorry, I can't go ahead without"
_FIX = "Fix the following, then make the calls again."
_CHECK = (
    "Check the following against the conversation. What is not there may have to be looked up, or asked of the user."
)
_CONTROLS = ("Cc", "Cf", "Zl", "Zp")
_JOINERS = "\u200c\u200d"
"""Persian, and many emoji, need these."""
_MAX_FAULTS = 12


def question(gaps: list[Finding]) -> str:
    """One question for all the gaps. Whether to act at all comes before any value."""
    if actions := dict.fromkeys(gap.label for gap in gaps if gap.tool and gap.label and not gap.path):
        return _plain(f"Before I go on: do you want me to {_listed(actions, 'and')}?")
    return _plain(_about_values(gaps))


def _about_values(gaps: list[Finding]) -> str:
    gaps = list({gap.label: gap for gap in gaps if gap.label}.values())
    if not gaps:
        return "Could you tell me a little more about what you have in mind?"
    if len(gaps) > 1:
        return f"Could you tell me {_listed(map(_gap, gaps), 'and')}?"
    (gap,) = gaps
    if gap.rule == "contradiction" and gap.choices:
        return f"You mentioned both {_listed(map(_quoted, gap.choices), 'and')}. Which is the right {gap.label}?"
    if gap.rule == "ambiguous" and gap.choices:
        return f"Which {_thing(gap)} do you mean: {_listed(gap.choices, 'or')}?"
    if gap.choices == ("yes", "no"):
        return f"{gap.label[:1].upper()}{gap.label[1:]}: yes or no?"
    if gap.choices:
        return f"Which {gap.label} would you like: {_listed(gap.choices, 'or')}?"
    if gap.rule == "withdrawn":
        return f"What should the {gap.label} be instead?"
    return f"What is the {gap.label}?" if not _is_plural(gap.label) else f"Could you tell me the {gap.label}?"


def feedback(faults: list[Finding]) -> str:
    """A doubt may be mistaken, and a model that is told to change a right value will."""
    lines = [_plain(f"- {_place(fault)}: {fault.detail}.") for fault in faults[:_MAX_FAULTS]]
    return "\n".join(
        [f"{FEEDBACK_PREFIX} No call was run. {_FIX if all(f.risk >= 1 for f in faults) else _CHECK}", *lines]
    )


def refusal(causes: list[Finding]) -> str:
    if any(cause.rule in ("cancelled", "held_back") for cause in causes):
        return "All right, I won't go ahead with that."
    return "Sorry, that is not something I can do with the tools that I have."


def giving_up(gaps: list[Finding]) -> str:
    labels = dict.fromkeys(f"the {gap.label}" if gap.path else "your go-ahead" for gap in gaps if gap.label)
    return _plain(f"{GIVING_UP} {_listed(labels or ['knowing more'], 'and')}, so I have not done it.")


def _plain(text: str) -> str:
    """Labels, choices and quotations come from tools and users, and could hold line breaks or a terminal's codes."""
    return "".join(" " if unicodedata.category(c) in _CONTROLS and c not in _JOINERS else c for c in text)


def _gap(gap: Finding) -> str:
    if gap.rule == "contradiction" and gap.choices:
        return f"the right {gap.label} (you mentioned both {_listed(map(_quoted, gap.choices), 'and')})"
    if gap.rule == "ambiguous" and gap.choices:
        return f"which {_thing(gap)} you mean ({_listed(gap.choices, 'or')})"
    return f"the {gap.label} ({_listed(gap.choices, 'or')})" if gap.choices else f"the {gap.label}"


def _thing(gap: Finding) -> str:
    """People choose a payee, not a payee ID."""
    if owner := re.fullmatch(
        r"(?i)(?:unique )?(?:id|identifier|number|name) (?:of|for) (?:the |an? )?(.+?)(?: to .*)?", gap.label
    ):
        return owner[1]
    thing, _, last = gap.label.rpartition(" ")
    return (thing or "one") if last.lower() in ("id", "identifier", "number", "name") else gap.label


def _is_plural(label: str) -> bool:
    return label.endswith("s") and not label.endswith(("ss", "us")) and " of " not in label


def _place(fault: Finding) -> str:
    place = ".".join(filter(None, (fault.tool, fault.path)))
    return place if fault.value is None else f"{place} = {fault.value}"


def _quoted(text: str) -> str:
    return f'"{text}"'


def _listed(items: Iterable[str], joint: str) -> str:
    *rest, last = items
    return f"{', '.join(rest)} {joint} {last}" if rest else last
