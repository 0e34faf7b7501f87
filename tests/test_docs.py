"""The examples in the README and the docs run, and print what the pages say."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from openai import OpenAI

from askfirst import Clarifier
from tests.integrations.chat_model import ChatModel
from tests.proxy.serving import serving
from tests.proxy.upstream import Say, Upstream

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STEP = "<u_request>0.8</u_request><action>proceed</action><confidence>0.9</confidence>"


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text("utf-8"))


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if language in dict(blocks(page))], ids=lambda page: page.name
    )


def guesser(seen):
    """A model that makes up a plate unless it is given one."""
    request = seen.body.decode()
    if "tools" not in seen.json:
        return Say(STEP)
    if "Renewed KL-4821" in request:
        return Say("Your permit is renewed.")
    return Say(calls=[("renew_permit", json.dumps({"plate": "KL-4821" if "KL-4821" in request else "ZX-9075"}))])


@pytest.fixture(scope="module")
def addresses():
    """The model and the proxy that the examples name, on ports of their own."""
    model = Upstream()
    model.script = [guesser] * 100
    with serving("--upstream", model.url, "--no-encoder") as proxy:
        yield {"http://127.0.0.1:8901/v1": model.url, "http://127.0.0.1:8900/v1": proxy.url}
    model.shutdown()


@pytest.fixture
def providers(addresses, monkeypatch):
    """The SDKs, and LangChain, reach the scripted model where they would reach a provider."""
    url = addresses["http://127.0.0.1:8901/v1"]
    for provider, base_url in {"OPENAI": url, "ANTHROPIC": url.removesuffix("/v1")}.items():
        monkeypatch.setenv(f"{provider}_API_KEY", "none")
        monkeypatch.setenv(f"{provider}_BASE_URL", base_url)
    monkeypatch.setattr("langchain.chat_models.init_chat_model", lambda _: ChatModel(client=OpenAI()))


@pages_with("python")
def test_python_prints_the_text_that_follows_it(page, addresses, providers, capsys):
    namespace = {"__name__": "example"}
    for language, code in blocks(page):
        if language == "python":
            exec(re.sub("|".join(addresses), lambda found: addresses[found[0]], code), namespace)
        elif language == "text":
            assert capsys.readouterr().out == code
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/integrations/with_*.py")), ids=lambda path: path.name)
def test_each_example_file_is_in_the_docs_and_so_is_run(example):
    assert any(("python", example.read_text("utf-8")) in blocks(page) for page in PAGES)


@pages_with("console")
def test_commands_print_what_is_shown(page, encoder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, _, shown in (code.partition("\n") for language, code in blocks(page) if language == "console"):
        done = subprocess.run(
            command.removeprefix("$ "), shell=True, cwd=ROOT, env=environment, capture_output=True, text=True
        )
        assert done.stdout == shown


def test_the_settings_file_and_the_code_beside_it_agree(tmp_path):
    examples, namespace = dict(blocks(ROOT / "docs" / "settings.md")), {}
    (tmp_path / "askfirst.toml").write_text(examples["toml"])
    exec(examples["python"], namespace)
    assert Clarifier.from_file(tmp_path / "askfirst.toml").settings == namespace["clarifier"].settings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
