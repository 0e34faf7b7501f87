"""The losses, against worked values and against TRL."""

import json
import math

import pytest
import torch
import trl
from datasets import Dataset

from askfirst.train.examples import make_examples
from askfirst.train.preference import preference_loss
from askfirst.train.recipe import Preference
from askfirst.train.rows import read_rows
from askfirst.train.scoring import turn_log_probabilities
from askfirst.train.template import teach_tools
from tests.train.tiny import CHATML, DIALOGUES, PAIRS, PAY, make_model, make_tokenizer, pays, says, user, write_rows

PLAIN = Preference(rho=0, phi=False, psi=False)


def loss(settings):
    return preference_loss(torch.tensor([1.0, 0.5, -0.5]), torch.tensor([-1.0, 0.25]), settings).item()


def test_the_worked_value():
    assert loss(Preference()) == pytest.approx(0.98326, abs=1e-5)


@pytest.mark.parametrize(
    ("settings", "margin"),
    [
        (Preference(rho=0), 8 / 17 + 1 / 2),
        (Preference(phi=False), 1 / 3 + 3 / 8 - 2),
        (Preference(psi=False), 8 / 7 + 5 / 6 - 2),
        (Preference(gamma=1), 7 / 12 + 7 / 12 - 2),
        (PLAIN, 1 + 3 / 4),
    ],
)
def test_each_part_can_be_changed_alone(settings, margin):
    assert loss(settings) == pytest.approx(math.log1p(math.exp(-0.5 * margin)))


def trl_settings(kind, folder, **more):
    return kind(str(folder), use_cpu=True, bf16=False, report_to="none", disable_tqdm=True, **more)


def as_dataset(rows):
    return Dataset.from_list([row | {"tools": json.dumps(row["tools"])} for row in rows])


@pytest.fixture
def tokenizer(monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    # TRL would also score a newline after the end of the turn, which no model ever writes.
    tokenizer = make_tokenizer(CHATML.replace("<|im_end|>\n", "<|im_end|>"))
    teach_tools(tokenizer, compact=False)
    return tokenizer


def test_with_all_three_off_it_is_trls_dpo(tokenizer, tmp_path):
    rows = [
        {"prompt": [user("Pay.")], "chosen": [says("Whom?")], "rejected": [pays("Zed")], "tools": [PAY]},
        {"prompt": [user("Pay Al.")], "chosen": [pays("Al")], "rejected": [says("I cannot.")], "tools": [PAY]},
    ]
    policy, reference = make_model(), make_model()
    policy.lm_head.weight.data *= 1.05
    read = read_rows(str(write_rows(tmp_path / "rows.jsonl", rows)), paired=True)
    examples = make_examples(read, tokenizer, max_length=999, skip_long=False, may_fork=True)
    scores = zip(*(turn_log_probabilities(model, examples) for model in (policy, reference)), strict=True)
    ours = [preference_loss(*(now - before).split(1), PLAIN).item() for now, before in scores]
    settings = trl_settings(trl.DPOConfig, tmp_path, beta=0.5, max_steps=1, save_strategy="no")
    theirs = trl.DPOTrainer(policy, reference, settings, train_dataset=as_dataset(rows), processing_class=tokenizer)
    assert sum(ours) / 2 == pytest.approx(theirs.train().training_loss, rel=1e-4)
    assert sum(ours) / 2 != pytest.approx(math.log(2), rel=1e-2)


def test_trl_takes_the_same_rows(tokenizer, tmp_path):
    mistaken = {"messages": [user("Pay."), pays("?", weight=0), says("Whom?")], "tools": [PAY]}
    shared = {"model": make_model(), "processing_class": tokenizer}
    sft = trl.SFTTrainer(
        args=trl_settings(trl.SFTConfig, tmp_path), train_dataset=as_dataset([mistaken, *DIALOGUES]), **shared
    )
    dpo = trl.DPOTrainer(
        ref_model=make_model(), args=trl_settings(trl.DPOConfig, tmp_path), train_dataset=as_dataset(PAIRS), **shared
    )
    for tokens in (sft.train_dataset[1]["input_ids"], dpo.train_dataset[0]["chosen_ids"]):
        assert '{"name": "pay", "arguments": {"to": "Al"}}' in tokenizer.decode(tokens)
