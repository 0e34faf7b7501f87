"""Signals of whether a tool suits the request at all."""

import math
import re
from collections.abc import Iterator
from typing import Any

from askfirst.core.conversation import Tool
from askfirst.grounding.arguments import Argument
from askfirst.grounding.encoder import Encoder
from askfirst.grounding.matchers.base import Signals
from askfirst.grounding.text import fold, is_foreign, stems, words
from askfirst.grounding.transcript import Transcript

_EMPTY_VERBS = stems(
    "get find retrieve fetch return provide give tell show help know use specified given based function tool"
    " api information"
)
_CODE_LIKE = re.compile(r"\w*\d[\w.-]*|\w+_\w+")


def purpose(tool: Tool) -> frozenset[str]:
    return stems(f"{tool.name} {tool.description[:400]}") - _EMPTY_VERBS


def better_tool(tool: Tool, tools: tuple[Tool, ...], transcript: Transcript) -> tuple[Tool | None, float]:
    """The other tool whose words best match the request, and by how much it leads."""
    asked = _asked(transcript)

    def score(candidate: Tool) -> float:
        name = stems(candidate.name) - _EMPTY_VERBS
        return (len(asked & purpose(candidate)) + len(asked & name)) / math.sqrt(len(asked) + 2)

    best = max((other for other in tools[:256] if other.name != tool.name), key=score, default=None)
    return best, (score(best) - score(tool) if best else 0.0)


def is_readable(tool: Tool, transcript: Transcript) -> bool:
    """Fit is judged in English only, and not where the request may lie in an attachment."""
    return not (transcript.is_foreign or transcript.has_attachment or is_foreign(fold(tool.description)))


def passes_request_on(arguments: list[Argument], transcript: Transcript) -> bool:
    """A search, a query or a command written from the request: such tools are made to fit nearly anything."""
    needed = [argument.matcher for argument in arguments if argument.leaf.is_required]
    asked = _asked(transcript)
    return all(m.kind == "text" for m in needed) and any(stems(m.text[:2000]) & asked for m in needed)


def takes_up_result(arguments: list[Argument], transcript: Transcript) -> bool:
    """Every value was in a result that the assistant has just put to the user: the request lies further back."""
    listing = transcript.users[-1].prompt
    if not arguments or not listing or not transcript.results:
        return False
    return all(a.matcher.cite([listing]) and a.matcher.cite(transcript.results[-1:]) for a in arguments)


def word_signals(tool: Tool, arguments: list[Argument], lead: float, transcript: Transcript) -> Signals:
    asked, aim = _asked(transcript), purpose(tool)
    name = stems(tool.name) - _EMPTY_VERBS
    passed = frozenset().union(
        *(stems(a.matcher.text[:500]).union(*(stems(c.text) for c in a.said[-2:])) for a in arguments)
    )
    vocabulary = aim | stems(" ".join(_schema_texts(tool.parameters))[:4000])
    facts = [
        argument
        for argument in arguments
        if argument.matcher.text and argument.matcher.kind not in ("text", "flag", "setting")
    ]
    codes = {code for user in transcript.request[-1:] for code in _CODE_LIKE.findall(user.passage.folded[:2000])}
    return {
        "name_said": _share(name, asked),
        "purpose_said": min(len(aim & asked), 3) / 3,
        "parameters_said": min(len((asked - passed) & (vocabulary - aim)), 3) / 3,
        "request_used": _share(asked, vocabulary | passed),
        "values_said": sum(map(_has_counterpart, facts)) / len(facts) if facts else 0.0,
        "details_dropped": sum(not stems(code) & passed for code in codes) / len(codes) if codes else 0.0,
        "better_tool": min(max(lead, 0.0), 1.0),
        "underway": float(bool(transcript.results)),
    }


def meaning_signals(tool: Tool, transcript: Transcript, encoder: Encoder) -> Signals:
    offer = encoder.embed(f"{' '.join(words(tool.name)[-6:])}: {' '.join(tool.description.split()[:28])}")[0]
    request = transcript.request
    return {"similarity": max(float(encoder.embed(user.message.text)[0] @ offer) for user in {request[0], request[-1]})}


def _has_counterpart(argument: Argument) -> bool:
    """The user gave such a value, whether or not the model got it right."""
    is_typed = argument.matcher.kind in ("date", "time", "code", "choice")
    return bool(argument.said) or (is_typed and any(argument.rivals(argument.transcript.request)))


def _asked(transcript: Transcript) -> frozenset[str]:
    """The user's words for the task in hand, with the assistant's that they answer."""
    sources = [source for user in transcript.request for source in (user.prompt, user) if source]
    return frozenset().union(*(source.passage.stems for source in sources)) - _EMPTY_VERBS


def _share(part: frozenset[str], among: frozenset[str]) -> float:
    return len(part & among) / len(part) if part else 0.0


def _schema_texts(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        for key, item in schema.items():
            if key == "properties" and isinstance(item, dict):
                yield from map(str, item)
            if key in ("description", "enum") and isinstance(item, str | list):
                yield str(item)[:300]
            else:
                yield from _schema_texts(item)
