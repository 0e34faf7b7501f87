"""The page, in headless Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from askfirst.cli import main
from tests.chat import user
from tests.evals.cases import BAD, GOOD, RIGHT, labelled
from tests.proxy.test_page import MARKUP, browser  # noqa: F401


@pytest.fixture
def records(run, data):
    name = data(GOOD, BAD, labelled(user(f"Renew KL-4821. {MARKUP}"), RIGHT, "decline", id=MARKUP, models=[MARKUP]))
    runs = [run("calls", "--data", name, "--policy", policy) for policy in ("schema", "grounded")]
    return [each["records"] for each in (*runs, run("clarifymt", "--limit", 40))]


def test_the_page_compares_runs_loads_nothing_and_shows_text_as_text(records, browser, capsys):  # noqa: F811
    assert main(["report", *records]) == 0
    assert "bad_stopped +50.0" in capsys.readouterr().out
    page, requested = browser.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(Path("report.html").resolve().as_uri())
    calls, talk = page.locator("section").all()

    rows = calls.locator("table").first.locator("tr")
    expect(rows).to_contain_text(["good stopped", "schema", "grounded", "always-ask", "never-ask"])
    expect(rows.nth(2).locator("td").nth(1)).to_contain_text("50.0")
    expect(calls.locator("figcaption")).to_have_text(["Trade-off", "Calibration"])
    expect(talk.locator("figcaption").last).to_have_text("Accuracy by turn")
    expect(talk.get_by_role("columnheader", name="off-focus")).to_be_visible()

    calls.get_by_text("grounded with no encoder: 1 of 3").click()
    expect(calls.locator("dd.user:visible")).to_have_text(f"Renew KL-4821. {MARKUP}")
    assert (page.locator("img, u, script").count(), len(requested)) == (0, 1)
    page.close()


def test_the_report_never_overwrites_a_run(run, data, capsys):
    record = run("calls", "--data", data(GOOD))["records"]
    assert main(["report", "askfirst-runs", "-o", record]) == 2
    assert "one of the runs" in capsys.readouterr().err


def test_the_table_in_the_terminal_has_the_baselines_and_no_control_codes(data, capsys):
    assert main(["eval", "calls", "--no-encoder", "--data", data(GOOD | {"models": ["\x1b[2J"]}, BAD)]) == 0
    printed = capsys.readouterr().out
    assert printed.splitlines()[2].split()[-4:] == ["95%", "interval", "always-ask", "never-ask"]
    assert "\x1b" not in printed
