"""What every matcher can be asked. Rules go by a matcher's traits, and never by the name of its kind."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from askfirst.checker.lang.text import Span, fold, has_other_script
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf

Supplier = Literal["user", "system", "agent"]
Signals = dict[str, float]
"""Each is positive where it speaks against the call, and negative where it speaks for it."""


class Matcher:
    kind: str
    family: str = ""
    """Values of one family can be mistaken for one another."""
    supplier: Supplier = "user"
    is_composed = False
    """The model writes it, so it is not traced."""
    is_verbatim = False
    """It must be copied, and cannot be given in other words or chosen at will."""
    is_paraphrased = False
    is_figure = False
    """Others of its kind are easy to spot, and follow from one another by defined conversions."""
    is_amount = False
    is_calendar = False
    is_option = False
    is_yes_or_no = False
    is_name = False
    """Any capitalised word may be another of its kind."""
    may_be_a_unit = False
    called = ""
    """Words by which people refer to any value of this kind."""
    asked_by = ""
    """The cue for a question that is after this kind."""

    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        self.leaf, self.transcript, self.text = leaf, transcript, leaf.text

    @property
    def is_opaque(self) -> bool:
        """Whether nobody could work the value out, as with an order number."""
        return False

    def find(self, source: Source) -> list[Span]:
        """Where the source states this value."""
        return source.passage.find_loosely(self.text)

    def is_converted(self, mention: Citation) -> bool:
        """Whether words that differ from the value give it by a defined conversion, and not by likeness."""
        return self.is_figure or self.is_verbatim

    def is_guess(self, mention: Citation) -> bool:
        """Whether the words may as well be a value of another kind."""
        return False

    def candidates(self, source: Source) -> Iterable[Span]:
        """Where the source states any value of this kind."""
        return ()

    def suits(self, candidate: Citation) -> bool:
        """Whether a candidate is, with no further clue, likely to be meant for this parameter."""
        return True

    def competes(self, own: Citation, rival: Citation) -> bool:
        """Whether the rival could replace this value."""
        return True

    def derive(self) -> list[Citation] | None:
        """The words that the value follows from, as a sum follows from its parts."""
        return None

    def original(self) -> Citation | None:
        """The words of which the value looks like a botched copy."""
        return None

    def misreading(self) -> Citation | None:
        """The user's words that the value seems to get wrong, as by a unit that was not converted."""
        return None

    def miscount(self, unused: list[Citation]) -> list[Citation] | None:
        """Of the values that no argument accounts for, those that this one comes near and misses."""
        return None

    def conflict(self, mention: Citation) -> Citation | None:
        """Words beside the mention that cannot also hold, as the wrong weekday beside a date."""
        return None

    def unanchored(self) -> Citation | None:
        """Words such as "tomorrow" that the value fits, where nothing says what day it is."""
        return None

    def is_readable(self) -> bool:
        """False where the support may lie in a script or a language that is not read."""
        return not self.transcript.has_other_script or has_other_script(fold(self.text))

    def resemblance(self) -> Signals:
        """How near the conversation comes to a value that it does not state."""
        return {}

    def cite(self, sources: Iterable[Source]) -> list[Citation]:
        if not self.text:
            return []
        return [
            Citation(source, span) for source in sources for span in self.find(source) or self._in_the_middle(source)
        ]

    def _in_the_middle(self, source: Source) -> Iterator[Span]:
        for offset, part in source.passage.middle if self.is_figure and not self.is_amount else ():
            within = replace(source, message=replace(source.message, text=part.text))
            within.passage = part
            yield from (replace(span, start=span.start + offset, end=span.end + offset) for span in self.find(within))
