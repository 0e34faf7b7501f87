"""OpenAI's Chat Completions."""

from uuid import uuid4

from askfirst.llm.model import Completion
from askfirst.relay.apis.base import CUT_OFF, Api, Stream, for_an_answer, replayable, text_of, tokens
from askfirst.relay.apis.chat_stream import ChatStream, choice_of, without_signed_thinking
from askfirst.relay.events import Json, member, objects
from askfirst.relay.verdict import as_results


class Chat(Api):
    path = "chat/completions"

    def may_call(self, request: Json) -> bool:
        return bool(request.get("tools") or request.get("functions"))

    def obstacle(self, request: Json) -> str | None:
        if request.get("functions"):
            return "the request uses the deprecated functions parameter"
        return None if request.get("n") in (None, 1) else "the request asks for several choices"

    def record(self, request: Json) -> Json:
        return {"messages": request.get("messages"), "tools": request.get("tools")}

    def proposal(self, reply: Json) -> list[Json]:
        choice = choice_of(reply)
        message = member(choice, "message")
        if not (calls := objects(message.get("tool_calls"))):
            return []
        last = member(calls[-1], "function")
        if choice.get("finish_reason") == "length" and not last.get("arguments"):
            calls[-1] = calls[-1] | {"function": last | {"arguments": CUT_OFF}}
        return [message | {"role": "assistant", "tool_calls": calls}]

    def with_feedback(self, request: Json, reply: Json, feedback: str) -> Json:
        (message,) = self.proposal(reply)
        calls = [_replayable_call(call) for call in message["tool_calls"]]
        said = {key: value for key, value in message.items() if value or key == "content"}
        said |= _reasoning(message) | {"tool_calls": calls}
        results = [{"role": "tool", "tool_call_id": call["id"], "content": feedback} for call in calls]
        return request | {"messages": [*request["messages"], said, *results]}

    def with_question(self, request: Json, reply: Json, instruction: str) -> Json:
        messages = self.with_feedback(request, reply, "")["messages"]
        count = len(messages) - len(request["messages"]) - 1
        results = zip(messages[-count:], as_results(instruction, count), strict=True)
        return for_an_answer(request) | {"messages": [*messages[:-count], *(r | {"content": t} for r, t in results)]}

    def completion(self, reply: Json) -> Completion:
        text = text_of(member(choice_of(reply), "message").get("content"))
        return Completion(
            text, self.proposal(reply), tokens(reply, "prompt_tokens"), tokens(reply, "completion_tokens")
        )

    def continuing(self, withheld: list[Json], reply: Json) -> Json:
        choice = choice_of(reply)
        return reply | {"choices": [choice | {"message": without_signed_thinking(member(choice, "message"))}]}

    def saying(self, reply: Json, text: str, as_refusal: bool = False) -> Json:
        choice = choice_of(reply)
        words = {"content": None, "refusal": text} if as_refusal else {"content": text, "refusal": None}
        message = {"role": "assistant", **words, **_reasoning(member(choice, "message"))}
        return reply | {"choices": [choice | {"message": message, "finish_reason": "stop", "logprobs": None}]}

    def stream(self) -> Stream:
        return ChatStream()


def _reasoning(message: Json) -> Json:
    """DeepSeek refuses a turn that comes back without it, even where it was empty."""
    return {"reasoning_content": message["reasoning_content"] or ""} if "reasoning_content" in message else {}


def _replayable_call(call: Json) -> Json:
    call = {"type": "function", **call, "id": call.get("id") or f"call_{uuid4().hex[:24]}"}
    function = member(call, "function")
    return call | {"function": function | {"arguments": replayable(function.get("arguments"))}} if function else call
