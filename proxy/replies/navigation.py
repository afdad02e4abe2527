"""Locations, hovers and call hierarchies, in any of LSP's shapes."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

from ...workspace.view.positions import Position
from .fields import each, each_or_none, field, is_uri, mapping, one_or_each, optional, peek, position, string, uri

# The path behind a URI, or None for what is not a file.
PathOf = Callable[[str], str | None]


class Location(NamedTuple):
    """A place in a server's answer. `line` counts from 1, and `column` is in the server's own units."""

    # The URI, if `is_file` is false.
    path: str
    line: int
    column: int
    is_file: bool = True


class HierarchyCall(NamedTuple):
    """A caller with the places of its calls, or a called function with the place of its definition."""

    name: str
    locations: tuple[Location, ...]


def parse_locations(path_of: PathOf, result: object) -> tuple[Location, ...]:
    # By URI, for those that have been checked. An answer may hold many thousands of places in few files.
    paths: dict[str, str] = {}

    def parse(item: Any) -> Location:
        try:
            start = item["range"]["start"]
            path, line, column = paths[item["uri"]], start["line"], start["character"]
        except (KeyError, TypeError):
            location = _location(path_of, item)
            if location.is_file and "targetUri" not in item:
                paths[item["uri"]] = location.path
            return location
        if type(line) is int and type(column) is int and line >= 0 and "targetUri" not in item:
            # This is quicker than the generated constructor.
            return tuple.__new__(Location, (path, line + 1, column, True))  # pyright: ignore[reportUnknownMemberType]
        return _location(path_of, item)

    return () if result is None else one_or_each(result, parse)


def parse_hover(result: object) -> str:
    if not result:
        return ""
    return "\n\n".join(field(result, "contents", lambda contents: one_or_each(contents, _marked_text))).strip()


def parse_calls(path_of: PathOf, result: object) -> tuple[HierarchyCall, ...]:
    return each_or_none(partial(_call, path_of))(result)


def linked_uris(result: object) -> list[str]:
    """Those of the locations in an answer of any kind."""
    items = cast(list[object], result) if isinstance(result, list) else [result]
    found = (peek(item, "uri") or peek(item, "targetUri") for item in items)
    return cast(list[str], list(filter(is_uri, found)))


def _location(path_of: PathOf, item: object) -> Location:
    if "targetUri" in mapping(item):
        return _at(path_of, field(item, "targetUri", uri), field(item, "targetSelectionRange", _start))
    return _at(path_of, field(item, "uri", uri), field(item, "range", _start))


def _start(span: object) -> Position:
    return field(span, "start", position)


def _at(path_of: PathOf, file: str, start: Position) -> Location:
    path = path_of(file)
    return Location(path or file, max(0, start.line) + 1, start.character, path is not None)


def _marked_text(part: object) -> str:
    return part if isinstance(part, str) else field(part, "value", string)


def _call(path_of: PathOf, call: object) -> HierarchyCall:
    side = "from" if mapping(call).get("from") else "to"
    name, file = field(call, side, lambda other: (field(other, "name", string), field(other, "uri", uri)))
    starts = optional(call, "fromRanges", each(_start)) if side == "from" else None
    if not starts:
        starts = [field(call, side, lambda other: field(other, "selectionRange", _start))]
    return HierarchyCall(name, tuple(_at(path_of, file, start) for start in starts))
