"""`pillion structural-gate --hook`: Claude Code's `UserPromptSubmit` and `Stop` hooks.

It always exits with 0 and answers in JSON. Exit code 2 would erase a prompt, or hold an agent for our own failure.
"""

import hashlib
import json
import os
import shlex
import sys
from typing import Any, cast

from ....base.jsonrpc import Message
from ...client.link import Unavailable, connect, real_folder
from ...client.pairing import Pairing, pairing
from ..calling import send, text_chunks

# The gate lets go of an agent that changes nothing. This is for one that keeps changing things in vain.
MAX_HOLDS = 5

_NO_START = (
    "it did not see the task begin, so it cannot tell what this agent changed. "
    "`pillion setup claude-code --hook` installs the hook for prompts too."
)


class _Daemon:
    """The hook's link to the daemon, for one session."""

    def __init__(self, folder: str, session: str) -> None:
        self.session = session
        self._link = connect(folder, "hook")

    def call(self, method: str, **params: object) -> Message:
        response = send(self._link, f"pillion/{method}", {"session": self.session} | params)
        if "error" in response:
            raise Unavailable(response["error"]["message"])
        return response["result"]

    def has_gates(self) -> bool:
        return self.call("status", housekeeping=True)["gates"]


def run(session: str | None) -> int:
    try:
        answer = _answer(_read_event(), session)
    except (Unavailable, OSError) as error:
        answer = {"systemMessage": f"Pillion cannot judge this work: {error}"}
    if answer:
        print(json.dumps(answer))
    return 0


def _read_event() -> Message:
    try:
        event: Any = None if sys.stdin.isatty() else json.loads("".join(text_chunks("-")))
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict) or "hook_event_name" not in event:
        raise Unavailable("`--hook` needs the JSON object of a Claude Code hook on standard input.")
    return cast(Message, event)


def _answer(event: Message, named: str | None) -> Message:
    name = event["hook_event_name"]
    if name not in ("UserPromptSubmit", "Stop"):
        raise Unavailable(f"`--hook` is for UserPromptSubmit and Stop, not for {name}.")
    # `cwd` follows the agent's shell, while its MCP servers stay where it was started.
    folder = real_folder(os.environ.get("CLAUDE_PROJECT_DIR") or str(event.get("cwd") or "."))
    with pairing(folder) as record:
        served = set(record.servers.values())
        session = named or min(served, default=None) or record.session or _session_for(event)
        record.is_routed &= name == "Stop" and session == record.session
        record.session = session
        if not event.get("stop_hook_active"):
            record.holds = 0
    daemon = _Daemon(folder, session)
    # A task that began with gates is judged, whatever the agent has done to the settings since.
    if not record.is_routed and not daemon.has_gates():
        return {}
    if len(served) > 1 and not named:
        sessions = ", ".join(sorted(served))
        raise Unavailable(f"this agent has several sessions ({sessions}). Give the hook `--session NAME`.")
    if name == "Stop":
        return _judge(daemon, folder, record)
    return _route(daemon, folder, record, str(event.get("prompt", "")))


def _session_for(event: Message) -> str:
    """The same again when a conversation is resumed."""
    conversation = json.dumps(event.get("session_id") or os.urandom(8).hex())
    return f"claude-{hashlib.sha256(conversation.encode()).hexdigest()[:8]}"


def _route(daemon: _Daemon, folder: str, record: Pairing, prompt: str) -> Message:
    # A hook cannot ask the person. Claude Code's own permission prompts do that.
    guidance = daemon.call("route", prompt=prompt, confirmed=True)["text"]
    with pairing(folder) as stored:
        stored.is_routed = True
    if not guidance:
        return {}
    context = guidance + _how_to_call(daemon, record)
    return {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": context}}


def _judge(daemon: _Daemon, folder: str, record: Pairing) -> Message:
    if not record.is_routed and not record.servers:
        raise Unavailable(_NO_START)
    gate = daemon.call("structuralGate", reuse=True)
    if not gate["mayStop"] and record.holds < MAX_HOLDS:
        with pairing(folder) as stored:
            stored.holds = record.holds + 1
        return {"decision": "block", "reason": gate["text"] + _how_to_call(daemon, record)}
    # Changes from here to the next prompt are the person's. With no hook for prompts, that would be all of them.
    if record.is_routed:
        daemon.call("event", name="agent_end")
    if gate["verdict"] == "passed" or (gate["verdict"] == "unverified" and not gate["changed"]):
        return {}
    unmet = "".join(f"\n- {what}" for what in (*(each["what"] for each in gate["unmet"]), *gate["doubts"]))
    return {"systemMessage": f"Pillion's verdict on this work: {gate['verdict']}.{unmet}"}


def _how_to_call(daemon: _Daemon, record: Pairing) -> str:
    if daemon.session in record.servers.values():
        return ""
    example = shlex.join([sys.argv[0], "structural-gate", "--session", daemon.session])
    return f"\nWithout Pillion's MCP tools, each is a shell command that needs this session, as in `{example}`."
