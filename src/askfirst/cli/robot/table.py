"""The robot's figures in the terminal."""

import sys

from rich.table import Table
from rich.text import Text

from askfirst.cli.view import View
from askfirst.llm.model import Json


def show(summary: Json) -> None:
    view, metrics = View(sys.stdout), summary["metrics"]
    title = f"{summary['condition']}, {summary['persona']} users: {summary['trials']:,} trials"
    view.write(Text(f"{title}, {metrics['questions']:.1f} questions in each\n", "bold"))
    table = Table("%", box=None, pad_edge=False)
    for heading in ("robot", "95% interval", "of"):
        table.add_column(heading, justify="right")
    for name, (low, high) in summary["intervals"].items():
        bounds = Text(f"{100 * low:.1f} to {100 * high:.1f}", "dim")
        table.add_row(name, Text(f"{100 * metrics[name]:.1f}", "bold"), bounds, str(summary["counts"][name]))
    table.add_row()
    for task, share in summary["tasks"].items():
        table.add_row(task, f"{100 * share:.1f}")
    view.write(table)
