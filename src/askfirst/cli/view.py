"""Decisions as a person reads them."""

import io
import json
import re
from collections import Counter, defaultdict
from typing import TextIO

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from askfirst.cli.terminal import counted, printable
from askfirst.core.conversation import Conversation
from askfirst.core.decision import BY_RANK, Decision, Finding, Usage

_STYLES = {"proceed": "green", "retry": "yellow", "ask": "cyan", "decline": "red"}
_SPEAKERS = {"user": "user", "assistant": "assistant", "tool": "result", "system": "system"}
_MAX_SUMMARY_ROWS = 5_000
_MAX_CELL = 60


class Summary:
    def __init__(self) -> None:
        self.actions: Counter[str] = Counter()
        self.without_calls = self.with_model = 0
        self.usage = Usage()
        self.by_parameter: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    @property
    def stopped(self) -> int:
        return sum(self.actions[action] for action in BY_RANK[1:])

    def add(self, conversation: Conversation, decision: Decision) -> None:
        self.actions[decision.action if decision.checked or decision.action != "proceed" else "not checked"] += 1
        self.with_model += decision.usage.calls > 0
        self.usage += decision.usage
        ranks = {(index, ""): 0 for index in range(len(conversation.calls))}
        for finding in decision.findings:
            for index in range(len(conversation.calls)) if finding.call is None else [finding.call]:
                for key in ((index, ""), (index, finding.path)):
                    ranks[key] = max(ranks.get(key, 0), BY_RANK.index(finding.action))
        for (index, path), rank in ranks.items():
            self._count(conversation.calls[index].name, re.sub(r"\[\d+\]", "[]", path), BY_RANK[rank])

    def _count(self, tool: str, path: str, action: str) -> None:
        key = (tool[:_MAX_CELL], path[:_MAX_CELL])
        # Models invent names without end, and memory must stay flat.
        has_room = key in self.by_parameter or len(self.by_parameter) < _MAX_SUMMARY_ROWS
        self.by_parameter[key if has_room else ("(others)", "")][action] += 1


class View:
    def __init__(self, stream: TextIO) -> None:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        self.console = Console(
            file=stream, highlight=False, markup=False, emoji=False, width=None if stream.isatty() else 120
        )
        self._noted: set[str] = set()

    def decision(self, name: object, conversation: Conversation, decision: Decision, spoken: bool = True) -> None:
        verdict = decision.action if decision.checked else f"{decision.action}, not checked"
        tools = ", ".join(dict.fromkeys(call.name for call in conversation.calls))
        self.write(
            Text.assemble(
                (printable(name), "bold"),
                "  ",
                (verdict.upper(), f"bold {_STYLES[decision.action]}"),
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

    def summary(self, summary: Summary, by_parameter: bool) -> None:
        if by_parameter and summary.by_parameter:
            table = Table("tool", "parameter", box=None, pad_edge=False)
            for action in BY_RANK:
                table.add_column(action, justify="right")
            for (tool, path), counts in sorted(summary.by_parameter.items()):
                table.add_row(
                    Text(printable(tool)),
                    Text(printable(path) or "(whole call)"),
                    *(str(counts[a] or "-") for a in BY_RANK),
                )
            self.write(table)
            self.write(Text())
        tally = ", ".join(
            f"{summary.actions[name]} {name}" for name in (*BY_RANK, "not checked") if summary.actions[name]
        )
        total = summary.actions.total()
        self.write(Text(f"{total} decision{'s' * (total != 1)}{': ' * bool(total)}{tally}"))
        if summary.with_model:
            tokens = summary.usage.prompt_tokens + summary.usage.completion_tokens
            reached = f"{summary.with_model} of them ({summary.with_model / total:.0%}) reached the model"
            self.write(Text(f"{reached}, in {counted(summary.usage.calls, 'call')} and {tokens:,} tokens"))
        if count := summary.without_calls:
            self.write(Text(f"{count} conversation{'s' * (count != 1)} held no tool call"))

    def write(self, item: Text | Table | Padding) -> None:
        """Without the spaces with which a table pads its last column."""
        with self.console.capture() as capture:
            self.console.print(item)
        # Written here, since on a closed pipe rich would exit with 1, the status of --fail-on-stop.
        print(re.sub(r"(?m) +$", "", capture.get()), end="", file=self.console.file, flush=True)


def _cells(finding: Finding, numbered: bool) -> tuple[Text, Text, Text]:
    name = _clipped(finding.path or finding.tool or "(request)")
    if numbered and finding.call is not None:
        name = f"#{finding.call + 1} {name}"
    value = "" if finding.value is None else f" = {_clipped(finding.value)}"
    mark = "ok" if finding.action == "proceed" else finding.action
    is_plain = finding.action == "proceed" and finding.evidence
    reason = Text(printable(finding.rule.replace("_", " ") if is_plain else finding.detail))
    for evidence in finding.evidence[:3]:
        place = _SPEAKERS[evidence.role] + ("" if evidence.message is None else f" {evidence.message}")
        if evidence.text not in finding.detail or is_plain:
            reason.append(f' "{printable(_clipped(evidence.text))}"', "italic")
        reason.append(f" [{place}]", "dim")
    return Text(mark, _STYLES[finding.action]), Text(printable(name + value)), reason


def _clipped(text: str) -> str:
    return text if len(text) <= _MAX_CELL else f"{text[: _MAX_CELL - 1]}…"
