"""Slots for what the walk to single values passes over."""

from collections.abc import Iterator
from itertools import islice

from askfirst.checker.kinds import matchers_for
from askfirst.checker.kinds.text import TextMatcher
from askfirst.checker.lang.text import stems
from askfirst.checker.model import Proposal, Slot
from askfirst.checker.schema.leaves import Leaf, show_path
from askfirst.checker.schema.validation import normalize

_MAX_PARAMETERS = 30


def omitted(proposal: Proposal) -> Iterator[Slot]:
    """Optional options and numbers that the request's spare words may be for. Other words fit too many parameters."""
    absent = [name for name in proposal.tool.properties if name not in proposal.call.arguments]
    if not absent or not proposal.slots or proposal.slots[0].twins or proposal.transcript.fresh_results:
        return
    transcript, spare = proposal.transcript, {form for term in proposal.spare for form in term.stems}
    has_figures = any(map(str.isdigit, spare))
    is_restricted = has_figures and transcript.users[-1].passage.has("restricting")
    for name in islice(
        (name for name in absent if name not in proposal.tool.required), _MAX_PARAMETERS if spare else 0
    ):
        schema = normalize(proposal.tool.properties[name])
        if not isinstance(schema, dict):
            continue
        options = [str(option) for option in schema.get("enum", ())[:50]]
        is_number = not options and not {"integer", "number"}.isdisjoint(schema.get("type", ()))
        is_named = is_number and has_figures and (is_restricted or not stems(name).isdisjoint(transcript.asked))
        if is_named or not spare.isdisjoint(stems(" ".join(options))):
            leaf = Leaf((name,), None, schema, is_required=False, is_absent=True)
            source = transcript.settings.tool(proposal.tool.name).parameter(show_path(leaf.path)).source
            yield Slot(proposal, matchers_for(leaf, transcript)[0], source)


def broken_wholes(proposal: Proposal) -> Iterator[Slot]:
    """The lists and objects that break the schema as wholes, as by having too few items."""
    single = {slot.leaf.path for slot in proposal.slots}
    paths = (each.path for each in proposal.violations if each.keyword != "required" and each.path not in single)
    for path in dict.fromkeys(paths):
        yield Slot(proposal, TextMatcher(Leaf(path, ..., {}, is_required=True, is_absent=True), proposal.transcript))
