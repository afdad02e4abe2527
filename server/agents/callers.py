"""Whose a call is, and in which folder it acts."""

import os
from typing import Literal, TypedDict

from ...base.spelling import sub_agent_of
from ...base.vcs.roots import find_root
from ...workspace.state.state_folder import digest

AgentName = Literal["claude-code", "codex", "gemini", "opencode"]


class RulesFields(TypedDict):
    """One source's rules, as a request's `access` takes them."""

    source: str
    hidden: list[str]
    readOnly: list[str]


class Caller(TypedDict, total=False):
    """What is known of the conversation that makes a call."""

    conversation: str
    subAgent: str
    folder: str
    # Another after each compaction, and empty before the first.
    window: str
    rules: list[RulesFields]
    # The params of `approval`, where a dialog stood before the call. If it runs, the person has said yes.
    approval: dict[str, object]


def conversation_name(agent: AgentName, conversation_id: str) -> str:
    """The same again when the conversation is resumed."""
    return f"{agent.partition('-')[0]}-{digest(ascii(conversation_id))[:8]}"


def session_name(conversation: str, sub_agent_id: str | None) -> str:
    return sub_agent_of(conversation, digest(ascii(sub_agent_id))[:6]) if sub_agent_id else conversation


def followed(start: str, now: str) -> str:
    """The folder to work in, for an agent that began in `start`. It follows into a worktree, but not a shell's `cd`."""
    home, root = find_root(start), find_root(os.path.realpath(now))
    if root == home:
        return start
    from ...base.vcs.worktrees import repository_of  # Most hooks never come here, and their time is imports.

    return root if repository_of(root) == repository_of(home) else start
