"""What the person has chosen for every prompt: a mode with its answer guard, a language, and saved facts."""

from ..client.link import Link, connect
from .conversation import Conversation

# Under these names the log counts a turn's deeds.
_DEEDS = {"before_shell": "bash", "after_edit": "own_edit"}


def briefing(conversation: Conversation, link: Link) -> str:
    """These agents have a policy of their own, so they get only one that the person has asked for."""
    found = conversation.ask(link, "briefing", housekeeping=True)
    has_mode = found["base"] != "default"
    with conversation.remembering() as memory:
        memory["guarded"] = conversation.folder if has_mode else None
    if has_mode:
        conversation.ask(link, "briefing", prompt=conversation.event.text("prompt"))
    sections = found["sections"]
    policy = sections["policy"] if has_mode or found["intensity"] != "standard" else ""
    return "\n\n".join(filter(None, [policy, sections["language"], sections["memories"]]))


def note_deed(conversation: Conversation) -> None:
    """With gates off, nothing else tells the guard what the agent's own tools have done."""
    if (folder := conversation.memory["guarded"]) and (tool := _DEEDS.get(conversation.event.moment)):
        conversation.ask(connect(folder, "hook"), "event", name="tool_result", tool=tool)


def request_to_rewrite(conversation: Conversation, link: Link) -> str:
    """Empty if the final answer may go through."""
    guard = conversation.ask(link, "answer", text=conversation.event.final_answer)
    return guard["text"] if guard["lacks"] else ""
