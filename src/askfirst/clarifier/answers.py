"""What a model answers in a second look."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ValidationError

from askfirst.formats.plain import as_text
from askfirst.llm.forms import AsWord, Text
from askfirst.llm.parsing import without_thoughts


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []


def _as_count(value: Any) -> Any:
    return value if str(value).isdecimal() else None


class Answer(BaseModel):
    doubt: int
    why: Text = ""
    verdict: Annotated[Literal["supported", "chosen", "wrong", "ask", "decline"], AsWord]
    quotes: Annotated[list[Text], BeforeValidator(_as_list)] = []


class Answers(BaseModel):
    answers: Annotated[list[Answer], BeforeValidator(_as_list)] = []
    say: Text = ""
    asked_before: Annotated[int | None, BeforeValidator(_as_count)] = None


def read_answers(text: str) -> Answers | None:
    """Through thoughts and code fences. Nothing is repaired, since half an answer could clear a call."""
    text = without_thoughts(as_text(text))
    try:
        answers = Answers.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return None
    return answers if answers.answers or answers.say else None
