"""OpenAI's Responses."""

from askfirst.llm.model import Completion
from askfirst.relay.apis.base import CUT_OFF, Api, Stream, for_an_answer, replayable, text_of, tokens
from askfirst.relay.apis.responses_items import (
    awaits_client,
    calls_in,
    completed,
    input_of,
    is_call,
    own_message,
    result_for,
    without,
)
from askfirst.relay.apis.responses_stream import ResponseStream
from askfirst.relay.events import Json, objects
from askfirst.relay.verdict import as_results


class Responses(Api):
    path = "responses"
    packs_text = True
    """Whether the id of askfirst's message holds its text, for a client that sends back only the id."""

    def may_call(self, request: Json) -> bool:
        return True  # a later request may bring tools, and go on from this reply

    def obstacle(self, request: Json) -> str | None:
        return "the reply is made in the background" if request.get("background") else None

    def record(self, request: Json) -> Json:
        return {"system": request.get("instructions"), "messages": input_of(request), "tools": request.get("tools")}

    def proposal(self, reply: Json) -> list[Json]:
        """What the provider's own tools found comes first, as evidence."""
        output = objects(reply.get("output"))
        if output and "incomplete" in (reply.get("status"), output[-1].get("status")):
            output[-1] = output[-1] | {"arguments": output[-1].get("arguments") or CUT_OFF}
        found = [item for item in _lasting(output) if item.get("type") not in ("reasoning", "compaction")]
        return [*found, *calls] if (calls := calls_in(output)) else []

    def with_feedback(self, request: Json, reply: Json, feedback: str) -> Json:
        return _answered(request, reply, [feedback] * len(calls_in(objects(reply.get("output")))))

    def with_question(self, request: Json, reply: Json, instruction: str) -> Json:
        count = len(calls_in(objects(reply.get("output"))))
        return for_an_answer(_answered(request, reply, as_results(instruction, count)))

    def completion(self, reply: Json) -> Completion:
        output = objects(reply.get("output"))
        text = "".join(text_of(item.get("content")) for item in output if item.get("type") == "message")
        return Completion(text, calls_in(output), tokens(reply, "input_tokens"), tokens(reply, "output_tokens"))

    def continuing(self, withheld: list[Json], reply: Json) -> Json:
        earlier = (item for each in withheld for item in _lasting(objects(each.get("output"))))
        return reply | {"output": [*earlier, *objects(reply.get("output"))]}

    def saying(self, reply: Json, text: str, as_refusal: bool = False) -> Json:
        return completed(
            reply, [*_lasting(objects(reply.get("output"))), own_message(text, as_refusal, self.packs_text)]
        )

    def stream(self) -> Stream:
        return ResponseStream(self.packs_text)


def _lasting(output: list[Json]) -> list[Json]:
    """What the client still needs of a withheld reply: a compaction, and the work of the provider's own tools."""
    calls = calls_in(output)
    return without(lambda item: item.get("type") == "message" or item in calls or _is_unanswerable(item), output)


def _is_unanswerable(item: Json) -> bool:
    return awaits_client(item) and not is_call(item)


def _answered(request: Json, reply: Json, texts: list[str]) -> Json:
    """The request, followed by the reply and a result for each of its calls."""
    output = objects(reply.get("output"))
    results = [result_for(call, text) for call, text in zip(calls_in(output), texts, strict=True)]
    said = [_replayable(item) for item in without(_is_unanswerable, output)]
    if request.get("store") is False:
        # Without storage, the provider knows a reasoning item only by its encrypted content.
        said = [item for item in said if item.get("type") != "reasoning" or item.get("encrypted_content")]
    return request | {"input": [*input_of(request), *said, *results]}


def _replayable(item: Json) -> Json:
    is_a_function = item.get("type") == "function_call"
    return item | {"arguments": replayable(item.get("arguments")), "status": "completed"} if is_a_function else item
