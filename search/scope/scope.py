"""The files that one request covers, at one moment: the disk after the freshness barrier, under the unsaved buffers."""

import heapq
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.kernel.lists import Mask, mask_at
from ...base.limits import WORKSPACE_FILES
from ...base.waiting import block_until
from ...base.wording import counted
from ...indexers.content.blocks import FileBlocks
from ...indexers.content.content_index import Part, needing_decoding, without
from ...indexers.content.required_literals import RequiredLiterals
from ...indexers.content.text import Candidate, Skip
from ...indexers.files.file_list import FileList
from ...indexers.files.path_table import PathTable
from ...indexers.files.tree import FileTree, Unlisted, WhyClosed, every_file, is_hidden
from ...workspace.call import Call
from ...workspace.view.view import Snapshot
from .constraints import Constraints
from .skipped import Skipped
from .unlisted import places_of

# They are not indexed, so each search reads them all.
_MAX_IGNORED_TO_SEARCH = 2000


class Extras(NamedTuple):
    """What a request covers beyond the listed files."""

    paths: list[str]
    unsaved: dict[str, Snapshot]
    # Folders that were not looked into, and why.
    closed: dict[str, WhyClosed]
    unlisted: Unlisted
    # Those of them that are not among the `paths`.
    unsearched: Mask


class Scope:
    """The files that one request covers: listed, named or unsaved, and within its constraints."""

    def __init__(
        self, call: Call, parts: list[Part], extras: Extras, constraints: Constraints, states: Mapping[str, str]
    ) -> None:
        self.unsaved, self.beyond_list = extras.unsaved, extras.paths
        self.closed: dict[str, Skip] = {
            folder: why for folder, why in extras.closed.items() if constraints.may_reach(folder)
        }
        if extras.unsearched:
            wanted = extras.unsearched & constraints.mask(extras.unlisted.table, call.paths.prefix, states)
            self.closed = self.closed | places_of(extras.unlisted, wanted)
        self.constraints = constraints
        self._prefix, self._settings = call.paths.prefix, call.settings
        self._has_own_part = bool(extras.paths or extras.unsaved)
        if self._has_own_part:
            own = sorted({*extras.paths, *extras.unsaved})
            parts = [*(without(part, list(extras.unsaved)) for part in parts), Part.of(own)]
        self._unconstrained = parts
        if self._prefix or constraints.terms:
            parts = [
                part._replace(live=part.live & constraints.mask(part.table, self._prefix, states)) for part in parts
            ]
        self.parts = parts

    @property
    def own_part(self) -> Part | None:
        """That of the files which are unsaved or not listed."""
        return self.parts[-1] if self._has_own_part else None

    def leave_out_hidden(self, call: Call) -> None:
        """The reply counts the files that the person's rules hide, and names none."""
        access, shown = call.paths.access, list[Part]()
        hidden: list[str] = []
        for part in self.parts:
            mask = part.table.remembered(access.key, partial(part.table.where, access.name_hidden_by))
            hidden += part.table.chosen(part.live & mask)
            shown.append(part._replace(live=part.live & ~mask))
        self.parts = shown
        self.unsaved = {path: each for path, each in self.unsaved.items() if not access.denied_by(path)}
        self.closed = {folder: why for folder, why in self.closed.items() if not access.denied_by(folder)}
        if hidden:
            call.note(
                f"Left out: {counted(len(hidden), 'file')} that you may not read, by {access.denied_by(hidden[0])}."
            )

    @cached_property
    def count(self) -> int:
        return sum(part.live.bit_count() for part in self.parts)

    @property
    def count_unconstrained(self) -> int:
        return sum((part.live & part.table.under(self._prefix)).bit_count() for part in self._unconstrained)

    @property
    def unreadable_folders(self) -> dict[str, Skip]:
        return {folder: "unreadable" for folder, why in self.closed.items() if why == "unreadable"}

    def holds(self, path: str) -> bool:
        return any((at := table.position(path)) is not None and live >> at & 1 for table, live, _ in self.parts)

    def skipped(self, met: Mapping[str, Skip] | None = None, *, beyond_ascii: bool = False) -> Skipped:
        """The closed folders, the files that the index knows not to be searchable, and those that a search has `met`.

        Every file with undecodable bytes may hide a match from a query that names something `beyond_ascii`.
        """
        skipped = Skipped()
        for _, live, segment in self.parts:
            skipped.update(segment.skipped(live, with_undecodable=beyond_ascii) if segment else {})
        skipped.update(met or {})
        skipped.update(self.closed)
        # Whoever names a file takes it for text.
        skipped.update((path, "nul_bytes") for path in self.constraints.named if skipped.get(path) == "binary")
        return skipped

    def blocks(self) -> list[tuple[FileBlocks, Mask]]:
        """Each part's, with the files that count."""
        key = FileBlocks, *self._settings.encoding.items()
        return [
            (segment or table.remembered(key, partial(self._unread, table)), live)
            for table, live, segment in self.parts
            if live
        ]

    def candidates(self, required: RequiredLiterals) -> Iterator[Candidate]:
        """The files that the index nominates for a match within a line, in path order."""
        streams = [each.candidates(each.nominate(required, live, within_lines=True)) for each, live in self.blocks()]
        return heapq.merge(*streams)

    def _unread(self, table: PathTable) -> FileBlocks:
        is_own = self.own_part and self.own_part.table is table
        unsaved = table.where(self.unsaved.__contains__) if is_own else 0
        return FileBlocks.unread(table, needing_decoding(table, self._settings) | unsaved)


