"""Replacing text in one file or many, as one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..base.errors import Refusal
from ..hashline.document import check_new_text
from ..hashline.notebooks.cells import MARK
from ..hashline.spans import TextSpan, replace_spans
from ..workspace.call import Call
from ..workspace.commit.change import Change
from ..workspace.commit.pending import Pending
from ..workspace.commit.transaction import naming
from ..workspace.operations.notebooks import check_still_valid
from ..workspace.view.view import Snapshot
from .substitution import Substitution

_MAX_MATCHES = 1_000_000
# Every file of a commit is in memory, and in the journal, twice.
_MAX_BYTES = 256 * 2**20
_MAX_PLACES_LISTED = 20


class FileMatches(NamedTuple):
    """The places to replace in one file. One span may rewrite several that are nested."""

    snapshot: Snapshot
    spans: list[TextSpan]
    places: int


def matches_in(snapshot: Snapshot, substitution: Substitution, *, every: bool) -> FileMatches:
    document = snapshot.document
    spans = list(islice(substitution.spans(document, overlapping=not every), _MAX_MATCHES + 1))
    if document.notebook:
        spans = list(_within_cells(document.normalised, spans, names_marks="%%" in substitution.lookup_pattern))
    return FileMatches(snapshot, spans, len(spans))


def plan_replacements(call: Call, pending: Pending, files: Iterable[FileMatches], new: str, *, every: bool) -> int:
    """Returns the number of places that are to change."""
    found: list[FileMatches] = []
    count = size = 0
    for each in files:
        if each.spans:
            found.append(each)
        count, size = count + each.places, size + len(each.snapshot.document.data)
        if count > _MAX_MATCHES or size > _MAX_BYTES:
            limits = f"{_MAX_MATCHES:,} places or {_MAX_BYTES >> 20} MiB of files"
            raise Refusal("too_large", f"One replace takes at most {limits}. Nothing was changed. Narrow it.")
    if count > 1 and not every:
        raise _ambiguous(call, found, count)
    changes = [change for each in found if (change := _change(call, each, new))]
    if found and not changes:
        raise Refusal("no_op", "`new` is what already stands there. Nothing was changed.")
    pending.add(changes)
    return count


def _within_cells(text: str, spans: Iterable[TextSpan], *, names_marks: bool) -> Iterator[TextSpan]:
    """The rows that start cells and stand for outputs are no source. Only a pattern that spells one out takes it in."""
    for start, end, new in spans:
        line_start = text.rfind("\n", 0, start) + 1
        takes_in_mark = text.startswith(MARK, line_start) or text.find(f"\n{MARK}", start, end + len(MARK) - 1) >= 0
        if takes_in_mark and not (names_marks and "\n" in text[start:end]):
            continue
        # A match that ends with its cell must not pull the next mark into the source.
        is_last = text.startswith(f"\n{MARK}", end - 1) and not new.endswith("\n") and (new or start > line_start)
        yield TextSpan(start, end, f"{new}\n" if is_last else new)


def _change(call: Call, found: FileMatches, new: str) -> Change | None:
    before = found.snapshot.document
    with naming(found.snapshot.name):
        check_new_text(new, before)
        after, splices = replace_spans(before, found.spans)
    if after.tag == before.tag:
        return None
    change = (
        Change.splicing(found.snapshot, after, splices) if before.notebook else Change(found.snapshot, after, splices)
    )
    check_still_valid(call, change)
    return change


def _ambiguous(call: Call, found: Sequence[FileMatches], count: int) -> Refusal:
    places: list[dict[str, object]] = []
    rows: list[str] = []
    for snapshot, spans, _ in found:
        document = snapshot.document
        text = document.normalised
        starts = [span.start for span in spans[: _MAX_PLACES_LISTED - len(places)]]
        if not starts:
            break
        numbers = [text.count("\n", 0, start) + 1 for start in starts]
        columns = {number: start - text.rfind("\n", 0, start) for number, start in zip(numbers, starts, strict=True)}
        places.extend({"path": snapshot.name, "line": number} for number in numbers)
        if call.paths.access.withholds(snapshot.path, document.data):
            continue
        numbered = [(number, document.lines[number - 1]) for number in columns]
        source = document.data, document.codec
        rows += call.rows.section(snapshot.path, document.tag, numbered, source=source, widest=500, focus=columns)
    if count > len(places):
        rows.append(f"[{count - len(places):,} more.]")
    where = found[0].snapshot.name if len(found) == 1 else f"{len(found):,} files"
    advice = "Nothing was changed. Add surrounding text to `old` to pick one, or pass `all`."
    return Refusal(
        "ambiguous", "\n".join([f"`old` matches {count:,} times in {where}. {advice}", *rows]), places=places
    )
