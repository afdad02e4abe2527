"""The state and the caches that no workspace uses any more."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...base.system.folders import home, this_host
from .folders import folders_in, state_folders
from .state_folder import StateFolder

_STALE_SECONDS = 30 * 86400
# People's and children's files, of which there may be no other copy.
_WORK = ("recovered/*", "worktrees/*", "jobs/*/job-*")


class Abandoned(NamedTuple):
    """A state folder whose workspace is gone, or cannot be looked for from here."""

    folder: StateFolder
    # Both are None for state that only the first release has used, which kept no record of its workspace.
    root: str | None
    host: str | None
    is_gone: bool

    @property
    def work(self) -> list[str]:
        return sorted(str(path) for pattern in _WORK for path in Path(self.folder.path).glob(pattern))

    @property
    def removable(self) -> list[Path]:
        """All but the work, and the record that keeps another workspace from adopting it."""
        if not (work := list(map(Path, self.work))):
            return [path for path in (Path(self.folder.path), self._cache) if path.exists()]
        kept = {*work, Path(self.folder.record), Path(self.folder.lock), Path(self.folder.path, ".gitignore")}
        return [*_all_but(Path(self.folder.path), kept), *([self._cache] if self._cache.exists() else [])]

    def remove(self) -> None:
        for path in self.removable:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()

    @property
    def _cache(self) -> Path:
        return Path(home("cache"), self.folder.name)


def abandoned_state() -> list[Abandoned]:
    found: list[Abandoned] = []
    for folder in state_folders():
        if (owner := folder.owner()) is None:
            found.append(Abandoned(folder, None, None, is_gone=False))
        elif owner.host != this_host():
            found.append(Abandoned(folder, owner.root, owner.host, is_gone=False))
        elif owner.is_gone:
            found.append(Abandoned(folder, owner.root, owner.host, is_gone=True))
    return found


def remove_stale_caches(own: str) -> None:
    """Those of workspaces that are gone, or were not opened for a month. `own` is the caller's."""
    with suppress(OSError):
        os.utime(own)
    for cache in folders_in(home("cache")):
        state = StateFolder(os.path.join(home("state"), os.path.basename(cache)))
        with suppress(OSError):
            owner = state.owner()
            is_gone = owner is not None and owner.host == this_host() and owner.is_gone
            is_stale = is_gone or os.path.getmtime(cache) < time.time() - _STALE_SECONDS
            if cache != own and is_stale and not (os.path.isdir(state.path) and state.has_daemon()):
                shutil.rmtree(cache)


def _all_but(folder: Path, kept: set[Path]) -> list[Path]:
    found: list[Path] = []
    for path in sorted(set(folder.iterdir()) - kept):
        found += _all_but(path, kept) if any(path in each.parents for each in kept) else [path]
    return found
