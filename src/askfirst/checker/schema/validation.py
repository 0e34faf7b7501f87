"""Validates a call's arguments, with bounds on what a schema can cost. References are never fetched."""

import json
import math
import time
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Any
from urllib.parse import unquote

import regex
from jsonschema import Draft202012Validator, ValidationError, validators

from askfirst.core.conversation import Schema
from askfirst.core.limits import has_too_many_values

Path = tuple[str | int, ...]

_PATTERN_SECONDS = 0.05
_MAX_REPEATS = 100_000
_MAX_REFERENCES = 20_000
_TYPE_NAMES = {
    **{name: name for name in ("array", "boolean", "integer", "null", "number", "object", "string")},
    "dict": "object",
    "float": "number",
    "double": "number",
    "int": "integer",
    "long": "integer",
    "str": "string",
    "bool": "boolean",
    "list": "array",
    "tuple": "array",
}
_BARE, _BARE_TYPES = {"type", "description"}, ("string", "integer", "number", "boolean")
"""The commonest parameter, which needs no more than its type put in a list."""
_ONE_SCHEMA = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_MANY_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions", "dependentSchemas")
_PLAIN_KEYWORDS = frozenset(
    "type enum properties required items additionalProperties description title default format".split()
)
_TYPES_OF = {
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    list: ("array",),
    dict: ("object",),
}
# These would switch the validator, move the base of references, or match patterns with no time limit.
_UNSAFE = ("$schema", "$id", "$dynamicRef", "patternProperties", "unevaluatedProperties", "unevaluatedItems")


class UnusableSchemaError(Exception):
    """The schema is malformed, or refers to itself without end."""


@dataclass(frozen=True)
class Violation:
    path: Path
    keyword: str
    message: str


def normalize(schema: Any) -> Any:
    """Standard JSON Schema from the dialects that tools use: `nullable`, `float`, a tuple of `items`."""
    if isinstance(schema, dict) and schema.keys() == _BARE and schema["type"] in _BARE_TYPES:
        return {**schema, "type": [schema["type"]]}
    if not isinstance(schema, Mapping):
        return schema if isinstance(schema, bool) else {}
    # Some SDKs write every keyword, with null for those that are not set.
    clean = {k: v for k, v in schema.items() if k not in _UNSAFE and (v is not None or k in ("default", "const"))}
    if schema.get("patternProperties"):
        clean["additionalProperties"] = True
    if isinstance(clean.get("items"), list):
        clean["prefixItems"] = clean.pop("items")
    for key in clean.keys() & _ONE_SCHEMA:
        clean[key] = normalize(clean[key])
    for key in clean.keys() & _MANY_SCHEMAS:
        branches = clean.pop(key)
        if branches and isinstance(branches, list | tuple):
            clean[key] = [normalize(item) for item in branches]
    for key in clean.keys() & _NAMED_SCHEMAS:
        named = clean[key] if isinstance(clean[key], Mapping) else {}
        clean[key] = {name: normalize(item) for name, item in named.items()}
    required = clean.pop("required", None)
    if isinstance(required, list | tuple):
        clean["required"] = [name for name in required if isinstance(name, str)]
    for key in ("exclusiveMinimum", "exclusiveMaximum"):
        if isinstance(clean.get(key), bool):
            del clean[key]
    _normalize_type(clean)
    return clean


def _normalize_type(schema: dict[str, Any]) -> None:
    declared = schema.pop("type", None)
    names = declared if isinstance(declared, list | tuple) else [declared]
    types = [_TYPE_NAMES.get(str(name).lower()) for name in names]
    if types and all(types):
        schema["type"] = [*types, "null"] if schema.get("nullable") else types
    options = schema.pop("enum", None)
    if not isinstance(options, list | tuple) or not options:
        return
    if [name for name in types if name != "null"] == ["array"] and not isinstance(options[0], list):
        # An enum on an array is a common slip for an enum on its items.
        items = schema.get("items")
        schema["items"] = {**(items if isinstance(items, dict) else {}), "enum": list(options)}
    else:
        schema["enum"] = [*options, None] if "null" in schema.get("type", ()) else list(options)


