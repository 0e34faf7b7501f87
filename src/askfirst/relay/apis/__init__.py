"""The wire formats: OpenAI's Chat Completions and Responses, and Anthropic's Messages."""

import re

from askfirst.relay.apis.base import Api
from askfirst.relay.apis.chat import Chat
from askfirst.relay.apis.messages import Messages
from askfirst.relay.apis.responses import Responses

_APIS = {api.path: api for api in (Chat(), Responses(), Messages())}
_ROUTE = re.compile(r"(?:.*/)?(chat/completions|responses)|(?:anthropic/)?(?:v1/)?(messages)")
"""Azure puts its product's name, a version or a deployment first. Assistants' `threads/ID/messages` is another API."""


def api_at(path: str) -> Api | None:
    found = _ROUTE.fullmatch(path.lower())
    return _APIS[found[1] or found[2]] if found else None
