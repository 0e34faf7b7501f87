"""One step's tagged reply."""

import re
from dataclasses import dataclass, fields

from askfirst.llm.parsing import read_fields, read_object, without_thoughts

_SCORE = re.compile(r"\W{0,3}?(-?\d*\.?\d+)\s*(%)?")
_ASKING = re.compile(r"\W*(?:request.?clarification|clarif|ask\b)", re.IGNORECASE)
_THOUGHT_END = re.compile("</think>|<u_request>|<action>", re.IGNORECASE)
_LONGEST_THOUGHT = 1000


@dataclass(frozen=True, kw_only=True)
class Step:
    think: str = ""
    u_request: float | None = None
    """How much the user has left unsaid. None under the baselines, which do not estimate it."""
    u_request_explanation: str = ""
    action: str
    question: str = ""
    confidence: float
    """How likely the action is to be right, whatever the request."""
    explanation: str = ""

    @property
    def asks(self) -> bool:
        return _ASKING.match(self.action) is not None


def read_step(text: str, needs_u: bool) -> Step:
    """Raises `ValueError` where a score or the action is missing: they are never made up."""
    names = [field.name for field in fields(Step)]
    answer = without_thoughts(text) or text  # the think tag that was asked for may be left open
    found = read_fields(answer, names) or {key: str(value) for key, value in (read_object(answer) or {}).items()}
    if missing := [name for name in ("u_request" * needs_u, "action", "confidence") if name and name not in found]:
        raise ValueError(f"it lacks {', '.join(f'<{name}>' for name in missing)}")
    return Step(
        think=_thought(text),
        u_request=_score(found, "u_request") if needs_u else None,
        u_request_explanation=found.get("u_request_explanation", "") if needs_u else "",
        action=found["action"],
        question=found.get("question", ""),
        confidence=_score(found, "confidence"),
        explanation=found.get("explanation", ""),
    )


def step_schema(needs_u: bool) -> dict[str, object]:
    """The same fields as JSON, to which a server can hold a model that fails at tags."""
    score, words = {"type": "number", "minimum": 0, "maximum": 1}, {"type": "string", "maxLength": 120}
    request = {"u_request": score, "u_request_explanation": words} if needs_u else {}
    properties = {**request, "action": words, "confidence": score, "explanation": words}
    return {"type": "object", "properties": properties, "required": list(properties)}


def _thought(text: str) -> str:
    """Of a long one the end is kept, where it comes to a conclusion."""
    opened = re.split("<think>", text, maxsplit=1, flags=re.IGNORECASE)[-1]
    thought, *rest = _THOUGHT_END.split(opened, maxsplit=1)
    return thought.strip()[-_LONGEST_THOUGHT:] if rest else ""


def _score(found: dict[str, str], name: str) -> float:
    if not (number := _SCORE.match(found[name])):
        raise ValueError(f"<{name}> must hold a number from 0 to 1")
    return min(max(float(number[1]) / (100 if number[2] else 1), 0.0), 1.0)
