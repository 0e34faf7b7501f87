"""`askfirst calibrate`: sets the threshold that holds needless stops to a rate."""

import argparse
import json
import shlex
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from askfirst.clarifier import Clarifier
from askfirst.cli.options import DEFAULT_FILE, add_clarifier_options, bounded, make_settings
from askfirst.cli.terminal import report
from askfirst.core.errors import InputError

if TYPE_CHECKING:
    from askfirst.formats.labels import Proposal


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "calibrate",
        help="set the threshold from your own good calls",
        description="Writes to the settings file a threshold that holds stops of good calls to a rate.",
        epilog="Exit status: 0 with a threshold; 1 when stops await review, or no threshold holds the rate; "
        "2 when some input could not be read.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("logs", nargs="+", metavar="LOG", help="as for check, with its stops marked in askfirst review")
    add(
        "--max-needless",
        type=bounded(float, "a share between 0 and 1, such as 0.02 for 2%", lambda share: 0 < share < 1),
        default=0.02,
        metavar="SHARE",
        help="of good calls that may be stopped (default: %(default)s)",
    )
    add("--dry-run", action="store_true", help="write nothing")
    add("--json", action="store_true", help="print one JSON object, and nothing else")
    add_clarifier_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from askfirst.clarifier.calibration import calibrate, is_loosened
    from askfirst.cli.calibrate.table import show
    from askfirst.formats.settings_edits import write_threshold

    path = options.config or DEFAULT_FILE
    clarifier = Clarifier(make_settings(options, path if path.exists() else None), policy=options.policy)
    proposals = tqdm(_proposals(options.logs), unit=" calls", delay=2, leave=False, disable=None)
    found = calibrate(clarifier, proposals, Fraction(str(options.max_needless)))
    written = None
    if found.after and not options.dry_run:
        remark = f"by askfirst calibrate --max-needless {found.max_needless}, on {found.conversations} conversations"
        write_threshold(path, found.after.threshold, found.calibrated_for, remark)
        written = str(path)
    if options.json:
        print(json.dumps({**found.to_dict(), "written": written}))
    else:
        show(found, written, _review_commands(options, is_loosened(clarifier) and clarifier.settings.strictness))
    return 0 if found.after else 1


def _review_commands(options: argparse.Namespace, strictness: str | bool) -> list[str]:
    """With the flags under which a review lists the very calls that were doubted here."""
    given = {name: getattr(options, name) for name in ("config", "now", "timezone", "model", "base_url")}
    given |= {"policy": options.policy != "grounded" and options.policy, "strictness": options.strictness or strictness}
    flags = [word for name, value in given.items() if value for word in (f"--{name.replace('_', '-')}", str(value))]
    flags += ["--no-encoder"] * (options.encoder is False)
    return [shlex.join(["askfirst", "review", "LOG" if log == "-" else log, *flags]) for log in options.logs]


def _proposals(paths: list[str]) -> Iterator["Proposal"]:
    """The rest of a log with faults may be no fair sample, so it is read only to list them all."""
    from askfirst.formats.labels import read_proposals

    is_spoilt = False
    for item in (item for path in paths for item in read_proposals(path)):
        if isinstance(item, InputError):
            report(item)
            is_spoilt = True
        elif not is_spoilt:
            yield item
    if is_spoilt:
        raise InputError("nothing was written, since some input could not be read")
