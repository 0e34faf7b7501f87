"""Synthesis, SFT, DPO and evaluation on a small model. Each stage resumes, so the command can be run again at will."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

from askfirst.formats.logs import read_strictly
from askfirst.formats.sgd import read_sgd
from askfirst.llm.model import Json
from askfirst.synth.chat import assistant, name_of
from askfirst.synth.decisions import Probe, read_probes
from askfirst.synth.states import state_path

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
_REQUESTS = 60
"""Each gives three decisions: complete, with a value hidden, and with its tool swapped."""
_PEOPLES_TURNS = 80
_KINDS = {"call": "call", "ask": "slot", "decline": "relevance"}
_COMPACT = "--split train --max-tools 2 --no-context"
# Keeps glibc from handing each tensor back to the system, which costs a seventh of the time.
_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": "2000000000", "MALLOC_TRIM_THRESHOLD_": "4000000000"}


class Study:
    def __init__(self, data: Path, work: Path, base: str, plain: bool) -> None:
        self.work, self.base = work, base
        self.dpo, self.loss = ("plain-dpo", "--plain") if plain else ("dpo", "")
        self.simple, multiple, irrelevant = (
            data / "bfcl" / f"BFCL_v4_{name}.json" for name in ("simple_python", "multiple", "irrelevance")
        )
        self.sgd = data / "sgd" / "train"
        self.requests = [self.simple, multiple]
        self.others = [irrelevant, data / "glaive" / "glaive_toolcall_en_demo.json"]

    def stages(self) -> dict[str, Callable[[], None]]:
        return {
            "synth": self.synthesise,
            "sft": partial(self.tune, "sft"),
            "dpo": self.prefer,
            "dpo-slots": self.prefer_asking,
            "sft-no-errors": partial(self.tune, "sft-no-errors"),
            "test-base": partial(self.decide, self.base),
            "test-sft": partial(self.decide, "sft"),
            "test-dpo": partial(self.decide, self.dpo),
            "test-slots": partial(self.decide, f"{self.dpo}-slots"),
            "test-checked": partial(self.decide, self.dpo, "grounded"),
            "people-sft": partial(self.meet_people, "sft"),
            "people-dpo": partial(self.meet_people, self.dpo),
            "people-slots": partial(self.meet_people, f"{self.dpo}-slots"),
            "talk-sft": partial(self.talk, "sft"),
            "talk-no-errors": partial(self.talk, "sft-no-errors"),
            "report": self.report,
        }

    def synthesise(self) -> None:
        """Each request is used under two seeds, so that the model meets it both whole and with something hidden."""
        for name, errors in (("sft", 0.3), ("sft-no-errors", 0)):
            for seed, inputs in enumerate(([*self.requests, *self.others], self.requests)):
                self.run(f"synth sft {_COMPACT} --errors {errors} --seed {seed} -o {name}-{seed}.jsonl", *inputs)
            rows = b"".join((self.work / f"{name}-{seed}.jsonl").read_bytes() for seed in range(2))
            (self.work / f"{name}.jsonl").write_bytes(rows)
        self.run(f"synth dpo {_COMPACT} --stop-at-call --seed 2 --limit 280 -o dpo.jsonl", *self.requests)
        records = (json.dumps(_from_probe(probe)) + "\n" for probe in self._probes())
        (self.work / "decisions.jsonl").write_text("".join(records))

    def tune(self, name: str) -> None:
        options = "--epochs 1 --compact-tools --learning-rate 1e-3 --accumulate 4"
        self.run(f"train sft {name}.jsonl {options} -o {name} --model", self.base)

    def prefer(self) -> None:
        self.run(f"train dpo dpo.jsonl {self.loss} --learning-rate 3e-5 --accumulate 4 --model sft -o {self.dpo}")

    def prefer_asking(self) -> None:
        """Only the pairs in which a value is missing, and the rejected side calls without it."""
        pairs = read_strictly(self.work / "dpo.jsonl")
        hasty = (pair for pair in pairs if "2" in state_path(pair["chosen"]) and "4" in state_path(pair["rejected"]))
        (self.work / "dpo-slots.jsonl").write_text("".join(json.dumps(pair) + "\n" for pair in hasty))
        options = f"{self.loss} --learning-rate 3e-5 --accumulate 2"
        self.run(f"train dpo dpo-slots.jsonl {options} --model sft -o {self.dpo}-slots")

    def decide(self, model: str, policy: str = "never-ask") -> None:
        name = "base" if model == self.base else model + "-checked" * (policy == "grounded")
        self._evaluate(f"functionchat --data decisions.jsonl --policy {policy} -o test-{name}.jsonl", model)

    def meet_people(self, model: str) -> None:
        """Slot again, on requests that people left incomplete, since a model may have learnt how `synth` hides."""
        turns = Random(0).sample(list(_turns_before_a_question(self.sgd)), _PEOPLES_TURNS)
        (self.work / "people.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
        self._evaluate(f"functionchat --data people.jsonl --policy never-ask -o people-{model}.jsonl", model)

    def talk(self, model: str) -> None:
        options = f"--split test --policy never-ask --max-turns 5 -o talk-{model}.jsonl"
        self._evaluate(f"dialogue --data {shlex.quote(str(self.simple))} {options}", model)

    def report(self) -> None:
        """Each run is compared with the first of its benchmark, which is that of SFT."""
        tuned = ("sft", self.dpo, f"{self.dpo}-slots")
        runs = [f"{kind}-{model}" for kind in ("test", "people") for model in tuned]
        runs += ["test-base", f"test-{self.dpo}-checked", "talk-sft", "talk-sft-no-errors"]
        self.run("report -o report.html", *(f"{name}.jsonl" for name in runs))

    def run(self, command: str, *arguments: object) -> None:
        words = ["askfirst", *shlex.split(command), *map(str, arguments)]
        print("$", shlex.join(words), flush=True)
        done = subprocess.run([sys.executable, "-m", *words], cwd=self.work, env=_ENVIRONMENT | dict(os.environ))
        if done.returncode:
            sys.exit(done.returncode)

    def _evaluate(self, command: str, model: str) -> None:
        self.run(f"eval {command} --max-tokens 120 --concurrency 12 --cache replies --model", f"hf:{model}")

    def _probes(self) -> Iterator[Probe]:
        whole = (probes for probes in read_probes(self.requests, max_tools=2) if len(probes) == len(_KINDS))
        return (probe for probes in islice(whole, _REQUESTS) for probe in probes)


def _from_probe(probe: Probe) -> Json:
    calls = probe.task.calls if probe.expected == "call" else ()
    return _decision(probe.task.opening, probe.task.tools, _KINDS[probe.expected], assistant("", calls))


def _turns_before_a_question(sgd: Path) -> Iterator[Json]:
    """The user's first turn in an SGD dialogue, and the second, for as long as the assistant asks for a value."""
    for dialogue in read_sgd(sgd):
        intents = tuple(f"_{act['values'][0]}" for act in dialogue.acts[1] if act["act"] == "INFORM_INTENT")
        tools = [tool for tool in dialogue.tools if name_of(tool).endswith(intents)][:1]
        for end in (2, 4):
            if not tools or not any(act["act"] == "REQUEST" for act in dialogue.acts.get(end, ())):
                break
            yield _decision(dialogue.messages[1:end], tools, "slot", dialogue.messages[end])


def _decision(messages: list[Json], tools: list[Json], kind: str, reply: Json) -> Json:
    """In the form of FunctionChat-Bench's file of call decisions."""
    return {"input_messages": messages, "input_tools": tools, "type_of_output": kind, "ground_truth": reply}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with bfcl/, glaive/ and sgd/train/")
    parser.add_argument("work", type=Path, help="where rows, models and records go")
    parser.add_argument("--base", default=BASE, metavar="MODEL")
    parser.add_argument("--plain", action="store_true", help="plain DPO in place of DiaTool-DPO")
    parser.add_argument("--only", nargs="+", metavar="STAGE", help="run just these stages")
    options = parser.parse_args()
    stages = Study(options.data.resolve(), options.work, options.base, options.plain).stages()
    if unknown := set(options.only or ()) - stages.keys():
        parser.error(f"no such stage: {', '.join(sorted(unknown))}; there are {', '.join(stages)}")
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.only or stages:
        stages[name]()


if __name__ == "__main__":
    main()
