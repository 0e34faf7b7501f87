"""Turns the gaps in a call into a flat elicitation form, and the answers back into arguments."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from jsonschema import Draft202012Validator

from askfirst.checker.lang.text import words
from askfirst.checker.schema.leaves import Leaf, show_path, walk
from askfirst.checker.schema.validation import Path, UnusableSchemaError, Validator
from askfirst.core.conversation import Call, Tool
from askfirst.core.decision import Finding
from askfirst.integrations.mcp.peers import Json
from askfirst.integrations.mcp.placeholders import is_blank

_FORMATS = ("date", "date-time", "email", "uri")
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "boolean": (),
}
_MAX_DEPTH = 8
_ALSO_SECRET = re.compile(
    r"\b(?:[th]otp|mfa|2 ?fa|two factor|jwt|bearer|cookie|cv[vc] ?2|mnemonic|social security|(?:seed|recovery) phrase"
    r"|(?:security|verification|recovery|backup|auth\w*|one time) (?:code|answer)"
    r"|(?:ssh|gpg|pgp|signing|\w\wcryption|licen[cs]e|session|master) ?key)s?\b"
)


class _NoFormError(Exception):
    """Some gap cannot be, or must not be, put in a form."""


@dataclass(frozen=True)
class Field:
    path: Path
    label: str
    schema: Json
    """That of the value or, in a list, of each item."""
    list_rules: Json | None = None
    """Set where the answer is a list."""

    @property
    def name(self) -> str:
        return show_path(self.path)

    @property
    def options(self) -> dict[str, Any]:
        """By their text, since a form's choices are strings."""
        options = Leaf(self.path, None, self.schema, True).options
        return {option if isinstance(option, str) else json.dumps(option): option for option in options}

    def shown(self, has_multi_select: bool) -> Json:
        about = str(self.schema.get("description") or "")
        kind = "string" if self.options else _kind(self.schema)
        shown: Json = {"type": kind}
        if self.list_rules is not None and self.options and has_multi_select:
            shown = {"type": "array", "items": {"type": "string", "enum": list(self.options)}}
        elif self.list_rules is not None:
            among = f": {', '.join(self.options)}" if self.options else ""
            about = f"{about} (one or more, separated by commas{among})".strip()
        elif self.options:
            shown["enum"] = list(self.options)
        else:
            shown |= {key: self.schema[key] for key in _BOUNDS[kind] if key in self.schema}
            if kind == "string" and self.schema.get("format") in _FORMATS:
                shown["format"] = self.schema["format"]
        return {"title": self.label[:1].upper() + self.label[1:], **shown, **({"description": about} if about else {})}

    def read(self, answer: Any) -> Any:
        """The argument that an answer gives. Raises `ValueError`, with a reason that does not quote the answer."""
        if self.list_rules is None:
            return self._read_one(answer)
        parts = answer if isinstance(answer, list) else [part for part in str(answer or "").split(",") if part.strip()]
        return _valid([self._read_one(part) for part in parts or [None]], self.list_rules)

    def _read_one(self, answer: Any) -> Any:
        if isinstance(answer, str):
            answer = answer.strip()
            if answer in self.options:
                return self.options[answer]
        if answer in (None, ""):
            raise ValueError("it was left empty")
        if is_blank(answer):
            raise ValueError("it is a placeholder")
        form = self.schema.get("format")
        if form in _FORMATS and not Draft202012Validator.FORMAT_CHECKER.conforms(answer, form):
            raise ValueError(f"it is not a valid {form}")
        return _valid(answer, self.schema)


def fields_for(gaps: list[Finding], call: Call, tool: Tool) -> list[Field]:
    """A field for every gap, or none at all: half a form could not complete the call."""
    # The answer to "which one?" is a description, and it takes the model to turn that into a value.
    if any(not gap.path or gap.rule == "ambiguous" for gap in gaps):
        return []
    labels = {gap.path: gap.label for gap in reversed(gaps)}
    try:
        walker = _Walker(dict(call.arguments), Validator(tool.parameters))
        leaves = [leaf for leaf in walker.leaves() if show_path(leaf.path) in labels]
        fields = [field for leaf in leaves for field in walker.fields(leaf, labels[show_path(leaf.path)])]
    except (_NoFormError, UnusableSchemaError):
        return []
    return fields if len(leaves) == len(labels) else []


def with_value(container: Any, path: Path, value: Any) -> Any:
    """A copy, with any object on the way that the call left out."""
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        return [*container[:key], with_value(container[key], rest, value), *container[key + 1 :]]
    known = container if isinstance(container, dict) else {}
    return {**known, key: with_value(known.get(key), rest, value)}


@dataclass(frozen=True)
class _Walker:
    arguments: Json
    validator: Validator

    def leaves(self) -> list[Leaf]:
        return walk(self.arguments, self.validator)

    def fields(self, leaf: Leaf, label: str) -> Iterator[Field]:
        if _is_secret(leaf) or len(leaf.path) > _MAX_DEPTH:
            raise _NoFormError
        kind = _kind(leaf.schema)
        if kind == "object":
            inner = self._holding(leaf, {})
            parts = [part for part in inner.leaves() if part.path[:-1] == leaf.path]
            if not parts:
                raise _NoFormError
            for part in parts:
                yield from inner.fields(part, f"{label}: {' '.join(part.name_words)}")
        elif kind == "array":
            item = next((p for p in self._holding(leaf, [""]).leaves() if p.path == (*leaf.path, 0)), None)
            if item is None or _is_secret(item) or not (item.options or _kind(item.schema) == "string"):
                raise _NoFormError
            rules = {key: leaf.schema[key] for key in ("minItems", "maxItems", "uniqueItems") if key in leaf.schema}
            yield Field(leaf.path, label, dict(item.schema), rules)
        else:
            yield Field(leaf.path, label, dict(leaf.schema))

    def _holding(self, leaf: Leaf, value: Any) -> "_Walker":
        """The schema is walked along the arguments, so an empty container shows what belongs inside it."""
        return replace(self, arguments=with_value(self.arguments, leaf.path, value))


def _kind(schema: Any) -> str:
    untyped = "object" if schema.get("properties") else "string"
    return next((name for name in schema.get("type", ()) if name != "null"), untyped)


def _is_secret(leaf: Leaf) -> bool:
    """The policy reads only the last name, which misses `credentials.value` and a `key` described as an API key."""
    each = leaf.name.removesuffix("s") if _kind(leaf.schema) == "array" else ""
    about = f"{show_path(leaf.path)} {each} {leaf.schema.get('title', '')} {leaf.summary}"
    is_marked = leaf.schema.get("writeOnly") or _ALSO_SECRET.search(" ".join(words(about)))
    return bool(is_marked) or replace(leaf, path=(about,)).is_secret


def _valid(value: Any, schema: Json) -> Any:
    try:
        violations = Validator(schema).violations(value)
    except UnusableSchemaError:
        return value
    if violations:
        raise ValueError(violations[0].message)
    return value
