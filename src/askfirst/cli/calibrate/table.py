"""A calibration in the terminal."""

import sys

from rich.table import Column, Table
from rich.text import Text

from askfirst.clarifier.calibration import Calibration
from askfirst.cli.terminal import counted, printable
from askfirst.cli.view import View

_SHOWN_RULES = 10


def show(found: Calibration, written: str | None) -> None:
    view = View(sys.stdout)
    counts = f"{counted(found.good_calls, 'good call')} in {counted(found.conversations, 'conversation')}"
    view.write(Text(counts + f", and {counted(found.bad_calls, 'bad call')}" * bool(found.bad_calls), "bold"))
    for table in (_effects(found), _hard_rules(found)):
        if table.rows:
            view.write(Text())
            view.write(table)
    view.write(Text())
    for note in found.notes:
        view.write(Text(printable(note), "dim"))
    view.write(Text(_verdict(found)))
    view.write(Text(printable(f"It is written to {written}.") if written else "Nothing was written."))


def _effects(found: Calibration) -> Table:
    headings = ["threshold", "good stopped", *["bad stopped"] * bool(found.bad_calls)]
    table = Table("on this log", *(Column(name, justify="right") for name in headings), box=None, pad_edge=False)
    for name, effect in (("before", found.before), ("calibrated", found.after)):
        if effect:
            shares = (f"{share:.1%}" for share in (effect.good_stopped, effect.bad_stopped) if share is not None)
            table.add_row(name, f"{effect.threshold:.3f}", *shares)
    return table


def _hard_rules(found: Calibration) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in ("hard rule", "tool", "good calls", "first at"):
        table.add_column(heading, justify="right" if heading == "good calls" else "left", overflow="fold")
    for each in found.hard_rules[:_SHOWN_RULES]:
        table.add_row(*(Text(printable(cell)) for cell in (each.rule, each.tool or "-", each.calls, each.example)))
    if more := found.hard_rules[_SHOWN_RULES:]:
        table.add_row(f"({len(more):,} more)")
    return table


def _verdict(found: Calibration) -> str:
    rate, hard = f"{100 * found.max_needless:g}%", f"{found.always_stopped:.1%} of the good calls"
    if found.after:
        return f"At {found.after.threshold}, at most {rate} of good calls like these are stopped, on average."
    if found.conversations_needed is None:
        return (
            f"Hard rules alone stop {hard}, so no threshold holds {rate}.\n"
            "Check that those calls are good, change the settings of their tools, or raise --max-needless."
        )
    since = f", since hard rules stop {hard}" * bool(found.hard_rules)
    return f"Too few conversations: {rate} needs at least {found.conversations_needed:,}{since}."
