"""Source files that git ignores, such as generated code. Servers read them, and nothing watches them."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Literal

from ...base.file_names import path_in
from ...base.system.files import signature
from .documents import CLOCK_SLACK_NANOSECONDS, DocumentEvent, Documents

# Installed and built files belong to no project of the workspace's own.
NOT_OURS = {"node_modules", "venv", "site-packages", "__pycache__", "target", "zig-out"}
MAX_ENTRIES = 500_000
_MAX_AT_A_GLANCE = 200

# A glance at some of the files that are known; all of those, and the folders that have changed; or every folder.
Effort = Literal["glance", "changed", "all"]
_Signature = tuple[int, int, int, int]


class IgnoredSources:
    """The ignored source files of one server's project.

    A folder is named by its prefix: "" for the root, else its path and a slash.
    """

    def __init__(self, root: str, project_root: str, documents: Documents) -> None:
        self._top = os.path.join(path_in(root, project_root), "")
        self._documents = documents
        self._lock = threading.Lock()
        self._files: dict[str, _Signature | None] = {}
        # Each one's signature, if that is old enough to show the next change, and its number of entries.
        self._folders: dict[str, tuple[_Signature | None, int]] = {}
        # Why a server's answers may rest on files that have changed unnoticed.
        self.shortfall: str | None = None

    @property
    def sizes(self) -> dict[str, int]:
        """By path, as they were last found."""
        with self._lock:
            return {path: found[1] for path, found in self._files.items() if found}

    def changed_since(self, moment: float) -> list[str]:
        with self._lock:
            return [path for path, found in self._files.items() if found and found[3] >= moment * 1e9]

    def catch_up(self, is_listed: Callable[[str], bool], effort: Effort) -> None:
        """Note for the server those that have changed."""
        with self._lock:
            if effort == "all" or not self._folders:
                self._folders, effort, self.shortfall = {}, "all", None
                self._discover([self._top], is_listed)
            elif effort == "changed":
                self._discover([each for each, (was, _) in self._folders.items() if self._moved(each, was)], is_listed)
            for path in list(islice(self._files, _MAX_AT_A_GLANCE if effort == "glance" else None)):
                self._look_at(path, is_listed)

    def _moved(self, prefix: str, was: _Signature | None) -> bool:
        return was is None or was != signature(self._documents.absolute(prefix))

    def _discover(self, waiting: list[str], is_listed: Callable[[str], bool]) -> None:
        for prefix in waiting:
            self._folders.pop(prefix, None)
        room = MAX_ENTRIES - sum(count for _, count in self._folders.values()) if waiting else 0
        # The list grows meanwhile, so the nearest folders come first.
        for prefix in waiting:
            if room <= 0:
                self.shortfall = f"ignored sources and links are followed among {MAX_ENTRIES:,} files only"
                return
            now = signature(self._documents.absolute(prefix))
            if now is None:
                continue
            count = self._scan(prefix, is_listed, waiting)
            is_settled = now[3] < time.time_ns() - CLOCK_SLACK_NANOSECONDS
            self._folders[prefix] = now if is_settled else None, count
            room -= count

    def _scan(self, prefix: str, is_listed: Callable[[str], bool], waiting: list[str]) -> int:
        """Takes in one folder's files, and adds its new folders to `waiting`. Counts its entries and itself."""
        count = 1
        with suppress(OSError), os.scandir(self._documents.absolute(prefix)) as entries:
            for entry in entries:
                count += 1
                path = prefix + entry.name
                # This is the one walk over the project, so it also finds the links.
                if entry.is_symlink():
                    self._documents.note_link(path, entry.stat(follow_symlinks=False).st_ctime_ns)
                if not entry.is_dir(follow_symlinks=False):
                    if not is_listed(path) and self._documents.is_source(path):
                        self._files.setdefault(path, None)
                elif not (entry.name in NOT_OURS or entry.name[0] == "." or f"{path}/" in self._folders):
                    waiting.append(f"{path}/")
        return count

    def _look_at(self, path: str, is_listed: Callable[[str], bool]) -> None:
        was, now = self._files[path], signature(self._documents.absolute(path))
        if now is None or is_listed(path):
            del self._files[path]
            if was and not now:
                self._documents.note(path, DocumentEvent.DELETED)
        elif now != was:
            self._files[path] = now
            if now[3] > self._documents.started_ns:
                self._documents.note(path, DocumentEvent.CHANGED if was else DocumentEvent.CREATED)
