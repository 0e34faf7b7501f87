"""The official SDKs behind one small face, so that each test runs on all three APIs, streamed and not."""

import json
from dataclasses import dataclass

import anthropic
import openai

API_ERRORS = (openai.APIError, anthropic.APIError)


@dataclass
class Heard:
    text: str
    calls: list
    ended_normally: bool
    tokens: tuple
    headers: dict
    reply: object


@dataclass
class Client:
    api: str
    streams: bool

    def __str__(self):
        return f"{self.api}-{'streamed' if self.streams else 'whole'}"

    def body(self, messages, tools):
        """The request in this API's form, from plain user and assistant messages and chat tools."""
        functions = [tool["function"] for tool in tools]
        if self.api == "chat/completions":
            return {"model": "scripted", "messages": messages, "tools": tools}
        if self.api == "responses":
            return {"model": "scripted", "input": messages, "tools": [{"type": "function", **f} for f in functions]}
        described = [
            {"name": f["name"], "description": f["description"], "input_schema": f["parameters"]} for f in functions
        ]
        return {"model": "scripted", "max_tokens": 100, "messages": messages, "tools": described}

    def send(self, server, messages, tools, key="client-key", on_event=lambda event: None, **more):
        request = self.body(messages, tools) | more
        if self.api == "messages":
            sdk = anthropic.Anthropic(base_url=server.root, api_key=key, max_retries=0, timeout=30)
            resource, final, read = sdk.messages, "get_final_message", _from_messages
        else:
            sdk = openai.OpenAI(base_url=server.url, api_key=key, max_retries=0, timeout=30)
            is_chat = self.api == "chat/completions"
            resource, final, read = (
                (sdk.chat.completions, "get_final_completion", _from_chat)
                if is_chat
                else (sdk.responses, "get_final_response", _from_responses)
            )
        with sdk:
            if not self.streams:
                raw = resource.with_raw_response.create(**request)
                return Heard(*read(raw.parse()), raw.headers, raw.parse())
            with resource.stream(**request) as stream:
                for event in stream:
                    on_event(event)
                reply = getattr(stream, final)()
                response = getattr(stream, "response", None) or stream._response
                return Heard(*read(reply), response.headers, reply)


def _from_chat(reply):
    (choice,) = reply.choices
    assert choice.message.role == "assistant"
    calls = [(c.function.name, json.loads(c.function.arguments or "{}")) for c in choice.message.tool_calls or ()]
    tokens = reply.usage and (reply.usage.prompt_tokens, reply.usage.completion_tokens)
    return choice.message.content or "", calls, choice.finish_reason == "stop", tokens


def _from_responses(reply):
    calls = [(item.name, json.loads(item.arguments or "{}")) for item in reply.output if item.type == "function_call"]
    return reply.output_text, calls, reply.status == "completed", (reply.usage.input_tokens, reply.usage.output_tokens)


def _from_messages(reply):
    text = "".join(block.text for block in reply.content if block.type == "text")
    calls = [(block.name, block.input) for block in reply.content if block.type == "tool_use"]
    return text, calls, reply.stop_reason == "end_turn", (reply.usage.input_tokens, reply.usage.output_tokens)


CLIENTS = [Client(api, streams) for api in ("chat/completions", "responses", "messages") for streams in (False, True)]
STREAMING = [client for client in CLIENTS if client.streams]
