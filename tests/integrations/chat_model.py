"""A LangChain model for any OpenAI-style server, so that the tests need no provider package."""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_openai_messages
from langchain_core.output_parsers.openai_tools import make_invalid_tool_call, parse_tool_call
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from openai import OpenAI


class ChatModel(BaseChatModel):
    client: OpenAI

    @property
    def _llm_type(self):
        return "openai-style"

    def bind_tools(self, tools, **_):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, **request):
        reply = self.client.chat.completions.create(model="m", messages=convert_to_openai_messages(messages), **request)
        said, usage = reply.choices[0].message, reply.usage
        message = AIMessage(said.content or "", id=reply.id)
        message.usage_metadata = {
            "input_tokens": usage.prompt_tokens,
            "output_tokens": usage.completion_tokens,
            "total_tokens": usage.total_tokens,
        }
        for call in said.to_dict().get("tool_calls", []):
            try:
                message.tool_calls.append(parse_tool_call(call))
            except ValueError as error:
                message.invalid_tool_calls.append(make_invalid_tool_call(call, str(error)))
        return ChatResult(generations=[ChatGeneration(message=message)])
