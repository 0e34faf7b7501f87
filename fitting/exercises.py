"""Cases from model-written requests that settle an option or leave it open, and that a set of tools serves or not."""

import random
from collections.abc import Iterator
from typing import Any

from askfirst.formats.logs import read_strictly
from fitting.cases import Case, proposal
from fitting.heads import DATA

_OPTIONAL = 0.25
_UNLISTED = 0.15
"""The share of parameters whose options the schema does not list."""


def option_cases(draw: random.Random) -> Iterator[Case]:
    """The implied option and another; or, where the request leaves it open, a guess."""
    for line, row in enumerate(read_strictly(DATA / "options.jsonl")):
        name, options = row["parameter"], row["options"]
        is_flag, is_required = isinstance(options[0], bool), draw.random() > _OPTIONAL
        schema = {"type": "boolean" if is_flag else "string", "description": row["about"]}
        if not is_flag and draw.random() > _UNLISTED:
            schema["enum"] = options
        tools = [_tool(row["tool"], row["description"], name, schema, is_required)]
        for number, (_, text, meant) in enumerate(row["requests"]):
            other = draw.choice([option for option in options if option != meant])
            guessed = "ask" if meant is None and is_required else "retry"
            for value, action in ((other, guessed), *([] if meant is None else [(meant, "proceed")])):
                messages = [{"role": "user", "content": text}, proposal([(row["tool"], {name: value})])]
                yield Case("options", f"o{line}-{number}-{action}", messages, tools, action)


def toolset_cases(draw: random.Random) -> Iterator[Case]:
    """The tool that serves the request and another; or, where none does, any."""
    for line, row in enumerate(read_strictly(DATA / "toolsets.jsonl")):
        schema = {"type": "string", "description": row["about"]}
        tools = [_tool(name, about, row["parameter"], schema, True) for name, about in row["tools"].items()]
        for number, (_, text, meant) in enumerate(row["requests"]):
            other = draw.choice([name for name in row["tools"] if name != meant])
            for name, action in [(other, "decline")] if meant is None else [(other, "retry"), (meant, "proceed")]:
                messages = [{"role": "user", "content": text}, proposal([(name, {row["parameter"]: row["value"]})])]
                yield Case("toolsets", f"t{line}-{number}-{action}", messages, tools, action)


def _tool(name: str, description: str, parameter: str, schema: dict[str, Any], is_required: bool) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {parameter: schema}, "required": [parameter] * is_required}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}
