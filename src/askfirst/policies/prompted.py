"""The baselines that put the choice to a model outright."""

from collections.abc import Sequence

from pydantic import BaseModel

from askfirst.llm.forms import Move, Text
from askfirst.llm.model import ModelError
from askfirst.llm.wording import fill
from askfirst.policies.base import Assessment, about_request
from askfirst.policies.reasoning import ReasoningPolicy, Sitting, as_question

_VOTERS = 5
_VOTING_TEMPERATURE = 0.7


class Choice(BaseModel):
    move: Move
    question: Text = ""


class ReasonedChoice(BaseModel):
    reasoning: Text
    move: Move
    question: Text = ""


class DoNotGuess(ReasoningPolicy):
    def reason(self, sitting: Sitting) -> Assessment:
        return _tally([sitting.about(fill("do_not_guess"), Choice, max_tokens=120)], sitting)


class ChainOfThought(ReasoningPolicy):
    def reason(self, sitting: Sitting) -> Assessment:
        return _tally([sitting.about(fill("chain_of_thought"), ReasonedChoice)], sitting)


class MajorityVote(ReasoningPolicy):
    def reason(self, sitting: Sitting) -> Assessment:
        votes, failures = [], []
        for seed in range(_VOTERS):
            try:
                votes.append(
                    sitting.about(
                        fill("do_not_guess"), Choice, max_tokens=120, temperature=_VOTING_TEMPERATURE, seed=seed
                    )
                )
            except ModelError as error:
                failures.append(error)
                if len(failures) > _VOTERS // 2:
                    raise
        return _tally(votes, sitting)


def _tally(votes: Sequence[Choice | ReasonedChoice], sitting: Sitting) -> Assessment:
    asking = [vote for vote in votes if vote.move == "ask"]
    questions = (as_question(vote.question, sitting.conversation) for vote in asking)
    finding = about_request("model_asks", round(len(asking) / len(votes), 3), "the model would ask")
    return Assessment(
        (finding,), question=next(filter(None, questions), None), trace={"votes": [v.model_dump() for v in votes]}
    )
