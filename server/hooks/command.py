"""`pillion hook`.

It always exits with 0 and answers in JSON. Exit code 2 would erase a prompt, or hold an agent for our own failure.
"""

import argparse
import json
import os
import sys
from typing import get_args

from ...base.jsonrpc import Message
from ...workspace.state.state_folder import digest
from ..agents.callers import AgentName
from ..agents.instructions import INSTRUCTIONS
from ..client.link import Unavailable
from . import gate
from .boundaries import at_boundary, note_crossing
from .conversation import Conversation
from .events import HookEvent, parse_event
from .modes import note_deed
from .own_tools import on_own_tool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", choices=get_args(AgentName), help="Whose event is on standard input.")
    explanation = "The session to judge. Default: that of the agent's `pillion mcp`."
    parser.add_argument("--session", default=os.environ.get("PILLION_SESSION"), metavar="NAME", help=explanation)


def run(arguments: argparse.Namespace) -> int:
    return run_for(arguments.agent, arguments.session)


def run_for(agent: AgentName, session: str | None) -> int:
    event = None
    try:
        event = parse_event(agent, _input())
        answer = _answer(Conversation(event), session)
    except Exception as error:
        cause = error if isinstance(error, Unavailable | OSError) else repr(error)
        answer = _notice(event, str(cause))
    if answer:
        print(json.dumps(answer))
    return 0


def _input() -> object:
    try:
        return None if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError):
        return None


def _answer(conversation: Conversation, named: str | None) -> Message:
    moment = conversation.event.moment
    if moment == "prompt":
        return gate.on_prompt(conversation, named)
    if moment == "stop":
        return gate.on_stop(conversation, named)
    if moment == "compacted":
        return _on_compaction(conversation)
    # A sub-agent is not given an MCP server's instructions with its first request.
    answer = conversation.event.telling(INSTRUCTIONS if conversation.event.name == "SubagentStart" else "")
    if moment == "pillion_call":
        from .pillion_calls import on_pillion_call

        answer = on_pillion_call(conversation)
    gate.follow(conversation)
    if conversation.event.agent == "claude-code" and moment in ("after_edit", "read", "shell"):
        note_crossing(conversation)
    if moment in ("before_edit", "after_edit", "read", "shell"):
        answer = on_own_tool(conversation)
    # An edit that is turned down anyway is not worth a question.
    if moment in ("pillion_call", "before_read", "before_shell") or (moment == "before_edit" and not answer):
        answer = at_boundary(conversation) or answer
    note_deed(conversation)
    return answer


def _on_compaction(conversation: Conversation) -> Message:
    """`pillion mcp` forgets the seen lines when it finds that the count has moved."""
    with conversation.remembering() as memory:
        memory["compactions"][conversation.sub_agent] = memory["compactions"].get(conversation.sub_agent, 0) + 1
    return {}


def _notice(event: HookEvent | None, cause: str) -> Message:
    """Once for each cause in a conversation. A finish that escapes its gate is told every time."""
    if event is None or (event.moment == "stop" and _is_gated(event)):
        return {"systemMessage": f"Pillion cannot judge this work: {cause}"}
    import tempfile

    # Not in Pillion's own folders, since those may be what has failed.
    mark = os.path.join(tempfile.gettempdir(), f"pillion-notice-{digest(ascii((event.text('session_id'), cause)))}")
    try:
        os.close(os.open(mark, os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return {}
    return {"systemMessage": f"Pillion's hooks cannot guard this agent's tools or judge its work: {cause}"}


def _is_gated(event: HookEvent) -> bool:
    try:
        return any(Conversation(event).memory["folders"].get("", {}).values())
    except (Unavailable, OSError):
        return False
