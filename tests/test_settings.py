from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from askfirst import InputError, ParameterRule, Settings, ToolRule
from askfirst.formats.settings import read_settings

FULL = """\
version = 1
strictness = "strict"
max_questions = 2
now = 2027-03-10
timezone = "Europe/Oslo"
encoder = false
on_error = "decline"

[tools.search]
skip = true

[tools.book.parameters."patient.name"]
source = "user"
label = "név"
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, encoding="utf-8"):
        Path("askfirst.toml").write_bytes(text.encode(encoding))
        return read_settings(Path("askfirst.toml"))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_setting(read, encoding, newline):
    book = ToolRule(parameters={"patient.name": ParameterRule(source="user", label="név")})
    assert read(FULL.replace("\n", newline), encoding) == Settings(
        strictness="strict",
        max_questions=2,
        now=date(2027, 3, 10),
        timezone="Europe/Oslo",
        encoder=False,
        on_error="decline",
        tools={"search": ToolRule(skip=True), "book": book},
    )


def test_an_empty_file_gives_the_defaults(read):
    assert read("") == Settings()


@pytest.mark.parametrize("written", ["2027-03-10T09:30:00Z", '"2027-03-10T09:30:00Z"'])
def test_a_time(read, written):
    assert read(f"now = {written}").now == datetime(2027, 3, 10, 9, 30, tzinfo=UTC)


def test_the_encoder_folder_is_relative_to_the_file(tmp_path):
    (tmp_path / "askfirst.toml").write_text('encoder = "models/mini"')
    assert read_settings(tmp_path / "askfirst.toml").encoder == tmp_path / "models/mini"


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("version = 1", "version = 2", 1, "version 1, not 2"),
        ("strictness", "strictnes", 2, "did you mean strictness?"),
        ('"strict"', '"harsh"', 2, "'lenient', 'balanced' or 'strict'"),
        ('"strict"', "strict", 2, "not valid TOML"),
        ("= 2\n", "= -1\n", 3, "0 or more"),
        ("= 2\n", '= "many"\n', 3, "integer"),
        ("2027-03-10", '"10/03/2027"', 4, "now: must be a date such as"),
        ("2027-03-10", "20270310", 4, "now: must be a date such as"),
        ("Europe/Oslo", "Oslo", 5, "like 'Europe/Oslo'"),
        ("false", "[]", 6, "encoder: must be true, false or a folder"),
        ("[tools.search]\nskip", "[tools]\nsearch", 10, "tools.search: must be a table"),
        ("skip", "skipp", 10, "did you mean skip?"),
        ("skip = true", 'ignore = ["noclock"]', 10, "the nearest is 'no_clock'"),
        ("skip = true", 'ignore = "no_clock"', 10, "must be a list"),
        ("tools.search", "tools.orders.search", 9, 'needs quotes: "orders.search"'),
        ('"patient.name"', "patient.name", 12, 'needs quotes: "patient.name"'),
        ('"user"', '"human"', 13, "'user', 'context', 'system' or 'free'"),
        ('"név"\n', '"név', 14, "not valid TOML"),
    ],
)
def test_a_fault_names_its_line(read, old, new, line, cause):
    with pytest.raises(InputError) as caught:
        read(FULL.replace(old, new))
    assert str(caught.value).startswith(f"askfirst.toml:{line}: ")
    assert cause in str(caught.value)


def test_unreadable_files(read):
    with pytest.raises(InputError, match="toml:14: not UTF-8"):
        read(FULL, "cp1252")
    with pytest.raises(InputError, match="over the limit"):
        read("#" * 1_000_001)
    with pytest.raises(InputError, match="other: No such file"):
        read_settings(Path("other"))


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (Settings, "strictness", "harsh"),
        (Settings, "max_questions", "3"),
        (Settings, "threshold", 0),
        (Settings, "threshold", "0.5"),
        (Settings, "calibrated_for", 1),
        (Settings, "now", "today"),
        (Settings, "timezone", 1),
        (Settings, "encoder", None),
        (Settings, "tools", {"search": {"skip": True}}),
        (ToolRule, "parameters", {"plate": "user"}),
        (ParameterRule, "source", "human"),
    ],
)
def test_settings_in_code_are_checked_at_once(kind, name, value):
    with pytest.raises(InputError, match=f"{name} must"):
        kind(**{name: value})


def test_a_source_covers_what_is_inside_and_a_label_does_not():
    rules = {"items": ParameterRule(source="user", label="basket"), "items.note": ParameterRule(source="free")}
    assert ToolRule(parameters=rules).parameter("items[2].sku") == ParameterRule(source="user")
    assert ToolRule(parameters=rules).parameter("items[2].note").source == "free"
