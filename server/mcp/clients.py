"""What each agent tells its MCP servers about a call, and what it needs from them."""

import os
from contextlib import suppress
from typing import Any

from ...base.jsonrpc import Message
from ...base.uris import path_from_uri
from ..agents.callers import AgentName, Caller, RulesFields, conversation_name, followed
from ..agents.pairing import agent_process, pairing
from ..agents.records import record, take_caller
from ..agents.rules import claude_code, codex, gemini

# Codex describes its sandbox only to a server that declares this.
SANDBOX_STATE = "codex/sandbox-state-meta"
# OpenCode's plugin adds this argument, as nothing else in its calls tells them apart.
_CALL_ID = "_pillion"
_NO_WORD: RulesFields = {
    "source": "OpenCode's permissions, which Pillion's hook has failed to pass on",
    "hidden": ["/"],
    "readOnly": ["/"],
}


class McpClient:
    """Any MCP client. Its calls are one session's."""

    agent: AgentName | None = None
    # Whether a person can approve only a whole tool, so that `lsp` must not also write.
    approves_whole_tools = False
    shows_errors_as_text = True

    def __init__(self, folder: str, *, is_folder_fixed: bool) -> None:
        self._folder, self._is_folder_fixed = folder, is_folder_fixed

    def caller(self, meta: Message, arguments: Message) -> Caller:
        """What was meant for this method is taken out of `arguments`."""
        return {}


class _ClaudeCode(McpClient):
    """Claude Code, whose hook leaves word of each call.

    Without hooks, only the conversation that started this server is known.
    """

    agent = "claude-code"
    _last_of_main_agent: Caller | None = None

    def caller(self, meta: Message, arguments: Message) -> Caller:
        caller = take_caller(str(meta.get("claudecode/toolUseId")))
        if caller and not caller.get("subAgent"):
            self._last_of_main_agent = caller.copy()
            self._last_of_main_agent.pop("approval", None)
        caller = (caller or self._last_of_main_agent or self._from_environment()).copy()
        start = os.environ.get("CLAUDE_PROJECT_DIR") or self._folder
        folders = [os.path.realpath(start), caller.get("folder", self._folder)]
        caller["rules"] = [*caller.get("rules", ()), *claude_code.rules_from_settings(folders)]
        with suppress(OSError):
            caller["rules"] += claude_code.rules_from_flags(agent_process().arguments, folders)
        caller["folder"] = followed(self._folder, folders[1])
        return caller

    def _from_environment(self) -> Caller:
        given = os.environ.get("CLAUDE_CODE_SESSION_ID")
        return {"conversation": conversation_name("claude-code", given)} if given else {}


class _Codex(McpClient):
    """Codex, whose calls say all that there is to know."""

    agent = "codex"
    approves_whole_tools = True

    def caller(self, meta: Message, arguments: Message) -> Caller:
        sandbox, turn = _table(meta.get(SANDBOX_STATE)), _table(meta.get("x-codex-turn-metadata"))
        place = str(sandbox.get("sandboxCwd") or self._folder)
        place = os.path.realpath(place if os.path.isabs(place) else path_from_uri(place) or self._folder)
        caller: Caller = {
            "folder": followed(self._folder, place) if self._is_folder_fixed else place,
            "rules": codex.rules_of_sandbox(sandbox.get("permissionProfile"), turn.get("sandbox_mode"), place),
            "window": str(meta.get("windowId", "")).rpartition(":")[2].removeprefix("0"),
        }
        if thread := meta.get("threadId"):
            root = meta.get("sessionId") or thread
            caller |= {"conversation": conversation_name("codex", root), "subAgent": "" if thread == root else thread}
        return caller


class _Gemini(McpClient):
    """Gemini CLI. It has one conversation at a time, which its hook for prompts names."""

    agent = "gemini"
    approves_whole_tools = True
    # It would show an error's rows as one escaped JSON string.
    shows_errors_as_text = False

    def caller(self, meta: Message, arguments: Message) -> Caller:
        caller: Caller = {"rules": gemini.rules_of_folder(self._folder)}
        with suppress(OSError, KeyError), pairing() as paired:
            caller["conversation"] = name = paired["caller"].get("conversation", "")
            with record("conversations", name) as memory:
                caller["window"] = str(memory["compactions"][""])
        return caller


class _OpenCode(McpClient):
    """OpenCode, whose plugin leaves word of each call."""

    agent = "opencode"
    approves_whole_tools = True

    def caller(self, meta: Message, arguments: Message) -> Caller:
        if (call_id := arguments.pop(_CALL_ID, None)) is None:
            return {}
        caller = take_caller(str(call_id)) or {"rules": [_NO_WORD]}
        return caller | {"folder": followed(self._folder, caller.get("folder", self._folder))}


_BY_NAME = {
    "claude-code": _ClaudeCode,
    "codex-mcp-client": _Codex,
    "gemini-cli-mcp-client": _Gemini,
    "opencode": _OpenCode,
}


def client_named(name: str, folder: str, *, is_folder_fixed: bool) -> McpClient:
    return _BY_NAME.get(name, McpClient)(folder, is_folder_fixed=is_folder_fixed)


def _table(value: Any) -> Message:
    return value if hasattr(value, "keys") else {}
