"""Finds the secrets of a record: in its fields, in its calls by their schemas, and in what was said."""

import hashlib
import json
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from cachetools import LRUCache, cached

from askfirst.checker.schema.leaves import Leaf, walk
from askfirst.checker.schema.stand_ins import is_blatant, is_non_answer
from askfirst.checker.schema.validation import UnusableSchemaError, Validator
from askfirst.core import caches
from askfirst.core.conversation import Call, Message, Tool
from askfirst.formats.plain import as_json
from askfirst.journal import content
from askfirst.journal.labels import CODE, KEY, PASSWORD, holds_secrets, is_secret_field, is_secret_name
from askfirst.journal.spoken import SPOKEN_DIGITS
from askfirst.journal.stand_ins import core_of

JSON_TEXT = re.compile(r'\s*[\[{]\s*["\[{]')
_MEDIA = re.compile(r"data:[\w/+.-]*;base64,|[A-Za-z0-9+/_-]{10000}")
_SCHEME = re.compile(r"(?i)^(?:bearer|basic|token|bot|api-?key) +")
_MAY_BE_MARKED = re.compile(rf"(?i)writeOnly|{PASSWORD}|{KEY}|\b(?:{CODE})\b")
_ENDS_IN_PASSWORD = re.compile(rf"(?i)(?:{PASSWORD})$")
_GAP = re.compile(r"\$\{?[A-Z_]+\}?|\{\{.*\}\}|(?i:x+|\*+|•+|\.+|n/a)|(?:new|old|current|user)_password")
_NO_VALUES = frozenset("none null true false unknown tbd todo string required redacted hidden include omit".split())
_SHORTEST = 3
_KEPT_CHARACTERS = 16_000_000


class Secret(NamedTuple):
    text: str
    field: str = ""
    """The name of the field whose value it is."""
    pattern: str = ""
    """What that field's schema asks of it."""


@dataclass(frozen=True)
class Survey:
    """Of one message, tool or system prompt."""

    secrets: tuple[Secret, ...]
    core: str
    """The letters and digits of all its text, which tell at once whether it may hold another's secret."""
    has_spoken_digits: bool
    options: frozenset[str]
    """The cores of what its enums allow."""
    takes_a_password: bool


_surveys: LRUCache[bytes, Survey] = LRUCache(
    _KEPT_CHARACTERS, lambda each: len(each.core) + 500 * (1 + len(each.secrets))
)
caches.on_forgetting(_surveys.clear)


def _digest(item: Any) -> bytes:
    return hashlib.blake2b(as_json(item).encode("utf-8", "surrogatepass"), digest_size=16).digest()


@cached(_surveys, _digest, threading.Lock())
def survey(item: Any) -> Survey:
    found: list[Secret] = []
    texts, options, takes_a_password = [], set(), False
    for text, name, is_secret in leaves(json.loads(as_json(item))):
        texts.append(text)
        options |= {core_of(text)} if name in ("enum", "const") else set()
        takes_a_password |= name in ("", "format") and _ENDS_IN_PASSWORD.search(text[-20:]) is not None
        found += _of_field(text, name) if is_secret else ()
        found += (Secret(each, name if each == text else "") for each in content.in_any_text(text))
    whole = "\n".join(texts)
    secrets = tuple(dict.fromkeys(secret for secret in found if _is_a_value(secret.text)))
    return Survey(
        secrets, core_of(whole), SPOKEN_DIGITS.search(whole) is not None, frozenset(options), takes_a_password
    )


def in_words(message: Message, question: str, may_sign_in: bool) -> list[Secret]:
    """`question` is what the assistant said last."""
    if message.role == "tool" or not message.text:
        return []
    found = [*_in_speech(message.text, message.role == "user")]
    if message.role == "user":
        found += (*content.in_answer(question, message.text), *content.in_request(message.text, may_sign_in))
    return [Secret(text) for text in found if _is_a_value(text)]


@caches.recent(4096)
def _in_short_speech(text: str) -> tuple[str, ...]:
    return tuple(content.in_speech(text))


def _in_speech(text: str, is_the_users: bool) -> Iterator[str]:
    """Others speak of passwords far more often than they give one, so from them plain words do not count."""
    found = _in_short_speech(text) if len(text) < 2000 else content.in_speech(text)
    return (each for each in found if is_the_users or not each.replace(" ", "").isalpha())


def marks_secrets(tool: Tool) -> bool:
    """Whether its schema is worth following."""
    return _MAY_BE_MARKED.search(as_json(tool.parameters)) is not None


def in_call(call: Call, tool: Tool) -> Iterator[Secret]:
    """The values that the schema shows to be secret, with the pattern that each must keep."""
    with suppress(UnusableSchemaError):
        for leaf in walk(call.arguments, Validator(tool.parameters)):
            is_marked = leaf.schema.get("format") == "password" or leaf.schema.get("writeOnly") is True
            is_described = not leaf.options and is_secret_name(re.split(r" (?:for|of|to|on|used) ", leaf.summary)[0])
            pattern = given if isinstance(given := leaf.schema.get("pattern"), str) else ""
            is_secret = is_marked or is_described or (pattern and is_secret_name(leaf.name))
            if type(leaf.value) in (str, int) and is_secret and _is_a_value(leaf.text):
                found = (
                    [Secret(_SCHEME.sub("", leaf.text), leaf.name)] if is_marked else _of_field(leaf.text, leaf.name)
                )
                yield from (each._replace(pattern=pattern) for each in found)


def leaves(value: Any, name: str = "", holder: str = "", depth: int = 0) -> Iterator[tuple[str, str, bool]]:
    """Each text, with the name of its field and whether that makes it a secret. JSON within a text is entered."""
    if isinstance(value, str) and JSON_TEXT.match(value):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict | list) and depth > 200:
        yield as_json(value), name, False
    elif isinstance(value, dict):
        # In a schema, `password` names a parameter, and what is under it describes that.
        holder = name if name == "properties" or (holder != "properties" and holds_secrets(name)) else holder
        label = value.get("name", value.get("key"))
        for key, item in value.items():
            yield key, "", False
            is_labelled = key == "value" and isinstance(label, str) and is_secret_name(label)
            is_labelled |= key in ("number", "code") and not isinstance(item, dict) and is_secret_name(f"{name} {key}")
            yield from leaves(item, key, "secrets" if is_labelled else holder, depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, name, holder, depth + 1)
    elif type(value) is int or (isinstance(value, str) and not _MEDIA.match(value)):
        yield str(value), name, is_secret_field(name, holder)


def _of_field(text: str, name: str) -> list[Secret]:
    if name.lower().endswith("cookie"):
        return [Secret(each) for each in re.findall(r"=([^;\s]{8,})", text)] or [Secret(text, name)]
    is_a_symbol = name.lower().endswith("token") and len(text) < 8 and text.isupper()  # such as a currency's
    return [] if is_a_symbol or "PRIVATE KEY--" in text else [Secret(_SCHEME.sub("", text.strip()), name)]


def _is_a_value(text: str) -> bool:
    """A placeholder is no secret, and the check must still see it for what it is."""
    leaf = Leaf((), text, {}, is_required=True)
    is_a_gap = _GAP.fullmatch(text) or text.lower() in _NO_VALUES
    return len(text) >= _SHORTEST and not (
        is_a_gap or is_non_answer(leaf) or (is_blatant(leaf) and text.isascii() and not any(map(str.isdigit, text)))
    )
