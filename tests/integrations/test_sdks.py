"""What the SDK wrappers do beyond the shared scenarios."""

import asyncio
import gzip
import json

import httpx
import openai
import pydantic
import pytest
from anthropic import Anthropic

from askfirst import Clarifier, InputError, Settings
from askfirst.integrations import CallsWithheldError
from askfirst.integrations.anthropic import guard as guard_anthropic
from askfirst.integrations.openai import guard
from tests.chat import user
from tests.integrations.clients import connect
from tests.integrations.scenarios import CLARIFIER, COMPLETE, INVENTED, QUESTION, RIGHT, TRANSPOSED, VAGUE, calling
from tests.proxy.upstream import Raw, Say, chat


class Plate(pydantic.BaseModel):
    plate: str = pydantic.Field(description="Licence plate")


class Receipt(pydantic.BaseModel):
    total: float


TOOL = openai.pydantic_function_tool(Plate, name="renew_permit")
FLAT_TOOL = {"type": "function", **TOOL["function"]}
ANTHROPIC_TOOL = {"name": "renew_permit", "input_schema": Plate.model_json_schema()}
RATE_LIMIT = Raw(b'{"error": {"message": "slow down"}}', 429)


@pytest.fixture
def client(model):
    with guard(connect(openai.OpenAI, model), CLARIFIER) as guarded:
        yield guarded


def request(text, **more):
    return {"model": "m", "messages": [user(text)], "tools": [TOOL], **more}


def test_the_copy_and_its_copies_are_guarded_and_the_original_is_not(model):
    model.script = [calling(INVENTED)] * 2
    with connect(openai.OpenAI, model, headers={"x-team": "parking"}) as original:
        copy = guard(original, CLARIFIER).with_options(timeout=30)
        assert copy.chat.completions.create(**request(VAGUE)).choices[0].message.content == QUESTION
        assert original.chat.completions.create(**request(VAGUE)).choices[0].message.tool_calls
    assert model.seen[0].headers["x-team"] == "parking"


def test_parse_gives_the_corrected_call_and_what_both_attempts_wrote(model, client):
    model.script = [calling(TRANSPOSED), calling(RIGHT)]
    reply = client.chat.completions.parse(**request(COMPLETE), extra_headers={"Idempotency-Key": "k"})
    assert reply.choices[0].message.tool_calls[0].function.parsed_arguments == Plate(plate="KL-4821")
    assert reply.usage.total_tokens == 20
    assert [seen.headers.get("idempotency-key") for seen in model.seen] == ["k", None]


def test_a_good_reply_gains_only_its_decision(model, client):
    model.script = [calling(RIGHT)]
    reply = json.loads(client.chat.completions.with_raw_response.create(**request(COMPLETE)).content)
    assert (reply.pop("askfirst/decision")["action"], reply) == ("proceed", json.loads(model.sent[0]))


def test_a_compressed_reply_is_checked(model, client):
    body = gzip.compress(json.dumps(chat(calling(INVENTED), 1)[0]).encode())
    model.script = [Raw(body, headers={"content-type": "application/json", "content-encoding": "gzip"})]
    assert client.chat.completions.create(**request(VAGUE)).choices[0].message.content == QUESTION


def test_a_question_that_cannot_fit_the_schema_is_raised(model, client):
    model.script = [calling(INVENTED)] * 3
    with pytest.raises(CallsWithheldError, match=QUESTION) as raised:
        client.chat.completions.parse(**request(VAGUE), response_format=Receipt)
    assert raised.value.decision.missing == ("plate",)
    with (
        pytest.raises(CallsWithheldError),
        client.responses.stream(model="m", input=VAGUE, tools=[FLAT_TOOL], text_format=Receipt) as stream,
    ):
        stream.until_done()
    with guard_anthropic(connect(Anthropic, model), CLARIFIER) as claude, pytest.raises(CallsWithheldError):
        claude.messages.parse(**request(VAGUE, tools=[ANTHROPIC_TOOL], max_tokens=64), output_format=Receipt)


