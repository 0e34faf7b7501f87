"""Runs rounds of trials and probes, keeps their record, and sums it up."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import tqdm

from askfirst.core.errors import InputError
from askfirst.episodes.records import append, appending, read_records
from askfirst.llm.model import Json
from askfirst.robot.catalogue import FAMILIES, GOALS
from askfirst.robot.planner.signals import SIGNALS
from askfirst.robot.probes import probe_round
from askfirst.robot.recipe import Condition
from askfirst.robot.robot import Robot
from askfirst.robot.trials import run_round
from askfirst.robot.weights import Weights
from askfirst.robot.world.env import Tabletop

VERSION = 1
_KIND_OF = {goal.instruction: goal.thing.kind for goal in GOALS}


@dataclass(frozen=True)
class Setup:
    condition: Condition
    persona: str
    seed: int


def evaluate(weights: Weights, setup: Setup, count: int, record: Path | None) -> Json:
    """Rounds that `record` already holds are not run again."""
    if record is None:
        return summarise(setup, list(_rounds(weights, setup, range(count))))
    header = {"robot_eval": VERSION, "weights": weights.digest(), **asdict(setup)}
    _recorded(record, header)  # before anything is written to a file that may not be ours
    with appending(record) as file:
        rounds = _recorded(record, header)
        if not record.stat().st_size:
            append(file, header)
        for each in _rounds(weights, setup, range(len(rounds), count)):
            append(file, each)
            rounds.append(each)
    return summarise(setup, rounds[:count])


def summarise(setup: Setup, rounds: Sequence[Json]) -> Json:
    trials = [trial for each in rounds for trial in each["trials"]]
    probes = [probe["right"] for each in rounds for probe in each["probes"]]
    tasks = dict.fromkeys(trial["task"] for trial in trials)
    outcomes = {
        "success_rate": [trial["success"] for trial in trials],
        **{f"success_rate/{f}": [t["success"] for t in trials if _KIND_OF[t["task"]] == f] for f in FAMILIES},
        "understood": [trial["understood"] for trial in trials if "understood" in trial],
        "success_if_understood": [trial["success"] for trial in trials if trial.get("understood")],
        **{f"signal/{signal}": [probe[signal] for probe in probes if signal in probe] for signal in SIGNALS},
        "right_reason": [probe["reason"] for probe in probes if "reason" in probe],
    }
    known = {name: each for name, each in outcomes.items() if each}
    return {
        **asdict(setup),
        "trials": len(trials),
        "metrics": {name: fmean(each) for name, each in known.items()}
        | {"questions": fmean(t.get("questions", 0) for t in trials)},
        "intervals": {name: wilson(each) for name, each in known.items()},
        "counts": {name: len(each) for name, each in known.items()},
        "tasks": {task: fmean(t["success"] for t in trials if t["task"] == task) for task in tasks},
    }


def wilson(outcomes: Sequence[bool]) -> tuple[float, float]:
    """The 95% interval of a share. Unlike a bootstrap's, it has width when every trial succeeds."""
    count, share, z = len(outcomes), fmean(outcomes), 1.96
    middle, reach = share + z**2 / (2 * count), z * math.sqrt(share * (1 - share) / count + (z / (2 * count)) ** 2)
    low, high = (round(abs(end) / (1 + z**2 / count), 4) for end in (middle - reach, middle + reach))
    return low, high


def _rounds(weights: Weights, setup: Setup, numbers: range) -> Iterable[Json]:
    if not numbers:
        return
    with closing(Tabletop()) as world:
        robot = Robot(weights)
        for number in tqdm(numbers, "rounds", numbers.stop, initial=numbers.start, disable=None):
            trials = run_round(robot, world, number, setup.seed, setup.condition, setup.persona)
            # The probes are the same under every condition and persona, so only the plain run has them.
            is_plain = (setup.condition, setup.persona) == ("dialogue", "precise")
            yield {
                "trials": trials,
                "probes": probe_round(robot, world, number, setup.seed) if is_plain else [],
            }


def _recorded(path: Path, header: Json) -> list[Json]:
    if not path.exists() or not path.stat().st_size:
        return []
    records = read_records(path)
    if next(records, (1, None))[1] != header:
        raise InputError(f"{path}:1: not the record of this run, with these weights; choose another file")
    rounds = []
    for line, record in records:
        if not _is_a_round(record):
            raise InputError(f"{path}:{line}: not a round of trials")
        rounds.append(record)
    return rounds


def _is_a_round(record: Any) -> bool:
    try:
        trials, rights = record["trials"], [probe["right"] for probe in record["probes"]]
        marks = [each for t in trials for each in (t["success"], t.get("understood", False))]
        return (
            bool(trials)
            and all(t["task"] in _KIND_OF and type(t.get("questions", 0)) is int for t in trials)
            and all(type(each) is bool for each in chain(marks, *(right.values() for right in rights)))
        )
    except (TypeError, KeyError, AttributeError):
        return False
