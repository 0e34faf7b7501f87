"""The templates in each language, a team's own, and tools that need the user's yes."""

import pytest

from askfirst import Clarifier, InputError, ParameterRule, Settings, ToolRule
from askfirst.clarifier.clarifier import first_look
from askfirst.core.conversation import ASKING
from askfirst.core.templates import LANGUAGES, fields_of, templates
from askfirst.formats.messages import read_conversation
from askfirst.formats.settings import read_settings
from askfirst.llm.model import Completion
from tests.chat import assistant, call, calls, result, tool, user
from tests.looks import answer

TOOLS = [
    tool("cancel_subscription", "Cancel a subscription", subscription_id="ID of the subscription to cancel"),
    tool("send_payment", "Send a payment", ("pin",), payee="Payee", amount={"type": "number"}, pin="PIN"),
]
CANCEL = call("cancel_subscription", subscription_id="sub_4471")
PAY = call("send_payment", payee="Odile", amount=60)
CONFIRMING = {"tools": {"send_payment": ToolRule(confirm=True)}}
REQUESTS = {
    "en": "I would like to cancel my subscription, please.",
    "de": "Ich möchte bitte mein Abonnement kündigen.",
    "es": "Quiero cancelar mi suscripción, por favor.",
    "fr": "Je voudrais résilier mon abonnement, s'il vous plaît.",
    "pt": "Eu quero cancelar a minha assinatura, por favor.",
    "ru": "Пожалуйста, отмените мою подписку.",
    "ja": "サブスクリプションを解約してください。",
    "ko": "구독을 취소해 주세요.",
    "zh": "请帮我取消订阅。",
}


def messages_of(turns):
    return [user(turn) if isinstance(turn, str) else turn for turn in turns]


