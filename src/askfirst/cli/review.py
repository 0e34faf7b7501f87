"""`askfirst review`: a local page on which to mark a log's stops as right or wrong."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import Any

from askfirst.clarifier import Clarifier
from askfirst.cli.options import DEFAULT_FILE, add_clarifier_options, bounded, make_settings
from askfirst.core.errors import InputError
from askfirst.proxy.config import require_server


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "review",
        help="mark a log's stops as right or wrong, on a local page",
        description="Opens a page that lists the log's stops, takes your verdict on each, and proposes settings.",
        epilog="Marks are saved in LOG.marks, where calibrate and eval calls read them.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("log", type=Path, metavar="LOG", help="askfirst's own log, or any file that check reads")
    port = bounded(int, "a port from 0 to 65535", lambda number: 0 <= number <= 65535)
    add("--port", type=port, default=0, help="on 127.0.0.1 (default: a free one)")
    add("--no-browser", action="store_true", help="only print the address")
    add_clarifier_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if str(options.log) == "-" or (options.log.exists() and not options.log.is_file()):
        raise InputError(f"{options.log}: a review needs a file, beside which its marks are kept")
    options.log.open("rb").close()
    require_server()
    from askfirst.proxy.review.local import serve_review
    from askfirst.proxy.review.review import Review

    path = options.config or DEFAULT_FILE

    def load() -> Clarifier:
        return Clarifier(make_settings(options, path if path.exists() else None), policy=options.policy)

    review = Review(options.log, load, path)
    review.marks()  # marks that cannot be read are an error now
    with suppress(KeyboardInterrupt):  # the usual way to end
        serve_review(review, load(), options.port, opens_browser=not options.no_browser)
    return 0
