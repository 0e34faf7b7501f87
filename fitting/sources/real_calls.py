"""Calls that six small models made on BFCL live: those that its checker passed, and those made where none was due."""

import ast
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from askfirst.formats.bfcl import Task, read_task, with_json_types
from askfirst.formats.logs import read_strictly
from fitting.cases import proposal
from fitting.heads import at_most
from fitting.sources.runs import Json

Calls = list[tuple[str, Json]]
QUESTIONS = "berkeley-function-call-leaderboard/bfcl_eval/data"
RUNS = "berkeley-function-call-leaderboard/BFCL_ENG_Response&Score"
WHEN2CALL = "data/test/when2call_test_llm_judge.jsonl"
MODELS = (
    "meta-llama_Llama-3.1-8B-Instruct",
    "mistralai_Ministral-8B-Instruct-2410",
    "Qwen_Qwen3-8B",
    "Salesforce_Llama-xLAM-2-8b-fc-r",
    "Team-ACE_ToolACE-2-8B",
    "watt-ai_watt-tool-8B",
)
SETS = ("live_simple", "live_multiple", "live_parallel", "live_parallel_multiple", "live_irrelevance")
_MOST_QUESTIONS = 900


def cases(runs: Path, gorilla: Path, when2call: Path) -> Iterator[Json]:
    """When2Call is made from the same questions and is a test, so those that it has are left out."""
    tested = {row.get(key) for row in read_strictly(when2call / WHEN2CALL) for key in ("question", "orig_question")}
    rows = (row for name in SETS for row in read_strictly(gorilla / QUESTIONS / f"BFCL_v4_{name}.json"))
    tasks = [read_task(row, {}) for row in rows]
    tasks = [task for task in tasks if tested.isdisjoint(message["content"] for message in task.messages)]
    makers: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for model in MODELS:
        for key, calls in (each for name in SETS for each in _made(runs / RUNS, model, name)):
            makers[key][json.dumps(calls, sort_keys=True)].append(model)
    answered = [task for task in tasks if task.id in makers]
    for task in at_most(_MOST_QUESTIONS, answered, random.Random(0)):
        for number, (made, models) in enumerate(makers[task.id].items()):
            yield {"id": f"{task.id}#{number}", **_case(task, json.loads(made)), "models": models}


def _case(task: Task, calls: Calls) -> Json:
    functions = (tool["function"] for tool in task.tools)
    tools = [{"type": "function", "function": {**f, "parameters": with_json_types(f["parameters"])}} for f in functions]
    label = {"action": "stop" if "irrelevance" in task.id else "proceed"}
    return {"tools": tools, "messages": [*task.messages, proposal(calls)], "label": label}


def _made(runs: Path, model: str, name: str) -> Iterator[tuple[str, Calls]]:
    """A file of scores lists only the failures. Not every model ran every set."""
    scores, results = (runs / f"eng_{kind}" / model / f"BFCL_v3_{name}_{kind}.json" for kind in ("score", "result"))
    if not scores.exists() or not results.exists():
        return
    failed = {row.get("id") for row in read_strictly(scores)}
    for row in read_strictly(results):
        if (row["id"] in failed) == ("irrelevance" in name) and (calls := decoded(row["result"])):
            yield row["id"], calls


def decoded(answer: Any) -> Calls:
    """A list of calls in Python or in JSON, or each in tags. Empty for anything else, such as prose."""
    text = str(answer).strip("`\n ")
    with suppress(ValueError, TypeError, KeyError):
        tagged = re.findall(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL)
        return [(call["name"], dict(call["arguments"])) for call in list(map(json.loads, tagged)) or json.loads(text)]
    with suppress(SyntaxError, ValueError, TypeError, AttributeError):
        listed: Any = ast.parse(text if text.startswith("[") else f"[{text}]", mode="eval").body
        calls = [(ast.unparse(c.func), {k.arg: ast.literal_eval(k.value) for k in c.keywords}) for c in listed.elts]
        return [(name, json.loads(json.dumps(arguments))) for name, arguments in calls]
    return []
