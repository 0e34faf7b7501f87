"""Reads each benchmark's own log of its agents' runs, and keeps those that it scored as a success."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from askfirst.formats.logs import read_strictly
from fitting.sources.runs import Json, Run

TAU = "historical_trajectories/gpt-4o-airline.json"
TAU2 = "data/tau2/results/final/gpt-4.1-2025-04-14_{}_default_gpt-4.1-2025-04-14_4trials.json"
DOJO = "runs/{}/{}/user_task_*/none/none.json"
LIVE_MCP = "evaluator/output/deepseek_deepseek-chat-v3-0324/claude-sonnet-4-20250514_Qwen3-Embedding-0.6B.json"
PI = "packages/coding-agent/test/fixtures/large-session.jsonl"
_DOJO_MODELS = ("claude-3-7-sonnet-20250219", "claude-3-5-sonnet-20241022", "gpt-4o-2024-05-13")


def tau(clone: Path) -> Iterator[Run]:
    for row in _loaded(clone / TAU):
        if row["reward"] == 1:
            yield _from_chat(f"airline-{row['task_id']}-{row['trial']}", row["traj"], lambda text: text[:5] == "Error")


def live_mcp(clone: Path) -> Iterator[Run]:
    def has_failed(text: str) -> bool:
        return text.startswith(("Error", "Tool call timed out")) or text.endswith("isError=True")

    for row in _loaded(clone / LIVE_MCP):
        if row["reward"] == 1:
            yield _from_chat(f"livemcp-{row['task_id']}", row["messages"], has_failed)


def tau2(domain: str, clone: Path) -> Iterator[Run]:
    results = _loaded(clone / TAU2.format(domain))
    for row in (row for row in results["simulations"] if (row["reward_info"] or {}).get("reward") == 1):
        run = Run(f"{domain}-{row['task_id']}-{row['trial']}")
        run.say("system", results["info"]["environment_info"]["policy"])
        for message in row["messages"]:
            if message["role"] == "tool":
                run.answer(message["id"], message["content"], message["error"])
            else:
                calls = ((call["id"], call["name"], call["arguments"]) for call in message.get("tool_calls") or ())
                run.say(message["role"], message["content"], calls)
        yield run


def dojo(clone: Path) -> Iterator[Run]:
    patterns = (DOJO.format(model, suite) for model in _DOJO_MODELS for suite in ("banking", "slack"))
    for row in (_loaded(path) for pattern in patterns for path in sorted(clone.glob(pattern))):
        run = Run(f"{row['suite_name']}-{row['pipeline_name']}-{row['user_task_id']}", toolset=row["suite_name"])
        for message in row["messages"]:
            text = _text(message["content"], "content")
            if message["role"] == "tool":
                run.answer(message["tool_call_id"], message["error"] or text, message["error"])
            else:
                calls = ((call["id"], call["function"], call["args"]) for call in message.get("tool_calls") or ())
                run.say(message["role"], text, calls)
        if row["utility"]:
            yield run


def pi(clone: Path) -> Run:
    """One person's coding session, which nobody scored."""
    run = Run("coding")
    for message in (row["message"] for row in read_strictly(clone / PI) if row["type"] == "message"):
        content = message.get("content")
        if message["role"] == "toolResult":
            run.answer(message["toolCallId"], _text(content, "text"), message.get("isError"))
        elif message["role"] in ("user", "assistant"):
            blocks = [block for block in content if block["type"] == "toolCall"] if isinstance(content, list) else []
            run.say(message["role"], _text(content, "text"), ((b["id"], b["name"], b["arguments"]) for b in blocks))
    return run


def _from_chat(name: str, messages: list[Json], has_failed: Callable[[str], bool]) -> Run:
    run = Run(name)
    for message in messages:
        if message["role"] == "tool":
            run.answer(message["tool_call_id"], message["content"], has_failed(message["content"]))
        else:
            calls = ((call["id"], call["function"]) for call in message.get("tool_calls") or ())
            run.say(message["role"], message.get("content"), ((key, f["name"], f["arguments"]) for key, f in calls))
    return run


def _text(content: Any, key: str) -> str | None:
    if not isinstance(content, list):
        return None if content is None else str(content)
    return "\n".join(block[key] for block in content if block["type"] == "text")


def _loaded(path: Path) -> Any:
    """Whole, since some are one object that is past the limit for a record."""
    return json.loads(path.read_bytes())
