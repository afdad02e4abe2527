"""The one way to run git. It runs no hook or monitor that a repository names, and downloads nothing unless told."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence

from ..errors import Refusal
from ..system.files import read_file

_HARMLESS = {"core.fsmonitor": "", "core.hooksPath": os.devnull, "log.showSignature": "false"}
# The others point git at some other repository or index, as when the client itself runs in a hook.
_KEPT = ("GIT_CONFIG_", "GIT_EXEC_PATH")
_KEPT_FOR_CLIENT = (*_KEPT, "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_SSH", "GIT_SSL_", "GIT_LFS_")
_ALWAYS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
# Should a branch to come be the first with LFS files, their pointers are checked out.
_NO_DOWNLOADS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_LFS_SKIP_SMUDGE": "1"}
_TIMEOUT_SECONDS = 60
NOBODY = ("-c", "user.name=Pillion", "-c", "user.email=pillion@localhost")
# Those of every client so far. The daemon's own environment is only that of whoever started it.
safe_directories: list[str] = []


def git_states(folder: str) -> Iterator[tuple[str, str]]:
    """Each path that is not clean, with git's two letters for it."""
    filters = {key.rpartition(".")[0] for key in git_config(folder)[1] if key.startswith("filter.")}
    disarmed = [f"{name}.{key}" for name in filters for key in ("clean", "smudge", "process", "required")]
    options = "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"
    for entry in os.fsdecode(run_git(folder, "status", *options, emptied=disarmed)).split("\0")[:-1]:
        yield entry[3:], entry[:2]


def start_git(
    folder: str,
    words: Sequence[str],
    *,
    environment: Mapping[str, str] | None = None,
    given: bytes = b"",
    index: str | None = None,
    may_download: bool = False,
    seconds: float = _TIMEOUT_SECONDS,
) -> subprocess.CompletedProcess[bytes]:
    """Whatever its exit code. A command that applies filters runs those of the repository's settings.

    With a client's `environment` git acts as that client alone. Without one it acts for the daemon.
    """
    settings = list(_HARMLESS.items())
    if environment is None:
        variables = _without_git_variables(os.environ, _KEPT) | {"EMPTY": ""}
        settings += (("safe.directory", each) for each in safe_directories)
    else:
        variables = _without_git_variables(environment, _KEPT_FOR_CLIENT)
    variables |= _ALWAYS | {"GIT_CEILING_DIRECTORIES": os.path.dirname(os.path.normpath(folder))}
    if index:
        variables["GIT_INDEX_FILE"] = index
    if not may_download:
        variables |= _NO_DOWNLOADS
    options = [word for key, value in settings for word in ("-c", f"{key}={value}")]
    try:
        command = ["git", "-C", folder, *options, *words]
        return subprocess.run(command, cwd="/", env=variables, input=given, capture_output=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal("io", f"Cannot run git: {error}.") from None


def run_git(folder: str, *words: str, emptied: Sequence[str] = ()) -> bytes:
    """The output of a command that must succeed. The settings that are `emptied` are taken as blank."""
    # `-c` would cut a filter's name at an equals sign.
    done = start_git(folder, [*(f"--config-env={key}=EMPTY" for key in emptied), *words])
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
            if folder and folder not in safe_directories:
                safe_directories.append(folder)


def git_config(folder: str) -> tuple[list[str], dict[str, str]]:
    """Where the entries come from, and the entries."""
    listing = os.fsdecode(run_git(folder, "config", "--list", "--show-origin", "-z")).split("\0")
    return listing[::2], {key: value for key, _, value in (entry.partition("\n") for entry in listing[1::2])}


def is_repository(folder: str) -> bool:
    own, common = git_folders(folder)
    return all(map(os.path.exists, (f"{own}/HEAD", f"{common}/objects", f"{common}/refs")))


def is_sparse(folder: str) -> bool:
    """Whether some tracked files may be left out of the checkout."""
    return os.path.exists(os.path.join(git_folders(folder)[0], "info", "sparse-checkout"))


def git_folders(folder: str) -> tuple[str, str]:
    """The work tree's own, and the one that it shares with others."""
    own = os.path.join(folder, _first_line(os.path.join(folder, ".git")).removeprefix("gitdir: ") or ".git")
    return own, os.path.join(own, _first_line(os.path.join(own, "commondir")))


def _without_git_variables(environment: Mapping[str, str], kept: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not name.startswith("GIT_") or name.startswith(kept)}


def _first_line(absolute: str) -> str:
    try:
        file = read_file(absolute, absolute)
    except Refusal:
        return ""
    return os.fsdecode(file.data).partition("\n")[0].strip().replace("\0", "") if file else ""
