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
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np

from ...base.errors import Cancelled
from ...base.waiting import block_until
from ...hashline.notebook import default_codec
from ...workspace.call import Progress
from ...workspace.settings.files import Settings
from ..files.file_list import FileEvent, FileList
from ..files.path_table import Mask, PathTable
from ..files.stamps import SETTLING_SECONDS, SIZE_MASK
from .array_file import Damaged
from .batches import Batch, index_files
from .segment import FILE_WEIGHT, Segment, weight_of, write_segment
from .workers import SearchWorkers

_FORMAT = 11
_SUFFIX = ".segment"
_QUIET_SECONDS, _MAX_WAIT_SECONDS, _RETRY_SECONDS = 0.5, 5, 60
_BATCH_BYTES = 16 * 2**20
_SEGMENT_BYTES = 4 * 2**30
# Below this, starting processes costs more than it saves.
_WORKERS_FROM_BYTES = 16 * 2**20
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
        return cls(PathTable(paths), np.ones(len(paths), np.bool_))


class ContentIndex:
    """The segments that cover the listed files, and the thread that indexes the pending ones."""

    def __init__(
        self, files: FileList, folder: str, settings: Callable[[], Settings], workers: SearchWorkers, progress: Progress
    ) -> None:
        self._files = files
        self._folder = os.path.join(folder, "index")
        self._settings = settings
        self._workers = workers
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
        except (OSError, Damaged) as error:
            self.problem = f"The index cannot be written ({error}), so files are read for each search."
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
                        segments.append(Segment(path, label))
                    elif time.time() - os.path.getmtime(path) > _ABANDONED_SECONDS:
                        _remove(path)
                except (Damaged, OSError):
                    _remove(path)
        block_until(self._files.listed.wait, self._raise_if_closing)
        with self._files.lock:
            stamps = self._files.tree.stamps()
            for segment in segments:
                self._adopt(segment, stamps)
            self._pending = set(stamps)

    def _adopt(self, segment: Segment, stamps: dict[str, int]) -> None:
        """Let it cover those of the files that are still as it saw them, and take them out of `stamps`."""
        paths = segment.table.paths
        live = np.fromiter(map(stamps.get, paths, repeat(-1)), np.int64, len(paths)) == segment.stamps
        for path in compress(paths, live.tolist()):
            del stamps[path]
        if live.any():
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
        weight = weight_of(np.array(list(stamps.values()), np.int64))
        replaced: list[Part] = []
        weighed = [
            (part.segment.weight(part.live), part.segment.weight(), part) for part in self._parts if part.segment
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
        try:
            with open(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "wb") as file:
                write_segment(file, label, self._batches(stamps, settings), self._folder)
            segment = Segment(path, label)
            segment.file.path += _SUFFIX
            os.rename(path, segment.file.path)
            return segment
        finally:
            _remove(path)
            if self.progress[0] < self.progress[1]:
                self._report(TITLE, len(stamps), len(stamps))
            if self.progress[1]:
                # They hold numpy and their largest file's worth of heap, which a scan does not need.
                self._workers.release()
            self.progress = 0, 0

    def _batches(self, stamps: dict[str, int], settings: Settings) -> Iterator[Batch]:
        groups: list[list[str]] = [[]]
        weight = total = 0
        for path in sorted(stamps):
            if weight > _BATCH_BYTES:
                groups.append([])
                weight = 0
            groups[-1].append(path)
            own = (stamps[path] & SIZE_MASK) + FILE_WEIGHT
            weight, total = weight + own, total + own
        calls = ((self._files.root, paths, codecs_of(paths, settings)) for paths in groups)
        if total < _WORKERS_FROM_BYTES:
            results = ((call, index_files(*call)) for call in calls)
        else:
            results = self._workers.map(index_files, calls, self._raise_if_closing)
            self._advance(0, len(stamps))
        for (_, paths, _), batch in results:
            if batch.unsettled:
                with self._files.lock:
                    self._schedule()
            yield batch
            if self.progress[1]:
                self._advance(min(self.progress[0] + len(paths), len(stamps) - 1), len(stamps))

    def _advance(self, done: int, total: int) -> None:
        self.progress = done, total
        self._report(TITLE, done, total)

    def _raise_if_closing(self) -> None:
        if self._closing:
            raise Cancelled


def codecs_of(paths: Sequence[str], settings: Settings) -> dict[str, str]:
    """For the files to which the settings give another than their default."""
    if not settings.encoding:
        return {}
    return {path: codec for path in paths if (codec := settings.codec_for(path)) != default_codec(path)}


def without(part: Part, paths: Sequence[str]) -> Part:
    positions = [position for path in paths if (position := part.table.position(path)) is not None]
    if not positions:
        return part
    live = part.live.copy()
    live[positions] = False
    return part._replace(live=live)


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
