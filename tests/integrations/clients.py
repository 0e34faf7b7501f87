"""The SDKs' clients, pointed at a test's own server."""

import httpx2
from anthropic import Anthropic, AsyncAnthropic
from openai import AsyncOpenAI


def connect(sdk, server, **options):
    """Loading certificates would take longer than the test, and the server speaks plain HTTP."""
    url = server.url.removesuffix("/v1") if sdk in (Anthropic, AsyncAnthropic) else server.url
    http = httpx2.AsyncClient if sdk in (AsyncOpenAI, AsyncAnthropic) else httpx2.Client
    return sdk(base_url=url, api_key="key", max_retries=0, http_client=http(verify=False, **options))
