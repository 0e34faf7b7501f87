"""Lays the runs of each benchmark out as tables, plots and transcripts. The template escapes every word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

import jinja2

from askfirst.core.errors import InputError
from askfirst.evals.plots import Plot, calibration, forecasts
from askfirst.evals.report.mistakes import Mistake, mistakes
from askfirst.evals.report.terms import Term, term
from askfirst.evals.run import BASELINES, Row
from askfirst.evals.summary import Figure, Figures, Summary, difference, written
from askfirst.formats.messages import read_conversation
from askfirst.formats.plain import as_text

MOST_TRANSCRIPTS = 100
_LONGEST_TEXT = 2000
_READING = {
    "Trade-off": "Each point is a threshold. Nearer the top left is better; the diagonal is chance.",
    "Calibration": "Whether a score means what it says. Nearer the diagonal is better.",
    "Accuracy by turn": "Higher is better.",
}


@dataclass(frozen=True)
class Line:
    name: str
    cells: list[Figure | None]
    colour: int | None = None
    """The run's place in its section; None for a baseline."""
    size: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    metrics: list[str]
    lines: list[Line]
    is_difference: bool = False

    @property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys(map(term, self.metrics)))


@dataclass(frozen=True)
class Section:
    """Runs of one benchmark on one set of cases."""

    runs: Sequence[Summary]

    @property
    def title(self) -> str:
        setup = self.runs[0].run.header.setup
        source = setup.data.replace("\\", "/").rstrip("/").rpartition("/")[2]
        return f"{setup.benchmark}{f' on {source}' * (source not in ('', setup.benchmark))}"

    @property
    def names(self) -> list[str]:
        subjects = [summary.run.header.setup.subject for summary in self.runs]
        paths = (summary.run.path.stem for summary in self.runs)
        return [f"{s} ({path})" if subjects.count(s) > 1 else s for s, path in zip(subjects, paths, strict=True)]

    @property
    def notes(self) -> list[str]:
        """One that does not hold for all the runs names those for which it does."""
        notes = dict.fromkeys(note for summary in self.runs for note in summary.notes)
        holders = ([n for n, s in zip(self.names, self.runs, strict=True) if note in s.notes] for note in notes)
        return [
            note if len(names) == len(self.runs) else f"{note} ({'; '.join(names)})"
            for note, names in zip(notes, holders, strict=True)
        ]

    def main(self) -> Table:
        return self._table("", [name for name in self.runs[0].benchmark.headline if name in self._metrics()])

    @cached_property
    def differences(self) -> Table:
        (first, *others), metrics = self.runs, self.main().metrics
        lines = [
            Line(self.names[at], [difference(first, summary, name) for name in metrics], at)
            for at, summary in enumerate(others, start=1)
        ]
        return Table(f"Change from {self.names[0]}, on the same cases", metrics, lines, is_difference=True)

    @cached_property
    def mistakes(self) -> list[dict[Mistake, list[Row]]]:
        return list(map(mistakes, self.runs))

    @property
    def kinds_of_mistake(self) -> list[Mistake]:
        """That a run has no needless stop, or no miss, is worth saying."""
        always = (Mistake.NEEDLESS, Mistake.MISS)
        return [kind for kind in Mistake if kind in always or any(found[kind] for found in self.mistakes)]

    def breakdowns(self) -> Iterator[Table]:
        groups: dict[str, list[str]] = {}
        for name in self._metrics():
            if name not in self.runs[0].benchmark.headline:
                metric, _, tag = name.partition("=")[0].partition("/")
                groups.setdefault(f"{metric} by {tag}" if tag else "", []).append(name)
        yield from (self._table(title.replace("_", " ") or "further metrics", names) for title, names in groups.items())

    def plots(self) -> list[Plot]:
        risks = [summary.trade_off for summary in self.runs]
        confidences = [calibration(forecasts(s.rows, s.benchmark.confidence)) for s in self.runs]
        plots = [
            Plot("Trade-off", "stopped or asked needlessly, %", "stopped or asked rightly, %", risks, has_dots=False),
            Plot("Calibration", "risk, or confidence in a game, %", "how often it came true, %", confidences),
        ]
        turns = [name for name in self._metrics() if name.startswith("accuracy/turn=")]
        if len(turns) > 1:
            places = {name: at / (len(turns) - 1) for at, name in enumerate(turns)}
            lines = [[(x, s.figures[name].value) for name, x in places.items() if name in s.figures] for s in self.runs]
            ticks = tuple((x, name.rpartition("=")[2]) for name, x in places.items())
            plots.append(Plot("Accuracy by turn", "turn", "accuracy, %", lines, ticks, has_diagonal=False))
        return [plot for plot in plots if any(plot.lines)]

    def _metrics(self) -> list[str]:
        return list(dict.fromkeys(name for summary in self.runs for name in summary.figures))

    def _table(self, title: str, metrics: list[str]) -> Table:
        def cells(figures: Figures) -> list[Figure | None]:
            return [figures.get(name) for name in metrics]

        lines = [
            Line(name, cells(summary.figures), at, "" if title else _size(summary))
            for at, (name, summary) in enumerate(zip(self.names, self.runs, strict=True))
        ]
        missing = [name for name in BASELINES if name not in self.names]
        return Table(title, metrics, [*lines, *(Line(name, cells(self.runs[0].baselines[name])) for name in missing)])


def sections(summaries: Sequence[Summary]) -> list[Section]:
    """Figures are comparable only on the same cases, so each sample has a section of its own."""
    groups: dict[object, list[Summary]] = {}
    for summary in summaries:
        header, ids = summary.run.header, tuple(row.id for row in summary.rows)
        groups.setdefault((header.setup.benchmark, header.setup.max_turns, header.sample, ids), []).append(summary)
    return [Section(runs) for runs in groups.values()]


def render(shown: Sequence[Section]) -> str:
    templates = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    page, style = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.css"))
    helpers = {"written": written, "term": term, "reading": _READING, "speeches": _speeches, "as_json": as_text}
    return as_text(templates.from_string(page).render(sections=shown, style=style, most=MOST_TRANSCRIPTS, **helpers))


def _size(summary: Summary) -> str:
    failed = summary.errors.total()
    return f"{len(summary.run.rows):,} cases" + f", {failed:,} failed" * bool(failed)


def _speeches(row: Row) -> Iterator[tuple[str, str]]:
    for given in row.messages:
        try:
            messages = read_conversation([given]).messages
        except InputError:
            continue
        for message in messages:
            calls = (f"{call.name}({call.fault or as_text(call.arguments)})" for call in message.calls)
            text = "\n".join(filter(None, (message.text, *calls)))
            speaker = "withheld" if given.get("withheld") else message.role
            yield speaker, text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT)
