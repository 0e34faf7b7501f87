"""OpenAI's Chat Completions."""

from uuid import uuid4

from askfirst.llm.model import Completion
from askfirst.relay.apis.base import CUT_OFF, FORCED, Api, Stream, for_an_answer, replayable, text_of, tokens
from askfirst.relay.events import Event, Json, member, objects, parse_object
from askfirst.relay.usage import with_usage
from askfirst.relay.verdict import as_results

_DONE = Event(b"data: [DONE]\n\n", {}, b"[DONE]")
_NAMES = ("id", "type", "name", "role")


class Chat(Api):
    path = "chat/completions"

    def obstacle(self, request: Json) -> str | None:
        choice = request.get("tool_choice") or "auto"
        mode = member(choice, "allowed_tools").get("mode") if isinstance(choice, dict) else choice
        if request.get("functions"):
            return "the request uses the deprecated functions parameter"
        if request.get("n") not in (None, 1):
            return "the request asks for several choices"
        return None if mode in ("auto", "none") else FORCED

    def record(self, request: Json) -> Json:
        return {"messages": request.get("messages"), "tools": request.get("tools")}

    def proposal(self, reply: Json) -> list[Json]:
        choice = _choice(reply)
        message = member(choice, "message")
        if not (calls := objects(message.get("tool_calls"))):
            return []
        last = member(calls[-1], "function")
        if choice.get("finish_reason") == "length" and not last.get("arguments"):
            calls[-1] = calls[-1] | {"function": last | {"arguments": CUT_OFF}}
        return [message | {"role": "assistant", "tool_calls": calls}]

    def with_feedback(self, request: Json, reply: Json, feedback: str) -> Json:
        (message,) = self.proposal(reply)
        calls = [_replayable_call(call) for call in message["tool_calls"]]
        said = {key: value for key, value in message.items() if value or key == "content"} | {"tool_calls": calls}
        results = [{"role": "tool", "tool_call_id": call["id"], "content": feedback} for call in calls]
        return request | {"messages": [*request["messages"], said, *results]}

    def with_question(self, request: Json, reply: Json, instruction: str) -> Json:
        messages = self.with_feedback(request, reply, "")["messages"]
        count = len(messages) - len(request["messages"]) - 1
        results = zip(messages[-count:], as_results(instruction, count), strict=True)
        return for_an_answer(request) | {"messages": [*messages[:-count], *(r | {"content": t} for r, t in results)]}

    def completion(self, reply: Json) -> Completion:
        text = text_of(member(_choice(reply), "message").get("content"))
        return Completion(
            text, self.proposal(reply), tokens(reply, "prompt_tokens"), tokens(reply, "completion_tokens")
        )

    def saying(self, reply: Json, text: str) -> Json:
        message = {"role": "assistant", "content": text, "refusal": None}
        return reply | {"choices": [_choice(reply) | {"message": message, "finish_reason": "stop", "logprobs": None}]}

    def stream(self) -> Stream:
        return _ChatStream()


def _choice(reply: Json) -> Json:
    return next(iter(objects(reply.get("choices"))), {})


def _replayable_call(call: Json) -> Json:
    call = {"type": "function", **call, "id": call.get("id") or f"call_{uuid4().hex[:24]}"}
    function = member(call, "function")
    return call | {"function": function | {"arguments": replayable(function.get("arguments"))}} if function else call


class _ChatStream(Stream):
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
        choice = _choice(event.data)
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
        delta = member(_choice(event.data), "delta")
        self._has_role |= bool(delta.get("role"))
        self.shown += text_of(delta.get("content"))
        self.has_content |= any(value for key, value in delta.items() if key != "role")
        return event

    def reply(self) -> Json:
        message = {"role": "assistant", "content": None, **self._message, "tool_calls": self._calls.whole}
        return {"choices": [{"message": message, "finish_reason": self._finish_reason}], "usage": self._usage}

    def release(self, earlier_usage: Json) -> list[Event]:
        events = []
        for at, event in enumerate(self.held):
            delta = member(_choice(event.data), "delta")
            if self._calls.were_tangled and self._places[at]:
                fragments = zip(objects(delta["tool_calls"]), self._places[at], strict=True)
                delta = delta | {"tool_calls": [fragment | {"index": place} for fragment, place in fragments]}
            if self.is_retry and self._has_role:
                delta = {key: value for key, value in delta.items() if key != "role"}  # the SDK would join the two
            events.append(self._continuing(_with_delta(event, delta), earlier_usage))
        return events

    def _continuing(self, event: Event, earlier_usage: Json) -> Event:
        """A later attempt's chunk, as part of the reply that the client already has the start of."""
        if not self.is_retry or not event.data:
            return event
        counted = with_usage(event.data, earlier_usage) if event.data.get("usage") else event.data
        return Event.of(counted | self._envelope)

    def say(self, text: str, earlier_usage: Json) -> list[Event]:
        role = {} if self._has_role else {"role": "assistant"}
        events = [self._chunk(role | {"content": "\n\n" * bool(self.shown) + text}), self._chunk({}, "stop")]
        if usage := with_usage({"usage": self._usage}, earlier_usage)["usage"]:
            is_apart = any(e.data.get("usage") and not _choice(e.data) for e in self.held)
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
    choice = _choice(event.data)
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


def _merge(whole: Json, part: Json) -> None:
    """Text is joined, and names, which may be repeated, are not."""
    for key, value in part.items():
        old = whole.get(key)
        if isinstance(value, dict):
            whole[key] = old if isinstance(old, dict) else {}
            _merge(whole[key], value)
        elif isinstance(value, str | list) and type(old) is type(value) and not (key in _NAMES and old == value):
            whole[key] = whole[key] + value  # not in place: the first list is still part of its event
        elif value is not None:
            whole[key] = value
