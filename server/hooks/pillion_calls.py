"""Just before an agent calls one of Pillion's tools: word for `pillion mcp` of who calls, which MCP does not carry."""

import os

from ...base.file_names import is_within
from ...base.jsonrpc import Message
from ...handlers.tools.lookup import each_tool
from ...handlers.tools.tool import DECLARED
from ..agents.records import leave_caller
from .conversation import Conversation
from .events import strings_in
from .rules import rules_of_event

# `pillion mcp` knows the others' callers by itself.
_NEED_WORD = "claude-code", "opencode"
_TEXTS = "pattern", "patterns", "symbol"


def on_pillion_call(conversation: Conversation) -> Message:
    event = conversation.event
    if event.agent in _NEED_WORD:
        leave_caller(event.text("tool_use_id"), conversation.caller | {"rules": rules_of_event(conversation)})
    if event.agent == "claude-code" and _only_reads(conversation):
        return event.deciding("allow", "It only reads the project, which Claude Code's own tools do without asking.")
    return {}


def _only_reads(conversation: Conversation) -> bool:
    """Whether it changes nothing, and names nothing outside the agent's folder."""
    event, folder = conversation.event, conversation.folder
    name = event.tool.removeprefix("mcp__pillion__")
    tool = next((each for each in each_tool() if each.name == name), None)
    if tool is None or tool.group != "core":
        return False
    if not tool.is_read_only:
        default = DECLARED[tool.params]["action"].default if tool.read_only_actions else None
        if (event.arguments.get("action") or default) not in tool.read_only_actions:
            return False
    texts = list(strings_in([value for key, value in event.arguments.items() if key not in _TEXTS]))
    words = {word.strip("[]\",'!@") for text in texts for word in (text, *text.replace(",", " ").split())}
    places = (os.path.join(folder, os.path.expanduser(word.removeprefix("file://"))) for word in words)
    return not any(".." in word or "\\" in word for word in words) and all(
        is_within(os.path.realpath(place), folder) for place in places
    )
