"""`askfirst check`: judges the tool calls in logs."""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from askfirst.clarifier.clarifier import decide
from askfirst.cli.options import add_clarifier_options, make_clarifier
from askfirst.cli.terminal import report
from askfirst.core.errors import InputError

if TYPE_CHECKING:
    from askfirst.formats.logs import Entry


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "check",
        help="judge the tool calls in logs",
        description="Decides proceed, ask, retry or decline for the calls in each conversation's last message.",
        epilog="Exit status: 0 whatever was decided; 1 with --fail-on-stop; 2 when some input could not be read.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="JSON Lines or JSON, plain or gzip; - for standard input"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON line for each decision, and nothing else")
    parser.add_argument(
        "--all", action="store_true", help="audit every call, not just the last, and end with a summary"
    )
    parser.add_argument("--fail-on-stop", action="store_true", help="exit 1 if any call is stopped")
    add_clarifier_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from askfirst.cli.view import Summary, View

    clarifier, summary = make_clarifier(options), Summary()
    view = View(sys.stderr if options.json else sys.stdout)
    unreadable = 0
    # On a terminal the decisions themselves show progress.
    quiet = sys.stdout.isatty() or not sys.stderr.isatty()
    for entry in tqdm(_entries(options.files), unit=" conversations", delay=2, leave=False, disable=quiet):
        if isinstance(entry, InputError):
            report(entry)
            unreadable += 1
            continue
        if options.all and not any(message.calls for message in entry.conversation.messages):
            summary.without_calls += 1
        for conversation in entry.conversation.proposals() if options.all else [entry.conversation]:
            decision = decide(clarifier, conversation)
            summary.add(conversation, decision)
            place = {"message": conversation.messages[-1].position} if options.all else {}
            if options.json:
                print(json.dumps({"id": entry.id, **place, **decision.to_dict()}), flush=True)
            else:
                view.decision(f"{entry.id}, message {place['message']}" if place else entry.id, conversation, decision)
    if options.all or not options.json or summary.with_model:
        view.summary(summary, by_parameter=options.all)
    return 2 if unreadable else int(options.fail_on_stop and summary.stopped > 0)


def _entries(paths: list[str]) -> Iterator["Entry | InputError"]:
    from askfirst.formats.logs import read_log

    for path in paths:
        yield from read_log(path)
