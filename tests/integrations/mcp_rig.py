"""The gateway between a real MCP client and a real MCP server, all in this process."""

import asyncio
from contextlib import asynccontextmanager

import anyio
from mcp import Client
from mcp.client._memory import InMemoryTransport
from mcp.shared.memory import create_client_server_memory_streams
from mcp.types import ElicitResult

from askfirst import Clarifier, Settings
from askfirst.integrations.mcp.relay import Relay

ERAS = {"rounds": "auto", "handshake": "legacy"}
"""The client's mode for 2026-07-28, and for the revisions before it."""


@asynccontextmanager
async def gateway(transport, clarifier=None, form_timeout=600, repeat_window=120):
    async with transport as server, create_client_server_memory_streams() as (client, host):
        relay = Relay(host, server, clarifier or Clarifier(Settings(encoder=False)), form_timeout, repeat_window)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(relay.run)
            yield client
            tasks.cancel_scope.cancel()


def connect(server, mode, user=None, *, clarifier=None, form_timeout=600, repeat_window=120, **options):
    transport = gateway(InMemoryTransport(server), clarifier, form_timeout, repeat_window)
    return Client(transport, mode=mode, elicitation_callback=user, **options)


class User:
    """Each reply is the content of a form, or another action."""

    def __init__(self, *replies):
        self.replies, self.forms = list(replies), []

    async def __call__(self, context, form):
        self.forms.append(form)
        reply = self.replies.pop(0)
        return ElicitResult(action=reply) if isinstance(reply, str) else ElicitResult(action="accept", content=reply)

    @property
    def fields(self):
        return [form.requested_schema["properties"] for form in self.forms]


class Wait:
    """Work that never ends, and tells when it began and when it was cancelled."""

    def __init__(self):
        self.begun, self.cancelled = asyncio.Event(), asyncio.Event()

    async def __call__(self, *_):
        self.begun.set()
        try:
            await anyio.sleep_forever()
        finally:
            self.cancelled.set()


def text(result):
    return "\n".join(part.text for part in result.content)
