"""Running any plan of changes as one commit."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from ...base.system.files import folders_above
from ..call import Call
from ..commit.folder_moves import FolderMoves
from ..commit.pending import Pending
from ..commit.transaction import Outcome, Overtaken, transaction

# A file that an editor or another program never stops changing ends in a refusal.
_MAX_ATTEMPTS = 20

# Adds its changes to those that are pending, or refuses.
Plan = Callable[[Pending], object]


def carry_out(call: Call, *plans: Plan, dry_run: bool = False, strict: bool = False) -> Outcome:
    """The plans run again if a file changes while the transaction stands aside. Its files are then reserved."""
    try:
        for _ in range(_MAX_ATTEMPTS - 1):
            with suppress(Overtaken):
                return _attempt(call, plans, dry_run, strict)
        return _attempt(call, plans, dry_run, strict)
    finally:
        call.workspace.reservations.release(call)


def _attempt(call: Call, plans: Sequence[Plan], dry_run: bool, strict: bool) -> Outcome:
    with transaction(call) as open_transaction:
        try:
            outcome = _plan_and_finish(call, Pending(call, open_transaction), plans, dry_run, strict)
        except Overtaken:
            call.workspace.reservations.add(call, open_transaction.loaded)
            raise
        # Others need not wait for the check of syntax that follows.
        call.workspace.reservations.release(call)
        return outcome


def _plan_and_finish(call: Call, pending: Pending, plans: Sequence[Plan], dry_run: bool, strict: bool) -> Outcome:
    for plan in plans:
        call.check_cancelled()
        plan(pending)
    if not (changes := pending.changes):
        return Outcome([], None)
    emptied = (folder for path in pending.moves for folder in folders_above(path))
    moves = FolderMoves.of(call, pending.moved_folders, emptied) if pending.moves else None
    return pending.transaction.finish(changes, dry_run=dry_run, strict=strict, warnings=pending.warnings, moves=moves)
