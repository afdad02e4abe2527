"""read."""

import base64
import os
import re
from contextlib import suppress
from typing import cast

from rapidfuzz import fuzz

from ...base.errors import InvalidParams, Reason, Refusal
from ...base.wording import counted
from ...hashline.comments import comment_above
from ...hashline.ranges import Ranges, Span
from ...indexers.symbols.symbol import Symbol
from ...search.cursor import Cursor
from ...search.find.name_index import NameQuery
from ...search.scope.constraints import Constraints
from ...workspace.call import Call
from ...workspace.operations import reading
from ...workspace.operations.notebooks import check_readable
from ...workspace.view.view import Snapshot
from ..results.files import FileReadFields, ImageResult, ReadFailureFields, ReadManyResult, ReadResult, ReadResults
from ..results.search import SymbolFields
from ..services import Services
from ..tools.files import ReadParams
from .folder import list_folder
from .symbols import outline_of, symbol_span

_MAX_PATHS = 50
# A longer definition is not shown whole for one line of it, and nor are overloads that are longer together.
_SHORT_LINES = 150
_LINES_AROUND = 25
# As base64 this is 5 MB, the most that models take.
_MAX_IMAGE_BYTES = 3_750_000
_IMAGE_STARTS = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}
# A hint is not worth a longer wait for the first listing.
_LISTING_SECONDS = 2
_MAX_NEAR, _NEAR_CANDIDATES, _MIN_LIKENESS = 3, 20, 70


def read(services: Services, call: Call, params: ReadParams) -> ReadResults:
    given = [params.path, *(params.paths or ())]
    # A model that sends `paths` may fill `path` in with nothing.
    names = list(dict.fromkeys(name for name in given if name or (name == "" and not params.paths)))
    if not names:
        raise InvalidParams("`path` is required, or `paths`")
    if len(names) > _MAX_PATHS:
        raise Refusal("too_large", f"`paths` has {len(names):,} entries, and the limit is {_MAX_PATHS}.")
    return _read_many(services, call, names, params) if params.paths else _read_one(services, call, names[0], params)


def _read_one(services: Services, call: Call, name: str, params: ReadParams) -> ReadResults:
    path = call.paths.for_reading(name)
    if not os.path.isabs(path) and os.path.isdir(os.path.join(call.workspace.root, path)):
        return list_folder(services, call, path, params)
    snapshot = call.load(path)
    if not snapshot.exists and (near := _near_paths(services, call, path)):
        raise Refusal("not_found", f"{snapshot.name} does not exist. Nearest: {', '.join(near)}.", near=near)
    if snapshot.text is None and (kind := _image_kind(snapshot.data or b"")):
        return _image(snapshot, f"image/{kind}")
    return _read_text(services, call, name, snapshot.raw if params.raw else snapshot, params)


