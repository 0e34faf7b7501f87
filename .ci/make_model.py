"""Writes SmolLM2-360M-Instruct as an 8-bit GGUF file that can call tools: make_model.py OUTPUT"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"

# The model's own template knows nothing of tools. llama-server works out how to parse calls from how this one
# writes them. A model this small calls a tool only after examples.
TEMPLATE = """\
{%- macro text(content) -%}
    {%- if content is string -%}
        {{- content -}}
    {%- else -%}
        {%- for part in content or [] -%}{{- part.text -}}{%- endfor -%}
    {%- endif -%}
{%- endmacro -%}
{{- '<|im_start|>system\\n' -}}
{%- for message in messages if message.role == 'system' -%}
    {{- text(message.content) + '\\n' -}}
{%- endfor -%}
{%- if tools -%}
    {{- 'Answer each request with a call to one of these functions.\\n' -}}
    {{- '{"name": "paint_wall", "parameters": {"colour": "string"}}\\n' -}}
    {%- for tool in tools -%}
        {{- tool.function | tojson + '\\n' -}}
    {%- endfor -%}
    {{- '<|im_end|>\\n<|im_start|>user\\nPaint a wall.<|im_end|>\\n<|im_start|>assistant\\n' -}}
    {{- 'What is the colour?<|im_end|>\\n<|im_start|>user\\nIt is red.<|im_end|>\\n<|im_start|>assistant\\n' -}}
    {{- '<tool_call>{"name": "paint_wall", "arguments": {"colour": "red"}}</tool_call>' -}}
    {%- for colour in ['green', 'blue'] -%}
        {{- '<|im_end|>\\n<|im_start|>user\\nPaint my wall ' + colour + '.<|im_end|>\\n<|im_start|>assistant\\n' -}}
        {{- '<tool_call>{"name": "paint_wall", "arguments": {"colour": "' + colour + '"}}</tool_call>' -}}
    {%- endfor -%}
{%- endif -%}
{{- '<|im_end|>\\n' -}}
{%- for message in messages if message.role != 'system' -%}
    {{- '<|im_start|>' + ('assistant' if message.role == 'assistant' else 'user') + '\\n' -}}
    {{- text(message.content) -}}
    {%- for call in message.tool_calls or [] -%}
        {{- '<tool_call>{"name": "' + call.function.name + '", "arguments": ' -}}
        {{- call.function.arguments if call.function.arguments is string else call.function.arguments | tojson -}}
        {{- '}</tool_call>' -}}
    {%- endfor -%}
    {{- '<|im_end|>\\n' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}
    {{- '<|im_start|>assistant\\n' -}}
{%- endif -%}
"""


def download(name: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, name))


def read_tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """A safetensors file is a length, a JSON header and the data. A bfloat16 is the top half of a float32."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = np.memmap(path, "<u2", "r", offset=file.tell())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        start, end = entry["data_offsets"]
        yield name, (data[start // 2 : end // 2].astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens, special = sorted(ids, key=ids.get), {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(TEMPLATE)


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], path: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for source, tensor in read_tensors(path):
        if source.endswith(("q_proj.weight", "k_proj.weight")):
            # Rotary embedding pairs the two halves of a head here, and neighbouring rows in llama.cpp.
            tensor = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        name = names[source.removesuffix(".weight")]
        writer.add_tensor(f"{name}.weight", gguf.quantize(tensor, kind), raw_dtype=kind)


def main(output: Path) -> None:
    config = json.loads(download("config.json").read_bytes())
    partial = output.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, config, json.loads(download("tokenizer.json").read_bytes()))
    add_weights(writer, config, download("model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
