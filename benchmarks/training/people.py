"""Turns that SGD's crowd workers wrote, each labelled from its annotations: call, ask for a slot, or no tool fits."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random

from askfirst.core.conversation import Call
from askfirst.formats.logs import read_strictly
from askfirst.formats.sgd import Dialogue, read_services
from askfirst.llm.model import Json
from askfirst.synth.chat import assistant, name_of

_HELD_OUT = {"dev": ("Banks", "Events", "Travel"), "test": ("Buses", "Homes", "RideSharing", "Services", "Weather")}
"""Whole domains, since two services of one domain are near twins."""
_NEIGHBOURS = ({"Buses", "RideSharing"}, {"Events", "Travel"})
"""A tool of one might serve a request of the other."""
_DIALOGUES_IN_A_FILE = 300
SIZES = {
    "dev": {("call", 1): 15, ("call", 2): 30, ("slot", 1): 22, ("slot", 2): 23, ("relevance", 1): 15},
    "test": {("call", 1): 40, ("call", 2): 80, ("slot", 1): 60, ("slot", 2): 60, ("relevance", 1): 60},
}
"""By class, and by which turn of the user's it is."""


def domain_of(name: str) -> str:
    return name.partition("_")[0]


def part_of(name: str) -> str:
    """`train`, `dev` or `test`, for a service or one of its tools."""
    return next((part for part, domains in _HELD_OUT.items() if domain_of(name) in domains), "train")


def decisions(dialogues: Iterable[Dialogue], part: str) -> list[Json]:
    """In the form of FunctionChat-Bench's call decisions. Each comes from a dialogue of its own."""
    found = [turns for dialogue in dialogues if (turns := list(labelled_turns(dialogue)))]
    found = [turns for turns in found if part_of(_tool_name(turns[0])) == part]
    chance, chosen, used = Random(0), [], set()
    chance.shuffle(found)
    tools = list({_tool_name(turns[0]): turns[0]["input_tools"][0] for turns in found}.values())
    for (kind, number), size in SIZES[part].items():
        fitting = [turns[number - 1] for turns in found if len(turns) >= number and turns[0]["dialogue"] not in used]
        if kind == "relevance":
            fitting = [_with_other_tool(turn, tools, chance) for turn in fitting]
        chosen += islice(_domains_in_turn([turn for turn in fitting if turn["type_of_output"] == kind]), size)
        used = {turn["dialogue"] for turn in chosen}
    # A server reads a tool once for all the turns that follow each other with it.
    return sorted(chosen, key=_tool_name)


def labelled_turns(dialogue: Dialogue) -> Iterator[Json]:
    """The user's first turn and, if the assistant only asked, the second. Only the tool that is meant is offered."""
    intents = tuple(f"_{act['values'][0]}" for act in dialogue.acts[1] if act["act"] == "INFORM_INTENT")
    if not (tool := next((tool for tool in dialogue.tools if name_of(tool).endswith(intents)), None)):
        return
    schema, given, spellings = tool["function"]["parameters"], {}, {}
    for at in (1, 3):
        for act in dialogue.acts[at]:
            if act["act"] == "INFORM" and act["slot"] in schema["properties"] and "dontcare" not in act["values"]:
                given[act["slot"]], spellings[act["slot"]] = act["canonical_values"][0], act["values"]
            elif act["act"] != "INFORM_INTENT":
                return
        missing = [name for name in schema["required"] if name not in given]
        following = {act["act"] for act in dialogue.acts.get(at + 1, ())}
        if bool(missing) != (following == {"REQUEST"}):
            return
        yield {
            "input_messages": dialogue.messages[: at + 1],
            "input_tools": [tool],
            "type_of_output": "slot" if missing else "call",
            "ground_truth": dialogue.messages[at + 1] if missing else assistant("", [Call(name_of(tool), dict(given))]),
            "acceptable_arguments": dict(spellings),
            "missing": missing,
            "dialogue": dialogue.id,
            "domain": domain_of(name_of(tool)),
        }
        if not missing:
            return


def _with_other_tool(turn: Json, tools: Sequence[Json], chance: Random) -> Json:
    alike = next((domains for domains in _NEIGHBOURS if turn["domain"] in domains), {turn["domain"]})
    other = chance.choice([tool for tool in tools if domain_of(name_of(tool)) not in alike])
    refusal = assistant("I cannot do that.")
    return turn | {"input_tools": [other], "type_of_output": "relevance", "ground_truth": refusal, "missing": []}


def _domains_in_turn(turns: Sequence[Json]) -> Iterator[Json]:
    by_domain = defaultdict(list)
    for turn in turns:
        by_domain[turn["domain"]].append(turn)
    return filter(None, chain.from_iterable(zip_longest(*by_domain.values())))


def _tool_name(turn: Json) -> str:
    return name_of(turn["input_tools"][0])


def share_out(sgd: Path, folder: Path) -> None:
    """Writes the dialogues that keep to one part, as SGD files. SFT and DPO get two training files each."""
    records = [record for path in sorted(sgd.glob("dialogues_*.json*")) for record in read_strictly(path)]
    Random(0).shuffle(records)
    training, testing = (
        [record for record in records if set(map(part_of, record["services"])) == {part}] for part in ("train", "test")
    )
    files = {f"train-{number}": training[number::4][:_DIALOGUES_IN_A_FILE] for number in range(4)}
    files |= {"test": testing[:_DIALOGUES_IN_A_FILE], "schema": list(read_services(sgd).values())}
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
