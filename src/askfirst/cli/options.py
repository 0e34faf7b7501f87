"""The flags that set up a `Clarifier`, the same for every command."""

import argparse
import math
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, get_args

from askfirst.clarifier import Clarifier
from askfirst.clarifier.threshold import uncalibrated
from askfirst.core.settings import AgentPart, OnError, Settings, Strictness
from askfirst.policies import NAMES

DEFAULT_FILE = Path("askfirst.toml")
_FLAGS = ("strictness", "now", "timezone", "on_error", "encoder", "model", "base_url", "cache", "second_look")


def add_clarifier_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    group.add_argument(
        "--policy", choices=NAMES, default="grounded", metavar="NAME", help=f"{', '.join(NAMES)} (default: grounded)"
    )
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
    group.add_argument("--on-error", choices=get_args(OnError), help="if the check itself fails (default: by-effect)")
    encoder = group.add_mutually_exclusive_group()
    encoder.add_argument(
        "--encoder", type=Path, metavar="FOLDER", help="where synth and eval find the sentence encoder"
    )
    encoder.add_argument("--no-encoder", dest="encoder", action="store_const", const=False, help="go by words alone")
    model = parser.add_argument_group("model")
    model.add_argument(
        "--model", metavar="NAME", help="a name at --base-url, hf:NAME_OR_FOLDER to run it here, or recorded:FOLDER"
    )
    model.add_argument(
        "--base-url", metavar="URL", help="an OpenAI-compatible endpoint; the key is read from OPENAI_API_KEY"
    )
    model.add_argument(
        "--no-second-look", dest="second_look", action="store_const", const=False, help="put no doubt to any model"
    )
    model.add_argument("--cache", type=Path, metavar="FOLDER", help="keep the model's replies here, and reuse them")
    model.add_argument("--without", action="append", choices=get_args(AgentPart), help="remove a part of clarify-agent")


def add_live_options(parser: argparse.ArgumentParser) -> None:
    """For the commands that stand in an agent's way."""
    parser.add_argument(
        "--shadow",
        action=argparse.BooleanOptionalAction,
        help="let every call go ahead, and only record what would have been done",
    )
    parser.add_argument("--log", type=Path, metavar="FILE", help="append each decision with its conversation")
    parser.set_defaults(is_live=True)


def make_clarifier(options: argparse.Namespace) -> Clarifier:
    path = options.config or (DEFAULT_FILE if DEFAULT_FILE.exists() else None)
    return Clarifier(make_settings(options, path), policy=options.policy)


def make_settings(options: argparse.Namespace, path: Path | None) -> Settings:
    settings = Settings()
    if path:
        from askfirst.formats.settings import read_settings

        settings = read_settings(path)
    if options.strictness:  # a flag overrides the file
        settings = uncalibrated(settings)
    flags: dict[str, Any] = {name: getattr(options, name) for name in _FLAGS} | {
        "without": options.without and tuple(options.without)
    }
    if "is_live" in options:
        flags |= {"shadow": options.shadow, "log": options.log}
    else:  # a replay is not added to the log that it reads
        settings = replace(settings, shadow=False, log=None)
    return replace(settings, **{name: flag for name, flag in flags.items() if flag is not None})


def bounded(kind: type, wanted: str, fits: Callable[[float], bool]) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            number: float = kind(text)
        except ValueError:
            number = math.nan
        if not (number < 2**32 and fits(number)):
            raise argparse.ArgumentTypeError(f"expected {wanted}, not {text!r}")
        return number

    return read


positive = bounded(int, "a whole number, 1 or more", lambda number: number >= 1)
seed = bounded(int, "a whole number from 0 to 4294967295", lambda number: number >= 0)


def _moment(text: str) -> date:
    try:
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected 2027-03-10 or 2027-03-10T09:30, not {text!r}") from None
