"""Which repository a worktree belongs to."""

import os
from contextlib import suppress
from pathlib import Path


def repository_of(root: str) -> str:
    """The main worktree of a linked one, or of a jj workspace; else the root itself."""
    link = Path(root, ".git")
    with suppress(OSError, ValueError):
        if link.is_file():
            private = Path(root, _line(link).removeprefix("gitdir: ")).resolve()
            # Any folder can claim a repository. Only a real worktree is named by it in return.
            if private.parent.name == "worktrees" and (private / _line(private / "gitdir")).resolve() == link:
                common = private.parent.parent
                return str(common.parent if common.name == ".git" else common)
    return _jj_repository_of(root) or root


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
