"""Making an agent's own read, edit and shell safe beside an editor's unsaved text."""

import os

from ...base.file_names import is_within
from ...base.jsonrpc import Message
from ...base.patterns.globs import escaped_glob
from ...base.system.processes.suspension import Suspension
from ...base.vcs.roots import find_root
from ...workspace.state.folders import existing_state_folder
from ..agents.callers import RulesFields
from ..client.address import Address
from ..client.link import Link, Suspended, dial
from .conversation import Conversation
from .rules import rules_on_reading


def on_own_tool(conversation: Conversation) -> Message:
    event = conversation.event
    by_folder: dict[str, list[str]] = {conversation.folder: []} if event.moment in ("shell", "stop") else {}
    for name in event.paths():
        path = os.path.join(conversation.working_folder, os.path.expanduser(name))
        by_folder.setdefault(_folder_of(conversation, os.path.realpath(path)), []).append(path)
    text = event.command_and_output() if event.moment == "shell" else None
    told: list[str] = []
    for folder, paths in by_folder.items():
        if answer := _ask(conversation, folder, paths, action=event.moment, text=text):
            if answer["hold"]:
                return event.holding(answer["text"])
            told.append(answer["text"].strip())
    context = "\n".join(filter(None, told))
    return event.telling(context and f"Pillion: {context}")


def _folder_of(conversation: Conversation, path: str) -> str:
    """Where to ask about a file. One in another repository may be open in an editor there."""
    root, own = find_root(os.path.dirname(path)), find_root(conversation.folder)
    is_in_no_repository = root == os.path.dirname(path) and not os.path.lexists(os.path.join(root, ".git"))
    return conversation.folder if root == own or (is_in_no_repository and is_within(path, own)) else root


def _ask(conversation: Conversation, folder: str, paths: list[str], **params: object) -> Message | None:
    """None where no daemon runs. No editor has unsaved text there, so none is started."""
    root = find_root(folder)
    if not existing_state_folder(root):
        return None
    address = Address(root)
    # To find out anew would take a second at every use of a tool.
    if conversation.memory["was_suspended"] and (daemon := Suspension(address.lock).holder()) and daemon.is_stopped:
        raise Suspended(daemon.pid)
    was_suspended = False
    try:
        link: Link | None = dial(address)
        if link is None or link.attach(folder, "hook")["retiring"]:
            return None
        return conversation.ask(link, "ownTool", paths=paths, access=_rules(conversation, paths), **params)
    except Suspended:
        was_suspended = True
        raise
    finally:
        if was_suspended != conversation.memory["was_suspended"]:
            with conversation.remembering() as memory:
                memory["was_suspended"] = was_suspended


def _rules(conversation: Conversation, paths: list[str]) -> list[RulesFields]:
    """They do not hide the files that the agent's own tool was allowed, as when the person has been asked."""
    if conversation.event.moment == "before_edit":
        return []
    allowed = [f"!{escaped_glob(path)}" for path in paths]
    return [{**each, "hidden": each["hidden"] + allowed} for each in rules_on_reading(conversation)]
