"""Pairs from whole labelled calls. A bad call gives one only where its label or its good twin tells what is wrong."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from askfirst.checker import slots
from askfirst.checker.model import Slot
from askfirst.checker.reader.questions import on_action, on_value
from askfirst.core.conversation import Call
from askfirst.formats.messages import read_conversation
from fitting.cases import Case
from fitting.folds import NEVER_SEEN, is_unseen
from fitting.reader.pairs import Origin, Pair

_TWIN_MARK = re.compile(r"(?:[xdmny]|-good|-bad|-proceed|-ask|-retry|-decline)$")
_ABOUT_THE_ACTION = ("consent", "toolsets")
_LITERAL_KEPT = 0.12


def labelled_pairs(cases: list[Case], draw: random.Random) -> Iterator[Pair]:
    # Those made from SGD add nothing to its annotations, and a twin of a case that is never seen would leak it.
    cases = [case for case in cases if case.set not in ("sgd", "pairs", "mismatched", *NEVER_SEEN)]
    good = {(case.set, _TWIN_MARK.sub("", case.id)): case for case in cases if case.action == "proceed"}
    pools, called = defaultdict(list), defaultdict(set)
    for case in cases:
        called[_opening(case)].add(case.tool)
    for case in draw.sample(cases, len(cases)):
        own = slots(read_conversation(case.messages, case.tools))
        traced = [slot for slot in own if slot.matcher.text and not slot.matcher.is_composed]
        origin = Origin(case.set, is_unseen(case))
        if case.action != "proceed":
            yield from _faults(case, own, traced, good.get((case.set, _TWIN_MARK.sub("", case.id))), origin)
            continue
        if own and not (own[0].effect.reads and own[0].transcript.fresh_results) and _keeps_action(case, own[0], draw):
            yield _on_action(own[0], origin, True)
            yield from _on_an_uncalled_tool(own[0], called[_opening(case)], origin, draw) if case.agent else ()
        for slot in draw.sample(traced, min(len(traced), 2)):
            pools[slot.parameter].append(slot.leaf.value)
            yield from _on_right_value(case, slot, origin, pools[slot.parameter], draw)


def _opening(case: Case) -> str:
    """Tells the runs of an agent apart."""
    return str(next((message["content"] for message in case.messages if message["role"] == "user"), ""))


def _on_an_uncalled_tool(slot: Slot, called: set[str], origin: Origin, draw: random.Random) -> Iterator[Pair]:
    """A tool that changes something, and that the whole run never called."""
    uncalled = [tool for tool in slot.batch.tools if tool.name not in called]
    if tools := [tool for tool in uncalled if slot.batch.effect_of(Call(tool.name)).is_final]:
        yield origin.pair(on_action(slot.transcript, draw.choice(tools), slot.proposal.call.arguments), False)


def _keeps_action(case: Case, slot: Slot, draw: random.Random) -> bool:
    return case.set != "options" and (not case.agent or draw.random() < (0.1 if slot.effect.reads else 0.6))


def _on_right_value(case: Case, slot: Slot, origin: Origin, pool: list[object], draw: random.Random) -> Iterator[Pair]:
    question, text = on_value(slot.transcript, slot.tool, slot.leaf), slot.matcher.text
    is_literal = any(text.lower() in line.lower() for line in question.lines)
    is_copied = slot.matcher.is_verbatim or slot.matcher.is_figure or slot.matcher.supplier != "user"
    if case.set == "toolsets" or (case.agent and (slot.effect.reads or (is_copied and not is_literal))):
        return
    if is_literal and draw.random() > (0.5 if case.agent else _LITERAL_KEPT):
        return
    yield origin.pair(question, True, slot.said[-1].text if slot.said else "")
    # A recorded run has no bad twin, so another run's value is put in its place.
    passed = json.dumps(case.messages[-1])
    others = [each for each in (*slot.leaf.options, *pool[-30:]) if str(each) not in passed and each != slot.leaf.value]
    if case.agent and others and not slot.matcher.is_calendar:
        yield origin.pair(on_value(slot.transcript, slot.tool, replace(slot.leaf, value=draw.choice(others))), False)


def _faults(case: Case, own: list[Slot], traced: list[Slot], twin: Case | None, origin: Origin) -> Iterator[Pair]:
    if own and (case.action == "decline" or case.set in _ABOUT_THE_ACTION):
        if len(case.messages[-1]["tool_calls"]) == 1:
            yield _on_action(own[0], origin, False)
        return
    wrong = [slot for slot in traced if slot.leaf.name in (case.missing or ())]
    if twin and twin.tool == case.tool and not wrong:
        right = {(slot.leaf.path, slot.leaf.text) for slot in slots(read_conversation(twin.messages, twin.tools))}
        before, after = (json.dumps(each.messages[:-1]).lower() for each in (twin, case))
        wrong = [slot for slot in traced if (slot.leaf.path, slot.leaf.text) not in right]
        wrong = wrong or [s for s in traced if s.leaf.text.lower() in before and s.leaf.text.lower() not in after]
    for slot in (wrong or traced * (case.set == "options"))[:1]:
        yield origin.pair(on_value(slot.transcript, slot.tool, slot.leaf), False)


def _on_action(slot: Slot, origin: Origin, holds: bool) -> Pair:
    return origin.pair(on_action(slot.transcript, slot.tool, slot.proposal.call.arguments, slot.effect.script), holds)
