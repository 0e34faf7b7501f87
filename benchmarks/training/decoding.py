"""Greedy decoding for many prompts on one core: no padding, no wait for the longest reply, no prefix read twice.

Adapters on the top layers of one model agree on all that lies below. So for as long as a reply follows an earlier
adapter's reply to the same prompt, the frozen layers are not run.
"""

from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

_FINISHED_KEPT = 48


@dataclass(frozen=True)
class Trace:
    """What the frozen layers made of a prompt and its reply."""

    tokens: list[int]
    memory: list[torch.Tensor]
    states: torch.Tensor


@dataclass(eq=False)
class Request:
    tokens: list[int]
    """The prompt, and then what is written."""
    max_tokens: int
    reply: Future[list[int]] = field(default_factory=Future)
    written: list[int] = field(default_factory=list)
    read: int = 0
    """How many tokens have been through the model."""
    memory: dict[int, torch.Tensor] = field(default_factory=dict)
    """Their keys and values, by layer."""
    states: torch.Tensor = field(default_factory=lambda: torch.empty(0))
    """The frozen layers' output for them."""
    donor: "Request | None" = None
    """An earlier request that begins alike, and has read those tokens for it."""
    trace: Trace | None = None

    @property
    def unread(self) -> int:
        return len(self.tokens) - self.read

    @property
    def is_traced(self) -> bool:
        return self.trace is not None and self.trace.tokens[: len(self.tokens)] == self.tokens


Traces = dict[tuple[int, ...], Trace]
"""By prompt."""


class Decoder:
    """For models in which every layer is plain attention."""

    def __init__(self, model: Any, end: int, frozen: int, traces: Traces) -> None:
        self.waiting: SimpleQueue[Request | None] = SimpleQueue()
        """None stops `run`."""
        self._model, self._end, self._traces = model, end, traces
        self._live: list[Request] = []
        self._reading: list[Request] = []
        """Those whose tokens the present layer is given."""
        self._finished: deque[Request] = deque(maxlen=_FINISHED_KEPT)
        AttentionInterface.register("by_request", self._attend)
        model.set_attn_implementation("by_request")
        layers, bottom = model.model.layers, torch.nn.Module()
        self._frozen, bottom.forward = layers[:frozen], self._through_frozen
        model.model.layers = torch.nn.ModuleList([bottom, *layers[frozen:]])

    @torch.inference_mode()
    def run(self) -> None:
        while True:
            while not (self._live and self.waiting.empty()):
                if (request := self.waiting.get()) is None:
                    return
                self._admit(request)
            self._step()

    def _admit(self, request: Request) -> None:
        request.trace = self._traces.get(tuple(request.tokens))
        for other in (*self._finished, *self._live):
            shared = _shared_length(request.tokens[:-1], other.tokens)
            if shared > request.read and (request.trace or not other.trace):
                request.read, request.donor = shared, other
        self._live.append(request)

    def _step(self) -> None:
        """All unread tokens go through the model as one sequence, which `_attend` takes apart."""
        unread = [(token, at) for each in self._live for at, token in enumerate(each.tokens) if at >= each.read]
        tokens, places = torch.tensor(unread).T[:, None]
        lasts = torch.tensor([each.unread for each in self._live]).cumsum(0) - 1
        logits = self._model(input_ids=tokens, position_ids=places, logits_to_keep=lasts, use_cache=False).logits
        for request, token in zip(list(self._live), logits[0].argmax(-1).tolist(), strict=True):
            request.read, request.donor = len(request.tokens), None
            request.written.append(token)
            if token == self._end or len(request.written) == request.max_tokens:
                self._finish(request)
            else:
                request.tokens.append(token)

    def _finish(self, request: Request) -> None:
        if not request.trace:
            memory = [request.memory[layer][..., : request.read, :].clone() for layer in range(len(self._frozen))]
            prompt = request.tokens[: request.read - len(request.written) + 1]
            self._traces[tuple(prompt)] = Trace(request.tokens, memory, request.states)
        self._live.remove(request)
        self._finished.append(request)
        request.reply.set_result(request.written)

    def _through_frozen(self, given: torch.Tensor, *, position_embeddings: Any, **others: Any) -> torch.Tensor:
        self._reading = [each for each in self._live if not each.is_traced]
        if self._reading:
            is_new = torch.tensor([not each.is_traced for each in self._live for _ in range(each.unread)])
            states, turns = given[:, is_new], tuple(part[:, is_new] for part in position_embeddings)
            for layer in self._frozen:
                states = layer(states, position_embeddings=turns, **others)
            for request, new in zip(self._reading, states[0].split([r.unread for r in self._reading]), strict=True):
                earlier = request.trace if request.trace and not len(request.states) else request.donor or request
                request.states = torch.cat([earlier.states[: request.read], new])
        self._reading = self._live
        parts = [(each.trace if each.is_traced else each).states[each.read : len(each.tokens)] for each in self._live]
        return torch.cat(parts)[None]

    def _attend(self, module: Any, *given: torch.Tensor, scaling: float, **_: Any) -> tuple[torch.Tensor, None]:
        (query, key, value, *_), sizes, outputs = given, [each.unread for each in self._reading], []
        parts = zip(self._reading, query.split(sizes, 2), torch.stack([key, value]).split(sizes, 3), strict=True)
        for request, asking, new in parts:
            keys, values = self._remember(request, module.layer_idx, new)
            sees = torch.ones(request.unread, len(request.tokens), dtype=torch.bool).tril(request.read)
            outputs.append(scaled_dot_product_attention(asking, keys, values, sees, scale=scaling, enable_gqa=True))
        return torch.cat(outputs, 2).transpose(1, 2), None

    def _remember(self, request: Request, layer: int, new: torch.Tensor) -> torch.Tensor:
        """Gives the keys and values of all its tokens."""
        start, end = request.read, len(request.tokens)
        if layer not in request.memory:
            request.memory[layer] = new.new_empty(*new.shape[:3], end + request.max_tokens, new.shape[4])
            if earlier := (request.trace if request.trace and layer < len(self._frozen) else request.donor):
                request.memory[layer][..., :start, :] = earlier.memory[layer][..., :start, :]
        request.memory[layer][..., start:end, :] = new
        return request.memory[layer][..., :end, :]


def _shared_length(one: list[int], other: list[int]) -> int:
    return next((at for at, token in enumerate(one) if [token] != other[at : at + 1]), len(one))
