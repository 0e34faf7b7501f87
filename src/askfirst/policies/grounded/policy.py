"""Weighs what the review of a batch found."""

from collections.abc import Mapping
from dataclasses import replace

from askfirst.core.conversation import Conversation
from askfirst.core.settings import Settings, Strictness
from askfirst.grounding.encoder import load_encoder
from askfirst.grounding.replies import ReplyReader
from askfirst.policies import Assessment
from askfirst.policies.grounded.review import Review
from askfirst.policies.grounded.risk import shipped_weights, weigh

NO_ENCODER = "checked without the sentence encoder: paraphrases and tool fit were judged by words alone"


class GroundedPolicy:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.reader = ReplyReader(load_encoder(settings.encoder))
        self.weights = shipped_weights()

    @property
    def thresholds(self) -> Mapping[Strictness, float]:
        return dict(self.weights["meaning" if self.reader.encoder else "words"]["thresholds"])

    def assess(self, conversation: Conversation) -> Assessment:
        review, has_encoder = Review(conversation, self.settings, self.reader), self.reader.encoder is not None
        findings = tuple(
            replace(finding, risk=weigh(doubt, self.weights, has_encoder)) if doubt else finding
            for finding, doubt in review.findings()
        )
        notes = (*review.notes, *([] if has_encoder else [NO_ENCODER]))
        return Assessment(findings, tuple(dict.fromkeys(notes)), review.unchecked)