def _read_many(services: Services, call: Call, names: list[str], params: ReadParams) -> ReadManyResult:
    """Each gets an equal share of the room that is left, and one that fails stops no other."""
    texts: list[str] = []
    reads: list[FileReadFields] = []
    failures: list[ReadFailureFields] = []
    for position, name in enumerate(names):
        size, count = (each // (len(names) - position) for each in call.rows.room)
        try:
            with call.rows.limited(size, count):
                result = _read_one(services, call, name, params)
        except Refusal as refusal:
            failures.append({"path": name, "reason": refusal.reason, "message": refusal.message})
            texts.append(f"[{refusal.reason}: {refusal.message}]")
            continue
        texts.append(result["text"] + (" To see it, read it alone." if "image" in result else ""))
        if "tag" in result:
            reads.append(cast(FileReadFields, {key: value for key, value in result.items() if key != "text"}))
    if len(failures) == len(names):
        raise Refusal(cast(Reason, failures[0]["reason"]), "\n".join(each["message"] for each in failures))
    return {"text": "\n".join(texts), "reads": reads, "failures": failures}


def _read_text(services: Services, call: Call, name: str, snapshot: Snapshot, params: ReadParams) -> ReadResult:
    check_readable(snapshot)
    document, count = snapshot.document, len(snapshot.document.lines)
    offset = max(1, count + 1 + params.offset) if params.offset and params.offset < 0 else params.offset
    (start, end), *others = _spans(services, call, name, snapshot, params, offset)
    first = offset or start
    last = min(filter(None, (end, params.limit and first + params.limit - 1)), default=None)
    rows = [reading.show(call, snapshot, first, last, end)]
    for start, end in others:
        rows += call.rows.run(snapshot.path, document, start, end or count)
    services.workspace.syntax.expect_edit(snapshot.path, document)
    return {
        "text": "\n".join(rows),
        "path": snapshot.name,
        "tag": document.tag,
        "lineCount": count,
        "unsaved": snapshot.editor is not None,
    }


def _spans(
    services: Services, call: Call, name: str, snapshot: Snapshot, params: ReadParams, offset: int | None
) -> list[tuple[int, int | None]]:
    """The lines that were asked for. An end of None is the file's."""
    lines, count = call.paths.plain(name).lines, len(snapshot.document.lines)
    if lines and (lines.first < 1 or (lines.last is not None and lines.last < lines.first)):
        raise Refusal("bad_range", f"{name} names no lines: they count from 1, and the first comes first.")
    if params.symbol is not None:
        spans = _symbol_spans(services, call, snapshot, params.symbol, offset or (lines and lines.first), params.limit)
        return [*Ranges(_with_comment(snapshot, span) for span in spans)]
    if lines is None:
        return [(1, None)]
    if lines.last is None:
        is_placed = offset or params.limit or lines.first > count
        return [(lines.first, None) if is_placed else _around(services, call, snapshot, lines.first)]
    if (offset or lines.first) > lines.last:
        raise Refusal("bad_range", f"offset {offset} is past the lines that {name} names.")
    return [(lines.first, min(lines.last, count))]


def _symbol_spans(
    services: Services, call: Call, snapshot: Snapshot, symbol: str, line: int | None, limit: int | None
) -> list[Span]:
    """One definition, or all its overloads if they are short."""
    try:
        # A page may end within the comment, and the next then starts there.
        return [symbol_span(services, call, snapshot, symbol, line and _below_comment(services, snapshot, line))]
    except Refusal as refusal:
        candidates = cast(list[SymbolFields], refusal.data.get("candidates", []))
        spans = [(each["firstLine"], each["endLine"]) for each in candidates]
        is_short = sum(last - first + 1 for first, last in spans) <= min(_SHORT_LINES, limit or _SHORT_LINES)
        names = {each["qualifiedName"] for each in candidates}
        if len(names) != 1 or not is_short:
            raise
        return sorted({*spans, *((each.first_line, each.end_line) for each in _named(services, snapshot, names.pop()))})


def _named(services: Services, snapshot: Snapshot, qualified: str) -> list[Symbol]:
    return [symbol for symbol in outline_of(services, snapshot).symbols if symbol.qualified == qualified]


def _below_comment(services: Services, snapshot: Snapshot, line: int) -> int:
    """The first line of the definition whose comment holds this line, if there is one."""
    first = min(
        (each.first_line for each in outline_of(services, snapshot).symbols if each.first_line >= line), default=line
    )
    return first if comment_above(snapshot.path, snapshot.document.lines, first) <= line else line


def _around(services: Services, call: Call, snapshot: Snapshot, line: int) -> Span:
    """The innermost definition of several lines around it. If that is long, or there is none, its neighbours."""
    count, symbol = len(snapshot.document.lines), None
    with suppress(Refusal):
        holding = (each for each in outline_of(services, snapshot).symbols if each.first_line <= line <= each.end_line)
        symbol = max(
            (each for each in holding if each.first_line < each.end_line), key=lambda each: each.depth, default=None
        )
    if symbol:
        call.note(
            f"Line {line} of {snapshot.name} is in `{symbol.qualified}`, lines {symbol.first_line}-{symbol.end_line}."
        )
        if symbol.end_line - symbol.first_line < _SHORT_LINES:
            return _with_comment(snapshot, (symbol.first_line, symbol.end_line))
    return max(1, line - _LINES_AROUND), min(count, line + _LINES_AROUND)


def _with_comment(snapshot: Snapshot, span: Span) -> Span:
    return comment_above(snapshot.path, snapshot.document.lines, span[0]), span[1]


def _image_kind(data: bytes) -> str | None:
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return "webp"
    return next((kind for start, kind in _IMAGE_STARTS.items() if data.startswith(start)), None)


def _image(snapshot: Snapshot, mime_type: str) -> ImageResult:
    data = snapshot.data or b""
    described = f"{snapshot.name} is an image ({mime_type}, {counted(len(data), 'byte')})"
    if len(data) > _MAX_IMAGE_BYTES:
        raise Refusal("too_large", f"{described}, and the limit is {_MAX_IMAGE_BYTES:,}. Read a smaller copy.")
    image = base64.b64encode(data).decode()
    return {"text": f"{described}.", "path": snapshot.name, "image": {"mimeType": mime_type, "data": image}}


def _likeness(wanted: str, name: str) -> float:
    """Out of 100. `html/__init__.py` and `html/index.ts` also stand for a file `html`."""
    return max(fuzz.ratio(wanted, each) for each in (name, re.sub(r"/(?:__init__|index|mod)(?=\.\w+$)", "", name)))


def _near_paths(services: Services, call: Call, path: str) -> list[str]:
    """The files whose names are like this one's, by how alike their whole paths are."""
    search, found = services.search, set[str]()
    if os.path.isabs(path) or not search.index.loaded.wait(_LISTING_SECONDS):
        return []
    folder, name = os.path.split(path)
    stem = os.path.splitext(name)[0]
    with suppress(Refusal):
        scope = search.scope(call, Constraints(), names_only=True)
        for words in ([f"{os.path.basename(folder)}/{name}"], [name], [stem], [f"{stem}/__init__"], [f"{stem}/index"]):
            query = NameQuery.of([word.strip("/")[-200:] for word in words])
            found.update(
                search.finder.page(scope, call.paths.prefix, query, search.favourites(), Cursor(), _NEAR_CANDIDATES)[0]
            )
    likeness = {each: _likeness(call.paths.name(path), call.paths.name(each)) for each in found}
    near = [each for each in found if likeness[each] >= _MIN_LIKENESS or os.path.basename(each) == name]
    return [call.paths.name(each) for each in sorted(near, key=lambda each: (-likeness[each], each))[:_MAX_NEAR]]
