"""The phrases for each language, and the test that a team's own must pass."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from string import Formatter
from typing import Any

from askfirst.core import caches
from askfirst.core.errors import InputError

LANGUAGES = ("en", "de", "es", "fr", "pt", "ru", "ja", "ko", "zh")


@caches.table(LANGUAGES)
def templates(language: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("phrases", f"{language}.toml").read_text("utf-8"))


def require_phrases(wording: Any) -> None:
    if not isinstance(wording, Mapping) or not all(isinstance(each, Mapping) for each in wording.values()):
        raise InputError("wording must map each language to its phrases")
    for language, phrases in wording.items():
        if language not in LANGUAGES:
            raise InputError(f"wording is for one of {', '.join(LANGUAGES)}, not {language!r}")
        known = templates("en")["phrases"]
        for name, phrase in phrases.items():
            if name not in known:
                raise InputError(f"wording has no phrase {name!r}; there are {', '.join(known)}")
            allowed = fields_of(known[name]) or set()
            if not isinstance(phrase, str) or not phrase or (own := fields_of(phrase)) is None or own - allowed:
                usable = " and ".join(f"{{{field}}}" for field in sorted(allowed)) or "no {field}"
                raise InputError(f"wording of {name!r} must be text, and may hold {usable}")


def fields_of(phrase: str) -> set[str] | None:
    """None where the braces do not match."""
    try:
        parts = list(Formatter().parse(phrase))
    except ValueError:
        return None
    return {f"{name}{spec}{conversion or ''}" for _, name, spec, conversion in parts if name is not None}
