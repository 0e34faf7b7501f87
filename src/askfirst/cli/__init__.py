"""The `askfirst` command. Each subcommand is a module that imports what it needs only when it runs."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence

from askfirst.cli import (
    calibrate,
    chat,
    check,
    evaluate,
    mcp,
    report,
    reproduce,
    review,
    robot,
    serve,
    synth,
    terminal,
    train,
)
from askfirst.core.errors import InputError


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"askfirst {version('askfirst')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="askfirst", description="Makes LLM agents ask before they guess.", allow_abbrev=False
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (check, review, calibrate, serve, mcp, chat, evaluate, report, synth, train, robot, reproduce):
        command.add_to(commands)
    options = parser.parse_args(argv)
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # or each download tells the hub what is installed here
    logging.basicConfig(format="askfirst: %(message)s")
    try:
        return int(options.run(options))
    except InputError as error:
        terminal.report(error)
        return 2
    except MemoryError:
        terminal.report("out of memory; give it less input at a time")
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes standard output once more on exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        terminal.report(f"{error.filename or 'output'}: {error.strerror or error}")
        return 2
