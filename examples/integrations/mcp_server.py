"""An ordinary MCP server, which knows nothing of askfirst."""

from typing import Annotated

from mcp.server import MCPServer
from pydantic import Field

server = MCPServer("permits")


@server.tool()
def renew_permit(plate: Annotated[str, Field(description="Licence plate")]) -> str:
    """Renew a parking permit."""
    return f"Renewed the permit for {plate}."


if __name__ == "__main__":
    server.run()
