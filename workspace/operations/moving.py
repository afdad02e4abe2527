"""Moving a file, or a folder with all that it holds."""

import os
from collections.abc import Iterator, Sequence

from ...base.errors import Refusal
from ...base.file_names import is_within
from ...base.system.files import LINK_MODE, folders_above
from ...base.vcs.roots import REPOSITORY_MARKERS
from ..call import Call
from ..commit.change import Change
from ..commit.pending import Pending
from ..view.view import Snapshot

# Every file of a commit is in memory, and in the journal twice.
_MAX_BYTES = 100 * 2**20
_MAX_FILES = 20_000
# Python walks folders by recursion.
_MAX_DEPTH = 200


def plan_moves(call: Call, pending: Pending, sources: Sequence[str], target: str) -> list[tuple[str, str]]:
    """As `mv`, a target that is a folder takes the sources in. Returns each one's old path and its new."""
    olds = list(dict.fromkeys(_source(call, name) for name in sources))
    if len(olds) > 1:
        _check_several(call, olds, target)
    elif target.endswith("/") and not sources[0].endswith("/"):
        _check_one_meaning(call, olds[0], call.paths.for_changing(target))
    places: list[tuple[str, str]] = []
    count = size = 0
    for old in olds:
        paths = _files_at(call, pending, old)
        if (count := count + len(paths)) > _MAX_FILES:
            raise _too_large(call, old)
        new = _destination(call, old, target, is_folder=paths != [old], is_alone=len(olds) == 1)
        size = _plan_files(call, pending, paths, old, new, size)
        places.append((old, new))
    return places


def _source(call: Call, name: str) -> str:
    if os.path.islink(call.paths.absolute(name.rstrip("/") or name)):
        raise Refusal("blocked", f"{name} is a symlink. Nothing was changed. Name its target, or move it in a shell.")
    return call.paths.for_changing(name)


def _check_one_meaning(call: Call, old: str, new: str) -> None:
    """A file moves into `new/`, but `mv` would give a folder that name."""
    root, name, own = call.workspace.root, call.paths.name, os.path.basename(old)
    is_new = not os.path.lexists(os.path.join(root, new))
    if is_new and os.path.isdir(os.path.join(root, old)) and os.path.basename(new) != own:
        problem = f"{name(old)} may become {name(new)} or {name(new)}/{own}"
        raise Refusal("ambiguous", f"{problem}. Nothing was changed. Give one of these as the target.")


def _check_several(call: Call, olds: Sequence[str], target: str) -> None:
    """A target that was left out must not make a folder of the last source's name."""
    place, name = os.path.join(call.workspace.root, call.paths.for_changing(target)), call.paths.name
    if not os.path.isdir(place) and (os.path.lexists(place) or not target.endswith("/")):
        advice = "Several sources move into a folder. End a new folder's name with `/`."
        raise Refusal("conflict", f"{target} is not a folder. Nothing was changed. {advice}")
    by_name: dict[str, str] = {}
    for old in olds:
        if (other := by_name.setdefault(os.path.basename(old), old)) != old:
            raise Refusal("overlap", f"{name(other)} and {name(old)} would get the same path. Nothing was changed.")
    for old in olds:
        if outer := next((each for each in folders_above(old) if by_name.get(os.path.basename(each)) == each), None):
            raise Refusal("overlap", f"{name(old)} is in {name(outer)}, which moves too. Nothing was changed.")


def _plan_files(call: Call, pending: Pending, paths: Sequence[str], old: str, new: str, size: int) -> int:
    """`size` is the bytes that have been planned so far. Returns it with those of these files."""
    for done, path in enumerate(paths, 1):
        call.check_cancelled()
        snapshot = pending.load_entry(path)
        if not snapshot.exists:
            _ = snapshot.document
        if (size := size + len(snapshot.data or b"")) > _MAX_BYTES:
            raise _too_large(call, old)
        moved_to = new + path.removeprefix(old)
        call.paths.changeable(os.path.join(call.workspace.root, moved_to), call.paths.name(moved_to))
        pending.add([Change(snapshot, snapshot.text or snapshot.data, moved_to=moved_to)])
        if _is_broken_by(snapshot, old, new):
            pending.warnings.append(f"{call.paths.name(moved_to)} is a relative symlink, and now leads elsewhere")
        call.progress("Reading", done, len(paths))
    if paths != [old]:
        pending.moved_folders[old] = new
    return size


