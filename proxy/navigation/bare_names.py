"""What a file's bare name means when no such file is in the client's folder, so that no call is spent on finding it."""

import os

from ...base.errors import Refusal
from ...base.system.files import folders_above
from ...base.wording import first_rows, listed
from ...workspace.call import Call
from ..workspace_index import WorkspaceIndex

_CHOICES_CHARACTERS = 1500


def whole_name(index: WorkspaceIndex, call: Call, name: str) -> str:
    """That of the only file below the client's folder with this name.

    Failing that, it may be a folder's name, or a file's without its suffix. Any other name comes back as it is.
    """
    if "/" in name or _is_there(call, name):
        return name
    alike = _paths_holding(index, call, name)
    paths = [path for path in alike if os.path.basename(path) == name]
    if not paths:
        folders = {each for path in alike for each in folders_above(path) if os.path.basename(each) == name}
        paths = [path for path in alike if os.path.splitext(os.path.basename(path))[0] == name]
        paths += sorted(each for each in folders if each.startswith(call.paths.prefix))
    names = list(map(call.paths.name, paths))
    if len(names) > 1:
        rows = [f"{name} may mean {len(names)} paths. Nothing was changed. Give one:"]
        rows += first_rows(names, _CHOICES_CHARACTERS, "path")
        raise Refusal("ambiguous", "\n".join(rows))
    return names[0] if names else name


def whole_target(call: Call, given: str, source: str, target: str) -> str:
    """The target for the `source` that was found for the name `given`."""
    if source == given:
        return target
    target, suffix = _with_folder(call, source, target), os.path.basename(source).removeprefix(given)
    if not (target.endswith((suffix, "/")) or os.path.isdir(call.paths.absolute(target))):
        problem = f"The source is {source}, so the target may be {target}{suffix} or {target}/"
        raise Refusal("ambiguous", f"{problem}. Nothing was changed. Give both paths.")
    return target


def check_new_module(index: WorkspaceIndex, call: Call, given: str, target: str) -> None:
    """Definitions must not go to a new `target` if the bare name `given` may mean a module that exists."""
    if "/" in given or _is_there(call, target):
        return
    if names := [call.paths.name(each) for each in _paths_holding(index, call, given) if each.endswith(f"/{given}")]:
        problem = f"{given} may mean {listed(names)}, or the new file ./{target}"
        raise Refusal("ambiguous", f"{problem}. Nothing was changed. Give one of these as the target.")


def _paths_holding(index: WorkspaceIndex, call: Call, name: str) -> list[str]:
    listing = index.listed_under(call, call.paths.prefix.removesuffix("/"))
    return [
        path for path in listing if name in path and index.is_listed(path) and not call.paths.access.hidden_by(path)
    ]


def _with_folder(call: Call, source: str, target: str) -> str:
    """The target may start from the source's folder, or from the client's."""
    folder = os.path.dirname(source)
    if not folder or target.startswith(("/", "./", "../", "~/")) or target in (".", ".."):
        return target
    beside, first = os.path.join(folder, target), target.partition("/")[0]
    readings = {target: first, beside: os.path.join(folder, first)}
    existing = [whole for whole, start in readings.items() if os.path.isdir(call.paths.absolute(start))]
    if len(existing) == 1:
        return existing[0]
    # If the client's folder has the target, this very move may have been made there already.
    if not existing and first == target and os.path.splitext(target)[1] and not _is_there(call, target):
        return beside
    problem = f"The source is {source}, so the target may be {beside} or ./{target}"
    raise Refusal("ambiguous", f"{problem}. Nothing was changed. Give both paths.")


def _is_there(call: Call, name: str) -> bool:
    """On disk, or only in an editor."""
    return (
        os.path.lexists(call.paths.absolute(call.paths.plain(name).name))
        or call.load(call.paths.for_reading(name)).exists
    )
