"""An agent that reaches `pillion mcp` through the SDK's own client."""

from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from support.client import PILLION, TIMEOUT_SECONDS


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, /, **arguments):
        return await self._text(tool, arguments, failed=False)

    async def refusal(self, tool, /, **arguments):
        return await self._text(tool, arguments, failed=True)

    async def header(self, path, **arguments):
        return (await self.call("read", path=path, **arguments)).partition("\n")[0]

    async def _text(self, tool, arguments, failed):
        result = await self.client.call_tool(tool, arguments, read_timeout_seconds=TIMEOUT_SECONDS)
        (block,) = result.content
        assert (result.is_error, result.structured_content) == (failed, None), block.text
        return block.text


@asynccontextmanager
async def mcp_agent(project, *flags, mode="auto", cwd=None, client="mcp", **variables):
    server = StdioServerParameters(
        command=PILLION, args=["mcp", *flags], cwd=cwd or project.root, env=project.env | variables
    )
    async with Client(server, mode=mode, client_info=Implementation(name=client, version="1")) as connected:
        yield Agent(connected)
