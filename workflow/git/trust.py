"""What a repository's own git or jj settings would have those programs run or download.

A clone brings no such settings, but an archive or a shared folder does.
"""

import os
import re
from collections.abc import Callable, Iterator

from ...base.vcs.git import is_repository
from ...base.vcs.worktrees import repository_of
from ...workspace.state.trust import Supplied

# Runs a git command that only reads, in a folder, and gives the fields of its `-z` output.
Ask = Callable[[str, tuple[str, ...]], list[str]]

_COMMAND = re.compile(
    r"filter\..*\.(clean|smudge|process)|merge\..*\.driver|hook\..*\.command|submodule\..*\.update"
    r"|gpg\.(.*\.)?(program|defaultkeycommand)|lfs\.(extension|customtransfer)\..*",
    re.DOTALL,
)
_COMMAND_FOR_DOWNLOADS = re.compile(
    r"core\.(sshcommand|gitproxy|askpass|alternaterefscommand)|credential\.(.*\.)?helper|protocol\.(.*\.)?allow"
    r"|remote\..*\.(uploadpack|vcs)",
    re.DOTALL,
)
_PARTIAL_CLONE = re.compile(r"remote\..*\.(promisor|partialclonefilter)|extensions\.partialclone", re.DOTALL)
_BUILT_IN_UPDATES = ("checkout", "rebase", "merge", "none")
_JJ_SETTINGS = (".jj/repo/config.toml", ".jj/workspace-config.toml")

LFS_DOWNLOADS = Supplied("git, to download this repository's LFS files")
LAZY_DOWNLOADS = Supplied("git, to download the objects that this partial clone lacks")


def supplied_to_git(ask: Ask, root: str, prefix: str = "") -> Iterator[Supplied]:
    """Git also runs in each submodule, under that one's settings."""
    folder = os.path.normpath(os.path.join(root, prefix))
    if not is_repository(folder) or os.path.realpath(folder) != folder:
        return
    fields = ask(folder, ("config", "--list", "--show-scope", "--show-origin", "-z"))
    entries = [(scope, origin, *entry.partition("\n")[::2]) for scope, origin, entry in _in_threes(fields)]
    own = [entry[1:] for entry in entries if entry[0] in ("local", "worktree")]
    downloads = [LAZY_DOWNLOADS] if any(_PARTIAL_CLONE.fullmatch(key) for _, key, _ in own) else []
    has_lfs = any(key.startswith("filter.lfs.") for _, _, key, _ in entries)
    if has_lfs and ask(folder, ("--no-literal-pathspecs", "ls-files", "-z", ":(attr:filter=lfs)")):
        downloads.append(LFS_DOWNLOADS)
    yield from downloads
    for origin, key, value in own:
        label = f"{prefix}.git/config: {key} = {value}"
        if key.startswith("includeif."):
            # What it includes is not listed while its condition is false, and a switch can make that true.
            including = os.path.dirname(os.path.join(folder, origin.removeprefix("file:")))
            yield Supplied(label, (os.path.join(including, os.path.expanduser(value)),))
        elif _names_command(key, value) or (downloads and _COMMAND_FOR_DOWNLOADS.fullmatch(key)):
            yield Supplied(label)
    for entry in ask(folder, ("ls-files", "-z", "--stage")):
        path = entry.partition("\t")[2]
        if entry.startswith("160000") and os.path.normpath(path).split("/")[0] not in ("", ".", ".."):
            yield from supplied_to_git(ask, root, f"{prefix}{path}/")


def supplied_to_jj(root: str) -> Iterator[Supplied]:
    for folder in dict.fromkeys((root, repository_of(root))):
        for name in _JJ_SETTINGS:
            if os.path.isfile(file := os.path.join(folder, name)):
                yield Supplied(f"jj's settings in {name}", (file,))


def _names_command(key: str, value: str) -> bool:
    if key.startswith("submodule.") and value in _BUILT_IN_UPDATES:
        return False
    return bool(value and _COMMAND.fullmatch(key))


def _in_threes(fields: list[str]) -> Iterator[tuple[str, str, str]]:
    return zip(fields[::3], fields[1::3], fields[2::3], strict=True)
