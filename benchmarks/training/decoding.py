"""Greedy decoding for many prompts on one core: no padding, no wait for the longest reply, no prefix read twice."""

from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

_FINISHED_KEPT = 64


@dataclass(eq=False)
class Request:
    tokens: list[int]
    """The prompt, and then what is written."""
    max_tokens: int
    reply: Future[list[int]] = field(default_factory=Future)
    written: list[int] = field(default_factory=list)
    read: int = 0
    """How many tokens have their keys and values in `memory`."""
    memory: dict[int, torch.Tensor] = field(default_factory=dict)
    """By layer."""
    donor: "Request | None" = None
    """An earlier request that begins alike, and has read those tokens for it."""


class Decoder:
    """For models in which every layer is plain attention."""

    def __init__(self, model: Any, end: int) -> None:
        self.waiting: SimpleQueue[Request | None] = SimpleQueue()
        """None stops `run`."""
        self._model, self._end = model, end
        self._live: list[Request] = []
        self._finished: deque[Request] = deque(maxlen=_FINISHED_KEPT)
        AttentionInterface.register("by_request", self._attend)
        model.set_attn_implementation("by_request")

    @torch.inference_mode()
    def run(self) -> None:
        while True:
            while not (self._live and self.waiting.empty()):
                if (request := self.waiting.get()) is None:
                    return
                self._admit(request)
            self._step()

    def _admit(self, request: Request) -> None:
        for other in (*self._finished, *self._live):
            if (shared := _shared_length(request.tokens[:-1], other.tokens)) > request.read:
                request.read, request.donor = shared, other
        self._live.append(request)

    def _step(self) -> None:
        """All unread tokens go through the model as one sequence, which `_attend` takes apart."""
        unread = [(token, at) for each in self._live for at, token in enumerate(each.tokens) if at >= each.read]
        tokens, places = torch.tensor(unread).T[:, None]
        lasts = torch.tensor([len(each.tokens) - each.read for each in self._live]).cumsum(0) - 1
        logits = self._model(input_ids=tokens, position_ids=places, logits_to_keep=lasts, use_cache=False).logits
        for request, token in zip(list(self._live), logits[0].argmax(-1).tolist(), strict=True):
            request.read, request.donor = len(request.tokens), None
            request.written.append(token)
            if token == self._end or len(request.written) == request.max_tokens:
                self._live.remove(request)
                self._finished.append(request)
                request.reply.set_result(request.written)
            else:
                request.tokens.append(token)

    def _attend(
        self,
        module: Any,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        *_: Any,
        scaling: float,
        **__: Any,
    ) -> tuple[torch.Tensor, None]:
        layer, outputs = module.layer_idx, []
        sizes = [len(each.tokens) - each.read for each in self._live]
        parts = zip(self._live, query.split(sizes, 2), torch.stack([key, value]).split(sizes, 3), strict=True)
        for request, asking, new in parts:
            start, end = request.read, len(request.tokens)
            if layer not in request.memory:
                request.memory[layer] = new.new_empty(*new.shape[:3], end + request.max_tokens, new.shape[4])
            memory = request.memory[layer]
            if request.donor:
                memory[..., :start, :] = request.donor.memory[layer][..., :start, :]
            memory[..., start:end, :] = new
            sees = torch.ones(end - start, end, dtype=torch.bool).tril(start) if end - start > 1 else None
            keys, values = memory[..., :end, :]
            outputs.append(scaled_dot_product_attention(asking, keys, values, sees, scale=scaling, enable_gqa=True))
        return torch.cat(outputs, 2).transpose(1, 2), None


def _shared_length(one: list[int], other: list[int]) -> int:
    return next((at for at, token in enumerate(one) if [token] != other[at : at + 1]), len(one))
