import importlib
import re
import sys

import pytest

from askfirst import InputError

MODULES = [
    ("openai", "openai", ["guard"]),
    ("anthropic", "anthropic", ["guard"]),
    ("pydantic_ai", "pydantic_ai", ["AskFirst"]),
    ("langchain", "langchain", ["AskFirst", "guard"]),
    ("openai_agents", "agents", ["guard"]),
]


@pytest.mark.parametrize(("module", "package", "names"), MODULES)
def test_a_module_exports_these_names_or_names_its_extra(module, package, names, monkeypatch):
    path = f"askfirst.integrations.{module}"
    assert importlib.import_module(path).__all__ == names

    monkeypatch.delitem(sys.modules, path)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=re.escape(f'pip install ".[{module.replace("_", "-")}]"')):
        importlib.import_module(path)
