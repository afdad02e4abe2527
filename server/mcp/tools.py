"""MCP's `tools/list` and `tools/call`, for one client. The SDK checks neither names nor arguments."""

from collections.abc import Collection

from ...base.jsonrpc import Message
from ...handlers.tools.lsp import REFACTOR
from ...handlers.tools.table import declarations
from ..client.link import Suspended, Unavailable
from .arguments import Misunderstood, tool_meant, understood
from .channel import Lost, OnProgress
from .clients import client_named
from .listing import with_lsp_split
from .replies import Reply, reply_to, usage_of
from .session import Declaration, McpSession, only_reads
from .sessions import McpSessions, Options

# Every tool that a protocol can require is in one of these.
_GATED_GROUPS = ("gates", "memory", "lanes")

_LOST_CHANGE = (
    "server_failed: The Pillion server went away before it answered. The change may or may not have been made, "
    "and was not sent again. Read the files, or check `pillion history`, before you repeat it."
)
_LOST_TWICE = "server_failed: The Pillion server went away twice while it worked on this call. Nothing was changed."


class Tools:
    """The tools that one client is offered."""

    def __init__(self, options: Options, client_name: str) -> None:
        self.client = client_named(client_name, options.folder, is_folder_fixed=options.is_folder_fixed)
        self.sessions = McpSessions(options, self.client)
        self._groups = set(options.groups)
        self._unlocked: Collection[str] = ()

    async def offered(self) -> list[Declaration]:
        session = self.sessions.latest
        try:
            await self._follow_workspace(session)
            tools = await session.declarations()
        except Unavailable:
            if not self.client.agent:
                raise
            # These agents would not ask again, or not even start. Each call tries anew, and says why it fails.
            tools = declarations()
        return list(filter(self._offers, self._for_models(tools).values()))

    async def call(self, name: str, arguments: Message, meta: Message, on_progress: OnProgress) -> Reply:
        caller = self.client.caller(meta, arguments)
        session, about_caller = self.sessions.for_call(caller)
        try:
            if approval := caller.get("approval"):
                await session.tell("approval", approval)
            tool = await self._named(session, tool_meant(name, arguments))
            params = self._params(tool, arguments) | about_caller
        except Misunderstood as error:
            return Reply(str(error))
        except Unavailable as error:
            return Reply(f"server_failed: {error} Nothing was changed.")
        try:
            return reply_to(tool, await session.call(tool, params, caller.get("window", ""), on_progress))
        except Lost:
            return Reply(_LOST_TWICE if only_reads(tool, params) else _LOST_CHANGE)
        except Suspended as error:
            return Reply(f"server_failed: {error if only_reads(tool, params) else error.in_flight}")
        except Unavailable as error:
            return Reply(f"server_failed: {error} Nothing was changed.")

    async def _named(self, session: McpSession, name: str) -> Declaration:
        known = self._for_models(await session.declarations())
        tool = known.get(name)
        if tool and not self._offers(tool):
            await self._follow_workspace(session)
        if tool and self._offers(tool):
            return tool
        problem = f"There is no tool {name!r}."
        if tool:
            problem = f"{name} is off, unless the server is started with `--group {tool['group']}`."
        offered = ", ".join(name for name, each in known.items() if self._offers(each))
        raise Misunderstood(f"{problem} The tools are: {offered}.")

    def _params(self, tool: Declaration, arguments: Message) -> Message:
        """The daemon would also take `session` and `access`, which are not a model's to choose."""
        try:
            params = understood(tool["schema"], arguments)
        except Misunderstood as error:
            raise Misunderstood(f"{error} {usage_of(tool)}") from None
        if (
            tool["readOnly"]
            and (reading := tool["readOnlyActions"])
            and params.get("action", reading[0]) not in reading
        ):
            problem = f"`{tool['name']}` only reads, by the actions {', '.join(reading)}"
            raise Misunderstood(f"{problem}. `{REFACTOR}` changes files.")
        return params

    def _for_models(self, tools: list[Declaration]) -> dict[str, Declaration]:
        tools = [each for each in tools if each["forModels"]]
        return {each["name"]: each for each in (with_lsp_split(tools) if self.client.approves_whole_tools else tools)}

    async def _follow_workspace(self, session: McpSession) -> None:
        """Once gates were on, the agent keeps the tools that its task may need."""
        if not self._groups.issuperset(_GATED_GROUPS) and (await session.peek("status"))["gates"]:
            self._groups.update(_GATED_GROUPS)
        self._unlocked = (await session.peek("quests")).get("unlocked", ())

    def _offers(self, tool: Declaration) -> bool:
        return tool["group"] in self._groups or "all" in self._groups or tool["name"] in self._unlocked
