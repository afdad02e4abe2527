"""What only git knows of a repository's files: which are tracked, and the excludes outside the tree."""

import os
from bisect import bisect_left
from collections.abc import Iterator

from ..errors import Refusal
from ..patterns.ignore_files import IgnoreFile, read_rules
from ..system.files import signature
from .git import git_config, git_folders, git_states, run_git, safe_directories


class Repository:
    """The root, a submodule, or a repository below a root that is none. `prefix` is "" or ends in a slash."""

    def __init__(self, root: str, prefix: str) -> None:
        self.prefix = prefix
        self._folder = os.path.normpath(os.path.join(root, prefix))
        self.exists = False
        self.ignore_case = False
        self.excludes: list[IgnoreFile] = []
        self.problem: str | None = None
        self.tracked: list[bytes] = []
        # Those that git need not have checked out.
        self.sparse: frozenset[bytes] = frozenset()
        # Another object whenever either of the two changes.
        self.revision = object()
        self._safe_count = 0
        self._index = ""
        self._index_signature: object = None
        self._config_files: set[str] = set()
        self._rule_files: list[str] = []
        self._rule_signatures: list[object] = []
        self.load_rules()
        self.update_tracked()

    @property
    def rules_changed(self) -> bool:
        return list(map(signature, self._rule_files)) != self._rule_signatures

    @property
    def index_changed(self) -> bool:
        may_work_now = self.problem is not None and self._safe_count != len(safe_directories)
        return may_work_now or signature(self._index) != self._index_signature

    def tracks(self, relative: bytes) -> bool:
        """With a final slash: whether it tracks anything below."""
        position = bisect_left(self.tracked, relative)
        found = self.tracked[position] if position < len(self.tracked) else b""
        return found.startswith(relative) if relative.endswith(b"/") else found == relative

    def load_rules(self) -> None:
        self.exists = os.path.lexists(os.path.join(self._folder, ".git"))
        own, common = git_folders(self._folder)
        user = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
        user_config = os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig")
        configs = [os.path.normpath(os.path.join(common, "config")), user_config, os.path.join(user, "config")]
        signatures: list[object] = list(map(signature, configs))
        try:
            config = self._config()
        except Refusal:
            config = {}  # If that matters, listing the tracked files fails too, and says why.
        self.ignore_case = config.get("core.ignorecase", "false").lower() in ("", "true", "yes", "on", "1")
        user_excludes = os.path.expanduser(config.get("core.excludesfile", os.path.join(user, "ignore")))
        excludes = [os.path.join(common, "info", "exclude"), os.path.join(self._folder, user_excludes or os.devnull)]
        self._index = os.path.join(own, "index")
        included = [path for path in self._config_files if path not in configs]
        self._rule_files = configs + excludes + included
        self._rule_signatures = signatures + list(map(signature, excludes + included))
        self.excludes = [rules for path in excludes if (rules := read_rules(path, self.ignore_case))]

    def update_tracked(self) -> list[str]:
        """Returns the paths that became tracked, or stopped being so."""
        self._index_signature, self.problem = signature(self._index), None
        before, was_sparse, self._safe_count = self.tracked, self.sparse, len(safe_directories)
        try:
            entries = run_git(self._folder, "ls-files", "-zt").split(b"\0")[:-1] if self._index_signature else []
            self.tracked = [entry[2:] for entry in entries]
            self.sparse = frozenset(entry[2:] for entry in entries if entry[:1] == b"S")
        except Refusal as refusal:
            self.problem = f"{refusal.message} Tracked files that an ignore rule matches may be left out."
        if (before, was_sparse) == (self.tracked, self.sparse):
            return []
        self.revision = object()
        return [self.prefix + os.fsdecode(path) for path in set(before).symmetric_difference(self.tracked)]

    def states(self) -> Iterator[tuple[str, str]]:
        return ((self.prefix + path, letters) for path, letters in git_states(self._folder))

    def _config(self) -> dict[str, str]:
        origins, config = git_config(self._folder)
        self._config_files = {os.path.join(self._folder, each[5:]) for each in origins if each.startswith("file:")}
        return config
