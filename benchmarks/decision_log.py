"""Logs labelled cases, and counts the replays that masking changed. Also weighs the log of a whole conversation."""

import argparse
import json
import random
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from askfirst import Clarifier, Decision, InputError
from askfirst.clarifier.clarifier import decide
from askfirst.formats.logs import read_log, read_strictly
from askfirst.formats.messages import read_record
from askfirst.journal import Journal
from askfirst.journal.masking import mask

Json = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="cases in OpenAI's chat form")
    parser.add_argument("--pins", action="store_true", help="have the user give a PIN that equals a number in the call")
    parser.add_argument("--session", type=Path, help="one conversation, to be logged at each of its calls")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(options.files):
            cases = _with_pins(read_strictly(path)) if options.pins else read_strictly(path)
            print(path.name, _replayed(list(cases), Path(folder, str(number))), flush=True)
        if options.session:
            print(options.session.name, _weighed(next(read_strictly(options.session)), Path(folder, "session")))


def _with_pins(cases: Iterator[Json]) -> Iterator[Json]:
    chance = random.Random(0)
    for case in cases:
        arguments = " ".join(call["function"]["arguments"] for call in case["messages"][-1].get("tool_calls") or ())
        first: Json = next((each for each in case["messages"] if each["role"] == "user"), {})
        if (numbers := re.findall(r"(?<!\d)\d{4,6}(?!\d)", arguments)) and isinstance(first.get("content"), str):
            first["content"] = f"My PIN is {chance.choice(numbers)}. {first['content']}"
            yield case


def _replayed(cases: list[Json], log: Path) -> str:
    clarifier, journal = Clarifier(), Journal(log)
    masked = [case for case in cases if mask(case, {})[0]["messages"] != case["messages"]]
    decisions = [decide(clarifier, read_record(case)) for case in masked]
    for case, decision in zip(masked, decisions, strict=True):
        journal.write(case, decision)
    changed = []
    for case, before, entry in zip(masked, decisions, read_log(str(log)), strict=False):
        if isinstance(entry, InputError):
            raise entry
        after = decide(clarifier, entry.conversation)
        if (before.action, before.missing) != (after.action, after.missing):
            changed.append(f"\n  {case.get('id')}: {before.action} became {after.action}")
    return f"{len(cases):,} cases, {len(masked):,} with a secret, {len(changed):,} replays changed{''.join(changed)}"


def _weighed(record: Json, log: Path) -> str:
    journal, messages, started = Journal(log), record["messages"], time.process_time()
    ends = [end for end, message in enumerate(messages, start=1) if message.get("tool_calls")]
    for end in ends:
        journal.write(record | {"messages": messages[:end]}, Decision(action="proceed"))
    each = (time.process_time() - started) / len(ends)
    sizes = f"{len(json.dumps(record)) / 1e6:.1f} MB of conversation, {log.stat().st_size / 1e6:.1f} MB of log"
    return f"{len(ends):,} lines, {sizes}, {each * 1000:.0f} ms a line"


if __name__ == "__main__":
    main()
