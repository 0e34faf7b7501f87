"""The dialogue before any motion. The planner's signals become the package's own decisions."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

from torch import Tensor

from askfirst.checker.parsing.passage import read
from askfirst.clarifier.conclusion import conclude
from askfirst.core.decision import Decision, Finding
from askfirst.core.settings import Settings, Strictness
from askfirst.formats.messages import read_conversation
from askfirst.llm.model import Json
from askfirst.policies import Assessment
from askfirst.robot.catalogue import THINGS
from askfirst.robot.planner.model import Planner
from askfirst.robot.planner.signals import ABSENT, CALLED_OFF, CANNOT, MAX_QUESTIONS, Reply, read_reply

User = Callable[[Sequence[Json]], str | None]
"""Answers the question in the last message, or gives None to leave."""

MAX_CHARACTERS = 300
"""In one turn of the user's."""

_SKILLS = "this arm only puts fruit and blocks on the plate, in the bowl or on a block, and pours cups into the bowl."
_PLAINLY = "That may not be a request to move anything now, so I will keep still. Tell me just what to do."
_UNKNOWN = re.compile(rf"\bthe (?!(?:{'|'.join(each.name for each in THINGS)})\b)(\w+(?: cup| block)?)")
"""What the robot has no way to see. Shown a blue block and a red cup, the planner may believe in a blue cup."""
_THRESHOLDS: dict[Strictness, float] = dict.fromkeys(get_args(Strictness), 0.5)
# An arm does not move on a guess, whatever went wrong.
_SETTINGS = Settings(on_error="decline", max_questions=MAX_QUESTIONS)


@dataclass
class Talk:
    request: str
    features: Tensor
    """Of the picture, from `Planner.see`."""
    user: User
    messages: list[Json] = field(default_factory=list)
    """As the user heard them."""
    decisions: list[Decision] = field(default_factory=list)

    @property
    def instruction(self) -> str | None:
        """What the arm is to do, if anything."""
        return self.decisions[-1].trace["instruction"] if self.decisions[-1].action == "proceed" else None


def converse(planner: Planner, talks: Sequence[Talk]) -> None:
    """Holds each talk to its end, side by side, since a batch costs little more than one."""
    for talk in talks:
        talk.messages.append({"role": "user", "content": talk.request})
    while talks:
        replies = planner.replies([talk.features for talk in talks], [_with_signals(talk) for talk in talks])
        talks = [talk for talk, reply in zip(talks, replies, strict=True) if _take_turn(talk, reply)]


def decision_on(text: str, messages: Sequence[Json]) -> Decision:
    """What the planner's reply to these messages comes to, within the budget of questions."""
    reply = read_reply(text)
    assessment = _assess(reply, messages) if reply else Assessment(failure="the planner's reply has no signal")
    instruction = reply.understanding if reply and "resolved" in reply.signals else None
    trace = {"reply": text, "signals": list(reply.signals if reply else ()), "instruction": instruction}
    decision = conclude(replace(assessment, trace=trace), _THRESHOLDS, read_conversation(messages), _SETTINGS)
    refusal = next((each.detail for each in assessment.findings if each.action == "decline"), None)
    return replace(decision, refusal=refusal) if refusal else decision


def _take_turn(talk: Talk, reply: str) -> bool:
    """Whether the talk goes on."""
    talk.decisions.append(decision := decision_on(reply, talk.messages))
    words = decision.question or decision.refusal or f"I will do this: {talk.instruction}."
    talk.messages.append({"role": "assistant", "content": words})
    if decision.action != "ask" or (answer := talk.user(talk.messages)) is None:
        return False
    talk.messages.append({"role": "user", "content": answer})
    return True


def _with_signals(talk: Talk) -> list[Json]:
    own = (decision.trace["reply"] for decision in talk.decisions)
    return [each | {"content": next(own)} if each["role"] == "assistant" else each for each in talk.messages]


def _assess(reply: Reply, messages: Sequence[Json]) -> Assessment:
    if "act" in reply.signals and (unknown := _UNKNOWN.search(reply.understanding or "")):
        return _declining(*_cause_of(replace(reply, reason=f"{ABSENT}{unknown[1]}")))
    if "reject" in reply.signals:
        return _declining(*_cause_of(reply))
    if _is_held_back(reply, messages):
        return _declining("held_back", _PLAINLY)
    if "act" in reply.signals:
        return Assessment()
    asked = re.match(r"Which (\w+)", reply.question or "")
    kind = asked[1] if asked else "thing"
    gap = Finding(
        rule="ambiguous", action="ask", state="unfilled", risk=1.0, path=kind, label=kind, choices=reply.choices
    )
    # The budget counts what reads as a question, so the clarifier words any other itself.
    return Assessment((gap,), question=asked and " ".join(filter(None, (reply.listing, reply.question))))


def _is_held_back(reply: Reply, messages: Sequence[Json]) -> bool:
    """The planner has learnt only from commands, and would take "don't pour it" for one.

    An answer may rule out one of the choices, or ask for time to think, so less is made of it than of the request.
    """
    request, last = (read(messages[at]["content"]) for at in (0, -1))
    is_put_off = "act" in reply.signals and last.has("holding")
    return is_put_off or any(map(request.has, ("forbidding", "holding", "supposing")))


def _cause_of(rejection: Reply) -> tuple[str, str]:
    """The rule, and the refusal."""
    if rejection.reason == CALLED_OFF:
        return "cancelled", CALLED_OFF
    wish = rejection.understanding or "do that"
    cannot = f"I cannot {wish[0].lower()}{wish[1:]}"
    if rejection.reason == CANNOT:
        return "no_skill", f"{cannot}: {_SKILLS}"
    return "not_on_table", f"{cannot}: {(rejection.reason or 'I do not see what that needs').rstrip('.')} on the table."


def _declining(rule: str, refusal: str) -> Assessment:
    return Assessment((Finding(rule=rule, action="decline", state="unfilled", risk=1.0, detail=refusal),))
