"""The person's rules, as far as a hook can know them."""

from ..agents.callers import RulesFields
from .conversation import Conversation

# Claude Code's own sub-agents that it gives no tool for editing.
_READING_AGENTS = "Explore", "Plan"


def rules_of_event(conversation: Conversation) -> list[RulesFields]:
    """Those that hold at this moment, and that only the event tells of."""
    event = conversation.event
    if event.agent == "opencode":
        from ..agents.rules.opencode import rules_of_permissions

        return rules_of_permissions(event.fields.get("permissions", ()), event.tool, event.text("worktree"))
    if event.agent == "codex":
        from ..agents.rules.codex import rules_of_transcript

        return rules_of_transcript(event.text("transcript_path"), conversation.start)
    if event.text("permission_mode") == "plan":
        return [{"source": "Claude Code's plan mode", "hidden": [], "readOnly": ["/"]}]
    if (kind := event.text("agent_type")) in _READING_AGENTS:
        return [{"source": f"Claude Code, whose {kind} agent only reads", "hidden": [], "readOnly": ["/"]}]
    return []


def may_change_nothing(conversation: Conversation) -> bool:
    return any(set(each["readOnly"]) == {"/"} for each in rules_of_event(conversation))


def rules_on_reading(conversation: Conversation) -> list[RulesFields]:
    """So that what a hook says quotes no file that the agent may not read."""
    found = rules_of_event(conversation)
    if conversation.event.agent == "claude-code":
        from ..agents.rules.claude_code import rules_from_settings

        found += rules_from_settings([conversation.start, conversation.folder]) + conversation.memory["flag_rules"]
    elif conversation.event.agent == "gemini":
        from ..agents.rules.gemini import rules_of_folder

        found += rules_of_folder(conversation.start)
    return [{"source": each["source"], "hidden": each["hidden"], "readOnly": []} for each in found if each["hidden"]]
