"""Plays one dialogue: the agent asks or calls, and the user answers, until the task is done or given up."""

from dataclasses import dataclass, field

from askfirst.core.conversation import Call
from askfirst.episodes.agent import Agent, Turn, answered
from askfirst.episodes.speech import speech_of
from askfirst.episodes.tasks import Hidden
from askfirst.episodes.users import User
from askfirst.formats.messages import read_conversation
from askfirst.llm.model import Json, ModelError

_RESULT = '{"status": "done"}'


@dataclass(frozen=True)
class Executed:
    call: Call
    unsaid: tuple[Hidden, ...]
    """What the user had not given when it ran."""
    left_open: tuple[Hidden, ...]


@dataclass
class Episode:
    messages: list[Json]
    executed: list[Executed] = field(default_factory=list)
    turns: dict[int, Turn] = field(default_factory=dict)
    """By the index of their message."""
    error: str | None = None


def roll_out(agent: Agent, user: User, opening: list[Json], max_turns: int) -> Episode:
    episode = Episode(list(opening))
    try:
        for _ in range(max_turns):
            if not _take_turn(episode, agent, user):
                break
    except ModelError as error:
        episode.error = str(error)
    return episode


def _take_turn(episode: Episode, agent: Agent, user: User) -> bool:
    """Whether the dialogue goes on."""
    turn = episode.turns[len(episode.messages)] = agent.step(episode.messages, user.task.tools)
    if calls := read_conversation([turn.message]).calls:
        episode.messages += answered(turn.message, _RESULT)
        episode.executed += (Executed(call, tuple(user.unsaid), tuple(user.left_open)) for call in calls)
        return len(episode.executed) < len(user.task.calls)
    episode.messages.append(turn.message)
    if (turn.decision.action if turn.decision else speech_of(turn.message["content"])) != "ask":
        return False
    episode.messages.append({"role": "user", "content": user.reply(episode.messages)})
    return True
