"""What each MCP agent needs, and where it keeps it. Nothing here approves a tool that writes."""

import json
import os
from collections.abc import Iterator

from ...handlers.tools.lsp import REFACTOR
from ...handlers.tools.table import TOOLS
from .hooks import Hook, HookEntries, hook_group
from .own_files import SHIPPED, OwnFiles, shipped_files
from .request import LOCATING_VARIABLES, SetupClient, SetupPart, SetupRequest, folder_from
from .settings import JSON, TOML, ServerEntry

# Checks run inside a call and inside the stop hook, and an agent gives up on either when its time is over.
_LONGEST_SECONDS = 3600
_SERVER = "the MCP server"
# What language servers and checks need of the person's shell.
_TOOLCHAIN_VARIABLES = (
    *("PILLION_LSP", "PILLION_SESSION", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "NODE_PATH", "GOPATH", "GOROOT"),
    *("GOFLAGS", "CARGO_HOME", "RUSTUP_HOME", "JAVA_HOME"),
)

_CLAUDE_EDITS = "Edit|MultiEdit|Write|NotebookEdit"
_CLAUDE_HOOKS = (
    Hook("UserPromptSubmit"),
    Hook("PreToolUse", f"^({_CLAUDE_EDITS}|Read|Grep|Bash|mcp__pillion(-.+)?__.+)$"),
    Hook("PostToolUse", f"^({_CLAUDE_EDITS}|Read|Grep|Bash|EnterWorktree)$"),
    Hook("PostToolUseFailure", f"^({_CLAUDE_EDITS}|Read|Grep|Bash)$"),
    Hook("PostCompact"),
    Hook("SubagentStart"),
    Hook("SubagentStop", seconds=_LONGEST_SECONDS),
    Hook("Stop", seconds=_LONGEST_SECONDS),
)
_CODEX_HOOKS = (
    Hook("UserPromptSubmit"),
    Hook("PreToolUse", "^(apply_patch|Bash|mcp__pillion__read)$"),
    Hook("PostToolUse", "^(apply_patch|Bash)$"),
    Hook("SubagentStop"),
    Hook("Stop", seconds=_LONGEST_SECONDS),
)
_GEMINI_TOOLS = "replace|write_file|read_file|read_many_files|grep_search|run_shell_command"
_GEMINI_HOOKS = (
    Hook("BeforeAgent"),
    Hook("BeforeTool", f"^({_GEMINI_TOOLS}|mcp_pillion_read)$"),
    Hook("AfterTool", f"^({_GEMINI_TOOLS})$"),
    # For `auto` it comes before every request, whether or not anything is then compressed.
    Hook("PreCompress", "manual"),
    Hook("AfterAgent", seconds=_LONGEST_SECONDS),
)
_HOOKS = "the hooks"


def _claude_code(wanted: SetupRequest) -> list[SetupPart]:
    folder = folder_from("CLAUDE_CONFIG_DIR", "~/.claude")
    # Claude Code goes on using the file of its early versions wherever there is one.
    older = folder / ".config.json"
    is_in_use = os.path.isfile(older) and os.path.getsize(older) > 0
    path = older if is_in_use else folder_from("CLAUDE_CONFIG_DIR", "~") / ".claude.json"
    fields = {"type": "stdio", "command": wanted.command, "args": wanted.arguments}
    server = ServerEntry(_SERVER, path, JSON, "mcpServers", wanted.server, fields, {"alwaysLoad": True})
    hooks = HookEntries(_HOOKS, folder / "settings.json", wanted.command, "claude-code", _CLAUDE_HOOKS)
    return [server, hooks] if wanted.has_hooks else [server]


def _claude_code_steps(wanted: SetupRequest) -> str:
    asked = "each of Pillion's tools that writes; those that only read need no approval"
    return (
        f"Restart Claude Code; `/mcp` then lists {wanted.server}.\n"
        f"It will ask you before {asked if wanted.has_hooks else 'each of these tools'}. "
        f"To approve them all, allow `mcp__{wanted.server}` in `/permissions`. Your deny rules hold either way."
    )


def _codex(wanted: SetupRequest) -> list[SetupPart]:
    folder = folder_from("CODEX_HOME", "~/.codex")
    # Codex passes a server only a few basic variables, and those named here.
    variables = [*LOCATING_VARIABLES, *(["SSH_AUTH_SOCK"] if wanted.remote else _TOOLCHAIN_VARIABLES)]
    fields = {"command": wanted.command, "args": wanted.arguments, "env_vars": variables}
    # Without the first two, the model's first request lacks the tools, and later ones hide them.
    defaults = {"required": True, "omit_tools_from": ["deferred"], "startup_timeout_sec": 90}
    defaults |= {"tool_timeout_sec": _LONGEST_SECONDS}
    server = ServerEntry(_SERVER, folder / "config.toml", TOML, "mcp_servers", wanted.server, fields, defaults)
    hooks = HookEntries(_HOOKS, folder / "hooks.json", wanted.command, "codex", _CODEX_HOOKS)
    return [server, hooks] if wanted.has_hooks else [server]


