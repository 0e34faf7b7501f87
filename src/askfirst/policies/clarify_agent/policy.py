"""The agent in its lean form, of at most two model calls, and in the paper's five passes."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, Field, create_model

from askfirst.checker.lang.text import squeeze, words
from askfirst.core.conversation import Conversation, Tool
from askfirst.core.decision import Finding
from askfirst.llm.forms import Move, Text
from askfirst.llm.model import ModelError, Prompt
from askfirst.llm.parsing import without_thoughts
from askfirst.llm.wording import as_data, fill
from askfirst.policies.base import Assessment, about_request
from askfirst.policies.clarify_agent.planner import Persona, PersonaName, wants_to_ask, would_badger
from askfirst.policies.clarify_agent.slots import (
    Sighting,
    Slot,
    by_schema,
    is_complete,
    required_slots,
    track,
    untracked,
)
from askfirst.policies.reasoning import ReasoningPolicy, Sitting, as_question

Named = TypeVar("Named", Sighting, Slot)
_LEAN_CALLS = 2
_OPEN_SLOTS = 3


class Plan(BaseModel):
    move: Move


@cache
def _form(names: tuple[str, ...], most_slots: int, slot_list: Any = list[Sighting]) -> type[BaseModel]:
    """With no bound, a small model that is held to the schema lists slots until it is cut off.

    Not every server holds a model to it, so the lists are also cut in code.
    """
    slots = (slot_list, Field(json_schema_extra={"maxItems": most_slots}))
    fields: dict[str, Any] = {"tool": (Text, ""), "slots": slots, "persona": (Persona, ...)}
    return create_model("Reading", **{name: fields[name] for name in names})


@dataclass
class Turn:
    """What the modules have made of one turn so far."""

    sitting: Sitting
    tools: list[Tool]
    """Those that the slots may come from; after the Perceiver, those that they do."""
    sightings: list[Sighting] | None = None
    persona: PersonaName | None = None
    slots: list[Slot] | None = None
    trace: dict[str, Any] = field(default_factory=dict)

    @property
    def conversation(self) -> Conversation:
        return self.sitting.conversation

    @property
    def most_slots(self) -> int:
        return max(sum(len(required_slots(tool)) for tool in self.tools), _OPEN_SLOTS)

    def bounded(self, slots: list[Named]) -> list[Named]:
        """One slot for each name: those that the tools require or, in open talk, the first few."""
        named = {squeeze(slot.name): slot for slot in slots}
        required = {squeeze(path) for tool in self.tools for path in required_slots(tool)}
        return [slot for name, slot in named.items() if name in required or not self.tools][: self.most_slots]


class LeanAgent(ReasoningPolicy):
    """One call perceives and forecasts. Tracker and Planner are code. A second call words the question."""

    def reason(self, sitting: Sitting) -> Assessment:
        conversation = sitting.conversation
        called = [
            tool for tool in conversation.tools or () if any(call.name == tool.name for call in conversation.calls)
        ]
        turn = Turn(sitting, called or list(conversation.tools or ()))
        self.read(turn)
        self._update_slots(turn)
        is_reply, has_schema = conversation.last_question is not None, bool(turn.tools)
        wishes = self.plan(turn)
        asks = wishes and not would_badger(turn.persona, is_reply, has_schema)
        turn.trace["planner"] = {"move": "ask" if asks else "answer", "held_back": wishes and not asks}
        findings = self._findings(turn, asks)
        text = self.output(turn, [f.label or f.detail for f in findings if f.action == "ask"])
        turn.trace["output"] = text
        return Assessment(findings, question=as_question(text or "", conversation), trace=turn.trace)

    def read(self, turn: Turn) -> None:
        if modules := [name for name in ("perceiver", "forecaster") if name not in self.settings.without]:
            self._pass(turn, modules)

    def track(self, turn: Turn, sightings: list[Sighting]) -> list[Slot]:
        return track(sightings, turn.conversation)

    def plan(self, turn: Turn) -> bool:
        if turn.slots is None and turn.persona is None:
            return _plan_by_model(turn)
        return wants_to_ask(turn.slots, turn.persona, turn.conversation.last_question is not None, bool(turn.tools))

    def output(self, turn: Turn, gaps: list[str]) -> str | None:
        if not gaps or turn.sitting.usage.calls >= _LEAN_CALLS:
            return None
        return _write(turn, fill("output_ask", gaps=as_data(gaps)), max_tokens=80)

    def _pass(self, turn: Turn, modules: list[str]) -> None:
        tasks, keys = [], []
        if "perceiver" in modules:
            slots = {tool.name: required_slots(tool) for tool in turn.tools}
            scope = fill("perceiver_tools", slots=as_data(slots)) if slots else fill("perceiver_open")
            conflict = "" if "conflict" in self.settings.without else fill("perceiver_conflict")
            tasks.append(fill("perceiver", scope=scope, conflict=conflict))
            keys += ["tool", "slots"] if slots and not turn.conversation.calls else ["slots"]
        if "forecaster" in modules:
            tasks.append(fill("forecaster"))
            keys.append("persona")
        reading: Any = turn.sitting.about("\n\n".join(tasks), _form(tuple(keys), turn.most_slots))
        if "tool" in keys:
            turn.tools = [tool for tool in turn.tools if tool.name == reading.tool]
        if "slots" in keys:
            turn.sightings = turn.bounded(reading.slots)
            turn.trace["perceiver"] = {
                "tools": [tool.name for tool in turn.tools],
                "slots": [s.model_dump() for s in turn.sightings],
            }
        if "persona" in keys:
            turn.persona = turn.trace["forecaster"] = reading.persona

    def _update_slots(self, turn: Turn) -> None:
        if turn.sightings is None:
            return
        is_tracked = "tracker" not in self.settings.without
        slots = self.track(turn, turn.sightings) if is_tracked else untracked(turn.sightings)
        if "conflict" in self.settings.without:
            slots = [
                slot.model_copy(update={"state": "filled"}) if slot.state == "conflict" else slot for slot in slots
            ]
        turn.slots = (
            by_schema(slots, {path: None for tool in turn.tools for path in required_slots(tool)})
            if turn.tools
            else slots
        )
        if is_tracked:
            turn.trace["tracker"] = {
                "slots": [slot.model_dump() for slot in turn.slots],
                "is_complete": is_complete(turn.slots),
            }

    def _findings(self, turn: Turn, asks: bool) -> tuple[Finding, ...]:
        findings = [
            self._finding(turn, slot, asks and slot.state != "filled") for slot in turn.slots or () if slot.name
        ]
        if asks and not any(finding.action == "ask" for finding in findings):
            kind = (turn.persona or "unclear").replace("_", " ")
            findings.append(about_request("unclear", 1.0, f"the user's last message is {kind}"))
        return tuple(findings)

    def _finding(self, turn: Turn, slot: Slot, asks: bool) -> Finding:
        tool = next((tool.name for tool in turn.tools if slot.name in required_slots(tool)), "")
        return Finding(
            call=next((index for index, call in enumerate(turn.conversation.calls) if call.name == tool), None),
            tool=tool,
            path=slot.name,
            label=self.settings.tool(tool).parameter(slot.name).label or " ".join(words(slot.name)),
            state=slot.state,
            action="ask" if asks else "proceed",
            rule="contradiction" if slot.state == "conflict" else "perceived",
            risk=float(asks),
            detail=f"the model finds it {'in conflict' if slot.state == 'conflict' else slot.state}",
            choices=tuple(slot.value.split(" / ")) if slot.state == "conflict" and " / " in slot.value else (),
        )


class FivePassAgent(LeanAgent):
    """Each module is a model call of its own, and Output also writes the answer where there are no tools."""

    def read(self, turn: Turn) -> None:
        for name in ("perceiver", "forecaster"):
            if name not in self.settings.without:
                self._pass(turn, [name])

    def track(self, turn: Turn, sightings: list[Sighting]) -> list[Slot]:
        conflict = "" if "conflict" in self.settings.without else fill("perceiver_conflict")
        task = fill("tracker", slots=as_data([seen.model_dump() for seen in sightings]), conflict=conflict)
        tracked: Any = turn.sitting.about(task, _form(("slots",), turn.most_slots, list[Slot]))
        return turn.bounded(tracked.slots)

    def plan(self, turn: Turn) -> bool:
        return _plan_by_model(turn)

    def output(self, turn: Turn, gaps: list[str]) -> str | None:
        if gaps:
            return _write(turn, fill("output_ask", gaps=as_data(gaps)), max_tokens=80)
        return None if turn.tools else _write(turn, fill("output_answer"), max_tokens=300)


def _plan_by_model(turn: Turn) -> bool:
    known: dict[str, Any] = {"persona": turn.persona} if turn.persona else {}
    if turn.slots is not None:
        known |= {
            "slots": [slot.model_dump() for slot in turn.slots],
            "all required slots filled": is_complete(turn.slots),
        }
    return turn.sitting.about(fill("planner", known=as_data(known)), Plan, max_tokens=60).move == "ask"


def _write(turn: Turn, task: str, max_tokens: int) -> str | None:
    """The decision is made by now, so a failure here costs only the wording."""
    prompt = Prompt(
        [{"role": "user", "content": fill("output", conversation=turn.sitting.shown, task=task)}], max_tokens=max_tokens
    )
    try:
        return turn.sitting.ask(prompt, without_thoughts)
    except ModelError:
        return None
