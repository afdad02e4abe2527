"""What a reply says of the imports and other references to files that have moved."""

from collections.abc import Sequence
from functools import partial

from ...base.wording import counted, listed
from ...proxy.refactor.moves import Followed, follow_moves
from ...workspace.call import Call
from ...workspace.commit.pending import Pending
from ...workspace.commit.transaction import Outcome
from ..results.files import PatchResult, ReferencesFields
from ..services import Services
from .changes import checked_rows, outcome_result
from .leftovers import leftover_rows, lines_in_code

_MAX_IN_FIELD = 20_000


class MoveFollower:
    """The last plan of a change that may move files, and then the reply to that change."""

    def __init__(self, services: Services, call: Call) -> None:
        self._services, self._call = services, call
        self._followed: Followed | None = None
        self._only_moves = False

    def follow(self, pending: Pending) -> None:
        self._only_moves = all(each.moved_to is not None and not each.splices for each in pending.changes)
        self._followed = follow_moves(self._services.proxy, self._call, pending) if pending.moves else None

    def take(self, followed: Followed) -> None:
        """In place of `follow`, for a plan that has updated the imports itself."""
        self._followed, self._only_moves = followed, False

    def result(self, outcome: Outcome, *summary: str) -> PatchResult:
        services, call, followed = self._services, self._call, self._followed
        if not outcome.changes:
            return {**outcome_result(services, call, outcome, ["The files come out as they are. Nothing was changed."])}
        if followed is None:
            return {**outcome_result(services, call, outcome)}
        if gaps := followed.skipped.sentence(call.paths):
            call.note(gaps)
        sentences = [*summary, *self._sentences(followed, bool(outcome.commit))]
        findings = partial(self._leftover_rows, followed, outcome)
        rows = partial(checked_rows, call, outcome) if self._only_moves and outcome.commit else None
        result = outcome_result(services, call, outcome, rows, summary=sentences, findings=findings, is_patient=True)
        return {**result, "references": self.fields()}

    def fields(self) -> ReferencesFields:
        followed, name = self._followed or Followed(), self._call.paths.name
        places = [(each.path, line) for each in followed.leftovers for line in each.lines][:_MAX_IN_FIELD]
        return {
            "updated": sorted(
                {name(path) for paths in (*followed.updated.values(), followed.relinked) for path in paths}
            ),
            "complete": not (followed.doubts or followed.skipped.gaps or _lines_in_code(followed)),
            "doubts": followed.doubts,
            "leftovers": [{"path": name(path), "line": line} for path, line in places],
        }

    def _sentences(self, followed: Followed, is_committed: bool) -> list[str]:
        rows: list[str] = []
        if files := {path for paths in followed.updated.values() for path in paths}:
            authors = " and ".join(author for author, paths in followed.updated.items() if paths)
            rows.append(
                f"{authors} {'updated' if is_committed else 'would update'} imports in {counted(len(files), 'file')}."
            )
        else:
            rows.append("No import was updated.")
        if names := listed(sorted(map(self._call.paths.name, followed.relinked))):
            rows.append(f"Pillion {'updated' if is_committed else 'would update'} paths in {names}.")
        rows += (f"Imports may be left: {doubt}." for doubt in followed.doubts)
        if total := sum(len(each.lines) for each in followed.leftovers):
            code = (
                f", {in_code:,} of them in code, which may be broken" if (in_code := _lines_in_code(followed)) else ""
            )
            rows.append(f"Text search finds an outdated path on {counted(total, 'line')}{code}.")
        else:
            rows.append("Text search finds no mention of the old path.")
        return rows

    def _leftover_rows(self, followed: Followed, outcome: Outcome, room: int) -> Sequence[str]:
        rows: list[str] = []
        for heading, places in (
            ("May need to be public (found by name, so with every overload):", followed.out_of_reach),
            ("Left to check:", followed.leftovers),
        ):
            if shown := leftover_rows(self._call, places, outcome, room - sum(map(len, rows)), _MAX_IN_FIELD):
                rows += heading, *shown
        return rows


def _lines_in_code(followed: Followed) -> int:
    return sum(len(lines_in_code(each)) for each in followed.leftovers)
