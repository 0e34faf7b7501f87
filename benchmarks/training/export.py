"""Writes a Llama or dense Granite model, and LoRA adapters on it, as the GGUF files that llama.cpp reads."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from askfirst.formats.files import replacing
from askfirst.llm.model import Json

_KINDS = {"llama": ("llama", "smollm"), "granitemoehybrid": ("granite", "dbrx")}
"""llama.cpp's names for the architecture and for the way that text is split."""
_NAMES = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, 100)


def export_model(name: str, path: Path) -> None:
    """In eight bits."""
    config = _read(name, "config.json")
    with _writing(path, config) as writer:
        _add_shape(writer, config)
        _add_vocabulary(writer, config, _read(name, "tokenizer.json"))
        for source, whole in _tensors(hf_hub_download(name, "model.safetensors")):
            for target, tensor in _converted(source.removesuffix(".weight"), whole, config):
                kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
                writer.add_tensor(f"{target}.weight", gguf.quantize(tensor, kind), raw_dtype=kind)


def export_adapter(folder: Path, path: Path) -> None:
    """In full precision: merged into eight bits, much of what DPO changes would be rounded away."""
    adapter = json.loads((folder / "adapter_config.json").read_bytes())
    config = _read(adapter["base_model_name_or_path"], "config.json")
    tensors = dict(_tensors(folder / "adapter_model.safetensors"))
    with _writing(path, config) as writer:
        writer.add_type(gguf.GGUFType.ADAPTER)
        writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
        writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, adapter["lora_alpha"])
        for source in (key.removesuffix(".lora_A.weight") for key in tensors if ".lora_A." in key):
            module, up = source.removeprefix("base_model.model."), tensors[f"{source}.lora_B.weight"]
            for target, part in _converted(module, up, config):
                writer.add_tensor(f"{target}.weight.lora_a", tensors[f"{source}.lora_A.weight"])
                writer.add_tensor(f"{target}.weight.lora_b", part)


def _converted(module: str, tensor: np.ndarray, config: Json) -> Iterator[tuple[str, np.ndarray]]:
    layer, _, part = module.partition(".shared_mlp.")
    if part:
        names = ("gate_proj", "up_proj") if part == "input_linear" else ("down_proj",)
        yield from zip((_NAMES[f"{layer}.mlp.{name}"] for name in names), np.split(tensor, len(names)), strict=True)
        return
    if module.endswith(("q_proj", "k_proj")):
        # Rotary embedding pairs the two halves of a head here, and neighbouring rows in llama.cpp.
        half = config["hidden_size"] // config["num_attention_heads"] // 2
        tensor = tensor.reshape(-1, 2, half, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    yield _NAMES[module], tensor


def _add_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config.get("shared_intermediate_size", config["intermediate_size"]))
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    if "logits_scaling" in config:
        writer.add_logit_scale(config["logits_scaling"])
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])


def _add_vocabulary(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_KINDS[config["model_type"]][1])
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


@contextmanager
def _writing(path: Path, config: Json) -> Iterator[gguf.GGUFWriter]:
    with replacing(path) as draft:
        writer = gguf.GGUFWriter(draft, _KINDS[config["model_type"]][0])
        yield writer
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def _tensors(path: str | Path) -> Iterator[tuple[str, np.ndarray]]:
    with safe_open(path, "pt") as file:
        yield from ((name, file.get_tensor(name).float().numpy()) for name in file.offset_keys())


def _read(model: str, name: str) -> Json:
    return json.loads(Path(hf_hub_download(model, name)).read_bytes())
