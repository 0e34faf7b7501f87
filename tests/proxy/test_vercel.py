"""The example of the TypeScript page, run with the real Vercel AI SDK against a strict provider."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.conftest import unavailable
from tests.proxy.upstream import Say

PACKAGES = Path(__file__).with_name("vercel")
CODE, PRINTED = re.findall(r"```(?:ts|text)\n(.*?)```", Path("docs/typescript.md").read_text(), re.DOTALL)
FORMS = {
    "references": {},
    "streamed": {"generateText": "streamText"},
    "chat": {'openai("': 'openai.chat("'},
    "unstored": {"messages, tools,": "messages, tools, providerOptions: { openai: { store: false } },"},
}


def renewing(plate, *first):
    return Say(calls=[("renew_permit", json.dumps({"plate": plate}))], first=list(first))


def reasoning(number):
    return {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": "x"}


@pytest.mark.parametrize("form", FORMS)
def test_a_question_and_a_retry_leave_a_conversation_that_goes_on(proxy, upstream, provider, form):
    if not (PACKAGES / "node_modules").exists():
        unavailable("the Vercel AI SDK (npm ci, in tests/proxy/vercel)")
    code = CODE.replace("http://127.0.0.1:8900/v1", proxy.url)
    for old, new in FORMS[form].items():
        code = code.replace(old, new)
    calls = (renewing(plate, reasoning(n)) for n, plate in enumerate(["ZX-9075", "KL-4812", "KL-4821"]))
    upstream.script = [Say("How can I help?", first=[reasoning(9)]), *calls, Say("Your permit is renewed.")]
    done = subprocess.run(
        ["node", "--input-type=module"],
        input=code,
        cwd=PACKAGES,
        env=os.environ | {"OPENAI_API_KEY": form},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.stdout, done.returncode, provider.refused) == (PRINTED, 0, []), done.stderr
    seen = json.dumps(provider.contexts[-1])
    assert re.findall(r"Renewed [\w-]+", seen) == ["Renewed KL-4821"]
    assert "What is the licence plate?" in seen
    assert (b"item_reference" in upstream.seen[1].body) == (form in ("references", "streamed"))
