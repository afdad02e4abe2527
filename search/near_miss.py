"""Why a replace found nothing: text that was taken for a regex, other white space, or a wrong letter."""

from collections.abc import Sequence

from rapidfuzz import fuzz

from ..base.patterns.unicode import composed, is_tail
from ..base.wording import printable
from ..hashline.document import split_lines, with_lf
from ..hashline.ranges import Ranges
from ..workspace.call import Call
from ..workspace.view.view import Snapshot
from .query.regex_syntax import quote
from .search import Search

_MIN_CHARACTERS, _MAX_CHARACTERS = 4, 200
_MAX_FILES = 50
_MAX_TEXT_CHARACTERS = 2**21
_MIN_LIKENESS = 75


def files_near(search: Search, call: Call, old: str, constraints: Sequence[str]) -> list[str]:
    """With one wrong letter, one half of the text is still right."""
    line = _longest_line(old)[1]
    if len(line) < _MIN_CHARACTERS:
        return []
    halves = f"{quote(line[: len(line) // 2])}|{quote(line[len(line) // 2 :])}"
    return search.matching_files(call, halves, regex=True, constraints=constraints, max_files=_MAX_FILES).paths


def near_miss(call: Call, snapshots: Sequence[Snapshot], old: str, *, regex: bool) -> list[str]:
    """Rows of advice, with the nearest text if there is any."""
    snapshots = [each for each in snapshots if each.text and not call.paths.access.withholds(each.path, each.data)]
    if regex:
        if any(_holds(composed(each.document.normalised), composed(with_lf(old))) for each in snapshots):
            return ["It does occur as plain text: leave out `regex`."]
        return [r"Every line end reads as `\n`, so leave out `\r`."] if r"\r" in old else []
    count = len(split_lines(with_lf(old.strip())))
    for snapshot in snapshots if count else ():
        if line := _line_but_for_white_space(snapshot, old):
            rows = call.rows.around(snapshot, Ranges([(line, line + count - 1)]))
            return ["This differs from it only in white space:", *rows]
    nearest = max(((*_nearest(each, old), each) for each in snapshots), key=lambda each: each[0], default=None)
    if nearest is None or nearest[0] < _MIN_LIKENESS:
        return []
    _, line, snapshot = nearest
    return ["The nearest text is:", *call.rows.around(snapshot, Ranges([(line, line + count - 1)]))]


def _line_but_for_white_space(snapshot: Snapshot, old: str) -> int | None:
    wanted = ["".join(line.split()) for line in split_lines(composed(with_lf(old.strip())))]
    lines = ["".join(composed(line).split()) for line in snapshot.document.lines]
    for index, line in enumerate(lines):
        if wanted[0] in line and _holds("\n".join(lines[index : index + len(wanted)]), "\n".join(wanted)):
            return index + 1
    return None


def _nearest(snapshot: Snapshot, old: str) -> tuple[float, int]:
    """How alike the nearest text is, out of 100, and the line on which it starts."""
    lines, (index, longest) = snapshot.document.lines, _longest_line(old)
    if len(longest) < _MIN_CHARACTERS or len(snapshot.document.normalised) > _MAX_TEXT_CHARACTERS:
        return 0, 0
    wanted, best = printable(with_lf(old.strip())), (0.0, 0)
    for number, line in enumerate(lines[index:]):
        if 2 * len(line) > len(longest) and fuzz.partial_ratio(longest, line, score_cutoff=_MIN_LIKENESS):
            there = "\n".join(lines[number : number + wanted.count("\n") + 1])
            is_part = len(wanted) <= min(len(there), _MAX_CHARACTERS)
            best = max(best, ((fuzz.partial_ratio if is_part else fuzz.ratio)(wanted, there), -number - 1))
    return best[0], -best[1]


def _longest_line(old: str) -> tuple[int, str]:
    lines = [line.strip()[:_MAX_CHARACTERS] for line in printable(with_lf(old.strip())).split("\n")]
    return max(enumerate(lines), key=lambda each: len(each[1]))


def _holds(text: str, part: str) -> bool:
    """As `in`, but a letter is not parted from its accent."""
    start = text.find(part)
    while start >= 0 and is_tail(text[start + len(part) : start + len(part) + 1]):
        start = text.find(part, start + 1)
    return start >= 0
