"""Where a project's settings, links and editable installs lead, and what has changed there outside the workspace."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ...base.file_names import is_within
from ...base.system.files import signature
from .detection import Launch, file_matches, upwards
from .packages import changed_at, changes_below, entries_in, package_folders, path_file_lines, text_of

_MAX_ENTRIES = 100_000
# What builds and installs fill in a neighbouring project.
_NOT_ITS_CODE = "target", "venv", "node_modules"
# The settings that say where to read, and not where to write or what to leave out.
_KEYS = "extends|include|files|paths?|members|rootDirs|typeRoots|types|baseUrl|extra-paths|extraPaths|stubPath|root"
_VALUE = r"""["']?\s*[:=]\s*(\[[^\]]*|\{[^}]*|["'][^"']*|\.\./\S*)"""
_GO_PATH = r"=> (.*)|^[ \t]*(?:use )?(\.{0,2}/[^/*\n].*)"
_C_FLAG = r"""(?<![\w-])-(?:I|isystem|iquote|idirafter|include)(?:",)?[\s"\\]*([^\s"\\,\]]+)"""
_SETTING = re.compile(rf"\b({_KEYS}){_VALUE}|{_GO_PATH}|{_C_FLAG}", re.MULTILINE)
_IN_MANIFEST = re.compile(r'"(imports)"\s*:\s*(\{(?:[^{}]|\{[^{}]*\})*)')
_PATH = re.compile(r"""["']([^"'\n]+)["']?|^([^\s"'\[{]+)""")
# A module and its place, in the finder that setuptools writes for an editable install.
_MAPPED = re.compile(r"""['"](\w+)[\w.]*['"]: \[?['"](/[^'"]+)""")


class OutsideChange(NamedTuple):
    """A change to code that a project reads outside the workspace."""

    place: str
    # What imports call it. Empty if that is not known.
    package: str
    time: float


class Leads:
    """What one project reads besides its sources and its installed packages."""

    def __init__(
        self, launch: Launch, workspace: str, environment: Mapping[str, str], sources: list[str], named: Iterable[str]
    ) -> None:
        """`named` are further places that it reads, relative to the workspace."""
        self._language, self._workspace = launch.kind.language, workspace
        # Every path that is given, as it is written.
        self.paths: list[str] = []
        # The files of settings that others extend or refer to.
        self.bases: set[str] = set()
        # Outside folders that hold the workspace, or are too large to look through.
        self.unfollowed: set[str] = set()
        # By place, the package that it is. None for a folder whose entries are packages.
        self._outside: dict[str, str | None] = {}
        self._read: set[str] = set()
        for file in self._settings_files(launch, sources):
            self._read_settings(file)
        for path in named:
            self._add(os.path.join(workspace, path), "")
            self.paths.append(os.path.realpath(os.path.join(workspace, path)))
        self._read_installs(package_folders(launch, workspace, environment), launch, environment)

    def changes(self, since: float) -> list[OutsideChange]:
        found: list[OutsideChange] = []
        for place, package in self._outside.items():
            # An import may leave out a file's extension.
            for top in [place] if os.path.exists(place) else glob.glob(f"{glob.escape(place)}.*") or [place]:
                for path, time in [("", changed_at(top)), *changes_below(top, self._language, since, _NOT_ITS_CODE)]:
                    if time >= since:
                        name = re.split(r"[-./]", path)[0] if package is None else package
                        found.append(OutsideChange(place, name, time))
        return found

    def _settings_files(self, launch: Launch, sources: list[str]) -> Iterator[str]:
        language, endings = self._language, tuple(self._language.ids)
        folders = {os.path.dirname(f"{self._workspace}/{path}") for path in sources}
        for folder in sorted({above for each in folders for above in upwards(self._workspace, each)}):
            names = os.listdir(folder) if os.access(folder, os.R_OK) and os.path.isdir(folder) else ()
            yield from (
                f"{folder}/{name}" for name in names if not name.endswith(endings) and language.is_settings(name)
            )
        yield from (f"{launch.project.root}/{name}" for name in language.markers if "/" in name)
        for folder in upwards("/", self._workspace)[1:]:
            yield from (f"{folder}/{name}" for name, text in language.groups if file_matches(f"{folder}/{name}", text))

    def _read_settings(self, file: str) -> None:
        if file in self._read or not os.path.isfile(file):
            return
        self._read.add(file)
        folder, is_manifest = os.path.dirname(file), os.path.basename(file) == self._language.manifest
        settings = _paths_in(file, is_manifest, signature(file))
        base = next((path for key, path in settings if key == "baseUrl"), "")
        for key, path in settings:
            self.paths.append(path)
            start = os.path.join(folder, base if key == "paths" else "")
            place = os.path.normpath(os.path.join(start, re.sub(r"[^/]*\*.*", "", path)))
            self._add(place, "")
            if key == "extends" or (key == "path" and path.endswith(".json")):
                installed = (f"{above}/node_modules/{path}" for above in upwards("/", folder) if path[0] not in "./")
                for each in (place, *installed):
                    for ending in ("", ".json", "/tsconfig.json"):
                        self.bases.add(real := os.path.realpath(each + ending))
                        self._read_settings(real)

    def _read_installs(self, folders: list[str], launch: Launch, environment: Mapping[str, str]) -> None:
        on_path = environment.get(self._language.path_files[1], "") if self._language.path_files else ""
        lines = [line for line in path_file_lines(self._language, folders) if line.startswith("/")]
        for place in filter(None, [*on_path.split(os.pathsep), *lines]):
            self._add(os.path.join(launch.project.root, place), None)
            if place not in lines or is_within(place, self._workspace):
                self.paths.append(place)
        for folder in folders if self._language.packages else ():
            for entry in entries_in(folder):
                place = f"{folder}/{entry}"
                if entry.startswith("__editable__") and entry.endswith(".py"):
                    for package, target in _MAPPED.findall(text_of(place)):
                        self._add(target, package)
                elif os.path.islink(place) and not is_within(os.path.realpath(place), os.path.realpath(folder)):
                    self._add(place, entry.removesuffix(".py"))

    def _add(self, place: str, package: str | None) -> None:
        place = os.path.realpath(place)
        if is_within(place, self._workspace) or self._outside.get(place) == "":
            return
        if is_within(self._workspace, place) or _is_too_large(place):
            self.unfollowed.add(place)
            return
        # A place with two names is known by neither.
        self._outside[place] = package if self._outside.get(place, package) == package else ""
        # It may lead further, as one crate does to the next.
        for name in self._language.markers if package == "" else ():
            self._read_settings(f"{place}/{name}")


@lru_cache(maxsize=512)
def _paths_in(file: str, is_manifest: bool, _signature: object) -> list[tuple[str, str]]:
    """Each with the key that it stands under, if it has one."""
    found: dict[tuple[str, str], None] = {}
    for key, *values in set((_IN_MANIFEST if is_manifest else _SETTING).findall(text_of(file))):
        value = "".join(values)
        found |= {(key, quoted or bare): None for quoted, bare in _PATH.findall(value)}
    return sorted(each for each in found if "\0" not in each[1])


@lru_cache(maxsize=4096)
def _is_too_large(place: str) -> bool:
    def sizes() -> Iterator[int]:
        for _, folders, names in os.walk(place):
            folders[:] = [each for each in folders if each[0] != "." and each not in _NOT_ITS_CODE]
            yield len(folders) + len(names)

    return any(size > _MAX_ENTRIES for size in accumulate(sizes()))
