"""`askfirst check`: judges the tool calls in logs."""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from askfirst.clarifier.clarifier import Clarifier, decide, take_over_name_warnings
from askfirst.cli.options import add_clarifier_options, make_clarifier
from askfirst.cli.terminal import report
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.formats.journal import is_decision

if TYPE_CHECKING:
    from askfirst.cli.summary import Summary
    from askfirst.formats.logs import Entry


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "check",
        help="judge the tool calls in logs",
        description="Decides proceed, ask, retry or decline. It judges the calls or the request that a conversation"
        " ends with, and every call of a finished transcript.",
        epilog="Exit status: 0 whatever was decided; 1 with --fail-on-stop; 2 when some input could not be read.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="JSON Lines or JSON, plain or gzip; - for standard input"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON line for each decision, and nothing else")
    parser.add_argument(
        "--all", action="store_true", help="judge every call however a conversation ends, and sum up by parameter"
    )
    parser.add_argument(
        "--fail-on-stop",
        action="store_true",
        help="exit 1 if a call is stopped or cannot be checked, or if none is checked",
    )
    add_clarifier_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from askfirst.cli.summary import Summary
    from askfirst.cli.view import View

    clarifier, summary = make_clarifier(options), Summary()
    names = take_over_name_warnings(clarifier)
    view = View(sys.stderr if options.json else sys.stdout)
    unreadable = 0
    # On a terminal the decisions themselves show progress.
    quiet = sys.stdout.isatty() or not sys.stderr.isatty()
    for entry in tqdm(_entries(options.files), unit=" conversations", delay=2, leave=False, disable=quiet):
        if isinstance(entry, InputError):
            report(entry)
            unreadable += 1
            continue
        names.see(entry.conversation)
        for message, conversation, decision in _decisions(clarifier, entry, options.all, summary):
            if options.json:
                place = {} if message is None else {"message": message}
                print(json.dumps({"id": entry.id, **place, **decision.to_dict()}), flush=True)
            else:
                view.decision(entry.id if message is None else f"{entry.id}, message {message}", conversation, decision)
    if not options.json or options.all or options.fail_on_stop or summary.with_model:
        for part in summary.shown(by_parameter=options.all):
            view.write(part)
    for warning in names.unmatched():
        report(warning)
    if failure := options.fail_on_stop and summary.failure:
        report(f"--fail-on-stop: {failure}")
    return 2 if unreadable else int(bool(failure))


def _decisions(
    clarifier: Clarifier, entry: "Entry", is_audit: bool, summary: "Summary"
) -> Iterator[tuple[int | None, Conversation, Decision]]:
    """Each with its message's index, where a record can give several. They are counted on the way."""
    from askfirst.formats.forms.steps import Step

    whole, is_logged = entry.conversation, is_decision(entry.record)
    # In a trace or a session, earlier calls have records of their own.
    batches = whole.messages[-1:] if isinstance(whole, Step) else whole.messages
    calls = sum(len(message.calls) for message in batches)
    is_finished = not whole.calls and whole.messages[-1].role != "user"
    if is_logged:
        decision = _unchecked_reply(entry) or decide(clarifier, whole)
        summary.add(whole, decision)
        yield whole.messages[-1].position if is_audit else None, whole, decision
    elif is_audit or (is_finished and calls):
        summary.without_calls += not calls
        for conversation in whole.proposals():
            summary.add(conversation, decision := decide(clarifier, conversation))
            yield conversation.messages[-1].position, conversation, decision
    else:
        decision = decide(clarifier, whole)
        if is_finished and not decision.checked:
            summary.without_calls += 1
        else:
            summary.add(whole, decision)
        summary.earlier_calls += calls - len(whole.calls)
        yield None, whole, decision


def _unchecked_reply(entry: "Entry") -> Decision | None:
    """Where the log lacks the reply, judging the request in its place would make it look checked."""
    from askfirst.formats.labels import lacks_its_conversation

    if lacks_its_conversation(entry):
        return Decision(action="proceed", checked=False, reason="the MCP host passed no conversation to replay")
    logged = entry.record["decision"]
    if entry.conversation.calls or logged.get("checked", True):
        return None
    return Decision(action="proceed", checked=False, reason=str(logged.get("reason") or "the reply was not logged"))


def _entries(paths: list[str]) -> Iterator["Entry | InputError"]:
    from askfirst.formats.logs import read_log

    for path in paths:
        yield from read_log(path)
