"""The listed files, folder by folder, and how to bring any part of that up to date with the disk.

A folder is named by its prefix: "" for the root, else its path and a slash. Nothing here is thread-safe.
"""

import os
import stat
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import filterfalse
from typing import Literal, NamedTuple

from ...base.errors import Refusal
from ...base.file_names import is_staged
from ...base.kernel.lists import Mask, mask_where
from ...base.kernel.stamps import (
    IS_HARD_LINKED,
    IS_LISTED,
    IS_UNREADABLE,
    IS_UNSETTLED,
    MAX_SETTLING_SECONDS,
    is_unsettled,
    stamp_of,
    stamps_and_states,
)
from ...base.patterns.ignore_files import IgnoreFile, read_rules
from ...base.vcs.git import is_repository
from ...base.vcs.repository import Repository
from ...base.vcs.roots import REPOSITORY_MARKERS
from ...base.vcs.worktrees import is_worktree_of
from .path_table import PathTable
from .rules import FolderRules

_RULE_FILES = (".gitignore", ".ignore", ".git")
_FILE_TYPES = (stat.S_IFREG, stat.S_IFLNK)
_FILES_AT_ONCE = 4096

WhyClosed = Literal["unreadable", "nested_repository"]


class _Folder:
    """One folder's listed files, with their stamps, and the prefixes of the folders in it."""

    __slots__ = ("files", "folders", "inherited", "rules", "stamp")

    def __init__(self) -> None:
        self.inherited: FolderRules | None = None
        # None if nothing in it is listed.
        self.rules: FolderRules | None = None
        # While the folder has this stamp, its entries and rules are the same. None if that cannot be told so.
        self.stamp: int | None = None
        self.files: dict[str, int] = {}
        self.folders: set[str] = set()


class _Batch(NamedTuple):
    """Folders that have been read, and whose files have yet to be stamped."""

    # Each with its prefix, and where its files end among the paths.
    folders: list[tuple[_Folder, str, int]]
    paths: list[str]
    new_paths: list[str]


class Unlisted(NamedTuple):
    """The files that git tracks and the list lacks: `.ignore` hides them, or a sparse checkout has left them out."""

    table: PathTable
    # For each, the outermost folder around it that is not listed, or else its own path.
    places: list[str]
    # Those that `.ignore` hides.
    ignored: Mask
    # The submodules that it hides.
    repositories: dict[str, WhyClosed]


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def is_hidden(name: str) -> bool:
    """Whether no search ever shows it."""
    return name[0] == "." and (name.lower() in REPOSITORY_MARKERS or is_staged(name))