def test_text_is_streamed_before_the_model_has_finished(model, client):
    model.script = [Say("One moment.", calling(INVENTED).calls, pause_after=2)]
    chunks = client.chat.completions.create(**request(VAGUE), stream=True)
    deltas = (choice.delta for chunk in chunks for choice in chunk.choices)
    first = next(delta.content for delta in deltas if delta.content)
    assert not model.finished.is_set()
    model.resume.set()
    rest = list(deltas)
    assert first + "".join(delta.content or "" for delta in rest) == f"One moment.\n\n{QUESTION}"
    assert not any(delta.tool_calls for delta in rest)


def test_closing_a_stream_hangs_up_on_the_model(model):
    async def read_one():
        async with guard(connect(openai.AsyncOpenAI, model), CLARIFIER) as client:
            async with await client.chat.completions.create(**request(VAGUE), stream=True) as chunks:
                await anext(chunks)
            return await asyncio.to_thread(model.hung_up.wait, 10)

    model.script = [Say("One moment.", pause_after=2)]
    assert asyncio.run(read_one())


def test_a_stream_that_ends_inside_a_call_is_an_error_and_gives_none_of_it(model, client):
    chunks = chat(calling(RIGHT), 1)[1][:3]
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode()
    model.script, seen = [Raw(body, headers={"content-type": "text/event-stream"})], []
    with pytest.raises(openai.APIError, match="ended before"):
        seen.extend(client.chat.completions.create(**request(COMPLETE), stream=True))
    assert not any(chunk.choices[0].delta.tool_calls for chunk in seen)


def test_an_error_on_a_retry_reaches_the_caller(model, client):
    model.script = [calling(TRANSPOSED), RATE_LIMIT] * 2
    with pytest.raises(openai.RateLimitError):
        client.chat.completions.create(**request(COMPLETE))
    with pytest.raises(openai.APIError, match=r"429.*slow down"):
        list(client.chat.completions.create(**request(COMPLETE), stream=True))


def test_an_unreadable_reply_is_withheld_when_failing_closed(model):
    model.script = [Raw(b"<html>")]
    closed = Clarifier(Settings(encoder=False, on_error="decline"))
    with guard(connect(openai.OpenAI, model), closed) as client, pytest.raises(CallsWithheldError):
        client.chat.completions.create(**request(VAGUE))


def test_another_400_is_raised_as_it_came(model, client):
    model.script = [Raw(b'{"error": {"message": "bad model"}}', 400), Raw(b'{"output": []}')]
    with pytest.raises(openai.BadRequestError, match="bad model"):
        client.responses.create(model="m", input="Hello", previous_response_id="resp_1")


def test_other_routes_pass_through(model, client):
    model.script = [Raw(b'{"data": [{"id": "m"}]}'), Raw(b'{"input_tokens": 7}')]
    assert [each.id for each in client.models.list()] == ["m"]
    with guard_anthropic(connect(Anthropic, model), CLARIFIER) as claude:
        assert claude.messages.count_tokens(**request(VAGUE, tools=[ANTHROPIC_TOOL])).input_tokens == 7


def test_azure_is_checked_under_its_deployment(model):
    model.script = [Raw(json.dumps(chat(calling(INVENTED), 1)[0]).encode())]
    with guard(openai.AzureOpenAI(azure_endpoint=model.url, api_key="key", api_version="1"), CLARIFIER) as azure:
        assert azure.chat.completions.create(**request(VAGUE)).choices[0].message.content == QUESTION
    assert "/deployments/m/" in model.seen[0].path


def test_a_client_of_the_older_httpx_is_refused(model):
    with httpx.Client() as http, pytest.raises(InputError, match="must come from httpx2"):
        guard(openai.OpenAI(base_url=model.url, api_key="key", http_client=http))
