"""Where a project's settings, links, installs and servers lead outside the workspace, and what has changed there."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...base.file_names import is_within
from ...base.system.files import signature
from .detection import Launch, file_matches, upwards
from .listing import Listing, arrived_at, way_to
from .packages import PACKAGE_FOLDERS, entries_in, is_installed, package_folders, path_file_lines, text_of
from .spelled_paths import SpelledPath, in_settings, in_source

_MAX_ENTRIES = 100_000
# What builds and installs fill in a neighbouring project.
_NOT_ITS_CODE = PACKAGE_FOLDERS | {"target", "venv"}
# A module and its place, in the finder that setuptools writes for an editable install.
_MAPPED = re.compile(r"""['"](\w+)[\w.]*['"]: \[?['"](/[^'"]+)""")


class OutsideChange(NamedTuple):
    """A change to code that a project reads outside the workspace."""

    place: str
    # What imports call it. Empty if that is not known.
    package: str
    time: float


class Leads:
    """What one project reads besides its sources and its installed packages, for one request."""

    def __init__(self, launch: Launch, workspace: str, environment: Mapping[str, str], sources: list[str]) -> None:
        self._language, self._workspace = launch.kind.language, workspace
        self._package_folders = package_folders(launch, workspace, environment)
        # Every path that is read, as it is written.
        self.paths: list[str] = []
        # The files of settings that others extend or refer to.
        self.bases: set[str] = set()
        # Outside folders that hold the workspace, or are too large to look through.
        self.unfollowed: set[str] = set()
        # Whether a server has asked to hear of changes in one of those.
        self.leaves_server_behind = False
        # By place, the package that it is. None for a folder whose entries are packages.
        self._outside: dict[str, str | None] = {}
        # By place, the folders and links through which it is reached.
        self._ways = defaultdict[str, set[str]](set)
        self._listings: dict[str, Listing] = {}
        self._read: set[str] = set()
        for file in self._settings_files(launch, sources):
            self._read_settings(file)
        self._read_installs(launch, environment)

    def follow_links(self, links: Iterable[str]) -> None:
        for link in links:
            self.paths.append(place := os.path.realpath(f"{self._workspace}/{link}"))
            if not is_within(place, self._workspace) and (not os.path.isdir(place) or self._has_code(place)):
                self._add(place, "")

    def follow_spelled(self, folder: str, paths: Iterable[SpelledPath]) -> None:
        """They start from that folder."""
        for path, is_read, _ in paths:
            place = os.path.normpath(os.path.join(folder, re.sub(r"[^/]*\*.*", "", path)))
            if is_read or self._is_likely_read(place):
                self._add(place, "")

    def follow_watched(self, places: Iterable[str]) -> None:
        """Those that its servers have asked to hear of, however they came upon them."""
        known, landmark = set(self._outside), self._language.library_landmark
        for place in places:
            is_followed = any(is_within(place, each) for each in known) or self._is_among_packages(place)
            if is_followed or (landmark and os.path.exists(f"{place}/{landmark}")):
                continue
            is_on_path = self._language.path_files and os.path.isdir(place)
            self._add(place, None if is_on_path or os.path.basename(place) in PACKAGE_FOLDERS else "")
            self.leaves_server_behind |= place in self.unfollowed

    def changes(self, since: float) -> list[OutsideChange]:
        found: list[OutsideChange] = []
        for place, package in self._outside.items():
            # An import may leave out a file's extension.
            for top in [place] if os.path.exists(place) else glob.glob(f"{glob.escape(place)}.*") or [place]:
                for path, time in self._listing(top).changes(since):
                    name = re.split(r"[-./]", path)[0] if package is None else package
                    found.append(OutsideChange(place, name, time))
            if (time := max(map(arrived_at, self._ways[place]), default=0)) and time >= since:
                found.append(OutsideChange(place, package or "", time))
        return found

    def _settings_files(self, launch: Launch, sources: list[str]) -> Iterator[str]:
        language, folders = self._language, set[str]()
        for folder in {path.rpartition("/")[0] for path in sources}:
            while folder not in folders:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        names = map(re.escape, (*language.markers, *language.configuration))
        settings = re.compile(rf"(?m)^(?:{'|'.join([*names, language.settings or '(?!)'])})$")
        for folder in sorted(os.path.join(self._workspace, each, "") for each in folders):
            yield from (folder + name for name in settings.findall("\n".join(_names_in(folder))))
        yield from (f"{launch.project.root}/{name}" for name in language.markers if "/" in name)
        for folder in upwards("/", self._workspace)[1:]:
            yield from (f"{folder}/{name}" for name, text in language.groups if file_matches(f"{folder}/{name}", text))

    def _read_settings(self, file: str) -> None:
        if file in self._read or not os.path.isfile(file):
            return
        self._read.add(file)
        folder, is_manifest = os.path.dirname(file), os.path.basename(file) == self._language.manifest
        settings = in_settings(file, is_manifest, signature(file))
        base = next((each.path for each in settings if each.key == "baseUrl"), "")
        self.paths += (each.path for each in settings if each.is_read)
        self.follow_spelled(os.path.join(folder, base), (each for each in settings if each.key == "paths"))
        self.follow_spelled(folder, (each for each in settings if each.key != "paths"))
        for path, _, key in settings:
            if key == "extends" or (key == "path" and path.endswith(".json")):
                installed = (f"{above}/node_modules/{path}" for above in upwards("/", folder) if path[0] not in "./")
                for each in (os.path.join(folder, path), *installed):
                    for ending in ("", ".json", "/tsconfig.json"):
                        self.bases.add(real := os.path.realpath(each + ending))
                        self._read_settings(real)

    def _read_installs(self, launch: Launch, environment: Mapping[str, str]) -> None:
        on_path = environment.get(self._language.path_files[1], "") if self._language.path_files else ""
        lines = [line for line in path_file_lines(self._language, self._package_folders) if line.startswith("/")]
        for place in filter(None, [*on_path.split(os.pathsep), *lines]):
            self._add(os.path.join(launch.project.root, place), None)
            if place not in lines or is_within(place, self._workspace):
                self.paths.append(place)
        for folder in self._package_folders if self._language.packages else ():
            for entry in entries_in(folder):
                place = f"{folder}/{entry}"
                if entry.startswith("__editable__") and entry.endswith(".py"):
                    for package, target in _MAPPED.findall(text_of(place)):
                        self._add(target, package)
                elif os.path.islink(place) and not is_within(os.path.realpath(place), os.path.realpath(folder)):
                    self._add(place, entry.removesuffix(".py"))

    def _add(self, spelled: str, package: str | None) -> None:
        place = os.path.realpath(spelled)
        if is_within(place, self._workspace):
            return
        place = self._with_its_neighbours(place) if package == "" else place
        way = (*way_to(os.path.abspath(spelled), self._workspace), *way_to(place, self._workspace))
        self._ways[place].update(each for each in way if not is_within(each, self._workspace))
        if place in self._outside and self._outside[place] in ("", package):
            return
        if not self._can_follow(place):
            self.unfollowed.add(place)
            return
        # A place with two names is known by neither.
        self._outside[place] = package = "" if place in self._outside else package
        if package != "":
            return
        # It may lead further, as one crate does to the next.
        for name in self._language.markers:
            self._read_settings(f"{place}/{name}")
        if (self._language.manifest or self._language.include) and not self._is_among_packages(place):
            endings = tuple(self._language.ids)
            for path, time in self._listing(place).changes(0):
                if path.endswith(endings) and (imported := _imported_from_outside(place, path, time)):
                    self.follow_spelled(os.path.dirname(f"{place}/{path}"), imported)

    def _with_its_neighbours(self, place: str) -> str:
        """A module imports others of its package by relative paths."""
        if not self._language.manifest or place.endswith(".json") or is_installed(place):
            return place
        folders = [each for each in upwards("/", place) if not is_within(self._workspace, each)]
        marked = (each for each in folders for name in self._language.markers if os.path.exists(f"{each}/{name}"))
        return next(marked, None) or next(filter(os.path.isdir, folders[:2]), place)

    def _is_likely_read(self, place: str) -> bool:
        if is_within(place, self._workspace) or not os.path.exists(place) or self._is_among_packages(place):
            return False
        return self._can_follow(place) and self._has_code(place)

    def _is_among_packages(self, place: str) -> bool:
        """Or holds them, as a virtual environment does."""
        if is_within(self._workspace, place):
            return False
        return any(is_within(place, each) or is_within(each, place) for each in self._real_package_folders)

    @cached_property
    def _real_package_folders(self) -> list[str]:
        return [os.path.realpath(each) for each in self._package_folders]

    def _has_code(self, place: str) -> bool:
        if is_within(self._workspace, place) or place.endswith(self._language.endings):
            return True
        return self._listing(place).holds(tuple(self._language.ids))

    def _can_follow(self, place: str) -> bool:
        return not is_within(self._workspace, place) and self._listing(place).is_whole

    def _listing(self, place: str) -> Listing:
        if place not in self._listings:
            self._listings[place] = Listing(place, (*self._language.endings, ".pth"), _NOT_ITS_CODE, _MAX_ENTRIES)
        return self._listings[place]


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


@lru_cache(maxsize=20_000)
def _imported_from_outside(place: str, path: str, _time: float) -> tuple[SpelledPath, ...]:
    return tuple(each for each in in_source(text_of(f"{place}/{path}"), path.count("/")) if each.is_read)
