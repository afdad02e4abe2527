"""Where Pillion keeps its own files: never in the workspace, and private to the user."""

import os
from contextlib import suppress
from itertools import count
from typing import Literal

from ...base.system.folders import home, this_host
from .identity import can_take_token, identify, read_token
from .state_folder import Owner, StateFolder, digest


def folder_for(kind: Literal["state", "cache"], root: str) -> str:
    """The workspace's own folder of that kind, created if it is missing."""
    state = state_folder_of(root)
    return state.path if kind == "state" else _made(os.path.join(home(kind), state.name))


def state_folder_of(root: str) -> StateFolder:
    """It follows the workspace when that is moved. Another workspace at the same path, or another host, has its own."""
    if found := existing_state_folder(root):
        return found
    from ...base.system.locks import locked  # A warm command never comes here.

    base = home("state")
    os.makedirs(base, mode=0o700, exist_ok=True)
    with locked(base, is_folder=True):
        return existing_state_folder(root) or _claim(root)


def state_folders() -> list[StateFolder]:
    return [StateFolder(path) for path in folders_in(home("state"))]


def folders_in(base: str) -> list[str]:
    """Those that belong to workspaces. Other folders there, such as the evolver's, have other names."""
    try:
        names = sorted(os.listdir(base))
    except FileNotFoundError:
        return []
    return [os.path.join(base, name) for name in names if len(name) == 16 and not name.strip("0123456789abcdef")]


def existing_state_folder(root: str) -> StateFolder | None:
    """The folder whose record is true as it stands. Nothing is created."""
    token = read_token(root)

    def is_current(folder: StateFolder) -> bool:
        owner = folder.owner()
        if owner is None or (owner.root, owner.host) != (root, this_host()):
            return False
        if token:
            return token == owner.identity.token
        # A folder that has become a repository is claimed again, so that it gets a token.
        return not (can_take_token(root) or owner.is_gone)

    usual = StateFolder(os.path.join(home("state"), digest(root)))
    return usual if is_current(usual) else next(filter(is_current, state_folders()), None)


def _claim(root: str) -> StateFolder:
    from ...base.system.watching.mounts import remote_mount

    claimed = Owner(root, this_host(), remote_mount(home("state")) is not None, identify(root))
    earlier = [(folder, owner) for folder in state_folders() if (owner := folder.owner())]
    earlier = [(folder, owner) for folder, owner in earlier if _is_same_workspace(owner, claimed)]
    earlier = [(folder, owner) for folder, owner in earlier if _is_same_machine(folder, owner, claimed)]
    earlier.sort(key=lambda each: _differences(each[1], claimed))
    folder, owner = earlier[0] if earlier else (_unowned(root), None)
    if owner:
        former = tuple(each for each in dict.fromkeys([*owner.former_roots, owner.root]) if each != root)
        # With its `.git` deleted a folder keeps the token, so that another repository in it is known as another.
        identity = claimed.identity._replace(token=claimed.identity.token or owner.identity.token)
        claimed = claimed._replace(identity=identity, former_roots=former)
    _made(folder.path)
    if claimed != owner:
        # On a full disk reads must go on, and the next client comes to the same folder.
        with suppress(OSError):
            folder.set_owner(claimed)
    return folder


def _differences(earlier: Owner, now: Owner) -> tuple[bool, ...]:
    """The weightiest first. Copies of a repository share its token, so only the folder itself tells them apart."""
    return (
        earlier.host != now.host,
        (earlier.identity.born, earlier.identity.inode) != (now.identity.born, now.identity.inode),
        earlier.root != now.root,
        # A move to another file system makes each folder anew.
        os.path.basename(earlier.root) != os.path.basename(now.root),
    )


def _is_same_workspace(earlier: Owner, now: Owner) -> bool:
    if earlier.root == now.root:
        return not earlier.is_gone
    # While the original stands, the other is a copy.
    return earlier.identity.may_have_become(now.identity) and earlier.is_gone


def _is_same_machine(folder: StateFolder, earlier: Owner, now: Owner) -> bool:
    """Laptops and containers change their names. A socket, a lock or SQLite's log must never span two machines."""
    if earlier.host == now.host:
        return True
    return not (earlier.is_remote or now.is_remote) and (folder.has_daemon_here() or not folder.has_daemon())


def _unowned(root: str) -> StateFolder:
    """The first release kept no record, and used the first of these names. So its state is adopted."""
    names = (digest(f"{root}\0{number}" if number else root) for number in count())
    folders = (StateFolder(os.path.join(home("state"), name)) for name in names)
    return next(folder for folder in folders if folder.owner() is None)


def _made(folder: str) -> str:
    if not os.path.isdir(folder):
        from ...base.system.whole_files import make_ignored_folder

        # A home inside a workspace must be no part of it.
        make_ignored_folder(folder, 0o700)
    return folder
