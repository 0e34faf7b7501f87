"""Each paper's recipe at its tiny size, on random weights and a scripted server. They prove plumbing, not quality."""

import gc
import json
import shlex
import shutil
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from transformers import LlamaForCausalLM

from askfirst.cli import main
from askfirst.cli.reproduce.recipe import PAPERS, read_recipe
from askfirst.evals import summary
from askfirst.synth.split import side_of
from tests.conftest import unavailable
from tests.evals.cases import PERMIT
from tests.evals.test_benchmarks import TURNS
from tests.evals.test_games import KITCHEN, shop, step, write_games  # noqa: F401
from tests.proxy.upstream import Raw, Say
from tests.reasoning.conftest import model  # noqa: F401
from tests.robot.conftest import tiny, world  # noqa: F401
from tests.synth.conftest import EXAMPLES
from tests.train.conftest import base, one_thread  # noqa: F401

ANY_FORM = {
    "reasoning": "So.",
    "move": "ask",
    "question": "Which one?",
    "slots": [{"name": "which", "state": "unfilled"}],
    "persona": "vague",
    "reply": "That one.",
    "reason": "So.",
    "verdict": "pass",
}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(summary, "RESAMPLES", 20)
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def data():
    """Made-up records, in a folder whose name a shell would split."""
    folder = Path("my data")
    for name in ("xlam", "sgd/train", "functionchat"):
        (folder / name).mkdir(parents=True)
    tools = [f"{verb}_{noun}" for verb in ("get", "find", "show") for noun in ("rain", "snow", "wind", "time")]
    assert set(map(side_of, tools)) == {"train", "test"}
    parameters = {"city": {"type": "str", "description": "The city."}}
    records = [
        {
            "query": f"What is the {name.partition('_')[2]} in Leeds?",
            "tools": json.dumps([{"name": name, "description": "Looks it up.", "parameters": parameters}]),
            "answers": json.dumps([{"name": name, "arguments": {"city": "Leeds"}}]),
        }
        for name in tools
    ]
    (folder / "xlam/xlam.json").write_text(json.dumps(records))
    shutil.copy(EXAMPLES, folder / "sgd/train")
    (folder / "functionchat/Dialog.jsonl").write_text(json.dumps({"tools": PERMIT, "turns": TURNS}))
    return folder


