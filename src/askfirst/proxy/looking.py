"""Carries a second look to the upstream, with the client's own credentials."""

import asyncio
import json
from typing import TYPE_CHECKING

from starlette.requests import Request

from askfirst.core.decision import Decision
from askfirst.llm import stands_apart
from askfirst.proxy.errors import ProxyError
from askfirst.proxy.service import Service
from askfirst.proxy.upstream import Upstream, whole
from askfirst.relay.events import Json, parse_object
from askfirst.relay.exchange import Exchange

if TYPE_CHECKING:
    from askfirst.clarifier.second_look import SecondLook


async def look_again(
    look: "SecondLook",
    exchange: Exchange,
    reply: Json,
    service: Service,
    upstream: Upstream,
    request: Request,
    path: str,
) -> Decision:
    try:
        async with asyncio.timeout(look.settings.model_timeout):
            if stands_apart(look.settings):
                return await asyncio.to_thread(look.by_named_model)
            body = json.dumps(exchange.side_request(reply, look.instruction)).encode()
            async with upstream.send(request, path, body, is_new=True) as response:
                answer = parse_object(await whole(response)) if response.status == 200 else None
    except TimeoutError:
        return look.fail("timeout")
    except ProxyError as error:
        return look.fail("timeout" if error.code == "upstream_timeout" else "error")
    return look.fail("error") if answer is None else await service.run(look.settle, exchange.api.completion(answer))
