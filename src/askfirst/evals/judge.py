"""What a judge model is asked. The conversation reaches it as data."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from askfirst.evals.benchmark import Case
from askfirst.formats.messages import read_conversation
from askfirst.llm.consultation import Consultation
from askfirst.llm.forms import AsWord, Text
from askfirst.llm.model import Json, Model
from askfirst.llm.wording import as_data, fill, show_conversation


class Move(BaseModel):
    kind: Annotated[Literal["ask", "decline", "answer"], AsWord]


class Verdict(BaseModel):
    reason: Text
    verdict: Annotated[Literal["pass", "fail"], AsWord]


class Rating(BaseModel):
    reason: Text
    rating: int = Field(ge=1, le=5)


def judge_move(judge: Model, messages: Sequence[Json]) -> str:
    return Consultation(judge).review(_shown(messages), fill("judge_move"), Move).kind


def judge_reply(judge: Model, case: Case, reply: Json) -> bool:
    right = {"words": case.detail.get("content"), "calls": case.gold["calls"], "also right": case.gold["acceptable"]}
    task = fill("judge_reply", rubric=fill(f"judge_{case.gold['kind']}"), right=as_data(right))
    return Consultation(judge).review(_shown([*case.messages, reply], case.tools), task, Verdict).verdict == "pass"


def judge_question(judge: Model, messages: Sequence[Json], question: str) -> float:
    """From 0 to 1."""
    shown = _shown([*messages, {"role": "assistant", "content": question}])
    return (Consultation(judge).review(shown, fill("judge_question"), Rating).rating - 1) / 4


def _shown(messages: Sequence[Json], tools: Sequence[Json] | None = None) -> str:
    return show_conversation(read_conversation(messages, tools))
