"""The MCP side. The SDK checks neither names nor arguments, and a model sees nothing but text."""

import asyncio
import signal
from collections.abc import Collection
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ...base.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, Message
from ...base.system.processes.signals import when_asked_to_end
from ...base.wording import printable
from ..client.link import Suspended, Unavailable
from ..version import VERSION
from .channel import Lost
from .listing import listing
from .session import Declaration, McpSession, only_reads

_INSTRUCTIONS = """\
Use these tools to read, search and change files in this workspace: they see text that is still unsaved \
in the person's editor, and refuse a change that would overwrite somebody else's. Every numbered row that \
a tool shows, grep's too, can be edited at once under its header:

[src/app.py#7A31C9E2D84F106B]
SWAP 4.=5:
+the new text of lines 4 and 5
INS.POST 9:
+a line after line 9

A refusal changes nothing, and says what to send next."""

# Every tool that a protocol can require is in one of these.
_GATED_GROUPS = ("gates", "memory", "lanes")

_LOST_CHANGE = (
    "server_failed: The Pillion server went away before it answered. The change may or may not have been made, "
    "and was not sent again. Read the files, or check `pillion history`, before you repeat it."
)
_LOST_TWICE = "server_failed: The Pillion server went away twice while it worked on this call. Nothing was changed."


def serve(folder: str, session: str, groups: Collection[str]) -> None:
    asyncio.run(_serve(McpSession(folder, session), groups))


async def _serve(session: McpSession, groups: Collection[str]) -> None:
    tools = _Tools(session, groups)
    server = Server[Any](
        "pillion", version=VERSION, instructions=_INSTRUCTIONS, on_list_tools=tools.list, on_call_tool=tools.call
    )
    # Some clients end a server by closing its input, and others with a signal.
    when_asked_to_end(lambda number: _end_by_signal(session, number), asyncio.get_running_loop())
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        await session.end()


def _end_by_signal(session: McpSession, number: signal.Signals) -> None:
    signal.signal(number, signal.SIG_DFL)
    asyncio.create_task(session.end()).add_done_callback(lambda _: signal.raise_signal(number))


class _Tools:
    """The handlers of MCP's `tools/list` and `tools/call`."""

    def __init__(self, session: McpSession, groups: Collection[str]) -> None:
        self._session = session
        self._groups = set(groups)
        self._unlocked: Collection[str] = ()

    async def list(self, _context: object, _params: object) -> types.ListToolsResult:
        try:
            declarations = await self._for_models()
            await self._follow_workspace()
        except Unavailable as error:
            raise MCPError(INTERNAL_ERROR, printable(str(error))) from None
        return types.ListToolsResult(tools=listing(filter(self._offers, declarations.values())))

    async def call(self, _context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            declarations = await self._for_models()
            tool = declarations.get(params.name)
            if tool and not self._offers(tool):
                await self._follow_workspace()
            if tool and self._offers(tool):
                return await self._run(tool, params.arguments or {})
        except Unavailable as error:
            return _reply(f"server_failed: {error} Nothing was changed.", failed=True)
        problem = f"There is no tool {params.name!r}."
        if tool:
            problem = f"{params.name} is off, unless the server is started with `--group {tool['group']}`."
        offered = ", ".join(name for name, each in declarations.items() if self._offers(each))
        return _reply(f"{problem} The tools are: {offered}.", failed=True)

    async def _for_models(self) -> dict[str, Declaration]:
        return {each["name"]: each for each in await self._session.declarations() if each["forModels"]}

    async def _follow_workspace(self) -> None:
        """Once gates were on, the agent keeps the tools that its task may need."""
        if (await self._session.peek("status"))["gates"]:
            self._groups.update(_GATED_GROUPS)
        self._unlocked = (await self._session.peek("quests")).get("unlocked", ())

    def _offers(self, tool: Declaration) -> bool:
        return tool["group"] in self._groups or "all" in self._groups or tool["name"] in self._unlocked

    async def _run(self, tool: Declaration, arguments: Message) -> types.CallToolResult:
        # The daemon would accept `session`, which is not a model's to choose.
        if unknown := [repr(name) for name in arguments if name not in tool["schema"]["properties"]]:
            return _reply(f"Unknown argument {', '.join(unknown)}. {_usage(tool)}", failed=True)
        # Some models send null for every argument that they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            response = await self._session.call(tool, given)
        except Lost:
            return _reply(_LOST_TWICE if only_reads(tool, given) else _LOST_CHANGE, failed=True)
        except Suspended as error:
            return _reply(f"server_failed: {error if only_reads(tool, given) else error.in_flight}", failed=True)
        if "error" in response:
            return _reply(_explained(tool, response["error"]), failed=True)
        return _reply(response["result"]["text"], failed=False)


def _explained(tool: Declaration, error: Message) -> str:
    if error["code"] == INVALID_PARAMS:
        return f"{error['message']} {_usage(tool)}"
    data: Message = error.get("data", {})
    rows = [f"{data['reason']}: {error['message']}" if "reason" in data else error["message"]]
    if uncertain := data.get("uncertain"):
        rows.append(f"data.uncertain: {', '.join(uncertain)}")
    if retry := data.get("retry"):
        rows += "data.retry:", retry
    return "\n".join(rows)


def _usage(tool: Declaration) -> str:
    schema = tool["schema"]
    names = [f"{name} (required)" if name in schema["required"] else name for name in schema["properties"]]
    return f"{tool['name']} takes: {', '.join(names) or 'no arguments'}."


def _reply(text: str, *, failed: bool) -> types.CallToolResult:
    # No structured content: some clients would show it to the model in place of the rows.
    return types.CallToolResult(content=[types.TextContent(type="text", text=printable(text))], is_error=failed)
