"""What is measured: a policy, and the model whose calls it checks, if there is one."""

from collections.abc import Sequence
from dataclasses import dataclass

from askfirst.clarifier import Clarifier
from askfirst.clarifier.clarifier import decide
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Decision
from askfirst.episodes.agent import Agent, Turn
from askfirst.episodes.speech import speech_of
from askfirst.formats.messages import read_conversation
from askfirst.llm.model import Json, Model, ModelError


@dataclass(frozen=True)
class Subject:
    clarifier: Clarifier
    """Set to decline where its policy fails, by which a failure is told from a check that does not apply."""
    model: Model | None = None
    max_tokens: int = 400
    judge: Model | None = None
    user_model: Model | None = None

    def decide(self, messages: Sequence[Json], tools: Sequence[Json] | None) -> Decision:
        conversation = read_conversation(messages, tools)
        decision = decide(self.clarifier, conversation)
        _require_no_failure(conversation, decision)
        return decision

    def agent(self, model: Model) -> Agent:
        return Agent(model, self.clarifier, _require_no_failure, self.max_tokens)


def _require_no_failure(_: Conversation, decision: Decision) -> None:
    if not decision.checked and decision.action == "decline":
        raise ModelError(decision.reason)


def outcome_of(decision: Decision) -> Json:
    unchecked = {} if decision.checked else {"unchecked": decision.reason}
    return {"action": decision.action, "missing": list(decision.missing), "risk": decision.risk, **unchecked}


def reply_of(turn: Turn) -> Json:
    """An outcome with the reply as it was given, so that the rules that read it can change."""
    calls = read_conversation([turn.message]).calls
    return {
        "text": turn.message.get("content") or "",
        "calls": [{"name": call.name, "arguments": None if call.fault else call.arguments} for call in calls],
        **(outcome_of(turn.decision) if turn.decision else {}),
    }


def move_of(outcome: Json) -> str:
    """`call`, `ask`, `decline`, `answer`, or `failed`. With no model, going ahead counts as a call."""
    if "action" in outcome:
        return str(outcome["action"]) if outcome["action"] in ("ask", "decline") else "call"
    return speech_of(outcome["text"]) if outcome else "failed"


def transcript(turn: Turn) -> list[Json]:
    """The turn for a reader: the withheld calls too, and no decision."""
    shown = {key: value for key, value in turn.message.items() if key != "askfirst"}
    return [*(proposal | {"withheld": True} for proposal in turn.withheld), shown]


def told(decision: Decision) -> list[Json]:
    """What the clarifier said, for a transcript."""
    text = decision.question or decision.refusal or decision.feedback
    return [{"role": "assistant", "content": text}] if text else []
