"""The package's simulated users, given a task on the table."""

from random import Random

from askfirst.core.conversation import Call
from askfirst.episodes.tasks import Hidden, Task
from askfirst.episodes.users import ScriptedUser
from askfirst.robot.catalogue import Goal
from askfirst.robot.planner.wordings import Wordings


def simulated_user(goal: Goal, rival: Goal, request: str, persona: str, draw: Random) -> ScriptedUser:
    """One who wants `goal`, and whose `request` leaves open which thing that is."""
    say = Wordings("test", draw)
    tool = {"name": "move", "parameters": {"type": "object", "properties": {goal.family: {"type": "string"}}}}
    label = "top block" if goal.family == "block" else goal.family
    task = Task(
        id=goal.thing,
        tools=[{"type": "function", "function": tool}],
        request=request,
        calls=(Call("move", {goal.family: goal.thing}),),
        hidden=(Hidden(0, goal.family, label, goal.thing, say.name(goal, in_reply=True)),),
    )
    return ScriptedUser(task, persona, [say.name(rival, in_reply=True)], draw)
