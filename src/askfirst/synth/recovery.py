"""Verifies a rewritten request, whoever rewrote it: the hidden values are gone, and the others are still there."""

from askfirst.checker.lang.text import fold, occurrences, stems
from askfirst.checker.model import Slot
from askfirst.checker.schema.stand_ins import is_default
from askfirst.episodes.tasks import Hidden, Task
from askfirst.synth.encoder import Encoder
from askfirst.synth.evidence import Value, spans_in_request, values_of

MOST_SIMILAR = 0.95
"""AskToAct's bound on the likeness of a value's old and new wording."""


def fault_in(task: Task, complete: list[Value], encoder: Encoder | None) -> str | None:
    """Why the task cannot be used. `complete` holds its values as they stood before the rewriting."""
    hidden = {(each.call, each.name): each for each in task.hidden}
    for old, new in zip(complete, values_of(task), strict=True):
        if each := hidden.get((new.call, new.name)):
            if any(_is_recoverable(part, each) for part in new.parts):
                return "a hidden value can be recovered"
        elif any(
            spans_in_request(was) and not spans_in_request(now) for was, now in zip(old.parts, new.parts, strict=False)
        ):
            return "a value that was to stay is lost"
    if encoder and any(_similarity(each, encoder) > MOST_SIMILAR for each in task.hidden if each.stand_in):
        return "the new wording is too like the old"
    return None


def is_given_elsewhere(part: Slot) -> bool:
    """Whether the schema or the context gives the value, so that no rewriting can hide it."""
    request = part.transcript.users[-1]
    context = [source for source in part.transcript.sources if source is not request]
    return is_default(part.leaf) or bool(part.matcher.cite(context))


def _is_recoverable(part: Slot, hidden: Hidden) -> bool:
    request = part.transcript.users[-1].passage
    if is_given_elsewhere(part) or spans_in_request(part) or part.matcher.derive() is not None:
        return True
    if any(next(occurrences(fold(text), request.folded), None) for text in (part.matcher.text, hidden.words)):
        return True
    if part.matcher.is_figure:
        return False
    # "Louvre" alone gives away "Louvre Museum", where "museum", which the tool speaks of anyway, does not.
    common = stems(f"{part.tool.name} {part.tool.description} {hidden.stand_in}") | part.leaf.topic
    telling = stems(part.matcher.text) - common
    return bool(telling) and len(telling & request.stems) * 2 >= len(telling)


def _similarity(hidden: Hidden, encoder: Encoder) -> float:
    (old,), (new,) = encoder.embed(hidden.words), encoder.embed(hidden.stand_in)
    return float(old @ new)
