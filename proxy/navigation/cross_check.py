"""Judging by text search whether a server's answer about a name is whole."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from ...base.errors import Refusal
from ...base.wording import listed
from ...hashline.document import Document
from ...search.scope.skipped import Skipped
from ...workspace.call import Call
from ...workspace.view.positions import index_of
from ..built_packages import BuiltPackages
from ..client.server import Server
from ..diagnostics.fetching import skipped_among
from ..proxy import Proxy, timeout_for
from ..replies.navigation import Location
from ..words import lines_naming, word_pattern
from ..workspace_index import Read
from .candidates import Candidates, find_candidates
from .target import Spot

_MAX_SUSPECTS = 24
_MAX_LOOKED_AT = 200
_IMPORT = re.compile(r"\s*(?:import|from)\b")
_CALL = re.compile(r"[\w$#]+\s*(?:<[^()]*>|\?\.)?\s*[(`]")
# What makes a call of the name after it: `new`, a decorator, or an element's tag.
_CALLING = re.compile(r"(?:\bnew\s+|@|(?<![\w$])<)$")
_MAX_KEPT_BYTES = 16 * 2**20
_MAX_IGNORED_FILES, _MAX_IGNORED_BYTES = 200, 4 * 2**20


class CrossCheck:
    """Holds a server's answer to one question against text search.

    All but `candidates` and `note_unlisted` need the server's turn.
    """

    def __init__(self, proxy: Proxy, call: Call, server: Server, name: str) -> None:
        self._proxy, self._call, self._server, self._name = proxy, call, server, name
        # By path: what has been read for this question, so that the reply need not read it again.
        self.documents: dict[str, Document] = {}
        self._room = _MAX_KEPT_BYTES

    @cached_property
    def candidates(self) -> Candidates:
        found = find_candidates(self._proxy, self._call, self._server, self._name, for_change=False)
        self.documents |= {path: each.document for path, each in found.read.items()}
        return found

    def has_unopened(self, paths: Sequence[str]) -> bool:
        return any(path not in self._server.documents.opened for path in paths)

    def unread_behind(self, found: Sequence[Location]) -> list[str]:
        """The files to show first, if a definition, or the lack of one, may come from an index of their old text."""
        unread = self._server.documents.unread
        outdated = [each.path for each in found if each.path in unread and self._server.owns(each.path)]
        if not unread or (found and not outdated):
            return []
        others = (path for path in self.candidates.sources if path in unread and self._server.owns(path))
        return list(dict.fromkeys([*outdated, *others]))[:_MAX_SUSPECTS]

    def undecoded_behind(self, spot: Spot, found: Sequence[Location]) -> list[str]:
        """The files to show first, if a definition may be missing because the server cannot decode it on disk."""
        if not all(each.path == spot.path and _is_in_import(spot.document, each.line) for each in found):
            return []
        unopened = (path for path in self.candidates.sources if path not in self._server.documents.opened)
        own = islice(filter(self._server.owns, unopened), _MAX_LOOKED_AT)
        odd = (path for path in own if (text := self._load(path)) and not _is_utf8(text))
        return list(islice(odd, _MAX_SUSPECTS))

    def miscounted(self, found: Sequence[Location]) -> list[str]:
        """The files to show first, as the answer's line numbers in them are not ours."""
        server, kind = self._server, self._server.launch.kind
        if not (kind.ignores_lone_cr or kind.false_line_ends):
            return []
        unopened = dict.fromkeys(
            each.path for each in found if each.is_file and each.path not in server.documents.opened
        )
        odd = (path for path in unopened if (text := self._load(path)) and server.documents.is_miscounted(text))
        return list(filter(server.owns, odd))

    def unsaved_unseen(self, asked_about: str) -> str | None:
        if not self._server.launch.kind.searches_disk:
            return None
        opened = self._server.documents.opened.items()
        unsaved = ((path, each.document) for path, each in opened if each.unsaved and path != asked_about)
        paths = [path for path, document in unsaved if lines_naming(document, self._name)]
        return f"{self._server.name} does not see the unsaved changes in {self._listed(paths)}" if paths else None

    def suspects(self, found: Sequence[Location]) -> list[str]:
        """A file that holds the name and is not in the answer may be one that the server could not read, or skips."""
        if self.candidates.shortfall or self._server.launch.kind.compiles_on_open:
            return []
        # Settings mostly exclude whole folders, so every folder gets a place before any gets a second.
        taken: Counter[str] = Counter()
        ranks: dict[str, int] = {}
        for path in self._own_unreached(found):
            folder = os.path.dirname(path)
            ranks[path] = taken[folder]
            taken[folder] += 1
        return sorted(ranks, key=ranks.__getitem__)[:_MAX_SUSPECTS]

    def doubts(self, found: Sequence[Location], suspects: Sequence[str]) -> list[str]:
        server, candidates, name = self._server, self.candidates, self._name
        doubts = [candidates.shortfall] if candidates.shortfall else []
        skipped = skipped_among(server, _unreached(suspects, found), timeout_for(self._call))
        skipped += self._conditional(self._own_unreached(found))
        if skipped:
            doubts.append(f"{server.name} is set up to skip files that hold `{name}`: {self._listed(skipped)}")
        if unseen := [path for path in _unreached(candidates.sources, found) if not server.owns(path)]:
            doubts.append(f"other projects, with their own servers, also hold `{name}`: {self._listed(unseen)}")
        doubts += filter(None, [self._behind_build(found)])
        if wide := self._wide_unreached(found):
            doubts.append(f"{server.name} cannot search files in UTF-16, and these hold `{name}`: {self._listed(wide)}")
        skipped = self.skipped(found)
        if sentence := skipped.sentence(self._call.paths):
            # Another repository's files are no part of this project, so they are named and cast no doubt.
            if any(skipped[path] != "nested_repository" for path in skipped.gaps):
                doubts.append(f"text search could not check every file. {sentence.removesuffix('.')}")
            else:
                self._call.note(sentence)
        return doubts

    def skipped(self, found: Sequence[Location]) -> Skipped:
        reached = {location.path for location in found}
        return self.candidates.skipped.among(lambda path: path not in reached)

    def holds_name(self, found: Sequence[Location]) -> bool:
        """In code that it cannot parse, a server may answer for whatever encloses the name."""
        pattern = word_pattern(self._name)
        texts = ((self._load(each.path) if each.is_file else None, each.line) for each in found)
        return any(not text or pattern.search("".join(text.lines[line - 1 : line])) for text, line in texts)

    def has_unreached(self, found: Sequence[Location]) -> bool:
        return bool(self._own_unreached(found))

    def calls_among(self, references: Sequence[Location], found: Sequence[Location]) -> list[Location]:
        """Those that read as calls, in the files that the answer does not reach."""
        reached, index = {location.path for location in found}, self._proxy.index
        calls: list[Location] = []
        for each in references:
            document = self._load(each.path) if each.is_file and each.path not in reached else None
            if not document or each.line > len(document.lines):
                continue
            line = document.lines[each.line - 1]
            at = index_of(line, each.column, self._server.encoding)
            if _CALL.match(line, at) or _CALLING.search(line[:at]):
                defined = ((symbol.line, symbol.column) for symbol in index.definitions_in(each.path, document))
                if (each.line, at) not in defined:
                    calls.append(each)
        return calls

    def note_unlisted(self, found: Sequence[Location]) -> None:
        """Uses that the server cannot trace, such as those through a value with no type, look like these."""
        embedding, name = self._server.launch.kind.language.embedded_in, self._call.paths.name
        unreached = _unreached(self.candidates.everywhere, found)
        others = [path for path in unreached if path.endswith(embedding) or "." not in os.path.basename(path)]
        files = [*self._own_unreached(found), *others, *_unreached(list(self._ignored_holding()), found)]
        if places := [*map(name, files), *(f"{name(path)}:{line}" for path, line in self._unlisted_lines(found))]:
            self._call.note(f"Text search also finds `{self._name}` where the server lists nothing: {listed(places)}.")

    def _own_unreached(self, found: Sequence[Location]) -> list[str]:
        return list(filter(self._server.owns, _unreached(self.candidates.sources, found)))

    def _behind_build(self, found: Sequence[Location]) -> str | None:
        """A server does not connect a package's sources with the files that import its built output."""
        language = self._server.launch.kind.language
        unreached = set(_unreached(self.candidates.sources, found)) if language.manifest else None
        if not unreached:
            return None
        built = BuiltPackages(self._proxy.index, self._call, language, self.candidates.sources)
        if not built.packages:
            return None
        for path in sorted(self.candidates.sources, key=lambda path: path not in unreached)[:_MAX_LOOKED_AT]:
            package = built.imported_by(path, self._load(path))
            if package and (path in unreached or unreached.issuperset(package.sources)):
                return f"{built.describe(path, package)}, so {self._server.name} does not link it to the sources"
        return None

    def _wide_unreached(self, found: Sequence[Location]) -> list[str]:
        """Other servers read a file once it is open."""
        kind = self._server.launch.kind
        paths = self._own_unreached(found)[:_MAX_LOOKED_AT] if kind.searches_disk or kind.compiles_on_open else []
        return [path for path in paths if (text := self._load(path)) and text.codec.startswith("utf-16")]

    def _unlisted_lines(self, found: Sequence[Location]) -> Iterator[tuple[str, int]]:
        """In the files that the answer does reach."""
        in_answer, reached = {(each.path, each.line) for each in found}, {each.path for each in found}
        for path in filter(reached.__contains__, self.candidates.sources):
            if (read := self.candidates.read.get(path)) is None and (document := self._load(path)):
                read = Read(document, lines_naming(document, self._name))
            yield from ((path, line) for line in (read.lines if read else ()) if (path, line) not in in_answer)

    def _ignored_holding(self) -> Iterator[str]:
        sizes = self._server.ignored.sizes
        if len(sizes) > _MAX_IGNORED_FILES or sum(sizes.values()) > _MAX_IGNORED_BYTES:
            notice = f"Text search does not look for references in {self._server.name}'s many ignored source files."
            self._proxy.tell_once(self._call, notice)
            return
        for path in sorted(sizes.keys() - self.candidates.everywhere):
            with suppress(Refusal):
                if lines_naming(self._call.load(path).document, self._name):
                    yield path

    def _conditional(self, paths: Sequence[str]) -> list[str]:
        if (pattern := self._server.launch.kind.conditional) is None:
            return []
        return [
            path for path in paths if (text := self._load(path)) and re.search(pattern, f"{path}\n{text.normalised}")
        ]

    def _load(self, path: str) -> Document | None:
        if (document := self.documents.get(path)) is None:
            document = self._proxy.index.document_if_any(self._call, path)
            if document and len(document.data) <= self._room:
                self.documents[path] = document
                self._room -= len(document.data)
        return document

    def _listed(self, paths: Sequence[str]) -> str:
        return listed([self._call.paths.name(path) for path in paths])


def _unreached(paths: Sequence[str], found: Sequence[Location]) -> list[str]:
    reached = {location.path for location in found}
    return [path for path in paths if path not in reached]


def _is_utf8(document: Document) -> bool:
    return document.codec == "utf-8" and not document.has_undecodable_bytes


def _is_in_import(document: Document, line: int) -> bool:
    """Where a server stops when it cannot read the module. A list of names is indented below its opening."""
    lines = document.lines[:line]
    opening = next((each for each in reversed(lines) if each[:1].strip()), "")
    return any(map(_IMPORT.match, [*lines[-1:], opening]))
