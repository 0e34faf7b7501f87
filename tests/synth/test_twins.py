import json
from collections import Counter
from dataclasses import replace

import pytest

from askfirst.episodes.tasks import Hidden
from askfirst.llm.model import Completion
from askfirst.synth.dropped import Dropped
from askfirst.synth.jobs import Job, read_jobs
from askfirst.synth.recipe import Made, Recipe
from askfirst.synth.recorded import Answer, Recorded
from askfirst.synth.sampling import Sampler
from askfirst.synth.twins import make_twins
from tests.synth.making import task
from tests.synth.test_sampling import Replies

FERRY = task("Book a ferry.", "book_ferry", {"date": "2027-03-14", "seats": 3})
HIDDEN = (Hidden(0, "date", "date", "2027-03-14", "14 March"), Hidden(0, "seats", "seats", 3, "three"))


def twins_of(*answers, seeds=range(12), **recipe):
    job = Job(Recorded(**vars(replace(FERRY, hidden=HIDDEN)), answers=answers), [], 1)
    return [made for seed in seeds if isinstance(made := make_twins(job, Recipe(seed=seed, **recipe)), Made)]


def said(row):
    return [message["content"] for message in row["prompt"] if message["role"] == "user"]


def test_each_decision_is_chosen_as_often_as_it_is_rejected(many):
    jobs = list(read_jobs([many], 0, None, None))[:80]
    made = [(job, each) for job in jobs if isinstance(each := make_twins(job, Recipe(stop_at_call=True)), Made)]
    for job, each in made:
        lacking, whole = each.row, each.twin
        assert lacking["group"] == whole["group"] and lacking["chosen"] == whole["rejected"]
        if each.tags[0] == "refuse, and not ask":
            assert "?" in lacking["rejected"][0]["content"] and "?" in whole["chosen"][0]["content"]
        else:
            calls = whole["chosen"][0]["tool_calls"]
            assert [call["function"]["name"] for call in calls] == [call.name for call in job.task.calls]
            assert lacking["rejected"][0]["tool_calls"] != calls
        assert len(lacking["prompt"]) == len(whole["prompt"])
        assert (said(lacking) == said(whole)) != (lacking["tools"] == whole["tools"])
    kinds = Counter(each.tags[0] for _, each in made)
    assert len(kinds) >= 3 and len(made) / 6 < kinds["refuse, and not ask"] < len(made) / 2


def test_a_persons_later_answer_is_given_early_in_the_twin():
    first, second = Answer(("date",), "On 14 March.", ("date",)), Answer(("seats",), "I need three seats.", ("seats",))
    made = twins_of(first, second)
    assert {tuple(said(each.row)) for each in made} == {("Book a ferry.", "On 14 March.")}
    assert {tuple(said(each.twin)) for each in made} == {
        ("Book a ferry. I need three seats.", "On 14 March."),
        ("Book a ferry.", "On 14 March. I need three seats."),
    }
    assert not twins_of(first, replace(second, text="Three."))


def test_one_answer_is_stopped_after_a_sentence():
    made = twins_of(Answer(("date", "seats"), "On 14 March. I need three seats.", ("date", "seats")))
    assert {(said(each.row)[1], *said(each.twin)) for each in made} == {
        ("On 14 March.", "Book a ferry.", "On 14 March. I need three seats.")
    }
    assert all("Date: 14 March, seats: missing." in each.row["chosen"][0]["content"] for each in made)


def test_the_models_own_mistake_is_sought_at_the_twins_turn():
    model = Replies(Completion("I can't do that."))
    answer = Answer(("date", "seats"), "On 14 March. I need three seats.", ("date", "seats"))
    [made] = twins_of(answer, seeds=[0], sampler=Sampler(model, 1))
    assert [prompt.messages for prompt in model.prompts] == [made.row["prompt"], made.twin["prompt"]]
    assert made.row["rejected"][0]["content"] == "I can't do that." and made.twin["rejected"] == made.row["chosen"]


@pytest.mark.parametrize(("request_", "is_kept"), [("Factor 450.", False), ("Factor 450, formatted.", True)])
def test_a_required_flag_that_nobody_spoke_of_is_not_taught(tmp_path, request_, is_kept):
    arguments = {"number": 450, "formatted": True}
    [tool] = task(request_, "factor", arguments).tools
    calling = {"role": "assistant", "tool_calls": [{"name": "factor", "arguments": arguments}]}
    row = {"messages": [{"role": "user", "content": request_}, calling], "tools": [tool]}
    (tmp_path / "in.jsonl").write_text(json.dumps(row))
    [job] = read_jobs([tmp_path / "in.jsonl"], 0, None, None, reading="with gaps")
    assert isinstance(job, Dropped) != is_kept
