"""Finding the circle of imports that a planned change to Python files would close."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from ....base.file_names import is_within


class ImportGraph:
    """The files that import each other as they are loaded, found on demand.

    `imports_of` gives the dotted names that a file imports, and `tops_of` the folders in which it finds them.
    """

    def __init__(
        self,
        imports_of: Callable[[str], Iterable[str]],
        tops_of: Callable[[str], Iterable[str]],
        exists: Callable[[str], bool],
    ) -> None:
        self._imports_of, self._tops_of, self._exists = imports_of, tops_of, exists
        self._edges: dict[str, list[str]] = {}

    def circle(self, path: str, names: Iterable[str]) -> list[str]:
        """The shortest way from the file back to it that starts with one of those imports. Empty if there is none."""
        ways = deque([path, each] for each in self._files(path, names))
        reached = {way[-1] for way in ways}
        while ways:
            way = ways.popleft()
            if (last := way[-1]) == path:
                return way
            if last not in self._edges:
                self._edges[last] = self._files(last, self._imports_of(last))
            ways += ([*way, each] for each in self._edges[last] if each not in reached)
            reached.update(self._edges[last])
        return []

    def _files(self, path: str, names: Iterable[str]) -> list[str]:
        tops = list(self._tops_of(path))
        return sorted({each for name in names for each in self._loaded_by(path, name, tops)} - {path})

    def _loaded_by(self, path: str, name: str, tops: list[str]) -> Iterator[str]:
        """The module, and the packages on the way to it. Those around the importing file are being loaded already."""
        parts = name.split(".")
        for top in tops:
            places = (os.path.join(top, *parts[: count + 1]) for count in range(len(parts)))
            found = [each for place in places for each in (f"{place}.py", f"{place}/__init__.py") if self._exists(each)]
            if found:
                yield from (each for each in found[:-1] if not is_within(path, os.path.dirname(each)))
                yield found[-1]
                return
