"""The model calls behind one decision: parsed tolerantly, repaired once, and counted."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import pydantic

from askfirst.core.decision import Usage
from askfirst.llm.model import Json, Model, ModelError, Prompt
from askfirst.llm.parsing import read_object, without_thoughts
from askfirst.llm.wording import fill

T = TypeVar("T")
Form = TypeVar("Form", bound=pydantic.BaseModel)


class Consultation:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.usage = Usage()

    def review(self, conversation: str, task: str, form: type[Form], **options: Any) -> Form:
        """The model's answer to a task on a conversation, as `show_conversation` writes one."""
        keys = ", ".join(f'"{name}"' for name in form.model_fields)
        return self.form(fill("pass", conversation=conversation, task=task, keys=keys), form, **options)

    def form(self, text: str, form: type[Form], **options: Any) -> Form:
        """The model's answer to `text` as a filled form."""
        schema = form.model_json_schema()
        for part in (schema, *schema.get("$defs", {}).values()):
            part["required"] = list(part["properties"])  # held to a schema, a small model skips whatever it may
        opening = "{" + json.dumps(next(iter(form.model_fields))) + ":"

        def read(reply: str) -> Form:
            if (data := read_object(without_thoughts(reply))) is None:
                raise ValueError("it holds no JSON object")
            return form.model_validate({str(key).lower(): value for key, value in data.items()})

        return self.ask(Prompt([{"role": "user", "content": text}], schema=schema, opening=opening, **options), read)

    def ask(self, prompt: Prompt, read: Callable[[str], T], repairs: int = 1, fallback: Json | None = None) -> T:
        """`read` raises `ValueError` for a reply that it cannot use. A repair is held to the schema `fallback`."""
        completion = self.model.complete(prompt)
        self.usage += Usage(
            calls=1, prompt_tokens=completion.prompt_tokens, completion_tokens=completion.completion_tokens
        )
        try:
            return read(completion.text)
        except ValueError as error:
            fault = _describe(error)
        if not repairs:
            raise ModelError(f"the model's reply could not be read: {fault}")
        said = {"role": "assistant", "content": without_thoughts(completion.text) or "…"}
        again = [*prompt.messages, said, {"role": "user", "content": fill("repair", fault=fault)}]
        return self.ask(replace(prompt, messages=again, schema=fallback or prompt.schema), read, repairs - 1)


def _describe(error: ValueError) -> str:
    if not isinstance(error, pydantic.ValidationError):
        return str(error)
    return "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3])
