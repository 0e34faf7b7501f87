"""Tells the form of each value in a file, and gathers the values into native records."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_MESSAGES, MAX_NESTING, MAX_RECORD_CHARACTERS
from askfirst.formats.forms import langfuse, langsmith, pairs
from askfirst.formats.forms.claude_code import ClaudeCode, is_turn
from askfirst.formats.forms.codex import Codex
from askfirst.formats.forms.dialects import is_message
from askfirst.formats.forms.shapes import Exchange, Json, described
from askfirst.formats.forms.spans import Span, Spans
from askfirst.formats.forms.steps import Found, Steps
from askfirst.formats.journal import JournalReader, is_decision
from askfirst.formats.plain import as_json
from askfirst.formats.values import TOO_LONG, Value

_WRAPPERS = ("data", "trace", "traces", "result", "runs", "values", "items", "events", "history")
"""Keys under which an API's page, or LangGraph's state, holds its records."""
_NO_MESSAGES = "its spans or runs hold no messages in a known form; have the instrumentation record their content"


def gather(values: Iterable[Value], own_keys: Iterable[str] = ()) -> Iterator[Found]:
    """In the place of a record, an `InputError` gives the cause alone.

    An object with one of `own_keys` is in a form that the caller reads, and is handed on as it is.
    """
    file = _File(set(own_keys))
    read = (file.read(value.line, value.data) for value in _with_messages_joined(values, file.is_bare_message))
    is_empty = True
    for found in chain(chain.from_iterable(read), file.finish()):
        is_empty = False
        yield found
    if is_empty:
        yield Found(0, InputError(_NO_MESSAGES if file.has_traces else "there are no conversations in it"))


def _with_messages_joined(values: Iterable[Value], is_bare: Callable[[Any], bool]) -> Iterator[Value]:
    """The messages of one array, or of one line after another, are a conversation."""
    held: list[Value] = []
    size = 0
    for value in values:
        is_fault, is_beside = isinstance(value.data, InputError), bool(held) and value.array == held[0].array
        if is_beside and is_fault and value.array:
            held = []  # what is left of it would be judged on a part of the evidence
        if held and not (is_beside and (value.array or is_fault or is_bare(value.data))):
            yield _joined(held, size)
            held = []
        if is_fault or not (held or is_bare(value.data)):
            yield value
        else:
            size = (size if held else 0) + len(as_json(value.data))
            held += [value] if not held or (size <= MAX_RECORD_CHARACTERS and len(held) <= MAX_MESSAGES) else []
    if held:
        yield _joined(held, size)


def _joined(messages: list[Value], size: int) -> Value:
    data = InputError(TOO_LONG) if size > MAX_RECORD_CHARACTERS else [each.data for each in messages]
    return Value(messages[0].array or messages[0].line, data)


class _File:
    def __init__(self, own_keys: set[str]) -> None:
        self._own_keys = own_keys
        self._spans, self._steps, self._agents = Spans(), Steps(), (Codex(), ClaudeCode())
        self._journal, self.has_traces = JournalReader(), False

    def is_bare_message(self, data: Any) -> bool:
        return is_message(data) and not is_decision(data) and not any(agent.takes(data) for agent in self._agents)

    def read(self, line: int, data: Any) -> Iterator[Found]:
        with _blaming(line) as faults:
            yield from self._records(line, data)
        yield from faults

    def finish(self) -> Iterator[Found]:
        for agent in self._agents:
            for line, exchange in agent.finish():
                yield from self.read(line, exchange)
        yield from self._steps.finish()

    def _records(self, line: int, data: Any) -> Iterator[Found]:
        if isinstance(data, InputError):
            raise data
        if isinstance(data, Exchange):
            yield from self._steps.add(line, data)
        elif isinstance(data, Span | langfuse.Observation | langsmith.Run):
            self.has_traces = True
            yield from self._steps.add_traced(line, data.trace, data.read())
        elif isinstance(data, list) and any(map(is_message, data)):
            yield Found(line, {"messages": data})
        elif not isinstance(data, dict):
            raise InputError(f"expected a conversation, not {described(data)}")
        elif is_decision(data):
            yield Found(line, self._journal.read(data))
        elif native := self._native(data):
            yield Found(line, native)
        else:
            for at, inner in self._within(line, data):
                yield from self.read(at, inner)

    def _native(self, data: Json) -> Json | None:
        if "messages" not in data:
            return data if data.keys() & self._own_keys else None
        return None if pairs.has_reply(data) or _holds_session(data) else data | pairs.read_settings(data)

    def _within(self, line: int, data: Json) -> Iterable[tuple[int, Any]]:
        if _holds_session(data):
            session = ClaudeCode()
            return [*(found for each in data["messages"] for found in session.read(line, each)), *session.finish()]
        for tracer in (langfuse.within, langsmith.within, self._spans.within):
            if (traced := tracer(data)) is not None:
                return [(line, each) for each in traced]
        if agent := next((agent for agent in self._agents if agent.takes(data)), None):
            return agent.read(line, data)
        if found := pairs.read(data):
            return [(line, found)]
        return [(line, each) for each in _unwrapped(data)]


def _holds_session(data: Json) -> bool:
    """The Claude Agent SDK's messages are the lines of a session."""
    messages = data.get("messages")
    return isinstance(messages, list) and any(map(is_turn, messages[:8]))


def _unwrapped(data: Json) -> list[Any]:
    if data and all(isinstance(each, dict) and each.keys() & {"messages", "contents"} for each in data.values()):
        return [{"id": name, **each} for name, each in data.items()]
    for inner in (data[key] for key in _WRAPPERS if isinstance(data.get(key), dict | list)):
        return inner if isinstance(inner, list) and not any(map(is_message, inner)) else [inner]
    raise InputError(f'expected an object with "messages", or another known form of log, not {described(data)}')


@contextmanager
def _blaming(line: int) -> Iterator[list[Found]]:
    """The forms take a field's type on trust, so a record that breaks that trust is refused here."""
    faults: list[Found] = []
    try:
        yield faults
    except InputError as error:
        faults.append(Found(line, error))
    except RecursionError:
        faults.append(Found(line, InputError(f"the record nests deeper than {MAX_NESTING} levels")))
    except KeyError as error:
        faults.append(Found(line, InputError(f"{error} is missing")))
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        faults.append(Found(line, InputError(f"a field has the wrong shape ({error})")))
