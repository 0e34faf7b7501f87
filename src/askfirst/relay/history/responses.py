"""OpenAI's stored responses and conversations. What this process has not relayed is fetched."""

import re

from askfirst.formats.items import is_reference
from askfirst.relay.apis.base import NOT_RUN
from askfirst.relay.apis.responses_items import (
    awaits_client,
    calls_in,
    input_of,
    is_result,
    own_text,
    result_for,
    without,
)
from askfirst.relay.events import Json, member, objects
from askfirst.relay.history.base import MAX_TURNS, Fetch, History, gap
from askfirst.relay.history.memory import Shelf

_CORRECTED = "The arguments were corrected before the call ran. Its result:"
_ID = re.compile(r"[\w=+-]{1,2000}", re.ASCII)
_MAX_REQUESTS = 400
_MOST_ADDED = 20


class StoredResponses(History):
    """`previous_response_id`, and references to the items of earlier replies."""

    def __init__(self, shelf: Shelf, fetch: Fetch) -> None:
        self._shelf, self._fetch = shelf, fetch
        self._requests_left = _MAX_REQUESTS

    def outgoing(self, request: Json) -> Json:
        given = input_of(request)
        items = self._as_the_provider_knows(given)
        if sequel := self._shelf.get("sequel", request.get("previous_response_id")):
            return request | {"previous_response_id": sequel["id"], "input": [*sequel["owed"], *items]}
        return request if items == given else request | {"input": items}

    async def whole(self, request: Json, reply: Json) -> Json:
        items = [*await self._chain(request.get("previous_response_id")), *input_of(request)]
        template = [gap("prompt")] if request.get("prompt") else []
        return request | {"input": [*template, *await self._resolved(items, reply)]}

    async def keep(self, request: Json, replies: list[Json], known_as: object, told: str | None) -> None:
        last = replies[-1]
        for reply in replies if told else replies[:-1]:
            output = objects(reply.get("output"))
            kept = without(awaits_client, output)
            for item in (each for each in output if _is_reasoning(each) and each not in kept):
                self._shelf.put("stranded", item.get("id"), True)
        if request.get("store") is False:
            return
        for item in (item for reply in replies for item in objects(reply.get("output")) if not _is_reasoning(item)):
            self._shelf.put("item", item.get("id"), item)
        self._note(
            last.get("id"), request.get("previous_response_id"), [*input_of(request), *objects(last.get("output"))]
        )
        if told or known_as != last.get("id"):
            self._shelf.put("sequel", known_as, {"id": last.get("id"), "owed": _owed(last, told) if told else []})

    async def mended(self, request: Json) -> Json | None:
        stored = await self._get("responses/{}", request.get("previous_response_id"))
        return _with_results(request, objects((stored or {}).get("output")))

    def _as_the_provider_knows(self, given: list[Json]) -> list[Json]:
        """It knows no id of askfirst's, and refuses the reasoning that led to a withheld call."""
        items: list[Json] = []
        for item in given:
            if (text := own_text(item)) is not None:
                while items and _is_reasoning(items[-1]):
                    items.pop()
                items.append({"role": "assistant", "content": text})
            elif not (_is_reasoning(item) and self._shelf.get("stranded", item.get("id"))):
                items.append(item)
        return items

    async def _chain(self, name: object) -> list[Json]:
        turns: list[list[Json]] = []
        while name and len(turns) < MAX_TURNS:
            turn = self._shelf.get("turn", name) or await self._fetched_turn(name) or {"items": [gap(name)]}
            turns.append(turn["items"])
            name = turn.get("previous")
        return [item for items in reversed(turns) for item in items]

    async def _fetched_turn(self, name: object) -> Json | None:
        stored = await self._get("responses/{}", name)
        if stored is None or (given := await self._listed("responses/{}/input_items", name)) is None:
            return None
        previous = stored.get("previous_response_id")
        # Some providers list a response's own input, and others all that came before it too.
        earlier = await self._get("responses/{}", previous) if any(map(_is_the_models, given)) else None
        listed = [item.get("id") for item in given]
        is_whole = any(item.get("id", "") in listed for item in objects((earlier or {}).get("output")))
        return self._note(name, None if is_whole else previous, [*given, *objects(stored.get("output"))])

    def _note(self, name: object, previous: object, items: list[Json]) -> Json:
        turn = {"previous": previous, "items": [item for item in items if not _is_reasoning(item)]}
        self._shelf.put("turn", name, turn)
        return turn

    async def _resolved(self, items: list[Json], reply: Json) -> list[Json]:
        """No route gives an item by its id. But the reply's own list of inputs holds what the references stand for."""
        names = [str(item["id"]) for item in items if is_reference(item) and _ID.fullmatch(str(item["id"]))]
        known = {name: self._shelf.get("item", name) for name in names if not name.startswith("rs_")}
        if not all(known.values()):
            for item in await self._listed("responses/{}/input_items", reply.get("id")) or ():
                if (name := str(item.get("id"))) in known:
                    known[name] = item
                    self._shelf.put("item", name, item)
        return [(is_reference(item) and known.get(str(item["id"]))) or item for item in items]

    async def _listed(self, route: str, name: object, after: object = None) -> list[Json] | None:
        items: list[Json] = []
        while True:
            query = {"order": "asc", "limit": "100"} | ({"after": str(after)} if after else {})
            if (page := await self._get(route, name, query)) is None or "data" not in page:
                return None
            items += (found := objects(page["data"]))
            if not page.get("has_more") or not found:
                return items
            after = page.get("last_id") or found[-1].get("id")

    async def _get(self, route: str, name: object, query: dict[str, str] | None = None) -> Json | None:
        """The id comes from the client, and must not lead to another route."""
        if not isinstance(name, str) or not _ID.fullmatch(name) or self._requests_left <= 0:
            return None
        self._requests_left -= 1
        return await self._fetch(route.format(name), query or {}, None)


