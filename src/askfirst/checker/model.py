"""The arguments of a batch of calls, each with the user's words that state it, and the verdict on one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from askfirst.checker.kinds.base import Matcher, Signals
from askfirst.checker.lang import parts_of
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, WORD, Cover, fold, stem, stems, words
from askfirst.checker.reading.mentions.days import Day
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.mentions.times import TimeOfDay
from askfirst.checker.reading.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf
from askfirst.core import caches
from askfirst.core.conversation import Tool
from askfirst.core.decision import Action, SlotState
from askfirst.core.lazy import cached_property
from askfirst.core.settings import ValueSource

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
_TAG = re.compile(r"([a-z]+)(?: (?:number|id|no\.?|name|code))?( is|:| ?=)?(?: of)? ?[\"'#]?$")
_LOOKUPS = frozenset(
    "get list find search read fetch lookup look show view check describe retrieve query inspect".split()
)
_DOINGS = frozenset("add book cancel create delete mark remove request schedule send set share update".split())
"""After one of these, "check" or "list" is a thing."""
_CHECKING_IN = re.compile(r"\bcheck (?:in|out)\b|(?<=[a-z] )(?:to|from) (?:\w+ )?list\b")
# Values are compared with one another, so these keep the time linear in the size of the input.
_MAX_SAID = 50
_MAX_RIVALS = 40
_MAX_SIBLINGS = 60
_MAX_TERMS = 80
_NOTHING = Cover(())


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

    def __post_init__(self) -> None:
        self.leaf: Leaf = self.matcher.leaf
        self.transcript: Transcript = self.matcher.transcript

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
        # A guest arrives before departing, and a flight after.
        is_either = self.matcher.kind in ("date", "time") and self.leaf.is_named("arrival|departure|depart")
        return ends[0] if len(ends) == 1 and not is_either else None

    def latest(self, sources: list[Source]) -> Citation | None:
        """The value in the last of the sources that has it."""
        return next((found[0] for source in reversed(sources) if (found := self.matcher.cite([source]))), None)

    def is_echoed_in(self, result: Source) -> bool:
        """A result that repeats what the model itself passed in proves nothing."""
        text = fold(self.matcher.text)
        return (
            bool(text) and text in result.passed and bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", result.passed))
        )

    def rivals(self, sources: Iterable[Source]) -> Iterator[Citation]:
        """Other values of the same kind that no argument of the batch accounts for."""
        for source in sources:
            if spans := list(self.matcher.candidates(source)):
                # An amount does not use up its unit or its currency.
                used = self.batch.used(source, with_numbers=not self.leaf.options and self.matcher.kind != "code")
                unused = [span for span in spans if not used.overlaps(span)]
                yield from (Citation(source, span) for span in unused[-_MAX_RIVALS:])

    def is_labelled(self, citation: Citation, apart_from: frozenset[str] = frozenset()) -> bool:
        """Whether the words next to a value name this parameter: "3 adults", "the fee is 7", "from Braga"."""
        # The "to" of "change it to 80" does not make 80 the recipient.
        is_of_its_kind = not isinstance(citation.span, Quantity) or self.matcher.kind not in ("name", "code", "address")
        if self.end and is_of_its_kind and direction(citation) == self.end:
            return True
        return bool((citation.lead | citation.sequel) & (self.leaf.name_stems - apart_from))

    def is_tagged(self, citation: Citation, apart_from: "Argument") -> bool:
        """As `is_labelled`, but only where the words leave no doubt as between the two parameters."""
        if self.end and apart_from.end and self.end != apart_from.end:
            is_converted_to = self.leaf.mentions("currency|4217") and citation.before.endswith((" in ", " en "))
            if way := "to" if is_converted_to else direction(citation):
                return way == self.end
        if citation.source.passage.is_glossed:
            return self.matcher.kind == "number" and self.is_labelled(citation, apart_from.leaf.topic)
        lead = _TAG.search(citation.before)
        following = WORD.findall(citation.after)[:1] if self.matcher.kind == "number" else []
        is_named = self.matcher.kind not in ("name", "choice") or (lead and lead[2])
        tags = {stem(word) for word in (*([lead[1]] if lead and is_named else []), *following)}
        return bool(tags & self.leaf.name_stems - apart_from.leaf.topic)

    def is_asked_in(self, question: Source | None) -> bool:
        """By the parameter's own words, or by "how many" or "when" where no other parameter is of that kind."""
        if question is None or not question.passage.questions:
            return False
        asked, kind = question.passage.asked, self.matcher.kind
        if self.topic & asked:
            return True
        if kind not in ("number", "date", "time") or any(
            o.matcher.kind == kind or o.topic & asked for o in self.siblings
        ):
            return False
        return question.passage.cue(f"asks_{kind}").search(question.passage.questions[-1]) is not None

    @property
    def spare(self) -> list[Term]:
        """The words of the request that neither the tool nor any value accounts for. A paraphrase must lie in them."""
        return self.batch.spare(self.tool, self.transcript)


class Batch(list[Argument]):
    """All the arguments of the proposed calls. It must be complete before `used` is called."""

    @cached_property
    def _covers(self) -> dict[tuple[Source, bool], Cover]:
        spans = defaultdict(list)
        for argument in self:
            is_amount = argument.matcher.kind == "number"
            for citation in argument.mentions:
                spans[citation.source, True].append(citation.span)
                if not is_amount or not isinstance(citation.span, Quantity) or not citation.span.unit:
                    spans[citation.source, False].append(citation.span)
        return {key: Cover(own) for key, own in spans.items()}

    @cached_property
    def _spare(self) -> dict[str, list[Term]]:
        return {}

    def spare(self, tool: Tool, transcript: Transcript) -> list[Term]:
        if tool.name not in self._spare:
            known = FILLER.union(
                stems(tool.name), transcript.stems_of(tool.description), *(a.leaf.name_stems for a in self)
            )
            self._spare[tool.name] = [term for term in self.unused_terms(transcript) if known.isdisjoint(term.stems)]
        return self._spare[tool.name]

    def unused_terms(self, transcript: Transcript) -> Iterator[Term]:
        for user in transcript.request:
            used = self.used(user)
            yield from (term for term in user.passage.terms[-_MAX_TERMS:] if not used.overlaps(term))

    def used(self, source: Source, with_numbers: bool = True) -> Cover:
        """The words of a message that some argument accounts for."""
        return self._covers.get((source, with_numbers), _NOTHING)


@caches.recent(2048)
def is_lookup(tool_name: str) -> bool:
    name = _CHECKING_IN.sub("", " ".join(words(tool_name))).split()
    looking = _LOOKUPS.intersection(name)
    return bool(looking) and not (name[0] in _DOINGS and looking <= {"check", "list"})


def direction(citation: Citation) -> str | None:
    """`from` or `to`, where a preposition or a particle says so."""
    cue = citation.source.passage.cue
    for end in ("from", "to"):
        if found := cue(f"{end}_before").search(citation.before[-40:]) or cue(f"{end}_after").search(citation.after):
            # One leaves a place at the start of a trip, but leaves on a date at the end of a stay.
            if "travel" not in parts_of(found) or not isinstance(citation.span, Day | TimeOfDay):
                return end
    return None
