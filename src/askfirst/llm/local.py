"""A Transformers chat model, or a PEFT adapter on one, in this process."""

import json
import sys
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers

from askfirst.core.errors import InputError
from askfirst.llm.model import Completion, Json, ModelError, Prompt
from askfirst.llm.parsing import read_object, split_tool_calls
from askfirst.llm.wording import fill, source

_PLAIN_KEYS = {"type", "title", "description", "format"}
_PLAIN_TYPES = ("string", "number", "integer", "boolean")


class LocalModel:
    def __init__(self, name: str) -> None:
        self.name = name
        if name.startswith(("/", ".")) and not Path(name).is_dir():
            raise InputError(f"cannot load the model {name}: there is no such folder")
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        if not sys.stderr.isatty():
            transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", "float32")
        try:
            # Given an adapter's folder, Transformers loads its base model too.
            self._model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
            self._tokenizer: Any = self._load_tokenizer()
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the model {name}: {str(error).splitlines()[0]}") from None
        if not self._tokenizer.chat_template:
            raise InputError(f"{name} has no chat template; choose an instruction-tuned model")
        self._model.to(device).eval()
        self._knows_tools = "tools" in str(self._tokenizer.chat_template)
        self._lock = threading.Lock()

    def _load_tokenizer(self) -> Any:
        """An adapter is often saved without one."""
        adapters = getattr(self._model, "peft_config", {}).values()
        for place in (self.name, *(adapter.base_model_name_or_path for adapter in adapters)):
            try:
                if (tokenizer := transformers.AutoTokenizer.from_pretrained(place)).chat_template or not adapters:
                    return tokenizer
            except (OSError, ValueError):
                if place != self.name or not adapters:
                    raise
        return tokenizer

    def complete(self, prompt: Prompt) -> Completion:
        opening = "" if "<think>" in str(self._tokenizer.chat_template) else prompt.opening
        with self._lock, torch.inference_mode():
            inputs = self._tokenizer(self._render(prompt) + opening, return_tensors="pt", add_special_tokens=False)
            length, limit = inputs["input_ids"].shape[1], getattr(self._model.config, "max_position_embeddings", None)
            if limit and length >= limit:
                raise ModelError(f"the prompt has {length:,} tokens, and {self.name} takes {limit:,}")
            torch.manual_seed(prompt.seed)
            sampling = (
                {"do_sample": True, "temperature": prompt.temperature} if prompt.temperature else {"do_sample": False}
            )
            tokens = self._model.generate(
                **inputs.to(self._model.device), max_new_tokens=prompt.max_tokens, **sampling
            )[0, length:]
            text = opening + self._tokenizer.decode(tokens, skip_special_tokens=True)
        said, calls = split_tool_calls(text) if prompt.tools else (text, [])
        return Completion(said.strip(), calls, length, len(tokens))

    def _render(self, prompt: Prompt) -> str:
        if prompt.tools and not self._knows_tools:
            prompt = replace(prompt, messages=_with_tools_as_text(prompt), tools=())
        messages = [_for_template(message) for message in prompt.messages]
        tools = list(prompt.tools) or None
        return str(
            self._tokenizer.apply_chat_template(messages, tools=tools, add_generation_prompt=True, tokenize=False)
        )


def _parsed_calls(message: Mapping[str, Any]) -> list[Json]:
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    return [{"name": f["name"], "arguments": read_object(f["arguments"]) or {}} for f in functions]


def _for_template(message: Mapping[str, Any]) -> Json:
    """Chat templates take arguments as objects, and content as text."""
    calls = [{"type": "function", "function": function} for function in _parsed_calls(message)]
    return {**message, "content": message.get("content") or "", **({"tool_calls": calls} if calls else {})}


def _compact(function: Mapping[str, Any]) -> Json:
    """Shown a whole schema, a small model sends the schema back as its arguments."""
    schema = function.get("parameters") or {}
    properties = schema.get("properties", {})
    if not all(
        isinstance(each, dict) and each.keys() <= _PLAIN_KEYS and each.get("type") in _PLAIN_TYPES
        for each in properties.values()
    ):
        return dict(function)
    types = {
        name: each["type"] + " (optional)" * (name not in schema.get("required", ()))
        for name, each in properties.items()
    }
    return {"name": function["name"], "description": function.get("description", ""), "parameters": types}


def _with_tools_as_text(prompt: Prompt) -> list[Json]:
    """For a model whose template knows nothing of tools. A worked example teaches it the form better than a rule."""
    example = json.loads(source("tool_example.json"))
    listed = "\n".join(map(json.dumps, (example["tool"], *(_compact(tool["function"]) for tool in prompt.tools))))
    system = [message["content"] for message in prompt.messages if message["role"] == "system"]
    turns = [{"role": "system", "content": "\n".join([*system, fill("tool_use", tools=listed)])}]
    for message in (*example["messages"], *prompt.messages):
        if message["role"] == "tool":
            turns.append({"role": "user", "content": fill("tool_result", result=message["content"])})
        elif calls := _parsed_calls(message):
            turns.append(
                {
                    "role": "assistant",
                    "content": "".join(f"<tool_call>{json.dumps(call)}</tool_call>" for call in calls),
                }
            )
        elif message["role"] != "system":
            turns.append(dict(message))
    return turns
