"""Keeping a file's imports sorted, if they were, when a move changes their names."""

import os
import re
from collections.abc import Iterator

from ...base.system.files import folders_above
from ...hashline.document import Document
from ...hashline.spans import TextSpan
from ...indexers.languages.registry import built_in_languages
from ...indexers.languages.servers import ImportOrder
from ...workspace.call import Call
from ..workspace_index import WorkspaceIndex

_Run = list[re.Match[str]]

_COMMENT_SIGNS = "#", "//", "/*", "*"


class ImportSorter:
    """Sorts the imports of one request's files."""

    def __init__(self, index: WorkspaceIndex, call: Call) -> None:
        self._index, self._call = index, call
        self._demands: dict[tuple[str, str], bool] = {}

    def spans(self, path: str, before: Document, after: Document) -> list[TextSpan]:
        """For the text `after`."""
        order = next((each.import_order for each in built_in_languages() if path.endswith(tuple(each.ids))), None)
        spans = list(sorting_spans(order, before.normalised, after.normalised)) if order else []
        return spans if order and spans and self._may_sort(path, order) else []

    def _may_sort(self, path: str, order: ImportOrder) -> bool:
        files = (os.path.join(folder, name) for folder in ("", *folders_above(path)) for name in order.demanded_in)
        return not order.demand or any(self._has(file, order.demand) for file in files)

    def _has(self, file: str, demand: str) -> bool:
        if (file, demand) not in self._demands:
            text = self._index.document_if_any(self._call, file)
            self._demands[file, demand] = bool(text and re.search(demand, text.normalised))
        return self._demands[file, demand]


def sorting_spans(order: ImportOrder, before: str, after: str) -> Iterator[TextSpan]:
    """None unless all of the earlier text's imports were in that order."""

    def key(statement: re.Match[str]) -> str:
        # PHP's backslash would sort after digits and capitals, and a name must come before those within it.
        name = statement["name"].replace("\\", ".")
        return name.lower() if order.ignores_case else name

    old_runs = list(_runs(order, before))
    if any(run != sorted(run, key=key) for run in old_runs):
        return
    old = {statement[0] for run in old_runs for statement in run}
    for run in _runs(order, after):
        line_above = after[after.rfind("\n", 0, max(run[0].start() - 1, 0)) + 1 : run[0].start()]
        # A comment is about the import below it, which must then stay there.
        if line_above.lstrip().startswith(_COMMENT_SIGNS) or old.issuperset(statement[0] for statement in run):
            continue
        if (ordered := sorted(run, key=key)) != run:
            yield TextSpan(run[0].start(), run[-1].end(), "\n".join(statement[0] for statement in ordered))


def _runs(order: ImportOrder, text: str) -> Iterator[_Run]:
    """The imports of one kind that follow one another with no line between them."""
    run: _Run = []
    for statement in re.finditer(order.statement, text, re.MULTILINE):
        if run and (statement.start() != run[-1].end() + 1 or statement["kind"] != run[-1]["kind"]):
            yield run
            run = []
        run.append(statement)
    if run:
        yield run
