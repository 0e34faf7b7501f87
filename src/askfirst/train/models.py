"""Gets a model and its tokenizer ready for training."""

from pathlib import Path
from typing import Any

import peft
from trl.trainer.utils import disable_dropout_in_model

from askfirst.core.errors import InputError
from askfirst.llm.pretrained import load_pretrained, merged
from askfirst.train.recipe import DEFAULT_LORA_RANK, Recipe
from askfirst.train.template import teach_tools


def load_trainable(recipe: Recipe, *, bf16: bool) -> tuple[Any, Any]:
    # Weights that are updated stay in float32, where small steps are not rounded away.
    model, tokenizer = load_pretrained(recipe.model, "bfloat16" if bf16 and not recipe.full else "float32")
    teach_tools(tokenizer, compact=recipe.compact_tools, replace=recipe.replace_tool_format)
    model = merged(model).requires_grad_() if recipe.full else _with_adapter(model, recipe)
    # Dropout costs time, and would make the policy differ from its reference before any step.
    disable_dropout_in_model(model)
    return model, tokenizer


def _with_adapter(model: Any, recipe: Recipe) -> Any:
    if not isinstance(model, peft.PeftModel):
        rank = recipe.lora_rank or DEFAULT_LORA_RANK
        lora = peft.LoraConfig(task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        if recipe.lora_layers:
            layers = list(range(model.config.get_text_config().num_hidden_layers))
            lora.layers_to_transform = layers[-recipe.lora_layers :]
            # PEFT heeds that list only where it has shortened the modules' names, which it does not always do.
            lora.exclude_modules = rf"\D*\.({'|'.join(map(str, layers[: -recipe.lora_layers]))})\..*"
        return peft.get_peft_model(model, lora)
    if recipe.lora_layers:
        raise InputError(f"{recipe.model} is an adapter, and is trained further on its own layers; drop --lora-layers")
    adapter: Any = model.active_peft_config
    if recipe.lora_rank not in (None, present := getattr(adapter, "r", None)):
        raise InputError(f"{recipe.model} is an adapter of rank {present}, and is trained further; drop --lora-rank")
    if (base := Path(adapter.base_model_name_or_path)).is_dir():
        adapter.base_model_name_or_path = str(base.resolve())
    return model
