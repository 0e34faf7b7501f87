"""The wire formats: OpenAI's Chat Completions and Responses, and Anthropic's Messages."""

from askfirst.relay.apis.base import Api
from askfirst.relay.apis.chat import Chat
from askfirst.relay.apis.messages import Messages
from askfirst.relay.apis.responses import Responses

APIS: dict[str, Api] = {api.path: api for api in (Chat(), Responses(), Messages())}
