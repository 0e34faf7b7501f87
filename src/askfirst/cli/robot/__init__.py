"""`askfirst robot`: a simulated arm that asks which one, then does it."""

import argparse
import json
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from askfirst.cli.options import positive, seed
from askfirst.core.errors import InputError, require_extra
from askfirst.episodes.personas import PERSONAS
from askfirst.robot.recipe import Condition, Recipe

_SIZES = {
    "scenes": "pictures for the planner to learn from",
    "planner_steps": "steps of the first stage",
    "demonstrations": "expert runs of each task",
    "executor_steps": "steps in which the second stage learns where to look; it takes twice as many to learn to move",
    "batch_size": "pictures in a step of the second stage",
}


def add_to(commands: Any) -> None:
    parser = _add(commands, "robot", "a simulated arm that asks which one, then does it")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    demo = _add(actions, "demo", "type instructions and answers, and get a GIF of what the arm does", _demo)
    demo.add_argument(
        "-o", "--output", type=Path, default=Path("robot.gif"), metavar="FILE", help="(default: robot.gif)"
    )
    demo.add_argument("--seed", type=seed, default=0, metavar="N", help="picks the table (default: 0)")

    evaluate = _add(actions, "eval", "try every task on new layouts and wordings", _evaluate)
    evaluate.add_argument("--trials", type=positive, default=20, metavar="N", help="of each task (default: 20)")
    evaluate.add_argument("--seed", type=seed, default=0, metavar="N", help="picks layouts and wordings (default: 0)")
    evaluate.add_argument("--condition", choices=get_args(Condition), default="dialogue", help="(default: dialogue)")
    evaluate.add_argument("--persona", choices=PERSONAS, default="precise", help="how users answer (default: precise)")
    evaluate.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="record each trial here, and resume from it"
    )
    evaluate.add_argument("--json", action="store_true", help="print the figures as one JSON object")
    for each in (demo, evaluate):
        each.add_argument("--weights", type=Path, metavar="FOLDER", help="from `robot train` (default: the clone's)")

    _add_training(_add(actions, "train", "train the planner, then the adapter and the executor", _train))


def _add(commands: Any, name: str, summary: str, run: Any = None) -> Any:
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


def _add_training(parser: Any) -> None:
    parser.epilog = "Run the same command again to resume."
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("askfirst-runs/robot"),
        metavar="FOLDER",
        help="(default: %(default)s)",
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--model", default=Recipe.model, metavar="NAME_OR_FOLDER", help="(default: %(default)s)")
    start.add_argument("--planner", type=Path, metavar="FOLDER", help="skip stage one: take these weights' planner")
    for name, meaning in _SIZES.items():
        flag, default = f"--{name.replace('_', '-')}", getattr(Recipe, name)
        parser.add_argument(flag, type=positive, default=default, metavar="N", help=f"{meaning} (default: {default})")
    parser.add_argument("--seed", type=seed, default=Recipe.seed, metavar="N", help="(default: %(default)s)")
    ablations = parser.add_argument_group("ablations")
    ablations.add_argument("--no-adapter", dest="has_adapter", action="store_false", help="no FiLM on the features")
    ablations.add_argument(
        "--no-insulation", dest="is_insulated", action="store_false", help="let stage two change the planner"
    )


def _require_robot() -> None:
    require_extra("robot", "torch", "transformers", "peft", "diffusers", "gymnasium", "mujoco", "PIL")


def _demo(options: argparse.Namespace) -> int:
    if options.output.is_dir() or not options.output.parent.is_dir():
        raise InputError(f"{options.output}: cannot write a file there")
    _require_robot()
    from askfirst.cli.robot.demo import run_demo
    from askfirst.robot.weights import Weights

    run_demo(Weights.trained(options.weights), options.seed, options.output)
    return 0


def _evaluate(options: argparse.Namespace) -> int:
    _require_robot()
    from askfirst.cli.robot.table import show
    from askfirst.robot.evaluation import Setup, evaluate
    from askfirst.robot.weights import Weights

    setup = Setup(options.condition, options.persona, options.seed)
    summary = evaluate(Weights.trained(options.weights), setup, options.trials, options.output)
    if options.json:
        print(json.dumps(summary))
    else:
        show(summary)
    return 0


def _train(options: argparse.Namespace) -> int:
    _require_robot()
    from askfirst.formats.locks import exclusively
    from askfirst.robot.stages import train
    from askfirst.robot.weights import Weights

    model = options.model.removeprefix("hf:")
    # The planner names its base model, and must find it from any working directory.
    given: dict[str, Any] = vars(options) | {"model": str(Path(model).resolve()) if Path(model).is_dir() else model}
    recipe = Recipe(**{field.name: given[field.name] for field in fields(Recipe)})
    with exclusively(options.output):
        train(Weights(options.output), recipe, options.planner and Weights.trained(options.planner))
    print(f"trained; use it with --weights {options.output}", file=sys.stderr)
    return 0
