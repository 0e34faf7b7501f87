"""Serves an adapter on the top layers to askfirst's commands. It replies as `--model hf:` does at temperature 0."""

import json
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from askfirst.llm.model import Json, Prompt
from askfirst.llm.parsing import split_tool_calls
from askfirst.llm.pretrained import load_pretrained, merged
from askfirst.llm.rendering import render_prompt
from benchmarks.training.decoding import Decoder, Request, Traces

_TRACES: dict[tuple[str, int], Traces] = {}
"""By base model and number of frozen layers."""


@contextmanager
def serving(adapter: str) -> Iterator[str]:
    """Gives the base URL."""
    model, tokenizer = load_pretrained(adapter, "float32")
    lora = model.active_peft_config
    frozen = min(lora.layers_to_transform)
    traces = _TRACES.setdefault((lora.base_model_name_or_path, frozen), {})
    decoder = Decoder(merged(model).eval(), tokenizer.eos_token_id, frozen, traces)
    with _Endpoint(decoder, tokenizer) as endpoint:
        for work in (decoder.run, endpoint.serve_forever):
            threading.Thread(target=work, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{endpoint.server_port}/v1"
        finally:
            endpoint.shutdown()
            decoder.waiting.put(None)


class _Endpoint(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, decoder: Decoder, tokenizer: Any) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._decoder, self._tokenizer, self._lock = decoder, tokenizer, threading.Lock()
        self._replies: dict[tuple[str, int], Future[list[int]]] = {}
        """A client that timed out and asks again waits for the same reply."""

    def complete(self, asked: Json) -> Json:
        with self._lock:
            text = render_prompt(self._tokenizer, Prompt(asked["messages"], asked.get("tools", ())))
            if (key := (text, asked["max_tokens"])) not in self._replies:
                request = Request(self._tokenizer.encode(text, add_special_tokens=False), asked["max_tokens"])
                self._replies[key] = request.reply
                self._decoder.waiting.put(request)
        tokens = self._replies[key].result()
        with self._lock:
            words, calls = split_tool_calls(self._tokenizer.decode(tokens, skip_special_tokens=True))
        message = {"role": "assistant", "content": words.strip(), "tool_calls": calls}
        return {"choices": [{"message": message, "finish_reason": "stop"}], "usage": {"completion_tokens": len(tokens)}}


class _Handler(BaseHTTPRequestHandler):
    server: _Endpoint

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = json.dumps(self.server.complete(asked)).encode()
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(reply)

    def log_message(self, *_: Any) -> None:
        pass
