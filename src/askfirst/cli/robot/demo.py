"""The robot in the terminal: each request is talked through, carried out, and added to a GIF."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from random import Random

from askfirst.cli.terminal import printable, report
from askfirst.llm.model import Json
from askfirst.robot.catalogue import BLOCKS, CUPS, FRUITS
from askfirst.robot.film import Film
from askfirst.robot.robot import Robot
from askfirst.robot.talk import MAX_CHARACTERS, Talk, converse
from askfirst.robot.weights import Weights
from askfirst.robot.world.env import Tabletop
from askfirst.robot.world.layout import Layout, arrange


def run_demo(weights: Weights, seed: int, output: Path) -> None:
    draw = Random(f"demo {seed}")
    things = [*draw.sample(FRUITS, 3), *draw.sample(CUPS, 2), *BLOCKS]
    layout = arrange(things, draw)
    with closing(Tabletop()) as world:
        robot, film = Robot(weights), Film()
        print(f"On the table: {', '.join(thing.name for thing in things)}, a plate and a bowl.")
        print('Try "move the fruit", "pour from the cup" or "put a block in the bowl". Ctrl-D ends it.')
        while request := _listen():
            _serve(request, robot, world, layout, film, seed)
            film.save(output)
            print(printable(f"Wrote {output}. The table is reset."))


def _serve(request: str, robot: Robot, world: Tabletop, layout: Layout, film: Film, seed: int) -> None:
    image = world.reset(options={"layout": layout})[0]["image"]
    talk = Talk(request, robot.planner.see([image])[0], _answer)
    converse(robot.planner, [talk])
    if talk.decisions[-1].action != "ask":
        _say(talk.messages)
    if not talk.instruction:
        return film.add(talk.messages, image, ())
    film.add(talk.messages, image, robot.carry_out(world, talk.instruction, seed))
    # The world is never told what was asked, so this is what really happened.
    done = world.achieved()
    return print(f"Done: {done.instruction}." if done else "The arm did not manage it.")


def _answer(messages: Sequence[Json]) -> str | None:
    _say(messages)
    return _listen()


def _say(messages: Sequence[Json]) -> None:
    print(printable(f"robot: {messages[-1]['content']}"))


def _listen() -> str | None:
    """None at the end of the input."""
    while True:
        try:
            text = input("you: ").strip().encode(errors="replace").decode()
        except EOFError:
            print()
            return None
        if not sys.stdin.isatty():
            print(printable(text[:MAX_CHARACTERS]))
        if len(text) > MAX_CHARACTERS:
            report(f"that is over the limit of {MAX_CHARACTERS} characters; say it more briefly")
        elif text:
            return text
