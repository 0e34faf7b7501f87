"""Field types that forgive a model's spelling, and refuse what would have to be guessed."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, WithJsonSchema


def _word(value: Any) -> Any:
    return re.sub(r"[\s-]+", "_", value.strip(" .\"'").lower()) if isinstance(value, str) else value


def _text(value: Any) -> str:
    text = "" if value is None else ", ".join(map(str, value)) if isinstance(value, list) else str(value).strip()
    return "" if text.lower() in ("none", "null", "n/a", "unknown", "...") else text


def _move(value: Any) -> Any:
    synonyms = {"clarify": "ask", "question": "ask", "proceed": "answer", "act": "answer", "call": "answer"}
    return synonyms.get(word, word) if isinstance(word := _word(value), str) else word


AsWord = BeforeValidator(_word)
# The bound goes only to the server, where it keeps a small model from rambling until it is cut off.
Text = Annotated[str, BeforeValidator(_text), WithJsonSchema({"type": "string", "maxLength": 400})]
Move = Annotated[Literal["ask", "answer"], BeforeValidator(_move)]
