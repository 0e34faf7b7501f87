"""A streamed reply of OpenAI's Responses."""

from itertools import count

from askfirst.relay.apis.base import Stream
from askfirst.relay.apis.responses_items import awaits_client, completed, own_message, without
from askfirst.relay.events import Event, Json, member, objects
from askfirst.relay.usage import with_usage

_OPENINGS = ("response.created", "response.queued", "response.in_progress")
_ENDINGS = ("response.completed", "response.incomplete")


class ResponseStream(Stream):
    """Clients place items by index, so from the first call on, all items are held, in order."""

    def __init__(self, packs_text: bool) -> None:
        super().__init__()
        self._packs_text = packs_text
        self._identity: Json = {}
        self._sent: dict[str, Json] = {}
        self._items: dict[str, Json] = {}
        self._final: Json = {}
        self._next_number = 0

    def restart(self) -> None:
        super().restart()
        self._items = {}

    def feed(self, event: Event) -> list[Event]:
        item = member(event.data, "item")
        # Some servers give no index.
        index = str(event.data.get("output_index", item.get("id") or event.data.get("item_id")))
        if item:
            self._items[index] = item
        if event.type == "response.created" and not self._identity:
            self._identity = {"id": member(event.data, "response").get("id")}
        self.has_ended = self.is_complete = event.type in _ENDINGS
        if self.has_ended:
            self._final = member(event.data, "response")
        if not event.data:
            return [event]
        is_of_call = awaits_client(item) or event.type.startswith("response.function_call_arguments")
        if self.is_retry or is_of_call or self.has_ended or (self.held and index not in self._sent):
            self.held.append(event)
            return []
        if item:
            self._sent[index] = item
            self.has_content = True
        if event.type == "response.output_text.delta":
            self.shown += str(event.data.get("delta") or "")
        number = event.data.get("sequence_number")
        self._next_number = (number if isinstance(number, int) else self._next_number) + 1
        return [event]

    def reply(self) -> Json:
        """Some servers leave the output out of the last event."""
        return self._final if self._final.get("output") else self._final | {"output": list(self._items.values())}

    def release(self, earlier_usage: Json) -> list[Event]:
        if not self.is_retry:
            return self.held
        reply, shift = self._continuing(earlier_usage), len(self._sent)
        events = []
        for data in (event.data for event in self.held):
            if data.get("type") in _ENDINGS:
                events.append(data | {"response": reply | {"output": [*self._kept(), *objects(reply["output"])]}})
            elif isinstance(index := data.get("output_index"), int):
                events.append(data | {"output_index": index + shift})
            elif data.get("type") not in _OPENINGS:
                events.append(data)
        return self._numbered(events)

    def say(self, text: str, earlier_usage: Json, as_refusal: bool = False) -> list[Event]:
        has_text = any(item.get("type") == "message" for item in self._sent.values())
        words = "\n\n" * (has_text and not as_refusal) + text
        message = own_message(words, as_refusal, self._packs_text)
        (part,) = message["content"]
        kind, key, more = (
            ("refusal", "refusal", {}) if as_refusal else ("output_text", "text", {"logprobs": list[Json]()})
        )
        item = {"output_index": len(self._sent)}
        inside = item | {"item_id": message["id"], "content_index": 0}
        reply = completed(self._continuing(earlier_usage), [*self._kept(), message])
        return self._numbered(
            [
                {
                    "type": "response.output_item.added",
                    **item,
                    "item": message | {"status": "in_progress", "content": []},
                },
                {"type": "response.content_part.added", **inside, "part": part | {key: ""}},
                {"type": f"response.{kind}.delta", **inside, "delta": words, **more},
                {"type": f"response.{kind}.done", **inside, key: words, **more},
                {"type": "response.content_part.done", **inside, "part": part},
                {"type": "response.output_item.done", **item, "item": message},
                {"type": "response.completed", "response": reply},
            ]
        )

    def fail(self, error: Json) -> Event:
        detail = member(error, "error")
        flat = {"code": detail.get("code"), "message": detail.get("message"), "param": None}
        return self._numbered([error | flat])[0]

    def _kept(self) -> list[Json]:
        return without(awaits_client, list(self._sent.values()))

    def _continuing(self, earlier_usage: Json) -> Json:
        """The SDK refuses a stream that ends under another id than it began with."""
        return with_usage(self.reply(), earlier_usage) | self._identity

    def _numbered(self, events: list[Json]) -> list[Event]:
        return [Event.of(data | {"sequence_number": n}) for data, n in zip(events, count(self._next_number))]
