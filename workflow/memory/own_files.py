"""The files that Pillion keeps under `.pi/`. They are no part of the work, so they take no commit."""

import hashlib
import os
import re

from ...base.errors import Refusal
from ...base.system.files import DiskFile, read_file
from ...base.system.whole_files import make_ignored_folder, refuse_links, replace_whole
from ...workspace.call import Call

_SAFE_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")


def session_folder(parent: str, session: str) -> str:
    """No safe name has a plus sign, so two sessions never share a folder."""
    if _SAFE_NAME.fullmatch(session):
        return f".pi/{parent}/{session}"
    legible = "-".join(re.findall("[A-Za-z0-9]+", session))[:40] or "session"
    return f".pi/{parent}/{legible}+{hashlib.sha256(session.encode()).hexdigest()[:16]}"


def read_own(call: Call, path: str) -> DiskFile | None:
    exists = os.path.lexists(os.path.join(call.workspace.root, path))
    return read_file(_unlinked(call, path), call.paths.name(path)) if exists else None


def write_own(call: Call, path: str, data: bytes, before: DiskFile | None) -> None:
    """All or nothing, and only over `before`. The caller holds the commit lock, which people's editors do not take."""
    absolute, name = _unlinked(call, path), call.paths.name(path)

    def require_unchanged() -> None:
        now = read_file(absolute, name)
        if (now and now.data) != (before and before.data):
            raise Refusal("conflict", f"Another program has just changed {name}, so it was left alone. Try again.")

    try:
        _make_folders(call, path)
        replace_whole(absolute, data, None if call.umask is None else 0o666 & ~call.umask, require_unchanged)
    except OSError as error:
        raise Refusal("io", f"Cannot write {name}: {error.strerror}.") from None


def _make_folders(call: Call, path: str) -> None:
    """Sessions' files are kept out of git. `.pi/todos.json` is the project's to commit."""
    if path.count("/") > 1:
        make_ignored_folder(os.path.join(call.workspace.root, *path.split("/")[:2]))
    os.makedirs(os.path.dirname(os.path.join(call.workspace.root, path)), exist_ok=True)


def _unlinked(call: Call, path: str) -> str:
    absolute = os.path.join(call.workspace.root, path)
    refuse_links(absolute, call.paths.name(path))
    return absolute
