"""Anthropic's threads. A reply can be continued only once, and nothing can be fetched."""

from askfirst.relay.apis.base import NOT_RUN
from askfirst.relay.apis.messages import results_for
from askfirst.relay.events import Json, member, objects
from askfirst.relay.history.base import MAX_TURNS, History, gap
from askfirst.relay.history.memory import Shelf


class Thread(History):
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def outgoing(self, request: Json) -> Json:
        if not (sequel := self._shelf.get("sequel", _previous(request))):
            return request
        return _continued(request, sequel["id"], [*sequel["owed"], *objects(request.get("messages"))])

    async def whole(self, request: Json, reply: Json) -> Json:
        turns = [request]
        while (previous := _previous(turns[-1])) and len(turns) < MAX_TURNS:
            turns.append(self._shelf.get("turn", previous) or {"messages": [gap(previous)]})
        messages = [message for turn in reversed(turns) for message in objects(turn.get("messages"))]
        rest = {key: value for key, value in request.items() if key != "thread"}
        return rest | _settings(turns[-1]) | {"messages": messages}

    def again(self, request: Json, reply: Json, with_feedback: Json) -> Json:
        self._note(request, reply)
        return _continued(request, reply.get("id"), with_feedback["messages"][-1:])

    def aside(self, request: Json, whole: Json) -> Json:
        return whole

    async def keep(self, request: Json, replies: list[Json], known_as: object, told: str | None) -> None:
        self._note(request, last := replies[-1])
        if told or known_as != last.get("id"):
            owed = [results_for(last, NOT_RUN), {"role": "assistant", "content": told}] if told else []
            self._shelf.put("sequel", known_as, {"id": last.get("id"), "owed": owed})

    def refusal(self, request: Json, error: Json) -> Json:
        """On this code the SDK sends the whole conversation again, as the client saw it, under a new thread."""
        detail = member(error, "error")
        is_unknown = _previous(request) and not self._shelf.get("turn", _previous(request))
        if not is_unknown or "tool_use" not in str(detail.get("message")):
            return error
        return error | {"error": detail | {"details": {"error_code": "thread_not_found"}}}

    def _note(self, request: Json, reply: Json) -> None:
        messages = [*objects(request.get("messages")), {"role": "assistant", "content": reply.get("content")}]
        self._shelf.put(
            "turn", reply.get("id"), _settings(request) | {"thread": request["thread"], "messages": messages}
        )


def _previous(request: Json) -> object:
    return member(request, "thread").get("previous_message_id")


def _settings(request: Json) -> Json:
    """Only the request that starts a thread may give these."""
    return {key: request[key] for key in ("system", "tools") if key in request}


def _continued(request: Json, previous: object, messages: list[Json]) -> Json:
    rest = {key: value for key, value in request.items() if key not in _settings(request)}
    return rest | {"thread": {"type": "continue", "previous_message_id": previous}, "messages": messages}
