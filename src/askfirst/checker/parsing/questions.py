"""A tool by which the agent puts a question to the user: what it asked, and where the answer stands in its result."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from askfirst.checker.lang import ENGLISH
from askfirst.checker.lang.text import Span, words
from askfirst.core import caches
from askfirst.core.conversation import Call

_ANSWER_KEY = re.compile(r"(?i)answer|respon|repl|select|choice|chosen|text|value|input|content|confirm|approv|accept")
_MARKED = re.compile(r'"="([^"]*)"|<answer>\s*(.*?)\s*</answer>', re.DOTALL)
_LABELLED = re.compile(r'(?i)(?:[\w ]{0,30}(?:answer|respon|repl)\w*: *"?)?(.*?)"?\s*', re.DOTALL)


@caches.recent(2048)
def is_a_question_tool(name: str) -> bool:
    return ENGLISH.cues["question_tool"].search(" ".join(words(name))) is not None


def question_in(call: Call) -> str:
    """With the options on offer, which come first so that the text ends by asking."""
    texts = [leaf for _, leaf in _leaves("", dict(call.arguments)) if isinstance(leaf, str)]
    return "\n".join(sorted(texts, key=lambda text: text.rstrip().endswith(("?", "？"))))


def answer_in(result: str) -> tuple[int, str]:
    """The user's own words, and their offset. What stands between several answers is blanked."""
    spans = sorted(_answers(result), key=lambda span: span.start)
    if not spans or ENGLISH.cues["no_answer"].search(result[:200].lower()):
        return 0, ""
    text, end = "", spans[0].start
    for span in spans:
        text, end = text + "\n" * (span.start - end) + result[span.start : span.end], span.end
    return spans[0].start, text.rstrip() if text.strip(" .\n") else ""


def _answers(result: str) -> Iterator[Span]:
    with suppress(ValueError, RecursionError):
        data, end = json.loads(result), 0
        for key, leaf in _leaves("", data):
            spellings = (json.dumps(leaf, ensure_ascii=is_escaped).strip('"') for is_escaped in (False, True))
            written = next((spelling for spelling in spellings if spelling in result[end:]), "")
            if written and leaf is not None and (not key or _ANSWER_KEY.search(key)):
                start = result.index(f'"{written}"' if isinstance(leaf, str) else written, end) + isinstance(leaf, str)
                yield Span(start, end := start + len(written))
        return
    for found in list(_MARKED.finditer(result)) or filter(None, [_LABELLED.fullmatch(result)]):
        yield Span(*found.span(found.lastindex or 0))


def _leaves(key: str, data: Any) -> Iterator[tuple[str, Any]]:
    """Under `answers`, the keys may be the questions."""
    if isinstance(data, dict):
        for name, inner in data.items():
            yield from _leaves(key if key == "answers" else name, inner)
    elif isinstance(data, list):
        for inner in data:
            yield from _leaves(key, inner)
    else:
        yield key, data
