"""The names under which files and projects are imported, and so which other projects import one."""

import os
import re
from collections.abc import Iterable, Iterator

from ....indexers.languages.servers import Language
from ....workspace.call import Call
from ...client.links import Links
from ...detection.detection import find_project
from ...workspace_index import WorkspaceIndex
from .statements import module_of, name_before_dot, sources_in

# An entry of `paths` in a tsconfig.json, or of `imports` in a package.json.
_ALIAS = re.compile(r'"([^"\n]+)"\s*:\s*(\[[^\]]*\]|"\.[^"\n]*")')
_PACKAGE = re.compile(r'(?m)^module\s+"?([^\s"]+)|"name"\s*:\s*"([^"]+)"|^name\s*=\s*"([^"]+)"')


class Projects:
    """The workspace's projects in one language, for one request.

    A project is named by its folder, relative to the root.
    """

    def __init__(self, index: WorkspaceIndex, call: Call, language: Language, links: Links) -> None:
        self._index, self._call, self._language, self._links = index, call, language, links
        self._root = call.workspace.root
        self._owners: dict[str, str] = {}

    def owner(self, path: str) -> str:
        if (folder := os.path.dirname(path)) not in self._owners:
            project = find_project(self._root, os.path.join(self._root, folder).rstrip("/"), self._language)
            self._owners[folder] = os.path.relpath(project.root, self._root)
        return self._owners[folder]

    def module_names(self, paths: Iterable[str]) -> set[str]:
        """The last words of the imports that may mean these files."""
        names: set[str] = set()
        for path in paths:
            names.update(map(module_of, (path, *self._links.other_names(path))))
            if self._language.imports_folders:
                names.add(os.path.basename(os.path.dirname(path) or next(self._package_names(path), "")))
        return names - {""}

    def aliases(self, paths: Iterable[str]) -> set[str]:
        """The other names that the configuration gives these files."""
        by_stem = {name_before_dot(path): path for path in paths}
        found: set[str] = set()
        for configuration, key, target in self._aliases_naming(self.module_names(by_stem.values()) | set(by_stem)):
            target = re.sub(r"^[./]+|\.\w+$", "", target)
            for path in by_stem.values():
                if target and f"/{target}" in f"/{path}":
                    is_entry = not key.startswith("#") and os.path.basename(configuration) == "package.json"
                    found.update(self._package_names(path) if is_entry else [key])
        return found

    def importing(self, changed: Iterable[str]) -> set[str]:
        """The projects of these files, and those that import one of them, directly or in turn."""
        waiting: dict[str, list[str]] = {}
        for path in changed:
            waiting.setdefault(self.owner(path), []).append(path)
        found = set(waiting)
        while waiting:
            project, paths = waiting.popitem()
            names = self._public_names(project, paths)
            for path in sorted(self._index.files_naming_any(self._call, names).paths):
                is_source = os.path.splitext(path)[1] in self._language.ids
                is_news = is_source and (self.owner(path) not in found or self.owner(path) in waiting)
                if is_news and self._imports(path, project, names):
                    found.add(self.owner(path))
                    waiting.setdefault(self.owner(path), []).append(path)
        return found

    def _public_names(self, project: str, paths: list[str]) -> set[str]:
        names = {part for path in paths for part in (*path.split("/")[:-1], name_before_dot(path))}
        names.update(name for path in paths for name in self._package_names(path))
        for configuration, key, target in self._aliases_naming(names):
            place = os.path.normpath(os.path.join(os.path.dirname(configuration), target))
            if self.owner(f"{place}/") == project or os.path.basename(project) in target.split("/"):
                names.add(key.rstrip("/*"))
        return names - {"", "."}

    def _imports(self, path: str, project: str, names: set[str]) -> bool:
        document = self._index.document_if_any(self._call, path)
        for source in sources_in(document.lines if document else ()):
            if source.startswith(("./", "../")):
                if self.owner(os.path.normpath(os.path.join(os.path.dirname(path), source)) + "/") == project:
                    return True
                continue
            is_named = any(re.match(rf"{re.escape(name)}(?![\w-])", source) for name in names)
            if is_named and not self._has_own(path, re.split(r"[./]", source)[0]):
                return True
        return False

    def _has_own(self, path: str, module: str) -> bool:
        """Whether the importer has a module of that name beside it, or at the top of its project."""
        folders = os.path.dirname(path), self.owner(path), f"{self.owner(path)}/src"
        places = (f"{folder}/{module}{ending}" for folder in folders for ending in ("/", *self._language.ids))
        there = (place.lstrip("/") for place in places if os.path.exists(f"{self._root}/{place}"))
        normalised = (os.path.normpath(each) + ("/" if each.endswith("/") else "") for each in there)
        return any(self.owner(each) == self.owner(path) for each in normalised)

    def _aliases_naming(self, names: set[str]) -> Iterator[tuple[str, str, str]]:
        """Each one's file, key and target."""
        if ".json" not in self._language.configuration:
            return
        for path in self._index.files_naming_any(self._call, names).paths:
            if self._language.is_settings(path) and (document := self._index.document_if_any(self._call, path)):
                for key, targets in _ALIAS.findall(document.text):
                    yield from ((path, key, target) for target in re.findall(r'"([^"]+)"', targets))

    def _package_names(self, path: str) -> Iterator[str]:
        """As the nearest marker that gives one has it."""
        while path:
            path = os.path.dirname(path)
            for marker in (os.path.join(path, name) for name in self._language.markers):
                document = self._index.document_if_any(self._call, marker)
                if found := document and _PACKAGE.search(document.text):
                    yield next(filter(None, found.groups()))
                    return
