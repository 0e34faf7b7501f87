"""Reads one tool call."""

import json
import math
from typing import Any

from askfirst.core.conversation import Call
from askfirst.core.limits import MAX_NESTING, MAX_TEXT_CHARACTERS, nests_too_deep
from askfirst.formats.plain import as_json, as_text, without_surrogates


def qualified(name: Any, namespace: Any) -> str:
    return f"{as_text(namespace)}.{as_text(name)}" if namespace else as_text(name)


def read_call(name: Any, arguments: Any, call_id: Any = None, namespace: Any = None) -> Call:
    """A model's faults, such as cut-off JSON, are recorded on the call and not raised."""
    parsed = _arguments(arguments)
    name, call_id = qualified(name or "", namespace), None if call_id is None else str(call_id)
    return Call(name, id=call_id, fault=parsed) if isinstance(parsed, str) else Call(name, parsed, call_id)


def _arguments(arguments: Any) -> dict[str, Any] | str:
    """The object, or why it cannot be read. The text shows when it needs no walk for depth or for surrogates."""
    too_deep = f"the arguments nest deeper than {MAX_NESTING} levels"
    try:
        text = arguments if isinstance(arguments, str) else as_json(arguments)
        if len(text) > MAX_TEXT_CHARACTERS:
            return f"the arguments are over the limit of {MAX_TEXT_CHARACTERS:,} characters"
        parsed = _DECODER.decode(text.strip() or "{}")
    except (ValueError, TypeError) as error:
        return f"the arguments are not valid JSON ({error})"
    except RecursionError:
        return too_deep
    if not isinstance(parsed, dict | None):
        return "the arguments must be a JSON object"
    if text.count("{") + text.count("[") > MAX_NESTING and nests_too_deep(parsed):
        return too_deep
    return dict(parsed or {} if text.isascii() and "\\u" not in text else without_surrogates(parsed or {}))


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)
