"""The symbolic links in one server's project. Through each, the server knows some files under a second name."""

import itertools
import os
import threading
from collections.abc import Mapping
from typing import TypeVar

from ...base.file_names import path_in
from ...workspace.view.paths import resolved

_MAX_NAMES = 256
_Value = TypeVar("_Value")


class Links:
    """The symbolic links that have been found in one server's project."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._lock = threading.Lock()
        # By the file or folder that they lead to.
        self._leading_to: dict[str, set[str]] = {}

    @property
    def known(self) -> list[str]:
        with self._lock:
            return [link for links in self._leading_to.values() for link in links]

    def add(self, link: str) -> bool:
        """Whether it is news."""
        target = self._resolved(link)
        with self._lock:
            known = self._leading_to.setdefault(target, set())
            is_new = link not in known
            known.add(link)
        return is_new

    def real(self, path: str) -> str:
        return self._resolved(path) if self._leading_to else path

    def spread(self, by_path: Mapping[str, _Value]) -> Mapping[str, _Value]:
        """The same, under each file's other names too."""
        if not (by_path and self._leading_to):
            return by_path
        return {**by_path, **{name: value for path, value in by_path.items() for name in self.other_names(path)}}

    def other_names(self, path: str) -> list[str]:
        """A name through one link may lie behind another."""
        if not self._leading_to:
            return []
        found = [path]
        for name in found:
            found += (each for each in self._through_a_link(name) if each not in found and self._resolved(each) == path)
            # A link to a folder above itself gives names without end.
            if len(found) > _MAX_NAMES:
                break
        return found[1:]

    def _through_a_link(self, path: str) -> list[str]:
        """A link may have been removed since it was found, or lead elsewhere."""
        places = ["", *itertools.accumulate(path.split("/"), os.path.join)]
        with self._lock:
            links = [(link, place) for place in places for link in self._leading_to.get(place, ())]
        names = (f"{link}/{path[len(place) :].lstrip('/')}".rstrip("/") for link, place in links)
        return [name for (link, _), name in zip(links, names, strict=True) if not f"{path}/".startswith(f"{link}/")]

    def _resolved(self, path: str) -> str:
        return path_in(self._root, resolved(self._root, os.path.join(self._root, path)))
