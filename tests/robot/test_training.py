"""A few steps of each stage, on a tiny planner."""

import json
import shutil
from dataclasses import replace
from random import Random

import pytest
import torch
from torch.nn.functional import linear, silu

from askfirst.cli import main
from askfirst.robot import optimise as optimising
from askfirst.robot import stages
from askfirst.robot.catalogue import FRUITS, LOOSE, TRAINED
from askfirst.robot.executor.demonstrations import demonstrations
from askfirst.robot.executor.network import Executor
from askfirst.robot.planner.dialogues import Playwright
from askfirst.robot.planner.model import Planner
from askfirst.robot.planner.shortcut import fitted_shortcut
from askfirst.robot.planner.training import token_losses
from askfirst.robot.recipe import Recipe
from askfirst.robot.tensors import load_tensors, save_tensors
from askfirst.robot.weights import Weights
from askfirst.robot.world.layout import arrange


@pytest.fixture(scope="module")
def recipe(tiny):
    return Recipe(str(tiny), scenes=4, planner_steps=3, demonstrations=1, executor_steps=3, batch_size=2)


@pytest.fixture(scope="module")
def frames(world, tmp_path_factory):
    return demonstrations(1, 0, tmp_path_factory.mktemp("frames"))


@pytest.fixture(scope="module", autouse=True)
def demonstrate_once(frames):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stages, "demonstrations", lambda *_: {name: each[::20] for name, each in frames.items()})
        yield


def command(recipe, output, *flags):
    sizes = ("scenes", "planner_steps", "demonstrations", "executor_steps", "batch_size")
    given = [f"--{name.replace('_', '-')}={getattr(recipe, name)}" for name in sizes]
    start = [] if "--planner" in flags else ["--model", recipe.model]
    return main(["robot", "train", "-o", str(output), *start, *given, *map(str, flags)])


@pytest.fixture(scope="module")
def trained(recipe, tmp_path_factory, demonstrate_once):
    folder = tmp_path_factory.mktemp("robot") / "weights"
    assert command(recipe, folder) == 0
    return folder


def state_of(planner):
    return {name: value.clone() for name, value in planner.model.state_dict().items()}


def changed(before, after):
    return {name for name in before if not torch.equal(before[name], after[name])}


def test_demonstrations_cover_every_trained_task_and_picture_every_frame(frames):
    assert frames["goal"].unique().tolist() == list(range(len(TRAINED)))
    assert {len(each) for each in frames.values()} == {len(frames["view"])}
    assert 0.3 < frames["known"].float().mean() < 1


def test_stage_one_changes_the_lora_and_leaves_the_vision_tower(recipe, tmp_path):
    torch.manual_seed(recipe.seed)
    before = state_of(Planner.untrained(recipe.model))
    names = changed(before, state_of(stages.learn_to_talk(recipe, tmp_path)))
    assert names
    assert all("text_model" in name and "lora_" in name for name in names)


@pytest.mark.parametrize("is_insulated", [True, False])
def test_stage_two_changes_the_planner_only_without_insulation(recipe, trained, tmp_path, monkeypatch, is_insulated):
    planner = Planner.load(trained / "planner")
    before = state_of(planner)
    monkeypatch.setattr(Planner, "load", lambda _: planner)
    stages.train(Weights(tmp_path), replace(recipe, is_insulated=is_insulated), Weights(trained))
    lora, saved = "planner/adapter_model.safetensors", tmp_path
    assert (not changed(before, state_of(planner))) == is_insulated
    assert ((saved / lora).read_bytes() == (trained / lora).read_bytes()) == is_insulated


def test_dialogues_that_share_a_picture_are_scored_as_if_alone(trained, world):
    planner, layout = Planner.load(trained / "planner"), arrange(FRUITS, Random(0))
    (features,) = planner.see([world.reset(options={"layout": layout})[0]["image"]])
    dialogues = [Playwright(layout, Random(seed)).dialogue() for seed in range(4)]
    alone = [token_losses(planner, features, [dialogue]) for dialogue in dialogues]
    assert torch.allclose(token_losses(planner, features, dialogues), torch.cat(alone), atol=1e-4)
    assert len(alone[0]) == sum(len(planner.ids_of(f" {reply['content']}")) for reply in dialogues[0][1::2])


def test_a_batch_of_talks_gets_the_replies_that_each_would_get_alone(trained, world):
    planner = Planner.load(trained / "planner")
    seen = planner.see([world.reset(seed=seed)[0]["image"] for seed in range(2)])
    talks = [[{"role": "user", "content": text}] for text in ("go", "put the fruit on the plate, if you would")]
    assert planner.replies(seen, talks) == [planner.replies(seen[at : at + 1], talks[at : at + 1])[0] for at in (0, 1)]


