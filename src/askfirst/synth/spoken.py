"""Requests with their dialogue as it was spoken. Nothing is joined, and the checker has no say in which are kept."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from askfirst.core.conversation import Conversation
from askfirst.episodes.tasks import Task
from askfirst.formats.messages import read_conversation
from askfirst.formats.sgd import Dialogue
from askfirst.synth.dropped import Dropped
from askfirst.synth.turns import make_task, unusable, without_defaults

_OPENING_ACTS = ("INFORM_INTENT", "AFFIRM_INTENT")


@dataclass(frozen=True)
class Annotated(Task):
    """One call, whose every value the dialogue acts show to have been given."""

    replaced: Mapping[str, str] = field(default_factory=dict)
    """By parameter, the value that stood until the user gave another."""


def spoken_in(name: str, conversation: Conversation) -> Iterator[Task | Dropped]:
    ends = [index for index, message in enumerate(conversation.messages) if message.calls]
    if not ends:
        yield Dropped("the conversation holds no call")
    for end in ends:
        yield unusable(conversation.messages, end - 1, end) or make_task(f"{name}#{end}", conversation, end - 1, end)


def spoken_in_sgd(dialogue: Dialogue) -> Iterator[Task]:
    conversation = read_conversation(dialogue.messages, dialogue.tools)
    standing: dict[str, str] = {}
    replaced: dict[str, str] = {}
    for index, message in enumerate(conversation.messages):
        acts = dialogue.acts.get(index, ())
        # Services share the names of slots, and a new task's date does not correct the last one's.
        if any(act["act"] in _OPENING_ACTS for act in acts):
            standing, replaced = {}, {}
        for act in acts:
            slot, values = act["slot"], act.get("canonical_values", act["values"])
            if values and (message.role, act["act"]) in (("user", "INFORM"), ("assistant", "CONFIRM")):
                if message.role == "user" and standing.get(slot, "dontcare") not in ("dontcare", values[0]):
                    replaced[slot] = standing[slot]
                standing[slot] = values[0]
        if message.calls:
            task = make_task(f"{dialogue.id}#{index}", conversation, index - 1, index)
            arguments = without_defaults(message.calls[0], conversation, standing).arguments
            yield Annotated(
                **vars(replace(task, calls=(replace(task.calls[0], arguments=arguments),))),
                replaced={slot: old for slot, old in replaced.items() if arguments.get(slot) == standing[slot]},
            )
