"""A writer's own jj workspace or git worktree, which starts as a copy of the parent's current files."""

import filecmp
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...base.errors import Refusal
from ...base.vcs.git import NOBODY, is_repository, run_git
from ...base.vcs.jj import find_jj, run_jj
from ...base.vcs.roots import REPOSITORY_MARKERS
from ...workspace.call import Call
from ...workspace.state.folders import folder_for
from ..checks.listing import unignored
from .job import Access, Job


def access_for_writer(root: str, environment: Mapping[str, str]) -> Access:
    if environment.get("RLM_JJ") != "0" and os.path.isdir(os.path.join(root, ".jj")) and find_jj(environment):
        return "jj"
    if is_repository(root):
        return "git"
    return "direct" if environment.get("RLM_UNSAFE_NO_JJ_WRITE") == "1" else "read"


def make_worktree(job: Job, call: Call) -> None:
    if job.access == "jj":
        run_jj(job.origin, call.safe_environment, "workspace", "add", f"--name={_name(job)}", "--", job.root)
    else:
        run_git(job.origin, "worktree", "add", "--detach", "--no-checkout", "--", job.root, _head(job.origin))
        run_git(job.root, "read-tree", "HEAD")
    _mirror(job.origin, job.root, call)
    for snapshot in call.workspace.view.unsaved():
        if snapshot.data is not None and not os.path.isabs(snapshot.path):
            target = Path(job.root, snapshot.path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(snapshot.data)


def recovered_copies(job: Job) -> str | None:
    """The folder where recovery in the job's worktree has kept what may be the only copy of some work, if it has."""
    folder = os.path.join(folder_for("state", job.root), "recovered")
    return folder if os.path.isdir(folder) and os.listdir(folder) else None


def remove_worktree(job: Job, repository: str, environment: Mapping[str, str]) -> None:
    """With whatever it holds: the caller has made sure that this is no work. What recovery has kept always stays."""
    own_folders = [job.file("record.git")]
    if os.path.isdir(job.root):
        own_folders.append(folder_for("cache", job.root))
        if not recovered_copies(job):
            own_folders.append(folder_for("state", job.root))
        if job.access == "jj":
            _forget(job, repository, environment)
        for folder, _, _ in os.walk(job.root):
            os.chmod(folder, 0o700)
        shutil.rmtree(job.root)
    if job.access == "git":
        # It is unknown there if it was never made, or has been pruned.
        with suppress(Refusal):
            run_git(repository, "worktree", "remove", "--force", "--", job.root)
    for folder in own_folders:
        shutil.rmtree(folder, ignore_errors=True)


def _forget(job: Job, repository: str, environment: Mapping[str, str]) -> None:
    jj, commit = partial(run_jj, repository, environment, "--ignore-working-copy"), "none()"
    with suppress(Refusal):
        commit = jj("log", "--no-graph", "--template=commit_id", f'--revisions="{_name(job)}"@')
    jj("workspace", "forget", _name(job))
    # Forgetting hides only a commit that is empty. But `jj edit` may have taken the child to somebody else's.
    with suppress(Refusal):
        jj("abandon", f'{commit} & visible_heads() & description(exact:"") ~ working_copies() ~ bookmarks()')


def keep_stranded_commits(job: Job) -> str | None:
    """A new branch for the child's last commit that is on none. jj loses no commit with a workspace."""
    if job.access == "git" and job.has_worktree:
        made = run_git(job.root, "log", "--walk-reflogs", "--grep-reflog=^commit", "--format=%H", "HEAD")
        for commit in made.decode().split():
            if not run_git(job.root, "for-each-ref", "--count=1", f"--contains={commit}"):
                run_git(job.root, "branch", _name(job), commit)
                return _name(job)
    return None


def _head(root: str) -> str:
    with suppress(Refusal):
        return run_git(root, "rev-parse", "--verify", "HEAD^{commit}").decode().strip()
    # A worktree needs a commit, and a new repository has none.
    empty = run_git(root, "mktree").decode().strip()
    return run_git(root, *NOBODY, "commit-tree", "--no-gpg-sign", "-m", "Start", empty).decode().strip()


def _mirror(source: str, target: str, call: Call) -> None:
    """Copies, since a checkout would run filters and hooks, and could give other bytes than the parent has."""
    wanted = dict.fromkeys(_current_files(source))
    present = set(_all_files(target))
    # What jj tracks is the project's, even where git's rules would ignore it.
    wanted |= dict.fromkeys(path for path in present if _is_file(os.path.join(source, path)))
    for path in present - wanted.keys():
        os.unlink(os.path.join(target, path))
        with suppress(OSError):
            os.removedirs(os.path.dirname(os.path.join(target, path)))
    for count, path in enumerate(wanted, 1):
        call.check_cancelled()
        old, new = os.path.join(source, path), os.path.join(target, path)
        # The parent may remove a file meanwhile.
        with suppress(FileNotFoundError):
            if path in present:
                if _is_same(old, new):
                    continue
                os.unlink(new)
            os.makedirs(os.path.dirname(new), exist_ok=True)
            shutil.copy2(old, new, follow_symlinks=False)
        call.progress("Copying", count, len(wanted))


def _current_files(root: str, prefix: str = "") -> Iterator[str]:
    for path in unignored(root, prefix):
        absolute = os.path.join(root, path)
        if _is_file(absolute):
            yield path
        elif any(os.path.lexists(os.path.join(absolute, marker)) for marker in REPOSITORY_MARKERS):
            yield from _current_files(root, path + "/")


def _all_files(root: str, prefix: str = "") -> Iterator[str]:
    for entry in list(os.scandir(os.path.join(root, prefix))):
        if entry.name not in REPOSITORY_MARKERS:
            path = prefix + entry.name
            yield from _all_files(root, path + "/") if entry.is_dir(follow_symlinks=False) else [path]


def _is_file(absolute: str) -> bool:
    """One that is reached through a linked folder is that folder's."""
    folder = os.path.dirname(absolute)
    return (os.path.isfile(absolute) or os.path.islink(absolute)) and not os.path.islink(folder)


def _is_same(old: str, new: str) -> bool:
    return os.lstat(old).st_mode == os.lstat(new).st_mode and not os.path.islink(old) and filecmp.cmp(old, new, False)


def _name(job: Job) -> str:
    return f"pillion-{job.id}"
