"""Streams complete requests with their gold calls from logs, SGD, BFCL, xLAM and ShareGPT, told apart by content."""

import json
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeVar

from askfirst.core.conversation import Conversation
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_NESTING
from askfirst.episodes.tasks import Task
from askfirst.formats import bfcl, sgd
from askfirst.formats.forms.steps import Found, Step
from askfirst.formats.logs import read_records
from askfirst.formats.messages import read_conversation, read_record
from askfirst.formats.sharegpt import read_sharegpt
from askfirst.formats.xlam import read_xlam
from askfirst.synth.chat import name_of
from askfirst.synth.dropped import Dropped
from askfirst.synth.gaps import gaps_in_sgd
from askfirst.synth.spoken import spoken_in, spoken_in_sgd
from askfirst.synth.turns import make_task, requests_in, requests_in_sgd

T = TypeVar("T")
Reading = Literal["joined", "with gaps", "as spoken"]
"""Whether the user's answers are joined to the request: always, unless SGD marks what they supply, or never."""
_OPEN_FILES = 128
_DATA_SET_KEYS = ("turns", "question", "query", "answers", "conversations")


def read_tasks(path: Path) -> Iterator[Task | InputError]:
    """Each usable request in a file or folder, or in its place the reason why a record could not be read."""
    return (item for item in read_input(path) if not isinstance(item, Dropped))


def read_input(path: Path, reading: Reading = "joined") -> Iterator[Task | Dropped | InputError]:
    """The files of a folder take turns, so that the first tasks are a fair sample."""
    return in_turn(_File(file, reading).read() for file in files_in(path))


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for file in sorted(path.glob("*.json*")) if not file.name.startswith(("schema.json", "."))] or [path]


def in_turn(streams: Iterator[Iterator[T]]) -> Iterator[T]:
    waiting = deque(islice(streams, _OPEN_FILES))
    while waiting:
        stream = waiting.popleft()
        taken = list(islice(stream, 1))
        yield from taken
        waiting.extend([stream] if taken else islice(streams, 1))


class _File:
    def __init__(self, path: Path, reading: Reading) -> None:
        self.path = path
        self._in_log = spoken_in if reading == "as spoken" else requests_in
        self._in_sgd = {"joined": requests_in_sgd, "with gaps": gaps_in_sgd, "as spoken": spoken_in_sgd}[reading]

    def read(self) -> Iterator[Task | Dropped | InputError]:
        if self.path.is_dir():
            yield InputError(f"{self.path}: there are no JSON files in this folder")
            return
        for nth, item in enumerate(read_records(str(self.path), _DATA_SET_KEYS), start=1):
            if isinstance(item, InputError):
                yield item
                continue
            line = item.line
            try:
                yield from [_checked(found) for found in self._requests(item, nth)]
            except InputError as error:
                yield InputError(f"{self.path}:{line}: {error}")
            except KeyError as error:
                yield InputError(f"{self.path}:{line}: {error} is missing")
            except RecursionError:
                yield InputError(f"{self.path}:{line}: the record or its answer nests deeper than {MAX_NESTING} levels")
            except (AttributeError, IndexError, TypeError) as error:
                yield InputError(f"{self.path}:{line}: a field has the wrong shape ({error})")

    def _requests(self, found: Found, nth: int) -> Iterable[Task | Dropped]:
        record = found.record
        keys = record.keys() if isinstance(record, dict) and "messages" not in record else ()
        if "turns" in keys:
            if unknown := [name for name in record["services"] if name not in self._services]:
                raise InputError(f"the service {unknown[0]!r:.40} is not in a schema.json beside this file")
            return self._in_sgd(sgd.read_dialogue(record, self._services))
        if "question" in keys:
            return [self._from_bfcl(record)]
        # Ids in these formats may be absent or repeat. The checksum keeps those of different files apart.
        name = f"{nth}-{zlib.crc32(json.dumps(record, sort_keys=True).encode()):08x}"
        if "query" in keys or "answers" in keys:
            return [_single_turn(name, read_xlam(record))]
        conversation = read_sharegpt(record) if "conversations" in keys else found.conversation or read_record(record)
        if isinstance(label := record.get("label"), dict) and label.get("action", "proceed") != "proceed":
            return [Dropped("the call is labelled as wrong")]
        if not conversation.tools:
            return [Dropped("no tools are given")]
        tasks = self._in_log(name, conversation)
        return deque(tasks, maxlen=1) if isinstance(conversation, Step) else tasks

    def _from_bfcl(self, record: dict[str, Any]) -> Task | Dropped:
        if len(record["question"]) > 1 or "initial_config" in record:
            return Dropped("BFCL's multi-turn tasks are not read")
        if record["id"] not in self._answers and "irrelevance" not in record["id"]:
            raise InputError(f"{record['id']!r:.40} has no answer in possible_answer/{self.path.name}")
        task = bfcl.read_task(record, self._answers)
        tools = [{**tool, "parameters": bfcl.with_json_types(tool["parameters"])} for tool in record["function"]]
        calls = [{"name": name, "arguments": arguments} for name, arguments in task.calls]
        messages = [*task.messages, {"role": "assistant", "tool_calls": calls}]
        return _single_turn(task.id, read_conversation(messages, tools))

    @cached_property
    def _services(self) -> dict[str, Any]:
        return sgd.read_services(self.path.parent)

    @cached_property
    def _answers(self) -> dict[str, Any]:
        return bfcl.read_answers(self.path)


def _single_turn(name: str, conversation: Conversation) -> Task:
    """These sets were checked by their makers, so a value that the request only implies is taken on trust."""
    end = len(conversation.messages) - 1
    return make_task(name, conversation, end - 1, end)


def _checked(task: Task | Dropped) -> Task | Dropped:
    if isinstance(task, Dropped):
        return task
    schemas = {name_of(tool): tool["function"]["parameters"] for tool in task.tools}
    if not task.request:
        return Dropped("the request is empty")
    if not schemas:
        return Dropped("no tools are given")
    if len(schemas) < len(task.tools):
        return Dropped("two tools share a name")
    for call in task.calls:
        if call.fault or call.name not in schemas:
            return Dropped("the call is malformed, or its tool is not offered")
        if isinstance(required := schemas[call.name].get("required"), list) and set(required) - set(call.arguments):
            return Dropped("the call leaves out a required value")
    return task
