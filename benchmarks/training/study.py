"""The stages of the study, as askfirst's own commands. Every choice is made on the development turns."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from askfirst.evals.run import read_run
from askfirst.formats.sgd import read_sgd
from benchmarks.training.people import SIZES, decisions, share_out

MODELS = {"smollm": "HuggingFaceTB/SmolLM2-135M-Instruct", "granite": "ibm-granite/granite-4.0-350m"}
LOSSES = {"diatool": "", "plain": "--plain --likelihood 0.5"}
"""Both have `train`'s usual likelihood term."""
_SFT = {"sft-no-errors": 0, "sft": 0.3}
"""The share of dialogues with a mistake, in each file of rows."""
_ROWS = "--max-tools 1 --no-context --no-plan"
_STEPS = "--epochs 1 --accumulate 4 --cache cache"
_AT_ONCE = 48
# Keeps glibc from handing each tensor back to the system, which costs a seventh of the time.
_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": "2000000000", "MALLOC_TRIM_THRESHOLD_": "4000000000"}


@dataclass(frozen=True)
class Size:
    models: tuple[str, ...]
    rates: tuple[str, ...]
    seeds: tuple[int, ...]
    dialogues: int
    pairs: int
    turns: str
    talks: str
    """These two are flags for `eval`."""


FULL = Size(tuple(MODELS), ("3e-4",), (0, 1), 320, 300, "--max-tokens 120", "--max-tokens 120 --limit 80 --max-turns 4")
TINY = Size(("smollm",), ("3e-4",), (0,), 4, 4, "--max-tokens 8 --limit 6", "--max-tokens 8 --limit 2 --max-turns 2")


class Study:
    def __init__(self, data: Path, work: Path, size: Size = FULL) -> None:
        self.data, self.work, self.size = data, work, size

    def stages(self) -> dict[str, Callable[[], None]]:
        return {
            "data": self.prepare,
            **{name: partial(self.try_model, name) for name in self.size.models},
            "pairs": self.make_pairs,
            **{f"rate-{rate}": partial(self.try_rate, rate) for rate in self.size.rates},
            "test-sft": lambda: self.decide("test", self.sft),
            **{f"test-{loss}-{seed}": partial(self.test, loss, seed) for loss in LOSSES for seed in self.size.seeds},
            **{f"talk-{rows}-{seed}": partial(self.talk, rows, seed) for seed in self.size.seeds for rows in _SFT},
            "report": self.report,
        }

    @property
    def model(self) -> str:
        return max(self.size.models, key=lambda name: self._merit(f"{name}-sft"))

    @property
    def sft(self) -> str:
        return f"{self.model}-sft"

    @property
    def rate(self) -> str:
        """Chosen for DiaTool-DPO, and used for plain DPO too."""
        return max(self.size.rates, key=lambda rate: self._merit(f"diatool-{rate}-0"))

    def prepare(self) -> None:
        sgd = self.data / "sgd" / "train"
        share_out(sgd, self.work / "sgd")
        dialogues = list(read_sgd(sgd))
        for part in SIZES:
            lines = (json.dumps(turn) + "\n" for turn in decisions(dialogues, part))
            (self.work / f"{part}.jsonl").write_text("".join(lines))
        for name, errors in _SFT.items():
            options = f"{_ROWS} --limit {self.size.dialogues} --errors {errors} -o {name}.jsonl"
            self._run(f"synth sft {options} sgd/train-0.json sgd/train-1.json", self._bfcl("simple_python"))

    def try_model(self, name: str) -> None:
        self.decide("dev", self._tune(name, "sft"))

    def make_pairs(self) -> None:
        """From other SGD dialogues than SFT's."""
        options = f"{_ROWS} --stop-at-call --limit {self.size.pairs} -o dpo.jsonl"
        self._run(f"synth dpo {options} sgd/train-2.json sgd/train-3.json", self._bfcl("multiple"))

    def try_rate(self, rate: str) -> None:
        self.decide("dev", self._prefer("diatool", rate, 0))

    def test(self, loss: str, seed: int) -> None:
        self.decide("test", self._prefer(loss, self.rate, seed))

    def decide(self, part: str, model: str) -> None:
        self._evaluate(f"functionchat --data {part}.jsonl {self.size.turns}", model, f"{part}-{model}")

    def talk(self, rows: str, seed: int) -> None:
        model = self._tune(self.model, rows, seed)
        self._evaluate(f"dialogue --data sgd/test.json --temperaments {self.size.talks}", model, f"talk-{model}")

    def report(self) -> None:
        from benchmarks.training.tables import tables

        tuned = {loss: [f"{loss}-{self.rate}-{seed}" for seed in self.size.seeds] for loss in LOSSES}
        talkers = [[_name(self.model, rows, seed) for seed in self.size.seeds] for rows in _SFT]
        print(*tables(self.work, self.sft, tuned, *talkers), sep="\n")

    def _tune(self, model: str, rows: str, seed: int = 0) -> str:
        options = f"{_STEPS} --learning-rate 1e-3 --lora-layers 8 --compact-tools --replace-tool-format"
        name = _name(model, rows, seed)
        self._run(f"train sft {rows}.jsonl {options} --seed {seed} --model {MODELS[model]} -o {name}")
        return name

    def _prefer(self, loss: str, rate: str, seed: int) -> str:
        name, options = f"{loss}-{rate}-{seed}", f"{LOSSES[loss]} {_STEPS} --learning-rate {rate} --seed {seed}"
        self._run(f"train dpo dpo.jsonl {options} --model {self.sft} -o {name}")
        return name

    def _merit(self, model: str) -> float:
        """The mean of Call, Slot and Relevance on the development turns."""
        from askfirst.evals.summary import summarise

        if not self._is_finished(record := self.work / f"dev-{model}.jsonl"):
            sys.exit(f"{record} is not finished; run the earlier stages first")
        return summarise(read_run(record)).figures["macro"].value

    def _evaluate(self, command: str, name: str, record: str) -> None:
        if not self._is_finished(self.work / f"{record}.jsonl"):
            with self._served(name) as model:
                self._run(f"eval {command} --policy never-ask -o {record}.jsonl --model {model}")

    @contextmanager
    def _served(self, name: str) -> Iterator[str]:
        """Gives the model's name, and the flags that reach it."""
        from benchmarks.training.serving import serving

        with serving(str(self.work / name)) as url:
            yield f"{name} --base-url {url} --concurrency {_AT_ONCE}"

    @staticmethod
    def _is_finished(record: Path) -> bool:
        run = read_run(record) if record.exists() else None
        return run is not None and len(run.rows) == run.header.cases

    def _bfcl(self, name: str) -> Path:
        return self.data / "bfcl" / f"BFCL_v4_{name}.json"

    def _run(self, command: str, *arguments: object) -> None:
        words = ["askfirst", *shlex.split(command), *map(str, arguments)]
        print("$", shlex.join(words), flush=True)
        done = subprocess.run([sys.executable, "-m", *words], cwd=self.work, env=_ENVIRONMENT | dict(os.environ))
        if done.returncode:
            sys.exit(done.returncode)


def _name(model: str, rows: str, seed: int) -> str:
    """The first seed's model is also the one that DPO starts from."""
    return f"{model}-{rows}-{seed}" if seed else f"{model}-{rows}"
