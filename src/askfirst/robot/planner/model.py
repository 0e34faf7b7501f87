"""The planner's network: a SmolVLM with a LoRA, fed with pictures that its vision tower has already read."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import peft
import torch
import transformers
from torch import Tensor, nn
from torch.nn.functional import interpolate, layer_norm
from torch.nn.utils.rnn import pad_sequence

from askfirst.core.errors import InputError
from askfirst.llm.model import Json
from askfirst.llm.pretrained import loading
from askfirst.robot import version_1
from askfirst.robot.hardware import device
from askfirst.robot.planner.shortcut import Shortcut
from askfirst.robot.planner.signals import ENDINGS
from askfirst.robot.tensors import load_tensors, save_tensors
from askfirst.robot.world.camera import Image, exposed

RANK = 16
_FAMILIES = ("idefics3", "smolvlm")
_SHORTCUT = "shortcut.safetensors"
_MAX_REPLY_TOKENS = 64


class Planner:
    def __init__(self, name: str) -> None:
        with loading(name):
            self.model: Any = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32)
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        self.model.to(device()).eval().requires_grad_(False)
        self.lora: Any = None
        self.shortcut: Any = None
        config = self.model.config
        self.meaning_size: int = 2 * config.text_config.hidden_size
        self._token_pixels = config.vision_config.patch_size * config.scale_factor

    @staticmethod
    def require_supported(name: str) -> None:
        with loading(name):
            kind = transformers.AutoConfig.from_pretrained(name).model_type
        if kind not in _FAMILIES:
            raise InputError(f"the planner must be of the SmolVLM or Idefics3 family, and {name} is a {kind}")

    @classmethod
    def untrained(cls, name: str) -> Self:
        planner = cls(name)
        # The lowest third is left alone, which spares its backward pass.
        count = planner.model.config.text_config.num_hidden_layers
        tuned = rf".*text_model\.layers\.({'|'.join(map(str, range(count // 3, count)))})\..*_proj"
        planner.lora = peft.get_peft_model(
            planner.model, peft.LoraConfig(r=RANK, lora_alpha=RANK, target_modules=tuned)
        )
        return planner

    @classmethod
    def load(cls, folder: Path) -> Self:
        with loading(str(folder)):
            name = str(peft.PeftConfig.from_pretrained(str(folder)).base_model_name_or_path)
        planner = cls(name)
        with loading(str(folder)):
            planner.lora = peft.PeftModel.from_pretrained(planner.model, folder)
            planner.shortcut = _shortcut(load_tensors(folder / _SHORTCUT)).to(device())
        return planner

    def save(self, folder: Path) -> None:
        halved = {name: value.half() for name, value in self.lora.state_dict().items() if "lora_" in name}
        self.lora.save_pretrained(folder, state_dict=halved, save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)  # an empty model card
        save_tensors(self.shortcut.state_dict(), folder / _SHORTCUT)

    def tunable(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.model.named_parameters() if "lora_" in name}

    @torch.no_grad()
    def see(self, images: Sequence[Image]) -> list[Tensor]:
        """For each picture, the embeddings that stand for it in the talk."""
        return [self.shortcut(*each, self.embed_words) for each in zip(*self.read(images), strict=True)]

    @torch.no_grad()
    def read(self, images: Sequence[Image]) -> tuple[Tensor, Tensor]:
        """The vision tower's tokens for each picture, and the patches of an early layer."""
        pixels = torch.from_numpy(np.stack([*map(exposed, images)])).to(device()).permute(0, 3, 1, 2) / 127.5 - 1
        side = round(pixels.shape[-1] / self._token_pixels) * self._token_pixels
        tower = self.model.model.vision_model(interpolate(pixels, side, mode="area"), output_hidden_states=True)
        early = _early(tower.hidden_states)
        return self.model.model.connector(tower.last_hidden_state), layer_norm(early, early.shape[-1:])

    def embed_words(self, text: str) -> Tensor:
        words: Tensor = self.model.get_input_embeddings()(self.ids_of(text))
        return words

    def render(self, talk: Sequence[Json], tokens: int, prompting: bool = False) -> str:
        """The model's own chat form, with the picture ahead of the first words."""
        turns = [{"role": each["role"], "content": [{"type": "text", "text": _plain(each)}]} for each in talk]
        turns[0]["content"].insert(0, {"type": "image"})
        text: str = self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=prompting)
        picture = f"<fake_token_around_image><global-img>{'<image>' * tokens}<fake_token_around_image>"
        return text.replace("<image>", picture)

    def embed(self, ids: Tensor, features: Tensor) -> Tensor:
        words: Tensor = self.model.get_input_embeddings()(ids)
        return words.masked_scatter((ids == self.model.config.image_token_id)[:, None], features)

    @torch.no_grad()
    def replies(self, features: Sequence[Tensor], talks: Sequence[Sequence[Json]]) -> list[str]:
        """What it says next in each talk."""
        prompts = [
            self.embed(self.ids_of(self.render(talk, len(seen), prompting=True)), seen)
            for seen, talk in zip(features, talks, strict=True)
        ]
        masks = [torch.ones(len(prompt), dtype=torch.long, device=device()) for prompt in prompts]
        written = self.model.generate(
            inputs_embeds=pad_sequence(prompts, batch_first=True, padding_side="left"),
            attention_mask=pad_sequence(masks, batch_first=True, padding_side="left"),
            max_new_tokens=_MAX_REPLY_TOKENS,
            do_sample=False,
            stopping_criteria=[self._has_signalled],
            pad_token_id=self.tokenizer.pad_token_id,
        )
        return [text.strip() for text in self.tokenizer.batch_decode(written, skip_special_tokens=True)]

    def represent(self, instructions: Sequence[str]) -> Tensor:
        """What the executor is told. For each token of each instruction: its state in an early layer, where it is
        still mostly itself, beside its state in the last. Rows of zeros pad the shorter instructions."""
        opening = self.tokenizer.bos_token
        ids = pad_sequence([self.ids_of(opening + each) for each in instructions], batch_first=True, padding_value=-1)
        read = self.model.model.text_model(input_ids=ids.clamp(min=0), use_cache=False, output_hidden_states=True)
        early = _early(read.hidden_states)
        states = torch.cat([layer_norm(early, early.shape[-1:]), read.last_hidden_state], dim=-1)
        return (states * (ids >= 0)[..., None])[:, 1:]

    def ids_of(self, text: str) -> Tensor:
        return torch.tensor(self.tokenizer(text, add_special_tokens=False).input_ids, device=device())

    def _has_signalled(self, ids: Tensor, *_: object, **__: object) -> Tensor:
        return torch.tensor([text.endswith(ENDINGS) for text in self.tokenizer.batch_decode(ids)], device=ids.device)


def _shortcut(tensors: dict[str, Tensor]) -> nn.Module:
    if "finders" in tensors:
        return version_1.Shortcut(**tensors)
    shortcut = Shortcut(tensors["usual"])
    shortcut.load_state_dict(tensors)
    return shortcut


def _early(layers: Sequence[Tensor]) -> Tensor:
    return layers[len(layers) // 4]


def _plain(message: Json) -> str:
    """A user's words can pass neither for the model's special tokens nor for a signal."""
    text: str = message["content"]
    return " ".join(re.sub(r"[<>#]", " ", text).split()) if message["role"] == "user" else text
