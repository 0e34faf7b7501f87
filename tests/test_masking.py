"""The decision log keeps no secrets, and replays as if it did."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import Clarifier, Settings
from askfirst.journal.masking import mask
from tests.chat import assistant, call, calls, result, system, tool, user

CLARIFIER = Clarifier(Settings(encoder=False))
UNLOCK = tool("unlock", "Unlock the vault", key={"type": "string", "format": "password"})
SIGN_IN = tool("sign_in", "Sign in", password="The password")


def logged(messages, tools=None):
    """The masked record and decision as text, once it is shown that they replay alike."""
    record = {"messages": messages, "tools": tools}
    untouched, before = copy.deepcopy(record), CLARIFIER.check(messages, tools)
    masked, decision = mask(record, before.to_dict())
    after = CLARIFIER.check(masked["messages"], masked.get("tools"))
    assert (after.action, after.missing) == (before.action, before.missing)
    assert record == untouched
    return json.dumps([masked, decision], ensure_ascii=False)


def masked(*messages):
    return mask({"messages": list(messages)}, {})[0]["messages"]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("my password is hunter2", "hunter2"),
        ("Password: Tr0ub4dor&3", "ub4dor"),
        ("log me in as bob / S3cretPass!", "S3cretPass"),
        ("user bob pass xK9#mP2v", "mP2v"),
        ("Log in with password swordfish", "swordfish"),
        ("username alice, password sunshine.", "sunshine"),
        ("My password is correct horse battery staple", "battery"),
        ("my password is $uperS3cret", "uperS3cret"),
        ("my password is john.smith1", "smith1"),
        ("change my password from Autumn26x to Winter2027!", "Winter"),
        ("Mein Passwort ist Sommer2027", "Sommer"),
        ("我的密码是abc12345", "abc12345"),
        ("비밀번호는 abc12345입니다", "abc12345"),
        ("pay with 4111 1111 1111 1111", "4111 1111"),
        ("pay with 4111\u00a01111\u00a01111\u00a01111", "4111\u00a01111"),
        ("pay with 4111 \u2013 1111 \u2013 1111 \u2013 1111", "4111 \u2013 1111"),
        ("pay with 4111  1111  1111  1111", "4111  1111"),
        ("pay with 378282246310005", "37828224"),
        ("pay with 30569309025904", "30569309"),
        ("my card is 4532 1234 5678 9012", "1234 5678"),
        ("4111-1111-1111-1111, 12/29, 737", "737"),
        ("cvv 737", "737"),
        ("the three digits on the back are 737", "737"),
        ("the code you texted me is 482913", "482913"),
        ("my PIN is four eight two one", "four eight two"),
        ("my ssn is 078-05-1120", "078-05"),
        ("Authorization: Bearer opensesame", "opensesame"),
        ("send Bearer q8Zr71LmX", "q8Zr71"),
        ("use ghp_" + "a1B2" * 9, "a1B2a1"),
        ("use sk-proj-" + "a1B2" * 9, "a1B2a1"),
        ("postgres://app:p4ssw0rd@db/shop", "p4ssw0rd"),
        ("https://maps.example/a?key=q8Zr71LmXq8Zr71LmX&b=1", "q8Zr71"),
        ("DB_PASSWORD=swordfish", "swordfish"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA7x\n-----END RSA PRIVATE KEY-----", "MIIEow"),
    ],
)
def test_what_is_typed_before_any_call_is_masked(text, secret):
    assert secret not in masked(user(text))[0]["content"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [("What is your password?", "swordfish"), ("And the CVV?", "737"), ("I sent you a code. What is it?", "482913")],
)
def test_so_is_the_answer_to_a_question_for_one(question, answer):
    assert answer not in logged([user("Let me in"), assistant(question), user(answer)])


@pytest.mark.parametrize("element", ["<password>{}</password>", '<ws:ApiKey kind="text">\n  {}\n</ws:ApiKey>'])
def test_so_is_an_xml_element_that_is_named_like_a_secret(element):
    text = f"<user>marta</user>{element.format('swordfish')}<label>Password <b>required here</b></label>"
    shown = masked(user("Show it"), call("read"), result(text))[2]["content"]
    assert ("swordfish" in shown, "marta" in shown, "required here" in shown) == (False, True, True)


def test_so_is_what_looks_like_a_password_where_a_tool_takes_one():
    assert "Zq81xwPm" not in logged([user("Open the vault with Zq81xwPm")], [UNLOCK])
    assert "Zq81xwPm" in logged([user("Open the order Zq81xwPm")])


@pytest.mark.parametrize("said", ["Open it with swordfish", "Open it"])
@pytest.mark.parametrize(
    "proposal",
    [
        call("unlock", key="swordfish"),
        call("connect", credentials={"user": "bob", "value": "swordfish"}),
        call("connect", config={"auth": {"pass": "swordfish"}}),
        call("fetch", headers=[{"name": "X-Api-Key", "value": "swordfish"}]),
        call("fetch", headers={"Authorization": "Bearer swordfish"}),
        calls(("sign_in", '{"password": "swordfish')),
    ],
)
def test_a_secret_argument_is_masked_everywhere(said, proposal):
    tools = [UNLOCK, SIGN_IN, tool("connect", "Connect"), tool("fetch", "Fetch")]
    assert "swordfish" not in logged([user(said), proposal], tools)


def test_a_nested_card_keeps_only_its_last_four_digits():
    text = logged([user("Pay"), call("pay", card={"number": "4111111111119876", "code": "737"})])
    assert ("41111111" in text, "737" in text, "9876" in text) == (False, False, True)


def test_a_secret_from_a_result_or_the_system_prompt_is_masked():
    messages = [system("Use api_key=q8Zr71LmX"), user("Go"), call("start"), result({"access_token": "t0k3nV4lue"})]
    text = logged([*messages, call("finish", ticket="t0k3nV4lue")])
    assert ("q8Zr71" in text, "t0k3n" in text) == (False, False)


@pytest.mark.parametrize(
    "text",
    [
        "I forgot my password, and the password is not working",
        "Help me with password reset",
        "The zip code is 78260, and the order is 1234567890123456789",
        "password = os.environ['DB_PASSWORD']",
        "Mail ada_1815@example.org about the bearer of this letter",
        '{"next_page_token": "c2Vjb25k1", "max_tokens": 4096}',
    ],
)
def test_what_is_no_secret_stays(text):
    assert masked(user(text)) == [user(text)]


@pytest.mark.parametrize(
    ("said", "name", "value", "kept"),
    [
        ("Book 3 March 2027", "date", "2027-03-03", "3 March 2027"),
        ("Book 3 March", "date", "2027-03-03", "2027-03-03"),
        ("Book it for $2027", "amount", 2027, "$2027"),
        ("Book room A-2027", "room", "A-2027", "A-2027"),
    ],
)
def test_a_pin_does_not_rewrite_what_only_looks_like_it(said, name, value, kept):
    tools = [tool("book", "Book", pin="The PIN", **{name: {}})]
    text = logged([user(f"My PIN is 2027. {said}"), call("book", pin="2027", **{name: value})], tools)
    assert kept in text
    assert "PIN is 2027" not in text
    assert '"pin\\": \\"2027' not in text


def test_a_password_does_not_rewrite_an_option():
    tools = [tool("grant", "Grant", password="The password", level={"enum": ["admin", "guest"]})]
    text = logged([user("My password is admin. Make me admin"), call("grant", password="admin", level="admin")], tools)
    assert "Make me admin" in text
    assert "is admin" not in text


@pytest.mark.parametrize(("pattern", "secret"), [("^tok_[a-f]+$", "tok_deadbeef"), ("^[A-C]{3}[0-3]{4}$", "CAB3012")])
def test_a_stand_in_keeps_to_the_pattern(pattern, secret):
    tools = [tool("sign_in", "Sign in", password={"type": "string", "pattern": pattern})]
    assert secret not in logged([user(f"My password is {secret}"), call("sign_in", password=secret)], tools)


@pytest.mark.parametrize(
    "passed", ["Tr0ub4dor", "tr0ub4dor", "Tr0ub4odr", "Tr0ub4", "Zebra77", "<password>", "new_password"]
)
def test_a_value_that_was_right_or_wrong_stays_so(passed):
    assert "ub4" not in logged([user("My password is Tr0ub4dor"), call("sign_in", password=passed)], [SIGN_IN])


@given(st.integers(1000, 9999))
def test_a_stand_in_says_nothing_of_the_value(pin):
    assert masked(user(f"My PIN is {pin}"), call("pay", pin=pin)) == masked(
        user("My PIN is 4821"), call("pay", pin=4821)
    )


@given(st.text(min_size=3), st.text())
def test_any_secret_leaves_the_arguments_json_of_the_same_shape(secret, other):
    _, proposal = masked(user(f"{other} password is {secret}"), call("sign_in", password=secret, note=other))
    arguments = json.loads(proposal["tool_calls"][0]["function"]["arguments"])
    assert {name: type(value) for name, value in arguments.items()} == {"password": str, "note": str}
