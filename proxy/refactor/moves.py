"""Having the imports of moved files updated in the same commit, and finding what still names their old paths."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

from attrs import Factory, define

from ...base.errors import Refusal
from ...base.file_names import is_within
from ...base.system.files import folders_above
from ...base.uris import uri_from_path
from ...base.wording import listed, printable
from ...hashline.document import Document, check_new_text
from ...hashline.spans import TextSpan, replace_spans
from ...indexers.languages.registry import built_in_languages
from ...indexers.languages.servers import Namespaces
from ...search.scope.skipped import Skipped
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.pending import Pending
from ...workspace.commit.transaction import Overtaken, naming
from ...workspace.operations.folders import folders_around
from ..client.process import ServerFailed
from ..client.server import Server
from ..detection.detection import Detection
from ..diagnostics.report import by_server
from ..proxy import Proxy, timeout_for
from ..replies.edits import EditFile, parse_workspace_edit
from .edit_plan import InapplicableEdits, spans_of
from .go_moves import GoMoves
from .import_order import ImportSorter
from .include_moves import IncludeMoves
from .namespace_moves import NamespaceMoves
from .namespace_rewrite import rewritten
from .old_paths import OldPaths
from .path_moves import PathMoves, may_hold_paths
from .python.moves import PythonMoves
from .rename import Leftover, is_installed

_MAX_SUSPECTS = 5000
_MAX_TO_OPEN = 1000


@define
class Followed:
    """What became of the references to moved files. `doubts` say why imports may not have been updated."""

    # By who updated them: the files, under their new paths.
    updated: dict[str, set[str]] = Factory(dict[str, set[str]])
    # The documents and build files whose paths were updated.
    relinked: set[str] = Factory(set[str])
    doubts: list[str] = Factory(list[str])
    leftovers: list[Leftover] = Factory(list[Leftover])
    # The definitions that are private to a namespace, and that code outside it now seems to use.
    out_of_reach: list[Leftover] = Factory(list[Leftover])
    skipped: Skipped = Factory(Skipped)


def follow_moves(proxy: Proxy, call: Call, pending: Pending) -> Followed:
    """Adds the updates to the pending changes. A server that fails does not stop the move."""
    # A server may take long to start, and other commits must not wait for that.
    pending.transaction.release_lock()
    return _Follower(proxy, call, pending).run()


def update_imports(
    pending: Pending, sorter: ImportSorter, path: str, shown: Document, spans: Sequence[TextSpan]
) -> bool:
    """As `add_spans`, and imports that were sorted stay so."""
    if not add_spans(pending, path, shown, spans):
        return False
    if (after := pending.texts[path]) and (sorting := sorter.spans(path, shown, after)):
        add_spans(pending, path, after, sorting)
    return True


def add_spans(pending: Pending, path: str, shown: Document, spans: Sequence[TextSpan]) -> bool:
    """Plans replacements that were worked out for the text `shown`. False if they change nothing."""
    snapshot = pending.load_entry(path)
    if snapshot.text is None or snapshot.text.tag != shown.tag:
        if path in pending.texts:
            return False  # It is removed, or another file has taken its place.
        raise Overtaken("stale", f"{snapshot.name} changed while the server was working. Nothing was changed.")
    with naming(snapshot.name):
        check_new_text("".join(span.text for span in spans), snapshot.text)
        after, splices = replace_spans(snapshot.text, spans)
    if after.tag != shown.tag:
        pending.add([Change.splicing(snapshot, after, splices)])
    return after.tag != shown.tag


class _Follower:
    """The work for one set of moves. Servers are asked about the files where they still are."""

    def __init__(self, proxy: Proxy, call: Call, pending: Pending) -> None:
        self._proxy, self._call, self._pending = proxy, call, pending
        self._root = call.workspace.root
        self._files = pending.moves
        self._sources = {new: old for old, new in self._files.items()}
        self._moves = _as_folders(proxy, call, pending)
        self._after = _Afterwards(self._root, pending)
        self._old_paths = OldPaths(self._moves, self._after.has)
        self._followed = Followed()
        self._sorter = ImportSorter(proxy.index, call)
        # By path and tag. Most files are the same before and after the imports are updated.
        self._old_lines: dict[tuple[str, str], list[int]] = {}

    def run(self) -> Followed:
        followed, suspects = self._followed, self._suspects(self._old_paths.words)
        go = GoMoves(self._root, self._moves)
        naming_old = [self._sources.get(each.path, each.path) for each in self._leftovers(suspects)]
        own = [old for old in self._files if not is_installed(old)]
        go_files = [old for old in own if old.endswith(".go")]
        # The endings of the files about which no server need be asked.
        done = (".go",) if go_files and all(map(go.follows, go_files)) else ()
        done += tuple(self._follow_by_tables(own, suspects))
        asked = [path for path in (*own, *naming_old) if not path.endswith(done)]
        groups = by_server(self._proxy, self._call, dict.fromkeys(asked))
        for detection, paths in groups:
            self._ask(detection, paths)
        if not (groups or any(path.endswith(done) for path in (*own, *naming_old))):
            followed.doubts.append("no server was asked")
        python = PythonMoves(self._proxy.index, self._call, self._moves, self._after.has)
        for path in suspects:
            if path.endswith(".go") and go_files:
                self._mend(path, go.spans)
            elif path.endswith((".py", ".pyi", ".ipynb")) and (python.renames or python.longer_renames):
                self._mend_python(python, path)
        self._follow_paths(suspects)
        followed.leftovers = list(self._leftovers(suspects))
        self._pending.warnings += self._broken_links()
        for module, top in python.new_tops.items():
            followed.doubts.append(
                f"`{module}` is found only if {self._call.paths.name(top) or '.'} is on Python's path"
            )
        followed.doubts = list(dict.fromkeys(followed.doubts))
        return followed

    def _follow_by_tables(self, own: Sequence[str], suspects: Sequence[str]) -> Iterator[str]:
        """In the languages whose tables say how. Yields the endings of their files."""
        families: dict[str, list[Namespaces]] = {}
        for language in built_in_languages():
            if rules := language.namespaces:
                families.setdefault(rules.family or language.name, []).append(rules)
            if language.include and self._follow_includes(language.include, language.endings, suspects):
                yield from language.ids
        for family in families.values():
            if self._follow_namespaces(family, own):
                yield from (
                    each for language in built_in_languages() if language.namespaces in family for each in language.ids
                )

    def _follow_namespaces(self, family: Sequence[Namespaces], own: Sequence[str]) -> bool:
        """False if it can follow none of the moves."""
        suffixes, noun = tuple(rules.suffix for rules in family), family[0].declaring
        files = {old: self._files[old] for old in own if old.endswith(suffixes)}
        files = {old: new for old, new in files.items() if new.endswith(os.path.splitext(old)[1])}
        moves = NamespaceMoves(self._proxy.index, self._call, family, files, self._text_of)
        if not moves.namespaces:
            return False
        try:
            words, _, _ = moves.words, moves.twins, moves.clashes
        except Refusal as refusal:
            self._followed.doubts.append(
                f"text search cannot look for the {noun}'s files ({refusal.message.rstrip('.')})"
            )
            return False
        for path in self._suspects(words):
            if path.endswith(suffixes) and not is_installed(path):
                self._mend(path, partial(rewritten, moves))
        self._followed.doubts += moves.doubts()
        for path, symbols in moves.out_of_reach.items():
            if symbols and (document := self._text_of(path)):
                self._followed.out_of_reach.append(Leftover(path, document, sorted({each.line for each in symbols})))
        return True

    def _follow_paths(self, suspects: Sequence[str]) -> None:
        listing = partial(self._proxy.index.listed_under, self._call, "")
        paths = PathMoves(self._root, {**self._files, **self._pending.moved_folders}, listing)
        for path in filter(may_hold_paths, suspects):
            old_path = self._sources.get(path, path)
            # What the same change has written there is meant for the new places.
            is_untouched = (text := self._pending.texts.get(path)) is None or self._is_on_disk(old_path, text)
            text = self._text_of(path) if is_untouched and self._may_change(path) else None
            spans = list(paths.spans(old_path, text.normalised)) if text else []
            if text and spans and add_spans(self._pending, path, text, spans):
                self._followed.relinked.add(path)

    def _may_change(self, path: str) -> bool:
        """A link in a file that is closed to the client must not stop the move. It is listed instead."""
        try:
            self._call.paths.changeable(os.path.join(self._root, path), path)
        except Refusal:
            return False
        return not is_installed(path)

    def _follow_includes(self, directive: str, endings: tuple[str, ...], paths: Sequence[str]) -> bool:
        """False if none of the paths is in the language."""
        includes = IncludeMoves(
            self._root, directive, self._files, partial(self._proxy.index.listed_under, self._call, "")
        )
        # When a folder moves whole, an include of one of its files need not name the folder.
        names = {os.path.basename(old) for old in self._files if old not in self._moves and old.endswith(endings)}
        paths = sorted({*paths, *self._suspects(names)}) if names else paths
        sources = [path for path in paths if path.endswith(endings) and not is_installed(path)]
        for path in sources:
            self._mend(path, includes.spans)
        if unsure := listed(f"`{printable(each)}`" for each in sorted(includes.unsure)):
            self._followed.doubts.append(f"the build's include path decides whether {unsure} is still found")
        return bool(sources)

    def _suspects(self, words: Collection[str]) -> list[str]:
        """The files that hold one of the words or are changing, under their new paths."""
        found: Sequence[str] = []
        try:
            found, skipped, _ = self._proxy.index.files_naming_any(self._call, words)
            self._followed.skipped.update(skipped)
        except Refusal as refusal:
            self._followed.doubts.append(f"text search cannot look for the old path ({refusal.message.rstrip('.')})")
        if len(found) > _MAX_SUSPECTS:
            self._followed.doubts.append(
                f"only {_MAX_SUSPECTS:,} of {len(found):,} files were searched for the old path"
            )
        planned = (path for path, text in self._pending.texts.items() if text and not is_installed(path))
        return sorted({*(self._files.get(path, path) for path in found[:_MAX_SUSPECTS]), *planned})

    def _leftovers(self, paths: Sequence[str]) -> Iterator[Leftover]:
        for path in paths:
            self._call.check_cancelled()
            if not (document := self._text_of(path)):
                continue
            if (key := (path, document.tag)) not in self._old_lines:
                self._old_lines[key] = self._old_paths.lines_in(path, document.normalised, self._sources.get(path))
            if lines := self._old_lines[key]:
                yield Leftover(path, document, lines)

    def _text_of(self, path: str) -> Document | None:
        texts = self._pending.texts
        return texts[path] if path in texts else self._proxy.index.document_if_any(self._call, path)

    def _broken_links(self) -> Iterator[str]:
        """Of the symlinks that name an old path. A relative one that moves itself is judged where it is moved."""
        for path in sorted(path for path, reason in self._followed.skipped.items() if reason == "symlink"):
            with suppress(OSError):
                link = os.readlink(os.path.join(self._root, path))
                place = os.path.relpath(os.path.join(self._root, os.path.dirname(path), link), self._root)
                is_gone = any(is_within(place, old) for old in self._moves) and not self._after.has(place)
                if is_gone and (os.path.isabs(link) or path not in self._pending.texts):
                    names = self._call.paths.name(self._files.get(path, path)), self._call.paths.name(place)
                    yield f"{names[0]} is a symlink to {names[1]}, and now leads nowhere"

    def _ask(self, detection: Detection, paths: Sequence[str]) -> None:
        if not detection.launches:
            self._followed.doubts.append(detection.refusal(self._call.paths.name(paths[0])).message.rstrip("."))
            return
        try:
            with self._proxy.server_for(self._call, paths[0], by_stat=True) as server:
                if not server.capabilities.follows_moves:
                    raise ServerFailed(f"{server.name} does not update imports (it offers no `willRenameFiles`)")
                timeout = timeout_for(self._call)
                if busy := server.await_ready(paths[0], timeout, indexed=True, in_full=True):
                    raise ServerFailed(busy)
                with server.turn(timeout):
                    edits = self._edits_from(server, paths)
        except Refusal as refusal:
            self._followed.doubts.append(refusal.message.rstrip("."))
            return
        self._followed.updated.setdefault(server.name, set())
        # If one of them has been overtaken, all are reserved for the next attempt.
        for path in edits:
            self._pending.load_entry(self._files.get(path, path))
        for path, (shown, spans) in edits.items():
            self._apply(server.name, self._files.get(path, path), shown, spans)

    def _edits_from(self, server: Server, paths: Sequence[str]) -> dict[str, tuple[Document, list[TextSpan]]]:
        """Each file's text as the server saw it, and what it would replace there. Needs the server's turn."""
        planned = {self._sources.get(path, path): text for path, text in self._pending.texts.items() if text}
        instead = {
            path: text for path, text in planned.items() if server.owns(path) and not self._is_on_disk(path, text)
        }
        # Asked about several at once, TypeScript's servers lose edits.
        asked = [{"files": [{"oldUri": self._uri(old), "newUri": self._uri(new)}]} for old, new in self._moves.items()]
        wanted = list(paths[:_MAX_TO_OPEN])
        for _ in range(2):
            opened = server.documents.show(wanted, instead)
            answers = server.ask_each("workspace/willRenameFiles", asked, parse_workspace_edit, timeout_for(self._call))
            steps = [step for answer in answers for step in answer.steps]
            if not all(isinstance(step, EditFile) for step in steps):
                raise ServerFailed(f"{server.name} wants to create, move or remove other files as well")
            # Each project's server answers for its own files, so that none is updated twice.
            edits = [
                (path, step)
                for step in steps
                if isinstance(step, EditFile) and step.edits and (path := server.path_of(step.uri))
                if server.owns(path) and not is_installed(path)
            ]
            # Only of an open file is it known which text the server counts its columns in.
            if opened.keys() >= {path for path, _ in edits}:
                return _spans_by_path(server, edits, {path: each.document for path, each in opened.items()})
            wanted = list(dict.fromkeys([*wanted, *(path for path, _ in edits)]))
        raise ServerFailed(f"{server.name} wants to change a file that it could not be shown")

    def _apply(self, author: str, path: str, shown: Document, spans: Sequence[TextSpan]) -> None:
        if update_imports(self._pending, self._sorter, path, shown, spans):
            self._followed.updated.setdefault(author, set()).add(path)

    def _mend_python(self, python: PythonMoves, path: str) -> None:
        # Where one module takes another's name, an import that is updated already would be taken for an old one.
        is_done = python.reuses_names and any(path in paths for paths in self._followed.updated.values())
        document = None if is_done else self._text_of(path)
        if document and (spans := python.spans(self._sources.get(path, path), path, document)):
            self._apply("Pillion", path, document, spans)

    def _mend(self, path: str, spans_in: Callable[[str, str], Iterable[TextSpan]]) -> None:
        """`spans_in` takes the file's old path and its text."""
        self._call.check_cancelled()
        document = self._text_of(path)
        if document and (spans := list(spans_in(self._sources.get(path, path), document.normalised))):
            self._apply("Pillion", path, document, spans)

    def _is_on_disk(self, path: str, text: Document) -> bool:
        return self._pending.transaction.load_entry(path).data == text.data

    def _uri(self, path: str) -> str:
        return uri_from_path(os.path.join(self._root, path))


