"""The Review view, in headless Chromium, against `askfirst review` and against the proxy."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx2
import pytest
from playwright.sync_api import expect

from askfirst import Decision, Finding
from askfirst.formats.marks import Marks
from tests.chat import assistant, call, tool, user
from tests.proxy.browsing import MARKUP, chromium, watched
from tests.proxy.serving import serving
from tests.review.logs import CHECKER, NOT_CHECKED, good, invented_ticket, logged, talk, usual_zone, write

KEY = "review-test-access-key"
LONG_ID = 1234567890123456789


def records():
    sign_in = tool("sign_in", "Sign in", account={"type": "integer"}, key={"type": "string", "format": "password"})
    chatter = [turn for n in range(6) for turn in (assistant(f"Note {n}."), user(f"Fine, {n}."))]
    words = user(f"Sign me in with Tr0ub4dor-horse {MARKUP}")
    secret = {
        "messages": [words, *chatter, call("sign_in", account=LONG_ID, key="Tr0ub4dor-horse")],
        "tools": [sign_in],
    }
    swapped = talk("Pay fine TK-48213.", "pay_fine", ticket="TK-48231")
    invented = Finding(call=0, tool="sign_in", path="account", action="ask", rule="unsupported", value=str(LONG_ID))
    return [
        *map(logged, (usual_zone(1), invented_ticket(1), usual_zone(2), swapped, good(1))),
        logged(secret | {"id": LONG_ID}, Decision(action="ask", findings=(invented,))),
        logged(good(2), CHECKER.check(**usual_zone(2))),
        logged({"messages": [user("Book it.")]}, NOT_CHECKED),
        "{half a line",
    ]


@contextmanager
def reviewing(log):
    """Gives the root and the fragment of the address that the command prints."""
    command = [sys.executable, "-m", "askfirst", "review", log.name, "--no-browser", "--no-encoder"]
    with subprocess.Popen(command, cwd=log.parent, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"(http://\S+)/(#\S+)", process.stderr.readline()).groups()
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return write(tmp_path_factory.mktemp("review") / "log.jsonl", records())


@pytest.fixture(scope="module")
def address(log):
    with reviewing(log) as address:
        yield address


@pytest.fixture
def visit(browser, log):
    Marks(log).path.unlink(missing_ok=True)
    with watched(browser) as visit:
        yield visit


@pytest.fixture
def page(visit, address):
    page = visit(*address)
    expect(page.locator("#stop-place")).to_contain_text("Line 1 ")
    expect(page.locator("#working")).to_be_hidden()
    return page


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_stop_is_shown_with_the_words_the_call_and_the_evidence(page):
    expect(page.locator("#tally > *")).to_have_text(["8 calls", "6 stopped (75.0%)", "1 not checked"])
    expect(page.locator("#stop-messages")).to_contain_text("Renew the permit for MP-7301")
    expect(page.locator("#stop-messages mark")).to_have_text(["MP-7301"])
    expect(page.locator("#stop-calls code")).to_have_text('renew_permit(plate="MP-7301", zone="QX-58")')
    expect(page.locator("#stop-findings .finding").first).to_have_attribute("data-path", "zone")
    expect(page.locator("#stop .today")).to_have_count(0)
    page.get_by_text("1 record could not be read").click()
    expect(page.locator("#faults li")).to_contain_text("log.jsonl:9")
    page.locator(".row").last.click()
    expect(page.locator("#stop .verdict")).to_have_attribute("data-action", "ask")
    expect(page.locator("#stop .today")).to_contain_text("Today's decision differs: Proceed")


def test_one_key_marks_and_moves_on_and_the_marks_outlast_the_page(page, log):
    press(page, "wrwu")
    expect(page.locator("#stop-place")).to_contain_text("Line 3 ")
    press(page, "jr")
    expect(page.locator("#marks .count")).to_have_text(["3", "2", "1", "6"])
    assert list(Marks(log).read().values()) == ["wrong", "right", "right"]
    page.reload()
    expect(page.locator(".row .place")).to_have_text(["line 3", "line 6", "line 7"])
    press(page, "rrr")
    expect(page.locator("#end")).to_contain_text("Every stop is marked")


def test_filters_narrow_the_list_and_each_others_counts(page):
    page.get_by_label("Tool", exact=True).select_option("pay_fine")
    expect(page.locator("#by-action option")).to_have_text(["All actions", "Ask (1)", "Retry (1)"])
    page.get_by_label("Rule", exact=True).select_option("mistyped")
    expect(page.locator(".row .place")).to_have_text(["line 4"])
    press(page, "w")
    expect(page.locator("#end")).to_contain_text("5 stops still to review")


def test_digits_and_markup_stay_as_they_are_and_a_password_stays_hidden_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_role("button", name="sign_in").click()
    expect(page.locator("#stop-calls")).to_contain_text(f"account={LONG_ID}")
    expect(page.locator("#stop-place")).to_contain_text(str(LONG_ID))
    expect(page.locator("#stop-messages")).to_contain_text(MARKUP)
    page.get_by_role("button", name="more messages").first.click()
    expect(page.locator("#stop-messages")).to_contain_text("Note 2.")
    assert "Tr0ub4dor" not in page.content()
    assert page.locator("main img, main u").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.get_by_role("button", name="Wrong to stop")).to_be_in_viewport()
    page.get_by_role("button", name="Wrong to stop").click()
    expect(page.locator("#marked")).to_have_text("1 of 6 marked")


def test_a_mark_that_cannot_be_saved_says_so_and_stays_on_its_stop(page, log):
    Marks(log).path.mkdir()
    try:
        press(page, "r")
        expect(page.locator("#judging-error")).to_contain_text("cannot save the mark")
        expect(page.locator("#stop-place")).to_contain_text("Line 1 ")
    finally:
        Marks(log).path.rmdir()


def test_another_programs_log_is_judged_and_settings_are_shown_before_they_are_written(visit, tmp_path):
    log, settings = write(tmp_path / "log.jsonl", map(usual_zone, range(130))), tmp_path / "askfirst.toml"
    with reviewing(log) as address:
        page = visit(*address)
        expect(page.locator("#stop-place")).to_contain_text("judged for this review")
        press(page, "w")
        expect(page.locator("#marked")).to_have_text("1 of 130 marked")
        page.get_by_role("button", name="Show more").click()
        page.get_by_role("button", name="Propose settings").click()
        expect(page.get_by_label("Let the model choose zone for renew_permit")).to_be_checked()
        expect(page.locator("[data-group=open] td")).to_have_text(["129", "129", "0"])
        expect(page.locator("#diff")).to_contain_text('source = "free"')
        press(page, "w")
        assert not settings.exists()
        page.get_by_role("button", name="Write settings").click()
        expect(page.locator("#tuning-status")).to_contain_text("Written to askfirst.toml")
        page.keyboard.press("Escape")
        expect(page.locator("#stop .today")).to_contain_text("Proceed")
    assert settings.read_text() == 'version = 1\n\n[tools.renew_permit.parameters.zone]\nsource = "free"\n'
    assert len(Marks(log).read()) == 1


@pytest.mark.parametrize("name", ["overview", "stop", "mark", "reread", "proposals", "preview", "write"])
def test_the_local_page_answers_only_with_its_key_and_not_to_other_websites(address, name):
    url, key = f"{address[0]}/review/{name}", {"x-askfirst-key": address[1].removeprefix("#key=")}
    assert httpx2.post(url, json={}).status_code == 401
    assert httpx2.post(url, json={}, headers={"host": "other.example"}).status_code == 401
    assert httpx2.post(url, json={}, headers=key | {"origin": "https://other.example"}).status_code == 403
    assert httpx2.post(url, json={}, headers=key | {"sec-fetch-site": "same-site"}).status_code == 403
    if name not in ("reread", "proposals"):
        assert httpx2.post(url, content="[", headers=key).status_code == 400


def test_the_proxy_shows_its_own_log_behind_its_key(visit, tmp_path):
    log = write(tmp_path / "log.jsonl", [logged(usual_zone(1))])
    with serving("--log", log, "--no-encoder", ASKFIRST_ACCESS_KEY=KEY) as server:
        page = visit(server.root, "#/review")
        page.get_by_label("Key to the log").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#review-error")).to_contain_text("access key is missing or wrong")
        page.get_by_label("Key to the log").fill(KEY)
        page.keyboard.press("Enter")
        expect(page.locator("#stop-calls")).to_contain_text("MP-7301")
        write(log, [logged(usual_zone(1)), logged(usual_zone(2))])
        press(page, "w")
        page.get_by_role("button", name="Read it again").click()
        expect(page.locator("#stop-calls")).to_contain_text("MP-7302")
        page.get_by_role("button", name="Propose settings").click()
        expect(page.locator("#diff")).to_contain_text("[tools.renew_permit.parameters.zone]")
        expect(page.locator("#write")).to_be_hidden()
    assert list(Marks(log).read().values()) == ["wrong"]
    assert len(log.read_text().splitlines()) == 2  # a replay is not logged


def test_a_proxy_with_no_key_shows_its_log_to_nobody(visit, log):
    with serving("--log", write(log.with_name("other"), records()), "--no-encoder") as server:
        expect(visit(server.root, "#/review").get_by_text("Review needs a log and a key")).to_be_visible()
        assert httpx2.post(f"{server.root}/review/overview", json={}).status_code == 403
