"""The files that a change may have broken.

A change affects some top-level names. A file that has one of them is a dependent, and where it has it outside a
function's body, the definition around it is affected in turn. So the search reaches files that never name what changed.
"""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ....base.errors import Refusal
from ....search.query.regex_syntax import quote
from ....workspace.call import Call
from ...client.server import Server
from ...detection.packages import is_installed
from ...workspace_index import WorkspaceIndex
from ..baseline import Baseline, tag_if_any
from .codebase import Codebase
from .embeds import missing_embeds
from .exposure import Exposure, SourceFile, exposure_of
from .statements import WORD, aliases_on, bindings, importing_lines, is_named_by_folder, source_on

_FEW_FILES = 4
# So many others are checked even where a change seems to show them nothing.
_MAX_FILES_TO_MAKE_SURE = 1000
_COMMENT_LINE = re.compile(r"\s*(?:# |//)")
# An import that takes a module whole, or its default export, under a name of the importer's choosing,
# or a re-export of all of it.
_WHOLE_IMPORT = (
    r"""(?:\bimport\s+(?:type\s+)?([\w$]+)\s*(?:,[^;"']*)?\s+from\s*"""
    r"""|(?:\*|\bdefault)\s*(?:as\s+([\w$]+)|[,}])[^;"']*"""
    r"""|\bexport\s*(?:type\s*)?\*\s*from\s*"""
    r"""|\b(?:require|import)\s*\(\s*)"""
    r"""["'](?:(?:[^"'\n]*/)?(?:NAMES)(?:\.[\w-]+)*(?:/(?:index(?:\.\w+)?)?)?|[./]+)["']"""
)


class Dependents(NamedTuple):
    """The files that a change may have broken.

    The likeliest to have broken come first. They may belong to any project.
    """

    paths: list[str]
    # Why there may be more.
    doubts: list[str]
    # Whether the limit left some out.
    is_cut: bool = False
    # If asked for: every other source that the change can reach. The search by names is only a guess.
    unsuspected: Sequence[str] = ()


def find_dependents(
    index: WorkspaceIndex, call: Call, server: Server, baseline: Baseline, limit: int, *, max_unsuspected: int = 0
) -> Dependents:
    """Of the baseline's files that the server owns. Past `limit`, only those nearest to the change are given."""
    # A compiler checks them all.
    if server.launch.kind.compiler:
        return Dependents([], [])
    # The silence of a server with no final word would not make sure of the others.
    max_unsuspected = 0 if server.diagnostics_signal == "push" else max_unsuspected
    # Lints, data and styles concern their own file.
    if server.launch.kind.is_second or server.launch.kind.language.is_optional:
        return Dependents([], [])
    try:
        return _DependentSearch(index, call, server, baseline, limit).run(max_unsuspected)
    except Refusal as refusal:
        return Dependents([], [f"the files that use the changed code were not found ({refusal.message.rstrip('.')})"])


