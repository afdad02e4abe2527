"""A server's workspace edits, gathered into changes for one commit."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence

from attrs import evolve

from ...base.errors import Refusal
from ...base.file_names import path_in
from ...base.uris import path_from_uri
from ...base.wording import printable
from ...hashline.document import Document, check_new_text, with_lf
from ...hashline.spans import TextSpan, replace_spans
from ...hashline.splice import splices_between
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.steps.file_steps import remove_empty_folders
from ...workspace.commit.transaction import Outcome, naming, transaction
from ...workspace.view.positions import Position, PositionEncoding, TextEdit, index_of
from ..client.process import ServerFailed
from ..client.server import Server
from ..proxy import Proxy
from ..replies.edits import CreateFile, DeleteFile, EditFile, MoveFile, WorkspaceEdit

# Given a file's name, its text and the spans to replace, it refuses what should not be applied.
SpanCheck = Callable[[str, Document, Sequence[TextSpan]], None]


class EditPlan:
    """The changes that a server's edits amount to, before they are committed.

    `add` and `verify` need the server's turn, the one in which it was asked.
    """

    def __init__(self, proxy: Proxy, call: Call, server: Server, check: SpanCheck | None = None) -> None:
        self._proxy, self._call, self._server, self._check = proxy, call, server, check
        # By where each file is at this point of the plan.
        self._at: dict[str, Change] = {}
        self._vacated: list[str] = []
        self._first_edits: dict[str, EditFile] = {}

    @property
    def changes(self) -> list[Change]:
        return [change for _, change in sorted(self._at.items()) if change.differs]

    def add(self, edit: WorkspaceEdit | None) -> None:
        for step in edit.steps if edit else ():
            match step:
                case EditFile():
                    self._edit(step)
                case CreateFile():
                    self._create(step)
                case MoveFile():
                    self._move(step)
                case DeleteFile():
                    self._delete(step)

    def verify(self) -> None:
        """Refuse unless the plan starts from the very text that the server worked on."""
        documents = self._server.documents
        self._proxy.index.catch_up(by_stat=False)
        for before in (change.before for change in self.changes if change.before.text):
            text, opened = before.document, documents.opened.get(before.path)
            if opened.document.tag != text.tag if opened else documents.has_noted(before.path):
                raise _changed_meanwhile(before.name)
            # On disk the server reads other text than ours, or counts its columns otherwise.
            if not opened and (before.drafts or text.has_bom or text.codec != "utf-8" or text.has_undecodable_bytes):
                raise Unopened(before.name, [change.before.path for change in self.changes])

    def commit(self, *, dry_run: bool, warnings: Sequence[str] = ()) -> Outcome:
        root = self._call.workspace.root
        with transaction(self._call) as open_transaction:
            changes: list[Change] = []
            for change in self.changes:
                now = open_transaction.load(os.path.join(root, change.before.path))
                if (now.path, now.data) != (change.before.path, change.before.data):
                    raise _changed_meanwhile(now.name)
                changes.append(evolve(change, before=now))
            outcome = open_transaction.finish(changes, dry_run=dry_run, warnings=warnings)
            if outcome.commit:
                remove_empty_folders(root, self._vacated)
            return outcome

    def _path(self, uri: str) -> str:
        if (absolute := path_from_uri(uri)) is None:
            raise Refusal("outside_workspace", f"{self._server.name} wants to change {uri}, which is not a file.")
        return self._call.paths.for_changing(absolute)

    def _file(self, path: str) -> Change:
        if path not in self._at:
            before = self._call.load(path)
            if any(change.before.path == path for change in self._at.values() if change.moved_to is not None):
                raise ServerFailed(
                    f"{self._server.name} wants to use {before.name} after moving it. Nothing was changed."
                )
            self._at[path] = Change(before, before.text or before.data)
        return self._at[path]

    def _edit(self, step: EditFile) -> None:
        path = self._path(step.uri)
        # Under a symbolic link's name the server sends the same file's edits again.
        first = self._first_edits.setdefault(path, step)
        if first.uri != step.uri and first.edits == step.edits:
            return
        change, name = self._file(path), self._call.paths.name(path)
        spelled = path_in(self._server.root, path_from_uri(step.uri) or "")
        opened = self._server.documents.opened.get(spelled)
        if opened and step.version and step.version != opened.version:
            raise ServerFailed(f"{self._server.name} sent an edit for another version of {name}. Nothing was changed.")
        document = change.document or change.before.document
        try:
            spans = spans_of(document, step.edits, self._server.encoding)
        except InapplicableEdits as error:
            message = f"{self._server.name} sent an edit for {name} that cannot be applied: {error}."
            raise ServerFailed(f"{message} Nothing was changed.") from None
        if self._check:
            self._check(name, document, spans)
        source = document.normalised
        spans = [span for span in spans if span.text != printable(source[span.start : span.end])]
        with naming(name):
            check_new_text("".join(span.text for span in spans), document)
            after, splices = replace_spans(document, spans)
            is_first = document is change.before.text
            if is_first and all(splice.removed <= 1 for splice in splices):
                self._at[path] = evolve(change, after=after, splices=splices)
                return
            # Formatters replace whole files. The lines that come out the same must keep their bytes.
            original = change.before.text or Document(b"", document.codec)
            splices = splices_between(original.lines, after.lines)
            after = original.spliced(splices, after.has_final_newline)
            self._at[path] = evolve(change, after=after, splices=splices, exact=False)

    def _create(self, step: CreateFile) -> None:
        path = self._path(step.uri)
        change = self._file(path)
        if change.after is None or step.overwrite:
            emptied = Change.rewriting(change.before, Document(b"", change.before.codec))
            self._at[path] = evolve(emptied, moved_to=change.moved_to)
        elif not step.ignore_if_exists:
            message = f"{self._server.name} wants to create {change.before.name}, which exists. Nothing was changed."
            raise Refusal("conflict", message)

    def _move(self, step: MoveFile) -> None:
        old, new = self._path(step.old_uri), self._path(step.new_uri)
        for path in list(self._files_at(old)):
            target = new + path.removeprefix(old)
            change = self._file(path)
            if change.after is None:
                raise Refusal("not_found", f"{self._server.name} wants to move {change.before.name}, which is missing.")
            if target in self._at or self._call.load(target).exists:
                name = self._call.paths.name(target)
                raise Refusal("conflict", f"{name} already exists, and a move never overwrites. Nothing was changed.")
            del self._at[path]
            if change.before.exists:
                self._at[target] = evolve(change, moved_to=target)
            else:
                self._at[target] = evolve(change, before=self._call.load(target))

    def _delete(self, step: DeleteFile) -> None:
        for path in list(self._files_at(self._path(step.uri))):
            before = self._file(path).before
            del self._at[path]
            self._at[before.path] = Change(before, None)

    def _files_at(self, path: str) -> Iterator[str]:
        root = self._call.workspace.root
        if not os.path.isdir(top := os.path.join(root, path)):
            yield path
            return
        for folder, folders, names in os.walk(top):
            self._vacated.append(relative := os.path.relpath(folder, root))
            if any(os.path.islink(os.path.join(folder, name)) for name in (*folders, *names)):
                message = f"{self._server.name} wants to move or remove {relative}, which holds a symbolic link."
                raise Refusal("conflict", f"{message} Nothing was changed.")
            yield from (self._call.paths.for_changing(os.path.join(folder, name)) for name in sorted(names))


class Unopened(Refusal):
    """A refusal because the server worked on files that it read otherwise than we do.

    The server must be shown these files, and asked again.
    """

    def __init__(self, name: str, paths: list[str]) -> None:
        super().__init__("stale", f"The server worked on other text than {name} has here. Nothing was changed.")
        self.paths = paths


class InapplicableEdits(Exception):
    """Edits that overlap, or lie outside their file."""


def spans_of(document: Document, edits: Sequence[TextEdit], encoding: PositionEncoding) -> list[TextSpan]:
    lines = document.normalised.split("\n")
    starts = [0, *itertools.accumulate(len(line) + 1 for line in lines)]

    def offset(position: Position, is_end: bool) -> int:
        line, column = position
        if min(line, column) < 0 or (line > len(lines) and not is_end):
            raise InapplicableEdits(f"line {line + 1}, column {column} is outside the file")
        return starts[line] + index_of(lines[line], column, encoding) if line < len(lines) else starts[-1] - 1

    spans = [TextSpan(offset(edit.start, False), offset(edit.end, True), with_lf(edit.text)) for edit in edits]
    # Insertions at one place keep their order. A replacement that is sent twice is meant once.
    spans.sort(key=lambda span: (span.start, span.end))
    spans = [span for n, span in enumerate(spans) if span.start == span.end or spans[n - 1 : n] != [span]]
    if any(a > b for a, b in itertools.pairwise(edge for span in spans for edge in span[:2])):
        raise InapplicableEdits("its ranges overlap")
    return spans


def _changed_meanwhile(name: str) -> Refusal:
    return Refusal("stale", f"{name} changed while the server was working. Nothing was changed. Ask again.", path=name)
