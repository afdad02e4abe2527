"""What moves mean for the lines that include a file by its path, as in C."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from ...base.file_names import is_within
from ...hashline.spans import TextSpan
from .path_moves import by_name

# Where projects keep the headers that they include like the system's.
_USUAL_FOLDERS = ("", "include", "src")


class IncludeMoves:
    """`directive` is the language's regex for such a line, and `listed` gives all files before the moves."""

    def __init__(self, root: str, directive: str, moves: Mapping[str, str], listed: Callable[[], list[str]]) -> None:
        self._root, self._moves, self._listed = root, moves, listed
        self._directive = re.compile(directive, re.MULTILINE)
        self._by_ending = {ending: old for old in moves for ending in _endings(old)}
        self._arriving = set(moves.values())
        # The paths that were left as they are written, though they may mean a moved file.
        self.unsure: set[str] = set()

    def spans(self, old_path: str, text: str) -> Iterator[TextSpan]:
        for found in self._directive.finditer(text):
            is_quoted, written = found[1] == '"', found[2]
            beside = os.path.normpath(os.path.join(os.path.dirname(old_path), written))
            if is_quoted and os.path.isfile(os.path.join(self._root, beside)):
                spelling = self._from_own_folder(old_path, written, beside)
            else:
                spelling = self._from_include_path(written, is_quoted)
                if is_quoted and spelling == written and self._is_captured(old_path, written):
                    self.unsure.add(written)
            if spelling != written:
                yield TextSpan(*found.span(2), spelling)

    def _from_own_folder(self, old_path: str, written: str, included: str) -> str:
        folder, target = os.path.dirname(self._moves.get(old_path, old_path)), self._moves.get(included, included)
        if os.path.normpath(os.path.join(folder, written)) == target:
            return written
        return os.path.relpath(os.path.join(self._root, target), os.path.join(self._root, folder))

    def _from_include_path(self, written: str, is_quoted: bool) -> str:
        """The build's folders are not known. So only one file may end like this, and it must stay in that folder."""
        if (old := self._by_ending.get(written)) is None:
            return written
        folder, new = old.removesuffix(written).removesuffix("/"), self._moves[old]
        may_be_the_systems = not is_quoted and ("/" not in written or os.path.basename(folder) not in _USUAL_FOLDERS)
        if may_be_the_systems or self._is_ambiguous(written) or (folder and not is_within(new, folder)):
            self.unsure.add(written)
            return written
        return new.removeprefix(os.path.join(folder, ""))

    def _is_captured(self, old_path: str, written: str) -> bool:
        """Whether a namesake of the included file is now beside the including one, and so is found first."""
        beside = os.path.normpath(os.path.join(os.path.dirname(self._moves.get(old_path, old_path)), written))
        is_there = beside in self._arriving or os.path.isfile(os.path.join(self._root, beside))
        return is_there and self._is_ambiguous(written)

    def _is_ambiguous(self, written: str) -> bool:
        return sum(written in _endings(path) for path in self._by_name.get(os.path.basename(written), ())) > 1

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return by_name(self._listed())


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
