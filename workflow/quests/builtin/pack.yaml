title: Learning Pillion
levels:
  - id: looking
    title: Looking around
  - id: editing
    title: Editing safely
    unlocks: [todo, memory]
  - id: code
    title: Working with code
    unlocks: [check, spec_gate, structural_gate]
  - id: proof
    title: Proving it
    unlocks: [parallel_work_plan, agent_orchestrator, worktree_manage, integration_verifier]
  - id: lanes
    title: Working side by side
