"""Which segment covers each listed file. A file that none covers is pending, and every search reads it.

Segments are never changed or merged: the one operation is to index some files into a new one. Each
describes itself, so there is no manifest to damage, and several servers can share the folder.
All state here is guarded by the file list's lock.
"""

import logging
import os
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from itertools import repeat
from operator import eq
from typing import NamedTuple

from ...base.errors import Cancelled
from ...base.kernel.lists import Mask, mask_at, mask_where
from ...base.kernel.stamps import SETTLING_SECONDS, SIZE_MASK
from ...base.waiting import block_until
from ...workspace.call import Progress
from ...workspace.settings.files import Settings
from ..files.file_list import FileEvent, FileList
from ..files.path_table import PathTable
from .array_file import ArrayFile, Damaged
from .blocks import FileBlocks
from .segment import Segment, weight_of, write_segment
from .signing import Signing

_FORMAT = 12
_SUFFIX = ".segment"
_QUIET_SECONDS, _MAX_WAIT_SECONDS, _RETRY_SECONDS = 0.5, 5, 60
_SEGMENT_BYTES = 4 * 2**30
# Less is done too soon to be worth telling of.
_PROGRESS_FROM_BYTES = 16 * 2**20
_MAX_DEAD_SHARE = 0.2
_ABANDONED_SECONDS = 600
TITLE = "Indexing"


class Part(NamedTuple):
    """A table of paths, with the segment that indexes them if any does. Only the `live` ones count."""

    table: PathTable
    live: Mask
    segment: Segment | None = None

    @classmethod
    def of(cls, paths: list[str]) -> "Part":
        table = PathTable(paths)
        return cls(table, table.all)


