"""Keeps on disk what no step changes, for later epochs and other runs: frozen layers' output, and reference scores."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch.nn.utils.rnn import pad_sequence

from askfirst.core.errors import InputError
from askfirst.formats.files import replacing
from askfirst.train.examples import Example, Tree

FORMAT_VERSION = 1


class Cache:
    """An entry is named by a digest of its tokens and of the weights that made it, so it cannot go stale."""

    def __init__(self, folder: Path, model: Any, *, may_skip_layers: bool) -> None:
        self._folder = folder / f"v{FORMAT_VERSION}"
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot be used as a cache: {error.strerror}") from None
        self._layers = model.get_decoder().layers if may_skip_layers else []
        is_fixed = _is_frozen(model.get_input_embeddings())
        self._frozen = list(takewhile(_is_frozen, self._layers)) if is_fixed else []
        fixed = (weight for weight in model.parameters() if not weight.requires_grad)
        self._base = _digest(model.config.to_json_string(), fixed)
        scales = [getattr(module, "scaling", None) for module in model.modules()]
        self._start = _digest(f"{self._base} {scales}", (w for w in model.parameters() if w.requires_grad))

    def reference(self, example: Example, score: Callable[[], torch.Tensor]) -> torch.Tensor:
        """Each turn's log-probability under the model as it started."""
        parts = (part for tree in example.trees for part in (tree.tokens, tree.parents, tree.targets))
        key = _digest(self._start, parts)
        if (turns := self._read(key)) is None:
            self._write(key, turns := score())
        return turns

    @contextmanager
    def frozen_layers(self, examples: Sequence[Example]) -> Iterator[None]:
        """Within this, a pass over the examples skips the frozen layers if it can, and else keeps their output."""
        trees = [tree for example in examples for tree in example.trees] if self._frozen else []
        states = [state for tree in trees if (state := self._read(self._key(tree))) is not None]
        if not trees:
            yield
        elif len(states) < len(trees):
            with self._frozen[-1].register_forward_hook(lambda _, __, output: self._keep(trees, output)):
                yield
        else:
            self._put_first([_Recalled(pad_sequence(states, batch_first=True))] * len(self._frozen))
            try:
                yield
            finally:
                self._put_first(self._frozen)

    def _put_first(self, layers: Sequence[torch.nn.Module]) -> None:
        for at, layer in enumerate(layers):
            self._layers[at] = layer

    def _keep(self, trees: Sequence[Tree], states: torch.Tensor) -> None:
        for tree, padded in zip(trees, states, strict=True):
            self._write(self._key(tree), padded[: len(tree.tokens)])

    def _key(self, tree: Tree) -> str:
        return _digest(f"{self._base} {len(self._frozen)}", (tree.tokens, tree.parents))

    def _read(self, key: str) -> torch.Tensor | None:
        with suppress(OSError, SafetensorError):
            return load_file(self._folder / key).get("value")
        return None

    def _write(self, key: str, value: torch.Tensor) -> None:
        with suppress(OSError, SafetensorError), replacing(self._folder / key) as draft:  # a full disk only costs time
            save_file({"value": value.detach().cpu().contiguous()}, draft)


class _Recalled(torch.nn.Module):
    """Stands in for a frozen layer."""

    def __init__(self, states: torch.Tensor) -> None:
        super().__init__()
        self._states = states

    def forward(self, given: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        return self._states.to(given.device)


def _is_frozen(module: torch.nn.Module) -> bool:
    return not any(weight.requires_grad for weight in module.parameters())


def _digest(context: str, tensors: Iterable[torch.Tensor]) -> str:
    digest = hashlib.sha256(context.encode())
    for tensor in tensors:
        digest.update(f"{tensor.shape} {tensor.dtype}".encode())
        digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
