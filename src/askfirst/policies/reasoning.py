"""What the policies that consult a model share."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, TypeVar

import pydantic

from askfirst.core.conversation import Conversation
from askfirst.core.settings import Settings
from askfirst.llm import load_model
from askfirst.llm.consultation import Consultation
from askfirst.llm.model import ModelError
from askfirst.llm.wording import show_conversation
from askfirst.policies.base import Assessment, Policy
from askfirst.policies.simple import SchemaOnly

Form = TypeVar("Form", bound=pydantic.BaseModel)
_LONGEST_QUESTION = 400


class Sitting(Consultation):
    """A consultation about one conversation."""

    def __init__(self, settings: Settings, conversation: Conversation) -> None:
        super().__init__(load_model(settings))
        self.conversation = conversation
        self.shown = show_conversation(conversation)

    def about(self, task: str, form: type[Form], **options: Any) -> Form:
        return self.review(self.shown, task, form, **options)


class ReasoningPolicy(Policy):
    uses_model = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        load_model(settings)

    def assess(self, conversation: Conversation) -> Assessment:
        """A call that is broken, or that the settings skip, costs no model call."""
        if conversation.calls and all(self.settings.tool(call.name).skip for call in conversation.calls):
            return Assessment()
        faults = SchemaOnly(self.settings).assess(conversation).findings
        if any(fault.action != "ask" for fault in faults):
            return Assessment(faults)
        sitting = Sitting(self.settings, conversation)
        try:
            assessment = self.reason(sitting)
        except ModelError as error:
            assessment = Assessment(failure=str(error))
        # If the model thinks that nothing is missing, the call that lacks a required value must be made again.
        lacking = tuple(fault if assessment.failure else replace(fault, action="retry") for fault in faults)
        return replace(assessment, findings=(*assessment.findings, *lacking), usage=sitting.usage)

    @abstractmethod
    def reason(self, sitting: Sitting) -> Assessment: ...


def as_question(text: str, conversation: Conversation) -> str | None:
    """The model's wording if it is a question, and not the user's own sent back. Otherwise the stock one serves."""
    question = text.strip().strip('"').rpartition("?")[0].strip()
    is_echo = any(
        question.lower() in message.text.lower() for message in conversation.messages if message.role == "user"
    )
    return f"{question}?" if question and not is_echo and len(question) <= _LONGEST_QUESTION else None
