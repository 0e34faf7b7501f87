"""The tools of a chat: their definitions and, where they are Python functions, the running of them."""

import asyncio
import inspect
import json
import runpy
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pydantic

from askfirst.cli.chat import examples
from askfirst.core.conversation import Call
from askfirst.core.errors import InputError
from askfirst.formats.logs import read_strictly
from askfirst.formats.tools import read_tools


class Toolbox:
    def __init__(self, tools: Iterable[Any] = ()) -> None:
        given = list(tools)
        read = read_tools(given)
        functions = ({"name": t.name, "description": t.description, "parameters": t.parameters} for t in read)
        self.definitions: list[dict[str, Any]] = [{"type": "function", "function": each} for each in functions]
        self._functions: dict[str, Callable[..., Any]] = {
            t.name: f for t, f in zip(read, given, strict=True) if callable(f)
        }

    def run(self, call: Call) -> str | None:
        """None for a tool that is only a definition."""
        if call.name not in self._functions:
            return None
        try:
            result = pydantic.validate_call(self._functions[call.name])(**call.arguments)
            result = asyncio.run(result) if inspect.iscoroutine(result) else result
        except Exception as error:  # the model should hear of it, and the chat go on
            return f"{type(error).__name__}: {error}"
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)


def load_toolbox(path: Path | None) -> Toolbox:
    if path is None:
        return Toolbox(_functions(vars(examples)))
    tools = _from_python(path) if path.suffix.lower() == ".py" else _from_json(path)
    if not tools:
        raise InputError(f"{path}: there are no tools in it")
    try:
        return Toolbox(tools)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_json(path: Path) -> list[Any]:
    """A list of definitions, one to a line, or an object with `tools`, such as a request or an MCP listing."""
    listed = (value.get("tools", [value]) if isinstance(value, dict) else [value] for value in read_strictly(path))
    return [tool for tools in listed for tool in (tools if isinstance(tools, list) else [tools])]


def _from_python(path: Path) -> list[Any]:
    try:
        return _functions(runpy.run_path(str(path)))
    except Exception as error:
        frames = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = frames[-1] if frames else getattr(error, "lineno", None)
        raise InputError(f"{path}{f':{line}' if line else ''}: {type(error).__name__}: {error}") from None


def _functions(namespace: dict[str, Any]) -> list[Any]:
    """The public functions that the file defines, and not those that it imports."""
    own = (value for name, value in namespace.items() if inspect.isfunction(value) and not name.startswith("_"))
    return [function for function in own if function.__module__ == namespace["__name__"]]
