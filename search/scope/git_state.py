"""Which files git finds changed: asked afresh for a constraint, and remembered for ranking."""

import threading
import time
from contextlib import suppress

from ...base.errors import Refusal
from ...indexers.files.file_list import FileList

# When more files than this have changed, that says little about any of them.
_MAX_CHANGED = 500
# Up to here git answers in a few milliseconds, so ranking waits for it.
_FEW_FILES = 2000
_TIMEOUT_SECONDS = 2.0
# In a larger workspace git gets at most one part in this many of a core.
_RESTING_FACTOR = 20


class GitState:
    """What `git status` says of the workspace's repositories."""

    def __init__(self, files: FileList) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._changed: frozenset[str] = frozenset()
        self._generation: int | None = None
        self._rested_at = 0.0
        self._asking: threading.Thread | None = None

    def states(self) -> dict[str, str]:
        """Git's two letters for each file that is not clean."""
        with self._files.lock:
            repositories = [each for each in self._files.tree.repositories.values() if each.exists]
        if not repositories:
            raise Refusal("not_found", "A `git:` constraint needs a git repository, and the workspace has none.")
        return {path: letters for repository in repositories for path, letters in repository.states()}

    def changed(self) -> frozenset[str]:
        """In a large workspace this may lag."""
        is_small = self._files.tree.count <= _FEW_FILES
        with self._lock:
            outdated = self._generation != self._files.generation
            if outdated and not self._asking and (is_small or time.monotonic() > self._rested_at):
                self._generation = self._files.generation
                self._asking = threading.Thread(target=self._ask, name="git", daemon=True)
                self._asking.start()
            asking = self._asking
        if asking and is_small:
            asking.join(_TIMEOUT_SECONDS)
        return self._changed

    def _ask(self) -> None:
        started = time.monotonic()
        try:
            with suppress(Refusal):
                states = self.states()
                if len(states) > _MAX_CHANGED:
                    states = {path: letters for path, letters in states.items() if letters != "??"}
                self._changed = frozenset(states if len(states) <= _MAX_CHANGED else ())
        finally:
            with self._lock:
                self._rested_at = started + _RESTING_FACTOR * (time.monotonic() - started)
                self._asking = None
