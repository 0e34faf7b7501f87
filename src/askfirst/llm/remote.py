"""Any OpenAI-compatible endpoint, through the official client, which also does the back-off."""

import os
from typing import Any

import openai

from askfirst.core.errors import InputError
from askfirst.formats.plain import as_plain, as_text, without_surrogates
from askfirst.llm.model import Completion, Json, ModelError, ModelTimeoutError, Prompt, RefusedPromptError

_RETRIES = 3
_THINKING_TOKENS = 2000
_OPTIONAL = ("max_tokens", "temperature", "seed", "response_format")


class RemoteModel:
    def __init__(self, name: str, base_url: str | None, timeout: float) -> None:
        key, base_url = os.environ.get("OPENAI_API_KEY"), base_url or os.environ.get("OPENAI_BASE_URL")
        if not key and not base_url:
            raise InputError(
                f"where is {name!r} served? Give --base-url URL or set OPENAI_API_KEY; for a local model, write hf:NAME"
            )
        self.name = name
        self._client = openai.OpenAI(base_url=base_url, api_key=key or "none", timeout=timeout, max_retries=_RETRIES)
        self._refused: frozenset[str] = frozenset()
        self._thinks = False

    def complete(self, prompt: Prompt) -> Completion:
        try:
            completion = self._complete(prompt)
        except openai.APITimeoutError:
            raise ModelTimeoutError(f"{self.name} timed out") from None
        except openai.APIStatusError as error:
            kind = RefusedPromptError if isinstance(error, openai.BadRequestError) else ModelError
            raise kind(f"the server of {self.name} answered {error.status_code}") from None
        except openai.APIError:
            raise ModelError(f"the server of {self.name} could not be reached") from None
        except (AttributeError, IndexError, OverflowError, RecursionError, TypeError, ValueError):
            raise ModelError(f"the server of {self.name} did not answer with a chat completion") from None
        return completion

    def _complete(self, prompt: Prompt) -> Completion:
        reply = self._send(prompt, self._refused)
        (choice, *_), usage = reply.choices, reply.usage
        text, calls = choice.message.content or "", [as_plain(call) for call in choice.message.tool_calls or ()]
        # The client checks no types.
        if not isinstance(text, str) or not all(isinstance(call.get("function"), dict) for call in calls):
            raise TypeError
        is_mid_thought = not calls and (not text.strip() or text.count("<think>") > text.count("</think>"))
        if choice.finish_reason == "length" and is_mid_thought and not self._thinks:
            self._thinks = True
            return self._complete(prompt)
        counts = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        return Completion(as_text(text), without_surrogates(calls), *map(int, counts))

    def _send(self, prompt: Prompt, refused: frozenset[str]) -> Any:
        """Servers differ in what they take. What one refuses is left out, from then on if that helps."""
        request = self._request(prompt, refused)
        try:
            reply = self._client.chat.completions.create(**request)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            sent = [name for name in _OPTIONAL if name in request]
            named = [name for name in sent if name in str(error)] or [
                name for name in sent if name == "response_format"
            ]
            if not named:
                raise
            return self._send(prompt, refused | {named[0]})
        self._refused |= refused
        return reply

    def _request(self, prompt: Prompt, refused: frozenset[str]) -> Json:
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        request: Json = {
            "model": self.name,
            "messages": list(prompt.messages),
            "temperature": prompt.temperature,
            "seed": prompt.seed,
            limit: prompt.max_tokens + _THINKING_TOKENS * self._thinks,
        }
        if prompt.tools:
            request["tools"] = list(prompt.tools)
        if prompt.schema:
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": prompt.schema},
            }
        return {name: value for name, value in request.items() if name not in refused}
