"""The repository's log, diffs and blame, of the files that the caller may read. No driver of the repository's runs."""

import os
import re

from ...base.errors import InvalidParams, Refusal
from ...base.file_names import escaped
from ...base.wording import counted, listed
from ...workspace.call import Call
from .git import git_for

_RANGE = re.compile(r"(\.{2,3})")
_PLAIN = "-c", "core.quotePath=false", "-c", "color.ui=false"
_DIFF = "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short", "--no-relative"
_PATHS_AT_ONCE = 500
_MAX_KEY_BYTES = 2**16
_MAX_COMMITS = 2**31 - 1


class GitHistory:
    """Answers about one path, or the whole repository, as rows."""

    def __init__(self, call: Call, name: str | None) -> None:
        self._call, self._git = call, git_for(call)
        path = call.paths.for_reading(name) if name else ""
        if os.path.isabs(path):
            raise Refusal("outside_workspace", f"{name} is not in this repository.")
        self._paths = [path] if path else []

    def log(self, revision: str | None, count: int) -> list[str]:
        options = f"--max-count={min(count, _MAX_COMMITS)}", "--format=%h %as %an: %s"
        return self._rows("log", *options, self._range(revision), "--", *self._paths)

    def show(self, revision: str | None) -> list[str]:
        """A merge is compared with its first parent."""
        commit = self._commit(revision)
        parent = self._git.commit_of(f"{commit}^") or self._empty_tree()
        message = self._rows("log", "--max-count=1", "--format=%h %as %an%n%n%B", commit, "--")
        return [*message, *self._diff(parent, commit)]

    def diff(self, revision: str | None) -> list[str]:
        compared = self._range(revision)
        if ".." not in compared:
            new = self._git.listed("ls-files", "-z", "--others", "--exclude-standard", "--", *self._paths)
            unsaved = [each.path for each in self._call.workspace.view.unsaved()]
            for why, paths in ("Git does not track", new), ("An editor has unsaved text of", unsaved):
                if names := [self._call.paths.name(path) for path in paths if self._is_readable(path)]:
                    self._call.note(f"{why} {listed(names)}, so that is not shown.")
        return self._diff(compared)

    def blame(self, revision: str | None) -> list[str]:
        if not self._paths:
            raise InvalidParams("`path` must name a file")
        if revision:
            self._note_versions(self._empty_tree(), self._commit(revision))
        self._call.paths.access.check_showing(self._paths[0])
        # The settings could name any file as the list of commits to pass over, and an error would quote it.
        options = "--no-textconv", "--no-ignore-revs-file", "--date=short", "--root"
        return self._rows("blame", *options, *([self._commit(revision)] if revision else []), "--", *self._paths)

    def _diff(self, *revisions: str) -> list[str]:
        changed = self._git.listed(*_DIFF, "--name-only", "--no-renames", "-z", *revisions, "--", *self._paths)
        self._note_versions(*revisions)
        readable = list(filter(self._is_readable, changed))
        if len(readable) == len(changed):
            return self._rows(*_DIFF, "--find-renames", *revisions, "--", *self._paths)
        self._call.note(f"Left out: {counted(len(changed) - len(readable), 'file')} that you may not read.")
        # As a pathspec, a file that has become a folder would take in what is hidden there.
        hidden = set(changed) - set(readable)
        readable = [path for path in readable if not any(each.startswith(f"{path}/") for each in hidden)]
        batches = (readable[start : start + _PATHS_AT_ONCE] for start in range(0, len(readable), _PATHS_AT_ONCE))
        return [row for paths in batches for row in self._rows(*_DIFF, "--no-renames", *revisions, "--", *paths)]

    def _note_versions(self, *revisions: str) -> None:
        """Has both sides of their diff judged, since a key may be gone from the disk."""
        if not self._call.settings.has_gates:
            return
        raw = self._git.listed(*_DIFF, "--raw", "--no-abbrev", "--no-renames", "-z", *revisions, "--", *self._paths)
        sides = [(path, blob) for row, path in zip(raw[::2], raw[1::2], strict=True) for blob in row.split()[2:4]]
        blobs = self._git.small_blobs({blob for _, blob in sides if blob.strip("0")}, _MAX_KEY_BYTES)
        for path, blob in sides:
            self._call.paths.access.note_versions(path, blobs.get(blob))

    def _empty_tree(self) -> str:
        return self._git.run("hash-object", "-t", "tree", "--stdin")

    def _is_readable(self, path: str) -> bool:
        return not self._call.paths.access.hidden_by(path)

    def _range(self, revision: str | None) -> str:
        first, *rest = _RANGE.split(revision or "", maxsplit=1)
        return self._commit(first) + (rest[0] + self._commit(rest[1]) if rest else "")

    def _commit(self, revision: str | None) -> str:
        """Only a commit's id reaches git, so no revision can be an option, or name a file's content."""
        if commit := self._git.commit_of(revision or "HEAD"):
            return commit
        problem = f"{escaped(revision)!r} names no commit" if revision else "The repository has no commit yet"
        raise Refusal("not_found", f"{problem}.")

    def _rows(self, *words: str) -> list[str]:
        text = self._git.run(*_PLAIN, *words)
        return [row.removesuffix("\r") for row in text.split("\n")] if text else []
