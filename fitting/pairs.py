"""Right calls and their hard twins, as `askfirst synth calls` makes them from SGD and BFCL."""

import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from askfirst.episodes.tasks import Task
from askfirst.llm.model import Json
from askfirst.synth.calls import cases_with
from askfirst.synth.sources import read_tasks
from askfirst.synth.spoken import spoken_in_sgd
from askfirst.synth.tasks import on_side
from fitting.cases import BFCL_SETS, Case
from fitting.heads import at_most, sgd_dialogues

_DIALOGUES = 1500
# The scarcest fault comes first, since a request serves only one.
_FROM_SGD = {"near_miss_tool": 70, "wrong_row": 180, "stale_value": 130, "wrong_slot": 100}
_FROM_BFCL = {"near_miss_tool": 80, "wrong_slot": 130, "stale_value": 60}


def hard_pairs(data: Path) -> Iterator[Case]:
    for row in pair_rows(data):
        # Fitting reads `retry` as a fault in a value, and would learn from a near miss that its tool fits.
        action = "stop" if row["kind"] == "near_miss_tool" else row["label"]["action"]
        yield Case("pairs", row["id"], row["messages"], row["tools"], action)


def pair_rows(data: Path) -> Iterator[Json]:
    """Only with the tools that `synth` keeps for training."""
    draw = random.Random(0)
    dialogues = at_most(_DIALOGUES, sgd_dialogues(data), draw)
    spoken = [task for dialogue in dialogues for task in spoken_in_sgd(dialogue)]
    written = [task for name in BFCL_SETS for task in read_tasks(data / "bfcl" / f"BFCL_v4_{name}.json")]
    for tasks, counts in ((spoken, _FROM_SGD), (written, _FROM_BFCL)):
        sided = (on_side(task, "train") for task in tasks if isinstance(task, Task))
        unused = {task.id: task for task in sided if isinstance(task, Task)}
        for fault, count in counts.items():
            pairs = (cases_with(fault, task, 0) for task in draw.sample(list(unused.values()), len(unused)))
            for pair in islice(filter(None, pairs), count):
                del unused[pair[0]["group"]]
                yield from pair
