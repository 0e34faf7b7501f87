import json

import pytest

from askfirst.cli import main
from askfirst.evals import summary
from tests.reasoning.conftest import model  # noqa: F401


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(summary, "RESAMPLES", 20)


@pytest.fixture
def data(tmp_path):
    def write(*records, name="data.jsonl"):
        lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        return name

    return write


@pytest.fixture
def run(capsys):
    """Runs `askfirst eval` for its JSON. `on` is the scripted server, as the model."""

    def evaluate(*arguments, on=None, status=0):
        served = ["--model", "scripted", "--base-url", on.url, "--concurrency", "1"] if on else []
        plain = [] if arguments[0] == "rescore" else ["--no-encoder"]
        assert main(["eval", *map(str, arguments), *served, *plain, "--json"]) == status
        evaluate.printed = capsys.readouterr()
        return json.loads(evaluate.printed.out or "null")

    return evaluate
