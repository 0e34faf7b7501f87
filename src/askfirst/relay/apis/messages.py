"""Anthropic's Messages."""

from itertools import count

from askfirst.llm.model import Completion
from askfirst.relay.apis.base import CUT_OFF, Api, Stream, for_an_answer, text_of, tokens
from askfirst.relay.events import Event, Json, member, objects, parse_object
from askfirst.relay.usage import add_usage
from askfirst.relay.verdict import as_results

_ENDED = {"stop_reason": "end_turn", "stop_sequence": None}
_OUT_OF_TOKENS = ("max_tokens", "model_context_window_exceeded")


class Messages(Api):
    path = "messages"

    def may_call(self, request: Json) -> bool:
        blocks = (block for message in objects(request.get("messages")) for block in objects(message.get("content")))
        adds_tools = (block.get("type") == "tool_addition" or block.get("tool_changes") for block in blocks)
        return bool(request.get("tools") or request.get("thread")) or any(adds_tools)

    def record(self, request: Json) -> Json:
        return {"system": request.get("system"), "messages": request.get("messages"), "tools": request.get("tools")}

    def proposal(self, reply: Json) -> list[Json]:
        blocks = objects(reply.get("content"))
        if not any(map(_is_call, blocks)):
            return []
        if reply.get("stop_reason") in _OUT_OF_TOKENS and _is_call(blocks[-1]):
            blocks[-1] = blocks[-1] | {"input": CUT_OFF}
        return [{"role": "assistant", "content": blocks}]

    def with_feedback(self, request: Json, reply: Json, feedback: str) -> Json:
        (message,) = self.proposal(reply)
        blocks = [
            block | {"input": member(block, "input")} if _is_call(block) else block for block in message["content"]
        ]
        said = [block for block in blocks if block.get("type") != "text" or block.get("text")]  # empty text is refused
        turns = [{"role": "assistant", "content": said}, results_for(reply, feedback)]
        return request | {"messages": [*request["messages"], *turns]}

    def with_question(self, request: Json, reply: Json, instruction: str) -> Json:
        *messages, last = self.with_feedback(request, reply, "")["messages"]
        texts = zip(last["content"], as_results(instruction, len(last["content"])), strict=True)
        results = [result | {"content": text, "is_error": False} for result, text in texts]
        return for_an_answer(request) | {"messages": [*messages, last | {"content": results}]}

    def completion(self, reply: Json) -> Completion:
        read = tokens(reply, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return Completion(text_of(reply.get("content")), self.proposal(reply), read, tokens(reply, "output_tokens"))

    def continuing(self, withheld: list[Json], reply: Json) -> Json:
        """Only the first attempt's thinking is signed over the turns that the client has."""
        first, *later = (objects(each.get("content")) for each in (*withheld, reply))
        unsigned = [*(block for blocks in later[:-1] for block in _lasting(blocks)), *later[-1]]
        return reply | {"content": [*_lasting(first), *(each for each in unsigned if not _is_thinking(each))]}

    def saying(self, reply: Json, text: str, as_refusal: bool = False) -> Json:
        blocks = _lasting(objects(reply.get("content")))
        answered = [block.get("tool_use_id") for block in blocks]
        # Code that the provider runs may have been waiting for the withheld call.
        kept = [each for each in blocks if each.get("type") != "server_tool_use" or each.get("id") in answered]
        if as_refusal:
            return reply | _refused(text) | {"content": kept}
        return reply | _ENDED | {"content": [*kept, {"type": "text", "text": text}]}

    def stream(self) -> Stream:
        return _MessageStream()


def results_for(reply: Json, text: str) -> Json:
    """The user's turn that gives each call of the reply this result."""
    results = [
        {"type": "tool_result", "tool_use_id": call.get("id"), "content": text, "is_error": True}
        | ({"toolset_name": call["toolset_name"]} if call.get("toolset_name") else {})
        for call in filter(_is_call, objects(reply.get("content")))
    ]
    return {"role": "user", "content": results}


def _lasting(blocks: list[Json]) -> list[Json]:
    """What the client still needs of a withheld reply: a compaction, and the work of the provider's own tools.

    Thinking holds only while all that stood before it does.
    """
    kept: list[Json] = []
    for at, block in enumerate(blocks):
        if block.get("type") not in ("text", "tool_use") and not (_is_thinking(block) and len(kept) < at):
            kept.append(block)
    return kept


def _refused(text: str) -> Json:
    details = {"type": "refusal", "category": None, "explanation": text}
    return {"stop_reason": "refusal", "stop_sequence": None, "stop_details": details}


def _is_thinking(block: Json) -> bool:
    return block.get("type") in ("thinking", "redacted_thinking")


def _is_call(block: Json) -> bool:
    return block.get("type") == "tool_use"


class _MessageStream(Stream):
    """Clients place blocks by index, so from the first call on, all blocks are held, in order."""

    ping = Event.of({"type": "ping"}).raw

    def __init__(self) -> None:
        super().__init__()
        self._sent: list[str] = []
        """The type of each block that the client has."""
        self._reset()

    def _reset(self) -> None:
        self._blocks: list[Json] = []
        self._by_index: dict[str, Json] = {}
        self._passing: set[str] = set()
        self._usage: Json = {}
        self._id = self._stop_reason = None

    def restart(self) -> None:
        super().restart()
        self._reset()

    def feed(self, event: Event) -> list[Event]:
        self._assemble(event)
        block, index = member(event.data, "content_block"), str(event.data.get("index"))
        if block:
            self._passing.discard(index)
        # Some servers end a text block only after the calls have begun.
        if (
            event.type == "ping"
            or not event.data
            or (event.type.startswith("content_block") and index in self._passing)
        ):
            self.shown += str(member(event.data, "delta").get("text") or "")
            return [event]
        if self.is_retry or self.held or _is_call(block):
            self.held.append(event)
            return []
        if block:
            self._sent.append(str(block.get("type")))
            self._passing.add(index)
            self.shown += text_of([block])
            self.has_content = True
        return [event]

    def _assemble(self, event: Event) -> None:
        delta, index = member(event.data, "delta"), str(event.data.get("index"))
        usage = member(member(event.data, "message"), "usage") | member(event.data, "usage")
        self._usage |= {key: tokens for key, tokens in usage.items() if tokens is not None}
        if event.type == "message_start":
            self._id = member(event.data, "message").get("id")
        elif event.type == "content_block_start":
            self._by_index[index] = dict(member(event.data, "content_block"))
            self._blocks.append(self._by_index[index])
        elif event.type == "content_block_delta" and (block := self._by_index.get(index)) is not None:
            for key, text in delta.items():
                if key != "type" and isinstance(text, str):
                    block[key] = str(block.get(key) or "") + text
        elif event.type == "message_delta":
            self._stop_reason = delta.get("stop_reason")
        self.has_ended = self.is_complete = event.type == "message_stop"

    def reply(self) -> Json:
        return {
            "id": self._id,
            "content": [_with_input(block) for block in self._blocks],
            "stop_reason": self._stop_reason,
            "usage": self._usage,
        }

    def release(self, earlier_usage: Json) -> list[Event]:
        if not self.is_retry:
            return self.held
        events, free = [], count(len(self._sent))
        places: dict[str, int] = {}
        for event in self.held:
            block, index = member(event.data, "content_block"), str(event.data.get("index"))
            if block and not _is_thinking(block):  # it is signed over turns that the client never sees
                places[index] = next(free)
            if event.type.startswith("content_block"):
                events += [event.changed(index=places[index])] if index in places else []
            elif event.type == "message_delta":
                events.append(event.changed(usage=add_usage(self._usage, earlier_usage)))
            elif event.type != "message_start":
                events.append(event)
        return events

    def say(self, text: str, earlier_usage: Json, as_refusal: bool = False) -> list[Event]:
        index, delta = len(self._sent), {"type": "text_delta", "text": "\n\n" * ("text" in self._sent) + text}
        usage = {"output_tokens": 0} | add_usage(self._usage, earlier_usage)
        words: list[Json] = [
            {"type": "content_block_start", "index": index, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
        ending = {"type": "message_delta", "delta": _refused(text) if as_refusal else _ENDED, "usage": usage}
        return [Event.of(data) for data in (*([] if as_refusal else words), ending, {"type": "message_stop"})]


def _with_input(block: Json) -> Json:
    """Input that does not parse stays text, for the check to find it broken."""
    rest = {key: value for key, value in block.items() if key != "partial_json"}
    if not (text := block.get("partial_json")):
        return rest
    parsed = parse_object(text)
    return rest | {"input": text if parsed is None else parsed}
