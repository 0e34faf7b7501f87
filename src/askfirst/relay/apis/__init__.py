"""The wire formats: OpenAI's Chat Completions and Responses, and Anthropic's Messages."""

from askfirst.relay.apis.base import Api
from askfirst.relay.apis.chat import Chat
from askfirst.relay.apis.messages import Messages
from askfirst.relay.apis.responses import Responses

_APIS = {api.path: api for api in (Chat(), Responses(), Messages())}


def api_at(path: str) -> Api | None:
    """Some providers put a deployment's name before `chat/completions`."""
    return _APIS.get(Chat.path if path.lower().endswith(f"/{Chat.path}") else path.lower())
