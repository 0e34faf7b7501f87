"""What a model or its server sends."""

import json
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from askfirst import Clarifier, Settings
from askfirst.clarifier.answers import read_answers
from askfirst.episodes.agent import Agent
from askfirst.evals.judge import Rating
from askfirst.integrations._blocking import finish
from askfirst.journal import Journal
from askfirst.llm import load_model
from askfirst.llm.consultation import Consultation
from askfirst.llm.model import Completion, ModelError
from askfirst.llm.parsing import split_tool_calls
from askfirst.policies.clarify_agent.slots import Sighting
from askfirst.policies.prompted import Choice
from askfirst.relay.apis import api_at
from askfirst.relay.events import EventParser, parse_object
from askfirst.relay.exchange import Exchange
from askfirst.relay.history import History
from askfirst.relay.verdict import judge_case
from tests.fuzz import samples
from tests.fuzz.damage import DEEP, damaged, dumps, jumbles
from tests.proxy.upstream import WRITERS, Raw, Say, Upstream, sse

CHECKER = Clarifier(Settings(encoder=False), policy="schema")
SAY = Say("Sure.", [("get_rain", '{"city": "Leeds"}'), ("get_rain", '{"city": 7}')])
REQUESTS = {
    "chat/completions": samples.CHAT | {"tool_choice": "auto", "n": 1},
    "messages": samples.ANTHROPIC | {"tool_choice": {"type": "auto"}},
    "responses": {"input": samples.ITEMS, "instructions": "Be brief.", "tools": samples.RESPONSES["tools"]},
}
REPLIES = {path: WRITERS[f"/v1/{path}"](SAY, 1) for path in REQUESTS}


def by_api(sample):
    return st.one_of(st.tuples(st.just(path), damaged(sample(path))) for path in REQUESTS)


def parsed(raw):
    parser = EventParser()
    return parser.feed(b"".join(raw)) + parser.close()


def judged(exchange, reply):
    """As the proxy goes about it."""
    if not exchange.api.proposal(reply):
        return None
    verdict = judge_case(CHECKER, case := finish(exchange.case(reply)))
    return exchange.follow(reply, case, verdict, verdict.decision)


@example(given=("messages", {"request": REQUESTS["messages"] | {"system": DEEP}, "reply": REPLIES["messages"][0]}))
@example(given=("messages", {"request": REQUESTS["messages"], "reply": REPLIES["messages"][0] | {"usage": DEEP}}))
@given(given=by_api(lambda path: {"request": REQUESTS[path], "reply": REPLIES[path][0]}))
def test_any_request_and_reply_come_to_an_answer_and_a_line_of_the_log(written, given):
    api, (request, reply) = (
        api_at(given[0]),
        (parse_object(dumps(given[1].get(side))) for side in ("request", "reply")),
    )
    if request is None or reply is None or api.obstacle(request):
        return
    exchange, log = Exchange(api, request, CHECKER, 1, History()), written()
    decision = [judged(exchange, reply) for _ in range(2)][-1]
    answer = finish(exchange.final(reply, decision))
    assert decision is None or decision.action == "proceed" or not api.proposal(answer)
    for attempt in exchange.attempts:
        Journal(log).write(attempt.record, attempt.decision)
    assert len([json.loads(line) for line in log.read_text().splitlines()]) == len(exchange.attempts)


@example(given=("responses", [{"type": "\ud83d\n\n"}]), is_retry=True)
@given(given=by_api(lambda path: REPLIES[path][1]), is_retry=st.booleans())
def test_any_stream_can_be_released_or_replaced(given, is_retry):
    path, events = given
    stream, usage = api_at(path).stream(), {"output_tokens": 1}
    if is_retry:
        stream.restart()
    for event in parsed(sse(*(dumps(event) for event in events))):
        stream.feed(event)
    judged(Exchange(api_at(path), REQUESTS[path], CHECKER, 1, History()), stream.reply())
    released = [event.raw for event in stream.release(usage)]
    assert [event.raw for event in parsed(released)] == released
    assert b"Which city?" in b"".join(event.raw for event in stream.say("Which city?", usage))


@pytest.fixture(scope="module")
def server():
    server = Upstream()
    yield server
    server.shutdown()


@example(reply={"choices": [{"message": {"tool_calls": [{"id": "1"}]}}]})
@settings(max_examples=settings().max_examples // 4)
@given(reply=damaged(REPLIES["chat/completions"][0]))
def test_any_reply_of_a_server_makes_a_turn_or_is_refused(server, reply):
    server.script = [Raw(dumps(reply).encode())] * 9
    agent = Agent(load_model(Settings(model="scripted", base_url=server.url)), CHECKER)
    with suppress(ModelError):
        turn = agent.step([samples.ASKED], [samples.RAIN])
        assert json.dumps(turn.message, ensure_ascii=False).encode()


class Parrot:
    def __init__(self, text):
        self.text = text

    def complete(self, _):
        return Completion(self.text)


FORM = {"reason": "So.", "verdict": "yes", "rating": 3, "name": "city", "latest": ["Leeds"], "state": "filled"}
PIECES = (
    "{",
    "}",
    "[",
    "]",
    '"',
    "'",
    ":",
    ",",
    "\\",
    "\\ud83d",
    "```json\n",
    "<think>",
    "</think>",
    "1e999",
    "//",
    " ",
)


@example(text=json.dumps(FORM | {"reason": "\ud83d"}))
@given(text=damaged(FORM).map(dumps) | jumbles(*PIECES, *map(json.dumps, (*FORM, *FORM.values()))))
def test_a_form_is_filled_with_text_that_can_be_sent_on_or_is_refused(text):
    for form in (Choice, Rating, Sighting):
        with suppress(ModelError):
            assert Consultation(Parrot(text)).form("Judge.", form).model_dump_json()


ANSWERS = {"answers": [{"doubt": 1, "why": "Said so.", "verdict": "supported", "quotes": ["Oslo"]}], "say": "Where?"}


@given(text=damaged(ANSWERS).map(dumps) | jumbles(*PIECES, *map(json.dumps, ANSWERS)))
def test_a_second_looks_answer_is_read_as_text_that_can_be_sent_on_or_is_refused(text):
    answers = read_answers(text)
    assert answers is None or answers.model_dump_json()


@given(text=damaged([samples.NAMED]).map(dumps) | jumbles(*PIECES, '"name"', '"arguments"', "</tool_call>"))
def test_a_local_models_call_always_reaches_the_check(text):
    words, calls = split_tool_calls(f"<tool_call>{text}")
    assert CHECKER.check([samples.ASKED, Completion(words, calls).message()], [samples.RAIN]).action != "decline"
