"""Starting a child agent for a lane."""

from ...workspace.call import Call
from ..jobs.job import Order, Parent
from .groups import create_worktree
from .lanes import Lanes
from .manifest import Lane, Manifest
from .scope import LaneScope


def dispatch(
    lanes: Lanes, call: Call, group: str, name: str, note: str | None, model: str | None, parent: Parent | None
) -> None:
    """The caller has the lane's turn."""
    lanes.require_idle(lanes.runs.load(group).lane(name))
    worktree = create_worktree(lanes, call, group, name).worktree
    manifest = lanes.runs.load(group)
    prompt = brief(manifest, manifest.lane(name), list(lanes.receipts.checks()), note)
    job = lanes.jobs.start(
        call, Order(prompt, kind="lane", worktree=worktree, session=f"{group}-{name}", model=model, parent=parent)
    )
    with lanes.runs.editing(group) as manifest:
        lane = manifest.lane(name)
        lane.jobs.append(job.id)
        lane.awaits_job = True
        lane.become("running")
    call.workspace.events.add(call.session.conversation, "lane", action="dispatched", group=group, id=lane.id)


def brief(manifest: Manifest, lane: Lane, checks: list[str], note: str | None) -> str:
    """All that someone who takes over the lane needs to know."""
    lines = [f"You do {lane.id} of {manifest.group}, in a git worktree of your own. Others do the other lanes."]
    if manifest.objective:
        lines.append(f"The whole objective: {manifest.objective}")
    lines += ["Your items, in order:", *(f"- {item.id}: {item.description}".removesuffix(": ") for item in lane.items)]
    files = ", ".join(lane.files) if lane.files and not lane.is_open_ended else LaneScope(manifest, lane).described
    lines.append(f"You may change: {files}. Any other change is refused, and by shell it blocks the lane.")
    for other in map(manifest.lane, lane.depends_on):
        lines.append(f"You start from the verified work of {other.id}. {other.note or ''}".rstrip())
    if lane.reason:
        lines.append(f"An earlier try left its work here, and stopped because {lane.reason}.")
    lines += [each for each in dict.fromkeys((lane.note, note)) if each]
    if checks and lane.writes:
        lines.append(f"These checks must pass (`pillion check NAME`): {', '.join(checks)}.")
    lines.append(
        "Stay on this branch. You need not commit. End with a short report, and name anything you left undone."
    )
    return "\n".join(lines)