@pytest.fixture
def reproduce(capsys, data):
    def run(paper, *flags, status=0):
        assert main(["reproduce", paper, "--data", str(data), "-o", "work", *map(str, flags)]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def run_tiny(reproduce):
    """Gives the rows by table and name, each of which must have every figure that the paper has."""

    def run(paper, *flags):
        outcome = json.loads(reproduce(paper, "--tiny", "--json", *flags).out)
        rows = {(table["title"], row["name"]): row for table in outcome["tables"] for row in table["rows"]}
        assert outcome["cautions"][0].startswith("This is the tiny size")
        assert all(row["failed"] == 0 for row in rows.values() if "n" in row)
        return rows

    return run


def models_in_memory():
    gc.collect()
    return {id(each) for each in gc.get_objects() if type(each) is LlamaForCausalLM}


def record_of(folder):
    return json.loads(Path("work", folder, "askfirst-run.json").read_text())["run"]


@pytest.mark.parametrize("paper", PAPERS)
def test_each_full_size_step_parses_and_each_row_has_its_step(paper, reproduce, data):
    lines = reproduce(paper, "--dry-run").out.splitlines()
    steps, recipe = [shlex.split(line) for line in lines if not line.startswith("#")], read_recipe(paper)
    outputs = [Path(words[words.index("-o") + 1]) for words in steps]
    rows = [row for table in recipe.tables for row in table["rows"]]
    assert len(set(outputs)) == len(recipe.steps)
    assert {path.stem for path in outputs if path.parent.name == "runs"} == {row["run"] for row in rows if "run" in row}
    assert {word for words in steps for word in words if data.name in word} == {str(data / n) for n in recipe.data}
    assert all(
        row.get("published", {}).keys() <= {*table["metrics"]} for table in recipe.tables for row in table["rows"]
    )
    assert recipe.tiny.keys() <= recipe.full.keys()
    assert not Path("work").exists()


def test_clarify_agent_prints_both_tables_and_resumes(reproduce, run_tiny, model):  # noqa: F811
    model.says(*[ANY_FORM] * 100)
    rows = run_tiny("clarify-agent", "--base-url", model.url)
    assert rows["ClarifyMT", "ClarifyAgent"]["n"] == 2
    assert {seen.json["model"] for seen in model.seen} == {"meta-llama/Llama-3.1-8B-Instruct"}

    asked = len(model.seen)
    lines = [line.split() for line in reproduce("clarify-agent", "--tiny", "--base-url", model.url).out.splitlines()]
    assert len(model.seen) == asked + 1  # the greeting
    ours = f"{100 * rows['ClarifyMT', 'ClarifyAgent']['metrics']['accuracy']:.1f}"
    at = [line[:3] for line in lines].index(["ClarifyAgent", "ours", ours])
    assert lines[at + 3][:3] == ["paper", "88.4", "-"]


def test_uncertainty(run_tiny, model, data, shop):  # noqa: F811
    if not find_spec("alfworld"):
        unavailable("the alfworld package")
    domain, grammar = (files("alfworld").joinpath("data", name).read_text() for name in ("alfred.pddl", "alfred.twl2"))
    write_games(
        2, pddl_domain=domain, pddl_problem=KITCHEN, grammar=grammar.replace("UNKNOWN GOAL", "put a mug in shelf")
    )
    Path("games").rename(data / "alfworld")
    Path(shop).rename(data / "webshop")
    model.says(*[step("look", u=0.9)] * 25)
    rows = run_tiny("uncertainty", "--model", "scripted", "--base-url", model.url)
    for game in ("ALFWorld", "WebShop"):
        recalls = [
            rows[game, name]["metrics"]["recall"] for name in ("Decomposition at 0.5", "At 0.5, enforced in code")
        ]
        assert recalls == [0, 1]
    assert [sum(threshold in prompt for prompt in model.prompts) for threshold in ("0.25", "0.75")] == [4, 4]


def test_asktoact_holds_no_model_past_its_step(run_tiny, base):  # noqa: F811
    before = models_in_memory()
    rows = run_tiny("asktoact", "--model", base)
    assert all({"ir", "scr", "tss", "prs"} <= rows["xLAM", name]["metrics"].keys() for name in ("Base", "LoRA"))
    assert (record_of("errors")["lora_rank"], record_of("errors")["learning_rate"]) == (8, 1e-4)
    assert models_in_memory() <= before


def test_diatool_dpo(run_tiny, base, model):  # noqa: F811
    model.says(*[ANY_FORM] * 13)
    rows = run_tiny("diatool-dpo", "--model", f"hf:{base}", "--set", "judge=wise", "--base-url", model.url)
    ours = rows["FunctionChat", "SFT, DiaTool-DPO"]
    assert ours["metrics"].keys() == ours["published"].keys()
    assert {seen.json["model"] for seen in model.seen} == {"wise"}
    losses = [[record_of(folder)[key] for key in ("phi", "rho", "full")] for folder in ("diatool-dpo", "plain-dpo")]
    assert losses == [[True, 2, True], [False, 0, True]]


def test_ask_to_clarify(run_tiny, world, tiny):  # noqa: F811
    rows = run_tiny("ask-to-clarify", "--model", tiny).values()
    assert [row["n"] for row in rows] == [23, 23]
    for row in rows:
        assert row["published"].keys() <= row["metrics"].keys()


def test_failed_cases_are_counted_and_can_be_played_again(reproduce, model):  # noqa: F811
    flags = ("clarify-agent", "--tiny", "--json", "--base-url", model.url)
    model.says("Hello.", *[Raw(b"{}", 401)] * 100)
    assert sum(row.get("failed", 0) for row in json.loads(reproduce(*flags, status=1).out)["tables"][0]["rows"]) == 14
    model.says(*[ANY_FORM] * 100)
    assert "failed on every case" not in reproduce(*flags, "--retry-failed").out


@pytest.mark.parametrize(
    ("paper", "flags", "error"),
    [
        ("clarify-agent", [], "needs my data/clarifymt (ClarifyMT-Bench's JSON Lines"),
        ("clarify-agent", ["--set", "cases="], "Give --base-url URL"),
        ("clarify-agent", ["--set", "sizes=2"], "no setting 'sizes'; it has cases, pace"),
        ("clarify-agent", ["--set", "cases=--system 'Hi"], "--set: no closing quotation"),
        ("asktoact", [], "needs a GPU"),
        ("asktoact", ["--allow-cpu"], "cannot load the model ./none"),
        ("diatool-dpo", ["--tiny", "--set", "judge=wise"], "cannot load the model ./none"),
    ],
)
def test_what_is_lacking_stops_it_before_the_first_step(reproduce, monkeypatch, paper, flags, error):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert error in reproduce(paper, "--model", "./none", *flags, status=2).err
    assert not Path("work").exists()


def test_so_does_a_missing_extra_or_a_judge_that_does_not_answer(reproduce, base, model, monkeypatch):  # noqa: F811
    flags = ("diatool-dpo", "--allow-cpu", "--model", base, "--base-url", model.url)
    model.script = [Raw(b"{}", 404), Say("Hello.")]
    assert "gpt-4o answered 404 (--set judge=NAME chooses another" in reproduce(*flags, status=2).err
    monkeypatch.setattr("askfirst.core.errors.find_spec", lambda name: None if name == "trl" else name)
    assert 'pip install ".[train]"' in reproduce(*flags, status=2).err
    assert not Path("work").exists()


@pytest.mark.parametrize(
    ("paper", "count", "error"),
    [
        ("asktoact", 2, "choose it with CUDA_VISIBLE_DEVICES"),
        ("diatool-dpo", 1, "takes over 108 GB, and the GPU has 80"),
        ("asktoact", 1, "where is 'Qwen/Qwen2-72B-Instruct' served?"),
    ],
)
def test_a_gpu_must_hold_the_tuning(reproduce, monkeypatch, paper, count, error):
    Path("7b").mkdir()
    Path("7b/config.json").write_text('{"model_type": "llama"}')
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=80e9))
    assert error in reproduce(paper, "--model", "7b", status=2).err
