"""Replacing text in one file or many, as one transaction."""

import os
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ..base.errors import Refusal
from ..base.patterns.unicode import composed, is_tail
from ..hashline.document import check_new_text, split_lines, with_lf
from ..hashline.ranges import Ranges
from ..hashline.spans import TextSpan, replace_spans
from ..workspace.call import Call
from ..workspace.commit.change import Change
from ..workspace.commit.transaction import Outcome, naming, transaction
from ..workspace.view.view import Snapshot
from .substitution import Substitution

_MAX_MATCHES = 1_000_000
# Every file of a commit is in memory, and in the journal, twice.
_MAX_BYTES = 256 * 2**20
_MAX_PLACES_LISTED = 20


class _FileMatches(NamedTuple):
    """The places to replace in one file."""

    snapshot: Snapshot
    spans: list[TextSpan]


def replace_in_files(
    call: Call, paths: Sequence[str], substitution: Substitution, new: str, *, every: bool, dry_run: bool
) -> tuple[Outcome, int] | None:
    """The outcome and the number of places changed, or None if nothing in `paths` matches."""
    with transaction(call) as open_transaction:
        found: list[_FileMatches] = []
        count = size = 0
        for done, path in enumerate(paths, 1):
            call.check_cancelled()
            snapshot = open_transaction.load(os.path.join(call.workspace.root, path))
            spans = list(islice(substitution.spans(snapshot.document, overlapping=not every), _MAX_MATCHES + 1))
            if spans:
                found.append(_FileMatches(snapshot, spans))
            count, size = count + len(spans), size + len(snapshot.document.data)
            if count > _MAX_MATCHES or size > _MAX_BYTES:
                limits = f"{_MAX_MATCHES:,} places or {_MAX_BYTES >> 20} MiB of files"
                raise Refusal("too_large", f"One replace takes at most {limits}. Nothing was changed. Narrow it.")
            call.progress("Matching", done, len(paths))
        if not found:
            return None
        if count > 1 and not every:
            raise _ambiguous(call, found, count)
        changes = [change for each in found if (change := _change(each, new))]
        if not changes:
            raise Refusal("no_op", "`new` is what already stands there. Nothing was changed.")
        return open_transaction.finish(changes, dry_run=dry_run), count


def near_miss(call: Call, snapshot: Snapshot, old: str, *, regex: bool) -> list[str]:
    """The usual reasons for a miss: text that was taken for a regex, and other white space."""
    if regex:
        if _holds(composed(snapshot.document.normalised), composed(with_lf(old))):
            return ["It does occur as plain text: leave out `regex`."]
        return [r"Every line end reads as `\n`, so leave out `\r`."] if r"\r" in old else []
    wanted = ["".join(line.split()) for line in split_lines(composed(with_lf(old.strip())))]
    if not wanted:
        return []
    lines = ["".join(composed(line).split()) for line in snapshot.document.lines]
    for index, line in enumerate(lines):
        if wanted[0] in line and _holds("\n".join(lines[index : index + len(wanted)]), "\n".join(wanted)):
            rows = call.rows.around(snapshot, Ranges([(index + 1, index + len(wanted))]))
            return ["This differs from it only in white space:", *rows]
    return []


def _holds(text: str, part: str) -> bool:
    """As `in`, but a letter is not parted from its accent."""
    start = text.find(part)
    while start >= 0 and is_tail(text[start + len(part) : start + len(part) + 1]):
        start = text.find(part, start + 1)
    return start >= 0


def _change(found: _FileMatches, new: str) -> Change | None:
    before = found.snapshot.document
    with naming(found.snapshot.name):
        check_new_text(new, before)
        after, splices = replace_spans(before, found.spans)
    return Change(found.snapshot, after, splices) if after.tag != before.tag else None


def _ambiguous(call: Call, found: Sequence[_FileMatches], count: int) -> Refusal:
    places: list[dict[str, object]] = []
    rows: list[str] = []
    for snapshot, spans in found:
        document = snapshot.document
        text = document.normalised
        starts = [span.start for span in spans[: _MAX_PLACES_LISTED - len(places)]]
        if not starts:
            break
        numbers = [text.count("\n", 0, start) + 1 for start in starts]
        columns = {number: start - text.rfind("\n", 0, start) for number, start in zip(numbers, starts, strict=True)}
        places.extend({"path": snapshot.name, "line": number} for number in numbers)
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
