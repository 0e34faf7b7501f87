"""Plays the cases that a run's record still lacks."""

import hashlib
import json
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path

from tqdm import tqdm

from askfirst.core.errors import InputError
from askfirst.core.settings import Settings
from askfirst.episodes.records import append, appending
from askfirst.episodes.workers import as_finished
from askfirst.evals.benchmark import Benchmark, Case, Played
from askfirst.evals.run import BASELINES, Header, Row, Run, Setup, read_run
from askfirst.evals.subject import Subject, clarifier_for
from askfirst.llm import weights_stamp
from askfirst.llm.model import ModelError

FOLDER = Path("askfirst-runs")

logger = logging.getLogger("askfirst")


def evaluate(
    benchmark: Benchmark, subject: Subject, out: Path | None = None, concurrency: int = 1, retry_failed: bool = False
) -> Run:
    setup, settings = benchmark.setup, subject.clarifier.settings
    cases, unreadable = _read(benchmark)
    digest = _digest([case.id, case.messages, case.tools, case.gold] for case in cases)
    fingerprint = _digest([*_conditions(setup, settings), digest, len(unreadable)])
    header = Header(setup=setup, fingerprint=fingerprint, sample=digest, cases=len(cases) + len(unreadable))
    path = out or _default_path(header, retry_failed)
    _recorded(path, header)  # before anything is written to a file that may not be ours
    baselines = {name: Subject(clarifier_for(name, settings)) for name in BASELINES}
    with appending(path) as file:
        if (recorded := _recorded(path, header)) is None:
            append(file, asdict(header))
        done = {row.id for row in recorded or () if not (retry_failed and row.error and row.gold)}
        for row in unreadable:
            if row.id not in done:
                append(file, asdict(row))
        pending = [case for case in cases if case.id not in done]
        rows = as_finished(partial(_row, benchmark, subject, baselines), pending, concurrency)
        failed = 0
        with tqdm(rows, total=len(cases), initial=len(cases) - len(pending), unit=" cases", disable=None) as progress:
            for row in progress:
                append(file, asdict(row))
                if row.error:
                    progress.set_postfix_str(f"{(failed := failed + 1)} failed: {row.error[:60]!r}")
    return read_run(path)


def sample(cases: Sequence[Case], size: int, seed: int) -> list[Case]:
    """Files are often sorted by class, so the first rows would mislead. A larger sample holds a smaller one."""
    strata = defaultdict(list)
    for case in random.Random(seed).sample(cases, len(cases)):
        strata[case.stratum].append(case)
    spread = [((at + 0.5) / len(each), name, case) for name, each in strata.items() for at, case in enumerate(each)]
    return [case for *_, case in sorted(spread, key=lambda item: item[:2])[:size]]


def _read(benchmark: Benchmark) -> tuple[list[Case], list[Row]]:
    setup, cases, errors = benchmark.setup, [], []
    seen: Counter[str] = Counter()
    for item in benchmark.cases():
        if isinstance(item, InputError):
            errors.append(item)
            continue
        seen[item.id] += 1
        cases.append(item if seen[item.id] == 1 else replace(item, id=f"{item.id} ({seen[item.id]})"))
    if not cases:
        raise errors[0] if errors else InputError(f"{setup.data}: there are no cases for {setup.benchmark} in it")
    unreadable = [Row(id=f"unreadable#{at}", error=str(error)) for at, error in enumerate(errors, start=1)]
    return sample(cases, setup.limit, setup.seed) if setup.limit else cases, unreadable


def _row(benchmark: Benchmark, subject: Subject, baselines: dict[str, Subject], case: Case) -> Row:
    if system := benchmark.setup.system:
        case = replace(case, messages=[{"role": "system", "content": system}, *case.messages])
    played = _played(benchmark, subject, case)
    return Row(
        id=case.id,
        gold=case.gold,
        tags=case.tags,
        cluster=case.cluster,
        outcome=played.outcome,
        baselines={name: _played(benchmark, baseline, case).outcome for name, baseline in baselines.items()},
        messages=played.messages,
        error=played.error,
    )


def _played(benchmark: Benchmark, subject: Subject, case: Case) -> Played:
    try:
        return benchmark.play(case, subject)
    except (ModelError, InputError) as error:
        return Played({}, case.messages, str(error))
    except Exception as error:  # one odd case must not cost the rest of a long run
        logger.debug("case %s failed", case.id, exc_info=True)
        return Played({}, case.messages, f"playing it failed with {type(error).__name__}")


def _recorded(path: Path, header: Header) -> list[Row] | None:
    """None where the run has yet to begin."""
    if not path.exists() or json.dumps(asdict(header)).encode().startswith(_first_line(path)):
        return None
    run = read_run(path)
    if run.header.fingerprint != header.fingerprint:
        raise InputError(f"{path}: it holds a run with other data, settings or release; give another --output")
    return run.rows


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(1 << 20)


def _default_path(header: Header, retry_failed: bool) -> Path:
    """An unfinished run of the same command goes on. A finished one is kept, since a model may have changed since."""
    stem = f"{header.setup.benchmark}-{header.setup.policy}-{header.fingerprint[:8]}"
    paths = (FOLDER / f"{stem}{f'-{number}' * (number > 1)}.jsonl" for number in count(1))
    latest = next(paths)
    while (following := next(paths)).exists():
        latest = following
    return latest if retry_failed or len(_recorded(latest, header) or ()) < header.cases else following


def _conditions(setup: Setup, settings: Settings) -> list[str]:
    """Where the data lies and how the model is reached may change between sittings."""
    steady = replace(settings, cache=None, base_url=None, model_timeout=1)
    return [version("askfirst"), repr(replace(setup, data="")), repr(steady), weights_stamp(setup.model or "")]


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(json.dumps(part).encode())
    return digest.hexdigest()[:16]
