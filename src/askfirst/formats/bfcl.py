"""Reads the single-turn files of the Berkeley Function Calling Leaderboard, with their answers."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askfirst.formats.logs import read_strictly

_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


@dataclass(frozen=True)
class Task:
    id: str
    tools: list[dict[str, Any]]
    messages: list[dict[str, Any]]
    calls: list[tuple[str, dict[str, Any]]]
    """The right calls by name and arguments; none in the irrelevance set."""


def read_bfcl(path: Path) -> Iterator[Task]:
    answers = read_answers(path)
    return (read_task(row, answers) for row in read_strictly(path))


def read_answers(path: Path) -> dict[str, Any]:
    """By task, from `possible_answer/` beside the file."""
    answers_path = path.parent / "possible_answer" / path.name
    return {row["id"]: row["ground_truth"] for row in read_strictly(answers_path)} if answers_path.exists() else {}


def read_task(row: dict[str, Any], answers: dict[str, Any]) -> Task:
    required = {function["name"]: function["parameters"].get("required", ()) for function in row["function"]}
    calls = [
        (name, _first(allowed, required[name])) for call in answers.get(row["id"], ()) for name, allowed in call.items()
    ]
    tools = [{"type": "function", "function": function} for function in row["function"]]
    return Task(row["id"], tools, row["question"][0], calls)


def with_json_types(schema: Any) -> Any:
    """The schema with JSON Schema's type names in place of Python's."""
    if not isinstance(schema, dict):
        return schema
    fixed = dict(schema)
    if schema.get("type") == "any":
        del fixed["type"]
    elif isinstance(kind := schema.get("type"), str):
        fixed["type"] = _JSON_TYPES.get(kind, kind)
    if "items" in schema:
        fixed["items"] = with_json_types(schema["items"])
    if isinstance(schema.get("properties"), dict):
        fixed["properties"] = {name: with_json_types(inner) for name, inner in schema["properties"].items()}
    return fixed


def _first(allowed: Any, required: Container[str] = ()) -> Any:
    """An answer lists the values allowed for each argument, with "" where it may be left out."""
    if isinstance(allowed, list):
        return [_first(item) for item in allowed]
    if not isinstance(allowed, dict):
        return allowed
    options = {name: values if isinstance(values, list) else [values] for name, values in allowed.items()}
    given = {name: [value for value in values if value != ""] for name, values in options.items()}
    return {
        name: _first(values[0])
        for name, values in given.items()
        if values and (name in required or values == options[name])
    }
