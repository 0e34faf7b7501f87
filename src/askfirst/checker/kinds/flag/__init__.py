"""Yes or no: said outright, or in answer to the assistant's question."""

import re
from collections.abc import Iterator

from askfirst.checker.kinds.base import Matcher, Signals
from askfirst.checker.kinds.name import near_word
from askfirst.checker.lang.text import Span, ends_asking, stems
from askfirst.checker.parsing.passage import Passage, read
from askfirst.checker.parsing.replies import has_idiom
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf

TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_SURE = 0.4
_FILLER = stems(
    "is has add include enable enabled with use allow allowed allows should flag set need require required show"
)
_NEGATIVE_NAME = r"no|not|non|without|skip|disabled?|exclude|hide|ignore|suppress|mute[d]?|off|free|dry"
_SWITCHES = r"on|enabled?|active|state|power|status"
_ABOUT_THE_WHOLE = re.compile(r"\b(?:cancel|abort|whole|everything|call \w+ off|forget (?:it|about))\b")


class FlagMatcher(Matcher):
    kind = family = "flag"
    is_yes_or_no = is_paraphrased = True

    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        super().__init__(leaf, transcript)
        self.is_on = TRUTH.get(self.text.lower())
        self.subject = leaf.name_stems - _FILLER or leaf.topic - _FILLER or leaf.name_stems
        self._sides: dict[float, list[tuple[Span, bool | None]]] = {}

    def _stances(self, source: Source) -> list[tuple[Span, bool | None]]:
        """Where the user takes a side on this matter, and which. None where the side is unclear."""
        if source.turn not in self._sides:
            self._sides[source.turn] = self._switched(source) or self._named(source) or self._answer(source)
        return self._sides[source.turn]

    def _switched(self, source: Source) -> list[tuple[Span, bool | None]]:
        """ "Turn it off", for a parameter that is just the switch."""
        passage = source.passage
        if source.role != "user" or len(self.leaf.name_words) > 2 or not self.leaf.is_named(_SWITCHES):
            return []
        found = {
            side: m
            for side, cue in ((True, "switch_on"), (False, "switch_off"))
            if (m := passage.cue(cue).search(passage.folded))
        }
        return [
            (Span(m.start(), m.start() + len(m[0].split()[0])), side if len(found) == 1 else None)
            for side, m in found.items()
        ]

    def _named(self, source: Source) -> list[tuple[Span, bool | None]]:
        passage = source.passage
        spans = sorted(
            (span for part in self.subject for span in near_word(part, passage)), key=lambda span: span.start
        )
        if spans and self.leaf.is_named(_NEGATIVE_NAME):
            return [(spans[-1], None)]
        mentions = [Citation(source, span) for span in spans]
        sides = {not (mention.follows("negated_before") or mention.precedes("negated_after")) for mention in mentions}
        return [(spans[-1], sides.pop() if len(sides) == 1 else None)] if spans else []

    def _answer(self, source: Source) -> list[tuple[Span, bool | None]]:
        """A yes or a no to the assistant's question on this matter."""
        asked = source.prompt.passage if source.prompt else None
        question = next((q for q in reversed(asked.questions) if q.endswith("?")), "") if asked else ""
        if not asked or not question or re.search(r"\b(?:confirm|correct)\b", asked.folded):
            return []
        about = read(question[-200:], asked.language).stems
        is_named = bool(self.subject & about)
        # In another language, the word that would show it may be one that the lexicon lacks.
        is_unclear = asked.is_foreign and self.leaf.is_required and not (asked.asks_openly or asked.has("go_ahead"))
        if not (is_named or is_unclear or (self.leaf.topic - _FILLER) & about):
            return []
        kind = self._kind_of(source)
        if kind not in ("accept", "refuse", "cancel") or (
            kind == "cancel" and _ABOUT_THE_WHOLE.search(source.passage.folded)
        ):
            return []
        question = question.replace("yes or no", "")
        is_opposed = _is_turned(question, asked)
        is_mixed = (
            kind != "accept"
            and not has_idiom(source.message.text, asked.language, "no")
            and has_idiom(source.message.text, asked.language, "yes", "go")
        )
        is_the_matter = is_named or len((self.leaf.topic - _FILLER) & about) > 1
        is_plain = is_the_matter and not (is_opposed or is_mixed or self.leaf.is_named(_NEGATIVE_NAME))
        return [(source.passage.clauses[0], kind == "accept" if is_plain else None)]

    def _kind_of(self, reply: Source) -> str:
        """A plain yes or no at the start outweighs the words that follow."""
        passage, kind = reply.passage, self.transcript.reply(reply).kind
        is_yes, is_no, is_a_pass = (has_idiom(passage.text, passage.language, name) for name in ("yes", "no", "pass"))
        if ends_asking(passage.text) and kind == "other":
            return kind
        if (is_a_pass and passage.length < 3) or (is_no and not is_yes and kind not in ("cancel", "defer")):
            return "refuse"
        is_hedged = kind == "refuse" and (passage.has("contrast") or passage.has("negative"))
        return "accept" if is_yes and not is_no and kind not in ("cancel", "defer") and not is_hedged else kind

    def misreading(self) -> Citation | None:
        for user in reversed(self.transcript.request):
            for span, side in self._stances(user):
                is_answer = (span, side) in self._answer(user) and self.transcript.reply(user).confidence > _SURE
                is_plain = is_answer or bool(self._switched(user))
                if side is not None and is_plain:
                    return Citation(user, user.passage.clause(span))
        return None

    def find(self, source: Source) -> list[Span]:
        if source.role == "tool":
            return source.passage.find_loosely(f"{self.leaf.name} {self.text}")
        return [span for span, side in self._stances(source) if side in (self.is_on, None)]

    def candidates(self, source: Source) -> Iterator[Span]:
        return (span for span, _ in self._stances(source)) if source.role == "user" else iter(())

    def is_readable(self) -> bool:
        return not self.transcript.is_unread

    def resemblance(self) -> Signals:
        said = frozenset().union(*(user.passage.stems for user in self.transcript.users[-12:]))
        return {"coverage": -len(self.leaf.topic & said) / max(len(self.leaf.topic), 1)}


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    has_two_sides = sum(str(option).lower() not in TRUTH for option in leaf.options) <= 1
    is_spelled = leaf.text.lower() in TRUTH and has_two_sides and not leaf.mentions("country|language")
    is_expected = not leaf.text and "boolean" in leaf.schema.get("type", ())
    return [FlagMatcher(leaf, transcript)] if isinstance(leaf.value, bool) or is_spelled or is_expected else []


def _is_turned(question: str, passage: Passage) -> bool:
    """Whether a yes to it may mean no to the matter."""
    return any(passage.cue(cue).search(question) for cue in ("alternatives", "negated_before"))
