"""Ignored folders that builds and tools fill, such as `dist` and `.svelte-kit`.

Most hold copies of the sources that no server reads. One matters only to a project that leads to it.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from ...base.file_names import is_within
from ...indexers.languages.servers import Language
from ...search.query.regex_syntax import quote
from ...workspace.call import Call
from ..built_packages import BuiltPackages
from ..detection.detection import Launch, upwards
from ..detection.packages import changed_at, changes_below, entries_in, is_installed, package_folders, path_file_lines
from ..workspace_index import WorkspaceIndex

# An import with one of NAMES among its parts. A line of Go's `import (` has no keyword.
_IMPORT = (
    r"""(?:\b(?:from|import|require|reference path)[ \t(=]*["']?|^\t(?:\w+ )?")"""
    r"""((?:[\w@$~#./-]*[./])?(NAMES))(?:["'/.]|[ \t]+(?:import|as)\b|$)"""
)
# The settings that say where to read, and not where to write or what to leave out.
_KEYS = "extends|include|files|paths|rootDirs|typeRoots|types|baseUrl|extra-paths|extraPaths|stubPath|root"
_VALUE = r"""["']?\s*[:=]\s*(?:\[[^\]]*|\{[^}]*|["'][^"']*)"""
_SETTING = re.compile(rf"\b(?:{_KEYS}){_VALUE}|=> .*|^\s*(?:use )?\./.*", re.MULTILINE)
_IN_MANIFEST = re.compile(r'"imports"\s*:\s*\{(?:[^{}]|\{[^{}]*\})*')


class Rebuilt(NamedTuple):
    """A folder of output that has changed, and that a project reads."""

    folder: str
    time: float
    # The sources that import from it. None if any may see it.
    importers: list[str] | None


class OutputFolders:
    """The workspace's folders of output, for one request."""

    def __init__(self, index: WorkspaceIndex, call: Call, since: float, folders: list[str]) -> None:
        self._index, self._call, self._since, self._folders = index, call, since, folders
        self._root = call.workspace.root
        self._changes: dict[tuple[str, str], dict[str, float]] = {}

    def changed_for(self, launch: Launch, sources: list[str]) -> list[Rebuilt]:
        language = launch.kind.language
        # Includes and compilers tell exactly what is read.
        if language.include or launch.kind.compiler or not self._folders:
            return []
        packages = package_folders(launch, self._root, self._call.environment)
        on_path = [self._call.environment.get(language.path_files[1], "")] if language.path_files else []
        on_path += (place for place in path_file_lines(language, packages) if place.startswith(self._root))
        settings = "\n".join([*self._settings(launch, sources), *on_path]).replace(self._root, "")
        importing, found = self._importing(set(sources), packages), list[Rebuilt]()
        for folder in self._folders:
            name = os.path.basename(folder)
            is_set = re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", settings)
            # TypeScript also reads what no import and no setting of the project names.
            if not (is_set or name in importing or (language.manifest and name[0] != ".")):
                continue
            changes = self._changes_in(folder, language)
            if (time := max(changes.values())) < self._since:
                continue
            if is_set or self._declares_globals(launch, folder, changes):
                found.append(Rebuilt(folder, time, None))
            elif importers := [*importing.get(name, ()), *self._importing_package(language, folder, sources)]:
                found.append(Rebuilt(folder, time, importers))
        return found

    def _changes_in(self, folder: str, language: Language) -> dict[str, float]:
        if (key := (folder, language.name)) not in self._changes:
            top = f"{self._root}/{folder}"
            self._changes[key] = dict(changes_below(top, language, self._since)) | {"": changed_at(top)}
        return self._changes[key]

    def _declares_globals(self, launch: Launch, folder: str, changes: Iterable[str]) -> bool:
        if not is_within(f"{self._root}/{folder}", launch.project.root):
            return False
        declarations = (f"{folder}/{path}" for path in changes if path.endswith(".d.ts"))
        texts = (self._index.document_if_any(self._call, path) for path in declarations)
        return any(map(launch.kind.language.shares_names, texts))

    def _importing_package(self, language: Language, folder: str, sources: list[str]) -> list[str]:
        """Those that reach the folder by the name of the package that it is built for."""
        index, call = self._index, self._call
        built = BuiltPackages(index, call, language, [f"{folder}.ts"])
        names = [each.name for each in built.packages if each.entry.startswith(f"{folder}/")]
        naming = set(index.files_matching(call, quote(names[0])).paths if names else ()).intersection(sources)
        return [path for path in sorted(naming) if built.imported_by(path, index.document_if_any(call, path))]

    @cached_property
    def _imports(self) -> dict[str, list[tuple[str, str]]]:
        """By file: each import as far as the name of one of the folders, and that name."""
        pattern = _IMPORT.replace("NAMES", "|".join(sorted({quote(os.path.basename(each)) for each in self._folders})))
        paths = self._index.files_matching(self._call, pattern).paths
        texts = {path: text.normalised for path in paths if (text := self._index.document_if_any(self._call, path))}
        return {path: re.findall(pattern, text, re.MULTILINE) for path, text in texts.items()}

    def _importing(self, sources: set[str], packages: list[str]) -> dict[str, list[str]]:
        """By a folder's name. Without such imports as `vue/dist`, which lead into an installed package."""
        paths, found = sorted(sources & self._imports.keys()), dict[str, list[str]]()
        entries = ((folder, entry) for folder in packages for entry in entries_in(folder)) if paths else ()
        installed = (entry for folder, entry in entries if is_installed(os.path.realpath(f"{folder}/{entry}")))
        starts = tuple(entry + separator for entry in installed for separator in "/.")
        for path in paths:
            for name in {name for start, name in self._imports[path] if not start.startswith(starts)}:
                found.setdefault(name, []).append(path)
        return found

    def _settings(self, launch: Launch, sources: list[str]) -> Iterator[str]:
        language = launch.kind.language
        folders = {os.path.dirname(f"{self._root}/{path}") for path in sources}
        above = {each for folder in folders for each in upwards(self._root, folder)}
        near = (path for path in self._listed_settings if os.path.dirname(f"{self._root}/{path}") in above)
        for path in filter(language.is_settings, near):
            if text := self._index.document_if_any(self._call, path):
                pattern = _IN_MANIFEST if os.path.basename(path) == language.manifest else _SETTING
                yield from pattern.findall(text.normalised)

    @cached_property
    def _listed_settings(self) -> list[str]:
        paths = self._index.listed_under(self._call, "")
        return [path for path in paths if path.endswith((".json", ".toml", "go.mod", "go.work"))]
