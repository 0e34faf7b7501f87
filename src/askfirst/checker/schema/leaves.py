"""Walks a call's arguments and their schema down to single values."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

from askfirst.checker.lang.text import fold, stems, words
from askfirst.checker.parsing.passage import read
from askfirst.checker.schema.validation import Path, Validator
from askfirst.core import caches
from askfirst.core.conversation import Schema
from askfirst.core.lazy import cached_property
from askfirst.core.limits import MAX_VALUES

_MAX_INDIRECTION = 16
_COMBINING = frozenset(("$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"))
_SECRET = re.compile(
    r"\b(?:pass(?:word|wd|phrase|code)|pwd|secret|token|(?:api|access|private|auth) ?key|credentials?|authorization"
    r"|pin|cvv|cvc|ssn|otp|card number)\b"
)
_ASIDE = re.compile(r"[,;:(，。（]|\.(?:\s|$)|\s(?:e\.g|such as|for example)")
_VAGUE_STEMS = stems("name number id identifier type value code new specific specified given unique string optional")


@dataclass(frozen=True, eq=False)
class Leaf:
    path: Path
    value: Any
    schema: Schema
    is_required: bool
    """Whether the call cannot do without it. A nullable parameter in strict mode can."""
    is_absent: bool = False
    is_declared: bool = True
    is_free_form: bool = False
    """It lies in an object for which the schema lists no properties."""

    @cached_property
    def text(self) -> str:
        return "" if self.value in (None, [], {}) else str(self.value).strip()

    @cached_property
    def name(self) -> str:
        return next((key for key in reversed(self.path) if isinstance(key, str)), "")

    @cached_property
    def name_words(self) -> list[str]:
        return words(self.name)

    @cached_property
    def description(self) -> str:
        return str(self.schema.get("description") or "")[:2000]

    @cached_property
    def summary(self) -> str:
        """The description up to its first aside, where formats and examples begin."""
        return _ASIDE.split(self.description, maxsplit=1)[0].strip()

    @cached_property
    def topic(self) -> frozenset[str]:
        """The stems by which a person would refer to this parameter."""
        named = stems(self.name) | (stems if self.summary.isascii() else _glossed)(self.summary)
        return named - _VAGUE_STEMS or named

    @cached_property
    def name_stems(self) -> frozenset[str]:
        return stems(self.name) - _VAGUE_STEMS or stems(self.name)

    @cached_property
    def options(self) -> list[Any]:
        options = [self.schema["const"]] if "const" in self.schema else self.schema.get("enum", [])
        return [option for option in options if option is not None]

    @cached_property
    def is_secret(self) -> bool:
        return self.schema.get("format") == "password" or _SECRET.search(" ".join(self.name_words)) is not None

    @cached_property
    def _about(self) -> str:
        glosses = () if self.summary.isascii() else (" ".join(term.glosses[:1]) for term in read(self.summary).terms)
        return " | ".join((self._spaced_name, fold(self.description), str(self.schema.get("format", "")), *glosses))

    @cached_property
    def _spaced_name(self) -> str:
        return " ".join(self.name_words)

    def mentions(self, pattern: str) -> bool:
        """Whether the name, description or format has one of these words."""
        return _has_word(pattern, self._about)

    def lies_in(self, pattern: str) -> bool:
        """Whether an object around it has one of these words in its name."""
        return len(self.path) > 1 and _has_word(pattern, " ".join(map(str, self.path[:-1])).replace("_", " ").lower())

    def is_named(self, pattern: str) -> bool:
        return _has_word(pattern, self._spaced_name)


@caches.recent(8192)
def _has_word(pattern: str, text: str) -> bool:
    return _whole_words(pattern).search(text) is not None


@cache
def _whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


def _glossed(text: str) -> frozenset[str]:
    return read(text).stems


def show_path(path: Path) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")


def walk(arguments: Mapping[str, Any], validator: Validator) -> list[Leaf]:
    """A leaf for each value given, and for each required value left out. Stops one past `MAX_VALUES`."""
    leaves = _walk((), dict(arguments), _flatten(validator.root, arguments, validator), True, True, validator)
    found = list(islice(leaves, MAX_VALUES + 1))  # what is left out comes first, so that the limit hides none of it
    return sorted(found, key=lambda leaf: leaf.is_absent)


def _walk(
    path: Path, value: Any, schema: Schema, required: bool, declared: bool, validator: Validator
) -> Iterator[Leaf]:
    properties = schema.get("properties", {})
    if isinstance(value, dict) and (value or not path or schema.get("required")):
        needed = schema.get("required", ())
        for name in dict.fromkeys((*(name for name in needed if name not in value), *value)):
            extra = schema.get("additionalProperties")
            inner = _flatten(properties.get(name, extra), value.get(name), validator)
            if isinstance(schema.get("default"), dict) and name in schema["default"]:
                inner = {"default": schema["default"][name], **inner}
            is_nullable = "null" in inner.get("type", ()) or bool(inner.get("nullable"))
            is_required = required and (name in needed or not properties) and not is_nullable
            if name in value:
                is_open = bool(path) if extra is None else extra is not False
                is_declared = name in properties or name in needed or not properties or is_open
                leaves = _walk((*path, name), value[name], inner, is_required, is_declared, validator)
                yield from (replace(leaf, is_free_form=True) for leaf in leaves) if path and not properties else leaves
            else:
                yield Leaf((*path, name), None, inner, is_required and "default" not in inner, is_absent=True)
    elif isinstance(value, list) and value:
        prefix = schema.get("prefixItems", [])
        for index, item in enumerate(value):
            inner = _flatten(prefix[index] if index < len(prefix) else schema.get("items"), item, validator)
            inherited = {"description": schema.get("description")}
            if isinstance(schema.get("default"), list) and item in schema["default"]:
                inherited["default"] = item
            yield from _walk((*path, index), item, {**inherited, **inner}, required, declared, validator)
    else:
        yield Leaf(path, value, schema, required, is_declared=declared)


def _flatten(schema: Any, value: Any, validator: Validator, depth: int = 0) -> dict[str, Any]:
    """One plain schema for this value: references followed, `allOf` merged, an `anyOf` branch chosen."""
    if not isinstance(schema, Mapping) or depth > _MAX_INDIRECTION:
        return {}
    if _COMBINING.isdisjoint(schema):
        return dict(schema)
    parts = [validator.target(schema["$ref"])] if "$ref" in schema else []
    flat = [_flatten(part, value, validator, depth + 1) for part in (*parts, *schema.get("allOf", ()))]
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        flat.append(_choose([_flatten(branch, value, validator, depth + 1) for branch in branches], value, validator))
    flat += (_flatten(part, value, validator, depth + 1) for part in _conditional(schema, value, validator))
    merged: dict[str, Any] = {}
    for part in (*flat, schema):
        properties = dict(merged.get("properties", {}))
        for name, inner in part.get("properties", {}).items():
            properties[name] = {"allOf": [properties[name], inner]} if name in properties else inner
        required = [*merged.get("required", ()), *part.get("required", ())]
        merged |= {**part, "properties": properties, "required": required}
    return {key: item for key, item in merged.items() if key not in _COMBINING}


def _conditional(schema: Schema, value: Any, validator: Validator) -> Iterator[Any]:
    """The branches that apply to this value. Any other still declares its properties."""
    branches = {name: schema[name] for name in ("then", "else") if "if" in schema and name in schema}
    applying = {"else" if validator.violations(value, schema["if"]) else "then"} if branches else set()
    branches |= {f"with {name}": inner for name, inner in schema.get("dependentSchemas", {}).items()}
    applying |= {f"with {name}" for name in (value if isinstance(value, dict) else ())}
    for name, branch in branches.items():
        declared = branch.get("properties", {}) if isinstance(branch, Mapping) else {}
        yield branch if name in applying else {"properties": {key: {} for key in declared}}


def _choose(branches: list[dict[str, Any]], value: Any, validator: Validator) -> dict[str, Any]:
    real = [branch for branch in branches if branch.get("type") != ["null"]] or branches
    if len(real) > 1 and all("const" in branch for branch in real):
        chosen: dict[str, Any] = {"enum": [branch["const"] for branch in real]}
    elif len(real) > 1:
        chosen = min(real, key=lambda branch: sum(1 + 9 * (not v.path) for v in validator.violations(value, branch)))
    else:
        chosen = real[0]
    return chosen if len(real) == len(branches) else {**chosen, "type": [*chosen.get("type", ()), "null"]}
