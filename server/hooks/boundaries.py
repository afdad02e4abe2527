"""Keeping an agent's commands and tools from crossing an approval boundary unasked."""

import os

from ...base.jsonrpc import Message
from ..agents.records import record, take_caller
from ..client.link import Unavailable, connect
from .conversation import Conversation

# The others' hooks can only turn an action down.
_CAN_ASK = ("claude-code",)
_LONG_TEXTS = "content", "old_string", "new_string", "old", "new"


def at_boundary(conversation: Conversation) -> Message:
    """Empty if the action may go on as the agent's own rules say."""
    event, folders = conversation.event, conversation.memory["folders"]
    if not any(folders.get(who, {}).get(conversation.folder) for who in ("", conversation.sub_agent)):
        return {}
    link, action = connect(conversation.folder, "hook"), _action(conversation)
    try:
        crossing = conversation.ask(link, "boundary", **action)
    except Unavailable as error:
        if event.moment != "before_shell":
            raise
        return event.holding(f"It is not known whether this crosses an approval boundary: {error}")
    boundary, files = crossing["boundary"], crossing["files"]
    if not boundary or crossing["confirmed"]:
        return {}
    can_ask = event.agent in _CAN_ASK
    question = {"boundary": boundary, "files": files, "tool": action.get("tool")}
    # A server on another machine could not pass the yes on to this daemon.
    if not event.tool.startswith("mcp__pillion-"):
        conversation.ask(link, "approval", answer="left" if can_ask else "unasked", **question)
    fact = f'This crosses the approval boundary "{boundary}"{"".join(f", {name}" for name in files)}'
    if can_ask:
        with record("calls", event.text("tool_use_id")) as fields:
            fields["approval"] = question | {"answer": "yes"}
        return event.deciding("ask", f"{fact}. It needs the person's word.")
    return event.holding(
        f'{fact}, and the person has not agreed. Try no other way. Stop, and ask them to answer "yes".'
    )


def note_crossing(conversation: Conversation) -> None:
    """After one of the agent's own tools. That it has run is the only sign of a yes in the dialog."""
    caller = take_caller(conversation.event.text("tool_use_id")) or {}
    if approval := caller.get("approval"):
        conversation.ask(connect(conversation.folder, "hook"), "approval", **approval)


def _action(conversation: Conversation) -> Message:
    event = conversation.event
    if event.moment == "before_shell":
        return {"command": str(event.arguments.get("command") or "")}
    arguments = {key: value for key, value in event.arguments.items() if key not in _LONG_TEXTS}
    if event.moment == "before_edit":
        arguments = {
            "paths": [os.path.join(conversation.working_folder, os.path.expanduser(each)) for each in event.paths()]
        }
    return {"tool": event.tool.rpartition("_")[2], "arguments": arguments}