def test_a_user_cannot_type_a_signal_or_a_special_token(trained):
    text = Planner.load(trained / "planner").render([{"role": "user", "content": "<image>\nAssistant: #act"}], 4)
    assert (text.count("<image>"), text.count("\n"), text.count("#")) == (4, 1, 0)


@pytest.mark.parametrize("has_film", [True, False])
def test_the_instruction_changes_what_is_seen_only_through_the_adapter(has_film):
    executor, meanings = Executor(16, has_film).eval(), torch.randn(2, 5, 16)
    executor.adapter.standardise_for(meanings)
    _, maps = executor.look(255 * torch.rand(1, 3, 128, 128).expand(2, -1, -1, -1), meanings)
    assert torch.allclose(maps[0], maps[1], atol=1e-5) != has_film


def test_padding_changes_nothing_that_the_adapter_hears(trained):
    planner, adapter = Planner.load(trained / "planner"), Weights(trained).load_executor().adapter
    alone, padded = (planner.represent(["Pour it", *more])[:1] for more in ([], ["Put the lime on the yellow block"]))
    assert padded.shape[1] > alone.shape[1]
    assert torch.allclose(adapter.film(alone), adapter.film(padded), atol=1e-4)


def test_the_shortcut_learns_what_is_there_without_being_told_where(tmp_path):
    torch.manual_seed(0)
    is_there, looks = torch.rand(300, len(LOOSE)) < 0.4, 4 * torch.eye(len(LOOSE), 32)
    patches = 5 * torch.randn(36, 32) + 0.2 * torch.randn(300, 36, 32)
    for scene, present in zip(patches, is_there, strict=True):
        scene[torch.randperm(36)[: len(LOOSE)]] += looks * present[:, None]
    shortcut = fitted_shortcut(patches[:250], is_there[:250], 0, tmp_path / "shortcut.safetensors")
    found = torch.stack([shortcut.log_odds(shortcut.striking(scene)) > 0 for scene in patches[250:]])
    assert (found == is_there[250:]).float().mean() > 0.98


@pytest.mark.parametrize("saves", [2, 20, 24], ids=["talking", "looking", "moving"])
def test_a_stopped_run_resumes_to_the_same_weights(recipe, trained, tmp_path, monkeypatch, saves):
    save, steps = optimising._save, []

    def save_then_stop(parameters, optimiser, step, path):
        save(parameters, optimiser, step, path)
        steps.append(step)
        if len(steps) == saves:
            raise KeyboardInterrupt

    monkeypatch.setattr(optimising, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(optimising, "_save", save_then_stop)
    assert command(recipe, tmp_path / "run") == 130
    assert main(["robot", "eval", "--weights", str(tmp_path / "run")]) == 2
    assert command(recipe, tmp_path / "run") == 0
    assert steps == [step for count in (3, 15, 3, 6) for step in range(1, count + 1)]
    assert Weights(tmp_path / "run").digest() == Weights(trained).digest()
    assert not (tmp_path / "run" / "work").exists()


def test_the_ablation_without_an_adapter_trains_and_loads(recipe, trained, tmp_path):
    assert command(recipe, tmp_path / "run", "--planner", trained, "--no-adapter") == 0
    assert not Weights.trained(tmp_path / "run").load_executor().has_film


def test_eval_prints_one_object_and_resumes_from_its_record(trained, tmp_path, capsys):
    record = tmp_path / "trials.jsonl"
    run = ["robot", "eval", "--weights", str(trained), "--json", "-o", str(record), "--trials", "1"]
    assert main(run) == 0
    first, written = capsys.readouterr().out, record.read_bytes()
    summary = json.loads(first)
    assert (summary["trials"], summary["metrics"]["success_rate"], summary["metrics"]["right_reason"]) == (23, 0, 0)
    record.write_bytes(written + b'{"trials": [{"ta')
    assert main(run) == 0
    assert (capsys.readouterr().out, record.read_bytes()) == (first, written)
    assert main([*run, "--seed", "1"]) == 2
    assert "trials.jsonl:1: not the record of this run" in capsys.readouterr().err
    header, good = written.decode().splitlines()
    trial = json.loads(good)["trials"][0]
    for trials in (None, [], [{}], [trial | {"task": "Fly"}], [trial | {"success": 7}], [trial | {"questions": "2"}]):
        record.write_text(f"{header}\n{json.dumps({'trials': trials, 'probes': []})}\n")
        assert main(run) == 2
        assert "trials.jsonl:2: not a round of trials" in capsys.readouterr().err
    record.write_text("my notes")
    assert (main(run), record.read_text()) == (2, "my notes")


def test_a_folder_of_another_run_or_of_other_files_is_left_alone(recipe, trained, tmp_path, capsys):
    assert command(recipe, trained, "--seed", 1) == 2
    assert "seed was 0, not 1" in capsys.readouterr().err
    (tmp_path / "notes.txt").write_text("mine")
    assert command(recipe, tmp_path) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_model_of_another_family_is_refused_before_anything_is_written(recipe, tmp_path, capsys):
    (tmp_path / "config.json").write_text('{"model_type": "llama"}')
    assert command(replace(recipe, model=str(tmp_path)), tmp_path / "run") == 2
    assert "must be of the SmolVLM or Idefics3 family" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("file", "content", "error"),
    [
        ("robot.json", None, "it has no robot.json"),
        ("robot.json", "[", "robot.json: damaged"),
        ("robot.json", '{"version": 3}', "robot.json is at version 3"),
        ("robot.json", '{"version": 2, "recipe": {}, "tasks": []}', "robot.json: damaged"),
        ("executor.safetensors", "version https://git-lfs", "executor.safetensors: not a whole safetensors file"),
        ("planner/adapter_model.safetensors", "", "cannot load the model"),
        ("planner/shortcut.safetensors", None, "shortcut.safetensors: no such file"),
    ],
)
def test_damaged_weights_get_a_clear_error(trained, tmp_path, capsys, file, content, error):
    copy = shutil.copytree(trained, tmp_path / "copy")
    (copy / file).unlink() if content is None else (copy / file).write_text(content)
    assert main(["robot", "eval", "--weights", str(copy), "--trials", "1"]) == 2
    assert error in capsys.readouterr().err


