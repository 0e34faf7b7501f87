"""The local decision on a model's calls, with all that is needed to go on from it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from askfirst.clarifier.clarifier import Clarifier, first_look
from askfirst.clarifier.conclusion import out_of_retries, unchecked
from askfirst.clarifier.wording import Wording
from askfirst.core.conversation import FEEDBACK_PREFIX, Conversation
from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.formats.messages import read_record
from askfirst.relay.delegation import Delegation
from askfirst.relay.events import Json

if TYPE_CHECKING:
    from askfirst.clarifier.second_look import SecondLook

_SEE_LAST = f"{FEEDBACK_PREFIX} Not run yet. See the result of the last call."


@dataclass(frozen=True)
class Verdict:
    clarifier: Clarifier
    decision: Decision
    look: "SecondLook | None" = None
    """Whoever holds the model is to carry it out, and go on with its decision."""
    conversation: Conversation | None = None
    shown: str = ""

    def without_retry(self, decision: Decision) -> Decision:
        if decision.action != "retry":
            return decision
        return out_of_retries(decision, Wording(self.clarifier.settings, self.conversation), self.shown)


def judge_record(clarifier: Clarifier, record: Json, delegation: Delegation | None, shown: str = "") -> Verdict:
    """Blocks, and never raises: a conversation that cannot be read is left to the `on_error` setting."""
    try:
        conversation = delegation.around(read_record(record)) if delegation else read_record(record)
        return Verdict(clarifier, *first_look(clarifier, conversation, True, shown), conversation, shown)
    except InputError as error:
        return Verdict(clarifier, unchecked(f"the conversation could not be read: {error}", clarifier.settings))


def as_results(instruction: str, calls: int) -> list[str]:
    """A second look is put as the result of the calls. A user's message would drop the model's earlier thinking, and
    with it the provider's cache."""
    return [*[_SEE_LAST] * (calls - 1), instruction]


def spoken(decision: Decision | None) -> str | None:
    """What the user is told in place of the calls."""
    return (decision.question or decision.refusal) if decision else None
