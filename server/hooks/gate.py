"""Routing an agent's prompts and holding its finish, in every folder in which it works."""

import os
import shlex
import sys

from ...base.jsonrpc import Message
from ..agents.callers import RulesFields
from ..agents.records import remove_old_records
from ..client.link import Link, Unavailable, connect
from .conversation import Conversation
from .modes import briefing, request_to_rewrite
from .own_tools import on_own_tool
from .rules import may_change_nothing, rules_on_reading

# The gate lets go of an agent that changes nothing. This is for one that keeps changing things in vain.
MAX_HOLDS = 5

_NO_START = "It did not see the task begin, so it cannot tell what this agent changed. Run `pillion setup` again."
_NEEDS_TRUST = "Pillion cannot run this repository's checks, and so verify any work, until you run `pillion trust`."
_NOT_JUDGED = "Pillion has not judged this work: where the agent may change nothing, no check is run."


def on_prompt(conversation: Conversation, named: str | None) -> Message:
    event, folder = conversation.event, conversation.folder
    if conversation.sub_agent:
        return {}
    remove_old_records()
    has_server = _pair(conversation, named)
    with conversation.remembering() as memory:
        earlier = memory["folders"].get("", {}) if event.is_notification else {}
        memory["folders"][""], memory["kind"], memory["holds"] = earlier | {folder: False}, None, 0
        memory["flag_rules"] = _flag_rules(conversation)
    link = connect(folder, "hook")
    brief = "" if event.is_notification else briefing(conversation, link)
    if not _has_gates(conversation, link):
        return event.telling(brief)
    # A notification wakes the agent for the turn that it was in.
    params: Message = {"steering": True} if event.is_notification else {"prompt": event.text("prompt")}
    routed = conversation.ask(link, "route", **params)
    with conversation.remembering() as memory:
        memory["folders"][""][folder], memory["kind"] = True, routed["named"]
        is_told, memory["untrusted"] = set(routed["untrusted"]) <= set(memory["untrusted"]), routed["untrusted"]
    notice = {} if is_told else {"systemMessage": _NEEDS_TRUST}
    if event.is_notification:
        return notice
    guidance = routed["text"] and routed["text"] + _how_to_call(conversation, has_server)
    return event.telling("\n\n".join(filter(None, [guidance, brief]))) | notice


def follow(conversation: Conversation) -> None:
    """An agent that has entered a worktree begins its task there, before it can change anything."""
    folder, visited = conversation.folder, conversation.memory["folders"]
    if folder == conversation.start and "" not in visited:
        return
    if folder in visited.get("", ()) or folder in visited.get(conversation.sub_agent, ()):
        return
    link = connect(folder, "hook")
    if is_routed := _has_gates(conversation, link):
        kind = conversation.memory["kind"]
        conversation.ask(link, "route", kind=kind, prompt=None if kind else "Continue")
    else:
        conversation.ask(link, "briefing", housekeeping=True)
    with conversation.remembering() as memory:
        memory["folders"].setdefault(conversation.sub_agent, {})[folder] = is_routed


def on_stop(conversation: Conversation, named: str | None) -> Message:
    """A sub-agent is judged only in a worktree of its own. Elsewhere it is only told what it has broken."""
    folders = dict(conversation.memory["folders"].get(conversation.sub_agent, {}))
    if conversation.event.awaits_sub_agent:
        return {}
    if conversation.sub_agent and not folders:
        return on_own_tool(conversation)
    has_server = _pair(conversation, named)
    folders.setdefault(conversation.folder, False)
    holds = conversation.memory["holds"] if conversation.event.fields.get("stop_hook_active") else 0
    may_hold = holds < MAX_HOLDS and conversation.event.can_go_on
    links = {folder: connect(folder, "hook") for folder in folders if os.path.isdir(folder)}
    to_judge, notices = _worth_judging(conversation, {folder: links[folder] for folder in links if folders[folder]})
    for folder, link in links.items():
        if folders[folder] and folder not in to_judge:
            continue
        where = f"In {folder}: " if len(links) > 1 else ""
        has_begun = folders[folder] or (has_server and folder == conversation.start)
        objection, notice = _judge(conversation, link, is_routed=folders[folder], has_begun=has_begun)
        if objection and may_hold:
            with conversation.remembering() as memory:
                memory["holds"] = holds + 1
            return conversation.event.holding(where + objection + _how_to_call(conversation, has_server))
        notices += [where + notice] if notice else []
    guarded = None if conversation.sub_agent else conversation.memory["guarded"]
    # After the gate, so that the answer is held to the receipts that the gate has just made.
    if guarded in links and may_hold and (request := request_to_rewrite(conversation, links[guarded])):
        return conversation.event.holding(request)
    # Changes from here to the next prompt are the person's. With no hook for prompts, that would be all of them.
    for folder in (each for each in links if folders[each] or each == guarded):
        conversation.ask(links[folder], "event", name="agent_end")
    if conversation.sub_agent:
        with conversation.remembering() as memory:
            memory["folders"].pop(conversation.sub_agent, None)
    return {"systemMessage": "\n".join(notices)} if notices else {}


