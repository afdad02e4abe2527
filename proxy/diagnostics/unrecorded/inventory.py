"""A record of past and present packages, ignored files and links. What is removed leaves no other trace."""

import json
import os
import re
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, islice
from typing import NamedTuple

from ....base.errors import Refusal
from ....base.file_names import is_within
from ....base.vcs.git import is_repository, run_git
from ....workspace.state.state_folder import digest
from ....workspace.state.store import Store
from ...built_packages import BUILD_FOLDERS
from ...client.ignored_sources import MAX_ENTRIES, NOT_OURS
from ...detection.detection import Detector, Launch, file_matches
from ...detection.listing import Listing, changed_at, way_to
from ...detection.packages import entries_in, package_folders, places_of_change

_MAX_FOLDERS = 2000
_MAX_GONE = 5000
_HEADERS = ".h", ".hh", ".hpp", ".hxx"
_C_FLAGS = "compile_commands.json", "build/compile_commands.json", "compile_flags.txt", ".clangd"
_HOLD_NO_LINKS = frozenset({*NOT_OURS, *BUILD_FOLDERS, ".pnpm", ".prisma"})
# What editors, compilers and running programs leave, and no check takes for its input.
_BY_PRODUCT = re.compile(
    r"(?:\.(?:log|pid|lock|tmp|sw[a-p]|bak|orig|py[co]|o|d|cmd|class|tsbuildinfo|DS_Store|coverage[^/]*|\w*cache)|~"
    r"|(?:^|/)(?:nohup\.out|(?:logs?|te?mp|htmlcov)/))$"
)
# `names` has each name that `place` has held, with the latest time at which it may have gone, or null.
# It is complete for the time after `since`.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS inventory (place BLOB PRIMARY KEY, since REAL NOT NULL, names TEXT NOT NULL);
"""


class IgnoredChanges(NamedTuple):
    """What git ignores, less packages. The files are those that have been written or removed since some moment."""

    sources: list[str]
    # The folders that builds and tools fill, if they are there or have gone since.
    outputs: list[str]
    # Such as local settings, or a folder of data.
    others: list[str]
    # Those of them that are folders, changed or not.
    other_folders: list[str]


class Inventory:
    """What the folders of packages have held, which files git has ignored, and where links have led."""

    def __init__(self, root: str, store: Store) -> None:
        store.ensure(_SCHEMA)
        self._root, self._store = root, store
        # The root's own row is for the ignored files.
        self._links_place = f"{root}/."
        self._lock = threading.Lock()

    def look(self, detector: Detector, folder: str) -> None:
        """At the projects near the root, and that of the client's folder. It needs no index."""
        near = list(islice(self._near_folders(), _MAX_FOLDERS))
        for language in detector.catalogue.packaged_languages:
            marked = (each for each in near if any(os.path.exists(f"{each}/{name}") for name in language.markers))
            for place in {self._root, folder, *marked}:
                launch = detector.setting_of(os.path.relpath(f"{place}/any", self._root), language)
                self.removed_packages(launch, package_folders(launch, self._root, detector.environment), 0)
        self.ignored_changes(detector, 0)
        self.links(0)

    def look_again(self) -> None:
        """At the folders of packages that are on record."""
        for folder in self._folders():
            self._record(folder, self._contents(folder), 0)

    def removed_packages(self, launch: Launch, folders: Collection[str], since: float) -> set[str] | None:
        """Their entries. None if a folder has changed since then, and it is not known what it held."""
        # Such as a virtual environment that has been deleted.
        inside = (each for each in self._folders() if each.startswith(f"{launch.project.root}/"))
        names = tuple(os.path.basename(each) for each in launch.kind.language.package_folders)
        vanished = (each for each in inside if each.endswith(names) and not os.path.exists(each))
        removed, is_known = set[str](), True
        for folder in {*folders, *vanished}:
            places = places_of_change([folder], launch.kind.language.packages)
            last_change = max(map(changed_at, places)) if os.path.exists(folder) else 0
            gone, known_since = self._record(folder, self._contents(folder), last_change)
            lately = {name for name, time in gone.items() if time >= since}
            removed.update(name for name in lately if not os.path.isabs(name))
            is_exchanged = os.path.exists(folder) and any(map(os.path.isabs, lately))
            is_known &= known_since < since and not is_exchanged
        return removed if is_known else None

    def ignored_changes(self, detector: Detector, since: float) -> IgnoredChanges:
        kinds = (kind for kind in detector.catalogue.kinds if not kind.language.is_optional)
        endings = tuple({ending for kind in kinds for ending in kind.language.ids})
        with suppress(Refusal):
            entries = self._ignored_entries()
            below = islice(self._ignored(path for path in entries if path.endswith(("/", *endings))), MAX_ENTRIES)
            present = {path for path in below if path.endswith(("/", *endings))}
            own = [path for path in entries if all(map(_is_own, path.split("/")[:-1])) and not is_by_product(path)]
            present.update(path.removesuffix("/") for path in own)
            gone, _ = self._record(self._root, present, 0)
            # One that is still there has only ceased to be ignored.
            removed = (path for path in gone if gone[path] >= since and not os.path.exists(f"{self._root}/{path}"))
            kept = (path for path in present if path[-1] == "/" or changed_at(f"{self._root}/{path}") >= since)
            paths = sorted([*removed, *kept])
            return IgnoredChanges(
                sources=[path for path in paths if path.endswith(endings)],
                outputs=[path[:-1] for path in paths if path[-1] == "/"],
                others=[path for path in paths if not path.endswith(("/", *endings))],
                other_folders=[path[:-1] for path in own if path[-1] == "/"],
            )
        return IgnoredChanges([], [], [], [])

    def links(self, since: float) -> tuple[list[str], dict[str, float]]:
        """The workspace's links, and those that have been removed or turned elsewhere since then, with the time."""
        links, present = Listing(self._root, (), _HOLD_NO_LINKS, MAX_ENTRIES).links, set[str]()
        for path in links:
            with suppress(OSError):
                present.add(f"{path}/{digest(os.readlink(f'{self._root}/{path}'))}")
        gone, _ = self._record(self._links_place, present, 0)
        return links, {os.path.dirname(name): time for name, time in gone.items() if time >= since}

    def _contents(self, folder: str) -> set[str]:
        """Its entries, and an absolute name for each folder on the way, since a rename leaves the times below it."""
        names = entries_in(folder)
        for above in way_to(folder, self._root):
            with suppress(OSError):
                names.add(f"{above}/{os.stat(above).st_ino}")
        return names

    def _folders(self) -> list[str]:
        places = (os.fsdecode(place) for (place,) in self._store.query("SELECT place FROM inventory"))
        return [place for place in places if place not in (self._root, self._links_place)]

    def _record(self, place: str, present: Iterable[str], last_change: float) -> tuple[dict[str, float], float]:
        """When each name that is gone may have gone, and since when that is known."""
        with self._lock:
            rows = self._store.query("SELECT since, names FROM inventory WHERE place = ?", os.fsencode(place))
            since: float = rows[0][0] if rows else last_change
            stored: dict[str, float | None] = json.loads(rows[0][1]) if rows else {}
            names: dict[str, float | None] = dict.fromkeys(present)
            gone = {name: stored[name] or changed_at(os.path.join(place, name)) for name in stored.keys() - names}
            names.update(sorted(gone.items(), key=lambda pair: pair[1])[-_MAX_GONE:])
            if names != stored or not rows:
                with suppress(Refusal), self._store.transaction() as database:
                    row = os.fsencode(place), since, json.dumps(names)
                    database.execute("INSERT OR REPLACE INTO inventory VALUES (?, ?, ?)", row)
            return gone, since

    def _near_folders(self) -> Iterator[str]:
        for first in _own_folders(self._root):
            yield first
            yield from _own_folders(first)

    def _ignored_entries(self) -> list[str]:
        """Of a folder that is ignored whole, or holds output, only its name and a slash."""
        if not is_repository(self._root):
            return []
        listing = run_git(self._root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        entries = os.fsdecode(listing).split("\0")[:-1]
        folders = [path[: path.rfind("/") + 1] for path in entries]
        # git lists the files of a folder of output one by one if they are ignored by a pattern such as `dist/*`.
        outputs = {folder: _output_around(folder) for folder in set(folders)}
        return list(dict.fromkeys(outputs[folder] or path for folder, path in zip(folders, entries, strict=True)))

    def _ignored(self, entries: Iterable[str]) -> Iterator[str]:
        """The files, but of a folder of output only its name and a slash."""
        for path in entries:
            folders = path.split("/")[:-1]
            if all(map(_is_own, folders)):
                yield from self._files_below(path) if path.endswith("/") else [path]
            elif NOT_OURS.isdisjoint(folders):
                yield path
                # A C build's own headers, such as `config.h`, are read with the sources.
                if self._has_headers(path):
                    yield from (each for each in self._files_below(path, NOT_OURS) if each.endswith(_HEADERS))

    def _has_headers(self, prefix: str) -> bool:
        above = accumulate(prefix.split("/")[:-1], os.path.join, initial=self._root)
        flags = (place for folder in above for name in _C_FLAGS if os.path.exists(place := f"{folder}/{name}"))
        name = re.escape(os.path.basename(prefix[:-1]))
        # One that is too large to read matches nothing.
        return any(f"/{prefix}" in each or file_matches(each, name) or not file_matches(each, "") for each in flags)

    def _files_below(self, prefix: str, skipped: Collection[str] | None = None) -> Iterator[str]:
        """With no folders to be `skipped`, it stops at those of output."""
        for folder, folders, names in os.walk(f"{self._root}/{prefix[:-1]}"):
            # A clone or a worktree that is kept here is no part of this code.
            if ".git" in folders or ".git" in names:
                folders.clear()
                continue
            names += (f"{each}/" for each in folders if not (_is_own(each) or each in NOT_OURS))
            folders[:] = [each for each in folders if (each not in skipped if skipped else _is_own(each))]
            yield from (f"{folder}/{name}".removeprefix(f"{self._root}/") for name in names)


def links_read_by(launch: Launch, root: str, links: Iterable[str]) -> list[str]:
    """One with no extension may lead to a folder."""
    inside = (path for path in links if is_within(f"{root}/{path}", launch.project.root))
    return [path for path in inside if path.endswith(launch.kind.language.endings) or not os.path.splitext(path)[1]]


def is_by_product(path: str) -> bool:
    return _BY_PRODUCT.search(path) is not None


def _output_around(prefix: str) -> str | None:
    """The folder of output that a folder is, or lies in. Both end in a slash."""
    folders = prefix.split("/")[:-1]
    depth = next((depth for depth, name in enumerate(folders, 1) if not _is_own(name)), 0)
    return "/".join([*folders[:depth], ""]) if depth and NOT_OURS.isdisjoint(folders) else None


def _own_folders(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [each.path for each in entries if each.is_dir(follow_symlinks=False) and _is_own(each.name)]
    return []


def _is_own(folder: str) -> bool:
    """Whether a folder of that name may hold sources, rather than what is installed or built."""
    return not (folder in NOT_OURS or folder in BUILD_FOLDERS or folder.startswith("."))
