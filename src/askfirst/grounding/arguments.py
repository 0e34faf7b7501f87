"""The arguments of a batch of calls, each with the user's words that state it, and the verdict on one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from askfirst.core.conversation import Tool
from askfirst.core.decision import Action, SlotState
from askfirst.core.settings import ValueSource
from askfirst.grounding.leaves import Leaf
from askfirst.grounding.matchers.base import Matcher, Signals
from askfirst.grounding.text import STOP_WORDS, WORD, stem, stems
from askfirst.grounding.transcript import Citation, Source, Transcript

_ENDS = {
    "from": (
        r"from|origin|source|src|departure|depart|start|base|old|current|pickup|pick up|sender|check ?in|min"
        r"|minimum"
    ),
    "to": (
        r"to|destination|dest|dst|target|arrival|end|new|dropoff|drop off|recipient|receiver|check ?out|quote|max"
        r"|maximum"
    ),
}
_PREPOSITIONS = {
    "from": "from",
    "leaving": "from",
    "departing": "from",
    "to": "to",
    "into": "to",
    "until": "to",
    "till": "to",
}
_TAG = re.compile(r"([a-z]+)(?: (?:number|id|no\.?|name|code))?( is|:| ?=)?(?: of)? ?[\"'#]?$")
_ARTICLES = frozenset(("the", "my", "our", "a", "an", "account"))


@dataclass(frozen=True)
class Verdict:
    rule: str
    action: Action = "proceed"
    detail: str = ""
    citations: Iterable[Citation] = ()
    state: SlotState = "filled"
    choices: tuple[str, ...] = ()
    signals: Signals | None = None
    """Set where the verdict is a doubt, for the risk model to weigh, and not a certainty."""


@dataclass(eq=False)
class Argument:
    call: int
    tool: Tool
    matcher: Matcher
    source: ValueSource | None = None
    batch: list["Argument"] = field(default_factory=list, repr=False)

    @property
    def leaf(self) -> Leaf:
        return self.matcher.leaf

    @property
    def transcript(self) -> Transcript:
        return self.matcher.transcript

    @cached_property
    def said(self) -> list[Citation]:
        """Where the user states this value, in order."""
        return [] if self.matcher.kind == "text" else self.matcher.cite(self.transcript.users)

    @cached_property
    def siblings(self) -> list["Argument"]:
        """The other values in the same call, or in the same item of a list."""
        return [other for other in self.batch if other.group == self.group and other.leaf is not self.leaf]

    @cached_property
    def topic(self) -> frozenset[str]:
        """The words that refer to this parameter and not to its siblings."""
        return self.leaf.topic.difference(*(other.leaf.topic for other in self.siblings)) or self.leaf.topic

    @cached_property
    def twins(self) -> list["Argument"]:
        """The same parameter in the other calls, or in the other items of a list."""
        return [other for other in self.batch if other.slot == self.slot and other.leaf is not self.leaf]

    @cached_property
    def group(self) -> tuple[int, ...]:
        return (self.call, *(key for key in self.leaf.path[:-1] if isinstance(key, int)))

    @cached_property
    def slot(self) -> tuple[str, ...]:
        return (self.tool.name, *(key for key in self.leaf.path if isinstance(key, str)))

    @cached_property
    def end(self) -> str | None:
        """`from` or `to`, where the parameter is one end of a route, a range or a change."""
        path = " ".join(str(key) for key in self.leaf.path[:-1]).replace("_", " ").lower()
        ends = [
            end for end, names in _ENDS.items() if self.leaf.is_named(names) or re.search(rf"\b(?:{names})\b", path)
        ]
        return ends[0] if len(ends) == 1 else None

    def rivals(self, sources: Iterable[Source]) -> Iterator[Citation]:
        """Other values of the same kind that no argument of the batch accounts for."""
        for source in sources:
            used = [c.span for argument in self.batch for c in argument.said if c.source is source]
            for span in self.matcher.candidates(source):
                if not any(map(span.overlaps, used)):
                    yield Citation(source, span)

    def is_labelled(self, citation: Citation, apart_from: frozenset[str] = frozenset()) -> bool:
        """Whether the words next to a value name this parameter: "3 adults", "the fee is 7", "from Braga"."""
        if self.end and direction(citation) == self.end:
            return True
        lead = [word for word in WORD.findall(citation.before)[-4:] if word not in STOP_WORDS][-2:]
        following = WORD.findall(citation.after)[:1]
        return bool({stem(word) for word in (*lead, *following)} & (self.leaf.name_stems - apart_from))

    def is_tagged(self, citation: Citation, apart_from: "Argument") -> bool:
        """As `is_labelled`, but only where the words leave no doubt as between the two parameters."""
        if self.end and apart_from.end and self.end != apart_from.end and direction(citation):
            return direction(citation) == self.end
        lead = _TAG.search(citation.before)
        following = WORD.findall(citation.after)[:1] if self.matcher.kind == "number" else []
        is_named = self.matcher.kind not in ("name", "choice") or (lead and lead[2])
        tags = {stem(word) for word in (*([lead[1]] if lead and is_named else []), *following)}
        return bool(tags & self.leaf.name_stems - apart_from.leaf.topic)

    def is_asked_in(self, question: Source | None) -> bool:
        if question is None:
            return False
        passage = question.passage
        asking = [
            passage.quote(s)
            for s in passage.sentences[-6:]
            if re.search(r"\?|\b[Pp]lease\b|\bneed\b", passage.quote(s))
        ]
        return bool(self.topic & stems(" ".join(asking)))


def direction(citation: Citation) -> str | None:
    """`from` or `to`, where a preposition says so."""
    lead = [word for word in WORD.findall(citation.before)[-3:] if word not in _ARTICLES]
    return _PREPOSITIONS.get(lead[-1]) if lead else None
