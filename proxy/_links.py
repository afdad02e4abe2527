"""The symbolic links in one server's project. Through each, the server knows some files under a second name."""

import itertools
import os
import threading
from collections.abc import Mapping
from typing import TypeVar

from ..workspace._paths import path_in, resolved

_Value = TypeVar("_Value")


class Links:
    def __init__(self, root: str) -> None:
        self._root = root
        self._lock = threading.Lock()
        # By the file or folder that they lead to.
        self._leading_to: dict[str, set[str]] = {}

    def add(self, link: str) -> bool:
        """Whether it is news."""
        target = self._resolved(link)
        with self._lock:
            is_new = link not in (known := self._leading_to.setdefault(target, set()))
            known.add(link)
        return is_new

    def real(self, path: str) -> str:
        return self._resolved(path) if self._leading_to else path

    def spread(self, by_path: Mapping[str, _Value]) -> Mapping[str, _Value]:
        """The same, under each file's other names too."""
        if not (by_path and self._leading_to):
            return by_path
        return {**by_path, **{name: value for path, value in by_path.items() for name in self._other_names(path)}}

    def _other_names(self, path: str) -> list[str]:
        places = ["", *itertools.accumulate(path.split("/"), os.path.join)]
        with self._lock:
            links = [(link, place) for place in places for link in self._leading_to.get(place, ())]
        names = (f"{link}/{path[len(place) :].lstrip('/')}".rstrip("/") for link, place in links)
        # A link may have been removed since it was found, or lead elsewhere.
        return [name for name in names if name != path and self._resolved(name) == path]

    def _resolved(self, path: str) -> str:
        return path_in(self._root, resolved(self._root, os.path.join(self._root, path)))
