"""A host that reaches the permit server through the gateway. Run it from the root of the checkout."""

import asyncio
import sys

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

server = [sys.executable, "examples/integrations/mcp_server.py"]
gateway = StdioServerParameters(command=sys.executable, args=["-m", "askfirst", "mcp", "--no-encoder", "--", *server])


async def fill_in(context, form):
    print("form:", form.message)
    return ElicitResult(action="accept", content={"plate": "KL-4821"})


async def main():
    async with Client(gateway, elicitation_callback=fill_in) as client:
        conversation = {"askfirst/messages": [{"role": "user", "content": "Renew my parking permit."}]}
        for plate, meta in [("<plate>", None), ("ZX-9075", None), ("ZX-9075", conversation)]:
            result = await client.call_tool("renew_permit", {"plate": plate}, meta=meta)
            print(f"{plate}:", result.content[0].text)


if __name__ == "__main__":
    asyncio.run(main())
