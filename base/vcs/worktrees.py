"""Which repository a worktree belongs to."""

import os
from contextlib import suppress
from pathlib import Path


def repository_of(root: str) -> str:
    """The main worktree of a linked one, or of a jj workspace; else the root itself."""
    private = _private_git_folder(root)
    # Any folder can claim a repository. Only a real worktree is named by it in return.
    if private and _names_in_return(private, root):
        common = private.parent.parent
        return str(common.parent if common.name == ".git" else common)
    return _jj_repository_of(root) or root


def is_worktree_of(folder: str, root: str) -> bool:
    """Whether it is another checkout of the root's repository, as agents make them inside the first."""
    repository = repository_of(folder)
    return repository != folder and repository == repository_of(root)


def is_cut_off_worktree(root: str) -> bool:
    """Whether it claims to be a linked worktree of a repository that does not name it, as after a plain `mv`."""
    private = _private_git_folder(root)
    return private is not None and not _names_in_return(private, root)


def _private_git_folder(root: str) -> Path | None:
    """What a linked worktree's `.git` file points at."""
    link = Path(root, ".git")
    with suppress(OSError, ValueError):
        if link.is_file():
            private = Path(root, _line(link).removeprefix("gitdir: ")).resolve()
            return private if private.parent.name == "worktrees" else None
    return None


def _names_in_return(private: Path, root: str) -> bool:
    try:
        return (private / _line(private / "gitdir")).resolve() == Path(root, ".git")
    except (OSError, ValueError):
        return False


def _jj_repository_of(root: str) -> str | None:
    with suppress(OSError, ValueError):
        if (link := Path(root, ".jj", "repo")).is_file():
            shared = (link.parent / _line(link)).resolve()
            # Since 0.38 jj lists its workspaces' paths there, in protobuf: each stands after its length.
            listing = (shared / "workspace_store" / "index").read_bytes()
            for path in map(os.fsencode, (root, os.path.relpath(root, shared))):
                length = [len(path)] if len(path) < 128 else [len(path) % 128 + 128, len(path) // 128]
                if bytes(length) + path in listing:
                    return str(shared.parent.parent)
    return None


def _line(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).strip()
