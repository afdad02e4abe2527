"""Whether a path is listed, by the ignore files above it and by what git tracks."""

import os
from collections.abc import Collection
from typing import NamedTuple

from ...base.patterns.ignore_files import IgnoreFile
from ...base.vcs.repository import Repository


class FolderRules(NamedTuple):
    """The rules that hold in one folder. Each ignore file comes with the byte length of its folder, deepest first."""

    repository: Repository
    repository_length: int
    git: tuple[tuple[int, IgnoreFile], ...]
    own: tuple[tuple[int, IgnoreFile], ...]
    # Git ignores the folder, which is entered only for the tracked files in it.
    excluded: bool = False

    def lists(self, path: bytes) -> bool | None:
        """True to list it, False to leave it out, None if it is listed only because it is tracked."""
        for length, file in self.own:
            if (ignored := file.ignores(path[length:])) is not None:
                return not ignored
        ignored = self.excluded
        if not ignored:
            for length, file in self.git:
                if (ignored := file.ignores(path[length:])) is not None:
                    break
        if not ignored:
            return True
        relative = path[self.repository_length :]
        return None if self.repository.tracks(relative) or self.repository.tracks(relative.rstrip(b"/")) else False

    def surely_lists(self, prefix: str, names: Collection[str]) -> bool:
        """In most folders no rule matches any file, and that is quicker to learn of all at once."""
        if self.excluded:
            return False
        folder, encoded = os.fsencode(prefix), os.fsencode("\0".join(names)).split(b"\0")
        return not any(
            file.mentions(list(map(folder[length:].__add__, encoded))) for length, file in (*self.own, *self.git)
        )

    def below(self, prefix: str) -> "FolderRules | None":
        """What a folder inherits. None if it is not entered."""
        is_listed = self.lists(os.fsencode(prefix))
        if is_listed is False:
            return None
        excluded = is_listed is None
        return self if self.excluded == excluded else self._replace(excluded=excluded)
