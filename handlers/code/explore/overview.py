"""The reply to no query: a folder's parts, each with the rows of its most used definitions."""

from collections.abc import Collection

from ....base.wording import counted
from ....search.explore.explorer import Covered
from ....search.explore.overview import MapPart, Overview, Popularity, overview_of
from ....workspace.call import Call
from ...results.explore import AnswerFields, ExploreModeFields
from .page import ExplorePage, PageSection, answer_fields, mark_of

# About what a signature costs, with its file's header.
_SIGNATURE_CHARACTERS = 110
_PARTS_SHARE = 0.35


def lay_out_map(
    call: Call, page: ExplorePage, covered: Covered, popularity: Popularity, touched: Collection[str], limit: int | None
) -> ExploreModeFields:
    wanted = limit or max(page.room // _SIGNATURE_CHARACTERS, 1)
    overview = overview_of(covered.reader, popularity, touched, wanted)
    parts = overview.parts
    files, lines = sum(each.files for each in parts), sum(each.lines for each in parts)
    page.say(f"{_size(files, lines)}. By folder, with the definitions that other files use most:")
    sections = _place_parts(call, page, covered, overview)
    results: list[AnswerFields] = []
    for position, (file, symbol, counted_users) in overview.signatures:
        # The counts take in every file, and so would tell what those use that may not be read.
        users = 0 if call.paths.access.hides_any else counted_users
        section = sections.get((position, file.id))
        usage = [f"used in about {counted(users, 'file')}"] if users > 1 else []
        if section and page.add(section, symbol.line, mark_of(symbol, *usage)):
            results.append(answer_fields(call, file.path, symbol, users))
    return {
        "mode": "map",
        "results": sorted(results, key=lambda each: -each["score"]),
        "parts": [{"path": _folder_name(call, each), "files": each.files, "lines": each.lines} for each in parts],
    }


def _place_parts(
    call: Call, page: ExplorePage, covered: Covered, overview: Overview
) -> dict[tuple[int, int], PageSection]:
    """A line for each part, while those take a fair share, and below it a place for each of its files."""
    parts, sections = overview.parts, dict[tuple[int, int], PageSection]()
    with_signatures = {position for position, _ in overview.signatures}
    order = sorted(range(len(parts)), key=lambda at: (not parts[at].is_touched, at not in with_signatures))
    keep_free = page.room * (1 - _PARTS_SHARE) if with_signatures else 100
    for count, position in enumerate(order):
        part = parts[position]
        rest = " (the rest)" if part.is_rest else ""
        row = f"{_folder_name(call, part)}{rest}: {_size(part.files, part.lines)}"
        if (page.room < keep_free and count) or not page.say(row):
            left = [parts[each] for each in order[count:]]
            size = _size(sum(each.files for each in left), sum(each.lines for each in left))
            page.say(f"[{counted(len(left), 'other folder')}: {size}. `constraints` maps one folder.]")
            break
        for own, (file, *_) in overview.signatures:
            if own == position and (own, file.id) not in sections:
                sections[own, file.id] = page.section(covered.load(file))
    return sections


def _folder_name(call: Call, part: MapPart) -> str:
    return f"{call.paths.name(part.folder.rstrip('/')) or '.'}/"


def _size(files: int, lines: int) -> str:
    return f"{counted(files, 'file')}, {counted(lines, 'line')}"