def _codex_steps(wanted: SetupRequest) -> str:
    trust = "Trust Pillion's hooks under `/hooks`: until you do, Codex skips them in silence.\n"
    return (
        f"Restart Codex; `/mcp` then lists {wanted.server}.\n{trust if wanted.has_hooks else ''}"
        "It will ask you before each of Pillion's tools that writes, and `codex exec` turns those down. "
        f'To approve them, add `default_tools_approval_mode = "approve"` to [mcp_servers.{wanted.server}]. '
        "Its sandbox's rules on files hold either way, but the checks that you configure run outside it."
    )


def _opencode(wanted: SetupRequest) -> list[SetupPart]:
    """The plugin also adds the server, so the person's settings, which may have comments, are never rewritten."""
    folder = folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode/plugins"
    entry = {"type": "local", "command": [wanted.command, *wanted.arguments], "timeout": 90_000}
    acting = (tool for tool in TOOLS if tool.for_models and not tool.is_read_only)
    writing = [tool.name for tool in acting if tool.name != "lsp"]
    fields = {"command": wanted.command, "server": wanted.server, "entry": entry}
    fields |= {"writingTools": [*writing, REFACTOR], "guardsOwnTools": wanted.has_hooks}
    files = {f"{wanted.server}.js": shipped_files("opencode")["pillion.js"]}
    what = "the plugin, which adds the MCP server"
    return [OwnFiles(what, folder, files, fields, f"{wanted.server}.json", SHIPPED / "opencode/pillion.js")]


def _opencode_steps(wanted: SetupRequest) -> str:
    return (
        f"Restart OpenCode; `opencode mcp list` then shows {wanted.server}.\n"
        "Pillion's tools follow your `read` and `edit` permissions: by default, OpenCode edits without asking."
    )


def _gemini(wanted: SetupRequest) -> list[SetupPart]:
    """As an extension and a policy, so the person's settings, which may have comments, are never rewritten."""
    folder = folder_from("GEMINI_CLI_HOME", "~") / ".gemini"
    server = generic_entry(wanted) | {"timeout": 1000 * _LONGEST_SECONDS}
    manifest = {"name": wanted.server, "version": "1", "mcpServers": {wanted.server: server}}
    files: dict[str, object] = {"gemini-extension.json": manifest}
    if wanted.has_hooks:
        hooks = {each.event: [hook_group(each, wanted.command, "gemini")] for each in _GEMINI_HOOKS}
        files["hooks/hooks.json"] = {"hooks": hooks}
    encoded = {name: f"{json.dumps(content, indent=2)}\n".encode() for name, content in files.items()}
    what = f"the extension, with {_SERVER}{f' and {_HOOKS}' if wanted.has_hooks else ''}"
    parts: list[SetupPart] = [OwnFiles(what, folder / "extensions" / wanted.server, encoded, {})]
    if wanted.remote is None:
        policy = {"pillion.toml": "\n".join(_gemini_rules()).encode()}
        parts.append(OwnFiles("leave to use the tools that only read", folder / "policies", policy, {}, "pillion.json"))
    return parts


def _gemini_rules() -> Iterator[str]:
    """At the lowest priority, so that any rule of the person's own wins."""
    for tool in TOOLS:
        if tool.group == "core" and (tool.name == "lsp" or tool.is_read_only):
            yield f'[[rule]]\ntoolName = "mcp_pillion_{tool.name}"\ndecision = "allow"\npriority = 0\n'


def _gemini_steps(wanted: SetupRequest) -> str:
    asked = "each of these tools" if wanted.remote else "each of Pillion's tools that writes"
    return (
        f"Restart Gemini CLI; `/mcp` then lists {wanted.server}, in a folder that you have told it to trust.\n"
        f"It will ask you before {asked}."
    )


def generic_entry(wanted: SetupRequest) -> dict[str, object]:
    variables = {name: str(folder_from(name, "")) for name in LOCATING_VARIABLES if os.environ.get(name)}
    return {"command": wanted.command, "args": wanted.arguments, **({"env": variables} if variables else {})}


AGENTS = {
    "claude-code": SetupClient("Claude Code", ("claude",), _claude_code, _claude_code_steps, speaks_mcp=True),
    "codex": SetupClient("Codex", ("codex",), _codex, _codex_steps, speaks_mcp=True),
    "opencode": SetupClient("OpenCode", ("opencode",), _opencode, _opencode_steps, speaks_mcp=True),
    "gemini": SetupClient("Gemini CLI", ("gemini",), _gemini, _gemini_steps, speaks_mcp=True),
}
