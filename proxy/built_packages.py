"""Packages of the workspace that other packages import through their built output.

A server resolves such an import to a file like `dist/index.d.ts`. So it does not connect the importer with the
package's sources: it sees no change until the next build, and finds no references across the gap.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from ..base.system.files import signature
from ..hashline.document import Document
from ..indexers.languages.servers import Language
from ..workspace.call import Call
from .workspace_index import WorkspaceIndex

# Folders of these names hold what is built from the sources, and is built again.
BUILD_FOLDERS = {"dist", "build", "out", "coverage"}
_ENTRY_KEYS = ("types", "typings", "exports", "main")
_CONFIGURATIONS = ("tsconfig.json", "tsconfig.base.json", "jsconfig.json")


class BuiltPackage(NamedTuple):
    """A package whose manifest leads importers to built output."""

    name: str
    folder: str
    # The built file that importers see. It may not exist yet.
    entry: str
    # Those of the given sources that lie in the package.
    sources: list[str]


class BuiltPackages:
    """The built packages that hold some given sources, for one request."""

    def __init__(self, index: WorkspaceIndex, call: Call, language: Language, sources: Iterable[str]) -> None:
        self._index, self._call, self._language = index, call, language
        self._manifests: dict[str, str | None] = {}
        by_manifest: dict[str, list[str]] = {}
        for path in sources if language.manifest else ():
            is_source = os.path.splitext(path)[1] in language.ids and not os.path.isabs(path)
            if is_source and (manifest := self._manifest_above(os.path.dirname(path))):
                by_manifest.setdefault(manifest, []).append(path)
        self.packages = list(filter(None, (self._package(*each) for each in by_manifest.items())))

    def imported_by(self, path: str, document: Document | None) -> BuiltPackage | None:
        """The first that this file imports by its name, unless its settings lead that name to the sources."""
        if document is None:
            return None
        for package in self.packages:
            importing = rf"""\b(?:from|import|require)[\s(]{{0,40}}["']{re.escape(package.name)}["'/]"""
            if re.search(importing, document.text) and not self._is_redirected(path, package):
                return package
        return None

    def is_stale(self, package: BuiltPackage) -> bool:
        """Whether one of its given sources has changed since the build."""
        root, buffers = self._call.workspace.root, self._call.workspace.view.buffers
        built = signature(os.path.join(root, package.entry))
        for path in package.sources:
            # A source that is gone has left its time on its folder.
            source = signature(os.path.join(root, path)) or signature(os.path.join(root, os.path.dirname(path)))
            if not (built and source) or source[3] > built[3] or (buffers.has(path) and self._call.load(path).drafts):
                return True
        return False

    def describe(self, path: str, package: BuiltPackage) -> str:
        name = self._call.paths.name
        return f"{name(path)} sees {package.name} through the built {name(package.entry)}"

    def _manifest_above(self, folder: str) -> str | None:
        if folder not in self._manifests:
            path = os.path.join(folder, self._language.manifest or "")
            if self._index.is_listed(path):
                self._manifests[folder] = path
            else:
                self._manifests[folder] = self._manifest_above(os.path.dirname(folder)) if folder else None
        return self._manifests[folder]

    def _package(self, manifest: str, sources: list[str]) -> BuiltPackage | None:
        fields, folder = self._fields_of(manifest), os.path.dirname(manifest)
        name = fields.get("name")
        if not isinstance(name, str):
            return None
        targets = [each for key in _ENTRY_KEYS for each in _targets(key, fields.get(key))]
        typed = [target for key, target in targets if key in ("types", "typings")]
        for target in typed or [target for _, target in targets]:
            entry = os.path.normpath(os.path.join(folder, target))
            is_code = os.path.splitext(entry)[1] in self._language.ids
            is_built = not (BUILD_FOLDERS.isdisjoint(target.split("/")) and self._index.is_listed(entry))
            # An entry among the sources stands for one of them, as `index.js` does for `index.ts`.
            elsewhere = [path for path in sources if not path.startswith(os.path.join(os.path.dirname(entry), ""))]
            if is_code and is_built and elsewhere:
                return BuiltPackage(name, folder, entry, elsewhere)
        return None

    def _fields_of(self, manifest: str) -> dict[str, object]:
        try:
            fields = json.loads(self._text(manifest))
        except (ValueError, RecursionError):
            return {}
        return cast(dict[str, object], fields) if isinstance(fields, dict) else {}

    def _is_redirected(self, path: str, package: BuiltPackage) -> bool:
        """By an alias in `paths`, an export condition of the project's own, or a project reference."""
        name, scope = re.escape(package.name), re.escape(package.name.partition("/")[0])
        alias = rf'"(?:{name}|{name}/\*|{scope}/\*)"\s*:'
        reference = rf'"path"\s*:\s*"\.\./(?:[^"]*/)?{re.escape(os.path.basename(package.folder))}["/]'
        pattern = re.compile(f'{alias}|{reference}|"customConditions"')
        parts = path.split("/")
        files = (os.path.join(*parts[:depth], each) for depth in range(len(parts)) for each in _CONFIGURATIONS)
        return any(pattern.search(self._text(file)) for file in files)

    def _text(self, path: str) -> str:
        document = self._index.document_if_any(self._call, path) if self._index.is_listed(path) else None
        return document.text if document else ""


def _targets(key: str, value: object) -> Iterator[tuple[str, str]]:
    """Each file that a manifest's field names, with the nearest key above it."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for inner, item in cast(dict[str, object], value).items():
            yield from _targets(key if key == "types" else inner, item)