class Validator:
    """Holds one schema, and the budget that its references and patterns may spend on one call."""

    def __init__(self, schema: Schema) -> None:
        self.root: Schema = normalize(schema)
        self.skipped_pattern = False
        self._targets: dict[str, Any] = {}
        self._following: set[tuple[str, int]] = set()
        self._references_left = _MAX_REFERENCES
        self._pattern_seconds_left = 10 * _PATTERN_SECONDS

    def violations(self, instance: Any, schema: Any = None) -> list[Violation]:
        """Empty for more values than a check takes on: the caller reports those as unchecked."""
        if has_too_many_values(instance) or _is_plainly_valid(instance, self.root if schema is None else schema):
            return []
        token = _ACTIVE.set(self)
        try:
            errors = _Bounded(self.root if schema is None else schema).iter_errors(instance)
            return [violation for error in errors for violation in _explain(error)]
        except RecursionError:
            raise UnusableSchemaError("it refers to itself without end") from None
        except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise UnusableSchemaError(f"it is not valid JSON Schema ({error})") from None
        finally:
            _ACTIVE.reset(token)

    def follow(self, validator: Any, reference: Any, instance: Any) -> list[ValidationError]:
        step = (str(reference), id(instance))
        if step in self._following:
            raise UnusableSchemaError("it refers to itself without end")
        self._following.add(step)
        try:
            return list(validator.descend(instance, self.target(reference)))
        finally:
            self._following.remove(step)

    def target(self, reference: Any) -> Any:
        """What a local reference points to. Any other reference allows everything."""
        self._references_left -= 1
        if self._references_left < 0:
            raise UnusableSchemaError("its references multiply past the limit")
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            return {}
        if reference not in self._targets:
            node: Any = self.root
            try:
                for key in reference.split("/")[1:]:
                    name = unquote(key).replace("~1", "/").replace("~0", "~")
                    node = node[int(name) if isinstance(node, list) else name]
            except (LookupError, TypeError, ValueError):
                node = {}
            self._targets[reference] = normalize(node)
        return self._targets[reference]

    def matches(self, pattern: str, text: str) -> bool:
        """A pattern that is malformed or too slow counts as met."""
        # Counted repeats are unrolled when the pattern is compiled, where no time-out applies.
        repeats = math.prod(max(int(count), 1) for count in regex.findall(r"\)\{(\d+)", pattern))
        longest = max(map(int, regex.findall(r"\{(\d+)", pattern)), default=1)
        started = time.thread_time()
        try:
            if self._pattern_seconds_left > 0 and repeats * longest <= _MAX_REPEATS:
                return regex.search(pattern, text, timeout=_PATTERN_SECONDS) is not None
        except (regex.error, TimeoutError):
            pass
        finally:
            self._pattern_seconds_left -= time.thread_time() - started
        self.skipped_pattern = True
        return True


def _is_plainly_valid(value: Any, schema: Any) -> bool:
    """Most calls meet a schema of types and options alone, which takes a tenth of the library's time to see."""
    if not isinstance(schema, dict) or not _PLAIN_KEYWORDS.issuperset(schema):
        return False
    if "type" in schema and set(schema["type"]).isdisjoint(_TYPES_OF.get(type(value), ())):
        return False
    if "enum" in schema and not (isinstance(value, str) and value in schema["enum"]):
        return False
    if isinstance(value, dict):
        properties = schema.get("properties", {})
        is_complete = all(name in value for name in schema.get("required", ()))
        return is_complete and all(_is_plainly_valid(item, properties.get(name)) for name, item in value.items())
    return not isinstance(value, list) or all(_is_plainly_valid(item, schema.get("items")) for item in value)


_ACTIVE: ContextVar[Validator] = ContextVar("validator")


def _reference(validator: Any, reference: Any, instance: Any, _: Any) -> Iterator[ValidationError]:
    yield from _ACTIVE.get().follow(validator, reference, instance)


def _pattern(_: Any, pattern: Any, instance: Any, __: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not _ACTIVE.get().matches(pattern, instance):
        yield ValidationError(f"it does not match the pattern {pattern}")


def _multiple_of(validator: Any, step: Any, instance: Any, _: Any) -> Iterator[ValidationError]:
    """In decimal, since in binary 19.99 is no multiple of 0.01."""
    if validator.is_type(instance, "number") and Fraction(str(instance)) % Fraction(str(step)):
        yield ValidationError("it is not a multiple")


def _unique_items(_: Any, is_asked: Any, instance: Any, __: Any) -> Iterator[ValidationError]:
    """The library compares every pair of objects."""
    if is_asked and isinstance(instance, list):
        if len({json.dumps(item, sort_keys=True) for item in instance}) < len(instance):
            yield ValidationError("it repeats an item")


_KEYWORDS = {
    "$ref": _reference,
    "pattern": _pattern,
    "multipleOf": _multiple_of,
    "uniqueItems": _unique_items,
    # Tools' alternatives often overlap, and a model cannot mend a value that fits two of them.
    "oneOf": Draft202012Validator.VALIDATORS["anyOf"],
}
_Bounded = validators.extend(Draft202012Validator, _KEYWORDS)  # type: ignore[no-untyped-call]


def _explain(error: ValidationError) -> Iterator[Violation]:
    """Messages name the rule and leave out the value, which may be a secret."""
    path, keyword, expected = tuple(error.absolute_path), str(error.validator), error.validator_value
    if error.context:
        # Of several alternatives, explain the one that came closest.
        branches = [list(errors) for _, errors in groupby(error.context, key=lambda e: e.schema_path[0])]
        closest = min(
            branches, key=lambda errors: (any(e.validator == "type" and not e.path for e in errors), len(errors))
        )
        for inner in closest:
            yield from _explain(inner)
    elif keyword == "additionalProperties" and isinstance(error.instance, dict) and isinstance(error.schema, dict):
        for name in error.instance:
            if name not in error.schema.get("properties", {}):
                yield Violation((*path, name), keyword, "the tool has no such parameter")
    elif keyword == "type" and isinstance(expected, list):
        yield Violation(path, keyword, f"it must be of type {' or '.join(expected)}")
    elif error.validator is None:
        yield Violation(path, "false", "the schema allows no value here")
    elif keyword == "pattern":
        yield Violation(path, keyword, error.message)
    else:
        yield Violation(
            path,
            keyword,
            f"it breaks the schema's rule {keyword}: {json.dumps(expected, ensure_ascii=False, default=str)[:300]}",
        )
