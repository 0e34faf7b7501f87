"""A streamed reply of OpenAI's Chat Completions."""

from askfirst.relay.apis.base import Stream, text_of
from askfirst.relay.events import Event, Json, member, objects, parse_object
from askfirst.relay.usage import with_usage

_DONE = Event(b"data: [DONE]\n\n", {}, b"[DONE]")
_NAMES = ("id", "type", "name", "role", "format")


def choice_of(reply: Json) -> Json:
    return next(iter(objects(reply.get("choices"))), {})


def without_signed_thinking(message: Json) -> Json:
    """Gateways pass on Anthropic's thinking, which after a retry is signed over turns that the client never sees."""
    rest = {key: value for key, value in message.items() if key != "thinking_blocks"}
    if details := objects(message.get("reasoning_details")):
        rest["reasoning_details"] = [each for each in details if not str(each.get("format")).startswith("anthropic")]
    return rest


class ChatStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._envelope: Json = {}
        self._has_role = False
        self._reset()

    def _reset(self) -> None:
        self._message: Json = {}
        self._calls = _Calls()
        self._usage: Json = {}
        self._finish_reason = None
        self._places: dict[int, list[int]] = {}

    def restart(self) -> None:
        super().restart()
        self._reset()

    def feed(self, event: Event) -> list[Event]:
        choice = choice_of(event.data)
        delta = member(choice, "delta")
        fragments = objects(delta.get("tool_calls"))
        rest = {key: value for key, value in delta.items() if key != "tool_calls"}
        if not self._envelope.get("id"):
            self._envelope = {key: event.data[key] for key in ("id", "object", "created", "model") if key in event.data}
        _merge(self._message, rest)
        self._usage = member(event.data, "usage") or self._usage
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        self.has_ended = event.payload == _DONE.payload
        self.is_complete = self.has_ended or self._finish_reason is not None

        places = [self._calls.add(fragment) for fragment in fragments]
        if not (self.is_retry or fragments or (self.held and self.is_complete)):
            return [self._let_through(event)]
        now = []
        if not self.is_retry and rest.get("content"):
            now = [self._let_through(self._chunk({key: rest[key] for key in ("role", "content") if key in rest}))]
            event = _with_delta(event, {key: value for key, value in delta.items() if key not in ("role", "content")})
        self._places[len(self.held)] = places
        self.held.append(event)
        return now

    def _let_through(self, event: Event) -> Event:
        delta = member(choice_of(event.data), "delta")
        self._has_role |= bool(delta.get("role"))
        self.shown += text_of(delta.get("content"))
        self.has_content |= any(value for key, value in delta.items() if key != "role")
        return event

    def reply(self) -> Json:
        message = {"role": "assistant", "content": None, **self._message, "tool_calls": self._calls.whole}
        if details := objects(message.get("reasoning_details")):
            message["reasoning_details"] = _whole_details(details)
        return {"choices": [{"message": message, "finish_reason": self._finish_reason}], "usage": self._usage}

    def release(self, earlier_usage: Json) -> list[Event]:
        events = []
        for at, event in enumerate(self.held):
            delta = member(choice_of(event.data), "delta")
            if self._calls.were_tangled and self._places[at]:
                fragments = zip(objects(delta["tool_calls"]), self._places[at], strict=True)
                delta = delta | {"tool_calls": [fragment | {"index": place} for fragment, place in fragments]}
            if self.is_retry and self._has_role:
                delta = {key: value for key, value in delta.items() if key != "role"}  # the SDK would join the two
            if self.is_retry:
                delta = without_signed_thinking(delta)
            events.append(self._continuing(_with_delta(event, delta), earlier_usage))
        return events

    def _continuing(self, event: Event, earlier_usage: Json) -> Event:
        """A later attempt's chunk, as part of the reply that the client already has the start of."""
        if not self.is_retry or not event.data:
            return event
        counted = with_usage(event.data, earlier_usage) if event.data.get("usage") else event.data
        return Event.of(counted | self._envelope)

    def say(self, text: str, earlier_usage: Json, as_refusal: bool = False) -> list[Event]:
        role = {} if self._has_role else {"role": "assistant"}
        words = {"refusal": text} if as_refusal else {"content": "\n\n" * bool(self.shown) + text}
        events = [self._chunk(role | words), self._chunk({}, "stop")]
        if usage := with_usage({"usage": self._usage}, earlier_usage)["usage"]:
            is_apart = any(e.data.get("usage") and not choice_of(e.data) for e in self.held)
            if is_apart:
                events.append(Event.of(self._envelope | {"choices": [], "usage": usage}))
            else:
                events[-1] = events[-1].changed(usage=usage)
        return [*events, _DONE]

    def fail(self, error: Json) -> Event:
        return Event.of({"error": error["error"]})

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Event:
        return Event.of(self._envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})


def _with_delta(event: Event, delta: Json) -> Event:
    choice = choice_of(event.data)
    return (
        event if member(choice, "delta") == delta else Event.of(event.data | {"choices": [choice | {"delta": delta}]})
    )


class _Calls:
    """Joins fragments into calls, also where a server gives no index or the same one to every call."""

    def __init__(self) -> None:
        self.whole: list[Json] = []
        self.were_tangled = False
        self._by_index: dict[int | None, int] = {}

    def add(self, fragment: Json) -> int:
        """The place of the call that the fragment belongs to."""
        index = fragment.get("index") if isinstance(fragment.get("index"), int) else None
        place = self._place(fragment, index)
        if place is None:
            self.were_tangled |= index in self._by_index
            place = len(self.whole)
            self.whole.append({})
        self.were_tangled |= index is None
        self._by_index[index] = self._by_index[None] = place
        _merge(self.whole[place], {key: value for key, value in fragment.items() if key != "index"})
        return place

    def _place(self, fragment: Json, index: int | None) -> int | None:
        place = self._by_index.get(index)
        if place is None:
            return None
        current = self.whole[place]
        if fragment.get("id") and current.get("id") and fragment["id"] != current["id"]:
            return next((at for at, call in enumerate(self.whole) if call.get("id") == fragment["id"]), None)
        new, old = member(fragment, "function"), member(current, "function")
        if not new.get("name") or not old.get("name"):
            return place
        # Some servers repeat the name on every fragment. After whole arguments, though, it starts a call.
        is_whole = parse_object(str(old.get("arguments"))) is not None
        starts_anew = is_whole and (new.get("arguments") or not fragment.get("id"))
        return (
            None
            if starts_anew or (new["name"] != old["name"] and not old.get("arguments") and not fragment.get("id"))
            else place
        )


def _whole_details(fragments: list[Json]) -> list[Json]:
    """OpenRouter streams each in pieces, and takes it back only whole. Encrypted ones come whole."""
    details: list[Json] = []
    for fragment in fragments:
        last = details[-1] if details else None
        is_alike = last is not None and all(last.get(key) == fragment.get(key) for key in ("type", "index"))
        if last is None or not is_alike or last.get("signature") or "data" in fragment:
            details.append(dict(fragment))
        else:
            _merge(last, fragment)
    return details


def _merge(whole: Json, part: Json) -> None:
    """Text is joined, and names, which may be repeated, are not."""
    for key, value in part.items():
        old = whole.get(key)
        if isinstance(value, dict):
            whole[key] = old if isinstance(old, dict) else {}
            _merge(whole[key], value)
        elif isinstance(value, str | list) and type(old) is type(value) and not (key in _NAMES and old == value):
            whole[key] = whole[key] + value  # not in place: the first list is still part of its event
        elif value is not None or key not in whole:
            whole[key] = value
