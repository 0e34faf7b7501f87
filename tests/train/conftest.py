import json

import pytest
import torch

from askfirst.cli import main
from tests.train.tiny import DIALOGUES, PAIRS, make_model, make_tokenizer, write_rows


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Threads that wait for each other on busy cores are far slower than one."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    make_model().save_pretrained(folder)
    make_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture
def command(base, tmp_path):
    def command(method, *flags, rows=None, model=base, output="out"):
        rows = {"sft": DIALOGUES, "dpo": PAIRS}[method] if rows is None else rows
        data = write_rows(tmp_path / f"{method}.jsonl", rows)
        usual = ["--max-steps", 3, "--accumulate", 2, "--learning-rate", 0.01]
        return list(map(str, ["train", method, data, "--model", model, "-o", tmp_path / output, *usual, *flags]))

    return command


@pytest.fixture
def train(command, tmp_path):
    """Runs the command, and gives each step's loss."""

    def train(*given, output="out", **more):
        assert main(command(*given, output=output, **more)) == 0
        return json.loads((tmp_path / output / "askfirst-run.json").read_text())["result"]["losses"]

    return train
