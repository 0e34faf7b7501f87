"""A stand-in model server for timing proxies. The model's name says how it answers, as in `call-300`."""

import asyncio
import json
import sys
from typing import Any

from aiohttp import web


async def complete(request: web.Request) -> web.StreamResponse:
    body = await request.json()
    kind, _, delay = body["model"].partition("-")
    plate = body["user"]
    function = {"name": "renew_permit", "arguments": json.dumps({"plate": plate, "months": 6})}
    calls = (
        {"tool_calls": [{"index": 0, "id": "call_0", "type": "function", "function": function}]}
        if kind == "call"
        else {}
    )
    head, finish = {"id": "chatcmpl-0", "created": 1, "model": body["model"]}, "tool_calls" if calls else "stop"
    if not body.get("stream"):
        await asyncio.sleep(int(delay) / 1000)
        choice = {"index": 0, "message": {"role": "assistant", "content": plate, **calls}, "finish_reason": finish}
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        return web.json_response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    deltas: list[dict[str, Any]] = [{"role": "assistant"}, *({"content": character} for character in plate), calls]
    for delta in deltas:
        choice = {"index": 0, "delta": delta, "finish_reason": finish if delta is calls else None}
        await response.write(
            f"data: {json.dumps({**head, 'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n".encode()
        )
        await asyncio.sleep(int(delay) / 1000 / len(deltas))
    await response.write_eof(b"data: [DONE]\n\n")
    return response


async def health(_: web.Request) -> web.Response:
    return web.Response()


if __name__ == "__main__":
    app = web.Application(client_max_size=16_000_000)
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/healthz", health)])
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), backlog=4096, print=None)
