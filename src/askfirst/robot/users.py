"""The package's simulated users, given a task on the table."""

from random import Random

from askfirst.core.conversation import Call
from askfirst.episodes.tasks import Hidden, Task
from askfirst.episodes.users import ScriptedUser
from askfirst.robot.catalogue import Goal
from askfirst.robot.planner.wordings import Wordings
from askfirst.robot.world.layout import Layout


def simulated_user(goal: Goal, wish: Goal, layout: Layout, persona: str, draw: Random) -> ScriptedUser:
    """One who wants `goal`, and has so far asked only for `wish`."""
    say, hidden, wrong = Wordings("test", draw), [], []
    # Of two blocks to be stacked, one tells the other.
    for role in wish.open_roles[: 1 if wish.thing == wish.place else None]:
        part, wanted = wish.part(role), goal.part(role)
        hidden.append(Hidden(0, role, part.kind, wanted.name, say.name(wanted, in_reply=True)))
        rivals = [each for each in layout.present(part) if each != wanted]
        wrong.append(say.name(draw.choice(rivals or [wanted]), in_reply=True))
    parameters = {"type": "object", "properties": {each.name: {"type": "string"} for each in hidden}}
    task = Task(
        id=goal.instruction,
        tools=[{"type": "function", "function": {"name": "move", "parameters": parameters}}],
        request=wish.instruction,
        calls=(Call("move", {each.name: each.value for each in hidden}),),
        hidden=tuple(hidden),
    )
    return ScriptedUser(task, persona, wrong, draw)
