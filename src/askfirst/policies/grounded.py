"""The default policy: the checker for calls, and small learned models for a request with no call."""

from collections.abc import Mapping
from dataclasses import replace

from askfirst.checker import review
from askfirst.checker.judges.linear import THRESHOLDS, shipped_weights
from askfirst.checker.reader.model import load_reader
from askfirst.core.conversation import Call, Conversation, Message
from askfirst.core.settings import Strictness
from askfirst.policies.base import Assessment, Policy
from askfirst.policies.requests import judge_request

_REHEARSED_TOOLS = 24
NO_READER = "checked without the reader, since encoder is false: meaning was judged by words alone"


class GroundedPolicy(Policy):
    @property
    def thresholds(self) -> Mapping[Strictness, float]:
        return THRESHOLDS

    @property
    def state(self) -> object:
        return shipped_weights(), bool(self.settings.encoder)

    def read_ahead(self, conversation: Conversation) -> None:
        """Fills the caches by rehearsing a check on an empty call to each tool."""
        if calls := tuple(Call(tool.name) for tool in (conversation.tools or ())[:_REHEARSED_TOOLS]):
            rehearsal = replace(conversation, messages=(*conversation.messages, Message("assistant", calls=calls)))
            # What the reader says of an empty call is of no use later.
            review(rehearsal, replace(self.settings, encoder=False))
            if self.settings.encoder:
                load_reader()

    def assess(self, conversation: Conversation) -> Assessment:
        found = review(conversation, self.settings)
        assessment = Assessment(
            found.findings, unchecked=found.unchecked, failure=found.past_limit, inquiry=found.inquiry
        )
        if not found.findings and conversation.messages[-1].role == "user":
            assessment = judge_request(conversation, bool(self.settings.encoder), self.thresholds["balanced"])
        notes = (*found.notes, *([] if self.settings.encoder else [NO_READER]))
        return replace(assessment, notes=tuple(dict.fromkeys(notes)))
