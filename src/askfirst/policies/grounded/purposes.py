"""What a tool is for, as stems."""

from askfirst.core import caches
from askfirst.core.conversation import Tool
from askfirst.grounding.languages import GLOSSED, Language
from askfirst.grounding.passage import read_stems
from askfirst.grounding.text import FILLER, words
from askfirst.grounding.transcript import Transcript


def purpose(tool: Tool, transcript: Transcript) -> frozenset[str]:
    """From its name and its description."""
    return _stems(tool.name, tool.description, transcript.language)


def named(tool: Tool, transcript: Transcript) -> frozenset[str]:
    return _stems(tool.name, "", transcript.language)


def verbs(tool: Tool, transcript: Transcript) -> frozenset[str]:
    """A name and a description mostly start with what the tool does."""
    return _stems("".join(words(tool.name)[:1]), tool.description.partition(" ")[0], transcript.language)


@caches.recent(2048)
def _stems(name: str, description: str, language: Language) -> frozenset[str]:
    spaced = " ".join(words(name)) if language in GLOSSED else name
    return (read_stems(spaced, language) | read_stems(description, language)) - FILLER
