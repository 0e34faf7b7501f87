"""Tunes the network, a batch at a time. It saves as it goes, and resumes from its folder."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from sklearn.metrics import roc_auc_score
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from askfirst.checker.reader.tokens import Tokens
from askfirst.formats.files import replacing
from fitting.reader.network import Network
from fitting.reader.pairs import Pair

Batch = list[tuple[Pair, Tokens]]
_RATE, _WARM_UP = 1e-4, 60
_BATCH_TOKENS, _MOST_IN_A_BATCH, _SORTED_TOGETHER = 1300, 32, 600
_POINTING = 0.15
_SMOOTHING = 0.02
"""Some labels are wrong."""
_FALLING = 0.6
_SAVED_EVERY, _TESTED_EVERY = 25, 800


def train(network: Network, pairs: Sequence[Pair], tests: Sequence[Pair], folder: Path) -> None:
    """One pass in the given order. The rate is level at first, and then falls to nothing."""
    batches, saved = list(_batches(network, pairs)), folder / "training.pt"
    learning = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
    optimizer, done = torch.optim.AdamW(learning.values(), _RATE, betas=(0.9, 0.98), fused=True), 0
    if saved.exists():
        state = torch.load(saved)
        network.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]
    folder.mkdir(parents=True, exist_ok=True)
    for step in tqdm(range(done + 1, len(batches) + 1), "reader", len(batches), initial=done, mininterval=30):
        left = (len(batches) + 1 - step) / (_FALLING * len(batches))
        optimizer.param_groups[0]["lr"] = _RATE * min(step / _WARM_UP, left, 1)
        torch.autograd.backward(_loss(network, batches[step - 1]))
        torch.nn.utils.clip_grad_norm_(learning.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % _SAVED_EVERY == 0 or step == len(batches):
            with replacing(saved) as draft:
                torch.save({"weights": learning, "optimizer": optimizer.state_dict(), "done": step}, draft)
        if step % _TESTED_EVERY == 0 or step == len(batches):
            report(network, tests, trained_on=sum(map(len, batches[:step])))


def _batches(network: Network, pairs: Sequence[Pair]) -> Iterator[Batch]:
    """Pairs of like length go together, so that little is padding."""
    draw = random.Random(0)
    for start in range(0, len(pairs), _SORTED_TOGETHER):
        encoded = [(pair, network.tokens(pair)) for pair in pairs[start : start + _SORTED_TOGETHER]]
        batches: list[Batch] = [[]]
        for each in sorted(encoded, key=lambda each: len(each[1].ids)):
            if len(batches[-1]) >= min(_BATCH_TOKENS / len(each[1].ids), _MOST_IN_A_BATCH):
                batches.append([])
            batches[-1].append(each)
        yield from draw.sample(batches, len(batches))


def _loss(network: Network, batch: Batch) -> torch.Tensor:
    ids, mask, lines = network.padded([tokens for _, tokens in batch])
    odds, pointing = network(ids, mask)
    truth = torch.tensor([abs(pair.holds - _SMOOTHING) for pair, _ in batch])
    loss = binary_cross_entropy_with_logits(odds, truth, reduction="sum")
    for (pair, tokens), scores, own in zip(batch, pointing, lines, strict=True):
        if pair.deciding in tokens.lines:
            loss = loss + _POINTING * (scores[own >= 0].logsumexp(0) - scores[own == pair.deciding].logsumexp(0))
    return loss / 16


def report(network: Network, pairs: Sequence[Pair], **about: object) -> None:
    """Prints, for each set and question, the area under the ROC curve and the share of right answers."""
    by_set = defaultdict(list)
    with torch.inference_mode():
        for batch in _batches(network, pairs):
            odds, _ = network(*network.padded([tokens for _, tokens in batch])[:2])
            for (pair, _), each in zip(batch, odds.tolist(), strict=True):
                language = "English" if pair.language == "en" else "other languages"
                for name in ("all", f"{pair.set.partition('-')[0]} {pair.topic}", *[language] * bool(pair.language)):
                    by_set[name].append((pair.holds, each))
    for name, rows in sorted(by_set.items()):
        if len({holds for holds, _ in rows}) == 2:
            area, right = roc_auc_score(*zip(*rows, strict=True)), sum(holds == (each > 0) for holds, each in rows)
            figures = {"pairs": len(rows), "auc": round(area, 3), "accuracy": round(right / len(rows), 3)}
            print(json.dumps({**about, "set": name, **figures}), flush=True)
