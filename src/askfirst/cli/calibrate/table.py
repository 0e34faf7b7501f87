"""A calibration in the terminal."""

import sys

from rich.table import Column, Table
from rich.text import Text

from askfirst.clarifier.calibration import Calibration
from askfirst.cli.terminal import counted, printable
from askfirst.cli.view import View

_SHOWN_RULES = 10


def show(found: Calibration, written: str | None, review_commands: list[str]) -> None:
    view = View(sys.stdout)
    counts = f"{counted(found.good_calls, 'good call')} in {counted(found.conversations, 'conversation')}"
    counts += f", and {counted(found.bad_calls, 'bad call')}" * bool(found.bad_calls)
    view.write(Text(counts + f"; {found.unreviewed_calls:,} more to review" * bool(found.unreviewed_calls), "bold"))
    for table in (_effects(found), _hard_rules(found)):
        if table.rows:
            view.write(Text())
            view.write(table)
    view.write(Text())
    for note in found.notes:
        view.write(Text(printable(note), "dim"))
    view.write(Text(_about_twins(found), "dim"))
    view.write(Text(_verdict(found)))
    for command in review_commands if found.unreviewed_calls else ():
        print(f"  {printable(command)}")  # on one line however long, so that it can be copied
    view.write(Text(printable(f"It is written to {written}.") if written else "Nothing was written."))


def _effects(found: Calibration) -> Table:
    """The share of good calls stopped is not known until all stops are reviewed."""
    shares = ["good_stopped"] * (not found.unreviewed_calls) + ["bad_stopped", "twins_stopped"]
    known = [name for name in shares if getattr(found.before, name) is not None]
    columns = (Column(name.replace("_", " "), justify="right") for name in ("threshold", *known))
    table = Table("on this log", *columns, box=None, pad_edge=False)
    for name, effect in (("before", found.before), ("calibrated", found.after)):
        if effect:
            table.add_row(name, f"{effect.threshold:.3f}", *(f"{getattr(effect, each):.1%}" for each in known))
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


def _about_twins(found: Calibration) -> str:
    if not found.twins:
        return "No call that goes through takes a value from its conversation, so no twins could be made."
    return f"A twin is a good call from this log with one value invented. {found.twins:,} were made."


def _cost(found: Calibration) -> str:
    before, after = found.before.twins_stopped, found.after.twins_stopped if found.after else None
    if before is None or after is None:
        return "How many invented values it lets through is not known."
    if after >= before:
        return "It stops every twin that was stopped before."
    lost, caught = round((before - after) * found.twins), round(before * found.twins)
    return f"It lets through {lost:,} of the {counted(caught, 'twin')} that the threshold before it stopped."


def _verdict(found: Calibration) -> str:
    rate, hard = f"{100 * found.max_needless:g}%", f"{found.always_stopped:.1%} of the good calls"
    if found.unreviewed_calls:
        return (
            f"{counted(found.unreviewed_calls, 'call')} would be stopped, and nobody has said whether rightly.\n"
            "Mark each stop as right or wrong, then calibrate again:"
        )
    if found.after:
        promise = f"At {found.after.threshold}, at most {rate} of good calls like these are stopped, on average."
        if found.lowest_threshold != found.after.threshold:
            promise += f"\nThat holds down to {found.lowest_threshold}, but no more bad calls or twins would be caught."
        return f"{promise}\n{_cost(found)}"
    if found.conversations_needed is None:
        return (
            f"Hard rules alone stop {hard}, so no threshold holds {rate}.\n"
            "Change the settings of their tools, as askfirst review proposes, or raise --max-needless."
        )
    since = f", since hard rules stop {hard}" * bool(found.hard_rules)
    return f"Too few conversations: {rate} needs at least {found.conversations_needed:,}{since}."
