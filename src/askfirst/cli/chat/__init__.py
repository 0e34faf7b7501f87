"""`askfirst chat`: talk to a model in the terminal, with the check in between."""

import argparse
from pathlib import Path
from typing import Any

from askfirst.cli.options import add_clarifier_options, make_clarifier


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "chat",
        help="talk to a model, and watch its calls being checked",
        description="A conversation with --model, whose tool calls are checked before they run. Ctrl-D ends it.",
        epilog="With no server: askfirst chat --model hf:HuggingFaceTB/SmolLM2-360M-Instruct",
        allow_abbrev=False,
    )
    tools = parser.add_mutually_exclusive_group()
    tools.add_argument(
        "--tools",
        type=Path,
        metavar="FILE",
        help="a Python file of functions, or JSON definitions whose results you type (default: a few examples)",
    )
    tools.add_argument(
        "--no-tools", action="store_true", help="open talk: each request is judged before it is answered"
    )
    parser.add_argument("--system", metavar="TEXT", help="the system prompt (default: one line with today's date)")
    add_clarifier_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from askfirst.cli.chat.session import Session
    from askfirst.cli.chat.toolbox import Toolbox, load_toolbox
    from askfirst.llm import load_model

    clarifier = make_clarifier(options)
    toolbox = Toolbox() if options.no_tools else load_toolbox(options.tools)
    Session(load_model(clarifier.settings), clarifier, toolbox, options.system).run()
    return 0
