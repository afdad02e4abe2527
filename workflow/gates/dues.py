"""What a task owes, by what it has done. What a prompt seemed to ask for plays no part."""

from typing import NamedTuple

from ...base.vcs.head_log import switch_since
from ..prompts.protocols import FIRST_CALLS, MAX_MICRO_FILES, MAX_MICRO_LINES, PROTOCOLS
from .changes.authorship import Authorship
from .task import Task


class Due(NamedTuple):
    """A tool that a task must have used: why, and what to do."""

    why: str
    next: str


class Dues(NamedTuple):
    """The protocol that a task is judged by, and what it owes, by tool. Lanes add their own objections."""

    kind: str | None
    tools: dict[str, Due]


def dues_of(root: str, task: Task, authorship: Authorship) -> Dues:
    """A session whose prompts are not routed owes nothing."""
    if task.kind is None:
        return Dues(None, {})
    kind, tools = "micro-coding" if authorship.own else "none", dict[str, Due]()
    if len(paths := authorship.by_hand()) > MAX_MICRO_FILES or authorship.changed_lines(paths) > MAX_MICRO_LINES:
        why = f"a change of over {MAX_MICRO_FILES} files or {MAX_MICRO_LINES} lines"
        kind, tools["spec_gate"] = "coding", Due(why, f"Call {FIRST_CALLS['spec_gate']}")
    if task.head_log is not None and (switch := switch_since(root, task.head_log)):
        advice = f"Switch back, and call {FIRST_CALLS['branch_switch_guard']}, which leaves no work behind"
        kind, tools["branch_switch_guard"] = "single-branch", Due(f"the switch from {switch[0]} to {switch[1]}", advice)
    for tool in PROTOCOLS[task.named or "none"].required:
        tools[tool] = Due(f"the {task.named} protocol", f"Call {FIRST_CALLS[tool]}")
    return Dues(task.named or kind, tools)
