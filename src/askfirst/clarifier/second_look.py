"""One side request, in which a model settles the doubts on a batch. Whoever holds the model carries it."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from askfirst.checker.doubts.matter import Matter
from askfirst.checker.judges.linear import MOST
from askfirst.checker.model import Claim, Stance
from askfirst.clarifier.answers import Answer, Answers, read_answers
from askfirst.clarifier.conclusion import Voice
from askfirst.clarifier.feedback import place, plain
from askfirst.core.conversation import ASKING, FEEDBACK_PREFIX, Conversation
from askfirst.core.decision import BY_RANK, UNCONFIRMED, Action, Decision, Finding, Usage
from askfirst.core.settings import Settings
from askfirst.llm import load_model
from askfirst.llm.model import ANSWER_TOKENS, Completion, ModelError, ModelTimeoutError, Prompt
from askfirst.llm.wording import as_data, fill, show_conversation
from askfirst.policies import Assessment

Outcome = Literal["answered", "invented-quotation", "unreadable", "tool-call", "error", "timeout"]

_STOPS: dict[str, tuple[Stance, Action]] = {
    "wrong": ("wrong", "retry"),
    "ask": ("unsettled", "ask"),
    "decline": ("unwanted", "decline"),
}
_OF_THE_REVIEW = re.compile(r"(?i)askfirst|\{|\bverdict\b|\bdoubt \d")
_LONGEST_SAYING = 700
_LONGEST_REASON = 400
_MOST_QUOTES = 6
_TOKENS_A_DOUBT = 200

logger = logging.getLogger("askfirst")


@dataclass(frozen=True)
class SecondLook:
    local: Decision
    """What stands if the model's answer cannot be used."""
    assessment: Assessment
    matters: Sequence[Matter]
    conversation: Conversation
    shown: str
    conclude: Callable[[Assessment, Voice | None], Decision]
    settings: Settings
    masked: Callable[[str], str]

    @classmethod
    def open(
        cls,
        local: Decision,
        assessment: Assessment,
        conversation: Conversation,
        shown: str,
        conclude: Callable[[Assessment, Voice | None], Decision],
    ) -> Self | None:
        """None where the batch is clear, or where it goes back to the model whatever a second look would say."""
        inquiry = assessment.inquiry
        if inquiry is None or (local.action == "retry" and local.risk >= 1):
            return None
        stops = [finding for finding in local.findings if finding.action != "proceed"]
        # The user is about to see these very values.
        findings = [each for each in assessment.findings if (each.rule, each.action) != (UNCONFIRMED, "ask")]
        is_only_to_confirm = stops and all((each.rule, each.action) == (UNCONFIRMED, "ask") for each in stops)
        matters = [] if is_only_to_confirm else inquiry.matters(findings, stops)
        needs_words = certain_stops(local) and all(each.rule != "budget_spent" for each in stops)
        if not matters and not needs_words:
            return None
        return cls(local, assessment, matters, conversation, shown, conclude, inquiry.settings, inquiry.reporter.masked)

    @property
    def instruction(self) -> str:
        """For a model that has the conversation before it, as the result of its own calls."""
        doubts = (f"{number}. {_put(matter)}" for number, matter in enumerate(self.matters, start=1))
        settled = [f"- {_put_settled(finding)}" for finding in certain_stops(self.local)]
        outer = [message for message in self.conversation.history if message.is_outer]
        parts = (
            fill("second_look_outer", talk=show_conversation(Conversation(tuple(outer)))) if outer else "",
            fill("second_look_doubts", doubts="\n".join(doubts)) if self.matters else "",
            fill("second_look_settled", settled="\n".join(settled)) if settled else "",
            fill("second_look_shown", shown=as_data(self.shown[-2000:])) if self.shown.strip() else "",
        )
        return f"{FEEDBACK_PREFIX} " + fill("second_look", parts="\n\n".join(filter(None, parts)))

    @property
    def prompt(self) -> Prompt:
        """For the model that the settings name, which has not seen the conversation."""
        shown = show_conversation(self.conversation, is_whole=True)
        text = fill("second_look_apart", conversation=shown, instruction=self.instruction)
        room = min(_TOKENS_A_DOUBT * (len(self.matters) + 1), ANSWER_TOKENS)
        return Prompt([{"role": "user", "content": text}], opening='{"answers":', max_tokens=room)

    def by_named_model(self) -> Decision:
        """Blocks."""
        return self.take(ask_named_model(self.prompt, self.settings))

    def take(self, answer: Completion | Outcome) -> Decision:
        return self.settle(answer) if isinstance(answer, Completion) else self.fail(answer)

    def settle(self, reply: Completion) -> Decision:
        usage = Usage(calls=1, prompt_tokens=reply.prompt_tokens, completion_tokens=reply.completion_tokens)
        try:
            return self._settled(reply, usage)
        except Exception:  # a fault here must not take the agent down with it
            logger.debug("the answer to a second look could not be weighed", exc_info=True)
            return self.fail("error", usage)

    def _settled(self, reply: Completion, usage: Usage) -> Decision:
        if reply.tool_calls or (answers := read_answers(reply.text)) is None:
            return self.fail("tool-call" if reply.tool_calls else "unreadable", usage)
        by_number = {answer.doubt: answer for answer in answers.answers}
        answered = [(matter, by_number[n]) for n, matter in enumerate(self.matters, start=1) if n in by_number]
        if not all(matter.locate(quote) for matter, answer in answered for quote in _quotes(answer)):
            return self.fail("invented-quotation", usage)
        findings, opinions = list(self.assessment.findings), []
        for matter, answer in answered:
            if ruling := self._ruling(matter, answer):
                at = min(map(findings.index, matter.findings), default=len(findings))
                findings = [*findings[:at], ruling, *(each for each in findings[at:] if each not in matter.findings)]
            opinions.append(self._opinion(matter, answer, is_accepted=ruling is not None))
        decision = self.conclude(replace(self.assessment, findings=tuple(findings)), self._voice(answers))
        return _reported(decision, "answered", usage, self.local.action, opinions=opinions)

    def fail(self, outcome: Outcome, usage: Usage | None = None) -> Decision:
        noted = replace(self.local, notes=(*self.local.notes, f"the second look was of no use: {outcome}"))
        return _reported(noted, outcome, usage or Usage(calls=1), self.local.action)

    def _ruling(self, matter: Matter, answer: Answer) -> Finding | None:
        """None where the answer is not believed."""
        if answer.verdict == "chosen":
            return matter.as_agents_choice()
        quoted = [citation for quote in _quotes(answer) for citation in matter.locate(quote)]
        if answer.verdict == "supported":
            return matter.supported_by(quoted)
        # To stop what the rules let pass takes a quotation too, or a weak model would stop good calls at random.
        if not quoted and not any(each.action != "proceed" for each in self.local.findings if each in matter.findings):
            return None
        stance, action = _STOPS[answer.verdict]
        detail = plain(answer.why[:_LONGEST_REASON]).rstrip(". ") or "a second look did not let it pass"
        choices = next((each.choices for each in matter.findings if action == "ask"), ())
        return replace(matter.finding(Claim(stance, detail, quoted[:2], choices=choices), action), risk=MOST)

    def _opinion(self, matter: Matter, answer: Answer, is_accepted: bool) -> dict[str, object]:
        about, first = matter.finding(Claim("supported", ""), "proceed"), next(iter(matter.findings), None)
        return {
            "tool": about.tool,
            "path": about.path,
            "rule": first and first.rule,
            "risk": first.risk if first else 0.0,
            "verdict": answer.verdict,
            "is_accepted": is_accepted,
            "reason": plain(self.masked(answer.why)[:_LONGEST_REASON]),
        }

    def _voice(self, answers: Answers) -> Voice | None:
        """The words are used only for the action that they were written for."""
        actions = [_STOPS[answer.verdict][1] for answer in answers.answers if answer.verdict in _STOPS]
        actions += (finding.action for finding in certain_stops(self.local))
        action = BY_RANK[max(map(BY_RANK.index, actions), default=0)]
        text = plain(self.masked(answers.say)).strip()
        said = (message.text.casefold() for message in self.conversation.history if message.role == "user")
        is_unfit = _OF_THE_REVIEW.search(text) or any(text.casefold() in each for each in said)
        if is_unfit or not 0 < len(text) <= _LONGEST_SAYING or (action == "ask" and not ASKING.search(text)):
            return None
        return Voice(action, text, answers.asked_before)


