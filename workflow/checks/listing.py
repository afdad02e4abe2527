"""The files that git does not ignore, and the digest of each.

Search has a list of its own, but `.ignore` files hide things from that one, and other worktrees have none.
"""

import hashlib
import os
import stat
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager

from ...base.errors import Refusal
from ...base.file_names import is_home_or_filesystem_root, is_staged
from ...base.system.folders import NO_LINK, NO_WAITING
from ...base.vcs.git import is_repository, run_git
from ...base.vcs.worktrees import is_worktree_of
from .globs import is_own_file

_CHUNK_BYTES = 2**20
_ID_BYTES = 20
# Any run of Python writes its cache, and a young project has no `.gitignore` yet. Tracked files count all the same.
_NO_CONTENT = "--exclude=.jj/", "--exclude=__pycache__/"


def unignored(root: str, prefix: str = "") -> list[str]:
    """Some may be gone. A submodule or a nested repository is given as a folder, to be listed in its turn.

    Another worktree of this repository is no part of this one.
    """
    if is_home_or_filesystem_root(root):
        raise Refusal("blocked", f"{root} is no project, so its content is not followed. Start in a project's folder.")
    folder = os.path.join(root, prefix)
    with _as_repository(folder) as options:
        listing = run_git(folder, *options, "ls-files", "-z", "-co", "--exclude-standard", *_NO_CONTENT)
    text = os.fsdecode(listing)
    if "/\0" in text:
        entries = text.split("\0")
        kept = (
            each
            for each in entries
            if not (each.endswith("/") and is_worktree_of(os.path.join(folder, each[:-1]), root))
        )
        text = "\0".join(each.removesuffix("/") for each in kept)
    paths = [prefix + path for path in text.split("\0")[:-1]] if prefix else text.split("\0")[:-1]
    if ".pi/" in text or ".pillion-" in text:
        return [path for path in paths if not (is_own_file(path) or is_staged(os.path.basename(path)))]
    return paths


def staged_ids(root: str) -> set[bytes]:
    """The blobs that git's index holds, which git can give back."""
    listing = run_git(root, "ls-files", "-sz") if is_repository(root) else b""
    return {bytes.fromhex(entry[7 : entry.index(b" ", 7)].decode()) for entry in listing.split(b"\0")[:-1]}


def digest_of(data: bytes, mode: int) -> bytes:
    """Git's id for the blob, and a letter for the kind of file."""
    return _digest(iter([data]), len(data), mode)


def blob_id(digest: bytes) -> bytes:
    return digest[:_ID_BYTES]


def digest_on_disk(absolute: str, stamp: int) -> bytes:
    """What cannot be read is known by its stamp, so any change to it still counts."""
    try:
        if stat.S_ISLNK(mode := os.lstat(absolute).st_mode):
            return digest_of(os.fsencode(os.readlink(absolute)), mode)
        descriptor = os.open(absolute, os.O_RDONLY | NO_WAITING | NO_LINK)
        try:
            if stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
                return _digest(iter(lambda: os.read(descriptor, _CHUNK_BYTES), b""), status.st_size, mode)
        finally:
            os.close(descriptor)
    except OSError:
        pass
    return stamp.to_bytes(_ID_BYTES) + b"?"


def _digest(chunks: Iterator[bytes], size: int, mode: int) -> bytes:
    hashed = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    for chunk in chunks:
        hashed.update(chunk)
    if stat.S_ISLNK(mode):
        return hashed.digest() + b"l"
    return hashed.digest() + (b"x" if mode & stat.S_IXUSR else b"-")


@contextmanager
def _as_repository(folder: str) -> Generator[list[str]]:
    """Outside git, an empty repository elsewhere lets git apply the same ignore files."""
    if is_repository(folder):
        yield []
        return
    with tempfile.TemporaryDirectory(prefix="pillion-") as scratch:
        run_git(scratch, "init", "--bare", "--template=")
        yield [f"--git-dir={scratch}", "--work-tree=."]
