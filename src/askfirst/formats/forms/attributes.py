"""Puts together what a span's flat attributes took apart."""

from typing import Any

from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_NESTING
from askfirst.formats.forms.shapes import Json, first, parsed

_SYSTEM_PROMPTS = ("gen_ai.system_instructions", "system_prompt")
_PART_TYPES = ("text", "input_text", "output_text", "tool_use", "tool_result", "image_url", "image", "thinking")
_PART_KEYS = {
    *("text", "toolUse", "toolResult", "reasoningContent", "image", "document", "cachePoint", "guardContent"),
    *("functionCall", "functionResponse", "function_call", "function_response"),
}


def under(attributes: Json, key: str) -> Any:
    """The attribute of this name or, failing that, all those below it: `a.0.b` gives `[{"b": ...}]` under `a`."""
    if key in attributes:
        return parsed(attributes[key])
    tree: Json = {}
    for name, value in attributes.items():
        if name.startswith(f"{key}."):
            *path, leaf = name.removeprefix(f"{key}.").split(".")
            branch = tree
            for step in path:
                if not isinstance(branch.get(step), dict):
                    branch[step] = {}
                branch = branch[step]
            branch.setdefault(leaf, value)
    return _with_lists(tree, key) if tree else None


def _with_lists(tree: Any, key: str) -> Any:
    if not isinstance(tree, dict):
        return tree
    if numbers := sorted(filter(str.isdecimal, tree), key=lambda number: (len(number), number)):
        if key.endswith(("prompt", "input_messages")) and numbers[0] != "0":
            raise InputError(f"{key} starts at {numbers[0]:.9}; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT to keep it whole")
        return [_with_lists(tree[number], number) for number in numbers]
    return {name: _with_lists(branch, name) for name, branch in tree.items()}


def flattened(value: Any, key: str = "") -> Json:
    """Attributes that an export has nested, under their dotted names again."""
    if not isinstance(value, dict | list):
        return {} if value is None else {key: value}
    branches = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for name, each in branches for k, v in flattened(each, f"{key}.{name}" if key else str(name)).items()}


def with_system_prompts(spans: list[tuple[Any, Any, Json]]) -> list[Json]:
    """The attributes of each span, given after its id and its parent's. Only an agent's span may hold its prompt."""
    by_id = {str(name): (str(parent), attributes) for name, parent, attributes in spans}

    def inherited(name: str, attributes: Json) -> Json:
        above = attributes
        for _ in range(MAX_NESTING):
            if above.keys() & _SYSTEM_PROMPTS or above.get("gen_ai.operation.name") == "invoke_agent":
                break
            name, above = by_id.get(name, ("", {}))
        return {key: above[key] for key in _SYSTEM_PROMPTS if key in above} | attributes

    is_needed = any(attributes.keys() & _SYSTEM_PROMPTS for *_, attributes in spans)
    return [inherited(str(parent), attributes) if is_needed else attributes for _, parent, attributes in spans]


def with_parts(message: Json) -> Json:
    """An attribute holds no list, so a message's parts come as JSON in its text."""
    parts = parsed(first(message, "content"))
    return {**message, "content": parts} if are_parts(parts) else message


def are_parts(given: Any) -> bool:
    return isinstance(given, list) and bool(given) and all(map(_is_part, given))


def _is_part(part: Any) -> bool:
    return isinstance(part, dict) and (
        part.get("type") in _PART_TYPES or (len(part) == 1 and part.keys() <= _PART_KEYS)
    )
