"""From a module's name, as an import writes it, to its files."""

import os
import re
import sys
from collections.abc import Callable
from typing import NamedTuple

from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.reader import Reader
from ...indexers.definitions.tokens import stem_of
from .source import Source

_RELATIVE = re.compile(r"\.\.?(?:/|$)")
_SCRIPT_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")
_CRATE_ROOTS = "lib", "main"


class Module(NamedTuple):
    """The files that an import names. There are none if it lies outside the workspace."""

    sources: tuple[Source, ...]
    is_certain: bool


_OUTSIDE = Module((), False)


class Modules:
    """The modules of one request."""

    def __init__(self, reader: Reader, source_of: Callable[[IndexedFile], Source]) -> None:
        self._reader, self._source_of = reader, source_of
        self._found: dict[tuple[str, str, str], Module] = {}
        self._places: dict[tuple[str, str], dict[str, list[Source]]] = {}
        self._packages: dict[str, dict[str, str]] = {}

    def imported(self, importer: Source, name: str) -> Module:
        key = importer.family, importer.path if importer.scopes.own_roots else importer.folder, name
        if key not in self._found:
            self._found[key] = self._find(importer, name)
        return self._found[key]

    def at(self, importer: Source, place: str) -> Module:
        """`place` is a folder, or a file without its suffix."""
        sources = self._by_place(importer, os.path.basename(place)).get(place, [])
        return Module(tuple(sources), True)

    def place_of(self, source: Source) -> str:
        stem = stem_of(source.path).removesuffix(".d")
        is_folder = source.scopes.shares_folder or stem in source.scopes.folder_files.split()
        return source.folder if is_folder else os.path.join(source.folder, stem)

    def _find(self, importer: Source, name: str) -> Module:
        scopes = importer.scopes
        if scopes.separator == "." and name.startswith("."):
            rest = name.lstrip(".")
            name = "./" + "../" * (len(name) - len(rest) - 1) + rest.replace(".", "/")
        if _RELATIVE.match(name):
            place = os.path.normpath(os.path.join(importer.folder, name))
            place = _SCRIPT_SUFFIX.sub("", place) if scopes.separator == "/" else place
            folder, stem = os.path.split("" if place == "." else place)
            return self.at(importer, folder if stem in scopes.folder_files.split() else os.path.join(folder, stem))
        if scopes.manifest and (module := self._in_package(importer, name)):
            return module
        parts = [part for part in name.split(scopes.separator) if any(map(str.isalnum, part))]
        if scopes.manifest and (scopes.shares_folder or "/" not in name):
            return _OUTSIDE
        module = self._by_ending(importer, [part for part in parts if part not in scopes.own_roots.split()])
        if module.is_certain and scopes.own_roots:
            return module._replace(is_certain=self._is_spelled_out(importer, parts, module.sources[0]))
        return module

    def _is_spelled_out(self, importer: Source, parts: list[str], found: Source) -> bool:
        """In Rust, a path starts at the crate's root or at the importer's own module. Any other names a crate."""
        start, steps = self.place_of(importer), [part for part in parts if part not in ("self", "crate")]
        if parts[0] == "crate":
            while start and not any(stem_of(each.path) in _CRATE_ROOTS for each in self.at(importer, start).sources):
                start = os.path.dirname(start)
        place = os.path.join(start, *(".." if part == "super" else part for part in steps))
        return os.path.normpath(place) == self.place_of(found)

    def _in_package(self, importer: Source, name: str) -> Module | None:
        """In one that a manifest in the workspace names."""
        packages, package = self._named_packages(importer), name
        while package and package not in packages:
            package = package.rpartition("/")[0]
        if not package:
            return None
        folder, rest = packages[package], name[len(package) + 1 :]
        if importer.scopes.shares_folder:
            return self.at(importer, os.path.join(folder, rest).rstrip("/"))
        # The manifest may send its importers anywhere, and mostly sends them to what is built from these.
        places = (os.path.join(folder, inner, rest).rstrip("/") for inner in ("src", "", "lib"))
        return Module(next(filter(None, (self.at(importer, place).sources for place in places)), ()), False)

    def _named_packages(self, importer: Source) -> dict[str, str]:
        assert importer.scopes.manifest
        file_name, pattern = importer.scopes.manifest
        if file_name not in self._packages:
            files = (each for each in self._reader.named(stem_of(file_name)) if each.row.tag)
            manifests = [self._source_of(each) for each in files if os.path.basename(each.path) == file_name]
            manifests.sort(key=lambda each: -len(each.path))
            names = ((re.search(pattern, each.snapshot.document.text), each.folder) for each in manifests)
            self._packages[file_name] = {found[1]: folder for found, folder in names if found}
        return self._packages[file_name]

    def _by_ending(self, importer: Source, parts: list[str]) -> Module:
        """For a name that starts from a folder which only the build knows. Of several, the nearest is taken."""
        if not parts:
            return _OUTSIDE
        scopes, ending = importer.scopes, "/" + "/".join(parts)
        places = self._by_place(importer, parts[-1])
        roots = {place: f"/{place}".removesuffix(ending)[1:] for place in places if f"/{place}".endswith(ending)}
        if scopes.has_packages:
            roots = {place: root for place, root in roots.items() if not self._is_package(importer, root)}
        if not roots:
            return _OUTSIDE
        if scopes.shares_folder:
            # A package's tests lie in another folder of the same name.
            return Module(tuple(each for place in roots for each in places[place]), len(parts) > 1)
        nearest = max(roots, key=lambda place: len(os.path.commonpath([f"/{roots[place]}", f"/{importer.path}"])))
        is_below = not roots[nearest] or importer.path.startswith(f"{roots[nearest]}/")
        # A lone file may just happen to be named like a library.
        is_package = scopes.has_packages and (len(parts) > 1 or self._is_package(importer, nearest))
        # So may a test's stand-in for one, or an example.
        is_plain = is_below or (is_package and places[nearest][0].file.role == "code")
        if scopes.has_packages and parts[0] in sys.stdlib_module_names:
            is_plain = False
        return Module(tuple(places[nearest]), len(roots) == 1 and is_plain and not scopes.manifest)

    def _is_package(self, importer: Source, folder: str) -> bool:
        return bool(folder) and any(each.folder == folder for each in self.at(importer, folder).sources)

    def _by_place(self, importer: Source, word: str) -> dict[str, list[Source]]:
        key = importer.family, word
        if key not in self._places:
            places = self._places[key] = {}
            for source in map(self._source_of, self._reader.named(word.partition(".")[0])):
                if source.family == importer.family:
                    places.setdefault(self.place_of(source), []).append(source)
            for source in map(self._source_of, self._reader.named(word) if "." in word else ()):
                if source.family == importer.family and source not in places.get(self.place_of(source), ()):
                    places.setdefault(self.place_of(source), []).append(source)
        return self._places[key]