class _Afterwards:
    """Which paths will exist once the pending changes are made, also as an import would spell them."""

    def __init__(self, root: str, pending: Pending) -> None:
        self._root = root
        self._there = {path for path in pending.texts if pending.load_entry(path).exists}
        # A folder that moves takes its empty folders along.
        self._gone = (pending.texts.keys() - self._there) | pending.moved_folders.keys()
        self._left = {folder for path in self._gone for folder in folders_above(path)}
        self._names: dict[str, set[str]] = {}
        for path in self._there:
            for folder, name in map(os.path.split, [*folders_above(path), path]):
                self._names.setdefault(folder, set()).add(name)
        self._listed: dict[str, set[str]] = {}

    def has(self, path: str) -> bool:
        if path == "." or path.startswith(("..", "/")):
            return path == "."
        folder, name = os.path.split(path)
        if folder not in self._listed:
            names = self._names.get(folder, set[str]()) | set(self._staying(folder))
            self._listed[folder] = names | {os.path.splitext(each)[0] for each in names}
        compiled = os.path.splitext(name)[0] if name.endswith((".js", ".jsx", ".mjs", ".cjs")) else name
        return not self._listed[folder].isdisjoint((name, compiled))

    def _staying(self, folder: str) -> Iterator[str]:
        with suppress(OSError, ValueError):
            for name in os.listdir(os.path.join(self._root, folder)):
                path = os.path.join(folder, name)
                is_emptied = path in self._left and not any(self._staying(path))
                if not (path in self._gone or is_emptied or name == "__pycache__"):
                    yield name


