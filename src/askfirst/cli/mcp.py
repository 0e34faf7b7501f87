"""`askfirst mcp`: the gateway in front of an MCP server."""

import argparse
import os
import re
from typing import Any
from urllib.parse import urlsplit

from askfirst.cli.options import add_clarifier_options, add_live_options, bounded, make_clarifier
from askfirst.core.errors import InputError, require_extra


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "mcp",
        help="guard an MCP server as a gateway",
        usage="%(prog)s [options] -- COMMAND...\n       %(prog)s [options] --url URL",
        description="Serves MCP on standard input and output in front of another server, and asks the user in a form "
        "for missing and placeholder arguments.",
        epilog="A plausible invention is caught only if the host passes the conversation in _meta.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("command", nargs="*", metavar="COMMAND", help="starts the server, which inherits the environment")
    add("--url", help="a server that speaks Streamable HTTP")
    add(
        "--header",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help="sent to --url; ${VARIABLE} is read from the environment",
    )
    add(
        "--form-timeout",
        type=bounded(float, "a number of seconds above 0", lambda seconds: seconds > 0),
        default=600,
        metavar="SECONDS",
        help="how long the user has to answer a form (default: %(default)s)",
    )
    add(
        "--repeat-window",
        type=bounded(float, "a number of seconds, 0 or more", lambda seconds: seconds >= 0),
        default=120,
        metavar="SECONDS",
        help="how long after a write the same call counts as a duplicate (default: %(default)s)",
    )
    add_live_options(parser)
    add_clarifier_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if bool(options.command) == (options.url is not None):
        raise InputError("name one server: either askfirst mcp -- COMMAND... or askfirst mcp --url URL")
    if options.header and options.command:
        raise InputError("--header goes with --url; a command takes its credentials from the environment")
    if options.url is not None and not _is_http_url(options.url):
        raise InputError("--url must be a URL such as http://127.0.0.1:8000/mcp")
    headers, clarifier = dict(map(_header, options.header)), make_clarifier(options)
    require_extra("mcp", "mcp")
    from askfirst.integrations.mcp.process import command_server, serve, url_server

    server = command_server(options.command) if options.command else url_server(options.url, headers)
    serve(server, clarifier, options.form_timeout, options.repeat_window)
    return 0


def _is_http_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return text.isprintable() and url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def _header(text: str) -> tuple[str, str]:
    """No error quotes the header, which is often a credential."""
    try:
        expanded = re.sub(r"\$\{(\w+)\}", lambda found: os.environ[found[1]], text)
    except KeyError as name:
        raise InputError(f"--header names the variable {name}, which is not set") from None
    if not (header := re.fullmatch(r"([\w-]+):([ -~]*)", expanded.strip(), re.ASCII)):
        raise InputError("--header must be 'NAME: VALUE', on one line and in ASCII")
    return header[1], header[2].strip()
