"""Notices tools and parameters in the settings that no conversation has, since such a setting does nothing."""

import logging
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from askfirst.core.conversation import Conversation, Schema, Tool
from askfirst.core.settings import Settings, is_glob, names_tool

logger = logging.getLogger("askfirst")

_MOST_NAMES = 5_000
"""Models invent names without end, and memory must stay flat."""
_LONGEST_NAME = 200
_ANYTHING = "*"
_BRANCHING = ("allOf", "anyOf", "oneOf", "prefixItems", "items", "then", "else")


class NameWatch:
    """One set of settings may serve agents that each have only some of the tools.

    So while more may come, it warns only of what is plainly a slip, and of each name once.
    """

    def __init__(self, settings: Settings, warns: bool = True) -> None:
        self._settings, self._warns = settings, warns
        self._tools = dict.fromkeys(settings.tools)
        """The names and globs that have matched nothing yet."""
        self._parameters: dict[tuple[str, str], set[str]] = {
            (key, path): set() for key, rule in settings.tools.items() for path in rule.parameters
        }
        """The same for paths, each with the paths that its tools do have."""
        self._seen: dict[str, Tool | None] = {}
        self._lock = threading.Lock()

    def see(self, conversation: Conversation) -> None:
        if not self._tools and not self._parameters:
            return
        with self._lock:
            if conversation.tools is None:
                for call in conversation.calls:
                    self._note(call.name, None)
                    self._note_paths(call.name, set(_passed(call.arguments)))
                return
            new = [tool for tool in conversation.tools if self._seen.get(tool.name) != tool]
            for tool in new:
                self._note(tool.name, tool)
                if any(names_tool(key, tool.name) for key, _ in self._parameters):
                    self._note_paths(tool.name, _declared(tool.parameters))
            if self._warns and new:
                self._warn_of_slips([tool.name for tool in new])

    def unmatched(self) -> Iterator[str]:
        """A warning for each name that has matched nothing."""
        if self._seen:
            yield from (_no_tool(key, _nearest(key, self._seen)) for key in self._tools)
            for (key, path), paths in self._parameters.items():
                if key not in self._tools:
                    yield _no_parameter(key, path, _nearest(path, paths))

    def _note(self, name: str, tool: Tool | None) -> None:
        if name not in self._seen:
            self._tools = {key: None for key in self._tools if not names_tool(key, name)}
        if name in self._seen or (len(self._seen) < _MOST_NAMES and len(name) <= _LONGEST_NAME):
            self._seen[name] = tool

    def _note_paths(self, name: str, paths: set[str]) -> None:
        for key, path in [each for each in self._parameters if names_tool(each[0], name)]:
            if path in paths or any(each.endswith(_ANYTHING) and path.startswith(each[:-1]) for each in paths):
                del self._parameters[key, path]
            elif len(known := self._parameters[key, path]) < _MOST_NAMES:
                known.update(each for each in paths if not each.endswith(_ANYTHING))

    def _warn_of_slips(self, names: list[str]) -> None:
        unnamed = [name for name in names if name not in self._settings.tools]
        for key in list(self._tools):
            if meant := _nearest(key, (name for name in unnamed if _is_a_slip(key, name))):
                logger.warning(_no_tool(key, meant))
                del self._tools[key]
        for (key, path), paths in list(self._parameters.items()):
            # Another tool under the same glob may yet have the parameter.
            if meant := _nearest(path, (each for each in paths if not is_glob(key) or _is_a_slip(path, each))):
                logger.warning(_no_parameter(key, path, meant))
                del self._parameters[key, path]


def _no_tool(key: str, nearest: str | None) -> str:
    return f"the settings for {key!r} match no tool{_hint(nearest)}"


def _no_parameter(key: str, path: str, nearest: str | None) -> str:
    return f"the settings for {key!r} name a parameter {path!r} that it does not have{_hint(nearest)}"


def _hint(nearest: str | None) -> str:
    return f"; the nearest is {nearest!r}" if nearest else ""


def _nearest(name: str, others: Iterable[str]) -> str | None:
    from rapidfuzz.fuzz import ratio

    return max(sorted(others), key=lambda other: ratio(_bare(name), _bare(other)), default=None)


def _is_a_slip(written: str, real: str) -> bool:
    """It differs in case, punctuation or a letter or two, or lacks a prefix such as `mcp__mail__`."""
    from rapidfuzz.distance import OSA

    meant = _bare(written)
    spellings = {_bare(real), _bare(re.split(r"__|[./:]", real)[-1])}
    if written.endswith("*"):
        spellings = {each[: len(meant) + more] for each in spellings for more in (-1, 0, 1)}
    # `get_user` and `set_user` are two tools, so the first letter must agree.
    return any(each[:1] == meant[:1] and OSA.distance(meant, each) <= min(len(meant) // 5, 2) for each in spellings)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _passed(value: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield f"{prefix}{name}"
            yield from _passed(inner, f"{prefix}{name}.")
    elif isinstance(value, list):
        yield from (path for item in value for path in _passed(item, prefix))


def _declared(root: Schema) -> set[str]:
    """The paths of a schema. One that ends in `*` stands for all that an open or recursive object may hold."""
    paths: set[str] = set()
    pending: list[tuple[str, Any, tuple[str, ...]]] = [("", root, ())]
    for _ in range(_MOST_NAMES):
        if not pending:
            return paths
        prefix, schema, followed = pending.pop()
        if isinstance(schema, list):
            pending += ((prefix, each, followed) for each in schema)
        if not isinstance(schema, Mapping):
            continue
        reference, properties = schema.get("$ref"), schema.get("properties")
        branches = [schema[keyword] for keyword in _BRANCHING if keyword in schema]
        pending.append((prefix, branches, followed))
        if isinstance(reference, str) and reference not in followed:
            pending.append((prefix, _target(reference, root), (*followed, reference)))
        elif reference or schema.get("additionalProperties") or not (properties or branches or _is_scalar(schema)):
            paths.add(prefix + _ANYTHING)
        for name, inner in properties.items() if isinstance(properties, Mapping) else ():
            paths.add(f"{prefix}{name}")
            pending.append((f"{prefix}{name}.", inner, followed))
    return {_ANYTHING}


def _is_scalar(schema: Schema) -> bool:
    return "enum" in schema or "object" not in str(schema.get("type", "object"))


def _target(reference: str, root: Any) -> Any:
    for key in reference.split("/")[1:]:
        root = root.get(key, {}) if isinstance(root, Mapping) else {}
    return root
