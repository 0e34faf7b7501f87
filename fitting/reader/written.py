"""Pairs from the model-written files, whose records hold talks that differ in what decides a claim."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from askfirst.core.conversation import Tool
from askfirst.formats.logs import read_strictly
from fitting.folds import is_held_out
from fitting.heads import DATA
from fitting.reader.pairs import Messages, Origin, Pair, leaf_of

_FOLDS = 12
"""These are the scarcest data, so fewer of their domains are held out."""
_ROLES = {"U": "user", "A": "assistant", "R": "tool", "S": "system"}
_DECIDING = re.compile("⟦(.*?)⟧")


def written_pairs(draw: random.Random) -> Iterator[Pair]:
    for path in sorted((DATA / "reader").glob("values-*.jsonl")):
        yield from (pair for record in read_strictly(path) for pair in _on_values(record, path, draw))
    for path in sorted((DATA / "reader").glob("actions-*.jsonl")):
        yield from (pair for record in read_strictly(path) for pair in _on_actions(record, path, draw))


def _on_values(record: dict[str, Any], path: Path, draw: random.Random) -> Iterator[Pair]:
    tool, values = Tool(record["tool"], record["about"]), record["values"]
    for language, talk, meant in record["talks"]:
        origin = Origin(path.stem, is_held_out(record["domain"], _FOLDS), language)
        messages, quotation = _read_talk(talk, record.get("result", ""))
        for number in range(len(values)) if meant is not None else [draw.randrange(len(values))]:
            leaf = leaf_of(record["parameter"], values[number], record["meaning"])
            yield origin.value(messages, tool, leaf, number == meant, quotation)


def _on_actions(record: dict[str, Any], path: Path, draw: random.Random) -> Iterator[Pair]:
    for language, talk, meant in record["talks"]:
        origin = Origin(path.stem, is_held_out(record["domain"], _FOLDS), language)
        messages, quotation = _read_talk(talk, "")
        for name, description in record["tools"].items():
            # Most talks are against the other tool, and the reader should not learn that "no" is the safe guess.
            if name == meant or draw.random() < (0.5 if meant else 0.7):
                yield origin.action(messages, Tool(name, description), record["arguments"], name == meant, quotation)


def _read_talk(talk: str, result: str) -> tuple[Messages, str]:
    """The messages, and the words that are marked as deciding."""
    turns = (turn.partition(": ") for turn in _DECIDING.sub(r"\1", talk).split(" | "))
    messages = [{"role": _ROLES[who], "content": str(result) if text == "*" else text} for who, _, text in turns]
    return messages, next(iter(_DECIDING.findall(talk)), "")
