"""`pillion gc`."""

import argparse
import json
import os
from pathlib import Path

from ....base.file_names import escaped
from ....base.system.locks import is_locked
from ....workspace.state.abandoned import Abandoned, abandoned_state
from ...client.link import Unavailable
from ..asking import agrees
from ..calling import add_json, print_text

_MOVED = "If one was only moved or unmounted, answer no, and run `pillion status` in it: its state then follows it."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="Remove only these, of those that it lists.")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--yes", action="store_true", help="Remove without asking.")
    choice.add_argument("--dry-run", action="store_true", help="List, and remove nothing.")
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    found = abandoned_state()
    if unknown := set(arguments.ids) - {each.folder.name for each in found}:
        raise Unavailable(f"No abandoned state has the id {', '.join(sorted(unknown))}. `pillion gc` lists the ids.")
    found = [each for each in found if each.folder.name in arguments.ids or not arguments.ids]
    reasons = {each: _why_kept(each, is_named=bool(arguments.ids)) for each in found}
    chosen = [each for each in found if not reasons[each]]
    entries = [_entry(each, reasons[each]) for each in found]
    listing = "\n".join(_described(each, reasons[each]) for each in found) or "Every state folder has its workspace."
    if not arguments.json:
        print_text(listing)
    wants_removal = bool(chosen) and not arguments.dry_run
    is_agreed = wants_removal and (arguments.yes or agrees(f"{_MOVED}\nRemove their history?", "Nothing was removed"))
    removed = chosen if is_agreed else []
    for each in removed:
        each.remove()
    text = f"Removed {len(removed)} of {len(found)}." if removed else "Nothing was removed."
    result = {"text": f"{listing}\n{text}", "folders": entries, "removed": [each.folder.name for each in removed]}
    print_text(json.dumps(result) if arguments.json else text)
    return int(wants_removal and not is_agreed)


def _why_kept(state: Abandoned, *, is_named: bool) -> str | None:
    if state.folder.has_daemon() or any(is_locked(str(lock)) for lock in Path(state.folder.path).glob("jobs/*/lock")):
        return "it is in use"
    if not (state.is_gone or is_named):
        where = f"it is the host {state.host}'s" if state.host else "the first release did not record its workspace"
        return f"{where}. To remove it all the same, name its id"
    return None if state.removable else "only work is left in it"


def _entry(state: Abandoned, why_kept: str | None) -> dict[str, object]:
    return {
        "id": state.folder.name,
        "root": state.root and escaped(state.root),
        "host": state.host,
        "bytes": _size(state),
        "kept": why_kept,
        "work": list(map(escaped, state.work)),
    }


def _described(state: Abandoned, why_kept: str | None) -> str:
    lines = [f"{state.folder.name}  {_size(state) / 1e6:6.1f} MB  {escaped(state.root or '(unknown workspace)')}"]
    if why_kept:
        lines.append(f"  Kept: {why_kept}.")
    lines += (f"  May be the only copy of some work, so it stays: {escaped(path)}" for path in state.work)
    return "\n".join(lines)


def _size(state: Abandoned) -> int:
    files = (file for path in state.removable for file in (path, *path.rglob("*")))
    return sum(os.lstat(file).st_size for file in files)
