"""Whether two calls are the same, and whether to make one twice does it twice."""

from askfirst.checker.effects.sql import is_sql
from askfirst.checker.model import Proposal
from askfirst.core.conversation import Call

_MOST_TIMES = 20
_ADDING = frozenset(
    """add adjust append book create edit enrol enroll insert issue log record register replace request reserve schedule
    submit""".split()
)


def is_same_call(proposal: Proposal, other: Call) -> bool:
    """A payment is the same whatever its memo says."""
    call = proposal.call
    if other.name != call.name or other.fault:
        return False
    worded = {slot.leaf.name for slot in proposal.slots if slot.matcher.is_composed and proposal.effect.deed == "pay"}
    names = (call.arguments.keys() | other.arguments.keys()) - worded
    return all(call.arguments.get(name) == other.arguments.get(name) for name in names or worded)


def adds_up(proposal: Proposal) -> bool:
    """To poll, to rebuild, or to set what is already set does no harm."""
    effect = proposal.effect
    if effect.script and not effect.is_final:
        return is_sql(effect.script) and effect.verb in ("insert", "update")
    amounts = (slot for slot in proposal.slots if slot.matcher.is_amount and slot.source != "free")
    has_an_amount = not effect.verb and not effect.script and any(amounts)
    return not effect.reads and (effect.deed in ("pay", "send", "release") or effect.verb in _ADDING or has_an_amount)


def is_counted(proposal: Proposal, times: int) -> bool:
    """Whether the request has a number to spare that may ask for the call so often: "twice", "three of them"."""
    batch = proposal.batch
    counts = (q for user in batch.transcript.request for q in user.passage.counts if not batch.used(user).overlaps(q))
    return any(times <= count.readings[0] <= _MOST_TIMES and not count.unit for count in counts)
