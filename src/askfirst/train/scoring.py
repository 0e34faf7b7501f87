"""Runs the model over examples, for the log-probability of each turn."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from trl.trainer.utils import selective_log_softmax

from askfirst.train.examples import Example, Tree

_ATTENTION_ONLY = {"gemma", "granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3"}


def can_read_forks(config: Any) -> bool:
    """Only a mask keeps branches apart. It means nothing to a recurrent layer, and would replace a sliding window."""
    if config.model_type == "granitemoehybrid":
        return set(config.layer_types) <= {"attention", "full_attention"}
    return config.model_type in _ATTENTION_ONLY and not getattr(config, "sliding_window", None)


def turn_log_probabilities(model: Any, examples: Sequence[Example]) -> list[torch.Tensor]:
    """For each example, the sum over each of its turns."""
    unwrapped = getattr(model, "module", model)
    device, trees = unwrapped.device, [tree for example in examples for tree in example.trees]
    lines = torch.cat([torch.full((len(tree.targets),), line) for line, tree in enumerate(trees)]).to(device)
    places, tokens, turns = torch.cat([tree.targets for tree in trees]).to(device).T
    inputs = {name: tensor.to(device) for name, tensor in _inputs(trees, unwrapped.dtype).items()}
    # The head is shown only the states that predict a token with loss. Whatever the model does to logits still happens.
    with unwrapped.get_output_embeddings().register_forward_pre_hook(lambda _, given: given[0][lines, places][None]):
        logits = model(**inputs, use_cache=False).logits
    scores = selective_log_softmax(logits.float(), tokens[None])[0]
    sizes = [example.loss_tokens for example in examples]
    return [
        own.new_zeros(sum(example.turn_counts)).index_add(0, numbers, own)
        for example, own, numbers in zip(examples, torch.split(scores, sizes), torch.split(turns, sizes), strict=True)
    ]


def _inputs(trees: Sequence[Tree], dtype: torch.dtype) -> dict[str, torch.Tensor]:
    # Padding is on the right, where no real token looks, so plain sequences need no mask.
    tokens = pad_sequence([tree.tokens for tree in trees], batch_first=True)
    if all(torch.equal(tree.parents + 1, torch.arange(len(tree.parents))) for tree in trees):
        return {"input_ids": tokens}
    sees = torch.stack([_ancestry(tree, tokens.shape[1]) for tree in trees])
    mask = torch.zeros(sees.shape, dtype=dtype).masked_fill(~sees, -torch.inf)
    return {"input_ids": tokens, "position_ids": sees.sum(-1) - 1, "attention_mask": mask[:, None]}


def _ancestry(tree: Tree, width: int) -> torch.Tensor:
    """Each token sees itself and the tokens on its way from the root."""
    sees = torch.eye(width, dtype=torch.bool).numpy()
    for at, parent in enumerate(tree.parents.tolist()):
        if parent >= 0:
            sees[at] |= sees[parent]
    return torch.from_numpy(sees)
