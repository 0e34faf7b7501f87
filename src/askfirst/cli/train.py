"""`askfirst train`: teaches a chat model to ask."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any

from askfirst.cli.options import bounded, positive, seed
from askfirst.core.errors import InputError, require_extra
from askfirst.train.recipe import DEFAULT_LORA_RANK, Preference, Recipe

_LEARNING_RATES = {"sft": (2e-4, 2e-5), "dpo": (1e-5, 1e-6)}
"""With LoRA, and with --full."""


_ABOVE_ZERO = bounded(float, "a number above 0", lambda number: number > 0)
_MARGIN = bounded(float, "a number of 0 or more", lambda number: number >= 0)
_SHARE = bounded(float, "a number from 0 to 1", lambda number: 0 <= number <= 1)


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "train", help="teach a chat model to ask", description="Teaches a chat model to ask.", allow_abbrev=False
    )
    methods = parser.add_subparsers(title="methods", metavar="METHOD", required=True)
    _add_method(methods, "sft", "learn from dialogues, with loss on the assistant's right turns", epochs=3)
    _add_preference(_add_method(methods, "dpo", "learn from chosen and rejected trajectories, turn by turn", epochs=1))


def _add_method(methods: Any, name: str, summary: str, epochs: float) -> Any:
    parser = methods.add_parser(
        name, help=summary, description=summary, epilog="Run the same command again to resume.", allow_abbrev=False
    )
    parser.set_defaults(run=run, method=name)
    parser.add_argument("data", metavar="DATA", help=f"JSON Lines, as `askfirst synth {name}` writes")
    parser.add_argument("--model", required=True, metavar="NAME_OR_FOLDER", help="a chat model, or an adapter on one")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FOLDER", help="where the result goes")
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument("--full", action="store_true", help="train every weight, not a LoRA adapter")
    _add_number(weights, "--lora-rank", positive, None, f"the rank of a new adapter (default: {DEFAULT_LORA_RANK})")
    _add_number(parser, "--lora-layers", positive, None, "a new adapter covers only this many layers, from the top")
    length = parser.add_mutually_exclusive_group()
    _add_number(length, "--epochs", _ABOVE_ZERO, epochs, "passes over the data")
    _add_number(length, "--max-steps", positive, None, "train for this many steps instead")
    rates = "(default: {:g}, or {:g} with --full)".format(*_LEARNING_RATES[name])
    _add_number(parser, "--learning-rate", _ABOVE_ZERO, None, f"at its peak {rates}")
    _add_number(parser, "--batch-size", positive, Recipe.batch_size, "rows that a process reads at once")
    _add_number(parser, "--accumulate", positive, Recipe.accumulate, "batches in a step")
    _add_number(parser, "--max-length", positive, Recipe.max_length, "the most tokens in a conversation")
    _add_number(parser, "--seed", seed, Recipe.seed, "for the order of rows and a new adapter")
    _add_number(parser, "--save-every", positive, 25, "steps between checkpoints")
    parser.add_argument("--skip-long", action="store_true", help="report over-long rows and go on without them")
    parser.add_argument("--compact-tools", action="store_true", help="list tools without parameter descriptions")
    parser.add_argument(
        "--replace-tool-format", action="store_true", help="use askfirst's short tool list in place of the model's own"
    )
    parser.add_argument(
        "--cache", type=Path, metavar="FOLDER", help="share frozen layers' work between epochs and runs"
    )
    parser.add_argument("--gradient-checkpointing", action="store_true", help="use less memory, and more time")
    return parser


def _add_preference(parser: Any) -> None:
    loss = parser.add_argument_group("loss")
    _add_number(loss, "--beta", _ABOVE_ZERO, Preference.beta, "how closely to keep to the starting model")
    _add_number(loss, "--gamma", _SHARE, Preference.gamma, "the discount in phi")
    _add_number(loss, "--rho", _MARGIN, Preference.rho, "the margin by which chosen should lead")
    weights = f"(default: {Preference.likelihood:g}, or 0 with --plain)"
    _add_number(loss, "--likelihood", _MARGIN, None, f"the weight of SFT's loss on the chosen side {weights}")
    loss.add_argument("--no-phi", action="store_true", help="weigh all turns alike")
    loss.add_argument("--no-psi", action="store_true", help="sum over turns, not average")
    loss.add_argument("--no-rho", action="store_true", help="ask for no margin")
    loss.add_argument("--plain", action="store_true", help="plain DPO: all three off, and no likelihood term")


def _add_number(group: Any, flag: str, read: Callable[[str], float], default: float | None, meaning: str) -> None:
    shown = "" if default is None else f" (default: {default:g})"
    group.add_argument(flag, type=read, default=default, metavar="N", help=meaning + shown)


def run(options: argparse.Namespace) -> int:
    require_extra("train", "torch", "transformers", "peft", "accelerate", "trl", "json_repair")
    from askfirst.formats.locks import exclusively
    from askfirst.train.folder import RunFolder
    from askfirst.train.rows import read_rows

    recipe, rows = _recipe(options), read_rows(options.data, paired=options.method == "dpo")
    is_main = os.environ.get("RANK", "0") == "0"
    with exclusively(options.output) if is_main else nullcontext():
        folder = RunFolder(options.output, recipe, rows, processes=int(os.environ.get("WORLD_SIZE", "1")))
        if not folder.is_finished:
            from askfirst.train.run import train

            recompute = options.gradient_checkpointing
            train(rows, recipe, folder, save_every=options.save_every, recompute=recompute, cache=options.cache)
    if is_main:
        outcome = "already trained, so nothing was done" if folder.is_finished else "trained"
        print(f"{outcome}; use it with --model hf:{options.output}", file=sys.stderr)
    return 0


def _recipe(options: argparse.Namespace) -> Recipe:
    if not (model := options.model.removeprefix("hf:")):
        raise InputError("--model needs a name or a folder")
    if options.full and options.lora_layers:
        raise InputError("--full trains every layer; drop --lora-layers")
    settled = {
        # An adapter names its base model, and must find it from any working directory.
        "model": str(Path(model).resolve()) if Path(model).is_dir() else model,
        "learning_rate": options.learning_rate or _LEARNING_RATES[options.method][options.full],
        "preference": _preference(options) if options.method == "dpo" else None,
    }
    given: dict[str, Any] = vars(options) | settled
    return Recipe(**{field.name: given[field.name] for field in fields(Recipe)})


def _preference(options: argparse.Namespace) -> Preference:
    phi, psi, rho = (not (options.plain or off) for off in (options.no_phi, options.no_psi, options.no_rho))
    usual = 0.0 if options.plain else Preference.likelihood
    likelihood = usual if options.likelihood is None else options.likelihood
    return Preference(options.beta, options.gamma, options.rho if rho else 0.0, phi, psi, likelihood)