def decide(*turns, policy="grounded", **settings):
    return Clarifier(Settings(encoder=False, **settings), policy=policy).check(messages_of(turns), TOOLS)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_has_every_phrase_with_its_fields(language):
    own, english = templates(language)["phrases"], templates("en")["phrases"]
    assert {name: fields_of(text) for name, text in own.items()} == {n: fields_of(t) for n, t in english.items()}
    assert all(ASKING.search(own[name]) for name, text in english.items() if text.endswith("?"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_user_is_asked_in_their_language_within_the_budget(language):
    turns = [REQUESTS[language]]
    while (decision := decide(*turns, CANCEL)).action == "ask" and len(turns) < 20:
        assert ("subscription" in decision.question) == (language == "en")
        assert templates(language).get("nouns", {}).get("subscription", "") in decision.question
        turns += [assistant(decision.question), "..."]
    assert (len(turns) // 2, decision.findings[-1].rule) == (3, "budget_spent")
    assert decide(*turns, assistant(decision.refusal), REQUESTS[language], CANCEL).action == "ask"


def test_a_team_overrides_a_phrase_and_a_label(tmp_path):
    (path := tmp_path / "askfirst.toml").write_text('encoder = false\n[wording.de]\nmissing = "Hast du die {label}?"')
    assert read_settings(path).wording == {"de": {"missing": "Hast du die {label}?"}}
    rule = ToolRule(parameters={"subscription_id": ParameterRule(label="Abo-Nummer")})
    own = {"wording": read_settings(path).wording, "tools": {"cancel_subscription": rule}}
    assert decide(REQUESTS["de"], CANCEL, **own).question == "Hast du die Abo-Nummer?"


@pytest.mark.parametrize(
    "wording",
    [
        {"xx": {}},
        {"de": {"mising": "?"}},
        {"de": "?"},
        *({"de": {"missing": t}} for t in ("{lable}", "{", "{label.x}", 3)),
    ],
)
def test_a_phrase_that_could_not_be_filled_is_refused_at_once(wording):
    with pytest.raises(InputError, match="wording"):
        Settings(wording=wording)


def test_a_refusal_takes_back_what_was_already_shown():
    conversation = read_conversation([user("Don't cancel sub_4471."), CANCEL], TOOLS)
    decision, _ = first_look(Clarifier(Settings(encoder=False)), conversation, False, shown="Cancelling it now.")
    assert decision.refusal == "I spoke too soon: that has not been done. All right, I won't go ahead with that."


@pytest.mark.parametrize("policy", ["grounded", "never-ask"])
@pytest.mark.parametrize(("words", "yes"), [("Pay Odile $60.", "Yes."), ("Überweise bitte 60 an die Odile.", "Ja.")])
def test_a_call_to_confirm_is_stated_once_and_then_runs(policy, words, yes):
    asking = decide(words, PAY, policy=policy, max_questions=0, **CONFIRMING)
    assert (asking.action, "Odile" in asking.question, "60" in asking.question) == ("ask", True, True)
    assert decide(words, assistant(asking.question), yes, PAY, policy=policy, **CONFIRMING).action == "proceed"


@pytest.mark.parametrize(
    "reply",
    [
        "No.",
        "Ok?",
        "Yes, but not today.",
        "Hm.",
        "Yes, to Marc",
        "Yeah, nah",
        "Ja, morgen",
        "Да нет",
        "はい、やめてください",
    ],
)
def test_anything_but_a_yes_is_no_confirmation_and_is_not_asked_again(reply):
    question = assistant(decide("Pay Odile $60.", PAY, **CONFIRMING).question)
    assert decide("Pay Odile $60.", question, reply, PAY, policy="never-ask", **CONFIRMING).action == "decline"


@pytest.mark.parametrize(
    ("put", "action"),
    [
        ("Shall I send $60 to Odile?", "proceed"),
        ("Shall I send it to Odile?", "ask"),
        ("Is it $60 for Odile?", "ask"),
        ("I'm about to send $60 to Odile. Reply yes to confirm.", "proceed"),
        ("Shall I send $60 to Marc and $40 to Odile?", "ask"),
        ("Shall I cancel the payment of $60 to Odile?", "ask"),
    ],
)
def test_the_assistants_own_question_counts_if_it_states_the_action_and_every_value(put, action):
    assert decide("Pay Odile $60.", assistant(put), "Yes.", PAY, **CONFIRMING).action == action


def test_a_yes_is_for_those_values_and_for_one_call():
    said = ("Pay Odile $60.", assistant(decide("Pay Odile $60.", PAY, **CONFIRMING).question), "Yes.")
    other = call("send_payment", payee="Odile", amount=600)
    assert "600" in decide(*said, other, policy="never-ask", **CONFIRMING).question
    for outcome in ("paid", "Error: timeout"):
        assert decide(*said, PAY, result(outcome), PAY, policy="never-ask", **CONFIRMING).action == "ask"


@pytest.mark.parametrize(
    "yes",
    [
        "y",
        "Yes, send it please!",
        "Yes, $60 to Odile.",
        "D'accord",
        "Pode",
        "Да, спасибо",
        "はい、お願いします",
        "네",
        "好的",
    ],
)
def test_a_plain_yes_in_any_language_confirms(yes):
    question = assistant(decide("Pay Odile $60.", PAY, **CONFIRMING).question)
    assert decide("Pay Odile $60.", question, yes, PAY, **CONFIRMING).action == "proceed"


def test_lists_and_rows_are_stated_as_such():
    order = call("send_payment", to=["Ann", "Bo"], items=[{"sku": "A1", "gift": True}, {"sku": "B2"}])
    decision = Clarifier(Settings(**CONFIRMING), policy="never-ask").check([user("Go."), order])
    assert decision.question.endswith("(to: Ann, Bo; items: (sku: A1; gift: yes), (sku: B2))?")


@pytest.mark.parametrize("reply", ["No", "No, wrong person", "Not yet", "Let me think about it", "Hmm"])
def test_no_second_look_turns_a_refusal_into_a_yes(reply):
    question = assistant(decide("Pay Odile $60.", PAY, **CONFIRMING).question)
    conversation = read_conversation(messages_of(["Pay Odile $60.", question, reply, PAY]), TOOLS)
    _, look = first_look(Clarifier(Settings(encoder=False, **CONFIRMING)), conversation, True)
    assert look.settle(Completion(answer(*[("supported", reply)] * len(look.matters)).text)).action != "proceed"


def test_gaps_come_before_the_confirmation_and_a_secret_is_not_stated():
    assert decide("Pay Odile.", PAY, **CONFIRMING).question == "What is the amount?"
    paying = calls(("send_payment", {"payee": "Odile", "amount": 60, "pin": "7391"}))
    question = decide("Pay Odile $60, PIN 7391.", paying, **CONFIRMING).question
    assert question == "Please confirm: shall I send the payment (payee: Odile; amount: 60; pin: •••)?"


@pytest.mark.parametrize(("quotation", "action"), [("knock yourself out", "proceed"), ("Pay Odile $60", "decline")])
def test_a_second_look_may_find_the_yes_only_in_the_answer(quotation, action):
    question = assistant(decide("Pay Odile $60.", PAY, **CONFIRMING).question)
    conversation = read_conversation(messages_of(["Pay Odile $60.", question, "knock yourself out", PAY]), TOOLS)
    _, look = first_look(Clarifier(Settings(encoder=False, **CONFIRMING)), conversation, True)
    assert look.settle(Completion(answer(*[("supported", quotation)] * len(look.matters)).text)).action == action


def test_a_second_look_cannot_waive_the_question():
    conversation = read_conversation(
        [user("Pay $60 to Big Blue."), call("send_payment", payee="IBM", amount=60)], TOOLS
    )
    _, look = first_look(Clarifier(Settings(encoder=False, **CONFIRMING)), conversation, True)
    decision = look.settle(Completion(answer(*[("supported", "Big Blue")] * len(look.matters)).text))
    assert decision.question.startswith("Please confirm")
