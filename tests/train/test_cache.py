"""An adapter on the top layers, and the cache that spares the layers below."""

import json

import pytest
import torch
from safetensors.torch import load_file

from askfirst.cli import main
from askfirst.train import trainer
from askfirst.train.cache import Cache
from askfirst.train.scoring import turn_log_probabilities
from tests.train.test_tokens import MENDED, example, taught
from tests.train.tiny import DENSE_GRANITE, make_model, pays

KINDS = {kind: {} for kind in ("gemma", "granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")}
ROWS = [example(taught(), MENDED[2:], [pays("Zed")], prompt=MENDED[:1]), example(taught(), MENDED)]


def with_top_layer_open(kind="llama", **settings):
    model = make_model(kind, sliding_window=None, **settings).eval().requires_grad_(False)
    model.model.layers[-1].requires_grad_()
    return model


def passes_through_the_bottom(model, folder):
    passes, expected = [], turn_log_probabilities(model, ROWS)
    with (
        model.model.layers[0].register_forward_hook(lambda *_: passes.append(1)),
        Cache(folder, model, may_skip_layers=True).frozen_layers(ROWS),
    ):
        torch.testing.assert_close(turn_log_probabilities(model, ROWS), expected)
    return len(passes)


@pytest.mark.parametrize(("kind", "settings"), [*KINDS.items(), ("granitemoehybrid", DENSE_GRANITE)])
def test_frozen_layers_run_once_and_the_scores_stay(kind, settings, tmp_path):
    model = with_top_layer_open(kind, **settings)
    assert [passes_through_the_bottom(model, tmp_path) for _ in range(2)] == [1, 0]


def test_an_entry_is_made_again_if_it_is_damaged_or_the_frozen_weights_differ(tmp_path):
    model = with_top_layer_open()
    passes_through_the_bottom(model, tmp_path)
    next(tmp_path.glob("v1/*")).write_bytes(b"half")
    assert [passes_through_the_bottom(model, tmp_path) for _ in range(2)] == [1, 0]
    model.model.layers[0].mlp.up_proj.weight.mul_(2)
    assert passes_through_the_bottom(model, tmp_path) == 1


def test_runs_that_share_a_cache_train_as_they_would_alone(train, tmp_path, monkeypatch):
    cache, sft = ("--cache", tmp_path / "cache"), tmp_path / "sft"
    train("sft", "--lora-layers", 1, *cache, output="sft")
    assert all(".layers.1." in name for name in load_file(sft / "adapter_model.safetensors"))
    train("dpo", *cache, model=sft, output="first")
    alone, learning = train("dpo", "--plain", model=sft, output="alone"), []
    with monkeypatch.context() as patch:
        score = trainer.turn_log_probabilities
        patch.setattr(
            trainer, "turn_log_probabilities", lambda *a: learning.append(torch.is_grad_enabled()) or score(*a)
        )
        shared = train("dpo", "--plain", "--gradient-checkpointing", *cache, model=sft, output="second")
    assert shared == pytest.approx(alone, abs=1e-4)
    assert all(learning)
    # Another start has another reference, so its first loss is that of no change.
    assert train("dpo", "--plain", *cache, model=tmp_path / "first")[0] == pytest.approx(alone[0], abs=1e-4)


def test_layers_are_chosen_only_for_a_new_adapter(command, train, tmp_path, capsys):
    train("sft", output="sft")
    assert main(command("dpo", "--lora-layers", 1, model=tmp_path / "sft")) == 2
    assert main(command("sft", "--lora-layers", 1, "--full")) == 2
    assert capsys.readouterr().err.count("drop --lora-layers") == 2


def test_a_record_from_before_these_settings_is_the_same_run(train, tmp_path):
    losses = train("sft")
    record = json.loads((file := tmp_path / "out" / "askfirst-run.json").read_text())
    del record["run"]["lora_layers"], record["run"]["replace_tool_format"]
    file.write_text(json.dumps(record))
    assert train("sft") == losses
