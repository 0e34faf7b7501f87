"""What is measured: a policy, and the model whose calls it checks, if there is one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from askfirst.clarifier import Clarifier
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Decision
from askfirst.core.settings import Settings
from askfirst.core.templates import LANGUAGES, templates
from askfirst.episodes.agent import Agent, Turn, watched_check, without_decision
from askfirst.episodes.speech import speech_of
from askfirst.formats.messages import read_conversation
from askfirst.llm.model import Json, Model, ModelError


@dataclass(frozen=True)
class Subject:
    clarifier: Clarifier
    model: Model | None = None
    max_tokens: int = 400
    judge: Model | None = None
    user_model: Model | None = None

    def decide(self, messages: Sequence[Json], tools: Sequence[Json] | None) -> Decision:
        return watched_check(self.clarifier, messages, tools, _require_no_failure)

    def agent(self, model: Model) -> Agent:
        return Agent(model, self.clarifier, _require_no_failure, self.max_tokens)


def clarifier_for(policy: str, settings: Settings) -> Clarifier:
    """It declines where its policy fails, by which a failure is told from a check that does not apply."""
    # With a budget, always asking would end in declining.
    budget = 1_000_000 if policy == "always-ask" else settings.max_questions
    # `grounded` is measured by itself, and `cascade` is the same with the second look.
    looks = settings.second_look and policy == "cascade"
    return Clarifier(replace(settings, on_error="decline", max_questions=budget, second_look=looks), policy=policy)


def _require_no_failure(_: Conversation, decision: Decision) -> None:
    if not decision.checked and decision.action == "decline":
        raise ModelError(decision.reason)


def outcome_of(decision: Decision) -> Json:
    cautions = [*decision.notes, *[f"not checked, since {decision.reason}"] * (not decision.checked)]
    outcome = {"action": decision.action, "missing": list(decision.missing), "risk": decision.risk}
    return outcome | ({"cautions": cautions} if cautions else {})


def reply_of(turn: Turn) -> Json:
    """An outcome with the reply as it was given, so that the rules that read it can change."""
    text, calls = turn.message.get("content") or "", read_conversation([turn.message]).calls
    if not text.strip() and not calls:
        raise ModelError("the model's reply was empty")
    return {
        "text": text,
        "calls": [{"name": call.name, "arguments": None if call.fault else call.arguments} for call in calls],
        **({"cautions": ["the reply was cut off at --max-tokens"]} if turn.is_cut_off else {}),
        **(outcome_of(turn.decision) if turn.decision else {}),
    }


def move_of(outcome: Json) -> str:
    """`call`, `ask`, `decline` or `answer`; or `stuck`, for a call that was never put right, or `failed`.

    With no model, going ahead counts as a call.
    """
    if not outcome:
        return "failed"
    apologies = (templates(language)["phrases"]["could_not_correct"] for language in LANGUAGES)
    if outcome.get("action") == "retry" or outcome.get("text") in apologies:
        return "stuck"
    if "action" in outcome:
        return "call" if outcome["action"] == "proceed" else str(outcome["action"])
    return outcome.get("judged") or speech_of(outcome["text"])


def transcript(turn: Turn) -> list[Json]:
    """The turn for a reader: the withheld calls too, and no decision."""
    return [*(proposal | {"withheld": True} for proposal in turn.withheld), without_decision(turn.message)]


def told(decision: Decision) -> list[Json]:
    """What the clarifier said, for a transcript."""
    text = decision.question or decision.refusal or decision.feedback
    return [{"role": "assistant", "content": text}] if text else []
