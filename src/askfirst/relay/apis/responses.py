"""OpenAI's Responses."""

import re
from itertools import count
from uuid import uuid4

from askfirst.core.conversation import FEEDBACK_PREFIX
from askfirst.llm.model import Completion
from askfirst.relay.apis.base import CUT_OFF, FORCED, Api, Stream, for_an_answer, replayable, text_of, tokens
from askfirst.relay.events import Event, Json, member, objects
from askfirst.relay.usage import with_usage
from askfirst.relay.verdict import as_results

_NOT_RUN = f"{FEEDBACK_PREFIX} This call was held back and not run."
_CORRECTED = "The arguments were corrected before the call ran. Its result:"
_OPENINGS = ("response.created", "response.queued", "response.in_progress")
_ENDINGS = ("response.completed", "response.incomplete")


class Responses(Api):
    path = "responses"

    def stored_path(self, request: Json) -> str | None:
        stored = request.get("previous_response_id")
        return f"{self.path}/{stored}" if isinstance(stored, str) and re.fullmatch(r"[\w=+-]+", stored) else None

    def mend(self, request: Json, stored: Json) -> Json | None:
        """The client never saw the withheld calls. If it ran corrected ones, their results stand in."""
        items, known = _items(request), [call.get("call_id") for call in _calls(stored)]
        results = [item for item in items if item.get("type") == "function_call_output"]
        unanswered = [call_id for call_id in known if all(result.get("call_id") != call_id for result in results)]
        known += [item.get("call_id") for item in items if _is_call(item)]
        strays = [result for result in results if result.get("call_id") not in known]
        if not unanswered:
            return None
        outcome = "\n".join([_CORRECTED, *(str(stray.get("output")) for stray in strays)]) if strays else _NOT_RUN
        added = [_result(call_id, _NOT_RUN if at else outcome) for at, call_id in enumerate(unanswered)]
        return request | {"input": [*added, *(item for item in items if item not in strays)]}

    def obstacle(self, request: Json) -> str | None:
        choice = request.get("tool_choice") or "auto"
        has_reference = any(item.get("type") == "item_reference" for item in _items(request))
        if has_reference or any(request.get(key) for key in ("previous_response_id", "conversation", "prompt")):
            return "part of the conversation is stored at the provider"
        if request.get("background"):
            return "the reply is made in the background"
        return None if (choice.get("mode") if isinstance(choice, dict) else choice) in ("auto", "none") else FORCED

    def record(self, request: Json) -> Json:
        tools = [inner for tool in objects(request.get("tools")) for inner in objects(tool.get("tools")) or [tool]]
        return {"system": request.get("instructions"), "messages": _items(request), "tools": tools}

    def proposal(self, reply: Json) -> list[Json]:
        output = objects(reply.get("output"))
        if output and "incomplete" in (reply.get("status"), output[-1].get("status")):
            output[-1] = output[-1] | {"arguments": output[-1].get("arguments") or CUT_OFF}
        return list(filter(_is_call, output))

    def with_feedback(self, request: Json, reply: Json, feedback: str) -> Json:
        output = [_replayable_item(item) for item in objects(reply.get("output"))]
        if request.get("store") is False:
            # Without storage, the provider knows a reasoning item only by its encrypted content.
            output = [item for item in output if item.get("type") != "reasoning" or item.get("encrypted_content")]
        results = [_result(call.get("call_id"), feedback) for call in _calls(reply)]
        return request | {"input": [*_items(request), *output, *results]}

    def with_question(self, request: Json, reply: Json, instruction: str) -> Json:
        items, count = self.with_feedback(request, reply, "")["input"], len(_calls(reply))
        results = zip(items[-count:], as_results(instruction, count), strict=True)
        return for_an_answer(request) | {"input": [*items[:-count], *(r | {"output": text} for r, text in results)]}

    def completion(self, reply: Json) -> Completion:
        messages = (item for item in objects(reply.get("output")) if item.get("type") == "message")
        text = "".join(text_of(message.get("content")) for message in messages)
        return Completion(text, _calls(reply), tokens(reply, "input_tokens"), tokens(reply, "output_tokens"))

    def saying(self, reply: Json, text: str) -> Json:
        return _completed(reply, text, [_message(text)])

    def stream(self) -> Stream:
        return _ResponseStream()


def _items(request: Json) -> list[Json]:
    given = request.get("input")
    return [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)


def _is_call(item: Json) -> bool:
    return item.get("type") == "function_call"


def _calls(reply: Json) -> list[Json]:
    return [item for item in objects(reply.get("output")) if _is_call(item)]


def _replayable_item(item: Json) -> Json:
    return item | {"arguments": replayable(item.get("arguments")), "status": "completed"} if _is_call(item) else item


def _result(call_id: object, output: str) -> Json:
    return {"type": "function_call_output", "call_id": call_id, "output": output}


def _message(text: str) -> Json:
    content = [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}]
    return {
        "type": "message",
        "id": f"msg_{uuid4().hex}",
        "role": "assistant",
        "status": "completed",
        "content": content,
    }


def _completed(reply: Json, text: str, output: list[Json]) -> Json:
    summary = {"output_text": text} if "output_text" in reply else {}
    return reply | summary | {"output": output, "status": "completed", "incomplete_details": None}


class _ResponseStream(Stream):
    """Clients place items by index, so from the first call on, all items are held, in order."""

    def __init__(self) -> None:
        super().__init__()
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
        is_of_call = _is_call(item) or event.type.startswith("response.function_call_arguments")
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

    def say(self, text: str, earlier_usage: Json) -> list[Event]:
        has_text = any(item.get("type") == "message" for item in self._sent.values())
        message = _message("\n\n" * has_text + text)
        (part,) = message["content"]
        item = {"output_index": len(self._sent)}
        inside = item | {"item_id": message["id"], "content_index": 0}
        reply = _completed(self._continuing(earlier_usage), text, [*self._kept(), message])
        return self._numbered(
            [
                {
                    "type": "response.output_item.added",
                    **item,
                    "item": message | {"status": "in_progress", "content": []},
                },
                {"type": "response.content_part.added", **inside, "part": part | {"text": ""}},
                {"type": "response.output_text.delta", **inside, "delta": part["text"], "logprobs": []},
                {"type": "response.output_text.done", **inside, "text": part["text"], "logprobs": []},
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
        """What the client has, less the reasoning that led to a withheld call: the provider refuses it back alone."""
        items = list(self._sent.values())
        while items and items[-1].get("type") == "reasoning":
            items.pop()
        return items

    def _continuing(self, earlier_usage: Json) -> Json:
        """The SDK refuses a stream that ends under another id than it began with."""
        return with_usage(self.reply(), earlier_usage) | self._identity

    def _numbered(self, events: list[Json]) -> list[Event]:
        return [Event.of(data | {"sequence_number": n}) for data, n in zip(events, count(self._next_number))]