class FileTree:
    """The listed files and their stamps.

    `enter` is called before a folder is read, so that no change falls between the reading and the watch. `found` is
    given a folder's new files before they are stamped, for the same reason, and any other file that is new or changed.
    In a large scan, a second thread calls it too.
    """

    def __init__(
        self,
        root: str,
        enter: Callable[[str], None],
        leave: Callable[[str], None],
        found: Callable[[Collection[str]], None],
    ) -> None:
        self._root = os.path.join(root, "")
        self._enter = enter
        self._leave = leave
        self._found = found
        self._folders: dict[str, _Folder] = {}
        # Folders with a `.git` that is no repository, or not yet one.
        self._false_markers: set[str] = set()
        # Each folder's `.ignore`, if it has one.
        self._own_rules: dict[str, IgnoreFile] = {}
        self._unlisted: tuple[object, Unlisted] | None = None
        self.max_files = 0
        self.count = 0
        self.repositories: dict[str, Repository] = {}
        # Folders whose files are not listed though no rule ignores them, and why.
        self.closed: dict[str, WhyClosed] = {}
        # A write through another name raises no event under this one.
        self.hard_linked: set[str] = set()
        # Their stamps were taken so soon after a write that they may hide the next.
        self.unsettled: set[str] = set()
        self.settled_at = 0.0
        # For each path that changed, whether it was listed before.
        self.changes: dict[str, bool] = {}

    def stamp(self, path: str) -> int | None:
        folder = self._folders.get(path[: path.rfind("/") + 1])
        return folder.files.get(path) if folder else None

    def stamps(self) -> dict[str, int]:
        stamps: dict[str, int] = {}
        for folder in self._folders.values():
            stamps.update(folder.files)
        return stamps

    def covers(self, prefix: str) -> bool:
        """Whether the folder's files are listed as far as they are not ignored one by one."""
        folder = self._folders.get(prefix)
        return bool(folder and folder.rules and not folder.rules.excluded)

    def would_list(self, path: str) -> bool:
        """For a file that may not be on disk."""
        prefix = self._nearest(path)
        rules = self._folders[prefix].rules if prefix in self._folders else None
        *names, last = path[len(prefix) :].split("/")
        for name in (*(f"{name}/" for name in names), last):
            prefix += name
            if rules is None or is_hidden(name.rstrip("/")) or rules.lists(os.fsencode(prefix)) is False:
                return False
        return True

    def unlisted(self) -> Unlisted:
        """It is worked out again only when an `.ignore` file has changed, or what git tracks."""
        basis = [*self._own_rules.items(), *(each.revision for each in self.repositories.values())]
        if self._unlisted is None or self._unlisted[0] != basis:
            self._unlisted = basis, self._find_unlisted()
        return self._unlisted[1]

    def _find_unlisted(self) -> Unlisted:
        found: dict[str, tuple[str, bool]] = {}
        repositories: dict[str, WhyClosed] = {}
        places: dict[str, str] = {}
        for repository in self.repositories.values():
            for relative in repository.tracked if self._own_rules else repository.sparse:
                path = repository.prefix + os.fsdecode(relative)
                if self.stamp(path) is not None or f"{path}/" in self._folders:
                    continue
                prefix = self._nearest(path)
                place = prefix + "".join(path[len(prefix) :].partition("/")[:2])
                place = places.setdefault(place, place)
                if relative in repository.sparse and not os.path.lexists(self._root + path):
                    found[path] = place, False
                elif os.path.isdir(self._root + path) and not os.path.islink(self._root + path):
                    repositories[f"{path}/"] = "nested_repository"
                elif prefix not in self.closed and not self.would_list(path):
                    found[path] = place, True
        paths = sorted(found)
        ignored = mask_where(found[path][1] for path in paths)
        return Unlisted(PathTable(paths), [found[path][0] for path in paths], ignored, repositories)

    def depends_on_tracking(self, path: str) -> bool:
        """Whether git's starting or ceasing to track the path can change the list."""
        folder = self._folders.get(folder_of(path))
        return not (folder and folder.rules and path in folder.files and folder.rules.lists(os.fsencode(path)))

    def scan(self, top: str = "", inherited: FolderRules | None = None, *, only_changed: bool = False) -> None:
        """With `only_changed`, a folder below the top is read only if it is new or its rules are."""
        waiting = [(top, inherited)]
        batch = self._read_some(waiting, only_changed)
        # Half of the time goes into watching and stamping, which need no interpreter.
        with ThreadPoolExecutor(1, "stamp") as thread:
            while waiting:
                stamped = thread.submit(self._stamps_of, batch)
                later = self._read_some(waiting, only_changed)
                self._take_stamps(batch, *stamped.result())
                batch = later
        self._take_stamps(batch, *self._stamps_of(batch))

    def restat(self, is_wanted: Callable[[str], bool] | None = None) -> None:
        """Finds what `scan` would, if no event was lost, but reads only the folders in which some stamp changed."""
        for prefix, folder in [each for each in self._folders.items() if is_wanted is None or is_wanted(each[0])]:
            if self._folders.get(prefix) is folder and not (folder.stamp and self._is_as_recorded(prefix, folder)):
                self.scan(prefix, folder.inherited, only_changed=True)

    def refresh(self, paths: Iterable[str], *, written: bool) -> None:
        """Look at these paths again. If they were `written`, they count as changed whatever their stamps say."""
        scanned: set[str] = set()
        for path in sorted(paths):
            prefix = self._nearest(path)
            folder = self._folders.get(prefix)
            if folder is None:
                continue
            name = path[len(prefix) :].partition("/")[0]
            if name in _RULE_FILES and prefix not in scanned:
                scanned.add(prefix)
                if name == ".git" and prefix in self.repositories:
                    self.repositories[prefix].load_rules()
                    self.repositories[prefix].update_tracked()
                self.scan(prefix, folder.inherited)
            if folder.rules and not is_hidden(name) and f"{prefix}{name}/" not in scanned:
                self._refresh_entry(folder, folder.rules, prefix + name, scanned)
            if written and path in folder.files:
                self.changes.setdefault(path, True)

    def recheck(self, paths: Iterable[str]) -> None:
        """As `refresh`, and cheaper for listed files that have not changed."""
        self.refresh([path for path in paths if self._stamp_on_disk(path) != self.stamp(path)], written=False)

    def recheck_markers(self) -> None:
        """Notice a `.git` that has become a repository. Nothing inside it is watched."""
        for prefix in [prefix for prefix in self._false_markers if is_repository(self._root + prefix)]:
            self.rescan(prefix)

    def rescan(self, prefix: str) -> None:
        if folder := self._folders.get(prefix):
            self.scan(prefix, folder.inherited)

    def drop(self, top: str = "") -> None:
        waiting = [top]
        while waiting:
            prefix = waiting.pop()
            if folder := self._folders.pop(prefix, None):
                self._leave(prefix)
                self.repositories.pop(prefix, None)
                self.closed.pop(prefix, None)
                self._false_markers.discard(prefix)
                self._own_rules.pop(prefix, None)
                waiting += folder.folders
                for path in list(folder.files):
                    self._remove(folder, path)

    def _stamp_on_disk(self, path: str) -> int | None:
        try:
            return stamp_of(os.lstat(self._root + path))
        except OSError:
            return None

    def _nearest(self, path: str) -> str:
        prefix = folder_of(path)
        while prefix and prefix not in self._folders:
            prefix = folder_of(prefix[:-1])
        return prefix

    def _refresh_entry(self, folder: _Folder, rules: FolderRules, path: str, scanned: set[str]) -> None:
        try:
            status = os.lstat(self._root + path)
        except OSError:
            status = None
        if status and stat.S_IFMT(status.st_mode) in _FILE_TYPES and rules.lists(os.fsencode(path)) is not False:
            if path not in folder.files:
                self._found([path])
            state = (IS_HARD_LINKED if status.st_nlink > 1 else 0) | (IS_UNSETTLED if is_unsettled(status) else 0)
            self._record(folder, path, stamp_of(status), state)
        elif path in folder.files:
            self._remove(folder, path)
        prefix = f"{path}/"
        if status and stat.S_ISDIR(status.st_mode) and (inner := rules.below(prefix)):
            folder.folders.add(prefix)
            scanned.add(prefix)
            self.scan(prefix, inner)
        elif prefix in folder.folders:
            folder.folders.remove(prefix)
            self.drop(prefix)

    def _is_as_recorded(self, prefix: str, folder: _Folder) -> bool:
        start = len(prefix)
        try:
            if stamp_of(os.stat(self._root + prefix)) != folder.stamp:
                return False
        except OSError:
            return False
        stamps, _ = stamps_and_states(self._root + prefix, [path[start:] for path in folder.files])
        return stamps.tolist() == list(folder.files.values())

    def _read_some(self, waiting: list[tuple[str, FolderRules | None]], only_changed: bool) -> _Batch:
        """Takes folders from `waiting`, and adds those in them."""
        batch = _Batch([], [], [])
        while waiting and len(batch.paths) < _FILES_AT_ONCE:
            prefix, inherited = waiting.pop()
            folder = self._folders.get(prefix) or self._folders.setdefault(prefix, _Folder())
            paths, below = self._read_folder(prefix, folder, inherited)
            batch.paths.extend(paths)
            batch.new_paths.extend(filterfalse(folder.files.__contains__, paths))
            batch.folders.append((folder, prefix, len(batch.paths)))
            for inner, rules in below.items():
                if not (only_changed and inner in self._folders and self._folders[inner].inherited == rules):
                    waiting.append((inner, rules))
        return batch

    def _read_folder(
        self, prefix: str, folder: _Folder, inherited: FolderRules | None
    ) -> tuple[list[str], dict[str, FolderRules]]:
        """The paths of its files, and the folders to enter."""
        self._enter(prefix)
        self.closed.pop(prefix, None)
        folder.inherited, folder.stamp = inherited, None
        entries: dict[str, os.DirEntry[str]] = {}
        try:
            status = os.stat(self._root + prefix)
            is_settled = not is_unsettled(status)
            with os.scandir(self._root + prefix) as listing:
                entries = {entry.name: entry for entry in listing}
            if is_settled and entries.keys().isdisjoint(_RULE_FILES):
                folder.stamp = stamp_of(status)
        except (FileNotFoundError, NotADirectoryError):
            pass  # Its parent's event is on its way.
        except OSError:
            self.closed[prefix] = "unreadable"
        folder.rules = self._rules_in(prefix, inherited, entries)
        paths, below = self._listed_entries(prefix, folder, entries)
        for inner in folder.folders - below.keys():
            self.drop(inner)
        folder.folders = set(below)
        return paths, below

    def _listed_entries(
        self, prefix: str, folder: _Folder, entries: dict[str, os.DirEntry[str]]
    ) -> tuple[list[str], dict[str, FolderRules]]:
        """What the rules let through."""
        paths: list[str] = []
        below: dict[str, FolderRules] = {}
        rules = folder.rules
        if rules is None:
            return paths, below
        lists_all = rules.surely_lists(prefix, entries)
        for name, entry in entries.items():
            if name[0] == "." and is_hidden(name):
                continue
            path = prefix + name
            try:
                if entry.is_dir(follow_symlinks=False):
                    if inner := rules.below(f"{path}/"):
                        below[f"{path}/"] = inner
                elif lists_all or rules.lists(os.fsencode(path)) is not False:
                    paths.append(path)
            except OSError:
                self.closed[prefix], folder.stamp = "unreadable", None
        return paths, below

    def _stamps_of(self, batch: _Batch) -> tuple[Sequence[int], Sequence[int]]:
        self._found(batch.new_paths)
        return stamps_and_states(self._root, batch.paths)

    def _take_stamps(self, batch: _Batch, stamps: Sequence[int], states: Sequence[int]) -> None:
        start = 0
        for folder, prefix, end in batch.folders:
            paths, own_stamps, own_states = batch.paths[start:end], stamps[start:end], states[start:end]
            start = end
            if not folder.files and own_states.count(IS_LISTED) == len(paths):
                self._record_plain(folder, paths, own_stamps)
                continue
            gone = set(folder.files)
            for path, stamp, state in zip(paths, own_stamps, own_states, strict=True):
                if state & IS_LISTED:
                    self._record(folder, path, stamp, state)
                    gone.discard(path)
                elif state & IS_UNREADABLE:
                    self.closed[prefix], folder.stamp = "unreadable", None
            for path in gone:
                self._remove(folder, path)

    def _rules_in(
        self, prefix: str, rules: FolderRules | None, entries: dict[str, os.DirEntry[str]]
    ) -> FolderRules | None:
        encoded = os.fsencode(prefix)
        starts_repository = rules is None
        self._false_markers.discard(prefix)
        if rules and ".git" in entries and not is_repository(self._root + prefix):
            self._false_markers.add(prefix)
        elif rules and ".git" in entries:
            outer, relative = rules.repository, encoded[rules.repository_length :]
            starts_repository = not outer.exists or outer.tracks(relative[:-1])
            if not starts_repository and not outer.tracks(relative):
                self.repositories.pop(prefix, None)
                if not is_worktree_of(self._root + prefix[:-1], self._root.rstrip("/")):
                    self.closed[prefix] = "nested_repository"
                return None
        if rules is None or starts_repository:
            repository = self.repositories.get(prefix) or Repository(self._root, prefix)
            self.repositories[prefix] = repository
            excludes = tuple((len(encoded), file) for file in repository.excludes)
            rules = FolderRules(repository, len(encoded), excludes, rules.own if rules else ())
        else:
            self.repositories.pop(prefix, None)
        if git := _read_ignore_file(self._root + prefix, entries.get(".gitignore"), rules):
            rules = rules._replace(git=((len(encoded), git), *rules.git))
        if own := _read_ignore_file(self._root + prefix, entries.get(".ignore"), rules):
            rules = rules._replace(own=((len(encoded), own), *rules.own))
            self._own_rules[prefix] = own
        else:
            self._own_rules.pop(prefix, None)
        return rules

    def _record(self, folder: _Folder, path: str, stamp: int, state: int) -> None:
        before = folder.files.get(path)
        if stamp == before:
            return
        folder.files[path] = stamp
        if before is not None:
            self._found([path])  # Another file may have taken the name.
        self.changes.setdefault(path, before is not None)
        if state & IS_HARD_LINKED:
            self.hard_linked.add(path)
        elif before is not None:
            self.hard_linked.discard(path)
        if state & IS_UNSETTLED:
            self.unsettled.add(path)
            self.settled_at = time.monotonic() + MAX_SETTLING_SECONDS
        self._count_new(before is None)

    def _record_plain(self, folder: _Folder, paths: list[str], stamps: Sequence[int]) -> None:
        """A folder's first files, of which none is hard-linked or unsettled."""
        folder.files = dict(zip(paths, stamps, strict=True))
        for path in paths:
            self.changes.setdefault(path, False)
        self._count_new(len(paths))

    def _count_new(self, files: int) -> None:
        self.count += files
        if self.count > self.max_files:
            raise Refusal(
                "too_large",
                f"The workspace has more than {self.max_files:,} files, which is the limit for search. "
                "Name some folders in .gitignore or .ignore, then run `pillion rescan`.",
            )

    def _remove(self, folder: _Folder, path: str) -> None:
        del folder.files[path]
        self.changes.setdefault(path, True)
        self.hard_linked.discard(path)
        self.unsettled.discard(path)
        self.count -= 1


def every_file(root: str, top: str, unreadable: list[str]) -> Iterator[str]:
    """The files below a folder, whatever the ignore rules say."""
    waiting = [top]
    while waiting:
        prefix = waiting.pop()
        try:
            with os.scandir(os.path.join(root, prefix)) as entries:
                for entry in entries:
                    if is_hidden(entry.name):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(f"{prefix}{entry.name}/")
                    elif entry.is_symlink() or entry.is_file():
                        yield prefix + entry.name
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            unreadable.append(prefix)


def _read_ignore_file(folder: str, entry: os.DirEntry[str] | None, rules: FolderRules) -> IgnoreFile | None:
    """Like git, this follows no symlink."""
    if entry is None or entry.is_symlink():
        return None
    return read_rules(folder + entry.name, rules.repository.ignore_case)
