"""The arguments of a batch of calls, each with the user's words that state it, and the verdict on one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from askfirst.core.conversation import Tool
from askfirst.core.decision import Action, SlotState
from askfirst.core.settings import ValueSource
from askfirst.grounding.leaves import Leaf
from askfirst.grounding.matchers.base import Matcher, Signals
from askfirst.grounding.mentions.days import Day
from askfirst.grounding.mentions.times import TimeOfDay
from askfirst.grounding.text import STOP_WORDS, WORD, Cover, stem, stems, words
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
    "to": "to",
    "into": "to",
    "until": "to",
    "till": "to",
}
_TRAVEL = re.compile(r"\b(?:(?P<away>leaving|departing|out of)|arriving (?:in|at)) (?:the |my )?(?:account )?$")
_TAG = re.compile(r"([a-z]+)(?: (?:number|id|no\.?|name|code))?( is|:| ?=)?(?: of)? ?[\"'#]?$")
_ARTICLES = frozenset(("the", "my", "our", "a", "an", "account"))
_LOOKUPS = frozenset(
    "get list find search read fetch lookup look show view check describe retrieve query inspect".split()
)
# Values are compared with one another, so these keep the time linear in the size of the input.
_MAX_SAID = 50
_MAX_RIVALS = 40
_MAX_SIBLINGS = 60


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
    batch: "Batch" = field(default_factory=lambda: Batch(), repr=False)

    @property
    def leaf(self) -> Leaf:
        return self.matcher.leaf

    @property
    def transcript(self) -> Transcript:
        return self.matcher.transcript

    @cached_property
    def said(self) -> list[Citation]:
        """Where the user states this value, in order."""
        return self.mentions[-_MAX_SAID:]

    @cached_property
    def mentions(self) -> list[Citation]:
        return [] if self.matcher.kind == "text" else self.matcher.cite(self.transcript.users)

    @property
    def action_if_unfilled(self) -> Action:
        """The user is asked only for what the call cannot do without."""
        return "ask" if self.leaf.is_required else "retry"

    @cached_property
    def siblings(self) -> list["Argument"]:
        """The other values in the same call, or in the same item of a list."""
        others = [other for other in self.batch if other.group == self.group and other.leaf is not self.leaf]
        return others[:_MAX_SIBLINGS]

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
            if spans := list(self.matcher.candidates(source)):
                used = self.batch.used(source)
                unused = [span for span in spans if not used.overlaps(span)]
                yield from (Citation(source, span) for span in unused[-_MAX_RIVALS:])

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
        return question is not None and bool(self.topic & stems(" ".join(question.passage.questions)))


class Batch(list[Argument]):
    """All the arguments of the proposed calls. It must be complete before `used` is called."""

    @cached_property
    def _covers(self) -> dict[Source, Cover]:
        spans = defaultdict(list)
        for argument in self:
            for citation in argument.mentions:
                spans[citation.source].append(citation.span)
        return {source: Cover(own) for source, own in spans.items()}

    def used(self, source: Source) -> Cover:
        """The words of a message that some argument accounts for."""
        return self._covers.get(source) or Cover(())


def is_lookup(tool_name: str) -> bool:
    return not _LOOKUPS.isdisjoint(words(tool_name))


def direction(citation: Citation) -> str | None:
    """`from` or `to`, where a preposition says so."""
    # One leaves a place at the start of a trip, but leaves on a date at the end of a stay.
    if (travel := _TRAVEL.search(citation.before)) and not isinstance(citation.span, Day | TimeOfDay):
        return "from" if travel["away"] else "to"
    lead = [word for word in WORD.findall(citation.before)[-3:] if word not in _ARTICLES]
    return _PREPOSITIONS.get(lead[-1]) if lead else None
