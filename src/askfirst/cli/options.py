"""The flags that set up a `Clarifier`, the same for every command."""

import argparse
from dataclasses import replace
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

from askfirst.clarifier import Clarifier
from askfirst.core.errors import InputError
from askfirst.core.settings import Settings, Strictness
from askfirst.policies import NAMES

DEFAULT_FILE = Path("askfirst.toml")


def add_clarifier_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    group.add_argument("--policy", choices=NAMES, default="grounded", help="how to judge (default: grounded)")
    group.add_argument(
        "--config", type=Path, metavar="FILE", help=f"settings file (default: ./{DEFAULT_FILE}, if there)"
    )
    group.add_argument(
        "--strictness", choices=get_args(Strictness), help="how readily to stop a call (default: balanced)"
    )
    group.add_argument(
        "--now", type=_moment, metavar="DATE", help="ISO date or time, where the system prompt gives none"
    )
    group.add_argument("--timezone", metavar="ZONE", help="such as Europe/Oslo, where the system prompt gives none")
    group.add_argument(
        "--on-error", choices=("proceed", "decline"), help="if the check itself fails (default: proceed)"
    )
    encoder = group.add_mutually_exclusive_group()
    encoder.add_argument("--encoder", type=Path, metavar="FOLDER", help="load the sentence encoder from this folder")
    encoder.add_argument("--no-encoder", dest="encoder", action="store_const", const=False, help="check by words alone")


def make_clarifier(options: argparse.Namespace) -> Clarifier:
    settings = Settings()
    if options.config or DEFAULT_FILE.exists():
        from askfirst.formats.settings import read_settings

        settings = read_settings(options.config or DEFAULT_FILE)
    flags = {name: getattr(options, name) for name in ("strictness", "now", "timezone", "on_error", "encoder")}
    return Clarifier(
        replace(settings, **{name: flag for name, flag in flags.items() if flag is not None}), policy=options.policy
    )


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(f'this needs {", ".join(missing)}; in a clone of askfirst, run: pip install ".[{extra}]"')


def _moment(text: str) -> date:
    try:
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected 2027-03-10 or 2027-03-10T09:30, not {text!r}") from None
