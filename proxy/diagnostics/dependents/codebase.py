"""Text search over the code that a change can reach, which keeps account of what it could not cover."""

import os
import re
from collections.abc import Collection
from functools import cached_property

from ....base.wording import listed
from ....hashline.document import Document
from ....search.scope.skipped import Skipped
from ....workspace.call import Call
from ...built_packages import BUILD_FOLDERS
from ...client.server import Server
from ...workspace_index import WorkspaceIndex
from ..baseline import Baseline
from .exposure import SourceFile
from .includes import includers
from .projects import Projects
from .statements import is_named_by_folder, module_of

_MAX_IGNORED_FILES = 2000
_MAX_FILES_READ_AT_ONCE = 500


class Codebase:
    """The sources that one search for dependents covers.

    They are one language's sources, in the server's project and in those that import it.
    """

    def __init__(self, index: WorkspaceIndex, call: Call, server: Server, baseline: Baseline) -> None:
        self._index, self._call, self._server, self._baseline = index, call, server, baseline
        self._kind = server.launch.kind
        self._language = self._kind.language
        self._is_source = server.documents.is_source
        self.projects = Projects(index, call, self._language, server.documents.links)
        # The changed files, and the dependents so far. The search adds to both.
        self.origins: list[str] = []
        self.found: dict[str, None] = {}
        self._sources: dict[str, SourceFile | None] = {}
        self._importable: dict[str, bool] = {}
        self._reachable: set[str] | None = None
        self._embedded: set[str] = set()
        self._skipped = Skipped()
        self._ignored: list[str] | None = None
        self._doubts: list[str] = []

    def is_importable(self, path: str) -> bool:
        """Nothing depends on a test or a script, whose names would only meet others of the same spelling."""
        if path not in self._importable:
            self._importable[path] = self._may_be_imported(path)
        return self._importable[path]

    def unimportable_among(self, paths: Collection[str]) -> set[str]:
        """Those that one search can rule out, which is far quicker than one for each."""
        naming = self._naming_modules({self._import_name(path) for path in paths})
        if len(naming) > _MAX_FILES_READ_AT_ONCE:
            return set()
        texts = "\n".join(source.document.text for source in map(self.source, naming) if source)
        return {path for path in paths if not (self._import_name(path) in texts or self._needs_no_name(path))}

    def _may_be_imported(self, path: str) -> bool:
        name = self._import_name(path)
        if self._needs_no_name(path) or self._index.is_named_often(self._call, name):
            return True
        return any(each != path for each in self._naming_modules([name]))

    def _needs_no_name(self, path: str) -> bool:
        """Whether others may use it without writing its own name."""
        if is_named_by_folder(path) or self._server.documents.links.other_names(path):
            return True
        source, old = self.source(path), self._baseline.texts.get(path)
        return any(map(self._language.shares_names, (source and source.document, old)))

    def _import_name(self, path: str) -> str:
        return os.path.basename(path) if self._language.imports_file_names else module_of(path)

    def _naming_modules(self, names: Collection[str]) -> list[str]:
        naming, skipped, _ = self._index.files_naming_any(self._call, names)
        self._skipped |= skipped.among(self._is_source)
        return [*filter(self._may_hold_code, naming), *self._in_ignored("|".join(map(re.escape, names)))]

    def _may_hold_code(self, path: str) -> bool:
        return self._server.documents.is_relevant(path) or path.endswith(self._language.embedded_in)

    def naming(self, names: Collection[str]) -> list[str]:
        if not names:
            return []
        found = self._index.files_naming_any(self._call, names)
        ignored = self._in_ignored(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
        return self._kept([*found.paths, *ignored], found.skipped)

    def matching(self, pattern: str) -> list[str]:
        found = self._index.files_matching(self._call, pattern)
        return self._kept([*found.paths, *self._in_ignored(pattern)], found.skipped)

    def _kept(self, paths: list[str], skipped: Skipped) -> list[str]:
        self._skipped |= skipped.among(self._is_source)
        self._embedded.update(path for path in paths if path.endswith(self._language.embedded_in))
        return [path for path in paths if self._is_source(path) and self.is_reachable(path)]

    def _in_ignored(self, pattern: str) -> list[str]:
        """Generated code is checked like any other, but the index does not hold it."""
        if self._ignored is None:
            self._ignored = [path for path in self._server.ignored.sizes if BUILD_FOLDERS.isdisjoint(path.split("/"))]
            if len(self._ignored) > _MAX_IGNORED_FILES:
                self._doubts.append(f"{len(self._ignored):,} ignored source files are too many to search")
                self._ignored = []
        sources = filter(None, map(self.source, self._ignored))
        return [source.path for source in sources if re.search(pattern, source.document.normalised)]

    def is_reachable(self, path: str) -> bool:
        """A project that does not import the changed one has only names of the same spelling."""
        if self._includers is not None and path not in self._includers:
            return False
        if self._server.owns(path):
            return True
        if self._reachable is None:
            own = [path for path in (*self.origins, *self.found) if self._server.owns(path)]
            self._reachable = self.projects.importing(own or self.origins)
        return self.projects.owner(path) in self._reachable

    @cached_property
    def _includers(self) -> set[str] | None:
        changed = filter(self._server.documents.is_relevant, self._baseline.texts)
        return includers(self._index, self._call, self._server, self._baseline, changed)

    def source(self, path: str) -> SourceFile | None:
        if path not in self._sources:
            document: Document | None = self._index.document_if_any(self._call, path)
            self._sources[path] = document and SourceFile(self._index, self._kind, path, document)
        return self._sources[path]

    def gaps(self) -> list[str]:
        gaps = list(self._doubts)
        unread = Skipped({path: why for path, why in self._skipped.items() if why != "nested_repository"})
        # A source file is no image, whatever it holds.
        unread.update({path: "nul_bytes" for path, why in unread.items() if why == "binary"})
        if sentence := unread.sentence(self._call.paths):
            gaps.append(f"not every file was searched for uses of the changed code. {sentence.rstrip('.')}")
        if self._embedded:
            modules = self.projects.module_names([*self.origins, *self.found])
            importing = self._embedded.intersection(self._index.files_naming_any(self._call, modules).paths)
            if unchecked := [path for path in sorted(importing) if self._holds_import(path, modules)]:
                names = listed(map(self._call.paths.name, unchecked))
                gaps.append(f"{self._server.name} does not check {names}, which may use the changed code")
        return gaps

    def _holds_import(self, path: str, modules: set[str]) -> bool:
        source = self.source(path)
        lines = (source.lines[number - 1] for number in source.lines_naming(modules)) if source else ()
        return any(re.search(r"\b(?:c?import|from)\b", line) and "<span" not in line for line in lines)
