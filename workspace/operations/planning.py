"""Running any plan of changes as one commit."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress

from ...base.file_names import is_within
from ...base.system.files import entry_status, folders_above
from ..call import Call
from ..commit.file_steps import remove_empty_folders
from ..commit.pending import Pending
from ..commit.transaction import Outcome, Overtaken, transaction

# Adds its changes to those that are pending, or refuses.
Plan = Callable[[Pending], object]


def carry_out(call: Call, *plans: Plan, dry_run: bool = False, strict: bool = False) -> Outcome:
    """The plans run again if a file changes while the transaction stands aside."""
    while True:
        with suppress(Overtaken), transaction(call) as open_transaction:
            pending = Pending(call, open_transaction)
            for plan in plans:
                plan(pending)
            if not (changes := pending.changes):
                return Outcome([], None)
            folders = dict(_moved_folders(call, pending))
            outcome = open_transaction.finish(changes, dry_run=dry_run, strict=strict, warnings=pending.warnings)
            if outcome.commit and pending.moves:
                _finish_folders(call, pending, folders)
            return outcome
        call.check_cancelled()


def _moved_folders(call: Call, pending: Pending) -> Iterator[tuple[str, str]]:
    """Parents first, and the empty ones too."""
    root = call.workspace.root
    for old, new in pending.moved_folders.items():
        for folder, _, _ in os.walk(os.path.join(root, old)):
            path = os.path.relpath(folder, root)
            yield path, new + path.removeprefix(old)


def _finish_folders(call: Call, pending: Pending, folders: dict[str, str]) -> None:
    """A commit is made of files. The folders that they left pass on their permissions, and go."""
    root = call.workspace.root
    for old, new in folders.items():
        with suppress(OSError):
            if (status := entry_status(root, old)) and entry_status(root, os.path.dirname(new) or "."):
                os.makedirs(os.path.join(root, new), exist_ok=True)
                os.chmod(os.path.join(root, new), stat.S_IMODE(status.st_mode))
    left = {*folders, *(folder for path in pending.moves for folder in folders_above(path))}
    # A shell whose folder is removed under it can do nothing more.
    remove_empty_folders(root, sorted(each for each in left if not is_within(call.paths.folder, f"{root}/{each}")))
