"""What moves mean for the paths that can mean only one file: links in Markdown, and the sources that a build lists."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from urllib.parse import quote, unquote

from ...hashline.spans import TextSpan

# Their paths start from their own folder. Those of a file that another includes, such as `a.cmake`, need not.
_BUILD_FILES = ("CMakeLists.txt", "meson.build", "Makefile.am")
_MARKDOWN = (".md", ".markdown")
# The first alternatives pass over comments, and over code.
_LISTED = re.compile(r"""#.*|(?:(?<![^\s("'])|(?<=_CURRENT_SOURCE_DIR\}/))(\w[\w./+-]*\.\w+)(?![^\s)"'])""")
_LINK = re.compile(
    r"^[ \t>]*(```+|~~~+)(?s:.*?)(?:^[ \t>]*\1|\Z)|(`+).*?\2"
    r"|(?:\]\(|^ {0,3}\[[^\]\n^]+\]: +)([\w.][^\s()#?:<>]*)(?=[\s)#?]|\Z)",
    re.MULTILINE,
)
_PLAIN = re.compile(r"[\w./+-]+")


class PathMoves:
    """`moves` are of files and of whole folders, and `listed` gives all files before them."""

    def __init__(self, root: str, moves: Mapping[str, str], listed: Callable[[], list[str]]) -> None:
        self._root, self._moves, self._listed = root, moves, listed

    def spans(self, old_path: str, text: str) -> Iterator[TextSpan]:
        if old_path.endswith(_MARKDOWN):
            yield from self._in_links(old_path, text)
        elif os.path.basename(old_path) in _BUILD_FILES:
            yield from self._in_build(old_path, text)

    def _in_links(self, old_path: str, text: str) -> Iterator[TextSpan]:
        for found in _LINK.finditer(text):
            if (written := found[3]) and (path := self._respelled(old_path, unquote(written))):
                start = "./" if written.startswith("./") and not path.startswith(".") else ""
                escaped = re.sub(r"[^\w./+@-]", lambda each: quote(os.fsencode(each[0])), path)
                yield TextSpan(*found.span(3), start + escaped + ("/" if written.endswith("/") else ""))

    def _in_build(self, old_path: str, text: str) -> Iterator[TextSpan]:
        """A script may put another folder before a path. So no other file may end like it."""
        for found in _LISTED.finditer(text):
            path = found[1] and self._respelled(old_path, found[1])
            # Outside this folder, the file may belong in another's list.
            if path and _PLAIN.fullmatch(path) and not path.startswith("../"):
                namesakes = self._by_name.get(os.path.basename(found[1]), ())
                if sum(f"/{each}".endswith(f"/{found[1]}") for each in namesakes) == 1:
                    yield TextSpan(*found.span(1), path)

    def _respelled(self, old_path: str, written: str) -> str | None:
        """None if it led nowhere, or still leads to the same file."""
        place = os.path.normpath(os.path.join(os.path.dirname(old_path), written))
        if place.startswith(("../", "/")) or not os.path.lexists(os.path.join(self._root, place)):
            return None
        folder, target = os.path.dirname(self._moved(old_path)), self._moved(place)
        if os.path.normpath(os.path.join(folder, written)) == target:
            return None
        return os.path.relpath(os.path.join(self._root, target), os.path.join(self._root, folder))

    def _moved(self, path: str) -> str:
        outer = path
        while outer and outer not in self._moves:
            outer = os.path.dirname(outer)
        return self._moves[outer] + path.removeprefix(outer) if outer else path

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return by_name(self._listed())


def by_name(paths: list[str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for path in paths:
        grouped.setdefault(os.path.basename(path), []).append(path)
    return grouped


def may_hold_paths(path: str) -> bool:
    return path.endswith(_MARKDOWN) or os.path.basename(path) in _BUILD_FILES
