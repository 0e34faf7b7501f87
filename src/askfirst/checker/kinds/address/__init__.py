"""URLs, and names of files, tables and branches. The agent chooses new ones, and puts others together from parts."""

import re

from askfirst.checker.kinds.base import Matcher
from askfirst.checker.kinds.identifier import EMAIL, IDENTIFIERS, IdentifierMatcher
from askfirst.checker.lang.text import Span, fold
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf

_ADDRESS = re.compile(
    r"[a-z][a-z0-9+]*://.*|[~.]{0,2}/.*|[A-Za-z]:\\.*|[\w.-]+(?:/[\w.*-]*)+|[\w.-]+\.[a-z]{1,5}|\.\.?"
)
_NAMES = (
    r"(?:path|file|filename|filepath|folder|dir|directory|root|url|uri|cwd|workdir|sheet|worksheet|table)s?"
    r"(?: names?)?\d?$"
)
_LINK = re.compile(r"(?:[a-z][a-z0-9+]*://)?(?:www\.)?(?P<host>[^/?#]*)(?P<rest>.*)", re.DOTALL)


class AddressMatcher(IdentifierMatcher):
    kind, supplier = "address", "agent"
    marked_by = re.compile(r"(?=...).*[./]")

    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        super().__init__(leaf, transcript)
        self.is_email = self.is_phone = False
        link = _LINK.fullmatch(self.folded)
        self.host, self.rest = (link["host"], link["rest"]) if link else ("", "")

    def find(self, source: Source) -> list[Span]:
        bare = (self.host + self.rest).rstrip("/").removeprefix("./")
        return source.passage.find(self.text) or source.passage.find(bare)

    def derive(self) -> list[Citation] | None:
        """Each segment was given somewhere, or is in the description: a file name may join a folder from a listing."""
        citations = []
        for segment in re.findall(r"[^/\\?&=~]+", f"{self.host}/{self.rest}")[:30]:
            found = (Citation(s, span) for s in reversed(self.transcript.sources) for span in s.passage.find(segment))
            if citation := next(found, None):
                citations.append(citation)
            elif segment not in fold(self.leaf.description):
                return None
        return citations[-3:] or None


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    is_a_branch = leaf.is_named("branch") and leaf.text.islower() and " " not in leaf.text  # a bank's has a capital
    is_named = leaf.is_named(_NAMES) and isinstance(leaf.value, str) and not leaf.text.isdigit()
    is_an_address = leaf.text and (_ADDRESS.fullmatch(leaf.text) or is_named or is_a_branch)
    is_an_id = leaf.is_named(IDENTIFIERS) or EMAIL.fullmatch(leaf.text)
    return [AddressMatcher(leaf, transcript)] if is_an_address and not is_an_id else []
