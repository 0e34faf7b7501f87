import json
from pathlib import Path

import pytest

from askfirst.cli import main
from tests.reasoning.conftest import model  # noqa: F401

EXAMPLES = Path(__file__).parents[2] / "examples" / "calls.jsonl"


@pytest.fixture
def synth(tmp_path):
    """Runs the command, and returns its rows."""

    def run(kind, *arguments, output="out.jsonl", status=0):
        words = [] if kind == "personas" else ["--no-encoder"]
        assert main(["synth", kind, *map(str, arguments), "-o", str(tmp_path / output), *words]) == status
        return [json.loads(line) for line in (tmp_path / output).read_text("utf-8").splitlines()]

    return run


@pytest.fixture(scope="session")
def many(tmp_path_factory):
    """The examples twenty times over. Each copy has its own id, and so its own draws."""
    path = tmp_path_factory.mktemp("input") / "many.jsonl"
    path.write_text(EXAMPLES.read_text("utf-8") * 20, "utf-8")
    return path
