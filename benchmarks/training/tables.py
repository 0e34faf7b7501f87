"""The study's tables, in Markdown. Intervals come from resampling turns or dialogues, the same for each model."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from askfirst.core.conversation import Call
from askfirst.episodes.questions import Parameters
from askfirst.episodes.tasks import Task
from askfirst.evals.benchmarks import load_benchmark
from askfirst.evals.metrics import Array, Metric, interval, resamples, share
from askfirst.evals.run import Row, read_run
from askfirst.evals.subject import move_of
from askfirst.evals.summary import written
from askfirst.formats.logs import read_strictly
from askfirst.llm.model import Json
from askfirst.synth.chat import name_of

_DRAWS = 5000
_CLASSES = ("call", "slot", "relevance", "macro")
_CLOSER = ("goes ahead", "slot, first turn", "slot, second turn", "asks for what is missing")
_TALK = ("repeated", "icr", "ce", "prs", "ir", "invented")
Draws = dict[str, Array]
"""By metric: its figure for the sample, and then for each resample."""


def tables(work: Path, sft: str, tuned: dict[str, list[str]], no_errors: list[str], errors: list[str]) -> Iterator[str]:
    """Each list has a model for each seed. `tuned` has one for each loss."""
    tried = {path.stem: draws_of(path) for path in sorted(work.glob("dev-*.jsonl"))}
    yield from _table(tried, (*_CLASSES, "goes ahead"))
    start = draws_of(work / f"test-{sft}.jsonl")
    lines = {sft: start}
    for loss, names in tuned.items():
        seeds, mean = _seeds(work, "test", names)
        lines |= seeds | {f"{loss}, mean": mean, f"{loss}, change": _change(start, mean)}
    yield from _table(lines, _CLASSES)
    yield from _table(lines, _CLOSER)
    (before, without), (after, with_errors) = (_seeds(work, "talk", names) for names in (no_errors, errors))
    means = {"no errors, mean": without, "errors, mean": with_errors, "change": _change(without, with_errors)}
    yield from _table(before | after | means, _TALK)


def _seeds(work: Path, part: str, names: list[str]) -> tuple[dict[str, Draws], Draws]:
    """Each model's, and their mean."""
    seeds = {name: draws_of(work / f"{part}-{name}.jsonl") for name in names}
    return seeds, {metric: np.mean([each[metric] for each in seeds.values()], axis=0) for metric in seeds[names[0]]}


def draws_of(record: Path) -> Draws:
    run = read_run(record)
    if len(run.rows) < run.header.cases:
        raise SystemExit(f"{record} is not finished; run the earlier stages first")
    metrics = load_benchmark(setup := run.header.setup).metrics(run.rows)
    if setup.benchmark == "functionchat":
        metrics |= _closer_look(run.rows, list(read_strictly(record.parent / setup.data)))
    weights = resamples([row.cluster or row.id for row in run.rows], _DRAWS)
    return {name: metric(weights) for name, metric in metrics.items()}


def _closer_look(rows: Sequence[Row], turns: Sequence[Json]) -> dict[str, Metric]:
    """Call needs every value right and Slot takes any question, so either could hide a model that only asks more."""
    pairs = [(row.outcome, turns[int(row.id.rpartition("#")[2]) - 1]) for row in rows]

    def among(kind: str, is_right: Callable[[Json, Json], bool], numbers: Sequence[int] = (1, 2)) -> Metric:
        return share(
            is_right(outcome, turn)
            if turn["type_of_output"] == kind and len(turn["input_messages"]) // 2 in numbers
            else None
            for outcome, turn in pairs
        )

    return {
        "goes ahead": among("call", lambda outcome, _: move_of(outcome) == "call"),
        "slot, first turn": among("slot", lambda outcome, _: move_of(outcome) == "ask", [1]),
        "slot, second turn": among("slot", lambda outcome, _: move_of(outcome) == "ask", [2]),
        "asks for what is missing": among("slot", asks_for_what_is_missing),
    }


def asks_for_what_is_missing(outcome: Json, turn: Json) -> bool:
    """And for nothing that was given."""
    tools, missing = turn["input_tools"], turn["missing"]
    call = Call(name_of(tools[0]), dict.fromkeys([*turn["acceptable_arguments"], *missing], ""))
    asked = Parameters(Task("", tools, "", (call,))).asked_in(outcome["text"]) if move_of(outcome) == "ask" else set()
    return bool(asked) and asked <= set(missing)


def _change(before: Draws, after: Draws) -> Draws:
    return {metric: after[metric] - before[metric] for metric in before}


def _table(lines: dict[str, Draws], metrics: Sequence[str]) -> Iterator[str]:
    yield f"\n| | {' | '.join(metrics)} |\n|{'---|' * (len(metrics) + 1)}"
    for name, draws in lines.items():
        yield f"| {name} | {' | '.join(_cell(metric, draws[metric]) for metric in metrics)} |"


def _cell(metric: str, draws: Array) -> str:
    if np.isnan(draws[0]):
        return "-"
    bounds = " to ".join(written(metric, bound) for bound in interval(draws[1:]) or ())
    return f"{written(metric, draws[0])} ({bounds})"
