"""A run's figures in the terminal."""

import sys
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from askfirst.cli.terminal import printable
from askfirst.cli.view import View
from askfirst.evals.summary import Figure, Summary, written

if TYPE_CHECKING:
    from askfirst.evals.report import page


def show(summary: Summary) -> None:
    view, setup = View(sys.stdout), summary.run.header.setup
    view.write(Text(f"{setup.benchmark}: {len(summary.run.rows):,} cases, {summary.errors.total():,} failed\n", "bold"))
    table = Table(box=None, pad_edge=False)
    table.add_column("%", overflow="fold")
    for heading in (setup.subject, "95% interval", *summary.baselines):
        table.add_column(Text(printable(heading)), justify="right", overflow="fold")
    for name, figure in summary.figures.items():
        if "/" not in name or figure.interval or name.partition("/")[0] in summary.benchmark.by_tag:
            bounds = _bounds(name, figure)
            others = (_cell(name, figures.get(name)) for figures in summary.baselines.values())
            table.add_row(Text(printable(name)), Text(_cell(name, figure), "bold"), Text(bounds, "dim"), *others)
    view.write(table)
    view.write(Text())
    for note in (*summary.notes, f"The record is in {summary.run.path}."):
        view.write(Text(printable(note), "dim"))


def show_changes(title: str, changes: "page.Table") -> None:
    view = View(sys.stdout)
    view.write(Text(printable(f"{title}. {changes.title}:"), "bold"))
    for line in changes.lines:
        view.write(Text(printable(f"  {line.name}")))
        for name, figure in zip(changes.metrics, line.cells, strict=True):
            if figure:
                view.write(Text(f"    {name} {written(name, figure.value, signed=True)} ({_bounds(name, figure)})"))


def _bounds(name: str, figure: Figure) -> str:
    return " to ".join(written(name, bound) for bound in figure.interval or ())


def _cell(name: str, figure: Figure | None) -> str:
    return written(name, figure.value) if figure else "-"