def _as_folders(proxy: Proxy, call: Call, pending: Pending) -> dict[str, str]:
    """The moves, with each folder that moves whole as one. Servers follow that better than its files."""
    files, moves = pending.moves, dict[str, str]()
    verdicts: dict[tuple[str, str], bool] = dict.fromkeys(pending.moved_folders.items(), True)

    def moves_whole(old: str, new: str) -> bool:
        if (old, new) not in verdicts:
            is_new = not os.path.lexists(os.path.join(call.workspace.root, new)) and not is_within(new, old)
            inside = proxy.index.listed_under(call, old) if is_new else []
            verdicts[old, new] = len(inside) > 1 and all(files.get(each) == new + each[len(old) :] for each in inside)
        return verdicts[old, new]

    for old, new in files.items():
        pairs = [(old, new), *folders_around(old, new)]
        named = (pair for pair in pairs if pending.moved_folders.get(pair[0]) == pair[1])
        old, new = next(named, None) or next((pair for pair in reversed(pairs[1:]) if moves_whole(*pair)), pairs[0])
        moves[old] = new
    return moves


def _spans_by_path(
    server: Server, edits: Sequence[tuple[str, EditFile]], texts: Mapping[str, Document]
) -> dict[str, tuple[Document, list[TextSpan]]]:
    """Where the answers about two moves differ on one place, neither is right, and it is left."""
    found: dict[str, set[TextSpan]] = {}
    for path, step in edits:
        try:
            spans = spans_of(texts[path], step.edits, server.encoding)
        except InapplicableEdits as error:
            raise ServerFailed(f"{server.name} sent an edit for {printable(path)} that is wrong: {error}") from None
        found.setdefault(path, set()).update(spans)
    agreed: dict[str, tuple[Document, list[TextSpan]]] = {}
    for path, spans in found.items():
        ordered = sorted(spans)
        clashes = {each for pair in pairwise(ordered) if pair[1].start < pair[0].end for each in pair}
        agreed[path] = texts[path], [span for span in ordered if span not in clashes]
    return agreed
