"""Writes a tuned network into the package: 8-bit ONNX, with only the tokens that the nine languages need."""

import gzip
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import regex
import torch

from askfirst.checker.reader.model import MODEL, TOKENIZER
from fitting.reader.network import Network

_SCRIPTS = {
    r"[\p{Common}a-zA-ZÀ-ÿœ]+": 27_000,
    r"▁?[а-яёА-ЯЁ]+": 6_000,
    r"▁?[\p{Han}\p{Hiragana}\p{Katakana}ー]{2,}": 7_000,
    r"▁?\p{Hangul}{2,}": 2_500,
    r"▁?[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]": 6_500,
    r"[\p{Latin}\p{Cyrillic}\p{Greek}]": 400,
}
"""How many tokens to keep of each shape: first those in our own texts, and then the commonest."""
_SPECIAL = 4


def export(network: Network, texts: Iterable[str]) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    definition = json.loads(network.tokenizer.to_str())
    seen = {token for each in network.tokenizer.encode_batch(list(texts)) for token in each.ids}
    kept = _kept(definition["model"]["vocab"], seen)
    definition["model"]["vocab"] = [definition["model"]["vocab"][token] for token in kept]
    # So that "</s>" in a message stays text: no text is split into the markers.
    definition["added_tokens"] = []
    definition["model"]["vocab"][:_SPECIAL] = [[f" {name}", 0.0] for name, _ in definition["model"]["vocab"][:_SPECIAL]]
    definition["truncation"] = None
    TOKENIZER.write_bytes(gzip.compress(json.dumps(definition, ensure_ascii=False).encode(), mtime=0))
    embeddings = network.classifier.base_model.embeddings.word_embeddings
    embeddings.weight = torch.nn.Parameter(embeddings.weight[kept])
    network.classifier.set_attn_implementation("eager")
    with tempfile.TemporaryDirectory() as folder:
        exact, sample = Path(folder) / "reader.onnx", (torch.tensor([[0, 10, 11, 2]]),)
        names: dict[str, Any] = {"input_names": ["ids"], "output_names": ["odds", "pointing"]}
        torch.onnx.export(network.eval(), sample, exact, dynamic_axes={"ids": {1: "length"}}, dynamo=False, **names)
        # Seven bits do not overflow on processors without VNNI.
        quantize_dynamic(
            exact, MODEL, ["MatMul", "Gather"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )


def _kept(vocabulary: list[tuple[str, float]], seen: set[int]) -> list[int]:
    ranked = sorted(range(_SPECIAL, len(vocabulary) - 1), key=lambda token: (token not in seen, -vocabulary[token][1]))
    kept = set(range(_SPECIAL))
    for shape, count in _SCRIPTS.items():
        pattern = regex.compile(shape)
        kept.update([token for token in ranked if pattern.fullmatch(vocabulary[token][0])][:count])
    return sorted(kept)
