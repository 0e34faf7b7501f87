"""What a tool is for, as stems. The same tools come with every check, so their stems are cached."""

from collections.abc import Iterator
from typing import Any

from askfirst.checker.effects.verbs import of_words
from askfirst.checker.lang import GLOSSED, Language
from askfirst.checker.lang.text import FILLER, stems, words
from askfirst.checker.parsing.passage import read_stems
from askfirst.checker.parsing.transcript import Transcript
from askfirst.core import caches
from askfirst.core.conversation import Tool


def purpose(tool: Tool, transcript: Transcript) -> frozenset[str]:
    """From its name and its description."""
    return _stems(tool.name, tool.description, transcript.language)


def named(tool: Tool, transcript: Transcript) -> frozenset[str]:
    return _stems(tool.name, "", transcript.language)


def verbs(tool: Tool, transcript: Transcript) -> frozenset[str]:
    """A name and a description mostly start with what the tool does."""
    return _stems(_first_word(tool.name), tool.description.partition(" ")[0], transcript.language)


def only_looks(tool: Tool) -> bool:
    return bool(tool.is_read_only) or of_words(tool.name, tool.description).reads


def vocabulary(tool: Tool, transcript: Transcript) -> frozenset[str]:
    """Its purpose, with the words of its parameters."""
    return _joined(purpose(tool, transcript), " ".join(_schema_texts(tool.parameters))[:2000])


@caches.recent(2048)
def _stems(name: str, description: str, language: Language) -> frozenset[str]:
    spaced = " ".join(words(name)) if language in GLOSSED else name
    return (read_stems(spaced, language) | read_stems(description, language)) - FILLER


@caches.recent(2048)
def _first_word(name: str) -> str:
    return "".join(words(name)[:1])


@caches.recent(512)
def _joined(aim: frozenset[str], parameters: str) -> frozenset[str]:
    return aim | stems(parameters) - FILLER


def _schema_texts(schema: Any) -> Iterator[str]:
    """Parameters' names and options, and how their descriptions start."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    for name, inner in properties.items() if isinstance(properties, dict) else ():
        yield str(name)
        if isinstance(inner, dict):
            yield f"{str(inner.get('description', ''))[:80]} {str(inner.get('enum', ''))[:200]}"
            yield from _schema_texts(inner.get("items", inner))
