"""One model call a step. Earlier steps' scores come from the transcript, where the caller keeps the decisions."""

from dataclasses import asdict
from functools import partial
from typing import Any

from askfirst.core.conversation import Conversation
from askfirst.llm.model import Prompt
from askfirst.llm.wording import as_data, fill
from askfirst.policies.base import Assessment, about_request
from askfirst.policies.reasoning import ReasoningPolicy, Sitting, as_question
from askfirst.policies.uncertainty.pooling import pool_confidence, pool_uncertainty
from askfirst.policies.uncertainty.step import Step, read_step

_CARRIED_STEPS = 25


class Decomposition(ReasoningPolicy):
    """The risk is the request's uncertainty, so the threshold is enforced whatever action the model chose."""

    estimates_request = True
    enforces_threshold = True
    carried: tuple[str, ...] = ("think", "u_request", "u_request_explanation", "action", "confidence", "explanation")

    def reason(self, sitting: Sitting) -> Assessment:
        earlier = _earlier_steps(sitting.conversation)
        prompt = Prompt([{"role": "user", "content": self._prompt(sitting, earlier)}], opening="<think>")
        step = sitting.ask(prompt, partial(read_step, needs_u=self.estimates_request))
        steps = [*earlier, asdict(step)]
        pooled = {"confidence": pool_confidence([each["confidence"] for each in steps])}
        if step.u_request is not None and self.enforces_threshold:
            finding = about_request("uncertain_request", step.u_request, step.u_request_explanation)
        else:
            finding = about_request("model_asks", float(step.asks), step.u_request_explanation or step.explanation)
        if step.u_request is not None:
            pooled["u_request"] = pool_uncertainty(
                [each["u_request"] for each in steps if _is_score(each.get("u_request"))]
            )
        return Assessment(
            (finding,), question=_question(step, sitting.conversation), trace={"step": steps[-1], "pooled": pooled}
        )

    def _prompt(self, sitting: Sitting, earlier: list[dict[str, Any]]) -> str:
        notes = "\n".join(
            as_data({name: step[name] for name in self.carried if name in step}) for step in earlier[-_CARRIED_STEPS:]
        )
        threshold = self.thresholds[self.settings.strictness]
        return fill(
            "uncertainty",
            conversation=sitting.shown,
            history=f"\n{fill('uncertainty_history', steps=notes)}\n" if notes else "",
            request_rules=f"{fill('uncertainty_request', threshold=threshold)} " * self.estimates_request,
            request_example=f"{fill('uncertainty_request_example')}\n" * self.estimates_request,
        )


class PromptOnly(Decomposition):
    """As in the paper: the prompt states the threshold, and the action that the model chose stands."""

    enforces_threshold = False


class Uam(Decomposition):
    """Uncertainty-aware memory: confidence alone, carried in the history."""

    estimates_request = False
    carried = ("think", "action", "confidence", "explanation")


class ReactUe(Uam):
    """Confidence is elicited and then left out of the history."""

    carried = ("think", "action")  # type: ignore[assignment]


def _earlier_steps(conversation: Conversation) -> list[dict[str, Any]]:
    steps = (message.trace.get("step") for message in conversation.history)
    return [step for step in steps if isinstance(step, dict) and _is_score(step.get("confidence"))]


def _is_score(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _question(step: Step, conversation: Conversation) -> str | None:
    """A model that meant to go on wrote no question, but it did say what is unsaid."""
    if question := as_question(step.question, conversation):
        return question
    unsaid = step.u_request_explanation.strip().rstrip(".")
    return f"I need one more detail first. {unsaid}. Could you tell me?" if 0 < len(unsaid) < 200 else None
