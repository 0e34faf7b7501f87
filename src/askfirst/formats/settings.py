"""Reads `askfirst.toml`."""

import json
import os
import re
import tomllib
from dataclasses import fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from askfirst.core.errors import InputError
from askfirst.core.settings import ParameterRule, Settings, ToolRule

FORMAT_VERSION = 1
MAX_BYTES = 1_000_000
_PLACES = ("encoder", "cache", "log")
_UNIONS = {
    "now": "a date such as 2027-03-10 or 2027-03-10T09:30:00",
    "encoder": "true, false or a folder",
    "cache": "the name of a folder",
    "log": "the name of a file",
}


def read_settings(path: Path) -> Settings:
    import pydantic

    text, table = load_toml(path)

    def fault(keys: tuple[Any, ...], cause: str) -> InputError:
        return InputError(f"{path}:{_line_of(text, keys)}: {cause}")

    if (version := table.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise fault(("version",), f"this askfirst reads settings of version {FORMAT_VERSION}, not {version!r}")
    if isinstance(table.get("now"), int | float):  # pydantic would read 20270310 as seconds since 1970
        raise fault(("now",), f"now: must be {_UNIONS['now']}")
    try:
        settings = pydantic.TypeAdapter(Settings).validate_python(table, extra="forbid")
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        keys, cause = first["loc"], first["msg"].removeprefix("Value error, ")
        if first["type"] == "value_error":
            raise fault((*keys, cause.split()[0]), cause) from None
        if first["type"] == "unexpected_keyword_argument":
            known = [field.name for kind in (Settings, ToolRule, ParameterRule) for field in fields(kind)]
            close = [name for name in get_close_matches(str(keys[-1]), known, 1) if name != keys[-1]]
            cause = "no such setting here" + (f"; did you mean {close[0]}?" if close else "")
            if len(keys) > 2 and isinstance(first["input"], dict):
                cause += f'; a name with dots needs quotes: "{keys[-2]}.{keys[-1]}"'
        elif keys[0] in _UNIONS:
            keys, cause = keys[:1], f"must be {_UNIONS[str(keys[0])]}"
        elif first["type"] in ("dataclass_type", "dict_type"):
            cause = "must be a table"
        elif first["type"] == "tuple_type":
            cause = "must be a list, in square brackets"
        raise fault(keys, f"{'.'.join(map(str, keys))}: {cause}") from None
    places = {name: place for name in _PLACES if isinstance(place := getattr(settings, name), str | Path)}
    # Unlike Path.expanduser, this does not raise for an unknown user.
    beside: dict[str, Any] = {name: path.parent / os.path.expanduser(place) for name, place in places.items()}  # noqa: PTH111
    return replace(settings, **beside)


def load_toml(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise InputError(f"the file is over the limit of {MAX_BYTES:,} bytes")
        text = raw.decode(json.detect_encoding(raw))
        return text, tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"\(at line (\d+)", str(error))
        line = int(found[1]) if found else text.rstrip().count("\n") + 1
        raise InputError(f"{path}:{line}: not valid TOML: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def _line_of(text: str, keys: tuple[Any, ...]) -> int:
    """tomllib keeps no positions, so follow the keys down the text."""
    bare = re.sub(r"(?m)^\s*#.*", lambda comment: re.sub(r"[^\n]", " ", comment[0]), text)
    offset = 0
    for key in keys:
        if found := re.compile(rf"(?<![\w-]){re.escape(str(key))}[\"']?\s*[.=\]]").search(bare, offset):
            offset = found.start()
    return text.count("\n", 0, offset) + 1
