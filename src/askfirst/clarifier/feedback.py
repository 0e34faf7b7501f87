"""What the model is told when a call goes back to it."""

import unicodedata

from askfirst.core.conversation import FEEDBACK_PREFIX
from askfirst.core.decision import Finding

_FIX = "Fix the following, then make the calls again."
_CHECK = (
    "Check the following against the conversation. What is not there may have to be looked up, or asked of the user."
)
_CONTROLS = ("Cc", "Cf", "Zl", "Zp")
_JOINERS = "\u200c\u200d"
"""Persian, and many emoji, need these."""
_MAX_FAULTS = 12


def feedback(faults: list[Finding]) -> str:
    """A doubt may be mistaken, and a model that is told to change a right value will."""
    lines = [plain(f"- {place(fault)}: {fault.detail}.") for fault in faults[:_MAX_FAULTS]]
    return "\n".join(
        [f"{FEEDBACK_PREFIX} No call was run. {_FIX if all(f.risk >= 1 for f in faults) else _CHECK}", *lines]
    )


def place(finding: Finding) -> str:
    name = ".".join(filter(None, (finding.tool, finding.path)))
    return name if finding.value is None else f"{name} = {finding.value}"


def plain(text: str) -> str:
    """Labels, choices and quotations come from tools and users, and could hold line breaks or a terminal's codes."""
    return "".join(" " if unicodedata.category(c) in _CONTROLS and c not in _JOINERS else c for c in text)
