"""What every matcher can be asked."""

from collections.abc import Iterable
from typing import Literal

from askfirst.checker.lang.text import Span, fold, has_other_script, words
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.reading.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf

Kind = Literal[
    "identifier",
    "address",
    "name",
    "category",
    "code",
    "number",
    "coordinate",
    "date",
    "time",
    "choice",
    "flag",
    "setting",
    "text",
]
Signals = dict[str, float]


class Matcher:
    kind: Kind

    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        self.leaf, self.transcript = leaf, transcript
        self.text = "" if leaf.value is None else str(leaf.value).strip()

    def find(self, source: Source) -> list[Span]:
        """Where the source states this value."""
        return source.passage.find_loosely(self.text)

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

    def misreading(self) -> tuple[Citation, str] | None:
        """The user's words that the value plainly gets wrong, and how."""
        return None

    def is_readable(self) -> bool:
        """False where the support may lie in a script or a language that is not read."""
        return not self.transcript.has_other_script or has_other_script(fold(self.text))

    def resemblance(self) -> Signals:
        """How near the conversation comes to a value that it does not state."""
        return {}

    def meaning(self, spare: Words, tool: frozenset[str]) -> Signals:
        """How near in meaning the user's words come to it, of those that nothing else accounts for.

        `tool` has the stems of the tool's name, which any request for it comes near.
        """
        return {}

    def phrases(self) -> list[str]:
        """The value in plain words, and after it any that it was chosen over."""
        return [" ".join(words(self.text))]

    def cite(self, sources: Iterable[Source]) -> list[Citation]:
        return [Citation(source, span) for source in sources for span in self.find(source)] if self.text else []