def _worth_judging(conversation: Conversation, routed: dict[str, Link]) -> tuple[list[str], list[str]]:
    """The folders in which the agent could do what a gate asks, and what the person is told of the others."""
    is_read_only = may_change_nothing(conversation)
    if len(routed) < 2 and not is_read_only:
        return list(routed), []
    changed = [each for each in routed if conversation.ask(routed[each], "ownTool", action="task")["hold"]]
    if is_read_only:
        return [], [_NOT_JUDGED] if changed else []
    # A task that has moved to a worktree has left nothing to do where it began.
    return changed or [conversation.folder], []


def _judge(conversation: Conversation, link: Link, *, is_routed: bool, has_begun: bool) -> tuple[str, str]:
    """Why the agent must go on, and what the person is told if it does not. Either may be empty."""
    rules = rules_on_reading(conversation)
    # A task that began with gates is judged, whatever the agent has done to the settings since.
    if not is_routed and not _has_gates(conversation, link):
        late = conversation.ask(link, "ownTool", action="stop", access=rules)
        return late["text"], ""
    if not has_begun:
        raise Unavailable(_NO_START)
    gate = conversation.ask(link, "structuralGate", reuse=True, access=rules)
    objection = "" if gate["mayStop"] else gate["text"]
    if gate["verdict"] == "passed" or (gate["verdict"] == "unverified" and not gate["changed"]):
        return objection, ""
    unmet = "".join(f"\n- {what}" for what in (*(each["what"] for each in gate["unmet"]), *gate["doubts"]))
    reason = f" ({gate['reason']})" if "reason" in gate else ""
    return objection, f"Pillion's verdict on this work: {gate['verdict']}{reason}.{unmet}"


def _pair(conversation: Conversation, named: str | None) -> bool:
    """Takes on the session of the agent's MCP server, if that has one. Returns whether a server serves this one."""
    from ..agents.pairing import pairing  # psutil is slow to import, and the hooks of tools never need it.

    with pairing() as paired:
        served = set(paired["servers"].values())
        if len(fixed := sorted(served - {""})) > 1 and not named:
            raise Unavailable(f"This agent has several sessions ({', '.join(fixed)}). Give the hook `--session NAME`.")
        with conversation.remembering() as memory:
            memory["session"] = named or min(fixed, default=None)
        if not conversation.sub_agent:
            paired["caller"] = conversation.caller
    return not served.isdisjoint(("", conversation.name))


def _flag_rules(conversation: Conversation) -> list[RulesFields]:
    if conversation.event.agent != "claude-code":
        return []
    from ..agents.pairing import agent_process
    from ..agents.rules.claude_code import rules_from_flags

    return rules_from_flags(agent_process().arguments, [conversation.start, conversation.folder])


def _has_gates(conversation: Conversation, link: Link) -> bool:
    return conversation.ask(link, "status", housekeeping=True)["gates"]


def _how_to_call(conversation: Conversation, has_server: bool) -> str:
    if has_server:
        return ""
    example = shlex.join([sys.argv[0], "structural-gate", "--session", conversation.name])
    return f"\nWithout Pillion's MCP tools, each is a shell command that needs this session, as in `{example}`."