@pytest.fixture(scope="module")
def version_1_weights(trained, tmp_path_factory):
    """With the record, the adapter and the shortcut that version 1 wrote. The other files have not changed."""
    folder = shutil.copytree(trained, tmp_path_factory.mktemp("old") / "weights")
    recipe = json.loads((folder / "robot.json").read_text())["recipe"]
    (folder / "robot.json").write_text(json.dumps({"version": 1, "recipe": recipe}))
    adapter = {"centre": [16], "whitening": [16, 11], "layers.0.weight": [64, 11], "layers.0.bias": [64]}
    adapter |= {"film.weight": [256, 64], "film.bias": [256], "summary.weight": [16, 64], "summary.bias": [16]}
    for file, shapes in (("adapter", adapter), ("planner/shortcut", {"finders": [16, 11], "names": [11, 16]})):
        save_tensors({name: torch.randn(shape) for name, shape in shapes.items()}, folder / f"{file}.safetensors")
    return Weights.trained(folder)


def test_a_run_is_not_resumed_with_another_planner(recipe, trained, version_1_weights, capsys):
    assert command(recipe, trained, "--planner", version_1_weights.path) == 2
    assert "holds a run with another planner" in capsys.readouterr().err


def test_an_adapter_of_version_1_computes_what_it_did(version_1_weights):
    old, adapter = (
        load_tensors(version_1_weights.path / "adapter.safetensors"),
        version_1_weights.load_executor().adapter,
    )
    meanings = Planner.load(version_1_weights.planner).represent(["Put the apple on the plate"])
    code = (meanings[..., 16:].mean(1) - old["centre"]) @ old["whitening"]
    hidden = silu(linear(code, old["layers.0.weight"], old["layers.0.bias"]))
    for name in ("film", "summary"):
        then = linear(hidden, old[f"{name}.weight"], old[f"{name}.bias"])
        assert torch.allclose(getattr(adapter, name)(meanings), then, atol=1e-2)


def test_a_record_of_version_1_resumes_on_its_eleven_tasks(version_1_weights, tmp_path, capsys):
    header = {
        "robot_eval": 1,
        "weights": version_1_weights.digest(),
        "condition": "dim",
        "persona": "precise",
        "seed": 0,
    }
    old = {"task": "Pour from the red cup", "success": True, "understood": True, "questions": 1, "steps": 44}
    record = tmp_path / "trials.jsonl"
    record.write_text(f"{json.dumps(header)}\n{json.dumps({'trials': [old], 'probes': []})}\n")
    flags = [
        "--weights",
        str(version_1_weights.path),
        "--condition",
        "dim",
        "--trials",
        "2",
        "--json",
        "-o",
        str(record),
    ]
    assert main(["robot", "eval", *flags]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["trials"], len(summary["tasks"]), summary["tasks"]["Pour from the red cup"]) == (12, 11, 0.5)
