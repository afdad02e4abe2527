"""Making worktrees, setting them up, and removing them without losing anything."""

import json
import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from ...base.errors import Refusal
from ...base.file_names import escaped
from ...base.system.processes.commands import run_command
from ...base.wording import listed
from ...workspace.call import Call
from ...workspace.settings.files import SettingsFiles
from ...workspace.state.abandoned import Abandoned
from ...workspace.state.folders import existing_state_folder
from ...workspace.state.trust import Supplied, Trust
from ..checks.globs import Globs
from ..checks.receipts import Receipts, tail_of
from ..git.git import Git, Worktree, worktrees_of
from ..git.ignored import IGNORED, holds_work
from .runs import Runs

# In a worktree's own git folder. It says that Pillion made the worktree, and once set up, when that began and ended.
_RECORD = "pillion-setup"


def supplied_for_lanes(
    _root: str, settings: SettingsFiles, _trust: Trust, _environment: Mapping[str, str]
) -> Iterator[Supplied]:
    if command := settings.current.lanes.setup:
        yield Supplied(f"worktree setup: {shlex.join(command)}")


class Worktrees:
    """Makes, sets up and removes the worktrees of lanes and integrations.

    `unsaved_in` asks another workspace's daemon which of its files have unsaved text.
    """

    def __init__(self, runs: Runs, receipts: Receipts, unsaved_in: Callable[[str], list[str]]) -> None:
        self._runs = runs
        self._receipts = receipts
        self._unsaved_in = unsaved_in

    def place_for(self, branch: str) -> str:
        # Tools stumble over percent signs in paths, and `+` is quoted itself, so no two branches share a folder.
        name = quote(branch, safe="/").replace("/", "+").replace("%", "=")
        return os.path.join(os.path.realpath(self._runs.state_folder), "worktrees", name)

    def of(self, git: Git, branch: str) -> Worktree | None:
        """The branch's own folder comes first, whatever is checked out there by now."""
        found = [each for each in worktrees_of(git) if os.path.isdir(each.path)]
        own = [each for each in found if each.path == self.place_for(branch)]
        return next(iter(own or [each for each in found if each.branch == branch]), None)

    def untrusted_setup(self, call: Call) -> str | None:
        for each in supplied_for_lanes("", call.workspace.settings, self._receipts.trust, {}):
            if not self._receipts.trust.covers(each):
                return (
                    f"The setup command ({shlex.join(call.settings.lanes.setup)}) is new or changed in this "
                    "repository. Ask the person to run `pillion trust`."
                )
        return None

    def ensure(self, call: Call, git: Git, branch: str, start: str) -> str:
        """The branch's worktree, which may still have to be set up. `start` is for a branch that is new."""
        if found := self.of(git, branch):
            if not _record(git.at(found.path)).exists():
                problem = f"{branch} is checked out in {escaped(found.path)}, which Pillion did not make"
                raise Refusal("blocked", f"{problem}. Work there, or switch that to another branch.")
            require_branch(git.at(found.path), branch)
            return found.path
        if problem := self.untrusted_setup(call):
            raise Refusal("untrusted", f"{problem} No worktree was made.")
        path = self.place_for(branch)
        # Git lists a worktree while it is half made, and two that are added at once can trip over each other.
        with self._runs.turn(".worktrees", call.check_cancelled):
            if any(each.path == path for each in worktrees_of(git)):
                git.run("worktree", "remove", path)  # Someone deleted the folder, and git still has it on its list.
            if git.tip(branch):
                git.run("worktree", "add", "--quiet", path, branch)
            else:
                git.check_room_for(branch)
                git.run("worktree", "add", "--quiet", "--no-track", "-b", branch, path, start)
            _record(git.at(path)).touch()
        return path

    def set_up(self, call: Call, git: Git, *, again: bool = False) -> None:
        """Once, or until it succeeds."""
        record, settings = _record(git), call.settings.lanes
        if _setup_time(git) and not again:
            return
        if problem := self.untrusted_setup(call):
            raise Refusal("untrusted", problem)
        # These are compared with files' times, so they are read from the file system's own clock.
        record.touch()
        began = record.stat().st_ctime_ns
        if settings.setup:
            call.progress("Setting up", 0, 1)
            environment = {**call.environment, "PILLION_REPOSITORY": self._runs.repository}
            seconds = settings.setup_timeout_seconds
            run = run_command(settings.setup, git.folder, environment, seconds, call.check_cancelled)
            if not run.succeeded:
                raise Refusal(
                    "blocked",
                    f"The setup command ({shlex.join(settings.setup)}) {run.problem or f'exited with {run.exit_code}'} "
                    f"in {escaped(git.folder)}. The worktree is kept, and the same call tries again.\n"
                    f"{tail_of(run.output)}".rstrip(),
                )
        record.touch()
        record.write_text(json.dumps([began, record.stat().st_ctime_ns] if settings.setup else [0, 0]))

    def by_products(self, git: Git) -> Callable[[str], bool]:
        """Whether a path is a check's declared output, or as the setup command left it. Such a file is no work."""
        outputs = Globs(self._receipts.outputs())
        began, ended = _setup_time(git) or (0, 0)

        def is_by_product(path: str) -> bool:
            with suppress(OSError):
                return path in outputs or began <= os.lstat(f"{git.folder}/{path}").st_ctime_ns <= ended
            return False

        return is_by_product

    def uncommitted(self, git: Git) -> list[str]:
        is_by_product = self.by_products(git)
        return [path for path in git.dirty() if not is_by_product(path)]

    def unsaved(self, call: Call, root: str) -> list[str]:
        if root == call.workspace.root:
            return [each.path for each in call.workspace.view.unsaved()]
        return self._unsaved_in(root)

    def unsettled(self, call: Call, git: Git) -> str | None:
        """Why the worktree holds more than its commits. It continues "It ..."."""
        if unfinished := git.unfinished():
            return f"has {unfinished} under way. Finish or abort that first"
        if unsaved := self.unsaved(call, git.folder):
            return f"has unsaved text in an editor ({listed(unsaved)}). Ask the person to save or discard that"
        if dirty := self.uncommitted(git):
            return f"has uncommitted changes ({listed(dirty)}). Commit or discard them first"
        return None

    def remove(self, call: Call, git: Git, worktree: Worktree, *, force: bool) -> None:
        if problem := self._reason_to_keep(call, git.at(worktree.path), worktree, force):
            raise Refusal("blocked", f"{escaped(worktree.path)} was not removed, as it {problem}.")
        # What git would object to is only by-products and Pillion's own files.
        git.run("worktree", "remove", "--force", worktree.path)
        self._runs.release(worktree.path, is_worktree=True)

    def remove_own(self, call: Call, git: Git, branch: str, *, force: bool) -> bool:
        """The branch's own folder, with its index and history. Whether there was one."""
        worktree = next((each for each in worktrees_of(git) if each.path == self.place_for(branch)), None)
        if worktree is None:
            return False
        if not os.path.isdir(worktree.path):
            git.run("worktree", "remove", worktree.path)
            return True
        state = existing_state_folder(worktree.path)
        self.remove(call, git, worktree, force=force)
        # Its daemon may still be writing there. What is left then is for `pillion gc`.
        with suppress(OSError):
            if state:
                Abandoned(state, worktree.path, None, is_gone=True).remove()
        return True

    def _reason_to_keep(self, call: Call, git: Git, worktree: Worktree, force: bool) -> str | None:
        if not _record(git).exists():
            return "was not made by Pillion. Use `git worktree remove`"
        if worktree.path == call.workspace.root:
            return "is the workspace that you are in. Call this from another worktree"
        if worktree.is_locked:
            return "is locked. Run `git worktree unlock` first"
        if problem := self.unsettled(call, git):
            return problem
        if git.is_head_stranded():
            return "has commits that are on no branch. Run `git branch NAME` there to keep them"
        if os.path.isdir(f"{git.private_folder()}/modules") or any(map(os.path.lexists, _submodule_marks(git))):
            return "holds submodules, whose commits may be nowhere else. Push them, and use `git worktree remove`"
        if not force and (unseen := self.unseen_by_git(git)):
            return f"holds files that git ignores ({listed(unseen)}). Move them, or pass `force` to delete them too"
        return None

    def unseen_by_git(self, git: Git) -> list[str]:
        """Less what can be made again."""
        is_by_product = self.by_products(git)
        # Git is told not to look at these, so their changes show nowhere.
        hidden = [entry[2:] for entry in git.listed("ls-files", "-z", "-v") if entry[0] == "S" or entry[0].islower()]
        return [path for path in git.listed(*IGNORED) + hidden if holds_work(git.folder, path, is_by_product)]


def require_branch(git: Git, branch: str) -> None:
    if (found := git.branch()) != branch:
        where = f"{escaped(git.folder)} is on {found or 'no branch'}"
        raise Refusal("blocked", f"{where}, and should be on {branch}. Switch it back.")


def _record(git: Git) -> Path:
    return Path(git.private_folder(), _RECORD)


def _setup_time(git: Git) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        began, ended = json.loads(_record(git).read_bytes())
        return began, ended
    return None


def _submodule_marks(git: Git) -> Iterator[str]:
    entries = (entry for entry in git.listed("ls-files", "-z", "--stage") if entry.startswith("160000"))
    return (os.path.join(git.folder, entry.partition("\t")[2], ".git") for entry in entries)
