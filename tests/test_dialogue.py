"""Conversations driven by askfirst's own questions and feedback."""

import pytest

from askfirst import Clarifier, Settings
from tests.chat import assistant, call, result, system, tool, user

PERMIT = tool(
    "issue_permit",
    "Issue a parking permit",
    plate="Licence plate",
    start_date="Start date, YYYY-MM-DD",
    zone={"type": "string", "description": "Parking zone", "enum": ["north", "south", "harbour"]},
)
TABLE = tool(
    "book_table",
    "Book a table",
    restaurant="Name of the restaurant",
    guests={"type": "integer", "description": "Number of guests"},
    time="Time, HH:MM",
)
GUESSED = {"plate": "ABC-1234", "start_date": "2027-04-01", "zone": "north"}


class Chat:
    """Appends each question, and each piece of feedback, as an agent's loop would."""

    def __init__(self, definition, request, **settings):
        self.definition, self.clarifier = definition, Clarifier(Settings(**settings))
        self.messages = [system("Today is Wednesday, 2027-03-10."), user(request)]

    def propose(self, **arguments):
        proposal = call(self.definition["function"]["name"], **arguments)
        decision = self.clarifier.check([*self.messages, proposal], [self.definition])
        assert decision.checked
        if decision.action == "ask":
            self.messages.append(assistant(decision.question))
        elif decision.action == "retry":
            self.messages += [proposal, result(decision.feedback)]
        return decision

    def say(self, text):
        self.messages.append(user(text))
        return self


@pytest.fixture(params=["words", "reader"])
def start(request):
    return lambda definition, text, **settings: Chat(definition, text, encoder=request.param == "reader", **settings)


@pytest.fixture
def permit(start):
    chat = start(PERMIT, "I need a parking permit.")
    chat.first = chat.propose()
    return chat


@pytest.fixture
def table(start):
    chat = start(TABLE, "Book a table at Olmo.")
    assert chat.propose(restaurant="Olmo", guests=4, time="19:00").missing == ("guests", "time")
    return chat


def test_one_question_covers_all_gaps(permit):
    assert permit.first.missing == ("plate", "start_date", "zone")
    assert permit.first.question == (
        "Could you tell me the licence plate, the start date and the parking zone (north, south or harbour)?"
    )


def test_a_full_answer_lets_the_call_go(permit):
    permit.say("kx19 plo, from next Monday, harbour")
    assert permit.propose(plate="KX19PLO", start_date="2027-03-15", zone="harbour").action == "proceed"


def test_a_partial_answer_leaves_only_the_rest(permit):
    decision = permit.say("It's KX19 PLO, south.").propose(plate="KX19 PLO", start_date="2027-04-01", zone="south")
    assert (decision.missing, decision.question) == (("start_date",), "What is the start date?")
    assert permit.say("Tomorrow").propose(plate="KX19 PLO", start_date="2027-03-11", zone="south").action == "proceed"


@pytest.mark.parametrize("reply", ["How much does it cost?", "OK.", "Sure, one moment.", "Lovely weather."])
def test_a_reply_that_answers_nothing_fills_nothing(permit, reply):
    assert permit.say(reply).propose(**GUESSED).missing[:2] == ("plate", "start_date")
    assert permit.say(reply).propose().missing == ("plate", "start_date", "zone")


def test_what_was_answered_is_not_asked_again_when_the_model_drops_it(permit):
    assert permit.say("KX19 PLO, south.").propose().missing == ("start_date",)
    assert permit.say("2 April").propose().action == "retry"


def test_one_number_answers_one_gap(table):
    assert table.say("There will be 6 of us.").propose(restaurant="Olmo", guests=6, time="19:00").missing == ("time",)
    assert table.say("8").propose(restaurant="Olmo", guests=6, time="20:00").action == "proceed"


def test_a_time_does_not_answer_for_a_count(table):
    assert table.say("At 8pm.").propose(restaurant="Olmo", guests=4, time="20:00").missing == ("guests",)


def test_an_answer_that_the_model_ignores_goes_back_to_the_model(table):
    decision = table.say("Five people, 8pm.").propose(restaurant="Olmo", guests=4, time="19:00")
    assert (decision.action, decision.question) == ("retry", None)
    assert [finding.evidence[0].text for finding in decision.findings if finding.action == "retry"] == ["Five", "8pm"]


@pytest.mark.parametrize("guests", [4, 6])
def test_a_contradiction_names_both_values_and_an_answer_settles_it(start, guests):
    chat = start(TABLE, "Book a table at Olmo at 8pm for 4 guests. The 6 guests will arrive together.")
    decision = chat.propose(restaurant="Olmo", guests=guests, time="20:00")
    assert decision.question == 'You mentioned both "4" and "6". Which is the right number of guests?'
    chat.say("6")
    assert chat.propose(restaurant="Olmo", guests=4, time="20:00").action == "retry"
    assert chat.propose(restaurant="Olmo", guests=6, time="20:00").action == "proceed"


@pytest.mark.parametrize(("answer", "meant"), [("The first one.", 4), ("the latter", 6), ("It's four.", 4)])
def test_a_contradiction_is_not_raised_twice(start, answer, meant):
    chat = start(TABLE, "Book a table at Olmo at 8pm for 4 guests. The 6 guests will arrive together.")
    chat.propose(restaurant="Olmo", guests=4, time="20:00")
    assert chat.say(answer).propose(restaurant="Olmo", guests=meant, time="20:00").action == "proceed"