class _DependentSearch:
    """Follows a change's affected names from file to file."""

    def __init__(self, index: WorkspaceIndex, call: Call, server: Server, baseline: Baseline, limit: int) -> None:
        self._index, self._call, self._server, self._baseline, self._limit = index, call, server, baseline, limit
        self._kind = server.launch.kind
        self._language = self._kind.language
        self._is_source = server.documents.is_source
        self._keywords = {*self._language.keywords.split(), "_"}
        self._doubts: list[str] = []
        self._files = Codebase(index, call, server, baseline)
        self._projects, self._origins, self._found = self._files.projects, self._files.origins, self._files.found
        # Changed files that are known to have no dependents.
        self._leaves: set[str] = set()
        # Whether a name, a module or a path that other files can use is affected.
        self._is_visible = False
        # What has been looked for, and what is still to be.
        self._seen: set[object] = set()
        self._names: set[str] = set()
        self._members: set[str] = set()
        self._modules: set[str] = set()
        self._imported: dict[str, set[str]] = {}

    def run(self, max_unsuspected: int) -> Dependents:
        came_or_went, is_opaque = self._start()
        self._is_visible = bool(came_or_went or self._names or self._modules or self._imported)
        self._follow_paths(came_or_went)
        self._step()
        nearest = list(self._found)
        if is_opaque:
            self._found |= dict.fromkeys(self._reachable())
        while (self._names or self._modules or self._imported) and self._count <= self._limit:
            self._call.check_cancelled()
            self._step()
        paths = self._ranked(nearest)
        taken = {*paths, *self._baseline.texts}
        paths += (path for path in self._found if path not in taken)
        is_cut = self._count > self._limit
        paths, beyond = (paths[: self._limit], paths[self._limit :]) if is_cut else (paths, [])
        unsuspected = self._unsuspected(paths, max_unsuspected) if max_unsuspected and self._origins else []
        if beyond and not unsuspected:
            example = self._call.paths.name(beyond[0])
            self._doubts.append(f"more files may use the changed code than were checked, such as {example}")
        if directive := self._language.embed_directive:
            self._doubts += missing_embeds(self._call, self._files, directive)
        return Dependents(paths, self._doubts + self._files.gaps(), is_cut, unsuspected)

    def _reachable(self) -> list[str]:
        sources = filter(self._is_source, self._index.listed_under(self._call, ""))
        return [path for path in sources if not is_installed(path) and self._files.is_reachable(path)]

    def _unsuspected(self, suspected: Iterable[str], limit: int) -> list[str]:
        """Too many are left unchecked, which casts doubt unless the change shows nothing to other files."""
        taken = {*suspected, *self._baseline.texts}
        paths = [path for path in dict.fromkeys([*self._found, *self._reachable()]) if path not in taken]
        if len(paths) <= (limit if self._is_visible or self._found else min(limit, _MAX_FILES_TO_MAKE_SURE)):
            return paths
        if self._is_visible:
            self._doubts.append(f"the {len(paths):,} other files that the change can reach are too many to check")
        return []

    @property
    def _count(self) -> int:
        return len(self._found.keys() - self._baseline.texts.keys())

    def _start(self) -> tuple[list[str], bool]:
        came_or_went: list[str] = []
        is_opaque = False
        sources = list(filter(self._is_source, self._baseline.texts))
        if len(sources) > _FEW_FILES:
            self._leaves = self._files.unimportable_among(sources)
        for path, text in self._baseline.texts.items():
            new = self._files.source(path)
            is_known = path not in self._baseline.unknown
            if not self._server.is_concerned(path) or (
                is_known and tag_if_any(text) == tag_if_any(new and new.document)
            ):
                continue
            self._origins.append(path)
            if self._language.is_settings(path) or path.endswith(self._language.locks):
                is_opaque = True
            elif not self._is_source(path):
                came_or_went.append(path)
            elif path not in self._leaves:
                old = text and SourceFile(self._index, self._kind, path, text)
                # A package that is a folder does not lose its name or its conditions with one file.
                opaque = None if self._language.imports_folders and not new else self._language.opaque
                exposure = exposure_of(old, new, opaque)
                is_opaque |= exposure.is_opaque and self._files.is_importable(path)
                self._members |= exposure.members
                if new and exposure.imported:
                    new.expose(new.lines_naming(exposure.imported - self._keywords), exposure)
                self._take(path, exposure)
                if not ((old and new) or self._shares_package(path)):
                    came_or_went.append(path)
        return came_or_went, is_opaque

    def _shares_package(self, path: str) -> bool:
        """Whether imports name its folder, and find other files there before and after."""
        if not self._language.imports_folders:
            return False
        folder, texts = os.path.dirname(path), self._baseline.texts
        beside = (each for each in self._index.listed_under(self._call, folder) if os.path.dirname(each) == folder)
        return any(self._is_source(each) and "_test." not in each and texts.get(each, True) for each in beside)

    def _take(self, path: str, exposure: Exposure) -> None:
        """Queue what is news."""
        names = exposure.names - self._keywords - self._seen - {"__all__"}
        imported = {name for name in exposure.imported - self._keywords if (path, name) not in self._seen}
        is_whole = self._language.imports_whole or self._language.passes_modules
        is_module = is_whole and (path,) not in self._seen and bool(exposure.is_exported or exposure.names)
        if not (names or imported or is_module) or not self._files.is_importable(path):
            return
        self._seen.update(names, ((path, name) for name in imported), [(path,)] if is_module else ())
        self._names |= names
        self._modules |= {path} if is_module else set()
        if imported and self._language.exports_imports:
            self._imported.setdefault(path, set()).update(imported)

    def _step(self) -> None:
        names, modules, imported = self._names, self._modules, self._imported
        self._names, self._modules, self._imported = set(), set(), {}
        visits = [(path, names, False) for path in self._files.naming(names)]
        if imported:
            words = set[str]().union(*imported.values())
            visits += ((path, words, True) for path in self._taking(words, imported))
        self._found |= dict.fromkeys(path for path, _, _ in visits)
        # Past the limit the answer is incomplete whatever else is found.
        for path, words, is_imported in visits if self._count <= self._limit else ():
            self._visit(path, words, is_imported)
        if modules and self._language.imports_whole:
            self._follow_whole_imports(modules)
        elif modules and self._count <= self._limit:
            self._follow_module_values(modules)

    def _taking(self, words: set[str], origins: Collection[str]) -> list[str]:
        """The files that may have these from modules that only import them. Most have them from elsewhere."""
        modules = self._projects.module_names(origins)
        naming = self._files.naming(words)
        if naming and self._files.matching(rf"(?:\b(?:{'|'.join(map(quote, modules))})|from \.+) import \*"):
            return naming
        importing = set(self._files.naming(modules)) if naming else set[str]()
        attribute = re.compile(rf"\.(?:{'|'.join(map(re.escape, words))})\b")

        def takes(source: SourceFile) -> bool:
            for number in source.lines_naming(words):
                if statement := source.imports.get(number):
                    module = (source_on(source.lines[statement[0] - 1]) or "?").rpartition(".")[2]
                    if module in modules or not module:
                        return True
                elif source.path in importing and attribute.search(source.lines[number - 1]):
                    return True
            return False

        folders = tuple(os.path.join(os.path.dirname(path), "") for path in origins if is_named_by_folder(path))
        near = (path for path in naming if path in importing or path.startswith(folders))
        return [source.path for source in map(self._files.source, near) if source and takes(source)]

    def _visit(self, path: str, names: set[str], is_imported: bool) -> None:
        if path in self._leaves or not (source := self._files.source(path)):
            return
        exposure = Exposure()
        numbers = [number for number in source.lines_naming(names) if not _COMMENT_LINE.match(source.lines[number - 1])]
        source.expose(numbers, exposure)
        for number in numbers:
            if number in source.imports:
                exposure.names |= aliases_on(source.lines[number - 1], names)
                if is_imported:
                    exposure.imported |= names.intersection(WORD.findall(source.lines[number - 1]))
        self._take(path, exposure)

    def _follow_whole_imports(self, modules: set[str]) -> None:
        names = self._projects.module_names(modules) | self._projects.aliases(modules)
        pattern = _WHOLE_IMPORT.replace("NAMES", "|".join(map(quote, sorted(names))))
        if not any(map(is_named_by_folder, modules)):
            pattern = pattern.replace("|[./]+)", ")")
        for path in self._files.matching(pattern):
            self._found[path] = None
            if self._count <= self._limit and (source := self._files.source(path)):
                exposure, text = Exposure(), source.document.normalised
                for found in re.finditer(pattern, text):
                    exposure.names.update(filter(None, found.groups()))
                    source.expose([text.count("\n", 0, found.start()) + 1], exposure)
                self._take(path, exposure)

    def _follow_module_values(self, modules: set[str]) -> None:
        """A module that is passed on whole must fit a protocol, without any of its names being written."""
        names = self._projects.module_names(modules)
        words = "|".join(map(quote, sorted(names)))
        for path in self._files.matching(rf"\bimport (?:\([^)]*|[\w., ]*)\b(?:{words})\b"):
            if not (source := self._files.source(path)):
                continue
            imported = (each for lines in set(source.imports.values()) for each in bindings(source.lines, lines, lines))
            bound = {alias for alias, name, _ in imported if name in names}
            bare = re.compile(rf"\b(?:{'|'.join(bound)})\s*(?:[,)\]}}#]|$)")
            uses = (number for number in source.lines_naming(bound) if number not in source.imports)
            if numbers := [number for number in uses if bare.search(source.lines[number - 1])]:
                self._found[path] = None
                exposure = Exposure()
                source.expose(numbers, exposure)
                self._take(path, exposure)

    def _follow_paths(self, paths: list[str]) -> None:
        """A file that comes or goes changes what its importers get, whichever names they take from it."""
        if not paths:
            return
        names = self._projects.module_names(paths) | self._projects.aliases(paths)
        pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
        for path in self._files.naming(names):
            lines = source.lines if (source := self._files.source(path)) else []
            if any(map(pattern.search, importing_lines(lines).values())):
                self._found[path] = None
        # These name it by dots alone, or not at all.
        if folders := tuple(os.path.join(os.path.dirname(path), "") for path in paths if is_named_by_folder(path)):
            inside = self._files.matching(r"""\bfrom\s+\.|\bimport\s*\(?["'][./]+["']|\bfrom\s*["'][./]+["']""")
            self._found |= dict.fromkeys(path for path in inside if path.startswith(folders))

    def _ranked(self, paths: Iterable[str]) -> list[str]:
        paths = [path for path in paths if path not in self._baseline.texts]
        if self._count <= self._limit:
            return paths
        members = {name for name in self._members - self._keywords if not name.startswith("__")}
        using = set(self._files.naming(members))
        importing = set(self._files.naming(self._projects.module_names(self._origins)))

        def distance(path: str) -> tuple[object, ...]:
            shared = len(os.path.commonpath([path, self._origins[0]]))
            return not self._server.owns(path), path not in using, path not in importing, -shared, path

        # Those that name a touched member mostly have it from an object that they never name.
        others = (path for path in using if path not in self._baseline.texts and self._server.owns(path))
        return sorted({*paths, *others}, key=distance)
