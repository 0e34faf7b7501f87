"""A right call and its twin with one fault, as labelled cases."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from askfirst.checker.schema.validation import UnusableSchemaError, Validator
from askfirst.core.conversation import Call
from askfirst.episodes.tasks import Task
from askfirst.llm.model import Json
from askfirst.synth import chat
from askfirst.synth.dropped import Dropped
from askfirst.synth.faults import FAULTS, Twin
from askfirst.synth.jobs import Job
from askfirst.synth.recipe import Made


def make_cases(job: Job, seed: int) -> Made | Dropped:
    """The fault is drawn evenly among those that the request allows."""
    task = job.task
    if not task.calls:
        return Dropped("no tool fits the request")
    if not _is_valid(task, task.calls):
        return Dropped("the call does not fit its schema")
    for fault in Random(f"{seed}:{task.id}").sample(list(FAULTS), len(FAULTS)):
        if cases := cases_with(fault, task, seed):
            return Made(cases[0], [case["kind"] for case in cases], twin=cases[1])
    return Dropped("the request allows none of the faults")


def cases_with(fault: str, task: Task, seed: int) -> tuple[Json, Json] | None:
    """The right case and the wrong one. Both fit the schema, so that only the conversation tells them apart."""
    rng = Random(f"{seed}:{task.id}:{fault}")
    twins = list(FAULTS[fault](task, rng))
    for twin in rng.sample(twins, len(twins)):
        if _differs(twin) and _is_valid(task, (*twin.task.calls, *twin.calls)):
            return _case(twin.task, twin.task.calls, "right", "proceed"), _case(twin.task, twin.calls, fault, "retry")
    return None


def _differs(twin: Twin) -> bool:
    """The same calls in another order are no fault."""
    right, wrong = (
        Counter(json.dumps([call.name, call.arguments], sort_keys=True) for call in calls)
        for calls in (twin.task.calls, twin.calls)
    )
    return right != wrong


def _is_valid(task: Task, calls: Sequence[Call]) -> bool:
    schemas = {chat.name_of(tool): tool["function"]["parameters"] for tool in task.tools}
    try:
        return not any(Validator(schemas[call.name]).violations(call.arguments) for call in calls)
    except UnusableSchemaError:
        return False


def _case(task: Task, calls: Sequence[Call], kind: str, action: str) -> Json:
    opening = task.opening
    proposal = chat.assistant("", [replace(call, id=f"call_{len(opening)}_{n}") for n, call in enumerate(calls)])
    return {
        "id": f"{task.id}:{kind}",
        "kind": kind,
        "group": task.id,
        "tools": task.tools,
        "messages": [*opening, proposal],
        "label": {"action": action},
    }
