"""Our figures beside the published ones."""

import re
import sys
from collections.abc import Iterator, Mapping

from rich.table import Table
from rich.text import Text

from askfirst.cli.reproduce.recipe import Recipe
from askfirst.cli.terminal import printable
from askfirst.cli.view import View
from askfirst.llm.model import Json


def compare(recipe: Recipe, results: Mapping[str, Json]) -> Json:
    tables = [
        table | {"rows": [_row(row, results, table["metrics"]) for row in table["rows"]]} for table in recipe.tables
    ]
    return {"title": recipe.title, "tables": tables, "differences": recipe.differences}


def _row(row: Json, results: Mapping[str, Json], metrics: list[str]) -> Json:
    """One with no run is the paper's alone."""
    shown = {"name": row["name"], "published": row.get("published", {})}
    if "run" not in row:
        return shown
    result = results[row["run"]]
    ours = {
        key: {name: result[key][name] for name in metrics if name in result[key]} for key in ("metrics", "intervals")
    }
    return shown | ours | {"n": result.get("n") or result["trials"], "failed": result.get("failed", 0)}


def show(outcome: Json) -> None:
    view = View(sys.stdout)
    view.write(Text(printable(f"{outcome['title']}, with {outcome['model']}"), "bold"))
    for each in outcome["tables"]:
        table = Table(box=None, pad_edge=False)
        table.add_column(f"{each['title']}, %", overflow="fold")
        table.add_column(justify="right")
        for heading in (*(re.sub("[/_]", "\n", name) for name in each["metrics"]), "cases", "failed"):
            table.add_column(heading, justify="right", overflow="fold")
        for row in each["rows"]:
            for at, (style, cells) in enumerate(_lines(row, each["metrics"])):
                table.add_row(Text("" if at else row["name"]), *(Text(cell, style) for cell in cells))
        view.write(Text())
        view.write(table)
        view.write(Text(f"Published: {each['source']}", "dim"))
    view.write(Text("\nWhere this differs from the paper:", "bold"))
    listed = Table.grid(padding=(0, 1))
    for line in (*outcome["cautions"], *outcome["differences"]):
        listed.add_row("-", Text(printable(line), overflow="fold"))
    view.write(listed)


def _lines(row: Json, metrics: list[str]) -> Iterator[tuple[str, list[str]]]:
    def cells(figures: Json) -> list[str]:
        return [_written(name, figures[name]) if name in figures else "-" for name in metrics]

    if "metrics" in row:
        yield "bold", ["ours", *cells(row["metrics"]), f"{row['n']:,}", f"{row['failed']:,}"]
    if intervals := row.get("intervals"):
        for at, label in enumerate(("95% from", "to")):
            yield "dim", [label, *cells({name: bounds[at] for name, bounds in intervals.items()})]
    if row["published"]:
        yield "", ["paper", *cells(row["published"])]


def _written(name: str, figure: float) -> str:
    """In percent, but for the count of questions."""
    return f"{figure:.2f}" if name == "ir" else f"{100 * figure:.1f}"
