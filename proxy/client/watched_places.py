"""The places outside the workspace whose changes servers have asked to hear of.

A server finds them by ways of its own, such as a user's settings, a variable or a build script.
"""

import os
import re
import threading

from cachetools import LRUCache

from ...base.file_names import is_within
from ..detection.detection import Launch
from ..detection.packages import PACKAGE_FOLDERS

_MAX_PROJECTS, _MAX_PLACES = 256, 2000
_UP_TO_PACKAGES = re.compile(rf".*?/(?:{'|'.join(PACKAGE_FOLDERS)})(?=/)")


class WatchedPlaces:
    """By project. They outlast its servers, since what a server has read may change after it has stopped."""

    def __init__(self, workspace: str, cache_folder: str) -> None:
        self._workspace, self._cache_folder = workspace, os.path.realpath(cache_folder)
        self._places = LRUCache[tuple[str, str], set[str]](_MAX_PROJECTS)
        self._lock = threading.Lock()
        # Rises with each place that is new.
        self.version = 0

    def places(self, launch: Launch) -> list[str]:
        with self._lock:
            return sorted(self._places.get(_key(launch), ()))

    def add(self, launch: Launch, place: str) -> None:
        if is_within(place, self._workspace) or not is_within(launch.project.root, self._workspace):
            return
        place = os.path.realpath(place)
        place = found[0] if (found := _UP_TO_PACKAGES.match(place)) else place
        # Servers also watch for files that might come, and their own installation and builds.
        if is_within(place, self._workspace) or is_within(place, self._cache_folder) or not os.path.exists(place):
            return
        if is_within(self._workspace, place):
            if launch.kind.watches_above:
                return
        elif any(is_within(os.path.realpath(each), place) for each in (launch.executable, launch.interpreter) if each):
            return
        with self._lock:
            known = self._places.setdefault(_key(launch), set())
            if place not in known and len(known) < _MAX_PLACES:
                known.add(place)
                self.version += 1


def _key(launch: Launch) -> tuple[str, str]:
    return launch.kind.language.name, launch.project.root
