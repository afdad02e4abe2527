"""The places in a server's answer, in any of LSP's shapes."""

from typing import Any, NamedTuple, cast

from ..client.server import Server


class Location(NamedTuple):
    """`line` counts from 1, and `column` is the server's own. `path` is the URI if `is_file` is false."""

    path: str
    line: int
    column: int
    is_file: bool = True


def location_at(server: Server, uri: str, span: Any) -> Location:
    path, start = server.path_of(uri), span["start"]
    return Location(path or uri, max(0, int(start["line"])) + 1, int(start["character"]), path is not None)


def locations_in(server: Server, answer: Any) -> list[Location]:
    items: list[Any] = cast(list[Any], answer) if isinstance(answer, list) else [] if answer is None else [answer]
    with server.reading("locations"):
        return [
            location_at(server, item["targetUri"], item["targetSelectionRange"])
            if "targetUri" in item
            else location_at(server, item["uri"], item["range"])
            for item in items
        ]