def wait_for(call: Call, event: threading.Event) -> None:
    if not event.is_set():
        block_until(event.wait, call.check_cancelled)


def extras_of(
    call: Call, files: FileList, constraints: Constraints, include_ignored: bool, with_hidden: bool
) -> Extras:
    """Ignored files are not watched, so they are looked for afresh.

    `with_hidden` takes in the tracked files that `.ignore` hides, unless they are very many.
    """
    prefix, tree = call.paths.prefix, files.tree
    drafts = call.workspace.view.unsaved()
    with files.lock:
        # A client whose own folder is ignored has named that folder as plainly as a constraint could.
        places = [prefix, *constraints.named]
        opened = [place for place in places if place[-1:] in ("", "/") and (include_ignored or not tree.covers(place))]
        named = [path for path in places if path[-1:] not in ("", "/") and tree.stamp(path) is None]
        unlisted = tree.unlisted()
        if with_hidden and 0 < unlisted.ignored.bit_count() <= _MAX_IGNORED_TO_SEARCH:
            named += unlisted.table.chosen(unlisted.ignored)
        unsaved = {
            snapshot.path: snapshot
            for snapshot in drafts
            if not os.path.isabs(snapshot.path)
            and not _is_hidden(snapshot.path)
            and (tree.would_list(snapshot.path) or snapshot.path in named or snapshot.path.startswith(tuple(opened)))
        }
        closed: dict[str, WhyClosed] = {
            folder: why
            for folder, why in (tree.closed | unlisted.repositories).items()
            if folder.startswith(prefix) and not folder.startswith(tuple(opened))
        }
        nested = [folder for folder, why in tree.closed.items() if why == "nested_repository" and not include_ignored]
        for repository in tree.repositories.values():
            if repository.problem:
                call.note(repository.problem)
    paths = [path for path in named if os.path.isfile(os.path.join(files.root, path)) and not _is_hidden(path)]
    unreadable: list[str] = []
    for top in {place for place in opened if not _is_hidden(place)}:
        for path in _files_below(call, top, nested, unreadable, closed):
            call.check_cancelled()
            if tree.stamp(path) is None:
                paths.append(path)
            if len(paths) > WORKSPACE_FILES:
                raise Refusal("too_large", f"There are more than {WORKSPACE_FILES:,} ignored files. Name a folder.")
    closed.update((folder, "unreadable") for folder in unreadable)
    return Extras(paths, unsaved, closed, unlisted, _unsearched(unlisted, named, opened))


def _unsearched(unlisted: Unlisted, named: list[str], opened: list[str]) -> Mask:
    table = unlisted.table
    if not unlisted.ignored:
        return table.all
    reached = mask_at([at for at in map(table.position, named) if at is not None])
    for folder in opened:
        reached |= table.under(folder)
    return table.all & ~(unlisted.ignored & reached)


def _files_below(
    call: Call, top: str, nested: list[str], unreadable: list[str], closed: dict[str, WhyClosed]
) -> Iterable[str]:
    """Of a folder that is not listed. In a nested repository, that repository's own ignore rules apply."""
    root = call.workspace.root
    if repository := next(filter(top.startswith, nested), None):
        tree = FileTree(os.path.join(root, repository[:-1]), lambda _: call.check_cancelled(), _ignore, _ignore)
        tree.max_files = WORKSPACE_FILES
        tree.scan()
        inside = top.removeprefix(repository)
        if tree.covers(inside):
            closed.update((repository + path, why) for path, why in tree.closed.items() if path.startswith(inside))
            return [repository + path for path in tree.stamps() if path.startswith(inside)]
    return every_file(root, top, unreadable)


def _ignore(_: object) -> None:
    pass


def _is_hidden(path: str) -> bool:
    return any(name and is_hidden(name) for name in path.split("/"))
