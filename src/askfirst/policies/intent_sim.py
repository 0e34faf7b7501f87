"""Intent-Sim (arXiv 2311.09469): a question is worth asking where simulated users would answer it differently."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, create_model

from askfirst.core.settings import Strictness
from askfirst.llm.forms import Text
from askfirst.llm.wording import as_data, fill, show_conversation
from askfirst.policies.base import Assessment, about_request
from askfirst.policies.reasoning import ReasoningPolicy, Sitting, as_question

_USERS = 10
_TEMPERATURE = 0.5
_SENTENCE_TOKENS = 120


class Question(BaseModel):
    question: Text


class Reply(BaseModel):
    reply: Text


class IntentSim(ReasoningPolicy):
    @property
    def thresholds(self) -> Mapping[Strictness, float]:
        """Reached when ten users split five to five, seven to three, and nine to one."""
        return {"lenient": 0.5, "balanced": 0.4, "strict": 0.25}

    def reason(self, sitting: Sitting) -> Assessment:
        conversation = sitting.conversation
        question = sitting.about(fill("intent_question"), Question, max_tokens=_SENTENCE_TOKENS).question
        # A user who saw the proposed call would repeat its values, made up or not.
        heard = show_conversation(replace(conversation, messages=conversation.history))
        task = fill("intent_reply", question=as_data(question))
        replies = Counter(
            sitting.review(heard, task, Reply, max_tokens=_SENTENCE_TOKENS, temperature=_TEMPERATURE, seed=seed).reply
            for seed in range(_USERS)
        )
        intents = _intents(sitting, question, replies)
        entropy = _entropy(map(len, intents))
        finding = about_request(
            "intents_differ", round(1 - math.exp(-entropy), 3), f"simulated users give {len(intents)} kinds of answer"
        )
        trace = {"question": question, "intents": intents, "entropy": round(entropy, 3)}
        return Assessment((finding,), question=as_question(question, conversation), trace=trace)


def _intents(sitting: Sitting, question: str, replies: Counter[str]) -> list[list[str]]:
    """The replies, grouped by what they mean."""
    if len(replies) == 1:
        return [list(replies.elements())]
    form = create_model("Grouping", groups=(list[int], Field(min_length=len(replies), max_length=len(replies))))
    task = fill("intent_groups", question=as_data(question), replies=as_data(list(replies)), count=len(replies))
    grouping: Any = sitting.form(task, form, max_tokens=_SENTENCE_TOKENS)
    intents: dict[int, list[str]] = {}
    for group, (reply, count) in zip(grouping.groups, replies.items(), strict=True):
        intents.setdefault(group, []).extend([reply] * count)
    return list(intents.values())


def _entropy(sizes: Iterable[int]) -> float:
    return sum(size / _USERS * math.log(_USERS / size) for size in sizes)