def test_a_weekday_that_does_not_match_its_date_is_asked_about_once(start):
    chat = start(PERMIT, "A north permit for KX19 PLO from Friday 13 March.")
    arguments = {"plate": "KX19 PLO", "start_date": "2027-03-13", "zone": "north"}
    assert (
        chat.propose(**arguments).question
        == 'You mentioned both "Friday" and "13 March". Which is the right start date?'
    )
    assert chat.say("Friday.").propose(**{**arguments, "start_date": "2027-03-12"}).action == "proceed"


@pytest.mark.parametrize("reply", ["You pick.", "Up to you", "I don't mind", "whatever works", "Surprise me!"])
def test_you_pick_lets_the_model_choose(table, reply):
    assert table.say(reply).propose(restaurant="Olmo", guests=4, time="19:00").action == "proceed"


def test_you_pick_covers_only_what_it_names(table):
    assert table.say("Any time is fine.").propose(restaurant="Olmo", guests=4, time="19:00").missing == ("guests",)
    assert table.say("Three.").propose(restaurant="Olmo", guests=3, time="19:00").action == "proceed"


def test_you_pick_does_not_cover_an_identifier(permit):
    assert permit.say("You pick.").propose(**{**GUESSED, "plate": "KT55 RWB"}).missing == ("plate",)
    assert permit.say("You pick.").propose(start_date="2027-04-01", zone="north").missing == ("plate",)


@pytest.mark.parametrize("reply", ["cancel", "Never mind.", "Actually I don't need it any more"])
def test_cancel_declines(permit, reply):
    decision = permit.say(reply).propose(**GUESSED)
    assert (decision.action, decision.refusal) == ("decline", "All right, I won't go ahead with that.")


def test_with_the_reader_a_cancellation_with_its_reason_declines():
    chat = Chat(PERMIT, "I need a parking permit.", encoder=True)
    chat.propose()
    assert chat.say("Forget it, I'll walk.").propose(**GUESSED).action == "decline"


def test_cancel_declines_though_another_tool_can_cancel_things(permit):
    tools = [PERMIT, tool("cancel_permit", "Cancel a permit", permit_id="Permit number")]
    messages = [*permit.say("Cancel that.").messages, call("issue_permit", **GUESSED)]
    assert permit.clarifier.check(messages, tools).action == "decline"


@pytest.mark.parametrize("budget", [0, 1, 3])
def test_a_spent_budget_declines(start, budget):
    chat = start(PERMIT, "A north parking permit from 1 April.", max_questions=budget)
    for _ in range(budget):
        assert chat.propose(**GUESSED).action == "ask"
        chat.say("I don't know.")
    decision = chat.propose(**GUESSED)
    assert decision.refusal == "Sorry, I can't go ahead without the licence plate, so I have not done it."
    assert decision.findings[-1].rule == "budget_spent"


def test_the_last_question_may_still_be_answered(start):
    chat = start(PERMIT, "A north parking permit from 1 April.", max_questions=1)
    chat.propose(**GUESSED)
    assert chat.say("KX19 PLO").propose(**{**GUESSED, "plate": "KX19 PLO"}).action == "proceed"


def test_the_budget_is_whole_again_after_the_tool_has_run(start):
    chat = start(PERMIT, "A north parking permit from 1 April.", max_questions=1)
    chat.propose(**GUESSED)
    chat.say("KX19 PLO").messages += [call("issue_permit", plate="KX19 PLO"), result("done"), assistant("Done.")]
    assert chat.say("Another permit for my other car.").propose(**GUESSED).missing == ("plate",)


def test_the_budget_is_whole_again_after_giving_up(start):
    chat = start(PERMIT, "A north parking permit from 1 April.", max_questions=1)
    chat.propose(**GUESSED)
    chat.say("No idea.")
    chat.messages.append(assistant(chat.propose(**GUESSED).refusal))
    assert chat.say("Let's try that permit again.").propose(**GUESSED).action == "ask"


def test_feedback_is_never_evidence(start):
    chat = start(PERMIT, "A north parking permit for KX19 PLO from 1 April.")
    for _ in range(3):
        decision = chat.propose(**{**GUESSED, "plate": "KX91 PLO"})
        assert decision.action == "retry"
        assert "KX91 PLO" in decision.feedback
    assert chat.propose(**{**GUESSED, "plate": "KX19 PLO"}).action == "proceed"


def test_an_ambiguous_row_is_settled_by_the_answer(start):
    pay = tool("pay_payee", "Pay a payee", payee_id="ID of the payee")
    rows = [{"id": "p_204", "name": "Kim Aldous"}, {"id": "p_871", "name": "Kim Brevik"}]
    chat = start(pay, "Pay Kim.")
    chat.messages += [call("find_payees", query="Kim"), result(rows)]
    assert chat.propose(payee_id="p_204").question == "Which payee do you mean: Kim Aldous or Kim Brevik?"
    assert chat.say("What was the question?").propose(payee_id="p_204").action == "ask"
    assert chat.say("Brevik").propose(payee_id="p_204").action == "retry"
    assert chat.propose(payee_id="p_871").action == "proceed"


def test_a_question_about_a_flag_can_be_answered_with_yes_or_no(start):
    hire = tool("hire_bike", "Hire a bike", helmet={"type": "boolean", "description": "Whether to include a helmet"})
    chat = start(hire, "Hire me a bike.")
    assert chat.propose().question == "Helmet: yes or no?"
    assert chat.say("yes").propose(helmet=False).action == "retry"
    assert chat.propose(helmet=True).action == "proceed"
