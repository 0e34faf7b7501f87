"""The local decision on a model's calls, with all that is needed to go on from it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from askfirst.clarifier.clarifier import Clarifier, first_look
from askfirst.clarifier.conclusion import out_of_retries, unchecked
from askfirst.clarifier.wording import Wording
from askfirst.core.conversation import FEEDBACK_PREFIX, Conversation
from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.core.settings import Settings
from askfirst.formats.items import CALL_ITEMS
from askfirst.formats.messages import read_conversation, read_record
from askfirst.relay.delegation import Delegation
from askfirst.relay.events import Json, objects

if TYPE_CHECKING:
    from askfirst.clarifier.second_look import SecondLook

_SEE_LAST = f"{FEEDBACK_PREFIX} Not run yet. See the result of the last call."


@dataclass(frozen=True)
class Case:
    record: Json
    """The conversation up to and with the model's calls, as `askfirst check` reads it."""
    shown: str = ""
    """The text of this reply that the client already has."""
    delegation: Delegation | None = None
    is_forced: bool = False


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    look: "SecondLook | None" = None
    """Whoever holds the model is to carry it out, and go on with its decision."""
    apology: str = ""
    """For when no retry is left."""
    is_an_answer: bool = False
    """The calls were forced, and are only the model's answer in a fixed form. The client can use nothing else."""
    question_tool: str | None = None
    """The tool through which a model that is forced to call one can ask the user."""
    called: tuple[str, ...] = ()

    def without_retry(self, decision: Decision) -> Decision:
        return out_of_retries(decision, self.apology) if decision.action == "retry" else decision


def judge_case(clarifier: Clarifier, case: Case) -> Verdict:
    """Blocks, and never raises: a conversation that cannot be read is left to the `on_error` setting."""
    settings = clarifier.settings
    try:
        conversation = read_record(case.record)
        conversation = case.delegation.around(conversation) if case.delegation else conversation
        is_an_answer = case.is_forced and _only_report(conversation, settings)
        decision, look = first_look(clarifier, conversation, not is_an_answer, case.shown)
    except InputError as error:
        return Verdict(unchecked(f"the conversation could not be read: {error}", settings, _calls_alone(case.record)))
    if look is None and decision.action not in ("retry", "ask"):
        return Verdict(decision, is_an_answer=is_an_answer, called=conversation.called)
    wording = Wording(settings, conversation)
    apology = wording.after(case.shown, wording.say("could_not_correct"))
    return Verdict(
        decision, look, apology, is_an_answer, next(_question_tools(conversation), None), conversation.called
    )


def _only_report(conversation: Conversation, settings: Settings) -> bool:
    from askfirst.checker.effects import only_reports

    return all(only_reports(conversation.tool(call.name), call, settings) for call in conversation.calls)


def _question_tools(conversation: Conversation) -> Iterator[str]:
    from askfirst.checker.parsing.questions import is_a_question_tool

    return (tool.name for tool in conversation.tools or () if is_a_question_tool(tool.own_name))


def _calls_alone(record: Json) -> Conversation | None:
    """The calls may be readable where what came before them is not."""
    messages = objects(record.get("messages"))
    start = len(messages) - 1
    while start > 0 and messages[start - 1].get("type") in CALL_ITEMS:
        start -= 1
    for tools in (record.get("tools"), None):
        with suppress(InputError):
            return read_conversation(messages[start:], tools)
    return None


def as_results(instruction: str, calls: int) -> list[str]:
    """A second look is put as the result of the calls. A user's message would drop the model's earlier thinking, and
    with it the provider's cache."""
    return [*[_SEE_LAST] * (calls - 1), instruction]


def spoken(decision: Decision | None) -> str | None:
    """What the user is told in place of the calls."""
    return (decision.question or decision.refusal) if decision else None
