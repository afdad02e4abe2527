"""A folder's entries, for read."""

import os
from collections import Counter
from contextlib import suppress

from ...base.errors import Refusal
from ...base.file_names import escaped
from ...base.wording import counted
from ...search.scope.constraints import Constraints
from ...search.scope.skipped import Skipped
from ...workspace.call import Call
from ..results.files import EntryFields, FolderResult
from ..services import Services
from ..tools.files import ReadParams

_ENTRIES = 200
# The lines of a larger file are not counted.
_MAX_COUNTED_BYTES = 2**20


def list_folder(services: Services, call: Call, path: str, params: ReadParams) -> FolderResult:
    """What search covers there, folders first."""
    prefix, name = os.path.join(path, ""), call.paths.name(path) or "."
    scope = services.search.scope(call, Constraints(named=(prefix,)), names_only=True)
    inside = {each for table, live, _ in scope.parts for each in table.chosen(live & table.under(prefix))}
    counts = Counter("".join(each.removeprefix(prefix).partition("/")[:2]) for each in inside)
    names = sorted(counts, key=lambda each: (not each.endswith("/"), each))
    offset = params.offset or 1
    first = max(0, len(names) + offset) if offset < 0 else offset - 1
    if first and first >= len(names):
        raise Refusal("bad_range", f"{name} has {len(names):,} entries, so offset {offset} is past its end.")
    page = names[first : first + min(params.limit or _ENTRIES, call.max_rows)]
    entries = [_entry(call, prefix, each, counts[each]) for each in page]
    rows = [f"{name}/ holds {counted(len(inside), 'file')}, ignored ones aside."]
    rows += (f"{each['name']}  {_size(each)}".rstrip() for each in entries)
    if (following := first + len(page)) < len(names):
        rows.append(
            f"[Showing entries {first + 1}-{following} of {len(names)}. Use offset={following + 1} to continue.]"
        )
    if gaps := Skipped({each: why for each, why in scope.closed.items() if each.startswith(prefix)}).sentence(
        call.paths
    ):
        call.note(gaps)
    return {"text": "\n".join(rows), "path": name, "entries": entries, "fileCount": len(inside)}


def _entry(call: Call, prefix: str, name: str, files: int) -> EntryFields:
    entry: EntryFields = {"name": escaped(name)}
    if name.endswith("/"):
        entry["files"] = files
        return entry
    absolute = os.path.join(call.workspace.root, prefix + name)
    with suppress(OSError):
        if not os.path.islink(absolute):
            entry["bytes"] = os.path.getsize(absolute)
    with suppress(Refusal):
        if entry.get("bytes", 0) <= _MAX_COUNTED_BYTES and (text := call.load(prefix + name).text):
            entry["lines"] = len(text.lines)
    return entry


def _size(entry: EntryFields) -> str:
    sizes = {"file": entry.get("files"), "line": entry.get("lines"), "byte": entry.get("bytes")}
    return next((counted(size, noun) for noun, size in sizes.items() if size is not None), "")
