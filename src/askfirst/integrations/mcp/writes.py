"""What it means to make a call twice, by the tool's annotations, its effect and the user's words."""

import hashlib
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from askfirst.checker.dialogue.repeats import adds_up, is_counted
from askfirst.checker.pipeline import Inquiry
from askfirst.core.conversation import Conversation
from askfirst.core.settings import Settings


@dataclass(frozen=True)
class Write:
    repeats: Literal["freely", "after_a_change", "after_undoing"]
    """When it is due again. Another write may have changed what it set, but a second payment adds to the first."""
    undoes: bool
    turn: str
    """A digest of all that the user has said, where the host passes that."""
    times: int
    """How often the user asked for it."""

    def renews(self, earlier: "Write") -> bool:
        """Whether the earlier write may be due again after this one."""
        return self.undoes or earlier.repeats != "after_undoing"


def write_in(conversation: Conversation, settings: Settings, is_idempotent: bool | None) -> Write | None:
    """Of the first proposed call. None if it only reads."""
    proposal = Inquiry(conversation, settings).batch.proposals[0]
    if proposal.effect.reads:
        return None
    said = [message.text for message in conversation.messages if message.role == "user"]
    times = next(times for times in count(1) if not is_counted(proposal, times + 1))
    write = Write("freely", proposal.effect.deed == "end", hashlib.sha256(ascii(said).encode()).hexdigest(), times)
    is_a_step = proposal.effect.script and not proposal.effect.is_final and not adds_up(proposal)  # such as a build
    if is_idempotent or is_a_step or settings.tool(proposal.call.name).skip:
        return write
    return replace(write, repeats="after_undoing" if adds_up(proposal) or is_idempotent is False else "after_a_change")
