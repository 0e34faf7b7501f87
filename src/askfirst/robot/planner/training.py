"""Stage one: the planner learns to talk about what it sees. Its vision tower stays frozen."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from askfirst.llm.model import Json
from askfirst.robot.catalogue import LOOSE
from askfirst.robot.optimise import optimise
from askfirst.robot.planner.dialogues import Playwright
from askfirst.robot.planner.model import Planner
from askfirst.robot.planner.scenes import Scenes
from askfirst.robot.planner.shortcut import caption, fitted_shortcut

RATE = 1.5e-3
_SCENES_A_STEP, _DIALOGUES_A_SCENE = 2, 3
_UNSCORED = -100


def train_planner(planner: Planner, scenes: Scenes, steps: int, seed: int, work: Path) -> None:
    def loss_at(step: int) -> Tensor:
        draw, losses = Random(f"dialogues {seed} {step}"), []
        for offset in range(_SCENES_A_STEP):
            number = (step * _SCENES_A_STEP + offset) % len(scenes.layouts)
            layout = scenes.layouts[number]
            playwright, words = Playwright(layout, draw), planner.embed_words(caption(layout.loose))
            picture = torch.cat([scenes.tokens[number].to(words), words])
            losses.append(token_losses(planner, picture, [playwright.dialogue() for _ in range(_DIALOGUES_A_SCENE)]))
        return torch.cat(losses).mean()

    optimise(planner.tunable(), loss_at, steps, RATE, work / "planner.safetensors")
    is_there = torch.tensor([[thing in layout.loose for thing in LOOSE] for layout in scenes.layouts])
    planner.shortcut = fitted_shortcut(scenes.patches, is_there, seed, work / "shortcut.safetensors")


def token_losses(planner: Planner, features: Tensor, dialogues: Sequence[Sequence[Json]]) -> Tensor:
    """Of the planner's own tokens. The dialogues share one reading of the picture, and cannot see one another."""
    encoded = [_encode(planner, dialogue, len(features)) for dialogue in dialogues]
    shared = int((encoded[0][0] == planner.model.config.image_token_id).nonzero().max()) + 2
    parts = [encoded[0][:, :shared], *(each[:, shared:] for each in encoded)]
    ids, positions, targets = torch.cat(parts, dim=1).to(planner.model.device)
    branch = torch.cat([torch.full(part.shape[1:], number) for number, part in enumerate(parts)]).to(ids.device)
    sees = ((branch[:, None] == branch) | (branch == 0)).tril()
    states = planner.model.model.text_model(
        inputs_embeds=planner.embed(ids, features)[None],
        position_ids=positions[None],
        attention_mask=sees[None, None],
        use_cache=False,
    ).last_hidden_state[0]
    scored = targets != _UNSCORED
    return cross_entropy(planner.model.lm_head(states[scored]), targets[scored], reduction="none")


def _encode(planner: Planner, dialogue: Sequence[Json], tokens: int) -> Tensor:
    """Three rows: the tokens, their positions, and the token to write after each."""
    text = planner.render(dialogue, tokens)
    spans = []
    for at in range(1, len(dialogue), 2):
        start = len(planner.render(dialogue[:at], tokens, prompting=True))
        spans.append(range(start, text.index(reply := dialogue[at]["content"], start) + len(reply)))
    pieces = planner.tokenizer(text[: spans[-1].stop], add_special_tokens=False, return_offsets_mapping=True)
    targets = [
        token if any(end - 1 in span for span in spans) else _UNSCORED
        for token, (_, end) in zip(pieces.input_ids[1:], pieces.offset_mapping[1:], strict=True)
    ]
    return torch.tensor([pieces.input_ids[:-1], list(range(len(targets))), targets])
