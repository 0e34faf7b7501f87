"""Shadow, the log, the callback, the span and the decision on the reply, alike in every integration."""

import asyncio
import inspect
import json

import anthropic
import openai
import pytest
from agents import OpenAIChatCompletionsModel, OpenAIResponsesModel
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from askfirst import Clarifier, InputError, Settings
from askfirst.clarifier.clarifier import decide
from askfirst.formats.logs import read_log
from askfirst.integrations import anthropic as anthropic_guard
from askfirst.integrations import decision_of
from askfirst.integrations import openai as openai_guard
from tests.chat import call, system, tool, user
from tests.integrations.clients import connect
from tests.integrations.drivers import all_drivers, langchain, openai_agents, pydantic_ai
from tests.integrations.drivers.mcp import serving
from tests.integrations.mcp_rig import connect as gateway
from tests.integrations.scenarios import CLARIFIER, COMPLETE, DONE, INVENTED, RIGHT, TRANSPOSED, VAGUE, calling
from tests.proxy.upstream import Say

RENEW = tool("renew_permit", "Renew a parking permit", plate="Licence plate")
DRIVERS = pytest.mark.parametrize("driver", all_drivers(), ids=lambda driver: driver.name)
REPLIES = pytest.mark.parametrize(
    ("turn", "made", "shadow", "action"),
    [
        (VAGUE, [INVENTED], False, "ask"),
        (VAGUE, [INVENTED], True, "ask"),
        (COMPLETE, [TRANSPOSED, RIGHT], False, "proceed"),
    ],
    ids=["asked", "shadow", "retried"],
)