class ContentIndex:
    """The segments that cover the listed files, and the thread that indexes the pending ones."""

    def __init__(self, files: FileList, folder: str, settings: Callable[[], Settings], progress: Progress) -> None:
        self._files = files
        self._folder = os.path.join(folder, "index")
        self._settings = settings
        self._report = progress
        self.loaded = threading.Event()
        self.idle = threading.Event()
        # Builds that took on every file that was pending when they began.
        self.rounds = 0
        self.progress = 0, 0
        self.problem: str | None = None
        self._encoding: dict[str, str] = settings().encoding
        self._parts: list[Part] = []
        self._pending: set[str] = set()
        self._pending_part: Part | None = None
        self._changed_while_building: set[str] = set()
        self._due = threading.Event()
        self._hurry = threading.Event()
        self._last_change = 0.0
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="index", daemon=True)
        files.listeners.append(self._on_file_events)

    def start(self) -> None:
        self._thread.start()

    @property
    def size(self) -> int:
        return sum(part.segment.file.size for part in self._parts if part.segment)

    @property
    def pending(self) -> int:
        return len(self._pending)

    def parts(self) -> list[Part]:
        """Every listed file is live in exactly one. They do not change afterwards."""
        with self._files.lock:
            encoding = self._settings().encoding
            outdated = list(encoding.items()) != list(self._encoding.items())
            self._encoding = encoding
            unfit = [part for part in self._parts if outdated or not (part.segment and part.segment.file.is_intact)]
            if unfit:
                self._retire(unfit)
                self._schedule()
            if self._pending and self._pending_part is None:
                self._pending_part = Part.of(sorted(self._pending))
            return [*self._parts, self._pending_part] if self._pending_part else self._parts

    def hurry(self) -> None:
        """Somebody waits, so do not wait for changes to die down."""
        if not self.idle.is_set():
            self._hurry.set()

    def close(self) -> None:
        self._closing = True
        self._due.set()
        self._hurry.set()
        self._thread.join()

    def _on_file_events(self, events: Sequence[FileEvent]) -> None:
        paths = [event.path for event in events]
        self._parts = [without(part, paths) for part in self._parts]
        self._pending.difference_update(paths)
        self._pending.update(path for path, kind in events if kind != "removed")
        self._changed_while_building.update(paths)
        self._schedule()

    def _schedule(self) -> None:
        self._pending_part, self._last_change = None, time.monotonic()
        self.idle.clear()
        self._due.set()

    def _run(self) -> None:
        try:
            with suppress(Cancelled):
                self._load()
                self.loaded.set()
                while True:
                    self._try_to_build()
                    self._wait_for_work()
        finally:
            self.loaded.set()
            self.idle.set()

    def _try_to_build(self) -> None:
        try:
            self._build()
            self.problem = None
        except (OSError, Damaged, MemoryError, RuntimeError) as error:  # The last if no thread can start.
            why = "memory ran out" if isinstance(error, MemoryError) else error
            self.problem = f"The index cannot be written ({why}), so files are read for each search."
            logging.warning(self.problem)
        with self._files.lock:
            if self.problem or not self._due.is_set():
                self._hurry.clear()
                self.idle.set()

    def _wait_for_work(self) -> None:
        if self.problem and not self._closing:
            self._hurry.wait(_RETRY_SECONDS)
        if not self._closing:
            self._due.wait()
        deadline = time.monotonic() + _MAX_WAIT_SECONDS
        while not self._closing:
            left = min(self._last_change + _QUIET_SECONDS, deadline) - time.monotonic()
            if left <= 0:
                break
            if self._hurry.wait(left):
                time.sleep(SETTLING_SECONDS)
                break

    @property
    def _label(self) -> str:
        return repr((_FORMAT, self._encoding))

    def _load(self) -> None:
        segments: list[Segment] = []
        label = self._label
        with suppress(OSError):
            for name in sorted(os.listdir(self._folder), reverse=True):
                path = os.path.join(self._folder, name)
                try:
                    if name.endswith(_SUFFIX):
                        segments.append(Segment(ArrayFile(path, label)))
                    elif time.time() - os.path.getmtime(path) > _ABANDONED_SECONDS:
                        _remove(path)
                except (Damaged, OSError):
                    _remove(path)
        block_until(self._files.listed.wait, self._raise_if_closing)
        with self._files.lock:
            stamps = self._files.tree.stamps()
            listed = dict(zip(stamps, stamps, strict=True))
            for segment in segments:
                # One copy of each path is enough.
                segment.table.paths[:] = map(listed.get, segment.table.paths, segment.table.paths)
                self._adopt(segment, stamps)
            self._pending = set(stamps)

    def _adopt(self, segment: Segment, stamps: dict[str, int]) -> None:
        """Let it cover those of the files that are still as it saw them, and take them out of `stamps`."""
        paths = segment.table.paths
        live = mask_where(map(eq, map(stamps.get, paths, repeat(-1)), segment.columns.stamps))
        for path in segment.table.chosen(live):
            del stamps[path]
        if live:
            self._parts = [*self._parts, Part(segment.table, live, segment)]
        else:
            _remove(segment.file.path)
        self._pending_part = None

    def _retire(self, parts: list[Part]) -> None:
        tables = [part.table for part in parts]
        for part in self._parts:
            if part.segment and part.table in tables:
                self._pending.update(part.table.chosen(part.live))
                _remove(part.segment.file.path)
        self._parts = [part for part in self._parts if part.table not in tables]
        self._pending_part = None

    def _build(self) -> None:
        with self._files.lock:
            self._raise_if_closing()
            self._due.clear()
            self._changed_while_building = set()
            self.parts()
            stamps, replaced = self._choose_files()
            takes_all = not self._due.is_set()
            settings, label = self._settings(), self._label
        segment = self._write(stamps, settings, label) if stamps else None
        with self._files.lock:
            if label != self._label or settings.encoding != self._encoding:
                self._schedule()
                return
            self._retire(replaced)
            if segment:
                changed, stamp_of = self._pending & self._changed_while_building, self._files.tree.stamp
                stamps = {path: stamp_of(path) or 0 for path in self._pending - changed}
                self._adopt(segment, stamps)
                self._pending = changed.union(stamps)
            if takes_all:
                self.rounds += 1

    def _choose_files(self) -> tuple[dict[str, int], list[Part]]:
        """The pending files, with those of the segments that are much outdated or no larger, to keep segments few."""
        stamp_of = self._files.tree.stamp
        stamps: dict[str, int] = {}
        weight = 0
        pending = self._pending_part.table.paths if self._pending_part else []
        for path in pending:
            stamps[path] = stamp_of(path) or 0
            weight += stamps[path] & SIZE_MASK
            if weight > _SEGMENT_BYTES:
                self._due.set()
                break
        weight = weight_of(stamps.values())
        replaced: list[Part] = []
        weighed = [
            (part.segment.weight_among(part.live), part.segment.weight, part) for part in self._parts if part.segment
        ]
        for alive, whole, part in sorted(weighed, key=lambda each: each[0]):
            if alive < (1 - _MAX_DEAD_SHARE) * whole or (alive <= 2 * weight and alive + weight < _SEGMENT_BYTES):
                replaced.append(part)
                weight += alive
                stamps |= {path: stamp_of(path) or 0 for path in part.table.chosen(part.live)}
        return stamps, replaced

    def _write(self, stamps: dict[str, int], settings: Settings, label: str) -> Segment:
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        path = os.path.join(self._folder, f"{time.time_ns():020}-{secrets.token_hex(4)}")
        table = PathTable(sorted(stamps))
        blocks = FileBlocks.unread(table, needing_decoding(table, settings), list(map(stamps.__getitem__, table.paths)))
        signing = Signing(self._files.root, blocks, settings.codec_for)
        self.progress = 0, len(table) * (weight_of(stamps.values()) >= _PROGRESS_FROM_BYTES)
        try:
            self._advance(0)
            descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
            with open(descriptor, "wb") as file, closing(signing.tiles(self._advance)) as tiles:
                write_segment(file, label, blocks, tiles)
            segment = Segment(ArrayFile(path, label, is_new=True), table.paths)
            segment.file.path += _SUFFIX
            os.rename(path, segment.file.path)
            return segment
        finally:
            _remove(path)
            if self.progress[1]:
                self._report(TITLE, len(table), len(table))
            self.progress = 0, 0
            if signing.met_unsettled:
                with self._files.lock:
                    self._schedule()

    def _advance(self, done: int) -> None:
        self._raise_if_closing()
        if total := self.progress[1]:
            self.progress = min(done, total - 1), total
            self._report(TITLE, *self.progress)

    def _raise_if_closing(self) -> None:
        if self._closing:
            raise Cancelled


def needing_decoding(table: PathTable, settings: Settings) -> Mask:
    """The files whose codec is not UTF-8."""
    if not settings.encoding:
        return table.ending_in(".ipynb")
    return table.where(lambda path: settings.codec_for(path) != "utf-8")


def without(part: Part, paths: Sequence[str]) -> Part:
    positions = [position for path in paths if (position := part.table.position(path)) is not None]
    return part._replace(live=part.live & ~mask_at(positions)) if positions else part


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
