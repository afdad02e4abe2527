"""Each agent's hook events as one type, and answers in its own words. No I/O."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, cast

from ...base.jsonrpc import Message
from ..agents.callers import AgentName
from ..client.link import Unavailable

Moment = Literal[
    "prompt",
    "stop",
    "compacted",
    "pillion_call",
    "before_edit",
    "before_read",
    "before_shell",
    "after_edit",
    "read",
    "shell",
    "other",
]

_MOMENTS: dict[str, Moment] = {
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "Stop": "stop",
    "SubagentStop": "stop",
    "AfterAgent": "stop",
    "PostCompact": "compacted",
    "PreCompress": "compacted",
}
_BEFORE, _AFTER = ("PreToolUse", "BeforeTool"), ("PostToolUse", "PostToolUseFailure", "AfterTool")
_EDITS = "Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch", "replace", "write_file", "edit", "write"
_READS = "Read", "read_file", "read"
_SHELLS = "Bash", "run_shell_command", "bash"
_SEARCHES = "Grep", "grep_search", "read_many_files", "grep"
_BEFORE_TOOLS = {"before_edit": _EDITS, "before_read": _READS + _SEARCHES, "before_shell": _SHELLS}
_AFTER_TOOLS = {"after_edit": _EDITS, "read": _READS, "shell": _SHELLS + _SEARCHES}
_PILLION_TOOL = re.compile(r"mcp__pillion(?:-.*)?__.*|(?:mcp_)?pillion[-_].*")
_PATH_KEYS = "file_path", "notebook_path", "filePath"
_OUTPUT_KEYS = "tool_response", "error"
_PATCHED = re.compile(r"(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$")
_MAX_TEXT = 200_000


class HookEvent(NamedTuple):
    """One hook's input."""

    agent: AgentName
    moment: Moment
    # As the agent has sent it.
    fields: Message

    @property
    def name(self) -> str:
        return self.fields["hook_event_name"]

    @property
    def tool(self) -> str:
        return self.text("tool_name")

    @property
    def arguments(self) -> Message:
        given: object = self.fields.get("tool_input")
        return cast(Message, given) if isinstance(given, dict) else {}

    def text(self, field: str) -> str:
        value: object = self.fields.get(field)
        return value if isinstance(value, str) else ""

    @property
    def is_notification(self) -> bool:
        """Whether the prompt is Claude Code's word that something in the background has ended."""
        return self.text("source") in ("system", "poll_event") or self.text("prompt").startswith("<task-notification>")

    @property
    def awaits_sub_agent(self) -> bool:
        """Whether the main agent stops only until one that is in the background wakes it."""
        tasks: list[Message] = self.fields.get("background_tasks") or []
        return self.name == "Stop" and any(each.get("type") == "subagent" for each in tasks)

    @property
    def final_answer(self) -> str:
        return self.text("last_assistant_message") or self.text("prompt_response")

    @property
    def can_go_on(self) -> bool:
        """Whether an agent that stops could be sent back. `opencode run` exits, whatever its plugin says."""
        return not self.fields.get("is_exiting")

    def paths(self) -> list[str]:
        """Those that the tool reads or edits, as the model wrote them."""
        if self.tool == "apply_patch":
            return _PATCHED.findall("\n".join(strings_in(self.arguments)))
        return [each for key in _PATH_KEYS if isinstance(each := self.arguments.get(key), str) and each]

    def command_and_output(self) -> str:
        return "\n".join(strings_in([self.arguments, *map(self.fields.get, _OUTPUT_KEYS)]))[:_MAX_TEXT]

    def telling(self, text: str) -> Message:
        """The answer that puts this before the model."""
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}} if text else {}

    def holding(self, reason: str) -> Message:
        """The answer that turns down the tool's use, or the stop."""
        return self.deciding("deny", reason) if self.name == "PreToolUse" else {"decision": "block", "reason": reason}

    def deciding(self, decision: Literal["allow", "ask", "deny"], reason: str) -> Message:
        output = {"hookEventName": self.name, "permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": output}


def parse_event(agent: AgentName, given: object) -> HookEvent:
    fields = cast(Message, given) if isinstance(given, dict) else {}
    name, tool = fields.get("hook_event_name"), fields.get("tool_name")
    if not isinstance(name, str) or (name in (*_BEFORE, *_AFTER) and not isinstance(tool, str)):
        raise Unavailable("A hook needs its agent's JSON object on standard input.")
    if name in _BEFORE and _PILLION_TOOL.fullmatch(str(tool)):
        moment = "pillion_call"
    elif name in (*_BEFORE, *_AFTER):
        by_tool = _BEFORE_TOOLS if name in _BEFORE else _AFTER_TOOLS
        moment = next((each for each, tools in by_tool.items() if tool in tools), "other")
    else:
        moment = _MOMENTS.get(name, "other")
    # Codex marks a review that runs nothing, and a file on another machine.
    is_elsewhere = fields.get("review_only") or fields.get("tool_target_is_remote")
    return HookEvent(agent, "other" if is_elsewhere else cast(Moment, moment), fields)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in cast(list[Any], cast(Message, value).values() if isinstance(value, dict) else value):
            yield from strings_in(each)
