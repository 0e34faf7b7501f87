"""Loads all that a check could need. A server does this before it serves, since under load a file may not open."""

import pkgutil
from importlib import import_module

from askfirst import checker
from askfirst.checker.reader.model import load_reader
from askfirst.clarifier.clarifier import Clarifier, first_look, load
from askfirst.core import caches
from askfirst.formats.messages import read_conversation

_PROPERTIES = {"name": {"type": "string", "pattern": ".+"}, "day": {"type": "string", "format": "date"}}
_TOOLS = [{"name": "book_room", "input_schema": {"properties": _PROPERTIES, "required": ["name"]}}]
_CALL = {"role": "assistant", "tool_calls": [{"name": "book_room", "arguments": {"name": "Kim", "day": "2027-03-10"}}]}


def preload(clarifier: Clarifier) -> None:
    for module in pkgutil.walk_packages(checker.__path__, f"{checker.__name__}."):
        import_module(module.name)
    import_module("askfirst.clarifier.second_look")
    caches.load_tables()
    if clarifier.settings.encoder:
        load_reader()
    if not load(clarifier).uses_model:  # libraries load parts of themselves on first use
        first_look(clarifier, read_conversation([{"role": "user", "content": "Book a room."}, _CALL], _TOOLS), True)