def _destination(call: Call, old: str, target: str, *, is_folder: bool, is_alone: bool) -> str:
    root, name = call.workspace.root, call.paths.name
    new = call.paths.for_changing(target)
    takes_in = os.path.isdir(os.path.join(root, new)) or (target.endswith(("/", "/.")) and not is_folder)
    if not is_alone or (new != old and takes_in):
        new = os.path.join(new, os.path.basename(old))
    if new == old:
        raise Refusal("no_op", f"{name(old) or '.'} is there already. Nothing was changed.")
    if is_within(new, old):
        raise Refusal("conflict", f"{name(old)} cannot move into itself, as {name(new)}. Nothing was changed.")
    if is_folder and os.path.lexists(os.path.join(root, new)):
        raise Refusal("conflict", f"{name(new)} already exists, and a move never overwrites. Nothing was changed.")
    return new


def _files_at(call: Call, pending: Pending, path: str) -> list[str]:
    """Ignored, unsaved and planned ones too."""
    root = call.workspace.root
    if not path:
        raise Refusal("conflict", "The workspace's root cannot move into itself. Nothing was changed.")
    others = [*pending.texts, *(each.path for each in call.workspace.view.unsaved())]
    found = {each for each in others if each.startswith(f"{path}/")}
    if not found and not os.path.isdir(os.path.join(root, path)):
        return [path]
    for each in _walk(call, path) if os.path.isdir(os.path.join(root, path)) else ():
        found.add(each)
        if len(found) > _MAX_FILES:
            raise _too_large(call, path)
    gone = {each for each in pending.texts.keys() & found if not pending.load_entry(each).exists}
    if found <= gone:
        raise Refusal("not_found", f"{call.paths.name(path)} holds no file to move. Nothing was changed.")
    return sorted(found - gone)


def _walk(call: Call, folder: str) -> Iterator[str]:
    name = call.paths.name(folder)
    if folder.count("/") >= _MAX_DEPTH:
        raise Refusal(
            "too_large", f"{name} is over {_MAX_DEPTH} folders deep. Nothing was changed. Move it in a shell."
        )
    try:
        with os.scandir(os.path.join(call.workspace.root, folder)) as listing:
            entries = list(listing)
    except OSError as error:
        raise Refusal("io", f"Cannot read {name}: {error.strerror}. Nothing was changed.") from None
    for entry in entries:
        if entry.name in REPOSITORY_MARKERS:
            raise Refusal("blocked", f"{name} is a repository of its own. Nothing was changed. Move it with `git mv`.")
        path = f"{folder}/{entry.name}"
        yield from _walk(call, path) if entry.is_dir(follow_symlinks=False) else [path]


def _is_broken_by(snapshot: Snapshot, old: str, new: str) -> bool:
    if not snapshot.disk or snapshot.disk.mode != LINK_MODE or snapshot.disk.data.startswith(b"/"):
        return False
    folder, link = os.path.dirname(snapshot.path), os.fsdecode(snapshot.disk.data)
    before, after = (os.path.normpath(os.path.join(each, link)) for each in (folder, new + folder.removeprefix(old)))
    return after != (new + before.removeprefix(old) if is_within(before, old) else before)


def _too_large(call: Call, path: str) -> Refusal:
    limits = f"{_MAX_FILES:,} files or {_MAX_BYTES >> 20} MiB"
    message = (
        f"With {call.paths.name(path)} the move has over {limits}, ignored files included, which is too much to undo."
    )
    return Refusal("too_large", f"{message} Nothing was changed. Move it in a shell.")
