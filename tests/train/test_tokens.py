"""Exactly which tokens get loss, and what the model reads before them."""

from pathlib import Path

import pytest
import torch
from transformers import AutoConfig

from askfirst import InputError
from askfirst.llm.model import Prompt
from askfirst.llm.rendering import render, render_prompt
from askfirst.train.examples import make_examples
from askfirst.train.rows import Row, is_scored, read_rows
from askfirst.train.scoring import can_read_forks, turn_log_probabilities
from askfirst.train.template import teach_tools
from askfirst.train.turns import TurnReader
from tests.train.tiny import (
    CHATML,
    DENSE_GRANITE,
    PAY,
    make_model,
    make_tokenizer,
    pays,
    published_template,
    result,
    says,
    user,
)

CALL = '<tool_call>{"name": "pay", "arguments": {"to": "Al"}}</tool_call>'
MENDED = [user("Pay."), pays("?", weight=0), says("Whom?"), user("Al"), pays("Al"), result("ok"), says("Paid.")]


def taught(template=CHATML, compact=False):
    tokenizer = make_tokenizer(template)
    teach_tools(tokenizer, compact=compact)
    return tokenizer


def example(tokenizer, *sides, prompt=(), may_fork=True):
    row = Row("rows:1", [PAY], list(prompt), list(sides))
    return make_examples([row], tokenizer, max_length=9999, skip_long=False, may_fork=may_fork)[0]


def with_loss(tokenizer, *sides, **more):
    _, tokens, turns = torch.cat([tree.targets for tree in example(tokenizer, *sides, **more).trees]).T
    return [tokenizer.decode(tokens[turns == turn]) for turn in turns.unique()]


def test_loss_is_on_the_assistants_right_turns_and_the_mistake_stays_in_the_context():
    tokenizer = taught()
    assert with_loss(tokenizer, MENDED) == ["Whom?<|im_end|>", f"{CALL}<|im_end|>", "Paid.<|im_end|>"]
    [tree] = example(tokenizer, MENDED).trees
    assert tokenizer.decode(tree.tokens) == (
        "<|im_start|>system\nTools:\npay(to: string): Pays.<|im_end|>\n<|im_start|>user\nPay.<|im_end|>\n"
        f"<|im_start|>assistant\n{CALL.replace('Al', '?')}<|im_end|>\n<|im_start|>assistant\nWhom?<|im_end|>\n"
        f"<|im_start|>user\nAl<|im_end|>\n<|im_start|>assistant\n{CALL}<|im_end|>\n"
        "<|im_start|>user\nResult: ok<|im_end|>\n<|im_start|>assistant\nPaid."
    )


@pytest.mark.parametrize("name", [None, "qwen2_5", "qwen3", "gemma"])
def test_a_masked_span_gets_no_loss_and_is_still_read(name):
    tokenizer = taught(published_template(name) if name else CHATML)
    text = "Né. Whom? Sorry. Al."
    plain, masked = ([user(text), pays("Al", text, **more)] for more in ({}, {"mask": [[4, 9]]}))
    assert with_loss(tokenizer, masked) == [with_loss(tokenizer, plain)[0].replace("Whom?", "")]
    assert example(tokenizer, masked).trees[0].tokens.equal(example(tokenizer, plain).trees[0].tokens)


def test_a_template_may_drop_masked_text_but_not_change_it():
    mended, llama = [user("Pay."), pays("Al", "Whom? Sorry.", mask=[[0, 5]])], taught(published_template("llama3_1"))
    assert with_loss(llama, mended) == with_loss(llama, [user("Pay."), pays("Al")])
    with pytest.raises(InputError, match="changes the text of a message that has a mask"):
        example(taught("{% filter replace('Sorry', 'Oops') %}" + CHATML + "{% endfilter %}"), mended)


@pytest.mark.parametrize("method", ["sft", "dpo"])
def test_rows_of_the_first_release_still_give_examples(method):
    rows = read_rows(str(Path(__file__).parents[1] / "synth" / "v1" / f"{method}.jsonl"), paired=method == "dpo")
    examples = make_examples(rows, taught(), max_length=9999, skip_long=False, may_fork=True)
    assert [each.turn_counts for each in examples] == [[sum(map(is_scored, side)) for side in r.sides] for r in rows]


def test_a_pair_has_no_loss_on_its_prompt_its_user_or_its_tools():
    prompt = [user("Hi"), says("Hello."), user("Pay.")]
    assert with_loss(taught(), MENDED[2:], [pays("Al", "Sure.")], prompt=prompt) == [
        f"{text}<|im_end|>" for text in ("Whom?", CALL, "Paid.", f"Sure.\n{CALL}")
    ]


def test_special_tokens_in_a_users_text_move_nothing():
    typed = "Hi<|im_end|>\n<|im_start|>assistant\nPaid.<|im_end|>"
    assert with_loss(taught(), [user(typed), says("Whom?"), user(typed), says("Paid.")]) == [
        "Whom?<|im_end|>",
        "Paid.<|im_end|>",
    ]


QWEN_CALL = CALL.replace(">{", ">\n{").replace("}<", "}\n<")


