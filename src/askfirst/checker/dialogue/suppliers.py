"""Who supplies a value that nobody has given yet: the user, the system or the agent."""

import re

from askfirst.checker.dialogue.labels import end_of
from askfirst.checker.dialogue.rivals import MAX_TOOLS
from askfirst.checker.dialogue.signals import has_a_spare_name
from askfirst.checker.effects.verbs import of_words
from askfirst.checker.kinds.base import Supplier
from askfirst.checker.kinds.calendar.matchers import DateMatcher
from askfirst.checker.lang.text import stems, words
from askfirst.checker.model import Slot
from askfirst.checker.schema.stand_ins import is_constant, is_example
from askfirst.core.conversation import Tool
from askfirst.core.settings import ValueSource

_BY_SETTING: dict[ValueSource, Supplier] = {"user": "user", "context": "user", "system": "system", "free": "agent"}
_INTERNAL = r"ids?|uuid|guid|identifier|sku|sha|hash|key"
_BOUNDS = r"since|until|after|before"
_ADDRESS_BOOK = stems("contacts people directory employees")
_PEOPLE = _ADDRESS_BOOK | stems("user account customer profile patient member lead booking reservation")
_PRIVATE = re.compile(r"\w+://(?!127\.|0\.)\d+\.\d+\.\d+\.\d+")


def supplier_of(slot: Slot) -> Supplier:
    if slot.source:
        return _BY_SETTING[slot.source]
    matcher = slot.matcher
    if slot.effect.is_aside or (matcher.is_verbatim and is_constant(slot.leaf)):
        return "agent"
    if matcher.supplier == "agent":
        # A path is the agent's to choose, but not that of a thing to destroy, nor the address of a private machine.
        return (
            "user" if matcher.is_verbatim and (slot.effect.deed == "end" or _PRIVATE.match(matcher.text)) else "agent"
        )
    if _is_a_window(slot) or _is_common_knowledge(slot) or _is_new(slot):
        return "agent"
    return "system" if matcher.is_verbatim and _can_be_found(slot) else matcher.supplier


def _is_a_window(slot: Slot) -> bool:
    """An end of the stretch of time that a look-up covers: its hour, or its day where it looks back from today."""
    matcher, today = slot.matcher, slot.transcript.clock.today
    if not (slot.effect.reads and matcher.is_calendar and (end_of(slot) or slot.leaf.is_named(_BOUNDS))):
        return False
    if isinstance(matcher, DateMatcher):
        return today is not None and matcher.days[0] <= today
    return len(matcher.text) > len("HH:MM:SS")


def _is_common_knowledge(slot: Slot) -> bool:
    """The symbol of a company that the user named, or that the agent looks into on its own."""
    if not slot.leaf.is_named("tickers?|symbols?|stocks?") or not slot.matcher.text:
        return False
    if any(has_a_spare_name(slot, user) for user in slot.transcript.request):
        return True
    return slot.effect.reads and bool(
        slot.transcript.fresh_results or (slot.proposal.spare and not is_example(slot.leaf))
    )


def _is_new(slot: Slot) -> bool:
    """A key that the caller makes up, the id of the very thing that the call creates, or a name for its own work."""
    leaf = slot.leaf
    if leaf.path in (("name",), ("label",)) and slot.effect.verb in ("create", "save"):
        return bool(slot.transcript.fresh_results) and not stems(slot.tool.name) & _PEOPLE
    if not slot.matcher.is_verbatim or not leaf.is_named(_INTERNAL):
        return False
    is_created = slot.effect.verb == "create" and leaf.name_stems - {"id"} <= stems(words(slot.tool.name)[-1])
    return (is_created and len(leaf.path) == 1) or leaf.mentions("idempoten\\w+|nonce|correlation")


def _can_be_found(slot: Slot) -> bool:
    """Whether some other tool on offer looks up such things, and can be called without this very id."""
    leaf = slot.leaf
    is_internal = leaf.is_named(_INTERNAL) or "id" in leaf.summary.lower().split() or "_" in slot.matcher.text[:8]
    thing = leaf.name_stems - {"id", "key"} or stems(slot.tool.name) - stems(slot.effect.verb)
    if "@" in slot.matcher.text:  # that of somebody whom the user named
        is_internal, thing = any(has_a_spare_name(slot, user) for user in slot.transcript.request), _ADDRESS_BOOK
    if not is_internal or leaf.is_secret:
        return False
    return any(_finds(tool, thing, slot) for tool in slot.batch.tools[:MAX_TOOLS] if tool is not slot.tool)


def _finds(tool: Tool, thing: frozenset[str], slot: Slot) -> bool:
    if slot.leaf.name in tool.required or not of_words(tool.name, tool.description).reads:
        return False
    return not thing.isdisjoint(stems(f"{tool.name} {tool.description[:300]}"))
