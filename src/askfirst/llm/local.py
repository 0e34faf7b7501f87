"""A Transformers chat model, or a PEFT adapter on one, in this process."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from askfirst.llm.batching import Batcher
from askfirst.llm.model import Completion, ModelError, Prompt
from askfirst.llm.parsing import split_tool_calls
from askfirst.llm.pretrained import context_length, load_pretrained, merged
from askfirst.llm.rendering import TemplateRefusalError, render_prompt

_LARGEST_BATCH = 16


@dataclass(frozen=True)
class _Request:
    tokens: list[int]
    max_tokens: int


class LocalModel:
    def __init__(self, name: str) -> None:
        self.name = name
        device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", "float32")
        model, self._tokenizer = load_pretrained(name, dtype)
        self._model = merged(model).to(device).eval()
        ends = self._model.generation_config.eos_token_id
        self._ends = sorted({*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id} - {None})
        self._model_lock, self._tokenizer_lock = threading.Lock(), threading.Lock()
        # Decoding waits on memory, not arithmetic, so several replies cost little more than one.
        self._generate_with_others = Batcher(self._generate, _LARGEST_BATCH)

    def complete(self, prompt: Prompt) -> Completion:
        opening = "" if "<think>" in str(self._tokenizer.chat_template) else prompt.opening
        request = self._request(prompt, opening)
        if prompt.temperature:
            # Alone, so that its seed decides the reply.
            [tokens] = self._generate([request], prompt.temperature, prompt.seed)
        else:
            tokens = self._generate_with_others(request)
        with self._tokenizer_lock:
            text = opening + self._tokenizer.decode(tokens, skip_special_tokens=True)
        said, calls = split_tool_calls(text) if prompt.tools else (text, [])
        return Completion(said.strip(), calls, len(request.tokens), len(tokens))

    def _request(self, prompt: Prompt, opening: str) -> _Request:
        try:
            with self._tokenizer_lock:
                text = render_prompt(self._tokenizer, prompt) + opening
                tokens = self._tokenizer.encode(text, add_special_tokens=False)
        except TemplateRefusalError as error:
            raise ModelError(f"the chat template of {self.name} refuses the conversation: {error}") from None
        if len(tokens) >= (limit := context_length(self._model)):
            raise ModelError(f"the prompt has {len(tokens):,} tokens, and {self.name} takes {limit:,}")
        return _Request(tokens, min(prompt.max_tokens, limit - len(tokens)))

    def _generate(self, requests: Sequence[_Request], temperature: float = 0.0, seed: int = 0) -> list[list[int]]:
        width, device = max(len(request.tokens) for request in requests), self._model.device
        gaps = [width - len(request.tokens) for request in requests]
        # A row is padded with its own first token, so that a repetition penalty sees nothing new.
        rows = [request.tokens[:1] * gap + request.tokens for request, gap in zip(requests, gaps, strict=True)]
        limits = torch.tensor([width + request.max_tokens for request in requests], device=device)
        sampling = {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
        try:
            with self._model_lock, torch.inference_mode():
                torch.manual_seed(seed)
                written = self._model.generate(
                    input_ids=torch.tensor(rows, device=device),
                    attention_mask=torch.tensor([[0] * gap + [1] * (width - gap) for gap in gaps], device=device),
                    max_new_tokens=max(request.max_tokens for request in requests),
                    stopping_criteria=[lambda so_far, _scores, **_: so_far.shape[1] >= limits],
                    eos_token_id=self._ends or None,
                    use_cache=True,
                    **sampling,
                )
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise ModelError(f"{self.name} failed: {cause}") from None
        return [self._through_end(row[width:limit].tolist()) for row, limit in zip(written, limits, strict=True)]

    def _through_end(self, tokens: list[int]) -> list[int]:
        """Drops the padding that follows a reply which ended before the others."""
        return next((tokens[: at + 1] for at, token in enumerate(tokens) if token in self._ends), tokens)