class StoredConversation(StoredResponses):
    """`conversation`. Anybody may add to one, so the provider is always asked what is new in it."""

    def outgoing(self, request: Json) -> Json:
        request = super().outgoing(request)
        owed = self._shelf.get("owed", _conversation(request))
        return request | {"input": [*owed, *input_of(request)]} if owed else request

    async def whole(self, request: Json, reply: Json) -> Json:
        rest = {key: value for key, value in request.items() if key != "conversation"}
        stored = await self._items(_conversation(request))
        own = [item.get("id") for item in objects(reply.get("output"))]
        end = next((at for at, item in enumerate(stored) if item.get("id", "") in own), None)
        # The provider adds a turn once its reply has ended, which may not be yet.
        items = [*stored, *input_of(request)] if end is None else stored[:end]
        return await super().whole(rest | {"input": items}, reply)

    def again(self, request: Json, reply: Json, with_feedback: Json) -> Json:
        return request | {"input": with_feedback["input"][-len(calls_in(objects(reply.get("output")))) :]}

    def aside(self, request: Json, whole: Json) -> Json:
        return whole

    async def keep(self, request: Json, replies: list[Json], known_as: object, told: str | None) -> None:
        """What askfirst said goes into the conversation itself, where every replica and the client will find it."""
        name, owed = _conversation(request), _owed(replies[-1], told) if told else []
        while (
            owed
            and _ID.fullmatch(name)
            and await self._fetch(f"conversations/{name}/items", {}, {"items": owed[:_MOST_ADDED]})
        ):
            del owed[:_MOST_ADDED]
        self._shelf.put("owed", name, owed)

    async def mended(self, request: Json) -> Json | None:
        return _with_results(request, await self._items(_conversation(request)))

    async def _items(self, name: str) -> list[Json]:
        known = self._shelf.get("conversation", name) or []
        route = "conversations/{}/items"
        new = await self._listed(route, name, known[-1].get("id") if known else None)
        # The last item that is known may have been deleted.
        items = [*known, *new] if new is not None else await self._listed(route, name) if known else None
        if items is None:
            return [*known, gap(name)]
        self._shelf.put("conversation", name, items)
        return items


def _conversation(request: Json) -> str:
    return str(member(request, "conversation").get("id") or request["conversation"])


def _is_reasoning(item: Json) -> bool:
    return item.get("type") == "reasoning" or (is_reference(item) and str(item["id"]).startswith("rs_"))


def _is_the_models(item: Json) -> bool:
    return item.get("role") == "assistant" or awaits_client(item)


def _owed(withheld: Json, told: str) -> list[Json]:
    """What makes the provider's copy of a turn end as the client's does."""
    results = (result_for(call, NOT_RUN) for call in calls_in(objects(withheld.get("output"))))
    return [*results, {"type": "message", "role": "assistant", "content": told}]


def _with_results(request: Json, stored: list[Json]) -> Json | None:
    """The client never saw the withheld calls. If it ran corrected ones, their results stand in."""
    items = input_of(request)
    unanswered = [call for call in calls_in([*stored, *filter(is_result, items)]) if not call.get("async")]
    if not unanswered:
        return None
    known = [item.get("call_id") for item in (*stored, *items) if awaits_client(item)]
    strays = [item for item in items if is_result(item) and item.get("call_id") not in known]
    outcome = "\n".join([_CORRECTED, *(str(stray.get("output")) for stray in strays)]) if strays else NOT_RUN
    added = [result_for(call, NOT_RUN if at else outcome) for at, call in enumerate(unanswered)]
    return request | {"input": [*added, *(item for item in items if item not in strays)]}