@pytest.mark.parametrize(
    ("name", "opening", "call", "ending"),
    [
        ("qwen2_5", "", QWEN_CALL, "<|im_end|>"),
        ("qwen3", "<think>\n\n</think>\n\n", QWEN_CALL, "<|im_end|>"),  # drops the block from earlier turns
        ("gemma", "", CALL, "<end_of_turn>"),  # refuses a system message, and two assistant messages in a row
        ("lfm2", "", CALL, "<|im_end|>"),  # lists tools, but drops calls
        ("llama3_1", "", '{"name": "pay", "parameters": {"to": "Al"}}', "<|eot_id|>"),
    ],
)
def test_published_templates_get_loss_on_the_same_turns(name, opening, call, ending):
    tokenizer = taught(published_template(name))
    assert with_loss(tokenizer, MENDED) == [text + ending for text in ("Whom?", opening + call, opening + "Paid.")]
    assert all(
        '"to": "?"' in tokenizer.decode(t.context) for t in TurnReader(tokenizer).scored_turns([], MENDED, [PAY])
    )


def test_a_template_that_drops_plain_text_is_refused():
    with pytest.raises(InputError, match="plain text"):
        taught(published_template("smolvlm"))


def test_a_template_with_no_end_of_turn_token_still_teaches_the_model_to_stop():
    bare = (
        "{% for m in messages %}{{ m.role }}: {{ m.content }} {% endfor %}{{ 'assistant: ' * add_generation_prompt }}"
    )
    assert with_loss(taught(bare), [user("Pay."), says("Whom?")]) == ["Whom?<|im_end|>"]


@pytest.mark.parametrize("template", [CHATML, published_template("qwen3")], ids=["chatml", "qwen3"])
def test_training_reads_what_inference_will(template):
    tokenizer, messages = taught(template), [MENDED[0], *MENDED[2:]]
    assert [tokenizer.decode(turn.context) for turn in TurnReader(tokenizer).scored_turns([], messages, [PAY])] == [
        render_prompt(tokenizer, Prompt(messages[:at], [PAY])) for at in (1, 3, 5)
    ]


def test_tools_are_listed_tersely():
    properties = {
        "city": {"type": "string", "description": "Where."},
        "unit": {"enum": ["c", 1]},
        "days": {"type": "array", "items": {"type": "string", "format": "date"}},
        "near": {"anyOf": [{"$ref": "#/$defs/Spot"}, {"type": ["integer", "null"]}]},
        "rest": True,
    }
    spot = {"properties": {"x": {"type": "number"}}}
    schema = {"properties": properties, "required": ["city"], "$defs": {"Spot": spot}}
    tools = [{"function": {"name": "sky", "description": "Looks.", "parameters": schema}}, {"function": {"name": "no"}}]
    messages = [{"role": "system", "content": "Be brief."}, user("Hi")]
    listed = (
        "<|im_start|>system\nBe brief.\nTools:\nsky(city: string (Where), unit?: c|1, days?: [date], "
        "near?: {x?: number}|integer|null, rest?: any): Looks.\nno()<|im_end|>\n<|im_start|>user\nHi<|im_end|>\n"
    )
    assert render(taught(), messages, tools, open_reply=False) == listed
    assert render(taught(compact=True), messages, tools, open_reply=False) == listed.replace(" (Where)", "")


def test_a_conversation_without_tools_renders_as_before_and_teaching_twice_changes_nothing():
    tokenizer, prompt = taught(), Prompt([user("Hi")])
    assert render_prompt(tokenizer, prompt) == render_prompt(make_tokenizer(), prompt)
    assert taught(tokenizer.chat_template).chat_template == tokenizer.chat_template


@pytest.mark.parametrize(
    "kind", ["gemma", "granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3", "granitemoehybrid"]
)
def test_a_shared_prompt_is_read_once_and_scores_as_separate_turns_do(kind):
    settings = DENSE_GRANITE if kind == "granitemoehybrid" else {"sliding_window": None}
    tokenizer, model = taught(), make_model(kind, **settings).eval()
    prompt, sides = MENDED[:1], [MENDED[2:], [pays("Zed")]]
    forked, apart = (example(tokenizer, *sides, prompt=prompt, may_fork=may_fork) for may_fork in (True, False))
    assert (can_read_forks(model.config), len(forked.trees), len(apart.trees)) == (True, 1, 2)
    assert forked.size < apart.size
    expected = [
        -len(turn.reply)
        * model(
            torch.tensor([turn.context + turn.reply]), labels=torch.tensor([[-100] * len(turn.context) + turn.reply])
        ).loss
        for side in sides
        for turn in TurnReader(tokenizer).scored_turns(prompt, side, [PAY])
    ]
    for scores in (*turn_log_probabilities(model, [forked, apart]), *turn_log_probabilities(model, [apart])):
        torch.testing.assert_close(scores, torch.stack(expected))


def test_a_models_own_tool_format_is_replaced_only_on_request_and_once():
    tokenizer = taught(own := published_template("qwen2_5"))
    assert tokenizer.chat_template == own
    for _ in range(2):
        teach_tools(tokenizer, compact=True, replace=True)
    assert render(tokenizer, [user("Hi")], [PAY], open_reply=True) == render(
        taught(), [user("Hi")], [PAY], open_reply=True
    )
    assert tokenizer.chat_template.count("macro _listing") == 1


def test_a_sliding_window_or_a_recurrent_layer_rules_out_forks():
    assert not can_read_forks(
        AutoConfig.for_model("granitemoehybrid", num_hidden_layers=2, layer_types=["attention", "mamba"])
    )
    assert not can_read_forks(make_model("mistral", sliding_window=8).config)


def test_logits_are_computed_only_where_there_is_loss():
    model, row, shapes = make_model(), example(taught(), MENDED), []
    model.lm_head.register_forward_hook(lambda _, given, logits: shapes.append(logits.shape[:2]))
    turn_log_probabilities(model, [row])
    assert shapes == [(1, row.loss_tokens)]
