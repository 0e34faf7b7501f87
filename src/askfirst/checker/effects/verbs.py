"""A tool's effect by its own words. `words.toml` holds the lists."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from askfirst.checker.effects.model import WRITE, Effect
from askfirst.checker.lang.text import words
from askfirst.checker.parsing.questions import is_a_question_tool
from askfirst.core import caches

_SIGN_IN = re.compile(r"(?i:sign|log)[_-]?[iI]n(?![a-z])")
_WITH_AN_OBJECT = re.compile(r"(\w+?)s? (?:an?|the) ")
_SENTENCE_START = re.compile(r"(?:^|[.:]\s)\W*(?:(?:this \w+|use (?:this|it)(?: \w+)? to|an? \w+ (?:to|that)) )?(\w+)")


@caches.recent(2048)
def of_words(name: str, description: str) -> Effect:
    """A tool whose words do not tell is taken to write."""
    parts = words(_SIGN_IN.sub("login", name))
    if re.search(vocabulary()["aside"], " ".join(parts)) or is_a_question_tool(name):
        return Effect("read", is_aside=True)
    openers = (found[1] for found in _SENTENCE_START.finditer(description[:400].lower()))
    described = (of_verb(form) for word in openers for form in (word, word.removesuffix("s"), word.removesuffix("es")))
    if known := _of_sure_verb(parts) or next(filter(None, described), None):
        return known
    # "Track an order" shows that the verb of `track_order` is its first word, though no list has it.
    verb = _WITH_AN_OBJECT.match(description.lower())
    return WRITE if verb and parts[:1] == [verb[1]] else of_name(name) or WRITE


def of_name(name: str) -> Effect | None:
    parts = words(name[:200])
    if parts[1:] and parts[0] in listed("questions"):
        return Effect("read", parts[0])
    if parts[-1:] and parts[-1] in listed("answers"):
        return _of_sure_verb(parts) or Effect("read", parts[-1])
    return _of_sure_verb(parts) or next(filter(None, map(of_verb, parts)), None)


def _of_sure_verb(parts: list[str]) -> Effect | None:
    """The first word that can only be a verb: the "order" of `order_status` is none."""
    for at, word in enumerate(parts):
        if word in listed("also_nouns") or not (effect := of_verb(word)):
            continue
        if {"and", "or"}.intersection(parts[at + 1 : at + 2]):
            return max(effect, _of_sure_verb(parts[at + 1 :]) or effect, key=lambda each: each.rank)
        made = of_verb(parts[-1]) if word in listed("light") else None  # as in `create_refund`
        return made if made and made.verb != "message" and (made.is_final or made.reads) else effect
    return None


def of_verb(word: str) -> Effect | None:
    return _effects().get(word)


@cache
def _effects() -> dict[str, Effect]:
    final = {verb: Effect("final", verb, deed) for deed, own in vocabulary()["final"].items() for verb in own.split()}
    writing = {verb: Effect("write", verb) for verb in listed("write") | listed("light")}
    return {verb: Effect("read", verb) for verb in listed("read")} | writing | final


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(vocabulary()[name].split())


@caches.table()
def vocabulary() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
