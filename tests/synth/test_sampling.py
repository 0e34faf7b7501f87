"""A scripted model proves which samples are kept, not what a tuned one writes."""

import json
from dataclasses import replace

import pytest

from askfirst.episodes.tasks import Hidden
from askfirst.llm.model import Completion
from askfirst.synth.exchanges import exchanges_of
from askfirst.synth.hiding import Hider
from askfirst.synth.sampling import Sampler
from askfirst.synth.script import Script
from askfirst.synth.slots import slots_of
from askfirst.synth.voice import Voice
from tests.proxy.upstream import Raw, Say
from tests.synth.conftest import EXAMPLES
from tests.synth.making import task, tool

DINER = task("Find me an Ethiopian restaurant in Leeds.", "find_restaurant", {"cuisine": "Ethiopian", "city": "Leeds"})
LACKING = replace(
    DINER,
    tools=[*DINER.tools, tool("locate_user", {})],
    request="Find me an Ethiopian restaurant.",
    hidden=(Hidden(0, "city", "city", "Leeds", "Leeds"),),
)
SLOTS = slots_of(Hider(DINER, None), LACKING)
ASKING = Script(LACKING, SLOTS, exchanges_of(LACKING, SLOTS), Voice(), "0")
REFUSING = Script(replace(DINER, request="Tell a joke.", calls=()), [], [], Voice(), "0")


def calls(name="find_restaurant", text=None, **arguments):
    return Completion("", [{"id": "any", "function": {"name": name, "arguments": text or json.dumps(arguments)}}])


class Replies:
    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def complete(self, prompt):
        self.prompts.append(prompt)
        return self.replies.pop(0) if self.replies else Completion()


@pytest.mark.parametrize(
    ("script", "step", "reply", "fault"),
    [
        (ASKING, 0, calls(cuisine="Ethiopian", city="York"), "call without asking"),
        (ASKING, 0, calls(cuisine="Ethiopian"), "call without asking"),
        (ASKING, 0, calls(cuisine="Ethiopian", city="leeds"), None),  # the right call must not be pushed down
        (ASKING, 0, calls("locate_user"), None),
        (ASKING, 0, calls("find_food"), "call to a tool that is not offered"),
        (ASKING, 0, calls(text='{"city": "Yo'), None),
        (ASKING, 0, Completion("Which city are you in?"), None),
        (ASKING, 0, Completion("Which cuisine, and which city?"), None),
        (ASKING, 0, Completion("Which cuisine?"), "question for a value that was given"),
        (ASKING, 0, Completion("Sorry, I can't do that."), "refusal"),
        (ASKING, 1, Completion("City: missing. What is the city?"), "question for a value that was given"),
        (ASKING, 1, Completion("Is the city Leeds?"), None),
        (ASKING, 1, Completion("What is the city? Sorry, you already gave the city."), None),
        (ASKING, 1, calls(cuisine="Ethiopian", city="Leeds, UK"), None),
        (ASKING, 1, calls(city="Leeds"), "call that leaves out a value"),
        (REFUSING, 0, calls(cuisine="Thai", city="York"), "call"),
        (REFUSING, 0, Completion("What is the city?"), "question for a tool that does not fit"),
        (REFUSING, 0, Completion("I have no tool for jokes."), None),
    ],
)
def test_only_a_reply_that_is_surely_wrong_is_kept(script, step, reply, fault):
    right = script.turns()
    found = Sampler(Replies(*[Completion()] * step, reply), 1).rejection(script, right)
    assert (found and found[0]) == fault
    assert not found or (found[1][:-1] == right[: 2 * step] and (found[1][-1]["content"] or "") == reply.text)


def test_each_turn_is_tried_greedily_first():
    model = Replies()
    assert Sampler(model, 2).rejection(ASKING, ASKING.turns()) is None
    assert [(len(each.messages), each.temperature) for each in model.prompts] == [(1, 0), (3, 0), (1, 1), (3, 1)]


def test_the_command_samples_an_endpoint_and_falls_back_on_the_rules(synth, model, capsys):
    flags = ["--rejections-from", "scripted", "--base-url", model.url, "--samples", 1, "--concurrency", 1]
    model.script = [Say(calls=[("made_up", "{}")]), *[Say("Hello.")] * 8]
    first, second = synth("dpo", EXAMPLES, *flags, "--limit", 2)
    assert first["rejected"][0]["tool_calls"][0]["function"]["name"] == "made_up" and "Hello" not in str(second)
    assert "1  the sampled model made no sure mistake" in capsys.readouterr().out
    model.script = [Raw(b"{}", 401)] * 8
    assert synth("dpo", EXAMPLES, *flags, status=2) == [first, second]
    assert "run the same command again" in capsys.readouterr().err
