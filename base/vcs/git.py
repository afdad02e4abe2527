"""What only git knows: the tracked files, the excludes outside the tree, and the state of each file.

Git runs under the workspace's own config, so everything there that could start a command is overridden.
"""

import os
import subprocess
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence

from ..errors import Refusal
from ..patterns.ignore_files import IgnoreFile, read_rules
from ..system.files import read_file, signature

_HARMLESS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "protocol.allow": "never",
    "log.showSignature": "false",
}
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")
_TIMEOUT_SECONDS = 60
# Those of every client so far. The daemon's own environment is only that of whoever started it.
_safe_directories: list[str] = []


class Repository:
    """The root, a submodule, or a repository below a root that is none. `prefix` is "" or ends in a slash."""

    def __init__(self, root: str, prefix: str) -> None:
        self.prefix = prefix
        self._folder = os.path.normpath(os.path.join(root, prefix))
        self.exists = False
        self.ignore_case = False
        self.excludes: list[IgnoreFile] = []
        self.problem: str | None = None
        self._tracked: list[bytes] = []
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
        may_work_now = self.problem is not None and self._safe_count != len(_safe_directories)
        return may_work_now or signature(self._index) != self._index_signature

    def tracks(self, relative: bytes) -> bool:
        """With a final slash: whether it tracks anything below."""
        position = bisect_left(self._tracked, relative)
        found = self._tracked[position] if position < len(self._tracked) else b""
        return found.startswith(relative) if relative.endswith(b"/") else found == relative

    def load_rules(self) -> None:
        self.exists = os.path.lexists(os.path.join(self._folder, ".git"))
        own, common = _git_folders(self._folder)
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
        before, self._safe_count = self._tracked, len(_safe_directories)
        try:
            self._tracked = run_git(self._folder, "ls-files", "-z").split(b"\0")[:-1] if self._index_signature else []
        except Refusal as refusal:
            self.problem = f"{refusal.message} Tracked files that an ignore rule matches may be left out."
        if before == self._tracked:
            return []
        return [self.prefix + os.fsdecode(path) for path in set(before).symmetric_difference(self._tracked)]

    def states(self) -> Iterator[tuple[str, str]]:
        return ((self.prefix + path, letters) for path, letters in git_states(self._folder))

    def _config(self) -> dict[str, str]:
        origins, config = _config(self._folder)
        self._config_files = {os.path.join(self._folder, each[5:]) for each in origins if each.startswith("file:")}
        return config


def git_states(folder: str) -> Iterator[tuple[str, str]]:
    """Each path that is not clean, with git's two letters for it."""
    filters = {key.rpartition(".")[0] for key in _config(folder)[1] if key.startswith("filter.")}
    disarmed = [f"{name}.{key}" for name in filters for key in ("clean", "smudge", "process", "required")]
    options = "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"
    for entry in os.fsdecode(run_git(folder, "status", *options, emptied=disarmed)).split("\0")[:-1]:
        yield entry[3:], entry[:2]


def run_git(folder: str, *words: str, emptied: Sequence[str] = ()) -> bytes:
    """For questions only: it runs no hook, and reaches no remote."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "EMPTY": ""}
    environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(os.path.normpath(folder))
    options = [word for key, value in _HARMLESS.items() for word in ("-c", f"{key}={value}")]
    options += [word for each in _safe_directories for word in ("-c", f"safe.directory={each}")]
    # `-c` would cut a filter's name at an equals sign.
    options += [f"--config-env={key}=EMPTY" for key in emptied]
    try:
        done = subprocess.run(
            ["git", "-C", folder, *options, *words],
            cwd="/",
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal("io", f"Cannot run git: {error}.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        command = next(word for word in words if not word.startswith("-"))
        raise Refusal("io", f"`git {command}` failed in {folder}: {cause}.")
    return done.stdout


def adopt_safe_directories(environment: Mapping[str, str]) -> None:
    """Takes on what a client's variables say that git may use, whoever owns it."""
    for name, key in environment.items():
        if name.startswith("GIT_CONFIG_KEY_") and key.lower() == "safe.directory":
            folder = environment.get(name.replace("KEY", "VALUE"), "")
            if folder and folder not in _safe_directories:
                _safe_directories.append(folder)


def _config(folder: str) -> tuple[list[str], dict[str, str]]:
    """Where the entries come from, and the entries."""
    listing = os.fsdecode(run_git(folder, "config", "--list", "--show-origin", "-z")).split("\0")
    return listing[::2], {key: value for key, _, value in (entry.partition("\n") for entry in listing[1::2])}


def is_repository(folder: str) -> bool:
    own, common = _git_folders(folder)
    return all(map(os.path.exists, (f"{own}/HEAD", f"{common}/objects", f"{common}/refs")))


def _git_folders(folder: str) -> tuple[str, str]:
    """The work tree's own, and the one that it shares with others."""
    own = os.path.join(folder, _first_line(os.path.join(folder, ".git")).removeprefix("gitdir: ") or ".git")
    return own, os.path.join(own, _first_line(os.path.join(own, "commondir")))


def _first_line(absolute: str) -> str:
    try:
        file = read_file(absolute, absolute)
    except Refusal:
        return ""
    return os.fsdecode(file.data).partition("\n")[0].strip().replace("\0", "") if file else ""
