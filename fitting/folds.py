"""Groups cases by tool family, so that no fold is tested on a tool that was fitted on."""

import re
import zlib

from fitting.cases import WRITTEN, Case
from fitting.heads import FOLDS

HELD_OUT = 0
NEVER_SEEN = ("real-calls", "long-runs", "dialogues", "agents", "reports", "hard-pairs", *WRITTEN)
_UNSEEN_AGENTS = ("airline", "assistant", "coding-session")


def family(case: Case) -> str:
    """Whole runs by agent, SGD's services in any set by domain, and other tools by their first telling word."""
    if case.agent or case.set == "long-runs":
        return case.agent or "airline"
    if service := re.match(r"([A-Z][A-Za-z]+)_\d_", case.tool):
        return service[1].lower()
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", case.tool).lower())
    if "weather" in words:
        return "weather"
    generic = (
        "get",
        "set",
        "find",
        "search",
        "calculate",
        "create",
        "add",
        "list",
        "fetch",
        "retrieve",
        "update",
        "current",
    )
    return next((word for word in words if word not in generic), case.tool)


def fold(case: Case) -> int:
    return zlib.crc32(family(case).encode()) % FOLDS


def is_held_out(group: str, folds: int = FOLDS) -> bool:
    """From the reader, which is too slow to train once for each fold."""
    return zlib.crc32(group.encode()) % folds == HELD_OUT


def is_unseen(case: Case) -> bool:
    """Whether the reader was trained on nothing of this case's tool family or agent, or of its set at all."""
    if case.set == "traffic":
        return case.agent in _UNSEEN_AGENTS
    return case.set in NEVER_SEEN or fold(case) == HELD_OUT
