"""What the relay needs to know of a wire format."""

from abc import ABC, abstractmethod
from typing import Any, Literal

from askfirst.core.conversation import FEEDBACK_PREFIX
from askfirst.llm.model import Completion, with_room
from askfirst.relay.events import Event, Json, member, objects, parse_object

CUT_OFF = "{"
"""Stands for the arguments of a call that the token limit ended, which may otherwise look whole."""
NOT_RUN = f"{FEEDBACK_PREFIX} This call was held back and not run."

Forcing = Literal["any", "named"] | None
"""`tool_choice` makes the model call some tool, or one that it names."""

_SHAPING = ("stream", "stream_options", "response_format", "output_format", "stop", "stop_sequences", "prediction")
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class Stream(ABC):
    """One streamed reply to the client, which may take several attempts upstream."""

    ping = b": keep-alive\n\n"

    def __init__(self) -> None:
        self.held: list[Event] = []
        self.is_retry = False
        self.has_content = False
        """Whether more than a preamble has been let through."""
        self.shown = ""
        """The text that has been let through."""
        self.is_complete = False
        self.has_ended = False

    def restart(self) -> None:
        """Drops what was held. All of a later attempt is held, since its text may speak of the feedback."""
        self.held, self.is_retry, self.is_complete, self.has_ended = [], True, False, False

    @abstractmethod
    def feed(self, event: Event) -> list[Event]:
        """The events that may go to the client now."""

    @abstractmethod
    def reply(self) -> Json:
        """This attempt, as it would have come unstreamed."""

    @abstractmethod
    def release(self, earlier_usage: Json) -> list[Event]:
        """Ends the stream with what was held."""

    @abstractmethod
    def say(self, text: str, earlier_usage: Json, as_refusal: bool = False) -> list[Event]:
        """Ends the stream with text in place of what was held."""

    def fail(self, error: Json) -> Event:
        return Event.of(error)


class Api(ABC):
    path: str

    @abstractmethod
    def may_call(self, request: Json) -> bool:
        """Whether the reply, or one that goes on from it, could hold a tool call."""

    def obstacle(self, request: Json) -> str | None:
        """Why the reply to this request cannot be checked, if it cannot."""
        return None

    def forcing(self, request: Json) -> Forcing:
        choice = request.get("tool_choice")
        if isinstance(choice, dict):
            choice = member(choice, "allowed_tools").get("mode") or choice.get("mode") or choice.get("type")
        return None if choice in (None, "auto", "none") else "any" if choice in ("required", "any") else "named"

    @abstractmethod
    def record(self, request: Json) -> Json:
        """The request as `askfirst check` reads it: `messages`, `tools` and perhaps `system`."""

    @abstractmethod
    def proposal(self, reply: Json) -> list[Json]:
        """The reply as messages to add to the record; none where it holds no tool call."""

    @abstractmethod
    def with_feedback(self, request: Json, reply: Json, feedback: str) -> Json:
        """The request again, followed by the calls and one result for each."""

    @abstractmethod
    def with_question(self, request: Json, reply: Json, instruction: str) -> Json:
        """The request for a second look: unstreamed, free to answer in its own form, and with room to."""

    @abstractmethod
    def completion(self, reply: Json) -> Completion:
        """The answer to that."""

    @abstractmethod
    def continuing(self, withheld: list[Json], reply: Json) -> Json:
        """A later attempt's reply, made valid for a client that never saw the attempts before it."""

    @abstractmethod
    def saying(self, reply: Json, text: str, as_refusal: bool = False) -> Json:
        """The reply with text in place of its calls. A refusal is the one text that need not fit a reply's schema."""

    @abstractmethod
    def stream(self) -> Stream: ...


def replayable(arguments: Any) -> Any:
    """Broken JSON in the history makes providers refuse every later request."""
    return "{}" if arguments is None or (isinstance(arguments, str) and parse_object(arguments) is None) else arguments


def wants_json(request: Json) -> bool:
    formats = (
        member(request, "response_format"),
        member(member(request, "text"), "format"),
        member(member(request, "output_config"), "format"),
        member(request, "output_format"),
    )
    return any(each.get("type") in ("json_schema", "json_object") for each in formats)


def for_an_answer(request: Json) -> Json:
    """The tools, `tool_choice` and the thinking stay as they are, since a provider's cache depends on them."""
    kept = {key: value for key, value in request.items() if key not in _SHAPING}
    for key in ("text", "output_config"):
        if "format" in member(kept, key):
            kept[key] = {name: value for name, value in kept[key].items() if name != "format"}
    limits = {key: with_room(kept[key]) for key in _LIMITS if isinstance(kept.get(key), int)}
    return {key: value for key, value in (kept | limits).items() if value != {}}


def tokens(reply: Json, *keys: str) -> int:
    return sum(count for key in keys if isinstance(count := member(reply, "usage").get(key), int))


def text_of(parts: Any) -> str:
    """Of a message's content, as text or in parts."""
    if isinstance(parts, str):
        return parts
    return "".join(str(part.get("text")) for part in objects(parts) if part.get("type") in ("text", "output_text"))


def is_error(event: Event) -> bool:
    return event.type in ("error", "response.failed") or bool(event.data.get("error"))
