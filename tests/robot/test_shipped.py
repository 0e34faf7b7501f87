"""The weights in the repository, on the real model."""

import io
import re
from pathlib import Path

import pytest
from PIL import Image
from transformers.utils import cached_file

from askfirst.cli import main
from askfirst.robot.catalogue import TRAINED
from askfirst.robot.recipe import Recipe
from askfirst.robot.weights import Weights
from tests.conftest import unavailable

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def smolvlm():
    try:
        cached_file(Recipe.model, "model.safetensors")
    except OSError:
        unavailable(f"{Recipe.model} from the model hub")


def test_they_are_small_and_of_the_default_sizes():
    weights = Weights.trained(None)
    assert weights.path == ROOT / "weights" / "robot"
    assert (weights.record().recipe, weights.record().tasks) == (Recipe(), TRAINED)
    assert sum(path.stat().st_size for path in weights.path.rglob("*")) < 20_000_000


def test_the_demo_goes_as_the_docs_show(world, smolvlm, tmp_path, monkeypatch, capsys):
    shown = re.search(r"(?ms)^```transcript\n(.*?)^```", (ROOT / "docs" / "robot.md").read_text("utf-8"))[1]
    typed = re.findall(r"(?m)^you: (.*)", shown)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join([*typed, "x" * 301])))
    assert main(["robot", "demo"]) == 0
    printed = capsys.readouterr()
    assert printed.out.startswith(shown)
    assert "over the limit of 300 characters" in printed.err
    assert Image.open("robot.gif").n_frames > 50
