"""Which files a lane may write, and the guard that holds commits to that."""

import threading
from collections.abc import Sequence

from ...base.errors import Refusal
from ...base.system.files import signature
from ...base.wording import listed
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ..checks.globs import Globs
from ..checks.listing import digest_of
from ..checks.receipts import Receipts
from ..git.git import git_for
from .manifest import Lane, Manifest
from .planning.items import in_batches
from .runs import HeldLane, Runs


class LaneScope:
    """The set of paths that a lane may write."""

    def __init__(self, manifest: Manifest, lane: Lane) -> None:
        self._own = [Globs(some) for some in in_batches(lane.files)]
        self._others: list[Globs] | None = None
        self.described = listed(lane.files) if lane.writes else "no file, as it only reads"
        if lane.is_open_ended:
            taken = [glob for other in manifest.lanes if other is not lane for glob in other.files]
            self._others = [Globs(some) for some in in_batches(taken)]
            self.described = f"all but {listed(taken)}" if taken else "every file"

    def __contains__(self, path: str) -> bool:
        if path.startswith(".pi/agent-runs/"):
            return False
        if any(path in globs for globs in self._own):
            return True
        return self._others is not None and not any(path in globs for globs in self._others)


class ScopeGuard:
    """Refuses a change outside the files of the caller's lane."""

    def __init__(self, runs: Runs, receipts: Receipts) -> None:
        self._runs = runs
        self._receipts = receipts
        self._lock = threading.Lock()
        self._last: tuple[object, Lane, LaneScope] | None = None

    def check(self, call: Call, changes: Sequence[Change]) -> None:
        if (held := self._runs.lane_of(call.session.conversation, call.workspace.root)) is None:
            return
        lane, scope = self._current(held)
        outside: list[str] = []
        for change in changes:
            left = {change.before.path: None, change.path: change.data}
            outside += (path for path in left if path not in scope and not self._restores(call, lane, path, left[path]))
        if outside:
            names = [call.paths.name(path) for path in outside]
            raise Refusal(
                "out_of_scope",
                f"{listed(names)} is outside {lane.id} of {held.group}, which owns {scope.described}. Nothing was "
                "changed. Keep to those files, and report what else is needed: whoever leads the group can add `files` "
                "with the `update` action of `agent_orchestrator`.",
                paths=names,
                lane=lane.id,
            )
        if lane.worktree and not held.is_by_worktree:
            call.note(f"This change is no part of {lane.id}, whose work is what is in {lane.worktree}.")

    def _current(self, held: HeldLane) -> tuple[Lane, LaneScope]:
        key = held, signature(self._runs.path(held.group))
        with self._lock:
            if self._last is None or self._last[0] != key:
                manifest = self._runs.load(held.group)
                lane = manifest.lane(held.lane)
                self._last = key, lane, LaneScope(manifest, lane)
            return self._last[1:]

    def _restores(self, call: Call, lane: Lane, path: str, data: bytes | None) -> bool:
        """A lane must be able to take back what a shell command did outside its files."""
        root = call.workspace.root
        if lane.worktree == root and lane.base:
            git = git_for(call)
            then = git.attempt("cat-file", "--filters", f"{lane.base}:{path}")
            if then.returncode:
                # An ignored file was never in the commit, and may well have been there.
                return data is None and git.attempt("ls-files", "-co", "--exclude-standard", "--", path).stdout != b""
            return then.stdout == data
        if lane.in_place and lane.in_place.root == root and path in lane.violations:
            touch = (self._receipts.contents.touched_since(lane.in_place.version) or {}).get(path)
            modes = 0o644, 0o755
            return touch is not None and touch.then in ([None] if data is None else [digest_of(data, m) for m in modes])
        return False
