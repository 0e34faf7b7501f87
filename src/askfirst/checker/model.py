"""What rules look at, and what they say: a batch of proposed calls, each of their values, and a claim about one."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from askfirst.checker.effects import Effect, effect_of
from askfirst.checker.kinds.base import Matcher, Signals
from askfirst.checker.lang import is_assent
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, Cover, fold, stems
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf
from askfirst.checker.schema.validation import Violation
from askfirst.core.conversation import Call, Tool, find_tool
from askfirst.core.lazy import cached_property
from askfirst.core.settings import ValueSource

Stance = Literal["supported", "untraced", "wrong", "unsettled", "unwanted"]
"""Something gives it; nobody gave it; what was given differs; only the user can decide; it should not be done."""

# Values are compared with one another, so these keep the time linear in the size of the input.
_MAX_SAID = 50
_MAX_RIVALS = 40
_NEIGHBOURS = 30
_MAX_TERMS = 80
_NOTHING = Cover(())


@dataclass(frozen=True)
class Claim:
    stance: Stance
    detail: str
    """The model may read it. So on a doubt it says what could not be traced, and never what to do instead."""
    evidence: Sequence[Citation] = ()
    signals: Signals = field(default_factory=dict)
    choices: tuple[str, ...] = ()
    is_a_hunch: bool = False
    """It counts only if the reader bears it out."""
    rule: str = ""
    is_exact: bool = False
    """The pipeline sets these two, from the rule's name and its folder."""


@dataclass(eq=False)
class Proposal:
    """One of the proposed calls."""

    index: int
    call: Call
    tool: Tool
    effect: Effect
    batch: "Batch" = field(repr=False)
    slots: list["Slot"] = field(default_factory=list)
    violations: list[Violation] = field(default_factory=list)

    @property
    def transcript(self) -> Transcript:
        return self.batch.transcript

    @cached_property
    def spare(self) -> list[Term]:
        """The words of the request that neither the tool nor any value accounts for. A paraphrase must lie in them."""
        described = self.transcript.stems_of(self.tool.description)
        known = FILLER.union(stems(self.tool.name), described, self.batch.parameter_stems)
        return [term for term in self.batch.unused_terms if known.isdisjoint(term.stems)]


@dataclass(eq=False)
class Slot:
    """One proposed value. A timestamp is two: its date and its time."""

    proposal: Proposal = field(repr=False)
    matcher: Matcher
    source: ValueSource | None = None
    """As the settings have it."""

    def __post_init__(self) -> None:
        self.leaf: Leaf = self.matcher.leaf
        self.tool, self.effect, self.batch = self.proposal.tool, self.proposal.effect, self.proposal.batch
        self.transcript = self.batch.transcript
        self.position = len(self.batch.slots)
        self.group = (self.proposal.index, *(key for key in self.leaf.path[:-1] if isinstance(key, int)))
        self.parameter = (self.tool.name, *(key for key in self.leaf.path if isinstance(key, str)))

    @property
    def is_free(self) -> bool:
        """No rule objects to it. In the middle of a task, a look-up with a given value costs one step at most."""
        is_a_step = self.effect.reads and bool(self.transcript.fresh_results)
        return self.source == "free" or self.effect.is_aside or is_a_step

    @property
    def is_the_agents(self) -> bool:
        return self.source == "free" or self.matcher.supplier == "agent"

    @cached_property
    def mentions(self) -> list[Citation]:
        """Where the user's words fit this value, in order."""
        return [] if self.matcher.is_composed else self.matcher.cite(self.transcript.users)

    @cached_property
    def said(self) -> list[Citation]:
        """The last of those, less any that are likelier a sibling's of another kind."""
        return [
            each for each in self.mentions[-_MAX_SAID:] if not (self.matcher.is_guess(each) and self._is_taken(each))
        ]

    def _is_taken(self, mention: Citation) -> bool:
        others = (other for other in self.siblings if other.matcher.family != self.matcher.family)
        return any(mention.overlaps(c) and not o.matcher.is_guess(c) for o in others for c in o.mentions[-_MAX_SAID:])

    @cached_property
    def siblings(self) -> list["Slot"]:
        """The other values in the same call, or in the same item of a list."""
        return self._neighbours(self.batch.by_group[self.group])

    @cached_property
    def twins(self) -> list["Slot"]:
        """The same parameter in the other calls, or in the other items of a list."""
        return self._neighbours(self.batch.by_parameter[self.parameter])

    def _neighbours(self, slots: list["Slot"]) -> list["Slot"]:
        at = bisect_left(slots, self.position, key=lambda slot: slot.position)
        return [other for other in slots[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS] if other.leaf is not self.leaf]

    @cached_property
    def topic(self) -> frozenset[str]:
        """The words that refer to this parameter and not to its siblings."""
        return self.leaf.topic.difference(*(other.leaf.topic for other in self.siblings)) or self.leaf.topic

    @cached_property
    def returned(self) -> Citation | None:
        """The value in the latest result that has it. One that repeats what the model passed in proves nothing."""
        return self.latest(self.transcript.results, but_not=self.is_echoed_in)

    def latest(self, sources: list[Source], but_not: Callable[[Source], bool] = lambda _: False) -> Citation | None:
        found = (self.matcher.cite([source]) for source in reversed(sources))
        return next((each[0] for each in found if each and not but_not(each[0].source)), None)

    def is_echoed_in(self, result: Source) -> bool:
        text = fold(self.matcher.text)
        return bool(text and text in result.passed and re.search(rf"(?<!\w){re.escape(text)}(?!\w)", result.passed))

    def rivals(self, sources: Iterable[Source]) -> Iterator[Citation]:
        """Other values of the same kind that no slot of the batch accounts for."""
        for source in sources:
            if source.prompt and is_assent(source.passage.folded):
                continue  # "D'accord" is no name
            # An amount does not use up its unit or its currency.
            used = self.batch.used(source, with_measures=not (self.leaf.options or self.matcher.may_be_a_unit))
            unused = (span for span in reversed(list(self.matcher.candidates(source))) if not used.overlaps(span))
            yield from (Citation(source, span) for span in reversed(list(islice(unused, _MAX_RIVALS))))


