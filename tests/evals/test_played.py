"""The rounds of benchmarks/played.py, with a script in the model's place."""

import re
import sys
from pathlib import Path

from askfirst import llm
from benchmarks import played
from tests.evals.test_games import boots, write_catalogue

FORM = '{"slots": [{"name": "kind", "state": "unfilled"}], "persona": "vague", "move": "ask"}'
STEP = "<think>Hm.</think>\n<u_request>0.9</u_request><action>proceed</action><confidence>0.5</confidence>"


def test_three_rounds_of_answers_give_the_tables(monkeypatch, capsys):
    write_catalogue(boots(Size=["7", "8"]))
    talk = ["clarify-agent-full", "clarify-agent --without perceiver", "uam"]
    monkeypatch.setattr(played, "POLICIES", {"clarifymt": talk, "webshop": ["uncertainty", "uncertainty-prompt-only"]})
    monkeypatch.setattr(sys, "argv", ["played", ".", "work", "--turns", "3", "--goals", "2"])
    for _ in range(4):
        llm.forget_models()  # each round is a process of its own
        capsys.readouterr()
        played.main()
        for batch in Path("work/batches").iterdir():
            requests = re.findall(r"(?s)(=== \w+ ===\n)(.*?)(?====|\Z)", batch.read_text("utf-8"))
            assert len({text.count("\nuser: ") for _, text in requests}) == 1
            replies = (f"{heading}{STEP if 'tags' in text else FORM}\n" for heading, text in requests)
            Path("work/answers", batch.name).write_text("".join(replies))
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("| `")]
    assert (len(rows), {row[-1] for row in rows}) == (5, {"0 |"})
    recalls = {row[0]: row[3].split()[0] for row in rows[-2:]}
    assert recalls == {"| `uncertainty`": "100.0", "| `uncertainty-prompt-only`": "0.0"}
