"""What the LangChain middleware does beyond the shared scenarios."""

import pydantic
import pytest
from langchain.agents.structured_output import ToolStrategy
from langchain_core.prompts import ChatPromptTemplate

from askfirst.integrations.langchain import guard
from tests.integrations.drivers.langchain import THREAD, agent, graph, parts
from tests.integrations.scenarios import COMPLETE, DONE, INVENTED, QUESTION, RIGHT, TRANSPOSED, VAGUE, calling
from tests.looks import answer
from tests.proxy.upstream import Say


class Receipt(pydantic.BaseModel):
    code: str


def test_the_system_prompt_is_evidence(stage):
    stage.model.script = [calling(RIGHT), Say(DONE)]
    agent(stage, system_prompt="The user's licence plate is KL-4821.").invoke({"messages": [VAGUE]}, THREAD)
    assert stage.ran == [RIGHT]


def test_broken_json_is_retried_and_stays_out_of_the_state(stage):
    stage.model.script = [Say(calls=[("renew_permit", '{"plate": KL')]), calling(RIGHT), Say(DONE)]
    messages = agent(stage).invoke({"messages": [COMPLETE]}, THREAD)["messages"]
    assert (stage.ran, len(messages)) == ([RIGHT], 4)
    assert stage.model.seen[1].json["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("build", [agent, graph])
@pytest.mark.parametrize("last", [RIGHT, TRANSPOSED], ids=["corrected", "given up"])
def test_retries_add_to_the_output_tokens_and_not_to_the_size_of_the_context(stage, build, last):
    stage.model.script = [calling(TRANSPOSED), calling(TRANSPOSED), calling(last), Say(DONE)]
    reply = build(stage).invoke({"messages": [COMPLETE]}, THREAD)["messages"][1]
    assert reply.usage_metadata == {"input_tokens": 10, "output_tokens": 15, "total_tokens": 25}


def test_a_stream_of_messages_ends_with_the_question(stage):
    stage.model.script = [calling(INVENTED)]
    *_, (last, _) = agent(stage).stream({"messages": [VAGUE]}, THREAD, stream_mode="messages")
    assert (last.text, last.response_metadata["askfirst"]) == (QUESTION, "ask")


def test_structured_output_is_not_judged_and_gives_way_to_a_question(stage):
    stage.model.script = [calling(INVENTED), calling(RIGHT), calling(("Receipt", {"code": "R-77"}))]
    built = agent(stage, response_format=ToolStrategy(Receipt))
    asked = built.invoke({"messages": [VAGUE]}, THREAD)
    assert (asked["messages"][-1].text, asked.get("structured_response")) == (QUESTION, None)
    assert built.invoke({"messages": ["KL-4821"]}, THREAD)["structured_response"] == Receipt(code="R-77")


def test_a_guarded_model_takes_text_or_a_prompt(stage):
    stage.model.script = [calling(INVENTED)] * 2
    model = guard(*parts(stage), stage.clarifier)
    assert model.invoke(VAGUE).text == QUESTION
    assert (ChatPromptTemplate([("user", "{turn}")]) | model).invoke({"turn": VAGUE}).text == QUESTION


@pytest.mark.anyio
@pytest.mark.parametrize("build", [agent, graph])
async def test_a_second_looks_answer_is_in_no_stream_of_events(stage, build):
    stage.model.script, stage.model.answers = [calling(INVENTED)], [answer(("ask",), say="Which car?")]
    events = [event async for event in build(stage).astream_events({"messages": [VAGUE]}, THREAD)]
    assert ("Which car?" in str(events), "verdict" in str(events)) == (True, False)
