"""A model small enough to train in a test, and rows for it."""

import json
from importlib.resources import files

import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

SPECIAL = ["<|im_start|>", "<|im_end|>", "<end_of_turn>", "<|eot_id|>"]
CHATML = (
    "{% for message in messages %}"
    "{% if loop.first and message.role != 'system' %}{{ '<|im_start|>system\nBe kind.<|im_end|>\n' }}{% endif %}"
    "{{ '<|im_start|>' + message.role + '\n' + message.content + '<|im_end|>\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
DENSE_GRANITE = {"layer_types": ["attention"] * 2, "num_local_experts": 0, "position_embedding_type": "rope"}
PAY = {
    "type": "function",
    "function": {
        "name": "pay",
        "description": "Pays.",
        "parameters": {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]},
    },
}


def published_template(name):
    return files("trl").joinpath("chat_templates", f"{name}.jinja").read_text("utf-8")


def make_tokenizer(template=CHATML):
    """One token for each byte."""
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    core.add_special_tokens(SPECIAL)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<|im_end|>", pad_token="<|im_end|>", chat_template=template
    )


def make_model(kind="llama", **settings):
    transformers.set_seed(0)
    tokenizer = make_tokenizer()
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 8}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.2}
    tokens = {"vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id, "pad_token_id": None}
    config = transformers.AutoConfig.for_model(kind, **shape, **heads, **tokens, **settings)
    return transformers.AutoModelForCausalLM.from_config(config)


def user(text):
    return {"role": "user", "content": text}


def says(text, **more):
    return {"role": "assistant", "content": text, **more}


def pays(to, text=None, **more):
    function = {"name": "pay", "arguments": json.dumps({"to": to})}
    return says(text, tool_calls=[{"id": "call00001", "type": "function", "function": function}], **more)


def result(text):
    return {"role": "tool", "tool_call_id": "call00001", "content": text}


NAMES = ["Al", "Beatrix", "Cy", "Dominique-Marie", "Eve"]
DIALOGUES = [{"messages": [user("Pay."), says("Whom?"), user(name), pays(name)], "tools": [PAY]} for name in NAMES]
PAIRS = [
    {"prompt": row["messages"][:1], "chosen": row["messages"][1:], "rejected": [pays("Zed")], "tools": [PAY]}
    for row in DIALOGUES
]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