class Batch:
    """All the proposed calls. Every slot must be added before any is looked at."""

    def __init__(self, transcript: Transcript, tools: tuple[Tool, ...] | None) -> None:
        self.transcript, self.tools, self.knows_tools = transcript, tools or (), tools is not None
        self.proposals: list[Proposal] = []
        self.slots: list[Slot] = []
        self.by_group: defaultdict[tuple[int, ...], list[Slot]] = defaultdict(list)
        self.by_parameter: defaultdict[tuple[str, ...], list[Slot]] = defaultdict(list)

    def add(self, slot: Slot) -> None:
        for slots in (self.slots, slot.proposal.slots, self.by_group[slot.group], self.by_parameter[slot.parameter]):
            slots.append(slot)

    def effect_of(self, call: Call) -> Effect:
        """Of any call, such as an earlier one."""
        return effect_of(self.tool(call.name), call, self.transcript.settings)

    def tool(self, name: str) -> Tool:
        """With no description and no schema, where the tool is not known."""
        return find_tool(self.tools, name) or Tool(name)

    def used(self, source: Source, with_measures: bool = True) -> Cover:
        """The words of a message that some slot accounts for."""
        return self._covers.get((source, with_measures), _NOTHING)

    @cached_property
    def unused_terms(self) -> list[Term]:
        request = ((self.used(user), user.passage.terms[-_MAX_TERMS:]) for user in self.transcript.request)
        return [term for used, terms in request for term in terms if not used.overlaps(term)]

    @cached_property
    def parameter_stems(self) -> frozenset[str]:
        return frozenset().union(*(slots[0].leaf.name_stems for slots in self.by_parameter.values()))

    @cached_property
    def values(self) -> frozenset[str]:
        """Folded."""
        return frozenset(fold(slot.matcher.text[:200]) for slot in self.slots)

    @cached_property
    def _covers(self) -> dict[tuple[Source, bool], Cover]:
        spans = defaultdict(list)
        for slot in self.slots:
            for mention in slot.mentions[-_MAX_SAID:]:
                spans[mention.source, True].append(mention.span)
                if not (slot.matcher.is_amount and isinstance(mention.span, Quantity) and mention.span.unit):
                    spans[mention.source, False].append(mention.span)
        return {key: Cover(own) for key, own in spans.items()}
