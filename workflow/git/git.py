"""Git as the client would run it, with its identity and filters, but with no hook.

A command that could run or download what the repository's own settings name needs trust.
"""

import io
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.file_names import escaped, is_staged
from ...base.vcs.git import NOBODY, is_repository, start_git
from ...workspace.call import Call
from ...workspace.settings.files import SettingsFiles
from ...workspace.state.trust import Supplied, Trust
from ..checks.globs import is_own_file
from .trust import LAZY_DOWNLOADS, LFS_DOWNLOADS, supplied_to_git, supplied_to_jj

_TIMEOUT_SECONDS = 600
# These read only refs and commits, so that lanes can be listed without trust.
_HARMLESS = ("check-ref-format", "for-each-ref", "merge-base", "rev-parse", "symbolic-ref", "var", "worktree list")
_UNFINISHED = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_LOG": "a bisection",
}


class Worktree(NamedTuple):
    """An entry of `git worktree list`."""

    path: str
    branch: str | None
    head: str | None
    is_locked: bool


class Merged(NamedTuple):
    """The outcome of merging two commits."""

    tree: str
    # None if the merge is clean.
    conflicts: list[str] | None


class Git:
    """Runs git commands in one folder."""

    def __init__(self, folder: str, environment: Mapping[str, str], trust: Trust, index: str | None = None) -> None:
        self.folder = folder
        self._trust = trust
        self._supplied: list[Supplied] | None = None
        self._environment = environment
        self._index = index

    def at(self, folder: str) -> "Git":
        return Git(folder, self._environment, self._trust)

    def supplied(self) -> list[Supplied]:
        if self._supplied is None:
            self._supplied = list(dict.fromkeys(supplied_to_git(self._ask, self.folder)))
        return self._supplied

    def attempt(self, *words: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        if " ".join(words).startswith(_HARMLESS):
            return self._start(self.folder, words, given, may_download=False)
        self._trust.require(self.supplied(), "Git was not run.")
        may_download = LAZY_DOWNLOADS in self.supplied() or LFS_DOWNLOADS in self.supplied()
        return self._start(self.folder, words, given, may_download=may_download)

    def run(self, *words: str, given: bytes = b"") -> str:
        if (done := self.attempt(*words, given=given)).returncode:
            raise self._failure(done)
        return os.fsdecode(done.stdout).removesuffix("\n")

    def listed(self, *words: str) -> list[str]:
        """For a command that is given `-z`."""
        return self.run(*words).split("\0")[:-1]

    def small_blobs(self, ids: Iterable[str], max_bytes: int) -> dict[str, bytes]:
        """The contents, by id. What is larger, missing or no blob is left out."""
        rows = self.run("cat-file", "--batch-check", given="\n".join(ids).encode()).splitlines()
        sizes = {row[0]: int(row[2]) for row in map(str.split, rows) if row[1] == "blob" and int(row[2]) <= max_bytes}
        if (done := self.attempt("cat-file", "--batch=", given="\n".join(sizes).encode())).returncode:
            raise self._failure(done)
        # Each stands between two line ends.
        stream = io.BytesIO(done.stdout)
        return {blob: stream.read(size + 2)[1:-1] for blob, size in sizes.items()}

    def commit_of(self, revision: str) -> str | None:
        if not revision.isprintable() or revision.startswith(("-", "^")):
            return None
        done = self.attempt("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
        return None if done.returncode else done.stdout.decode().strip()

    def base_of(self, revision: str) -> str:
        if commit := self.commit_of(revision):
            return commit
        if revision == "HEAD":
            raise Refusal("blocked", "The repository has no commit yet, so there is nothing to start from.")
        raise Refusal("not_found", f"`baseRef` is {revision!r}, which names no commit.")

    def tip(self, branch: str) -> str | None:
        return self.commit_of(f"refs/heads/{branch}")

    def branch(self) -> str | None:
        name = os.fsdecode(self.attempt("symbolic-ref", "--quiet", "HEAD").stdout).removesuffix("\n")
        return name.removeprefix("refs/heads/") or None

    def branches(self) -> list[str]:
        return self.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/").split("\n")

    def check_branch_name(self, name: str) -> None:
        is_plain = name.isprintable() and not name.startswith(("-", "refs/")) and name not in ("HEAD", "@")
        if not is_plain or self.attempt("check-ref-format", f"refs/heads/{name}").returncode:
            raise Refusal("blocked", f"{name!r} is not a valid branch name. Nothing was changed.")

    def check_room_for(self, name: str) -> None:
        """Git keeps branches as files, so `a` and `a/b` cannot both exist."""
        for other in self.branches():
            if other.startswith(f"{name}/") or name.startswith(f"{other}/"):
                raise Refusal("blocked", f"Git cannot have a branch {name} beside {other}. Nothing was changed.")

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", ancestor, commit).returncode == 0

    def is_head_stranded(self) -> bool:
        """Whether only this worktree's HEAD keeps some commit alive."""
        return not self.branch() and not self.run("for-each-ref", "--count=1", "--contains=HEAD")

    def private_folder(self) -> str:
        return self.run("rev-parse", "--absolute-git-dir")

    def unfinished(self) -> str | None:
        folder = self.private_folder()
        return next((what for name, what in _UNFINISHED.items() if os.path.lexists(f"{folder}/{name}")), None)

    def dirty(self) -> dict[str, str]:
        """What is uncommitted, in submodules too, with git's two letters for it."""
        options = "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none"
        return {entry[3:]: entry[:2] for entry in self.listed("status", *options) if not is_pillions(entry[3:])}

    def differing(self, *revisions: str) -> list[str]:
        """With one commit, between that and the tracked files on disk."""
        options = "--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules=none"
        return [path for path in self.listed("diff", *options, *revisions, "--") if not is_pillions(path)]

    def merge(self, ours: str, theirs: str) -> Merged:
        """A real merge, which touches no file and no branch."""
        done = self.attempt("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
        if done.returncode == 129:
            raise Refusal("blocked", "Merging lanes needs git 2.38 or later.")
        if done.returncode > 1 or not done.stdout:
            raise self._failure(done)
        tree, *paths = filter(None, os.fsdecode(done.stdout).split("\0"))
        return Merged(tree, paths if done.returncode else None)

    def tree_with(self, commit: str, paths: Iterable[str]) -> str:
        """The commit's tree with those files as they are on disk. No index and no branch is touched."""
        with tempfile.TemporaryDirectory(prefix="pillion-") as scratch:
            staging = Git(self.folder, self._environment, self._trust, os.path.join(scratch, "index"))
            staging.run("read-tree", commit)
            given = b"".join(os.fsencode(path) + b"\0" for path in paths)
            staging.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=given)
            return staging.run("write-tree")

    def export(self, commit: str, paths: Iterable[str], folder: str) -> None:
        """Write those files of the commit into a new folder, as a checkout would: with line ends and filters."""
        staging = Git(self.folder, self._environment, self._trust, f"{folder}.index")
        staging.run("read-tree", commit)
        given = b"".join(os.fsencode(path) + b"\0" for path in paths)
        staging.run("checkout-index", f"--prefix={folder}/", "-z", "--stdin", given=given)

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        """It is on no branch yet."""
        is_known = not any(self.attempt("var", f"GIT_{role}_IDENT").returncode for role in ("AUTHOR", "COMMITTER"))
        options = [word for parent in parents for word in ("-p", parent)]
        text = f"{message}\n".replace("\0", "").encode(errors="replace")
        return self.run(*(() if is_known else NOBODY), "commit-tree", *options, tree, given=text)

    def joined(self, ours: str, theirs: str, message: str) -> str | list[str]:
        """A commit that holds both, or the paths that conflict."""
        if self.contains(ours, theirs):
            return ours
        if self.contains(theirs, ours):
            return theirs
        tree, conflicts = self.merge(ours, theirs)
        return self.commit(tree, [ours, theirs], message) if conflicts is None else conflicts

    def _ask(self, folder: str, words: tuple[str, ...]) -> list[str]:
        if (done := self._start(folder, words, b"", may_download=False)).returncode:
            raise self._failure(done)
        return os.fsdecode(done.stdout).split("\0")[:-1]

    def _start(
        self, folder: str, words: Sequence[str], given: bytes, *, may_download: bool
    ) -> subprocess.CompletedProcess[bytes]:
        # `core.worktree` could send a checkout to any folder.
        return start_git(
            folder,
            ["--work-tree=.", "--literal-pathspecs", *words],
            environment=self._environment,
            given=given,
            index=self._index,
            may_download=may_download,
            seconds=_TIMEOUT_SECONDS,
        )

    def _failure(self, done: subprocess.CompletedProcess[bytes]) -> Refusal:
        cause = " ".join(done.stderr.decode(errors="replace").split())[:600].removesuffix(".")
        return Refusal("io", f"Git failed in {escaped(self.folder)}: {cause}.")


def git_for(call: Call) -> Git:
    if not is_repository(root := call.workspace.root):
        advice = "Run `git init`, or for jj `jj git colocation enable`"
        raise Refusal("blocked", f"{escaped(root)} is no git repository, and this needs one. {advice}.")
    return Git(root, call.safe_environment, call.workspace.trust)


def supplied_for_version_control(
    root: str, _settings: SettingsFiles, trust: Trust, environment: Mapping[str, str]
) -> Iterator[Supplied]:
    yield from Git(root, trust.safe_environment(environment), trust).supplied()
    yield from supplied_to_jj(root)


def worktrees_of(git: Git) -> list[Worktree]:
    if not is_repository(git.folder):
        return []
    found: list[Worktree] = []
    for record in git.run("worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]:
        said = {key: value for key, _, value in (line.partition(" ") for line in record.split("\0"))}
        branch = said.get("branch", "").removeprefix("refs/heads/") or None
        found.append(Worktree(os.path.realpath(said["worktree"]), branch, said.get("HEAD"), "locked" in said))
    return found


def is_pillions(path: str) -> bool:
    return is_own_file(path) or is_staged(os.path.basename(path))
