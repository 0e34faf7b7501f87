"""What the model was given, whichever middleware stands before or after askfirst's."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from askfirst.integrations.langchain.record import definitions
from askfirst.relay.events import Json

_DISPATCHED = "langchain_tool_search_dispatched"


def followed(request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Callable[[], ModelRequest[Any]]]:
    """A copy to hand on, and a way to get what later middleware has made of it. `override` keeps a request's class."""
    made: list[ModelRequest[Any]] = []

    class Followed(ModelRequest[Any]):
        def __init__(self, **fields: Any) -> None:
            super().__init__(**fields)
            made.append(self)

    return Followed(**vars(request)), lambda: made[-1]


def history_of(sent: ModelRequest[Any]) -> list[BaseMessage]:
    """Turns that were trimmed, and results that were cleared, are still in the state, and are still evidence."""
    stored, sent_ids = sent.state["messages"], {message.id for message in sent.messages}
    trimmed = list(takewhile(lambda message: message.id not in sent_ids, stored))
    originals = {message.id: message for message in stored if message.id and not isinstance(message, HumanMessage)}
    return [
        *filter(None, [sent.system_message]),
        *(trimmed if len(trimmed) < len(stored) else ()),  # with none in common, they may be the same turns remade
        *(originals.get(message.id or "", message) for message in sent.messages),
    ]


def tools_of(sent: ModelRequest[Any], request: ModelRequest[Any], reply: BaseMessage) -> list[Json]:
    """`ToolSearchMiddleware` may turn the model's call into one to a tool that the model was never given."""
    ids = reply.response_metadata.get(_DISPATCHED, ())
    names = [call["name"] for call in reply.tool_calls if call["id"] in ids] if isinstance(reply, AIMessage) else []
    hidden = {getattr(tool, "name", None): tool for tool in request.tools}
    return list(definitions([*sent.tools, *(hidden.get(name, {"name": name}) for name in dict.fromkeys(names))]))
