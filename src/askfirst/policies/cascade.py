"""The grounded policy with a model that must be there: for the second look at calls, and for unclear requests."""

from dataclasses import replace

from askfirst.core.conversation import Conversation
from askfirst.core.settings import Settings
from askfirst.llm import load_model
from askfirst.llm.model import ModelError
from askfirst.llm.wording import fill
from askfirst.policies.base import Assessment
from askfirst.policies.grounded import GroundedPolicy
from askfirst.policies.prompted import Choice
from askfirst.policies.reasoning import Sitting, as_question

_UNSURE = (0.4, 0.9)


class Cascade(GroundedPolicy):
    uses_model = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        load_model(settings)

    def assess(self, conversation: Conversation) -> Assessment:
        first = super().assess(conversation)
        doubt = max((each for each in first.findings if each.action != "proceed"), key=lambda f: f.risk, default=None)
        if conversation.calls or doubt is None or not _UNSURE[0] <= doubt.risk < _UNSURE[1]:
            return first
        sitting = Sitting(self.settings, conversation)
        try:
            choice = sitting.about(fill("do_not_guess"), Choice, max_tokens=120)
        except ModelError as error:
            return replace(first, failure=str(error), usage=sitting.usage)
        findings = () if choice.move == "answer" else (replace(doubt, risk=1.0),)
        question = as_question(choice.question, conversation) or first.question
        return replace(first, findings=findings, question=question, usage=sitting.usage)
