"""The tools and guidance for each kind of task."""

from typing import NamedTuple

# More work than this is no micro-coding, whatever the prompt said.
MAX_MICRO_FILES = 2
MAX_MICRO_LINES = 30

_FOR_WORK = "check", "structural_gate"
_FOR_PLANS = *_FOR_WORK, "spec_gate", "loop_transition", "ledger"
_ALWAYS = "memory", "todo", "protocol"
_FINISH = "Finish with structural_gate."


class Protocol(NamedTuple):
    """The tools to offer for a kind of task, and the guidance that a model gets for it."""

    # They are owed only where the person has named the protocol.
    required: tuple[str, ...]
    # The tools to offer a model, beside the required and the core ones.
    optional: tuple[str, ...]
    guidance: str
    # The mode that it brings, unless the prompt chooses another.
    mode: str | None = None

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys((*self.required, *self.optional, *_ALWAYS)))


PROTOCOLS = {
    "none": Protocol((), (), ""),
    "micro-coding": Protocol((), _FOR_WORK, "Make the change, then call structural_gate once. It runs the checks."),
    "single-branch": Protocol(
        ("branch_switch_guard",), _FOR_PLANS, f"Change branch with branch_switch_guard before any edit. {_FINISH}"
    ),
    "coding": Protocol(
        ("spec_gate",),
        _FOR_PLANS,
        f"Before a change of over {MAX_MICRO_FILES} files or {MAX_MICRO_LINES} lines, call spec_gate with the "
        f"objective, the scope and criteria bound to checks. If you change anything, finish with structural_gate.",
        "coding",
    ),
    "ulw": Protocol(
        ("spec_gate", "ulw_harness"),
        _FOR_PLANS,
        f"Call spec_gate, then start ulw_harness and record evidence in it as you go. {_FINISH}",
        "coding",
    ),
    "report-research": Protocol(
        ("spec_gate", "report_research_gate"),
        (*_FOR_PLANS, "source_registry"),
        f"Call spec_gate, research, and record the sources with report_research_gate before writing. {_FINISH}",
        "report",
    ),
    "parallel-work": Protocol(
        ("spec_gate", "parallel_work_plan", "agent_orchestrator", "worktree_manage", "integration_verifier"),
        _FOR_PLANS,
        "Call spec_gate, split the work with parallel_work_plan, then call agent_orchestrator with start, "
        "run and land. "
        f"{_FINISH}",
    ),
    "worktree-lane": Protocol(
        ("agent_orchestrator", "worktree_manage"),
        _FOR_PLANS,
        "Get the lane's worktree with worktree_manage, activate the lane with agent_orchestrator, and change only "
        f"its files. {_FINISH}",
    ),
    "integration": Protocol(
        ("integration_verifier",),
        (*_FOR_PLANS, "agent_orchestrator", "worktree_manage"),
        f"Merge and check the lanes with integration_verifier, then call agent_orchestrator with land. {_FINISH}",
    ),
    "approval-boundary": Protocol(
        (),
        _FOR_PLANS,
        "Do the work that leads up to it, then try the step itself: a known command waits for the person's word. "
        "Cross no boundary by other means unless they have confirmed. If they have not, call structural_gate with "
        "outcome blocked, and say what awaits their word.",
    ),
}

# The call that gives each required tool its effect.
FIRST_CALLS = {
    "spec_gate": 'spec_gate {"action": "start", "objective": ..., "scope": [...], "acceptanceCriteria": [...]}',
    "branch_switch_guard": 'branch_switch_guard {"targetBranch": ...}',
    "ulw_harness": 'ulw_harness {"action": "start", "objective": ...}',
    "report_research_gate": 'report_research_gate {"objective": ..., "sources": [...]}',
    "parallel_work_plan": 'parallel_work_plan {"items": [...]}',
    "agent_orchestrator": 'agent_orchestrator {"action": "start"}',
    "worktree_manage": 'worktree_manage {"action": "create"}',
    "integration_verifier": "integration_verifier",
}