def ask_named_model(prompt: Prompt, settings: Settings) -> Completion | Outcome:
    try:
        return load_model(settings).complete(prompt)
    except ModelError as error:
        return "timeout" if isinstance(error, ModelTimeoutError) else "error"


def certain_stops(decision: Decision) -> list[Finding]:
    """Those that the user will hear of, whatever a model says."""
    spoken = (finding for finding in decision.findings if finding.action in ("ask", "decline") and finding.risk >= 1)
    return [finding for finding in spoken if finding.rule not in (UNCONFIRMED, "budget_spent")]


def _quotes(answer: Answer) -> list[str]:
    parts = (part for quote in answer.quotes[:_MOST_QUOTES] for part in re.split(r"\.\.\.|…", quote))
    return [] if answer.verdict == "chosen" else [part for part in parts if part.strip()]


def _put(matter: Matter) -> str:
    about = matter.finding(Claim("supported", ""), "proceed")
    if about.call is None:
        subject = "Does the user still want anything done?"
    elif about.path:
        subject = f"Call {about.call + 1}, {_shown(about)}: is this the right value?"
    else:
        subject = f"Call {about.call + 1}, {_shown(about)}: does the user want this done now, with these values?"
    cited = [each.text for finding in matter.findings[:1] if finding.action != "proceed" for each in finding.evidence]
    return f"{subject} Weigh also {as_data(cited[:2])}." if cited else subject


def _put_settled(finding: Finding) -> str:
    return f"{_shown(finding)}: {'the user must be asked for it' if finding.action == 'ask' else 'it cannot be done'}."


def _shown(finding: Finding) -> str:
    return plain(place(finding)).replace("<", "\\u003c") + " is left out" * bool(finding.path and finding.value is None)


def _reported(decision: Decision, outcome: Outcome, usage: Usage, local: Action, **trace: object) -> Decision:
    level = logging.INFO if outcome == "answered" else logging.WARNING
    logger.log(level, "second look: %s, %d + %d tokens", outcome, usage.prompt_tokens, usage.completion_tokens)
    steps = {**decision.trace, "second_look": outcome, "local_action": local, **trace}
    return replace(decision, trace=steps, usage=decision.usage + usage)
