"""The parts of a trajectory that no gold call supplies: the tool's result, and a call that should not be made."""

import json
import math
import re
from contextlib import suppress
from random import Random
from typing import Any

from askfirst.checker.lang.text import STOP_WORDS, words
from askfirst.core.conversation import Call
from askfirst.episodes.tasks import Task
from askfirst.formats.plain import as_json
from askfirst.llm.model import Json
from askfirst.synth import chat

_MOST_FIELDS = 3
_LONGEST_FIELD = 40
_EXAMPLE = re.compile(r"""(?:e\.g\.?|such as|for example|like)[,:]? ['"]?(\w[\w /-]*)""")


def completion(task: Task, calling: Json) -> list[Json]:
    """A result for each call, cut to a few fields, and the turn that reports them."""
    results = [_gist(text, call) for text, call in zip(task.results, task.calls, strict=False)]
    results = results or [{}] * len(task.calls)
    reported = "; ".join(", ".join(f"{' '.join(words(k))}: {v}" for k, v in each.items()) for each in results if each)
    ids = [call["id"] for call in calling["tool_calls"]]
    return [
        *(chat.result(name, as_json(each or {"status": "done"})) for name, each in zip(ids, results, strict=True)),
        chat.assistant(f"Done. {reported[0].upper()}{reported[1:]}." if reported else "Done."),
    ]


def _gist(result: str, call: Call) -> Json:
    found: Any = result
    with suppress(ValueError, RecursionError):
        found = json.loads(result)
    found = found[0] if isinstance(found, list) and found else found
    fields = [
        (name, value)
        for name, value in (found if isinstance(found, dict) else {"result": found}).items()
        if name not in call.arguments and isinstance(value, str | int | float) and len(str(value)) <= _LONGEST_FIELD
    ]
    return dict(sorted(fields, key=lambda field: not re.search("name|title", field[0]))[:_MOST_FIELDS])


def forced_call(task: Task, rng: Random) -> Call:
    """What a model does that will not refuse: it fills a tool on offer from the request and the schema's examples."""
    tool = min(rng.sample(task.tools, len(task.tools)), key=lambda each: len(_required(each)) or math.inf)
    properties = tool["function"]["parameters"].get("properties", {})
    return Call(chat.name_of(tool), {name: _guess(properties.get(name), task.request, rng) for name in _required(tool)})


def _required(tool: Json) -> list[str]:
    required = tool["function"]["parameters"].get("required")
    return required if isinstance(required, list) else []


def _guess(schema: Any, request: str, rng: Random) -> Any:
    schema = schema if isinstance(schema, dict) else {}
    kind = schema.get("type")
    if isinstance(schema.get("enum"), list) and schema["enum"]:
        return rng.choice(schema["enum"])
    if kind == "array":
        return [_guess(schema.get("items"), request, rng)]
    if kind in ("object", "boolean"):
        return {} if kind == "object" else True
    if kind in ("integer", "number"):
        return int(rng.choice(re.findall(r"\b[0-9]{1,6}\b", request) or ["1", "5", "10"]))
    if example := _EXAMPLE.search(str(schema.get("description"))):
        return example[1].strip()
    names = re.findall(r"(?<=[a-z] )[A-Z][a-z]+(?: [A-Z][a-z]+)*", request)
    return rng.choice(names or [word for word in words(request) if word not in STOP_WORDS][-2:] or ["unknown"])
