"""The default policy, when the last message is the user's."""

import pytest

from askfirst import Clarifier
from tests.chat import assistant, user

ASKED = [user("How long should I cook it?"), assistant("Happy to help. Do you mean the rice or the lentils?")]


@pytest.fixture
def check():
    return Clarifier().check


@pytest.mark.parametrize(
    ("request_text", "action"),
    [
        ("Can you make it better?", "ask"),
        ("Help me plan something.", "ask"),
        ("Convert 12 miles to kilometres.", "proceed"),
        ("Hi there!", "proceed"),
    ],
)
def test_an_opening_request(check, request_text, action):
    decision = check([user(request_text)])
    assert (decision.action, decision.checked, bool(decision.question)) == (action, True, action == "ask")


@pytest.mark.parametrize(
    ("reply", "kind", "action"),
    [
        ("I mean the rice, it's basmati.", "precise", "proceed"),
        ("You decide, just give me an answer.", "refusal", "proceed"),
        ("Oh, one of those, I guess.", "vague", "ask"),
        ("By the way, have you seen any good films lately?", "off_focus", "ask"),
        ("Only the rice, but I don't want to cook any rice.", "contradictory", "ask"),
    ],
)
def test_a_reply_to_a_question(check, reply, kind, action):
    decision = check([*ASKED, user(reply)])
    assert (decision.action, decision.trace["reply"]) == (action, kind)


def test_a_cancellation_declines(check):
    assert check([*ASKED, user("Never mind, forget it.")]).action == "decline"


def test_yes_settles_a_yes_or_no_question(check):
    assert check([ASKED[0], assistant("Do you mean the rice?"), user("Yes.")]).action == "proceed"


def test_the_question_is_put_again_until_the_budget_is_spent(check):
    messages, said = list(ASKED), []
    for _ in range(3):
        decision = check([*messages, user("Oh, one of those, I guess.")])
        said.append(decision.question or decision.action)
        messages += [user("Oh, one of those, I guess."), assistant(said[-1])]
    assert said == ["Could you be a little more specific? Do you mean the rice or the lentils?"] * 2 + ["decline"]


@pytest.mark.parametrize(
    "messages",
    [[user("帮我弄一下那个")], [user("Capital of Peru?"), assistant("Lima. Anything else?"), user("And that one?")]],
)
def test_what_cannot_be_judged_says_so(check, messages):
    assert (check(messages).action, check(messages).checked) == ("proceed", False)
