"""Runs a recipe's commands in this process. Each resumes by itself, so nothing is kept here."""

import argparse
import gc
import io
import json
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

from askfirst.cli.terminal import printable
from askfirst.core.errors import InputError
from askfirst.llm import forget_models


@dataclass(frozen=True)
class Step:
    words: list[str]
    options: argparse.Namespace

    def __str__(self) -> str:
        return shlex.join(["askfirst", *self.words])


def plan(commands: Sequence[list[str]], parsers: Mapping[str, argparse.ArgumentParser], retry: bool) -> list[Step]:
    """All are parsed before any is run."""
    commands = [words + ["--retry-failed"] * (retry and words[0] == "eval") for words in commands]
    return [Step(words, parsers[words[0]].parse_args(words[1:])) for words in commands]


def run_steps(steps: Sequence[Step]) -> tuple[dict[str, Any], int]:
    """The figures of those that measure, by the name of their record, and the highest exit status."""
    results, status = {}, 0
    for number, step in enumerate(steps, start=1):
        # Not the whole command, since an address may hold a password.
        name = f"step {number} of {len(steps)} ({' '.join(step.words[:2])})"
        print(printable(f"{name}: {step.options.output}"), file=sys.stderr)
        measures, printed = "json" in step.options, io.StringIO()
        options = argparse.Namespace(**vars(step.options) | {"json": True}) if measures else step.options
        try:
            with redirect_stdout(printed if measures else sys.stderr):
                status = max(status, options.run(options))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if measures:
            results[options.output.stem] = json.loads(printed.getvalue())
        _release_models()
    return results, status


def _release_models() -> None:
    """The next step needs the GPU's memory."""
    forget_models()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        gc.collect()
        torch.cuda.empty_cache()
