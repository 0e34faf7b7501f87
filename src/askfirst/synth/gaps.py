"""SGD's requests as people left them, with required values missing, and the turns in which they gave those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from askfirst.episodes.tasks import Hidden, Task
from askfirst.formats.sgd import Dialogue
from askfirst.synth.dropped import Dropped
from askfirst.synth.evidence import spans_in_request, values_of
from askfirst.synth.naming import label_of
from askfirst.synth.recorded import Answer, Recorded
from askfirst.synth.turns import as_sentence, gives_every_value, joined, openings_in_sgd, without_assent


def gaps_in_sgd(dialogue: Dialogue) -> Iterator[Task | Dropped]:
    """One for each call. A request with no such gap is joined, as anywhere else."""
    for found in openings_in_sgd(dialogue):
        if isinstance(found, Dropped):
            yield found
            continue
        task, spoken = found
        whole = joined(task, [dialogue.messages[index]["content"] for index in spoken])
        left = _as_left(task, dialogue, spoken)
        yield replace(left, joined=whole if isinstance(whole, Task) else None) if left else whole


def _as_left(task: Recorded, dialogue: Dialogue, spoken: Sequence[int]) -> Recorded | None:
    opening, *later = spoken
    task = replace(task, request=as_sentence(dialogue.messages[opening]["content"].strip()))
    answers = []
    words: dict[str, str] = {}
    for index in later:
        asked, given = _slots(dialogue, index - 1, "REQUEST"), _slots(dialogue, index, "INFORM")
        if asked and given and len(given) == len(dialogue.acts[index]):
            text = as_sentence(without_assent(dialogue.messages[index]["content"].strip()))
            answers.append(Answer(tuple(asked), text, tuple(given)))
            words |= given
        elif asked or given:
            return None
    stated = _slots(dialogue, opening, "INFORM")
    missing = [value for value in values_of(task) if value.is_required and value.name not in stated]
    if not answers or not all({*answer.asked} <= {value.name for value in missing} for answer in answers):
        return None
    # The annotations miss what a request only implies, as "a concert" does the type of event.
    if any(spans_in_request(part) or part.matcher.derive() is not None for value in missing for part in value.parts):
        return None
    if not gives_every_value(replace(task, request=" ".join([task.request, *(each.text for each in answers)])), True):
        return None
    hidden = (Hidden(0, value.name, label_of(value), value.value, words[value.name]) for value in missing)
    return replace(task, hidden=tuple(hidden), answers=tuple(answers))


def _slots(dialogue: Dialogue, index: int, kind: str) -> dict[str, str]:
    return {act["slot"]: "".join(act["values"][:1]) for act in dialogue.acts[index] if act["act"] == kind}
