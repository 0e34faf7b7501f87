"""Optional parameters that a call leaves out although the user gave a value for them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from askfirst.checker.dialogue.answers import answer_given
from askfirst.checker.kinds import matchers_for
from askfirst.checker.kinds.number import counts
from askfirst.checker.lang.text import fold, stems
from askfirst.checker.model import Argument, Verdict
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.transcript import Citation
from askfirst.checker.schema.leaves import Leaf
from askfirst.checker.schema.stand_ins import is_default

_MAX_PARAMETERS = 30


def omissions(given: list[Argument], properties: Mapping[str, object]) -> Iterator[tuple[Argument, Verdict]]:
    """Only options and numbers are sought, in the latest request, since other words fit too many parameters."""
    first, passed = given[0], {argument.leaf.path[0] for argument in given if argument.leaf.path}
    absent = [(name, s) for name, s in properties.items() if name not in passed and isinstance(s, dict)]
    spare = {form for term in first.spare for form in term.stems} if absent and not first.twins else set()
    transcript, has_figures = first.transcript, any(map(str.isdigit, spare))
    is_restricted = has_figures and transcript.users[-1].passage.has("restricting")
    for name, schema in islice(absent, _MAX_PARAMETERS if spare else 0):
        options = [str(option) for option in schema.get("enum", ())[:50]]
        is_number = not options and not {"integer", "number"}.isdisjoint(schema.get("type", ()))
        is_named = is_number and has_figures and (is_restricted or not stems(name).isdisjoint(transcript.asked))
        if not is_named and spare.isdisjoint(stems(" ".join(options))):
            continue
        (matcher,) = matchers_for(Leaf((name,), None, schema, is_required=False, is_absent=True), transcript)
        argument = Argument(first.call, first.tool, matcher, batch=first.batch)
        said = answer_given(argument, surely=True)
        if said and said.source is transcript.users[-1] and _is_lost(argument, said):
            verdict = Verdict("left_out", "retry", f'the user said "{said.text}"', [said], "unfilled")
            is_plain = argument.is_labelled(said) or counts(said, argument.leaf)
            is_insisted = said.source.passage.has("restricting", said.source.passage.clause(said.span))
            signals = {"dropped": 1.0, "dropped_plainly": float(is_plain)}
            yield argument, verdict if is_insisted else replace(verdict, signals=signals)


def _is_lost(argument: Argument, said: Citation) -> bool:
    """Not where it is the default, or where the model put it into a query."""
    leaf = argument.leaf
    named = [option for option in leaf.options if stems(str(option)) & said.source.passage.stems_in(said.span)]
    amounts = said.span.readings[:1] if isinstance(said.span, Quantity) else ()
    values = named or [form for amount in amounts for form in (amount, f"{amount:.12g}")]
    if any(is_default(Leaf(leaf.path, value, leaf.schema, is_required=False)) for value in values):
        return False
    return not any(fold(said.text) in fold(other.matcher.text) for other in argument.batch)
