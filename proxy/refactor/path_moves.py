"""What moves mean for the paths that can mean only one file: links in Markdown, and the sources that a build lists."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from urllib.parse import quote, unquote

from ...hashline.spans import TextSpan
from ...indexers.languages.formats.markdown import unfenced

# Their paths start from their own folder. Those of a file that another includes, such as `a.cmake`, need not.
_BUILD_FILES = ("CMakeLists.txt", "meson.build", "Makefile.am")
_MARKDOWN = (".md", ".markdown")
# All but the last alternative pass over what names no source: a comment, a probe of the system, and what is made.
_LISTED = re.compile(
    r"#.*|(?i:\b(?:check_\w+|find_\w+|has_header\w*|message))\s*\([^)]*"
    r"|\b(?:(?:OUTPUT|OUTPUT_NAME|RENAME|NAME)\s|(?:output|rename)\s*:)\s*(?:\[[^\]]*|[^\s)]+)"
    r"""|(?:(?<![^\s("'])|(?<=_CURRENT_SOURCE_DIR\}/)|(?<=_CURRENT_LIST_DIR\}/)|(?<=\$\(srcdir\)/))"""
    r"""(\w[\w./+-]*\.\w+)(?![^\s)"'])"""
)
# The first alternative passes over code. A path with spaces stands between angle brackets.
_LINK = re.compile(
    r"(`+).*?\1|(?:(?<!\\)\]\( *|^ {0,3}\[[^\]^]+\]: +)"
    r"(?:<([^<>#?:]+)(?=[>#?])|((?:[^\s()#?:<>]|\([^\s()]*\))+)(?=[\s)#?]|$))"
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
        lines, offset = text.split("\n"), 0
        wanted = unfenced(lines)
        for number, line in enumerate(lines, 1):
            for found in _LINK.finditer(line) if number in wanted else ():
                written = found[2] or found[3]
                if written and (path := self._respelled(old_path, unquote(written))):
                    start, end = found.span(2 if found[2] else 3)
                    yield TextSpan(offset + start, offset + end, _spelled_like(written, path, bool(found[2])))
            offset += len(line) + 1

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
        if os.path.isabs(place) or not os.path.lexists(os.path.join(self._root, place)):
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


def _spelled_like(written: str, path: str, is_bracketed: bool) -> str:
    unsafe = r"[^\w./+@() -]" if is_bracketed else r"[^\w./+@-]"
    start = "./" if written.startswith("./") and path.partition("/")[0] not in (".", "..") else ""
    end = "/" if written.endswith("/") else ""
    return start + re.sub(unsafe, lambda each: quote(os.fsencode(each[0])), path) + end


def by_name(paths: list[str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for path in paths:
        grouped.setdefault(os.path.basename(path), []).append(path)
    return grouped


def may_hold_paths(path: str) -> bool:
    return path.endswith(_MARKDOWN) or os.path.basename(path) in _BUILD_FILES
