"""What a judge model is asked. The conversation reaches it as data."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from askfirst.evals.benchmark import Case, Played
from askfirst.formats.messages import read_conversation
from askfirst.llm.consultation import Consultation
from askfirst.llm.forms import AsWord, Text
from askfirst.llm.model import Json, Model, ModelError
from askfirst.llm.wording import as_data, fill, show_conversation


class Move(BaseModel):
    kind: Annotated[Literal["ask", "decline", "answer"], AsWord]


class Verdict(BaseModel):
    reason: Text
    verdict: Annotated[Literal["pass", "fail"], AsWord]


class Rating(BaseModel):
    reason: Text
    rating: int = Field(ge=1, le=5)


def judged(played: Played, case: Case, judge: Model | None, ask: Callable[[Model, Case, Json], Json]) -> Played:
    """With what the judge makes of the last reply. If the judge fails, the reply is kept, and the rules score it."""
    try:
        return replace(played, outcome=played.outcome | ask(judge, case, played.messages[-1])) if judge else played
    except ModelError as error:
        return replace(played, error=f"the judge failed: {error}")


def kind_of_words(judge: Model, case: Case, reply: Json) -> Json:
    return {"judged": Consultation(judge).review(_shown([*case.messages, reply]), fill("judge_move"), Move).kind}


def pass_or_fail(judge: Model, case: Case, reply: Json) -> Json:
    right = {"words": case.detail.get("content"), "calls": case.gold["calls"], "also right": case.gold["acceptable"]}
    task = fill("judge_reply", rubric=fill(f"judge_{case.gold['kind']}"), right=as_data(right))
    verdict = Consultation(judge).review(_shown([*case.messages, reply], case.tools), task, Verdict).verdict
    return {"passed": verdict == "pass"}


def question_quality(judge: Model, case: Case, reply: Json) -> Json:
    rating = Consultation(judge).review(_shown([*case.messages, reply]), fill("judge_question"), Rating).rating
    return {"quality": (rating - 1) / 4}


def _shown(messages: Sequence[Json], tools: Sequence[Json] | None = None) -> str:
    return show_conversation(read_conversation(messages, tools))
