"""Serves a tuned model through llama.cpp, which writes several times faster than PyTorch on a CPU.

llama-server's own chat endpoint holds calls to a grammar, and so would mend what the study measures. This one renders
and reads as `--model hf:` does, and leaves only the tokens to llama.cpp.
"""

import json
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

from transformers import AutoTokenizer

from askfirst.llm.model import Json, Prompt
from askfirst.llm.parsing import split_tool_calls
from askfirst.llm.rendering import render_prompt
from benchmarks.training.export import export_adapter, export_model

SLOTS = 8
_CONTEXT = 1024


@contextmanager
def serving(base: str, adapter: Path | None, folder: Path) -> Iterator[str]:
    """Gives the base URL. The model's GGUF file is kept in `folder`."""
    if not (weights := folder / f"{Path(base).name}.gguf").exists():
        export_model(base, weights)
    options = ["--model", weights]
    if adapter:
        export_adapter(adapter, lora := folder / f"{adapter.name}.lora.gguf")
        options += ["--lora", lora]
    with _llama_server(options) as url, _Endpoint(url, AutoTokenizer.from_pretrained(adapter or base)) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{endpoint.server_port}/v1"
        finally:
            endpoint.shutdown()


@contextmanager
def _llama_server(options: list[Any]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    fixed = f"--host 127.0.0.1 --port {port} --threads 1 --parallel {SLOTS} --ctx-size {SLOTS * _CONTEXT}"
    quiet = "--cache-ram 0 --flash-attn off --log-disable"
    with subprocess.Popen(["llama-server", *fixed.split(), *quiet.split(), *map(str, options)]) as process:
        try:
            while not _is_up(url := f"http://127.0.0.1:{port}"):
                if process.poll() is not None:
                    raise SystemExit(f"llama-server ended with status {process.returncode}")
                time.sleep(0.2)
            yield url
        finally:
            process.terminate()


def _is_up(url: str) -> bool:
    with suppress(OSError), urlopen(f"{url}/health"):
        return True
    return False


class _Endpoint(ThreadingHTTPServer):
    request_queue_size = 4 * SLOTS

    def __init__(self, llama: str, tokenizer: Any) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._llama, self._tokenizer, self._lock = llama, tokenizer, threading.Lock()

    def complete(self, request: Json) -> Json:
        with self._lock:
            text = render_prompt(self._tokenizer, Prompt(request["messages"], request.get("tools", ())))
            prompt = self._tokenizer.encode(text, add_special_tokens=False)
        asked = {name: request[name] for name in ("temperature", "seed", "max_tokens")}
        asked |= {"prompt": prompt, "return_tokens": True, "samplers": ["top_k", "temperature"]}
        with urlopen(Request(f"{self._llama}/completion", json.dumps(asked).encode())) as answer:
            tokens = json.load(answer)["tokens"]
        with self._lock:
            words, calls = split_tool_calls(self._tokenizer.decode(tokens, skip_special_tokens=True))
        message = {"role": "assistant", "content": words.strip(), "tool_calls": calls}
        usage = {"prompt_tokens": len(prompt), "completion_tokens": len(tokens)}
        return {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    server: _Endpoint

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = json.dumps(self.server.complete(request)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_: Any) -> None:
        pass
