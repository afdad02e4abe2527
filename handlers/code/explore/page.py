"""A reply that is put together within a budget of characters. Nothing becomes seen until it is printed."""

from collections.abc import Iterable, Iterator

from attrs import Factory, define

from ....base.wording import one_line, printable
from ....hashline.patch import header
from ....indexers.symbols.symbol import Symbol
from ....workspace.call import Call
from ....workspace.operations.reading import note_state, state_notes
from ....workspace.view.view import Snapshot
from ...results.explore import AnswerFields

# A longer line is shown in part, and is then not seen.
_WIDEST, _CLIPPED_COST = 400, 400
_NOTE_COST = 10
_MAX_NAME_CHARACTERS = 120


@define(eq=False)
class PageSection:
    """Rows of one file. A mark follows its row, in brackets."""

    snapshot: Snapshot
    marks: dict[int, str] = Factory(dict[int, str])


class ExplorePage:
    """Lines of text and sections, in the order in which they are placed. What does not fit is left out.

    The call's notes count too, so they must be made before the page is full.
    """

    def __init__(self, call: Call, budget: int) -> None:
        self._call = call
        self._budget = min(budget, call.max_bytes // 2)
        self._used = 0
        self._items: list[str | PageSection] = []

    @property
    def room(self) -> int:
        return self._budget - self._used - self._call.notes_length

    def say(self, text: str) -> bool:
        text = printable(text)
        if fits := len(text) < self.room:
            self._used += len(text) + 1
            self._items.append(text)
        return fits

    def section(self, snapshot: Snapshot) -> PageSection:
        """It takes its place now, and room only once it has a row."""
        section = PageSection(snapshot)
        self._items.append(section)
        return section

    def add(self, section: PageSection, line: int, mark: str = "", *, keep_free: int = 0) -> bool:
        """Whether the row is in the section now."""
        snapshot, lines = section.snapshot, section.snapshot.document.lines
        if line in section.marks or not 0 < line <= len(lines):
            return line in section.marks
        mark = f" [{printable(mark)}]" if mark else ""
        width = len(lines[line - 1])
        cost = len(f"{line}:{mark}") + 1 + (width if width <= _WIDEST else _CLIPPED_COST)
        cost += 0 if section.marks else len(header(snapshot.name, snapshot.document.tag)) + 1
        notes = [] if section.marks else state_notes(self._call, snapshot)
        if cost + keep_free + sum(len(each) + _NOTE_COST for each in notes) > self.room:
            return False
        if notes:
            note_state(self._call, snapshot)
        self._used += cost
        section.marks[line] = mark
        return True

    def fill(self, section: PageSection, lines: Iterable[int], share: float) -> None:
        """Rows in the order of their worth, up to so many characters."""
        keep_free = max(int(self.room - share), 0)
        for line in lines:
            is_wide = (
                line <= len(section.snapshot.document.lines)
                and len(section.snapshot.document.lines[line - 1]) > _WIDEST
            )
            if not is_wide and not self.add(section, line, keep_free=keep_free):
                return

    def printed(self) -> str:
        return "\n".join(line for item in self._items for line in self._lines_of(item))

    def _lines_of(self, item: str | PageSection) -> Iterator[str]:
        if isinstance(item, str):
            yield item
        elif item.marks:
            document, numbers = item.snapshot.document, sorted(item.marks)
            rows = [(number, document.lines[number - 1]) for number in numbers]
            source = document.data, document.codec
            first, *printed = self._call.rows.section(
                item.snapshot.path, document.tag, rows, source=source, widest=_WIDEST
            )
            yield first
            yield from (row + item.marks[number] for row, number in zip(printed, numbers, strict=True))


def short_name(symbol: Symbol) -> str:
    return one_line(symbol.qualified, _MAX_NAME_CHARACTERS)


def mark_of(symbol: Symbol, *others: str) -> str:
    """As `outline` marks a definition's row."""
    name = [short_name(symbol)] if symbol.qualified != symbol.name and symbol.kind != "heading" else []
    end = [f"to {symbol.end_line}"] if symbol.end_line > symbol.line else []
    return ", ".join([*name, *end, *others])


def answer_fields(call: Call, path: str, symbol: Symbol, score: float) -> AnswerFields:
    return {
        "path": call.paths.name(path),
        "line": symbol.line,
        "endLine": symbol.end_line,
        "name": symbol.qualified,
        "score": round(score, 3),
    }
