"""Nobody gave the value."""

from askfirst.checker.dialogue.signals import signals_of
from askfirst.checker.model import Claim, Slot


def unsupported(slot: Slot) -> Claim:
    return Claim("untraced", "it could not be traced to anything that was said or returned", signals=signals_of(slot))
