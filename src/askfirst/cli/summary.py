"""What `askfirst check` ends with: the stops, what was not checked, and the totals."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from askfirst.cli.terminal import counted, printable
from askfirst.cli.view import clipped
from askfirst.core.conversation import Conversation
from askfirst.core.decision import BY_RANK, Decision, Usage

_STOPS = BY_RANK[1:]
_NOT_CHECKED = "not checked"
_MAX_ROWS = 5_000
_LONGEST_REASON = 200


class _Tally:
    def __init__(self) -> None:
        self.rows: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)

    def add(self, key: tuple[str, ...], column: str, count: int = 1) -> None:
        # Models invent names without end, and memory must stay flat.
        has_room = key in self.rows or len(self.rows) < _MAX_ROWS
        self.rows[key if has_room else ("(others)",) * len(key)][column] += count

    def table(self, names: Sequence[str], columns: Sequence[str], by_count: bool = True) -> Iterator[Table | Text]:
        if not self.rows:
            return
        table = Table(*names, box=None, pad_edge=False)
        for column in columns:
            table.add_column(column, justify="right")
        for key, counts in sorted(self.rows.items(), key=lambda row: (-row[1].total() * by_count, row[0])):
            table.add_row(*(Text(printable(cell)) for cell in key), *(str(counts[each] or "-") for each in columns))
        yield from (table, Text())


class Summary:
    def __init__(self) -> None:
        self.decisions: Counter[str] = Counter()
        self.checked_calls = self.skipped_calls = self.earlier_calls = self.without_calls = self.with_model = 0
        self.usage = Usage()
        self._stops, self._unchecked, self._parameters = _Tally(), _Tally(), _Tally()

    @property
    def failure(self) -> str | None:
        """Why this is not a pass."""
        if stopped := sum(self.decisions[action] for action in _STOPS):
            return f"{counted(stopped, 'decision')} ended in a stop"
        if unchecked := self.decisions[_NOT_CHECKED]:
            return f"{counted(unchecked, 'decision')} could not be checked"
        return None if self.checked_calls else "no tool call was checked"

    def add(self, conversation: Conversation, decision: Decision) -> None:
        self.with_model += decision.usage.calls > 0
        self.usage += decision.usage
        self.decisions[decision.action if decision.checked else _NOT_CHECKED] += 1
        tools = [clipped(call.name) for call in conversation.calls]
        if not decision.checked:
            for tool in tools or ["-"]:
                self._unchecked.add(((decision.reason or "")[:_LONGEST_REASON], tool), "calls")
            return
        skipped = {finding.call for finding in decision.findings if finding.rule == "skipped"}
        self.skipped_calls += len(skipped)
        self.checked_calls += len(tools) - len(skipped)
        ranks = {(index, ""): 0 for index in range(len(tools)) if index not in skipped}
        stops = set()
        for finding in decision.findings:
            about = range(len(tools)) if finding.call is None else [finding.call]
            if finding.action != "proceed":
                stops |= {(finding.rule, index, finding.action) for index in about or [-1]}
            for key in ((index, path) for index in about if index not in skipped for path in ("", finding.path)):
                ranks[key] = max(ranks.get(key, 0), BY_RANK.index(finding.action))
        for rule, index, action in stops:
            self._stops.add((rule, tools[index] if tools else "(request)"), action)
        for (index, path), rank in ranks.items():
            parameter = clipped(re.sub(r"\[\d+\]", "[]", path)) or "(whole call)"
            self._parameters.add((tools[index], parameter), BY_RANK[rank])

    def shown(self, by_parameter: bool) -> Iterator[Table | Text]:
        yield from self._stops.table(("stopped by", "tool"), _STOPS)
        yield from self._unchecked.table(("not checked, since", "tool"), ("calls",))
        if by_parameter:
            yield from self._parameters.table(("tool", "parameter"), BY_RANK, by_count=False)
        yield from map(Text, self._totals())

    def _totals(self) -> Iterator[str]:
        tally = ", ".join(f"{self.decisions[name]} {name}" for name in (*BY_RANK, _NOT_CHECKED) if self.decisions[name])
        total = self.decisions.total()
        yield f"{total} decision{'s' * (total != 1)}{': ' * bool(total)}{tally}"
        if self.with_model:
            tokens = self.usage.prompt_tokens + self.usage.completion_tokens
            reached = f"{self.with_model} of them ({self.with_model / total:.0%}) reached the model"
            yield f"{reached}, in {counted(self.usage.calls, 'call')} and {tokens:,} tokens"
        if self.skipped_calls:
            yield f"{counted(self.skipped_calls, 'call')} skipped by the settings"
        if self.earlier_calls:
            yield f"{counted(self.earlier_calls, 'earlier call')} not judged; --all judges every call"
        if self.without_calls:
            yield f"{counted(self.without_calls, 'conversation')} held no tool call"
