"""Carries a second look's question to a model: the upstream's, with the client's own credentials, or a named one."""

import asyncio
import json

from askfirst.clarifier.second_look import Outcome, ask_named_model
from askfirst.llm.model import Completion, Prompt
from askfirst.proxy.desk import Question
from askfirst.proxy.errors import ProxyError
from askfirst.proxy.upstream import Line, whole
from askfirst.relay.events import Json, parse_object
from askfirst.relay.exchange import Exchange


async def answer_to(question: Question, exchange: Exchange, reply: Json, line: Line) -> Completion | Outcome:
    settings = exchange.clarifier.settings
    try:
        async with asyncio.timeout(settings.model_timeout):
            if isinstance(question, Prompt):
                return await asyncio.to_thread(ask_named_model, question, settings)
            async with line.send(json.dumps(exchange.side_request(reply, question)).encode(), is_new=True) as response:
                answer = parse_object(await whole(response)) if response.status == 200 else None
    except TimeoutError:
        return "timeout"
    except ProxyError as error:
        return "timeout" if error.code == "upstream_timeout" else "error"
    return "error" if answer is None else exchange.api.completion(answer)
