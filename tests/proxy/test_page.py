"""The page, in headless Chromium, against the real server."""

import json
import re
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from askfirst import Decision
from tests.chat import call, tool, user
from tests.proxy.browsing import MARKUP, chromium, watched
from tests.proxy.permit import COMPLETE, INVENTED, QUESTION, RIGHT, TOOLS, TRANSPOSED, VAGUE
from tests.proxy.serving import serving
from tests.proxy.upstream import Raw, Say
from tests.review.logs import NOT_CHECKED, logged

EXAMPLES = json.loads(files("askfirst.proxy").joinpath("page/examples.json").read_text(encoding="utf-8"))
KEY = "page-test-access-key"
LONG_ID = 1234567890123456789


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    with watched(browser) as open_page:

        def visit(server):
            page = open_page(server.root)
            expect(page.locator("#examples button")).to_have_count(len(EXAMPLES))
            return page

        yield visit


@pytest.fixture
def page(visit, proxy):
    return settled(visit(proxy))


@pytest.fixture
def chat(page, upstream):
    upstream.script = [Raw(b'{"data": [{"id": "scripted"}]}')]
    page.get_by_role("tab", name="Chat").click()
    expect(page.get_by_label("Model", exact=True)).to_have_value("scripted")
    page.get_by_text("System prompt and tools").click()
    page.get_by_label("Tools as JSON").fill(json.dumps(TOOLS))
    return page


def settled(page):
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")
    return page


def paste(page, text):
    if not page.locator("#source").is_visible():
        page.get_by_text("Paste or edit a conversation").click()
    page.get_by_label("Conversation as JSON").fill(text if isinstance(text, str) else json.dumps(text))
    page.get_by_role("button", name="Check conversation").click()
    settled(page)


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def tab_to(page, selector):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def renewal(text):
    return {"messages": [user(text), call("renew_permit", plate="KL-4821", months=6)], "tools": TOOLS}


def test_examples_give_their_decisions_and_fit_a_phone(page):
    assert {example["action"] for example in EXAMPLES} == {"proceed", "retry", "ask", "decline"}
    page.set_viewport_size({"width": 360, "height": 740})
    for example in EXAMPLES:
        page.get_by_role("button", name=example["title"]).click()
        assert settled(page).locator(".verdict").get_attribute("data-action") == example["action"], example["title"]
        assert page.locator("#transcript mark").count() > 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_highlights_cover_the_evidence_after_emoji_and_light_up_with_their_argument(page):
    text = "🚗👨‍👩‍👧 Renew the permit for KL-4821 🎉 for 6 months."
    paste(page, renewal(text))
    assert page.locator("#transcript .text").text_content() == text
    expect(page.locator("mark")).to_have_text(["KL-4821", re.compile("^6( months)?$")])
    page.locator("[data-path=plate]").hover()
    expect(page.locator("mark.lit")).to_have_text(["KL-4821"])
    assert page.locator("mark.lit").get_attribute("data-badge") == page.locator(".lit .number").text_content()
    page.locator("mark").last.hover()
    expect(page.locator(".finding.lit")).to_have_attribute("data-path", "months")


def test_the_right_one_of_two_results_in_one_message_is_highlighted(page):
    lookups = [{"type": "tool_use", "id": name, "name": "list_permits", "input": {}} for name in "ab"]
    results = [
        {"type": "tool_result", "tool_use_id": "a", "content": '{"plate": "KL-4821"}'},
        {"type": "tool_result", "tool_use_id": "b", "content": '{"notes": "none so far"}'},
    ]
    proposal = {"type": "tool_use", "id": "c", "name": "renew_permit", "input": {"plate": "KL-4821", "months": 6}}
    turns = [("assistant", lookups), ("user", results), ("assistant", [proposal])]
    paste(page, {"messages": [*VAGUE, *({"role": r, "content": c} for r, c in turns)], "tools": TOOLS})
    expect(page.locator("[data-role=tool] mark")).to_have_text(["KL-4821"])


