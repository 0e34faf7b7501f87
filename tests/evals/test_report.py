"""The page, in headless Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from askfirst.cli import main
from askfirst.evals.report.mistakes import Mistake, mistakes
from askfirst.evals.report.terms import term
from askfirst.evals.run import read_run
from askfirst.evals.summary import Figure, summarise
from tests.chat import user
from tests.evals.cases import BAD, COMPLETE, GOOD, INVENTED, PERMIT, RIGHT, VAGUE, labelled
from tests.evals.test_benchmarks import TURNS, WHEN2CALL
from tests.evals.test_dialogue import EXAMPLES
from tests.evals.test_games import by_vagueness, shop, step, write_games  # noqa: F401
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


@pytest.fixture
def page(run, data, browser):  # noqa: F811
    """Two runs. The second stops twelve bad calls that the first misses, and one good call."""
    needless = labelled(VAGUE, INVENTED, "proceed", id="needless")
    missed = labelled(COMPLETE, RIGHT, "stop", id="missed")
    bad = (BAD | {"models": [f"a-model-with-a-long-name-{number}"]} for number in range(12))
    name = data(GOOD, GOOD, GOOD, needless, missed, *bad)
    records = [run("calls", "--data", name, "--policy", policy)["records"] for policy in ("schema", "grounded")]
    assert main(["report", *records]) == 0
    with browser.new_page() as page:
        page.goto(Path("report.html").resolve().as_uri())
        yield page


def test_each_figure_is_defined_and_says_which_way_is_better(page):
    heads = page.locator("table").first.get_by_role("columnheader")
    expect(heads).to_contain_text(["good stopped↓ lower is better", "bad stopped↑ higher is better"])
    names = [head.split("\n")[0] for head in heads.all_inner_texts() if head]
    expect(page.locator(".terms").first.locator("dt:visible")).to_have_text(names)
    change = page.locator("table").nth(1).locator("td")
    expect(change.nth(0)).not_to_contain_text("worse")  # one case more may be chance
    expect(change.nth(1)).to_contain_text("better +92.3")


def test_needless_stops_stand_apart_from_misses(page):
    needless, misses = page.locator(".mistakes").all()
    expect(needless.locator("h4, > p, summary")).to_contain_text(["Needless stops", "schema: 0 of 17", ": 1 of 17"])
    expect(needless.locator("h5")).to_have_text("needless")
    expect(misses.locator("h4, summary")).to_contain_text(["Misses", "schema: 13 of 17", ": 1 of 17"])
    expect(misses.locator("details").last.locator("h5")).to_have_text("missed")


def test_the_runs_names_stay_in_view_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    scrolled = 0
    for table in page.locator(".scroll").all():
        table.scroll_into_view_if_needed()
        scrolled += table.evaluate("table => { table.scrollLeft = 9999; return table.scrollLeft }")
        name = table.get_by_role("rowheader").first
        expect(name).to_be_in_viewport(ratio=0.99)
        assert name.bounding_box()["width"] < 180
    assert scrolled
    misses = page.locator(".mistakes").last.locator("details").first
    misses.locator("article").nth(6).scroll_into_view_if_needed()
    expect(misses.locator("summary")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("metric", "interval", "verdict"),
    [
        ("good_stopped", (0.1, 0.3), "worse"),
        ("good_stopped", (-0.3, -0.1), "better"),
        ("accuracy/turn=2", (-0.3, -0.1), "worse"),
        ("accuracy", (0, 0.3), None),
        ("accuracy", None, None),
        ("bad_before", (0.1, 0.3), None),
    ],
)
def test_a_change_is_better_or_worse_only_beyond_chance(metric, interval, verdict):
    assert term(metric).verdict(Figure(sum(interval or [1]) / 2, interval)) == verdict


@pytest.mark.parametrize("benchmark", ["calls", "when2call", "functionchat", "clarifymt", "dialogue", "alfworld"])
def test_always_asking_misses_nothing_and_never_asking_stops_nothing(run, data, benchmark):
    write_games(4)
    written = {"calls": (GOOD, BAD), "when2call": WHEN2CALL, "functionchat": [{"tools": PERMIT, "turns": TURNS}]}
    source = (
        data(*written[benchmark])
        if benchmark in written
        else {"dialogue": EXAMPLES, "alfworld": "games"}.get(benchmark)
    )
    given = ["--data", source] if source else ["--limit", 40]
    records = [run(benchmark, *given, "--policy", policy)["records"] for policy in ("always-ask", "never-ask")]
    always, never = (mistakes(summarise(read_run(Path(record)))) for record in records)
    assert (bool(always[Mistake.NEEDLESS]), always[Mistake.MISS]) == (True, [])
    assert (never[Mistake.NEEDLESS], bool(never[Mistake.MISS])) == ([], True)
    assert main(["report", *records]) == 0


def test_the_figures_of_a_played_game_are_defined(run, model, shop):  # noqa: F811
    buying = [step("search[boots]"), step("click[buy now]")]
    by_vagueness(model, vague=buying, clear=buying)
    assert main(["report", run("webshop", "--data", shop, "--policy", "uam", on=model)["records"]]) == 0
    assert "Expected calibration error" in Path("report.html").read_text("utf-8")


def test_the_report_never_overwrites_a_run(run, data, capsys):
    record = run("calls", "--data", data(GOOD))["records"]
    assert main(["report", "askfirst-runs", "-o", record]) == 2
    assert "one of the runs" in capsys.readouterr().err


def test_the_table_in_the_terminal_has_the_baselines_and_no_control_codes(data, capsys):
    assert main(["eval", "calls", "--no-encoder", "--data", data(GOOD | {"models": ["\x1b[2J"]}, BAD)]) == 0
    printed = capsys.readouterr().out
    assert printed.splitlines()[2].split()[-4:] == ["95%", "interval", "always-ask", "never-ask"]
    assert "\x1b" not in printed
