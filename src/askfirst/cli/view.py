"""Decisions as a person reads them."""

import io
import json
import re
from typing import TextIO

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from askfirst.cli.terminal import printable
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Decision, Finding

_STYLES = {"proceed": "green", "retry": "yellow", "ask": "cyan", "decline": "red"}
_SPEAKERS = {"user": "user", "assistant": "assistant", "tool": "result", "system": "system"}
_MAX_CELL = 60


class View:
    def __init__(self, stream: TextIO) -> None:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        self.console = Console(
            file=stream, highlight=False, markup=False, emoji=False, width=None if stream.isatty() else 120
        )
        self._noted: set[str] = set()

    def decision(self, name: object, conversation: Conversation, decision: Decision, spoken: bool = True) -> None:
        verdict: str = decision.action
        style = _STYLES[decision.action]
        if not decision.checked:
            verdict, style = "not checked" if verdict == "proceed" else f"{verdict}, not checked", "magenta"
        tools = ", ".join(dict.fromkeys(call.name for call in conversation.calls))
        self.write(
            Text.assemble(
                (printable(name), "bold"),
                "  ",
                (verdict.upper(), f"bold {style}"),
                "  ",
                printable(tools),
            )
        )
        table = Table.grid(padding=(0, 2))
        for _ in range(3):
            table.add_column(overflow="fold")
        for finding in decision.findings:
            table.add_row(*_cells(finding, numbered=len(conversation.calls) > 1))
        if decision.findings:
            self.write(Padding(table, (0, 0, 0, 2), expand=False))
        said = (decision.question or decision.refusal) if spoken else None
        steps = ((name, json.dumps(step, ensure_ascii=False)) for name, step in decision.trace.items() if step)
        for lead, words in (*steps, ("to the user", said), ("why", decision.reason)):
            if words:
                self.write(Text.assemble((f"  {lead}: ", "dim"), printable(words)))
        for note in (note for note in decision.notes if note not in self._noted):
            self.write(Text(f"  note: {printable(note)}", "dim"))
        self._noted = set(decision.notes)
        self.write(Text())

    def write(self, item: Text | Table | Padding) -> None:
        """Without the spaces with which a table pads its last column."""
        with self.console.capture() as capture:
            self.console.print(item)
        # Written here, since on a closed pipe rich would exit with 1, the status of --fail-on-stop.
        print(re.sub(r"(?m) +$", "", capture.get()), end="", file=self.console.file, flush=True)


def _cells(finding: Finding, numbered: bool) -> tuple[Text, Text, Text]:
    name = clipped(finding.path or finding.tool or "(request)")
    if numbered and finding.call is not None:
        name = f"#{finding.call + 1} {name}"
    value = "" if finding.value is None else f" = {clipped(finding.value)}"
    mark = "ok" if finding.action == "proceed" else finding.action
    is_plain = finding.action == "proceed" and finding.evidence
    reason = Text(printable(finding.rule.replace("_", " ") if is_plain else finding.detail))
    for evidence in finding.evidence[:3]:
        place = _SPEAKERS[evidence.role] + ("" if evidence.message is None else f" {evidence.message}")
        if evidence.text not in finding.detail or is_plain:
            reason.append(f' "{printable(clipped(evidence.text))}"', "italic")
        reason.append(f" [{place}]", "dim")
    return Text(mark, _STYLES[finding.action]), Text(printable(name + value)), reason


def clipped(text: str) -> str:
    return text if len(text) <= _MAX_CELL else f"{text[: _MAX_CELL - 1]}…"
