"""What a reply says of the imports and other references to files that have moved."""

import re
from collections.abc import Sequence

from ...base.wording import counted, first_rows, one_line
from ...indexers.languages.registry import built_in_grammars
from ...proxy.refactor.moves import Followed, follow_moves
from ...search.structural.languages import language_for
from ...workspace.call import Call
from ...workspace.commit.pending import Pending
from ...workspace.commit.transaction import Outcome
from ..results.files import PatchResult, ReferencesFields
from ..services import Services
from .changes import outcome_result

_MAX_IN_FIELD = 20_000
_ROW_WIDTH = 120
_COMMENT = re.compile(r"\s*(?://+ (?!<)|/?\*+ |# (?!include)|-- )")
_NOT_CODE = (".md", ".markdown", ".json", ".yaml", ".yml", ".toml", ".rst")


class MoveFollower:
    """The last plan of a change that may move files, and then the reply to that change."""

    def __init__(self, services: Services, call: Call) -> None:
        self._services, self._call = services, call
        self._followed: Followed | None = None

    def follow(self, pending: Pending) -> None:
        self._followed = follow_moves(self._services.proxy, self._call, pending) if pending.moves else None

    def result(self, outcome: Outcome, *summary: str) -> PatchResult:
        services, call, followed = self._services, self._call, self._followed
        if not outcome.changes:
            return {**outcome_result(services, call, outcome, ["The files come out as they are. Nothing was changed."])}
        if followed is None:
            return {**outcome_result(services, call, outcome)}
        if gaps := followed.skipped.sentence(call.paths):
            call.note(gaps)
        sentences = [*summary, *self._sentences(followed, bool(outcome.commit))]
        result = outcome_result(services, call, outcome, summary=sentences, findings=self._leftover_rows)
        return {**result, "references": self.fields()}

    def fields(self) -> ReferencesFields:
        followed, name = self._followed or Followed(), self._call.paths.name
        places = [(each.path, line) for each in followed.leftovers for line in each.lines][:_MAX_IN_FIELD]
        return {
            "updated": sorted({name(path) for paths in followed.updated.values() for path in paths}),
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
        rows += (f"Imports may be left: {doubt}." for doubt in followed.doubts)
        if total := sum(len(each.lines) for each in followed.leftovers):
            code = (
                f", {in_code:,} of them in code, which may be broken" if (in_code := _lines_in_code(followed)) else ""
            )
            rows.append(f"Text search finds an outdated path on {counted(total, 'line')}{code}.")
        else:
            rows.append("Text search finds no mention of the old path.")
        return rows

    def _leftover_rows(self, room: int) -> Sequence[str]:
        leftovers = sorted((self._followed or Followed()).leftovers, key=lambda each: not _is_code(each.path))
        rows = [
            f"{self._call.paths.name(path)}:{line}: {one_line(document.lines[line - 1], _ROW_WIDTH)}"
            for path, document, lines in leftovers
            if not self._call.paths.access.hidden_by(path)
            for line in lines
        ]
        return ["Left to check:", *first_rows(rows, room - 50, "line")] if rows and room > 100 else []


def _lines_in_code(followed: Followed) -> int:
    rows = (
        document.lines[line - 1] for path, document, lines in followed.leftovers if _is_code(path) for line in lines
    )
    return sum(not _COMMENT.match(row) for row in rows)


def _is_code(path: str) -> bool:
    return not path.endswith(_NOT_CODE) and bool(
        built_in_grammars().for_path(path) or language_for(path) or path.endswith(".ipynb")
    )
