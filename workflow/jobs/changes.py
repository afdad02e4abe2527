"""What a writer changed: its worktree's files against those that it started from.

Both are recorded in a git repository of the job's own, byte for byte. So the answer is the same under git and jj,
whatever the child committed, and no filter or line-end setting of the project comes between.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ...base.vcs.git import is_repository, run_git
from ..checks.globs import Globs
from ..git.git import is_pillions
from ..git.ignored import IGNORED, holds_work
from ..git.incoming import ABSENT, SUBMODULE, Difference, Version, differences_in
from .job import ChangedFile, Job

_RAW = "* -text -filter -ident -working-tree-encoding !eol !diff\n"
_SETTINGS = "[core]\nautocrlf = false\nfilemode = true\nsymlinks = true\nignorecase = false\nlooseCompression = 1\n"
_PATHS_AT_ONCE = 500
_COMPARING = ("diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv")


class JobChanges:
    """Records a job's worktree, and compares it with how it began."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._repository = job.file("record.git")

    def begin(self, project: str) -> str:
        """Record every file as the base. What the project's repository holds already is not stored again."""
        run_git(self._job.folder, "init", "--bare", "--template=", "--object-format=sha1", self._repository)
        info = Path(self._repository, "info")
        info.mkdir()
        (info / "attributes").write_text(_RAW)
        with open(os.path.join(self._repository, "config"), "a") as config:
            config.write(_SETTINGS)
        if is_repository(project):
            asked = "--show-object-format", "--path-format=absolute", "--git-common-dir"
            hashing, common = os.fsdecode(run_git(project, "rev-parse", *asked)).removesuffix("\n").split("\n", 1)
            if hashing == "sha1":
                Path(self._repository, "objects/info/alternates").write_bytes(os.fsencode(f"{common}/objects\n"))
            if os.path.isfile(excludes := os.path.join(common, "info", "exclude")):
                shutil.copyfile(excludes, info / "exclude")
        self._git("add", "--all", "--force", "--", ".", ":(exclude).jj")
        return self._git("write-tree").decode().strip()

    def record(self) -> str:
        """The id of the content as it is now."""
        self._git("add", "--update")
        # Where a repository has taken a file's place, git would record it as a submodule, without its files.
        for entry in os.fsdecode(self._git("ls-files", "-z", "--stage")).split("\0"):
            if entry.startswith(SUBMODULE):
                self._git("update-index", "--force-remove", "--", entry.partition("\t")[2])
        listing = self._git("ls-files", "-z", "--others", "--exclude-standard", "--exclude=.jj/")
        paths = [*os.fsdecode(listing).split("\0")[:-1], *self._job.edited]
        for path in [path for path in paths if path.endswith("/")]:
            paths += self._nested(path)
        paths = [path for path in dict.fromkeys(paths) if self._is_work(path)]
        for start in range(0, len(paths), _PATHS_AT_ONCE):
            self._git("update-index", "--add", "--replace", "--", *paths[start : start + _PATHS_AT_ONCE])
        return self._git("write-tree").decode().strip()

    def ignored(self, outputs: Globs) -> list[str]:
        """What `record` leaves out, less what can be made again."""
        paths = os.fsdecode(self._git(*IGNORED, "--", ":(exclude).jj")).split("\0")[:-1]
        return [path for path in paths if holds_work(self._job.root, path, outputs.__contains__)]

    def diff(self, content: str) -> bytes:
        return self._compare(content, "--patch", "--binary")

    def differences(self, content: str) -> list[Difference]:
        return differences_in(os.fsdecode(self._compare(content, "-z")))

    def files(self, content: str) -> Iterator[ChangedFile]:
        rows = self._compare(content, "-z", "--numstat").split(b"\0")[:-1]
        for each, row in zip(self.differences(content), rows, strict=True):
            added, removed = (int(count) if count.isdigit() else None for count in row.split(b"\t")[:2])
            kind = "created" if each.old_mode == ABSENT else "removed" if each.new_mode == ABSENT else "changed"
            yield ChangedFile(each.path, kind, added, removed)

    def version(self, mode: str, blob_id: str) -> Version:
        return Version(mode, None if mode == ABSENT else self._git("cat-file", "blob", blob_id))

    def _nested(self, folder: str) -> Iterator[str]:
        """A repository that the child made or cloned counts as its files."""
        listing = run_git(os.path.join(self._job.root, folder), "ls-files", "-z", "-co", "--exclude-standard")
        for path in (folder + name for name in os.fsdecode(listing).split("\0")[:-1]):
            yield from self._nested(path) if path.endswith("/") else [path]

    def _is_work(self, path: str) -> bool:
        absolute = os.path.join(self._job.root, path)
        is_file = os.path.islink(absolute) or os.path.isfile(absolute)
        folder = os.path.dirname(absolute)
        is_behind_link = os.path.realpath(folder) != folder
        return is_file and not is_behind_link and not is_pillions(path)

    def _compare(self, content: str, *options: str) -> bytes:
        assert self._job.base
        return self._git(*_COMPARING, *options, self._job.base, content)

    def _git(self, *words: str) -> bytes:
        return run_git(self._job.root, f"--git-dir={self._repository}", "--work-tree=.", *words)
