"""`askfirst synth`: writes training data that teaches a model to ask."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from askfirst.cli.options import bounded, positive
from askfirst.cli.terminal import counted, printable, report
from askfirst.core.errors import InputError
from askfirst.core.settings import Settings

if TYPE_CHECKING:
    from askfirst.llm.model import Model
    from askfirst.synth.output import Progress

_SOURCES = "conversations as check reads them, or SGD, BFCL, xLAM or ShareGPT; files or folders"
_KINDS = {
    "sft": ("dialogues for fine-tuning, with corrected mistakes (AskToAct)", _SOURCES),
    "dpo": ("chosen and rejected trajectories (DiaTool-DPO)", _SOURCES),
    "calls": ("labelled cases for eval calls: right calls, and twins with one fault", _SOURCES),
    "personas": (
        "model-written dialogues with six kinds of user (ClarifyMT)",
        "opening requests or topics: text, or JSON Lines",
    ),
}
_SHAPE_THE_ROWS = (
    "kind",
    "seed",
    "model",
    "split",
    "max_tools",
    "errors",
    "with_plan",
    "with_context",
    "stop_at_call",
    "paper_mix",
    "topics",
    "rejections_from",
    "samples",
)
_MODEL_CONCURRENCY = 4
_SAMPLES = 4
_SHARE = bounded(float, "a share from 0 to 1, such as 0.3", lambda share: 0 <= share <= 1)


def add_to(commands: Any) -> None:
    parser = commands.add_parser("synth", help="write training data that teaches a model to ask", allow_abbrev=False)
    kinds = parser.add_subparsers(title="kinds of data", dest="kind", metavar="KIND", required=True)
    for kind, (summary, inputs) in _KINDS.items():
        own = kinds.add_parser(
            kind,
            help=summary,
            description=f"Writes {summary}. Run the same command again to resume.",
            epilog="Exit status: 0, or 2 when some input could not be read or none gave a row.",
            allow_abbrev=False,
        )
        add = own.add_argument
        add("inputs", nargs="+", type=Path, metavar="INPUT", help=inputs)
        add(
            "-o",
            "--output",
            type=Path,
            required=True,
            metavar="FILE",
            help="JSON Lines; FILE.progress is kept beside it",
        )
        add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
        rounding = ", rounded up to a whole pair of twins" * (kind in ("calls", "dpo"))
        add("--limit", type=positive, metavar="N", help=f"stop at this many rows{rounding}")
        if kind == "personas":
            add("--topics", action="store_true", help="each line is a topic, for which the model writes requests")
        else:
            _add_row_options(own, kind)
        if kind == "calls":
            own.set_defaults(model=None, base_url=None, concurrency=None)
        else:
            _add_model_options(own)
        own.set_defaults(run=run)


def _add_row_options(parser: argparse.ArgumentParser, kind: str) -> None:
    add = parser.add_argument
    add("--split", choices=("train", "test", "all"), default="all", help="by tool; a fifth are for test (default: all)")
    if kind == "sft":
        add("--errors", type=_SHARE, default=0.3, metavar="SHARE", help="of rows with a mistake (default: 0.3)")
    elif kind == "dpo":
        # None unless given, as in the progress of a run that began before there was a choice.
        add(
            "--paper-mix", action="store_true", default=None, help="one pair a request, by the paper's counts; no twins"
        )
        add("--stop-at-call", action="store_true", help="end at the call, even where the input has a real ending")
        add("--rejections-from", metavar="MODEL", help="use this model's own mistakes; named as for --model")
        add("--samples", type=positive, metavar="N", help=f"its tries at each turn (default: {_SAMPLES})")
    add("--max-tools", type=positive, metavar="N", help="offer at most this many; called ones always stay")
    if kind == "calls":
        return
    add("--no-plan", dest="with_plan", action="store_false", help="leave out the plan and the state of each value")
    add("--no-context", dest="with_context", action="store_false", help="skip requests that follow earlier turns")
    add("--no-encoder", dest="encoder", action="store_false", help="judge likeness by words alone")


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--model", metavar="NAME", help="a name at --base-url, or hf:NAME_OR_FOLDER to run it in this process")
    add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint; the key is read from OPENAI_API_KEY")
    add("--cache", type=Path, metavar="FOLDER", help="keep the model's replies here, and reuse them")
    add(
        "--concurrency",
        type=positive,
        metavar="N",
        help=f"rows made at once (default: {_MODEL_CONCURRENCY} with a model)",
    )


def run(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from askfirst.synth.output import checksum, open_output
    from askfirst.synth.run import write_rows

    files = _input_files(options)
    sampled = getattr(options, "rejections_from", None)
    if getattr(options, "samples", None) and not sampled:
        raise InputError("--samples needs --rejections-from MODEL")
    needs_model = options.model or (options.base_url and not sampled) or options.kind == "personas"
    model = _load(options.model, options) if needs_model else None
    settings = {name: value for name, value in vars(options).items() if name in _SHAPE_THE_ROWS}
    settings["inputs"] = [checksum(file) for file in files]
    if model and options.kind == "personas":
        items, make = _personas(options, model)
    else:
        items, make = _cases(options) if options.kind == "calls" else _rows(options, model, settings)
    concurrency = options.concurrency or (_MODEL_CONCURRENCY if model or sampled else 1)
    with open_output(options.output, settings) as output:
        progress = output.progress
        with tqdm(total=options.limit, initial=progress.rows, unit=" rows", delay=2, leave=False, disable=None) as bar:
            for outcome in write_rows(items, make, output, options.limit, concurrency):
                if isinstance(outcome, InputError):
                    bar.clear()
                    report(outcome)
                bar.update(progress.rows - bar.n)
    _summarise(progress, options.output)
    return 2 if progress.unreadable or not progress.rows else 0


Work = tuple[Iterable[Any], Callable[[Any], Any]]


def _load(name: str | None, options: argparse.Namespace) -> "Model":
    from askfirst.llm import load_model

    return load_model(Settings(model=name, base_url=options.base_url, cache=options.cache))


def _rows(options: argparse.Namespace, model: "Model | None", settings: dict[str, Any]) -> Work:
    from askfirst.synth.dpo import make_pair
    from askfirst.synth.encoder import load_encoder
    from askfirst.synth.jobs import read_jobs
    from askfirst.synth.recipe import Recipe
    from askfirst.synth.rewriter import Rewriter
    from askfirst.synth.sampling import Sampler
    from askfirst.synth.sft import make_dialogue
    from askfirst.synth.twins import make_twins
    from askfirst.synth.voice import Voice

    given = {name: settings[name] for name in ("seed", "errors", "with_plan", "stop_at_call") if name in settings}
    sampled = settings.get("rejections_from")
    recipe = Recipe(
        **given,
        encoder=load_encoder(options.encoder),
        new_voice=partial(Rewriter, model) if model else Voice,
        sampler=Sampler(_load(sampled, options), options.samples or _SAMPLES) if sampled else None,
    )
    settings["encoder"] = recipe.encoder is not None
    side = None if options.split == "all" else options.split
    jobs = read_jobs(options.inputs, options.seed, side, options.max_tools, options.with_context, "with gaps")
    make = make_dialogue if options.kind == "sft" else make_pair if options.paper_mix else make_twins
    return jobs, partial(make, recipe=recipe)


def _cases(options: argparse.Namespace) -> Work:
    from askfirst.synth.calls import make_cases
    from askfirst.synth.jobs import read_jobs

    side = None if options.split == "all" else options.split
    jobs = read_jobs(options.inputs, options.seed, side, options.max_tools, reading="as spoken")
    return jobs, partial(make_cases, seed=options.seed)


def _personas(options: argparse.Namespace, model: "Model") -> Work:
    from askfirst.synth.personas import Playwright, read_casts

    return read_casts(options.inputs, options.seed, options.topics), Playwright(model, options.model, options.seed).make


def _input_files(options: argparse.Namespace) -> list[Path]:
    from askfirst.synth.sources import files_in

    files = [file for path in options.inputs for file in ([path] if options.kind == "personas" else files_in(path))]
    for file in files:
        if not file.is_file():
            cause = "no such file" if not file.exists() else "not a file, nor a folder with JSON files in it"
            raise InputError(f"{file}: {cause}")
    output = options.output.resolve()
    if any(path.resolve() in (output, output.parent) for path in options.inputs):
        raise InputError(f"{options.output}: the output would be read as input; put it elsewhere")
    return files


def _summarise(progress: "Progress", output: Path) -> None:
    unreadable = Counter({"the record could not be read": progress.unreadable})
    sections = {
        f"{counted(progress.rows, 'row')} in {printable(output)}": sorted(progress.kinds.items()),
        "Dropped": (progress.dropped + unreadable).most_common(),
        "Tried and given up, with the row kept": progress.given_up.most_common(),
    }
    for index, (title, counts) in enumerate(sections.items()):
        if counts or not index:
            print(title, *(f"{count:>8,}  {reason}" for reason, count in counts), sep="\n")
    sys.stdout.flush()
