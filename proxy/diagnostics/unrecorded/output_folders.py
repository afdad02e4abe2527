"""Ignored folders that builds and tools fill, such as `dist` and `.svelte-kit`.

Most hold copies of the sources that no server reads. One matters only to a project that leads to it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ....base.file_names import is_within
from ....indexers.languages.servers import Language
from ....search.query.regex_syntax import quote
from ....workspace.call import Call
from ...built_packages import BuiltPackage, BuiltPackages
from ...detection.catalogue import Catalogue
from ...detection.detection import Launch
from ...detection.leads import Leads
from ...detection.packages import code_below, entries_in, is_installed, package_folders
from ...workspace_index import WorkspaceIndex

# An import with one of NAMES among its parts. A line of Go's `import (` has no keyword.
_IMPORT = (
    r"""(?:\b(?:from|import|require|reference path)[ \t(=]*["']?|^\t(?:\w+ )?")"""
    r"""((?:[\w@$~#./-]*[./])?(NAMES))(?:["'/.]|[ \t]+(?:import|as)\b|$)"""
)


class Rebuilt(NamedTuple):
    """A folder of output that has changed, and that a project reads."""

    folder: str
    time: float
    # The sources that import from it. None if any may see it.
    importers: list[str] | None
    # Further ones, all of whose users are among those.
    entries: Sequence[str] = ()


class OutputFolders:
    """The workspace's folders of output, for one request."""

    def __init__(
        self, index: WorkspaceIndex, call: Call, catalogue: Catalogue, since: float, folders: list[str]
    ) -> None:
        self._index, self._call, self._catalogue, self._since, self._folders = index, call, catalogue, since, folders
        self._root = call.workspace.root
        self._changes: dict[tuple[str, str], dict[str, float]] = {}

    def changed_for(self, launch: Launch, sources: list[str], leads: Leads) -> list[Rebuilt]:
        language = launch.kind.language
        # Includes and compilers tell exactly what is read.
        if language.include or launch.kind.compiler or not self._folders:
            return []
        packages = package_folders(launch, self._root, self._call.environment)
        settings = "\n".join(leads.paths).replace(self._root, "")
        importing, found = self._importing(set(sources), packages), list[Rebuilt]()
        for folder in self._folders:
            name = os.path.basename(folder)
            is_set = re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", settings)
            # TypeScript also reads what no import and no setting of the project names.
            if not (is_set or name in importing or (language.manifest and name[0] != ".")):
                continue
            if not (changes := self._changes_in(folder, language)):
                continue
            time = max(changes.values())
            if is_set or self._declares_globals(launch, folder, changes):
                found.append(Rebuilt(folder, time, None))
                continue
            importers = [path for path, start in importing.get(name, ()) if _may_lead(path, start, folder)]
            if rebuilt := self._as_imported(Rebuilt(folder, time, importers), language, sources):
                found.append(rebuilt)
        return found

    def _changes_in(self, folder: str, language: Language) -> dict[str, float]:
        if (key := (folder, language.name)) not in self._changes:
            self._changes[key] = dict(code_below(f"{self._root}/{folder}", language).changes(self._since))
        return self._changes[key]

    def _declares_globals(self, launch: Launch, folder: str, changes: Iterable[str]) -> bool:
        if not is_within(f"{self._root}/{folder}", launch.project.root):
            return False
        declarations = (f"{folder}/{path}" for path in changes if path.endswith(".d.ts"))
        texts = (self._index.document_if_any(self._call, path) for path in declarations)
        return any(map(launch.kind.language.shares_names, texts))

    def _as_imported(self, rebuilt: Rebuilt, language: Language, sources: list[str]) -> Rebuilt | None:
        """With those that reach the folder through the manifest of the package that it is built for."""
        folder, importers = rebuilt.folder, rebuilt.importers or []
        built = BuiltPackages(self._index, self._call, language, [f"{folder}.ts"])
        if not (package := next((each for each in built.packages if each.entry.startswith(f"{folder}/")), None)):
            return rebuilt if importers else None
        # A package's own `index.js` would otherwise stand for all that name the package, even by an alias.
        entries = [path for path in importers if os.path.splitext(path)[0] == os.path.join(package.folder, "index")]
        importers = [*(path for path in importers if path not in entries), *self._users(built, package, set(sources))]
        return rebuilt._replace(importers=importers, entries=entries) if importers or entries else None

    def _users(self, built: BuiltPackages, package: BuiltPackage, sources: set[str]) -> Iterator[str]:
        """Those that import it by its name, or by the path of its folder."""
        last = quote(os.path.basename(package.folder) or ".")
        relative = rf"""\b(?:from|import|require)[ (]*["'](\.[./]*|\.[^"'\n]*/{last})(?:/|/index[.\w]*)?["']"""
        for path in self._index.files_matching(self._call, f"{quote(package.name)}|{relative}").paths:
            if path in sources and (text := self._index.document_if_any(self._call, path)):
                targets = (os.path.join(os.path.dirname(path), each) for each in re.findall(relative, text.normalised))
                if built.imported_by(path, text) or (package.folder or ".") in map(os.path.normpath, targets):
                    yield path

    @cached_property
    def _imports(self) -> dict[str, list[tuple[str, str]]]:
        """By file: each import as far as the name of one of the folders, and that name."""
        pattern = _IMPORT.replace("NAMES", "|".join(sorted({quote(os.path.basename(each)) for each in self._folders})))
        paths = self._index.files_matching(self._call, pattern, without=self._catalogue.endings_with_includes).paths
        texts = {path: text.normalised for path in paths if (text := self._index.document_if_any(self._call, path))}
        return {path: re.findall(pattern, text, re.MULTILINE) for path, text in texts.items()}

    def _importing(self, sources: set[str], packages: list[str]) -> dict[str, list[tuple[str, str]]]:
        """Files and their imports, by a folder's name. Without such as `vue/dist`, which is an installed package's."""
        paths, found = sorted(sources & self._imports.keys()), dict[str, list[tuple[str, str]]]()
        entries = ((folder, entry) for folder in packages for entry in entries_in(folder)) if paths else ()
        installed = (entry for folder, entry in entries if is_installed(os.path.realpath(f"{folder}/{entry}")))
        starts = tuple(entry + separator for entry in installed for separator in "/.")
        for path in paths:
            for start, name in self._imports[path]:
                if not start.startswith(starts):
                    found.setdefault(name, []).append((path, start))
        return found


def _may_lead(path: str, start: str, folder: str) -> bool:
    """Only a relative path tells which of the folders of one name an import means."""
    if not start.startswith(("./", "../")):
        return True
    return os.path.normpath(os.path.join(os.path.dirname(path), start)) == folder
