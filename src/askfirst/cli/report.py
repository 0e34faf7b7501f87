"""`askfirst report`: compares runs of `askfirst eval` on one page."""

import argparse
from pathlib import Path
from typing import Any

from askfirst.cli.terminal import printable, report
from askfirst.core.errors import InputError, require_extra


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "report",
        help="compare runs of eval on one HTML page",
        description="Scores the runs again, with no model. Runs on the same cases are compared with the first of them.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="a record of askfirst eval, or a folder of them"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("report.html"), metavar="FILE", help="(default: report.html)"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    require_extra("eval", "sklearn", "jinja2")
    from tqdm import tqdm

    from askfirst.cli.evaluate.table import show_changes
    from askfirst.evals.report.page import render, sections
    from askfirst.evals.run import read_run
    from askfirst.evals.summary import summarise

    paths = [path for given in options.runs for path in _records(given)]
    if options.output.resolve() in (path.resolve() for path in paths):
        raise InputError(f"{options.output}: that is one of the runs; give another --output")
    runs = [read_run(path) for path in paths]
    if begun := [each for each in runs if each.rows]:
        for empty in (each for each in runs if not each.rows):
            report(f"{empty.path}: the run has no rows yet, and is left out")
    shown = sections([summarise(each) for each in tqdm(begun or runs, unit=" runs", leave=False, disable=None)])
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(render(shown), "utf-8")
    for section in shown:
        if len(section.runs) > 1:
            show_changes(section.title, section.differences)
    print(printable(f"The report is in {options.output}."))
    return 0


def _records(path: Path) -> list[Path]:
    if not (found := sorted(path.glob("*.jsonl")) if path.is_dir() else [path]):
        raise InputError(f"{path}: the folder holds no runs")
    return found
