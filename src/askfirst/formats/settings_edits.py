"""Writes into `askfirst.toml`. All else stays as it is: comments, order, line ends, encoding and permissions."""

import json
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from askfirst.core.errors import InputError
from askfirst.formats.files import replacing
from askfirst.formats.settings import FORMAT_VERSION, load_toml

Keys = tuple[str, ...]


def write_threshold(path: Path, threshold: float, calibrated_for: str, remark: str) -> None:
    head, tables = _split_at_tables(text_of(path))
    document = tomlkit.parse(head)
    document["threshold"] = threshold
    document["calibrated_for"] = tomlkit.string(calibrated_for).comment(remark)
    write_text(path, document.as_string() + tables, f"the threshold of {threshold}")


def text_of(path: Path) -> str:
    return load_toml(path)[0].replace("\r\n", "\n") if path.exists() else f"version = {FORMAT_VERSION}\n"


def write_text(path: Path, text: str, what: str) -> None:
    try:
        old = path.read_bytes() if path.exists() else b""
        encoding = json.detect_encoding(old)
        with replacing(path) as draft:
            draft.write_text(text, encoding, newline="\r\n" if "\r\n" in old.decode(encoding) else "\n")
    except OSError as error:
        raise InputError(f"{path}: cannot write {what}: {error.strerror}") from None


def with_values(text: str, values: Iterable[tuple[Keys, Any]]) -> str:
    """Each value is set under its keys, in the first way that reads back as just that change."""
    for keys, value in values:
        wanted = tomllib.loads(text)
        reduce(lambda table, key: table.setdefault(key, {}), keys[:-1], wanted)[keys[-1]] = value
        if (edited := next((each for each in _ways(text, keys, value) if _reads_as(each, wanted)), None)) is None:
            raise InputError(f"the settings file's layout has no place for {_dotted(keys)}; add it by hand")
        text = edited
    return text


def _ways(text: str, keys: Keys, value: Any) -> Iterator[str]:
    """tomlkit comes last, since it puts a new key below the comment that opens the next table."""
    lines, line = _lines(text), f"{_dotted(keys[-1:])} = {tomlkit.item(value).as_string()}\n"
    yield "".join(lines) + "\n" * bool(text.strip()) + f"[{_dotted(keys[:-1])}]\n{line}"
    for at in (at for at, each in enumerate(lines, start=1) if each.lstrip().startswith("[") and keys[-2] in each):
        yield "".join((*lines[:at], line, *lines[at:]))
    with suppress(TOMLKitError):
        table: Any = tomlkit.parse(text)
        document, depth = table, 0
        while depth < len(keys) - 1 and keys[depth] in table:
            table, depth = table[keys[depth]], depth + 1
        if isinstance(old := table.get(keys[depth]), list):  # extended in place, to keep the comments inside it
            old.extend(each for each in value if each not in old)
        else:
            table[keys[depth]] = reduce(_inline, reversed(keys[depth + 1 :]), value)
        yield document.as_string()


def _inline(value: Any, key: str) -> Any:
    table = tomlkit.inline_table()
    table[key] = value
    return table


def _reads_as(text: str, wanted: dict[str, Any]) -> bool:
    try:
        return tomllib.loads(text) == wanted
    except tomllib.TOMLDecodeError:
        return False


def _dotted(keys: Keys) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in keys)


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _split_at_tables(text: str) -> tuple[str, str]:
    """Given the whole, tomlkit would put a new key between the first table and the comment above it."""
    lines = _lines(text)
    for end in (at for at, line in enumerate(lines) if line.lstrip().startswith("[")):
        with suppress(tomllib.TOMLDecodeError):  # it may be a line of a long string
            tomllib.loads("".join(lines[:end]))
            while end and lines[end - 1].lstrip().startswith("#"):
                end -= 1
            while end and lines[end - 1].isspace():
                end -= 1
            return "".join(lines[:end]), "".join(lines[end:])
    return "".join(lines), ""
