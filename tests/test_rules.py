"""What holds for every rule, beyond what import-linter can say."""

import ast
import re
from importlib.resources import files

import pytest

from askfirst.checker import exact, hints
from benchmarks.rules import PAGE, page

RULES = [pytest.param(room, name, id=name) for room in (exact, hints) for name in room.__all__]


def test_the_rules_page_is_up_to_date():
    assert PAGE.read_text("utf-8") == page(), "run: python -m benchmarks.rules"


@pytest.mark.parametrize("room", [exact, hints])
def test_each_file_is_one_rule_that_is_in_use(room):
    names = {path.name.removesuffix(".py") for path in files(room).iterdir() if path.name[0] != "_"}
    assert names == set(room.__all__)
    assert all(f"| `{name}` |" in page() for name in names)


@pytest.mark.parametrize(("room", "name"), RULES)
def test_no_rule_names_a_language_or_a_kind(room, name):
    source = files(room).joinpath(f"{name}.py").read_text("utf-8")
    names = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    assert source.isascii()
    assert names.isdisjoint({"ENGLISH", "SPANISH", "GERMAN", "KOREAN", "CHINESE"})
    assert not re.search(r"matcher\.kind\b", source)