def test_markup_in_a_conversation_stays_text(page):
    messages = [user(f"Post this note: {MARKUP}"), call(MARKUP, **{"note": MARKUP, MARKUP: 1})]
    paste(page, {"messages": messages, "tools": [tool(MARKUP, "Post a note", note="The note")]})
    for place in ("#transcript .text", ".call b", ".call .pair >> nth=0", "#findings h4", "[data-path=note] .value"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.locator("main img, main u").count() == 0


def test_bad_input_gives_a_clear_message_and_no_stale_decision(page):
    for text, message in [('{"messages": [}', "Line 1: not valid JSON"), (" ", "Paste a conversation first.")]:
        paste(page, text)
        expect(page.locator("#check-error")).to_contain_text(message)
        expect(page.locator(".verdict")).to_be_hidden()
    paste(page, renewal(COMPLETE[0]["content"]))
    expect(page.locator("#check-error")).to_be_empty()


def test_each_of_several_records_can_be_seen(page):
    paste(page, "\n".join(json.dumps(renewal(messages[0]["content"])) for messages in (COMPLETE, VAGUE)))
    expect(page.locator(".verdict")).to_have_attribute("data-action", "proceed")
    page.get_by_role("combobox", name="Record").select_option(label="Line 2: ask")
    expect(page.locator(".verdict")).to_contain_text(QUESTION)


def test_a_line_of_the_log_shows_its_own_decision_and_one_not_checked_is_no_stop(page):
    passed = logged(renewal(VAGUE[0]["content"]), Decision(action="proceed"))
    paste(page, "\n".join(map(json.dumps, (logged({"messages": [user("Book it.")]}, NOT_CHECKED), passed))))
    expect(page.locator("#record option")).to_have_text(["Line 1: not checked", "Line 2: proceed"])
    expect(page.locator(".verdict")).to_have_attribute("data-action", "unchecked")
    expect(page.locator(".today")).to_have_count(0)
    page.get_by_role("combobox", name="Record").select_option(index=1)
    expect(page.locator(".today")).to_contain_text(f"Ask. {QUESTION}")


def test_a_bad_line_costs_only_itself(page):
    line = json.dumps(renewal(VAGUE[0]["content"]))
    paste(page, f'{line}\n{{"messages": 3}}\n{line}')
    expect(page.locator("#record option")).to_have_text(["Line 1: ask", "Line 3: ask"])
    expect(page.locator("#check-error")).to_contain_text("Line 2")
    expect(page.locator(".verdict")).to_be_visible()


def test_long_ids_keep_their_digits_and_a_password_shows_nowhere(page):
    words = user(f"My password is Tr0ub4dor-horse and my account is {LONG_ID}.")
    record = {"id": LONG_ID, "messages": [words, call("sign_in", account=[LONG_ID], password="Tr0ub4dor-horse")]}
    paste(page, f"{json.dumps(record)}\n" * 2)
    expect(page.locator(".call code")).to_have_text(f'sign_in(account=[{LONG_ID}], password="{"•" * 15}")')
    expect(page.locator("#record option").first).to_contain_text(str(LONG_ID))
    expect(page.locator("mark").last).to_have_text(str(LONG_ID))
    assert "Tr0ub4dor" not in page.locator("#result").inner_html()


def test_an_example_leaves_pasted_text_alone(page):
    paste(page, text := json.dumps(renewal(COMPLETE[0]["content"])))
    page.get_by_role("button", name=EXAMPLES[-1]["title"]).click()
    expect(page.locator(".verdict")).to_have_attribute("data-action", EXAMPLES[-1]["action"])
    expect(page.locator("#source")).to_have_value(text)


def test_the_keyboard_is_enough(page, upstream):
    keys = page.keyboard
    tab_to(page, "#examples button:nth-child(2)")
    keys.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Proceed")
    tab_to(page, "#editor summary")
    keys.press("Enter")
    tab_to(page, "#source")
    keys.press("ControlOrMeta+a")
    keys.insert_text(json.dumps(renewal(COMPLETE[0]["content"])))
    keys.press("Control+Enter")
    tab_to(settled(page), "[data-path=plate] .quote")
    expect(page.locator("mark.lit")).to_have_text(["KL-4821"])
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")

    upstream.script = [Raw(b'{"data": [{"id": "scripted"}]}'), Say("Hello there.")]
    tab_to(page, "#check-tab")
    keys.press("ArrowRight")
    expect(page.locator("#model")).to_have_value("scripted")
    tab_to(page, "#message")
    keys.type("Hi\n")
    expect(page.get_by_role("status")).to_have_text("Hello there.")
    expect(page.locator("#message")).to_be_focused()


def test_with_no_upstream_check_works_behind_its_key_and_chat_says_how_to_start(visit):
    with serving("--no-encoder", ASKFIRST_ACCESS_KEY=KEY) as server:
        page = visit(server)
        page.get_by_role("button", name="Use key").click()
        expect(page.locator("#check-error")).to_contain_text("access key is missing or wrong")
        page.get_by_label("Access key").fill(KEY)
        page.keyboard.press("Enter")
        expect(page.locator(".verdict")).to_have_attribute("data-action", EXAMPLES[0]["action"])
        page.get_by_role("tab", name="Chat").click()
        expect(page.locator("#chat").get_by_text("askfirst serve --upstream")).to_be_visible()
        expect(page.locator("#message")).to_be_hidden()


def test_a_slot_fills_in_a_live_chat(chat, upstream):
    upstream.script = [Say(calls=[INVENTED]), Say(calls=[TRANSPOSED]), Say(calls=[RIGHT]), Say("It is renewed.")]
    plate = chat.locator("#slots [data-path=plate]")
    chat.get_by_label("API key").fill("sk-typed")
    say(chat, VAGUE[0]["content"])
    expect(plate).to_have_attribute("data-state", "unfilled")
    expect(chat.locator("#log")).to_contain_text(QUESTION)

    say(chat, "It's KL-4821.")
    expect(plate).to_have_attribute("data-state", "filled")
    expect(plate).to_contain_text("unfilled → conflict → filled")
    expect(chat.locator(".attempt .tag")).to_have_text(["Call withheld", "Hidden retry", "Call let through"])
    plate.hover()
    expect(chat.locator("#log mark.lit")).to_have_text(["KL-4821"])

    expect(chat.get_by_label("Result of renew_permit")).to_be_focused()
    chat.keyboard.type("ok\n")
    expect(chat.locator("#log .message").last).to_contain_text("It is renewed.")
    *_, proposal, result = upstream.seen[-1].json["messages"]
    assert result == {"role": "tool", "tool_call_id": proposal["tool_calls"][0]["id"], "content": "ok"}
    assert upstream.seen[-1].headers["authorization"] == "Bearer sk-typed"
    assert chat.evaluate("[localStorage.length, sessionStorage.length, document.cookie]") == [0, 0, ""]

    chat.get_by_role("button", name="New chat").click()
    expect(chat.locator("#log .message, #slots .finding")).to_have_count(0)


def test_a_failed_turn_can_be_sent_again_and_markup_from_the_model_stays_text(chat, upstream):
    upstream.script = [Raw(json.dumps({"error": {"message": MARKUP}}).encode(), status=429), Say(MARKUP)]
    say(chat, "Hello")
    expect(chat.locator("#chat-error")).to_have_text(MARKUP)
    expect(chat.locator("#message")).to_have_value("Hello")
    chat.keyboard.press("Enter")
    expect(chat.locator("#log .text")).to_have_text(["Hello", MARKUP])
    assert chat.locator("main img, main u").count() == 0

    chat.get_by_label("Tools as JSON").fill("[{")
    say(chat, "Again")
    expect(chat.locator("#chat-error")).to_contain_text("The tools are not valid JSON")
    expect(chat.get_by_label("Tools as JSON")).to_be_focused()


def test_an_upstreams_error_keeps_its_message_in_any_shape(chat, upstream):
    shapes = [
        '{"detail": "%s"}',
        '{"detail": [{"loc": ["body"], "msg": "%s"}]}',
        '{"object": "error", "message": "%s"}',
        '[{"error": {"code": 400, "message": "%s"}}]',
        '{"errors": [{"message": "%s"}]}',
        '{"unheard_of": "%s"}',
        "<html><title>%s</title></html>",
        "%s",
    ]
    for number, shape in enumerate(shapes):
        upstream.script = [Raw((shape % f"Cause {number}").encode(), status=400)]
        say(chat, "Hello")
        expect(chat.locator("#chat-error")).to_contain_text(f"Cause {number}")


def test_a_model_that_runs_out_of_retries_leaves_its_slot_in_conflict(chat, upstream):
    upstream.script = [Say(calls=[TRANSPOSED])] * 3
    say(chat, COMPLETE[0]["content"])
    expect(chat.locator(".attempt .tag")).to_have_text(["Hidden retry", "Hidden retry", "No retries left"])
    expect(chat.locator("#slots [data-path=plate]")).to_have_attribute("data-state", "conflict")
    expect(chat.locator("#results")).to_be_hidden()
