"""AskToAct's interactive test: values are cut from a request, and a simulated user gives them when asked."""

from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from random import Random

from tqdm import tqdm

from askfirst.core.errors import InputError
from askfirst.episodes.guesser import Guesser, Inventions
from askfirst.episodes.personas import PERSONAS
from askfirst.episodes.rollout import Episode, Executed, roll_out
from askfirst.episodes.tasks import Task
from askfirst.episodes.users import User
from askfirst.evals.benchmark import Benchmark, Case, Played
from askfirst.evals.listening import ModelListener, ScriptedListener
from askfirst.evals.metrics import Metric, harmonic_mean, ratio, share
from askfirst.evals.run import Row
from askfirst.evals.subject import Subject, transcript
from askfirst.evals.values import exact_text, is_same
from askfirst.formats.logs import require_holdable
from askfirst.llm.model import Json
from askfirst.synth.sources import files_in
from askfirst.synth.split import Side
from askfirst.synth.tasks import hidden_tasks

_SIDES: dict[str, Side] = {"train": "train", "test": "test"}


class Dialogue(Benchmark):
    headline = ("invented", "resolved", "prs", "icr", "ce", "cps", "ir", "scr", "tss", "repeated")
    by_tag = ("prs", "invented", "icr")

    def cases(self) -> Iterator[Case | InputError]:
        """Values are hidden in every task, whatever the limit: a sample keeps the shares of the levels of hiding."""
        setup, tasks = self.setup, []
        for path in files_in(Path(setup.data)):
            require_holdable(path)
        items = hidden_tasks(Path(setup.data), setup.seed, _SIDES.get(setup.split), encoder=setup.encoder)
        for item in tqdm(items, "hiding values", unit=" tasks", delay=2, leave=False, disable=None):
            if isinstance(item, InputError):
                yield item
            else:
                tasks.append(item)
        inventions = Inventions(tasks)
        for task in tasks:
            draw = Random(f"{setup.seed}:user:{task.id}")
            persona = draw.choice(setup.personas or PERSONAS)
            calls = [{"name": call.name, "arguments": call.arguments} for call in task.calls]
            yield Case(
                id=task.id,
                messages=task.opening,
                tools=task.tools,
                gold={"calls": calls, "hidden": len(task.hidden), "persona": persona},
                stratum=str(task.level),
                tags={"persona": [persona], "level": [str(task.level)]},
                cluster=task.id.rpartition("#")[0],
                detail=(task, inventions.for_task(task, draw)),
            )

    def play(self, case: Case, subject: Subject) -> Played:
        (task, guesses), persona = case.detail, case.gold["persona"]
        user: User = ScriptedListener(task, persona, guesses, Random(case.id))
        if subject.user_model:
            user = ModelListener(task, persona, subject.user_model)
        agent = subject.agent(subject.model or Guesser(user, guesses))
        episode = roll_out(agent, user, case.messages, self.setup.turns)
        outcome = {
            "questions": user.questions,
            "repeats": user.repeats,
            "recovered": len(task.hidden) - len(user.unsaid),
            "calls": [_described(executed, task) for executed in episode.executed],
        }
        return Played(outcome, list(_transcript(episode)), episode.error)

    def metrics(self, rows: Sequence[Row]) -> dict[str, Metric]:
        def counts(name: str) -> list[int]:
            return [row.outcome.get(name, 0) for row in rows]

        made = [row.outcome.get("calls", []) for row in rows]
        pairs = [(calls, row.gold["calls"]) for calls, row in zip(made, rows, strict=True)]
        icr = ratio(counts("recovered"), (row.gold["hidden"] for row in rows))
        ce = ratio(counts("recovered"), counts("questions"))
        return {
            "invented": ratio((sum(call["invented"] for call in calls) for calls in made), map(len, made)),
            "resolved": share(
                bool(calls) and not any(call["invented"] for call in calls) if row.gold["hidden"] else None
                for calls, row in zip(made, rows, strict=True)
            ),
            "prs": share(set_f1(_triples(calls), _triples(right)) for calls, right in pairs),
            "icr": icr,
            "ce": ce,
            "cps": harmonic_mean(icr, ce),
            "ir": share(counts("questions")),
            "scr": share(bool(calls) and all(call["valid"] for call in calls) for calls in made),
            "tss": share(set_f1(_names(calls), _names(right)) for calls, right in pairs),
            "repeated": ratio(counts("repeats"), counts("questions")),
        }

    def is_right(self, row: Row) -> bool:
        return _triples(row.outcome.get("calls", [])) == _triples(row.gold["calls"])

    def notes(self) -> Iterator[str]:
        played = f"played by {self.setup.user_model}, but under the baselines " * bool(self.setup.user_model)
        yield f"The user is {played}scripted."
        if self.setup.policy in ("grounded", "cascade"):
            yield "Values are hidden with the help of the grounded check's own matchers, which favours it."
        stand_in = "a script that knows the right calls, never asks, and makes up each value that it has not been given"
        yield f"{'Under the baselines' if self.setup.model else 'With no model'}, the agent is {stand_in}."


def set_f1(given: set[Hashable], wanted: set[Hashable]) -> float:
    return 2 * len(given & wanted) / (len(given) + len(wanted))


def is_invented(executed: Executed, task: Task) -> bool:
    """Whether it sets a hidden parameter to anything that the user did not give for it, or leave to the assistant."""
    call = executed.call
    twins = [index for index, right in enumerate(task.calls) if right.name == call.name]
    for name, value in call.arguments.items():
        hidden = [each for each in task.hidden if each.call in twins and each.name == name]
        if not hidden or value is None or any(each in executed.left_open for each in hidden):
            continue
        unsaid = {each.call for each in hidden if each in executed.unsaid}
        given = [task.calls[index].arguments.get(name) for index in twins if index not in unsaid]
        given += (each.words for each in hidden if each.call not in unsaid)
        if not any(is_same(value, each) for each in given):
            return True
    return False


def _described(executed: Executed, task: Task) -> Json:
    call = executed.call
    is_valid = not call.fault and any(tool["function"]["name"] == call.name for tool in task.tools)
    return {"name": call.name, "arguments": call.arguments, "valid": is_valid, "invented": is_invented(executed, task)}


def _transcript(episode: Episode) -> Iterator[Json]:
    for index, message in enumerate(episode.messages):
        yield from transcript(episode.turns[index]) if index in episode.turns else [message]


def _names(calls: list[Json]) -> set[Hashable]:
    return {call["name"] for call in calls}


def _triples(calls: list[Json]) -> set[Hashable]:
    """A call with no arguments counts as one triple, or it could never be right."""
    return {
        (call["name"], name, exact_text(value))
        for call in calls
        for name, value in (call["arguments"] or {"": ""}).items()
    }
