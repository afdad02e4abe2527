"""What git has done to HEAD since some moment: whose commits it took in, and which were made here."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ..errors import Refusal
from ..system.files import read_file
from .git import git_folders, run_git, start_git
from .head_log import HeadEntry, LogPlace, entries_since

# By path, the id of its blob before and after. None where there is no file.
Difference = Mapping[str, tuple[bytes | None, bytes | None]]

_MAX_ENTRIES = 500
# A merge of more commits than this that were made on this machine counts whole as work done here.
_MAX_LOCAL_COMMITS = 100
_REBASE_STEP = re.compile(r"(?:pull|rebase)\b.*\((\w+)\)")
_SUBMODULE = "160000"


class Move(NamedTuple):
    """One entry of HEAD's log, and the difference that it brought from other people's commits."""

    to: str
    brought: Difference
    command: str = ""
    # Whether it takes the files back to how they were, if HEAD has been at that commit before.
    may_return: bool = False


class HeadMoves(NamedTuple):
    """The moves from the commit `start` on."""

    start: str = "HEAD"
    moves: Sequence[Move] = ()
    # What each run of commits that were made here has changed, the earliest first.
    own: Sequence[Difference] = ()
    # The files that were committed here in a merge which had stopped at a conflict.
    resolved: Sequence[str] = ()


def head_moves(root: str, since: LogPlace) -> HeadMoves:
    """None are known where git keeps no log, or cannot read a commit."""
    entries, merging = entries_since(root, since)[-_MAX_ENTRIES:], ""
    with suppress(Refusal):
        if file := read_file(os.path.join(git_folders(root)[0], "MERGE_HEAD"), "MERGE_HEAD"):
            merging = file.data.decode(errors="replace").partition("\n")[0].strip()
        if entries or merging:
            merging = merging and f"{_git(root, 'rev-parse', 'HEAD')} {merging}"
            return _traced(root, tuple(entries), merging, int(since.time))
    return HeadMoves()


@lru_cache(maxsize=4)
def _traced(root: str, entries: tuple[HeadEntry, ...], merging: str, since: int) -> HeadMoves:
    """`merging` names HEAD and the other commit, while a merge has stopped at a conflict."""
    trace = _Trace(root, since)
    for entry in entries:
        trace.follow(entry)
    if merging:
        head, other = merging.split()
        trace.take_in(HeadEntry(head, "MERGE_HEAD", 2**62, "merge"), other)
    start = entries[0].old if entries else "HEAD"
    return HeadMoves(start, trace.moves, [_difference(root, *run) for run in trace.runs], trace.resolved)


class _Trace:
    """Sorts the entries of HEAD's log. One that it does not know is work that was done here."""

    def __init__(self, root: str, since: int) -> None:
        self._root, self._since = root, since
        self.moves: list[Move] = []
        self.runs: list[tuple[str, str]] = []
        self.resolved: list[str] = []
        self._visited: set[str] = set()

    def follow(self, entry: HeadEntry) -> None:
        command, step = entry.command, _REBASE_STEP.fullmatch(entry.action)
        self._visited.add(entry.old)
        if step and step[1] == "start":
            self.take_in(entry, entry.new)
        elif entry.old == entry.new or (step and step[1] not in ("continue", "abort")):
            # A rebase makes its commits again, and that is nobody's new work.
            self.moves.append(Move(entry.new, {}))
        elif entry.new in self._visited and (command in ("checkout", "reset") or step):
            self.moves.append(Move(entry.new, {}, command, may_return=True))
        elif not step and command in ("checkout", "reset", "pull", "merge"):
            is_merge = command in ("pull", "merge") and "Fast-forward" not in entry.detail
            self.take_in(entry, f"{entry.new}^2" if is_merge else entry.new)
        elif entry.action == "commit (merge)":
            self.take_in(entry._replace(action="merge"), f"{entry.new}^2")
            names = run_git(self._root, "diff-tree", "-c", "-r", "-z", "--name-only", "--no-commit-id", entry.new)
            self.resolved += os.fsdecode(names).split("\0")[:-1]
        else:
            self._add_own(entry.old, entry.new)
            self.moves.append(Move(entry.new, {}))

    def take_in(self, entry: HeadEntry, other: str) -> None:
        """Only the other side's commits count, and not the result: that may hold what was typed in a conflict."""
        local = [] if entry.command == "pull" or _is_unborn(entry.old) else self._made_here(entry, other)
        if len(local) > _MAX_LOCAL_COMMITS:
            self._add_own(entry.old, other)
            self.moves.append(Move(entry.new, {}))
            return
        for parent, commit in local:
            self._add_own(parent, commit)
        base = entry.old
        if entry.command != "checkout":
            base = start_git(self._root, ["merge-base", entry.old, other]).stdout.decode().strip()
        self.moves.append(Move(entry.new, _difference(self._root, base, other), entry.command))

    def _add_own(self, old: str, new: str) -> None:
        if self.runs and self.runs[-1][1] == old:
            old = self.runs.pop()[0]
        self.runs.append((old, new))

    def _made_here(self, entry: HeadEntry, other: str) -> list[tuple[str, str]]:
        """The new commits that no fetch had brought, as from another worktree. Each comes after its parent."""
        listing = "rev-list", "--no-merges", "--parents", "--reverse", f"--max-age={self._since}", other, "--not"
        if not _git(self._root, *listing, entry.old):
            return []
        rows = map(str.split, _git(self._root, *listing, entry.old, *self._fetched_by(entry.time)).splitlines())
        return [("".join(parents), commit) for commit, *parents in rows if commit not in self._visited]

    def _fetched_by(self, time: int) -> set[str]:
        log = _git(self._root, "log", "--walk-reflogs", "--remotes", "--date=unix", "--format=%H %gd %gs")
        updates = re.findall(r"(?m)^(\w+) \S+@\{(\d+)\} (?!update by push)", log)
        return {commit for commit, when in updates if self._since <= int(when) <= time}


def _difference(root: str, old: str, new: str) -> Difference:
    if _is_unborn(old):
        old = _git(root, "hash-object", "-t", "tree", "--stdin")
    fields = os.fsdecode(run_git(root, "diff-tree", "-r", "-z", "--no-renames", old, new)).split("\0")
    found: dict[str, tuple[bytes | None, bytes | None]] = {}
    for summary, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, new_mode, before, after, _ = summary[1:].split()
        found[path] = _blob(old_mode, before), _blob(new_mode, after)
    return found


def _blob(mode: str, name: str) -> bytes | None:
    return None if mode == _SUBMODULE or not name.strip("0") else bytes.fromhex(name)


def _is_unborn(commit: str) -> bool:
    return not commit.strip("0")


def _git(root: str, *words: str) -> str:
    return run_git(root, *words).decode(errors="replace").strip()
