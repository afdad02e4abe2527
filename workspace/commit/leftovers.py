"""A commit's staged files: where they are, and keeping whatever in them is somebody's work."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from ...base.errors import Refusal
from ...base.file_names import escaped, staged_name
from ...base.system.files import DiskFile, entry_status, folders_above, read_entry
from ...base.system.swap import rename_without_replacing, spare_for
from ...base.system.whole_files import create_whole
from ..workspace import Workspace
from .folder_moves import FolderMoves
from .journal import CommitRecord


def staged_paths(record: CommitRecord, paths: Sequence[str]) -> list[str]:
    """For each of a commit's paths, one beside it; or beside the path above it that trades places with a folder."""
    changed = set(paths)
    tops = (next((folder for folder in folders_above(path) if folder in changed), path) for path in paths)
    return [os.path.join(os.path.dirname(top), staged_name(record.nonce, n)) for n, top in enumerate(tops)]


def remove_staged(staged: str) -> None:
    for leftover in (staged, spare_for(staged)):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(leftover)


def clean_up(workspace: Workspace, record: CommitRecord, staged: Iterable[str]) -> None:
    """Remove a commit's staged files. One that will not go is no reason to fail."""
    for path in staged:
        with suppress(OSError):
            remove_staged(os.path.join(workspace.root, path))
    workspace.last_cleaned_up = record.id


def follow_with_folders(workspace: Workspace) -> None:
    """For the commits that stand, once their staged files are gone. A failure leaves it for the next recovery."""
    with suppress(Refusal):
        for number, moves in workspace.journal.folder_moves():
            FolderMoves(*moves).carry_out(workspace.root)
            workspace.journal.forget_folder_moves(number)


def put_spare_back(root: str, path: str, final_path: str, staged: str) -> bool:
    """Undo a swap or move that stopped between its steps. False if the file's place has been taken since."""
    spare = spare_for(staged)
    if (status := entry_status(root, spare)) is None:
        return True
    # It may have been linked to its next name already.
    for name in {path, final_path}:
        if (other := entry_status(root, name)) and os.path.samestat(status, other):
            os.unlink(os.path.join(root, spare))
            return True
    try:
        rename_without_replacing(os.path.join(root, spare), os.path.join(root, path))
    except FileExistsError:
        return False
    return True


def keep_displaced(
    workspace: Workspace,
    record: CommitRecord,
    path: str,
    staged: str,
    versions: Collection[bytes | None],
    *,
    is_whole: bool,
) -> None:
    """Save another program's write that a swap took out. Unless it `is_whole`, a staged file may be half written."""
    for leftover in (spare_for(staged), staged):
        file = _read(workspace.root, leftover)
        if not file or not file.data or file.data in versions:
            continue
        if is_whole or leftover != staged or not any(each and each.startswith(file.data) for each in versions):
            _keep(workspace, record, "displaced", path, file.data)
            workspace.announce(
                f"Another program wrote {escaped(path)} just as commit {record.id} swapped it. "
                f"Its version is in {workspace.kept_versions(record.id)}."
            )


def keep_versions(workspace: Workspace, record: CommitRecord, path: str, old: bytes | None, new: bytes | None) -> None:
    for version, data in (("old", old), ("new", new)):
        if data is not None:
            _keep(workspace, record, version, path, data)


def _keep(workspace: Workspace, record: CommitRecord, version: str, path: str, data: bytes) -> None:
    folder, copy = workspace.kept_versions(record.id), f"{version}/{path}"
    # Ids start again with a new state file, so the name may be taken.
    while os.path.lexists(absolute := os.path.join(folder, copy)):
        if (earlier := _read(folder, copy)) and earlier.data == data:
            return
        copy += "~"
    os.makedirs(os.path.dirname(absolute), exist_ok=True)
    create_whole(absolute, data, None)


def _read(root: str, path: str) -> DiskFile | None:
    with suppress(Refusal):
        return read_entry(root, path, path)
    return None
