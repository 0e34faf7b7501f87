"""A scripted model server on loopback that speaks the three APIs. It proves plumbing, not quality."""

import json
import select
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """One reply of the model. Each call is a name and the text of its arguments."""

    text: str = ""
    calls: list = field(default_factory=list)
    first: list = field(default_factory=list)
    """Items or blocks in the API's own form, which come before the text."""
    out_of_tokens: bool = False
    cut_after: int | None = None
    """How many events are sent before the connection drops."""
    pause_after: int | None = None
    """How many events are sent before waiting for `Upstream.resume`."""


@dataclass
class Raw:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=lambda: {"content-type": "application/json"})


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def sse(*events):
    names = (f"event: {e['type']}\n" if isinstance(e, dict) and "type" in e else "" for e in events)
    return [
        f"{n}data: {e if isinstance(e, str) else json.dumps(e)}\n\n".encode()
        for n, e in zip(names, events, strict=True)
    ]


def pieces(text):
    return [text[at : at + 7] for at in range(0, len(text), 7)]


def chat(say, n):
    head = {"id": f"chatcmpl-{n}", "created": 1, "model": "scripted", "vendor_field": {"kept": True}}
    calls = [
        {"id": f"call_{n}_{i}", "type": "function", "function": {"name": name, "arguments": text}, "signature": "s1g"}
        for i, (name, text) in enumerate(say.calls)
    ]
    finish = "length" if say.out_of_tokens else "tool_calls" if calls else "stop"
    usage = {
        "prompt_tokens": 10,
        "completion_tokens": 5,
        "total_tokens": 15,
        "prompt_tokens_details": {"cached_tokens": 2},
    }
    message = {"role": "assistant", "content": say.text or None, **({"tool_calls": calls} if calls else {})}
    reply = {
        **head,
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": usage,
    }
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in pieces(say.text))]
    for index, call in enumerate(calls):
        deltas.append({"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]})
        deltas += [
            {"tool_calls": [{"index": index, "function": {"arguments": p}}]}
            for p in pieces(call["function"]["arguments"])
        ]
    head["object"] = "chat.completion.chunk"
    chunks = [
        {**head, "choices": [{"index": 0, "delta": d, "finish_reason": None if d else finish}]} for d in (*deltas, {})
    ]
    return reply, [*chunks, {**head, "choices": [], "usage": usage}, "[DONE]"]


def responses(say, n):
    output, events = list(say.first), []
    for index, item in enumerate(say.first):
        events += [
            {"type": f"response.output_item.{at}", "output_index": index, "item": item} for at in ("added", "done")
        ]
    if say.text:
        part = {"type": "output_text", "text": say.text, "annotations": []}
        item = {"type": "message", "id": f"msg_{n}", "role": "assistant", "status": "completed", "content": [part]}
        inside = {"output_index": len(output), "item_id": item["id"], "content_index": 0}
        events += [
            {"type": "response.output_item.added", "output_index": len(output), "item": {**item, "content": []}},
            {"type": "response.content_part.added", **inside, "part": {**part, "text": ""}},
            *({"type": "response.output_text.delta", **inside, "delta": p, "logprobs": []} for p in pieces(say.text)),
            {"type": "response.output_item.done", "output_index": len(output), "item": item},
        ]
        output.append(item)
    status = "incomplete" if say.out_of_tokens else "completed"
    for i, (name, text) in enumerate(say.calls):
        item = {
            "type": "function_call",
            "id": f"fc_{n}_{i}",
            "call_id": f"call_{n}_{i}",
            "name": name,
            "arguments": text,
        }
        item |= {"status": status, "signature": "s1g"}
        inside = {"output_index": len(output), "item_id": item["id"]}
        events += [
            {"type": "response.output_item.added", "output_index": len(output), "item": {**item, "arguments": ""}},
            *({"type": "response.function_call_arguments.delta", **inside, "delta": p} for p in pieces(text)),
            {"type": "response.function_call_arguments.done", **inside, "arguments": text, "name": name},
            {"type": "response.output_item.done", "output_index": len(output), "item": item},
        ]
        output.append(item)
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    reply = {"id": f"resp_{n}", "object": "response", "created_at": 1, "model": "scripted", "status": status}
    reply |= {"output": output, "usage": usage, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    events = [
        {"type": "response.created", "response": {**reply, "status": "in_progress", "output": [], "usage": None}},
        *events,
        {"type": f"response.{status}", "response": reply},
    ]
    return reply, [{**event, "sequence_number": number} for number, event in enumerate(events)]


def messages(say, n):
    content, events = [], []

    def add(block, start, deltas):
        events.append({"type": "content_block_start", "index": len(content), "content_block": {**block, **start}})
        events.extend({"type": "content_block_delta", "index": len(content), "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", "index": len(content)})
        content.append(block)

    for block in say.first:
        add(block, {}, [])
    if say.text:
        add(
            {"type": "text", "text": say.text},
            {"text": ""},
            [{"type": "text_delta", "text": p} for p in pieces(say.text)],
        )
    for i, (name, text) in enumerate(say.calls):
        given = {} if say.out_of_tokens else json.loads(text or "{}")
        block = {"type": "tool_use", "id": f"call_{n}_{i}", "name": name, "input": given, "signature": "s1g"}
        add(block, {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in pieces(text)])
    ending = {
        "stop_reason": "max_tokens" if say.out_of_tokens else "tool_use" if say.calls else "end_turn",
        "stop_sequence": None,
    }
    head = {"id": f"msg_{n}", "type": "message", "role": "assistant", "model": "scripted"}
    return {**head, "content": content, **ending, "usage": {"input_tokens": 10, "output_tokens": 5}}, [
        {
            "type": "message_start",
            "message": {**head, "content": [], "usage": {"input_tokens": 10, "output_tokens": 1}},
        },
        *events,
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]


WRITERS = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}


class Upstream(ThreadingHTTPServer):
    """Answers with the items of `script` in order. An item may be a function of the request.

    Second looks are kept apart in `looks`, and get the items of `answers`, or else words that cannot be read.
    A `provider` stores conversations, and refuses what a real one would.
    """

    daemon_threads = True
    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.script, self.seen, self.sent = [], [], []
        self.answers, self.looks = [], []
        self.provider = None
        self.resume, self.hung_up, self.finished = threading.Event(), threading.Event(), threading.Event()

    def handle_error(self, request, client_address):
        """The proxy drops connections on purpose."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        seen = Seen(self.command, self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        is_a_look = b"needs your review of these" in body
        provider, self.is_a_look = self.server.provider, is_a_look
        if provider and (own := provider.answer(seen)):
            return self.send_whole(own)
        (self.server.looks if is_a_look else self.server.seen).append(seen)
        step = (self.server.answers or [Say("Hm.")]).pop(0) if is_a_look else self.server.script.pop(0)
        step = step(seen) if callable(step) else step
        if isinstance(step, Raw):
            return self.send_whole(step)
        write = next(write for path, write in WRITERS.items() if self.path.partition("?")[0].endswith(path[3:]))
        number = f"look{len(self.server.looks)}" if is_a_look else len(self.server.seen)
        reply, events = write(provider.signed(step, seen) if provider else step, number)
        if provider:
            provider.store(seen, reply)
        if seen.json.get("stream"):
            return self.send_stream(step, sse(*events))
        if step.pause_after is not None:
            self.pause()
        return self.send_whole(Raw(json.dumps(reply, indent=1).encode()))

    do_GET = do_HEAD = do_POST = do_DELETE = answer  # noqa: N815

    def send_whole(self, raw):
        if not self.is_a_look:
            self.server.sent.append(raw.body)
            self.server.finished.set()
        self.send_response(raw.status)
        for name, value in {**raw.headers, "content-length": len(raw.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else raw.body)

    def send_stream(self, say, events):
        self.server.sent.append(b"".join(events))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for count, event in enumerate([*events, b""]):
            if count == say.cut_after:
                self.close_connection = True
                return
            if count == say.pause_after:
                self.pause()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
        self.server.finished.set()

    def pause(self):
        """Until the test resumes, the proxy hangs up, or ten seconds pass."""
        resume, hung_up = self.server.resume, self.server.hung_up
        for _ in range(200):
            if select.select([self.connection], [], [], 0.05)[0]:
                hung_up.set()
                raise ConnectionError
            if resume.is_set():
                return
