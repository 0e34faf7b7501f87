"""`askfirst reproduce`: runs a paper's recipe, and sets our figures beside the published ones."""

import argparse
import json
from functools import partial
from pathlib import Path
from typing import Any

from askfirst.cli.options import DEFAULT_FILE
from askfirst.cli.reproduce.recipe import PAPERS, Recipe, read_recipe
from askfirst.cli.reproduce.steps import plan, run_steps
from askfirst.cli.terminal import printable


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "reproduce",
        help="run a paper's recipe, and compare with its figures",
        description="Runs a paper's experiment as askfirst commands, and prints our table beside the published one.",
        epilog="Run the same command again to resume. The exit status is the highest of the steps'.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("paper", choices=PAPERS, metavar="PAPER", help=", ".join(PAPERS))
    add("--data", type=Path, default=Path("data"), metavar="FOLDER", help="holds the data sets (default: data)")
    add("-o", "--output", type=Path, metavar="FOLDER", help="for the steps' work (default: in askfirst-runs/)")
    add("--model", metavar="NAME", help="the model to measure or to tune (default: the recipe's)")
    add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint; the key is read from OPENAI_API_KEY")
    add("--set", dest="changes", action="append", type=_change, metavar="NAME=VALUE", help="changes a setting")
    add("--tiny", action="store_true", help="a few cases and steps, to see that it runs")
    add("--allow-cpu", action="store_true", help="tune at full size even with no GPU")
    add("--retry-failed", action="store_true", help="play the failed cases again")
    shown = parser.add_mutually_exclusive_group().add_argument
    shown("--dry-run", action="store_true", help="print the settings and the steps, and run nothing")
    shown("--json", action="store_true", help="print one JSON object, and nothing else")
    parser.set_defaults(run=partial(run, parsers=commands.choices))


def _change(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def run(options: argparse.Namespace, parsers: dict[str, argparse.ArgumentParser]) -> int:
    recipe, changes = read_recipe(options.paper), dict(options.changes or ())
    work = options.output or Path("askfirst-runs", options.paper + "-tiny" * options.tiny)
    settings = recipe.settings(options.tiny, changes)
    model = options.model or recipe.model(options.tiny)
    given = {
        "data": str(options.data),
        "work": str(work),
        "model": model,
        "local_model": f"hf:{model.removeprefix('hf:')}",
        "base_url": options.base_url or "",
    }
    steps = plan(recipe.commands(settings, given), parsers, options.retry_failed)
    if options.dry_run:
        for line in (*(f"# {name}={value}" for name, value in settings.items()), *steps):
            print(printable(line))
        return 0

    from askfirst.cli.reproduce import needs, table

    needs.require_data(steps, {options.data / name: source for name, source in recipe.data.items()})
    needs.require_extras(steps)
    needs.require_hardware(steps, needs_gpu=not (options.tiny or options.allow_cpu))
    needs.require_models(steps)
    results, status = run_steps(steps)
    outcome = table.compare(recipe, results) | {"model": model, "cautions": _cautions(options, recipe, status)}
    if options.json:
        print(json.dumps(outcome))
    else:
        table.show(outcome)
    return status


def _cautions(options: argparse.Namespace, recipe: Recipe, status: int) -> list[str]:
    """How this run departs from the recipe."""
    changed = [f"{name}={value}" for name, value in options.changes or ()]
    cautions = {
        "This is the tiny size. Its figures show only that the steps run.": options.tiny,
        f"The recipe's own model is {recipe.model(tiny=False)}.": options.model not in (None, recipe.model(tiny=False)),
        f"Changed from the recipe: {'; '.join(changed)}.": changed,
        f"The settings in ./{DEFAULT_FILE} applied to the steps that read it.": DEFAULT_FILE.exists(),
        "A step could not read all of its input, or failed on every case; see its messages above.": status,
    }
    return [caution for caution, applies in cautions.items() if applies]
