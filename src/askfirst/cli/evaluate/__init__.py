"""`askfirst eval`: measures a policy, or a model behind one, on a benchmark of asking."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from askfirst.cli.options import add_clarifier_options, make_clarifier, positive
from askfirst.cli.terminal import report
from askfirst.core.errors import InputError, require_extra
from askfirst.core.settings import Settings
from askfirst.episodes.personas import PERSONAS, TEMPERAMENTS
from askfirst.evals.turns import MAX_TURNS

if TYPE_CHECKING:
    from askfirst.evals.run import Run, Setup
    from askfirst.llm.model import Model

_BENCHMARKS = {
    "calls": "labelled tool calls, your own included: good and bad ones stopped",
    "when2call": "When2Call: call, ask or decline",
    "functionchat": "FunctionChat-Bench: Call, Completion, Slot and Relevance",
    "clarifymt": "ClarifyMT-Bench: ask or answer, by turn and persona",
    "in3": "IN3: is a task too vague?",
    "dialogue": "AskToAct's metrics, with a simulated user who holds values back",
    "alfworld": "ALFWorld's games, half of them underspecified",
    "webshop": "WebShop's goals, half of them underspecified",
}
_EXIT = "Exit status: 0 whatever the figures; 1 if every case failed; 2 when some input could not be read."
_SHOWN_ERRORS = 10


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "eval",
        help="measure a policy or a model on asking",
        description="With --model, that model is the agent and the policy checks it. Under never-ask it stands alone.",
        allow_abbrev=False,
    )
    benchmarks = parser.add_subparsers(title="benchmarks", metavar="BENCHMARK", dest="benchmark", required=True)
    for name, summary in _BENCHMARKS.items():
        _add_options(
            name, benchmarks.add_parser(name, help=summary, description=summary, epilog=_EXIT, allow_abbrev=False)
        )
    rescore = benchmarks.add_parser("rescore", help="score a recorded run again, with no model", allow_abbrev=False)
    rescore.add_argument("record", type=Path, metavar="RUN")
    rescore.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")
    parser.set_defaults(run=run)


def _add_options(name: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    data = "a file or folder" + " (default: a model-written sample)" * (name == "clarifymt")
    add("--data", required=name != "clarifymt", default="", metavar="PATH", help=data)
    add("--limit", type=positive, metavar="N", help="a random sample, which keeps the classes' shares")
    add("--seed", type=int, default=0, metavar="N", help="for the sample, and for what is hidden (default: 0)")
    add("--json", action="store_true", help="print one JSON object, and nothing else")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="RUN",
        help="the record, to begin or go on with (default: in askfirst-runs/)",
    )
    add("--concurrency", type=positive, metavar="N", help="cases at once (default: 4 with a model, or else 1)")
    add("--retry-failed", action="store_true", help="play the record's failed cases again")
    if name != "calls":
        add("--system", metavar="TEXT", help="a system prompt to put before each case")
        add("--max-tokens", type=positive, default=400, metavar="N", help="for each reply of the model (default: 400)")
    if name in ("when2call", "functionchat", "clarifymt", "in3"):
        add("--judge", metavar="NAME", help="a model that grades the replies")
        add("--judge-base-url", metavar="URL", help="where it is served (default: --base-url)")
    if name == "dialogue":
        users = parser.add_mutually_exclusive_group().add_argument
        kinds = (*PERSONAS, *TEMPERAMENTS)
        users("--persona", dest="personas", action="append", choices=kinds, help="repeatable (default: the first six)")
        users(
            "--temperaments", dest="personas", action="store_const", const=TEMPERAMENTS, help="the last six: AskToAct's"
        )
        add("--user-model", metavar="NAME", help="a model that plays the user (default: a script)")
        add("--user-base-url", metavar="URL", help="where it is served (default: --base-url)")
        add("--split", choices=("train", "test", "all"), default="all", help="only the tools on this side, as in synth")
    if turns := MAX_TURNS.get(name):
        add("--max-turns", type=positive, default=turns, metavar="N", help=f"of the agent's (default: {turns})")
    add_clarifier_options(parser)


def run(options: argparse.Namespace) -> int:
    require_extra("eval", "sklearn", "jinja2")
    from askfirst.cli.evaluate.table import show
    from askfirst.evals.run import read_run
    from askfirst.evals.summary import summarise

    with redirect_stdout(sys.stderr):  # a game's engine may print
        summary = summarise(read_run(options.record) if options.benchmark == "rescore" else _play(options))
    for error, count in summary.errors.most_common(_SHOWN_ERRORS):
        report(error + f" ({count:,} cases)" * (count > 1))
    if options.json:
        print(json.dumps(summary.to_dict()))
    else:
        show(summary)
    return 2 if len(summary.rows) < len(summary.run.rows) else int(all(row.error for row in summary.rows))


def _play(options: argparse.Namespace) -> "Run":
    from askfirst.clarifier.clarifier import load
    from askfirst.evals.benchmarks import load_benchmark
    from askfirst.evals.runner import evaluate
    from askfirst.evals.subject import Subject, clarifier_for

    settings = make_clarifier(options).settings
    clarifier = clarifier_for(options.policy, settings)
    setup = _setup(options, settings, load(clarifier).uses_model)
    subject = Subject(
        clarifier,
        _model(settings, setup.model),
        setup.max_tokens,
        judge=_model(settings, setup.judge, vars(options).get("judge_base_url")),
        user_model=_model(settings, setup.user_model, vars(options).get("user_base_url")),
    )
    concurrency = options.concurrency or (4 if setup.model or setup.judge or setup.user_model else 1)
    return evaluate(load_benchmark(setup), subject, options.output, concurrency, options.retry_failed)


def _setup(options: argparse.Namespace, settings: Settings, policy_uses_model: bool) -> "Setup":
    from askfirst.evals.run import Setup

    given: dict[str, Any] = vars(options) | {
        # A model in the settings file is there for a policy, and makes no other run a model's.
        "model": settings.model if policy_uses_model else options.model,
        "strictness": settings.strictness,
        "threshold": settings.threshold,
        "max_questions": settings.max_questions,
        "encoder": settings.encoder if isinstance(settings.encoder, bool) else str(settings.encoder),
        "without": settings.without,
        "personas": tuple(vars(options).get("personas") or ()),
    }
    setup = Setup(**{field.name: given[field.name] for field in fields(Setup) if field.name in given})
    if setup.judge and not setup.model and setup.benchmark != "clarifymt":
        raise InputError("--judge grades a model's replies, so give --model too")
    if setup.model and setup.benchmark == "calls" and not policy_uses_model:
        raise InputError(f"the calls are given and {setup.policy} needs no model, so leave out --model")
    return setup


def _model(settings: Settings, name: str | None, base_url: str | None = None) -> "Model | None":
    from askfirst.llm import load_model

    return load_model(replace(settings, model=name, base_url=base_url or settings.base_url)) if name else None
