"""The rows around a change, for an edit's reply and for a stale refusal."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from ...hashline.document import Document
from ...hashline.ranges import Ranges, Span
from ...hashline.splice import LineMap, Region
from ..rows import Rows

CONTEXT = 2
# Of a longer run of new lines only the ends are shown: its author has the rest.
_MAX_NEW_ROWS = 200
_END_ROWS = 10
_MAX_REMOVED_ROWS = 8
_MAX_ROWS_OF_OTHERS = 100


def padded(span: Span, context: int = CONTEXT) -> Span:
    return span[0] - context, span[1] + context


def change_rows(
    rows: Rows,
    path: str,
    old_lines: Sequence[str],
    new: Document,
    line_map: LineMap,
    also: Sequence[Span] = (),
    context: int = CONTEXT,
) -> list[str]:
    """The new revision's header and rows, with what each region removed just above what replaced it."""
    wanted = Ranges([*also, *(span for region in line_map.regions for span in _spans_to_show(region, context))])
    removals = [region for region in reversed(line_map.regions) if region.old_end > region.old_start]
    printed = [rows.header(path, new)]

    def print_removals_up_to(line: int) -> None:
        while removals and removals[-1].new_start < line:
            start, end = removals.pop()[:2]
            shown = rows.removed(old_lines[start : min(end, start + _MAX_REMOVED_ROWS)])
            printed.extend(shown)
            if 0 < len(shown) < end - start:
                printed.append(f"[{end - start - len(shown)} more lines removed.]")

    for first, last in wanted & Ranges([(1, len(new.lines))]):
        while first <= last:
            print_removals_up_to(first)
            stop = min(last, removals[-1].new_start) if removals else last
            run = rows.run(path, new, first, stop)
            printed += run
            if len(run) <= stop - first:
                return [*printed, f"[Rows from {first + len(run)} on do not fit here.]"]
            first = stop + 1
    print_removals_up_to(len(new.lines) + 2)
    return printed


def nearest_regions(line_map: LineMap, spans: Sequence[Span]) -> LineMap:
    """As many of the changes closest to `spans` as leave room in the reply for those lines themselves."""
    starts = sorted(first for first, _ in spans) or [0]

    def distance(region: Region) -> int:
        index = bisect_left(starts, region.new_start)
        return min(abs(start - region.new_start) for start in starts[max(index - 1, 0) : index + 1])

    chosen: list[Region] = []
    room = _MAX_ROWS_OF_OTHERS
    for region in sorted(line_map.regions, key=distance):
        if room <= 0:
            break
        chosen.append(region)
        room -= sum(last - first + 1 for first, last in _spans_to_show(region))
    return LineMap(sorted(chosen))


def _spans_to_show(region: Region, context: int = CONTEXT) -> Iterator[Span]:
    first, last = region.new_start + 1, region.new_end
    if last < first:
        # Only its neighbours show where a removal was.
        yield padded((first, last), context or 1)
    elif last - first < _MAX_NEW_ROWS:
        yield padded((first, last), context)
    else:
        yield padded((first, first + _END_ROWS), context)
        yield padded((last - _END_ROWS, last), context)
