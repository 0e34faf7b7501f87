"""Cases from SGD's development dialogues: each real call, and the same call before the user gave a value."""

import random
from collections.abc import Iterator
from pathlib import Path

from askfirst.formats.sgd import read_sgd
from fitting.cases import from_dialogue
from fitting.heads import at_most
from fitting.sources.runs import Json

_DIALOGUES = 110


def cases(clone: Path) -> Iterator[Json]:
    dialogues, draw = list(read_sgd(clone / "dev")), random.Random(0)
    for dialogue in at_most(_DIALOGUES, dialogues, draw):
        for case in from_dialogue(dialogue, draw):
            yield {"id": case.id, "tools": case.tools, "messages": case.messages, "label": {"action": case.action}}
