"""The effect of a patch, given as one operation on a file or as text that may hold several."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from askfirst.checker.effects.model import Effect
from askfirst.checker.effects.shell import of_command

_HEADING = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+?)\s*$", re.MULTILINE)
_OPERATIONS = {"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}


def of_patch(arguments: Mapping[str, Any]) -> Effect | None:
    """To delete a file is to run `rm` on it, unless the same patch writes it anew."""
    changes = [found for text in arguments.values() if isinstance(text, str) for found in _HEADING.findall(text)]
    if kind := _OPERATIONS.get(str(arguments.get("operation"))):
        changes = [(kind, str(arguments.get("path")))]
    added = {path for kind, path in changes if kind == "Add"}
    if deleted := [path for kind, path in changes if kind == "Delete" and path not in added]:
        return of_command(shlex.join(["rm", *deleted]))
    return Effect("write", "patch") if changes else None