@pytest.fixture
def spans(monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return lambda: [span for span in exporter.get_finished_spans() if span.name == "askfirst check"]


def play(driver, stage, turn, *replies, on_decision=None, **settings):
    stage.turns, stage.model.script = [turn], list(replies)
    stage.clarifier = Clarifier(Settings(encoder=False, **settings), on_decision=on_decision)
    played = driver.play(stage)
    return asyncio.run(played) if inspect.iscoroutine(played) else played


@DRIVERS
def test_in_shadow_a_bad_call_runs_and_is_recorded(driver, stage, spans, tmp_path):
    log, told = tmp_path / "log.jsonl", []
    options = {"shadow": True, "log": log, "on_decision": lambda decision, record: told.append((decision, record))}
    assert (play(driver, stage, VAGUE, calling(INVENTED), Say(DONE), **options), stage.ran) == ([DONE], [INVENTED])

    [(decision, record)], [line], [entry], [span] = told, log.read_text().splitlines(), read_log(log), spans()
    assert (decision.action, json.loads(line)["decision"]["action"], json.loads(line)["shadow"]) == ("ask", "ask", True)
    assert decide(CLARIFIER, entry.conversation).missing == CLARIFIER.check(**record).missing == ("plate",)
    assert dict(span.attributes).items() >= {"askfirst.action": "ask", "askfirst.tools": ("renew_permit",)}.items()
    assert "ZX-9075" not in span.to_json()


@DRIVERS
def test_each_attempt_is_told_and_a_faulty_callback_stops_nothing(driver, stage, caplog):
    told = []

    def faulty(decision, record):
        told.append(decision.action)
        raise RuntimeError

    assert play(driver, stage, COMPLETE, calling(TRANSPOSED), calling(RIGHT), Say(DONE), on_decision=faulty) == [DONE]
    assert (told, stage.ran, caplog.text.count("on_decision failed")) == (["retry", "proceed"], [RIGHT], 2)


def prepare(stage, made, shadow):
    stage.model.script = [*map(calling, made), Say(DONE)]
    stage.clarifier = Clarifier(Settings(encoder=False, shadow=shadow))


@REPLIES
@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_an_sdks_reply_has_its_decision(stage, api, streams, turn, made, shadow, action):
    prepare(stage, made, shadow)
    if api == "messages":
        create = anthropic_guard.guard(connect(anthropic.Anthropic, stage.model), stage.clarifier).messages.create
        described = {"name": "renew_permit", "input_schema": RENEW["function"]["parameters"]}
        request = {"messages": [user(turn)], "tools": [described], "max_tokens": 9}
    else:
        client = openai_guard.guard(connect(openai.OpenAI, stage.model), stage.clarifier)
        create = client.chat.completions.create if api == "chat" else client.responses.create
        flat = {"input": turn, "tools": [{"type": "function", **RENEW["function"]}]}
        request = {"messages": [user(turn)], "tools": [RENEW]} if api == "chat" else flat
    replies = []
    for _ in range(2):
        replies.append(create(model="m", stream=streams, **request))
        list(replies[-1])
    assert (decision_of(replies[0]).action, decision_of(replies[1])) == (action, None)


@REPLIES
def test_a_langchain_message_has_its_decision(stage, turn, made, shadow, action):
    prepare(stage, made, shadow)
    messages = langchain.agent(stage).invoke({"messages": [turn]}, langchain.THREAD)["messages"]
    assert decision_of(messages[1]).action == action


@REPLIES
@pytest.mark.parametrize("say", [pydantic_ai.run, pydantic_ai.run_stream_events])
@pytest.mark.anyio
async def test_a_pydantic_ai_response_has_its_decision(stage, say, turn, made, shadow, action):
    prepare(stage, made, shadow)
    result, _ = await say(pydantic_ai.build(stage, connect(openai.AsyncOpenAI, stage.model)), turn, [])
    assert decision_of(result.all_messages()[1]).action == action


@REPLIES
@pytest.mark.parametrize("run", [openai_agents.whole, openai_agents.streamed])
@pytest.mark.parametrize("kind", [OpenAIResponsesModel, OpenAIChatCompletionsModel])
@pytest.mark.anyio
async def test_an_agents_response_has_its_decision(stage, run, kind, turn, made, shadow, action):
    prepare(stage, made, shadow)
    result, _ = await run(openai_agents.build(stage, connect(openai.AsyncOpenAI, stage.model), kind), turn)
    assert decision_of(result.raw_responses[0]).action == action
    assert not any(b"askfirst/decision" in seen.body for seen in stage.model.seen)


@pytest.mark.anyio
@pytest.mark.parametrize(("arguments", "action"), [({"plate": "KL-4821"}, "proceed"), ({"plate": "<plate>"}, "ask")])
async def test_an_mcp_result_has_its_decision(stage, mode, arguments, action):
    async with gateway(serving(stage.tools), mode, clarifier=Clarifier(Settings(shadow=True))) as client:
        results = [await client.call_tool("renew_permit", arguments) for _ in range(2)]
    assert ([decision_of(each).action for each in results], len(stage.ran)) == ([action] * 2, 2)


def test_a_reply_does_not_quote_the_system_prompt(stage):
    stage.model.script = [calling(RIGHT)]
    client = openai_guard.guard(connect(openai.OpenAI, stage.model), CLARIFIER)
    messages = [system("The user's car is kl 4821."), user(VAGUE)]
    reply = client.chat.completions.create(model="m", messages=messages, tools=[RENEW])
    assert (decision_of(reply).findings[0].evidence[0].role, "kl 4821" in reply.to_json()) == ("system", False)


def test_the_library_logs_what_it_is_given_in_any_form(stage, spans, tmp_path):
    log = tmp_path / "log.jsonl"
    proposed = openai.types.chat.ChatCompletionMessage.model_validate(call("renew_permit", plate="ZX-9075"))
    clarifier = Clarifier(Settings(encoder=False, log=log, shadow=True))
    decision = clarifier.check(iter([user(f"{VAGUE} My password is tr0ub4dor"), proposed]), iter(stage.tools))
    [entry] = read_log(log)
    assert (decision.action, decide(CLARIFIER, entry.conversation).action, len(spans())) == ("ask", "ask", 1)
    assert "tr0ub4dor" not in log.read_text()


def test_what_could_not_work_is_refused_at_once(tmp_path):
    async def never_awaited(decision, record): ...

    with pytest.raises(InputError, match="plain function"):
        Clarifier(on_decision=never_awaited)
    with pytest.raises(InputError, match="cannot write the log"):
        Clarifier(Settings(log=tmp_path / "missing" / "log.jsonl"))
