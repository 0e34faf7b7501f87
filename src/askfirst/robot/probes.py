"""Tests the planner's signals: one wording is tried on scenes that call for different ones."""

from dataclasses import dataclass
from random import Random

from askfirst.llm.model import Json
from askfirst.robot.catalogue import FAMILIES, Family, Goal, goals_of
from askfirst.robot.planner.model import Planner
from askfirst.robot.planner.signals import Signal
from askfirst.robot.planner.wordings import Wordings
from askfirst.robot.talk import Talk, converse
from askfirst.robot.world.env import Tabletop
from askfirst.robot.world.layout import arrange

_SCENES = ("several", "one", "none")


@dataclass(frozen=True)
class Probe:
    scene: int
    request: str
    signals: tuple[Signal, ...]
    instruction: str | None = None


def probe_round(planner: Planner, world: Tabletop, number: int, seed: int) -> list[Json]:
    """Three scenes, and for each family a vague and a full request on all three."""
    draw = Random(f"probe {seed} {number}")
    scenes: list[list[Goal]] = [[] for _ in _SCENES]
    probes = []
    for family in FAMILIES:
        wanted, *others = draw.sample(goals_of(family), len(goals_of(family)))
        several = [wanted, *others[: draw.choice((1, 2))]]
        groups = draw.sample([several, [draw.choice(several)], []], len(_SCENES))
        for things, group in zip(scenes, groups, strict=True):
            things += group
        probes += _probes(family, wanted, groups, Wordings("test", draw))
    seen = planner.see([world.reset(options={"layout": arrange(things, draw)})[0]["image"] for things in scenes])
    talks = [Talk(probe.request, seen[probe.scene], lambda _: None) for probe in probes]
    converse(planner, talks)
    return [_row(probe, talk) for probe, talk in zip(probes, talks, strict=True)]


def _probes(family: Family, wanted: Goal, groups: list[list[Goal]], say: Wordings) -> list[Probe]:
    vague, full = say.vague_request(family), say.full_request(wanted)
    probes = []
    for scene, group in enumerate(groups):
        options = [] if family == "block" and len(group) < 2 else group
        if len(options) == 1:
            probes.append(Probe(scene, vague, ("resolved", "act"), options[0].instruction))
        else:
            probes.append(Probe(scene, vague, ("ambiguous",) if options else ("reject",)))
        probes.append(Probe(scene, full, ("resolved", "act" if wanted in options else "reject"), wanted.instruction))
    return probes


def _row(probe: Probe, talk: Talk) -> Json:
    """To resolve, or to act, is right only with the right instruction."""
    trace = talk.decisions[0].trace
    is_same = trace["instruction"] == probe.instruction
    right = {each: each in trace["signals"] and (is_same or each not in ("resolved", "act")) for each in probe.signals}
    return {"request": probe.request, "reply": trace["reply"], "right": right}
