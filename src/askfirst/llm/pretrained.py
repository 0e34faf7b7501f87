"""Loads a Transformers chat model, or a PEFT adapter on one, with its tokenizer."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import peft
import transformers
from transformers.utils.peft_utils import find_adapter_config_file

from askfirst.core.errors import InputError


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keeps Transformers quiet, and gives any failure to load this model as an `InputError`."""
    if name.startswith(("/", ".")) and not Path(name).is_dir():
        raise InputError(f"cannot load the model {name}: there is no such folder")
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    except Exception as error:  # a damaged folder fails in the ways of whichever library reads it
        cause = str(error).partition("\n")[0]
        raise InputError(f"cannot load the model {name}: {cause}") from None


def load_pretrained(name: str, dtype: str) -> tuple[Any, Any]:
    """The model and its tokenizer. An adapter comes as a `PeftModel`, to be merged or trained further."""
    with loading(name):
        is_adapter = find_adapter_config_file(name) is not None
        base = str(peft.PeftConfig.from_pretrained(name).base_model_name_or_path) if is_adapter else name
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(base, dtype=dtype)
        if is_adapter:
            model = peft.PeftModel.from_pretrained(model, name, is_trainable=True)
        tokenizer = _load_tokenizer(name, base)
    if not tokenizer.chat_template:
        raise InputError(f"{name} has no chat template; choose an instruction-tuned model")
    return model, tokenizer


def merged(model: Any) -> Any:
    return model.merge_and_unload() if isinstance(model, peft.PeftModel) else model


def context_length(model: Any) -> int:
    return getattr(model.config.get_text_config(), "max_position_embeddings", None) or sys.maxsize


def _load_tokenizer(name: str, base: str) -> Any:
    """An adapter is often saved without one."""
    if name != base:
        with suppress(OSError, ValueError):
            if (tokenizer := transformers.AutoTokenizer.from_pretrained(name)).chat_template:
                return tokenizer
    return transformers.AutoTokenizer.from_pretrained(base)
