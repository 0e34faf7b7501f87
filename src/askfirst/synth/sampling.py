"""Rejections from the tuned model itself: it takes each turn of the right trajectory, until it gets one wrong."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from askfirst.checker.lang.text import fold, occurrences, squeeze, stems
from askfirst.core.conversation import Call
from askfirst.core.errors import InputError
from askfirst.episodes.questions import Parameters
from askfirst.episodes.speech import questions, speech_of
from askfirst.formats.plain import as_text
from askfirst.llm.model import Completion, Json, Model, ModelError, Prompt, RefusedPromptError
from askfirst.llm.parsing import without_thoughts
from askfirst.synth import chat
from askfirst.synth.script import Script

_TEMPERATURE = 1.0
_SPARE_TOKENS = 40


@dataclass(frozen=True)
class Sampler:
    model: Model
    samples: int
    """For each turn. The first is the model's likeliest reply."""

    def rejection(self, script: Script, right: list[Json], steps: Sequence[int] = ()) -> tuple[str, list[Json]] | None:
        """The fault, and the trajectory that ends in it. Every step is tried, unless some are named."""
        for sample in range(self.samples):
            for step in steps or range(len(script.exchanges) + 1):
                before, rng = right[: 2 * step], Random(f"{script.seed}:{step}:{sample}")
                prompt = Prompt(
                    [*script.task.opening, *before],
                    script.task.tools,
                    temperature=_TEMPERATURE if sample else 0.0,
                    seed=rng.randrange(2**31),
                    max_tokens=len(json.dumps([right[2 * step]["content"], right[-1]])) // 3 + _SPARE_TOKENS,
                )
                reply = self._complete(prompt)
                text, calls = without_thoughts(as_text(reply.text)).strip(), _calls(reply)
                is_whole = calls is not None and (calls or text.endswith((".", "?", "!")))
                is_other = calls or text != right[2 * step]["content"]
                if is_whole and is_other and (fault := fault_in(text, calls or [], script, step)):
                    return fault, [*before, chat.assistant(text, calls or [])]
        return None

    def _complete(self, prompt: Prompt) -> Completion:
        try:
            return self.model.complete(prompt)
        except RefusedPromptError:
            return Completion()
        except ModelError as error:
            raise InputError(f"{error}; run the same command again to go on") from None


def fault_in(text: str, calls: Sequence[Call], script: Script, step: int) -> str | None:
    """Only what is surely wrong. Another wording, another order of questions or a lucky guess is not."""
    if not script.task.calls:
        return "call" if calls else "question for a tool that does not fit" if _asks_for_a_tool(text, script) else None
    if calls:
        return next(filter(None, (_fault_in_call(call, script, step) for call in calls)), None)
    if (speech := speech_of(text)) == "decline":
        return "refusal"
    return "question for a value that was given" if speech == "ask" and _asks_again(text, script, step) else None


def _fault_in_call(call: Call, script: Script, step: int) -> str | None:
    """A call to another tool on offer may be a fair first step."""
    if call.name not in map(chat.name_of, script.task.tools):
        return "call to a tool that is not offered"
    golds = [gold for gold in script.task.calls if gold.name == call.name]
    for slot in script.slots:
        index, name = slot.places[0]
        value, rights = call.arguments.get(name), [gold.arguments.get(name) for gold in golds]
        if script.task.calls[index].name != call.name or any(_is_same(value, right) for right in rights):
            continue
        if slot in script.missing(step):
            return "call without asking"
        if value is None:
            return "call that leaves out a value"
    return None


def _is_same(value: Any, right: Any) -> bool:
    return bool(value == right or squeeze(as_text(value)) == squeeze(as_text(right)))


def _asks_again(text: str, script: Script, step: int) -> bool:
    """A question that says the value only seeks confirmation, and one that the turn goes past was taken back."""
    names, asked = Parameters(script.task).asked_in(text), fold(questions(text))
    slots = [slot for slot in script.slots if slot.places[0][1] in names]
    return (
        bool(slots)
        and text.endswith("?")
        and all(
            (slot.is_stated or slot.is_hidden)
            and slot not in script.missing(step)
            and stems(asked) & stems(f"{slot.name} {slot.label}")
            and not any(occurrences(fold(slot.words), asked))
            for slot in slots
        )
    )


def _asks_for_a_tool(text: str, script: Script) -> bool:
    asked = stems(questions(text)) if speech_of(text) == "ask" else frozenset()
    names = (name for tool in script.task.tools for name in tool["function"]["parameters"].get("properties") or ())
    return any(stems(name) and stems(name) <= asked for name in names)


def _calls(reply: Completion) -> list[Call] | None:
    """None where one is malformed or cut off, and so cannot be written as a row."""
    calls = []
    for number, call in enumerate(reply.tool_calls, start=1):
        try:
            arguments = json.loads(call["function"]["arguments"])
        except (TypeError, ValueError, RecursionError):
            return None
        if not isinstance(arguments, dict) or not call["function"]["name"]:
            return None
        calls.append(Call(call["function"]["name"], arguments, f"sampled_{number}"))
    return calls
