"""Yes or no: said outright, or in answer to the assistant's question."""

import re
from collections.abc import Iterator

from askfirst.grounding.encoder import Encoder
from askfirst.grounding.leaves import Leaf
from askfirst.grounding.matchers.base import Matcher, Signals
from askfirst.grounding.matchers.names import near_word
from askfirst.grounding.meaning import to_messages
from askfirst.grounding.passage import Passage
from askfirst.grounding.text import Span, stems
from askfirst.grounding.transcript import Citation, Source, Transcript

TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_SURE = 0.4
_FILLER = stems(
    "is has add include enable enabled with use allow allowed allows should flag set need require required show"
)
_NEGATIVE_NAME = r"no|not|non|without|skip|disabled?|exclude|hide|ignore|suppress|mute[d]?|off|free|dry"
_NEGATED = re.compile(
    r"\b(?:no|not|non|few|without|never|skip|disable|exclud(?:e|ing)|off|remove|stop|drop|hide|leave out|dont"
    r"|\w+n't)\b(?:\W+\w+){0,5}\W*$"
)
_NEGATED_AFTER = re.compile(r"^(?:\W+\w+){0,3}?\W+(?:off|disabled|false|not|isn't|aren't|unnecessary|free)\b")
_PLAINLY_NEGATED = re.compile(r"\b(?:no|without|skip|(?:don'?t|do not) (?:want|need|add|include))(?: the| any| an?)? $")
_OPPOSING = re.compile(r"\b(?:or|and|keep|leave|instead)\b")
_ABOUT_THE_WHOLE = re.compile(r"\b(?:cancel|abort|whole|everything|call \w+ off|forget (?:it|about))\b")


class FlagMatcher(Matcher):
    kind = "flag"

    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        super().__init__(leaf, transcript)
        self.is_on = TRUTH.get(self.text.lower())
        self.subject = leaf.name_stems - _FILLER or leaf.topic - _FILLER or leaf.name_stems

    def _stances(self, source: Source) -> list[tuple[Span, bool | None]]:
        """Where the user takes a side on this matter, and which. None where the side is unclear."""
        passage = source.passage
        spans = sorted(
            (span for part in self.subject for span in near_word(part, passage)), key=lambda span: span.start
        )
        if spans and self.leaf.is_named(_NEGATIVE_NAME):
            return [(spans[-1], None)]
        if spans:
            sides = {not (_NEGATED.search(passage.before(s)) or _NEGATED_AFTER.match(passage.after(s))) for s in spans}
            return [(spans[-1], sides.pop() if len(sides) == 1 else None)]
        return self._answer(source)

    def _answer(self, source: Source) -> list[tuple[Span, bool | None]]:
        """A yes or a no to the assistant's question on this matter."""
        asked = source.prompt.passage if source.prompt else None
        question = next((q for q in reversed(asked.questions) if q.endswith("?")), "") if asked else ""
        if (
            not asked
            or not self.subject & stems(question[-200:])
            or re.search(r"\b(?:confirm|correct)\b", asked.folded)
        ):
            return []
        kind = self.transcript.reply(source).kind
        if kind in ("delegate", "other") or (kind == "cancel" and _ABOUT_THE_WHOLE.search(source.passage.folded)):
            return []
        question = question.replace("yes or no", "")
        is_plain = not (_OPPOSING.search(question) or _NEGATED.search(question) or self.leaf.is_named(_NEGATIVE_NAME))
        return [(source.passage.clauses[0], kind == "accept" if is_plain else None)]

    def misreading(self) -> tuple[Citation, str] | None:
        for user in reversed(self.transcript.request):
            for span, side in self._stances(user):
                is_answer = (span, side) in self._answer(user) and self.transcript.reply(user).confidence > _SURE
                if side is not None and (is_answer or (side is False and self._is_refused(user.passage))):
                    return Citation(user, user.passage.clause(span)), f"that means {'yes' if side else 'no'}"
        return None

    def _is_refused(self, passage: Passage) -> bool:
        """ "No gift wrap": the whole of the parameter's name, straight after a no."""
        found = [near_word(part, passage) for part in self.subject]
        return all(found) and any(_PLAINLY_NEGATED.search(passage.before(spans[-1])) for spans in found)

    def find(self, source: Source) -> list[Span]:
        if source.role == "tool":
            return source.passage.find_loosely(f"{self.leaf.name} {self.text}")
        return [span for span, side in self._stances(source) if side in (self.is_on, None)]

    def candidates(self, source: Source) -> Iterator[Span]:
        return (span for span, _ in self._stances(source)) if source.role == "user" else iter(())

    def is_readable(self) -> bool:
        return not self.transcript.is_foreign

    def resemblance(self) -> Signals:
        said = frozenset().union(*(user.passage.stems for user in self.transcript.users[-12:]))
        return {"off": float(not self.is_on), "coverage": len(self.leaf.topic & said) / max(len(self.leaf.topic), 1)}

    def meaning(self, encoder: Encoder) -> Signals:
        matter = encoder.embed(self.leaf.summary or " ".join(self.leaf.name_words))
        return {"message_similarity": float(to_messages(encoder, self.transcript, matter)[0])}
