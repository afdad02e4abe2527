"""Where a project's packages are installed, and what the entries there are called, need and provide."""

import glob
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from ...base.errors import Refusal
from ...base.system.files import read_file
from ...indexers.languages.servers import Packages
from .detection import Launch, file_matches, upwards

_PACKAGE_FOLDERS = {"site-packages", "node_modules"}
_REQUIRED = re.compile(r"(?m)^Requires-Dist: *([\w.-]+)(?!.*\bextra *==)")
_DEPENDENCY_TABLES = "dependencies", "peerDependencies", "optionalDependencies"
_RECORDED_MODULE = re.compile(r"(?m)^(\w+)(?:-stubs)?(?:/|\.py|\.\S*so,)")


def package_folders(launch: Launch, workspace: str, environment: Mapping[str, str]) -> list[str]:
    """Those with a fixed name are given even if they are not there yet."""
    language, root = launch.kind.language, launch.project.root
    system = None if launch.venv or not launch.interpreter else os.path.dirname(os.path.dirname(launch.interpreter))
    values = {"venv": launch.venv, "system": system, "home": system and environment.get("HOME")}
    is_group = any(file_matches(f"{root}/{name}", pattern) for name, pattern in language.groups)
    found: list[str] = []
    for pattern in language.package_folders:
        if placeholder := re.match(r"\{(\w+)\}/(.*)", pattern):
            found += _matching(base, [placeholder[2]]) if (base := values[placeholder[1]]) else ()
            continue
        found += (os.path.join(above, pattern) for above in upwards(workspace, root))
        members = _matching(root, [f"*/{pattern}", f"*/*/{pattern}"]) if is_group else ()
        found += (each for each in members if not each.startswith(f"{root}/{pattern}/"))
    return list(dict.fromkeys(found))


def is_installed(path: str) -> bool:
    """Whether it lies among packages, which not every project has git ignore."""
    return not _PACKAGE_FOLDERS.isdisjoint(path.split("/"))


def places_of_change(folders: Iterable[str], packages: Packages | None) -> list[str]:
    """An install changes at least one of these."""
    return [each for folder in folders for each in (folder, *_matching(folder, packages.marks if packages else ()))]


def entries_in(folder: str) -> set[str]:
    """With those in npm's scopes."""
    entries = (each.removeprefix(f"{folder}/") for each in _matching(folder, ["[!@]*", "@*/*"]))
    return set(entries) - {"__pycache__"}


def affected_modules(packages: Packages, folders: Iterable[str], removed: Iterable[str], since: float) -> set[str]:
    """What imports call the packages that were removed or installed since, and those that need one of them."""
    installed = {
        path: _name(packages, path.removeprefix(f"{folder}/"))
        for folder in folders
        for path in _matching(folder, packages.installed)
        # In a store, such as pnpm's, a link is another package's dependency.
        if not (path.startswith(f"{folder}/.") and os.path.islink(path))
    }
    modules = {_name(packages, entry) for entry in removed}
    modules |= {name for path, name in installed.items() if changed_at(path) >= since}
    if not modules:
        return modules
    needs = {path: set(map(_plain, _requirements(path))) for path in installed}
    affected, latest = set[str](), set(map(_plain, modules))
    while latest:
        affected |= latest
        latest = {_plain(installed[path]) for path, names in needs.items() if names & latest} - affected
    for path, name in installed.items():
        if _plain(name) in affected:
            modules.update([name], _RECORDED_MODULE.findall(_text(f"{path}/RECORD")))
    return (modules | set(_namespaces(folders, modules))) - {"", "__pycache__"}


def changed_at(absolute: str) -> float:
    """A file that is gone left its mark on the nearest folder that is still there."""
    while True:
        try:
            return os.lstat(absolute).st_ctime
        except OSError:
            absolute = os.path.dirname(absolute)


def _namespaces(folders: Iterable[str], modules: set[str]) -> Iterator[str]:
    """Such as `google`, which stays when `google_cloud_storage` goes."""
    for first in {name.partition("_")[0] for name in modules if "_" in name}:
        places = (f"{folder}/{first}" for folder in folders)
        if any(os.path.isdir(place) and not os.path.exists(f"{place}/__init__.py") for place in places):
            yield first


def _matching(folder: str, patterns: Iterable[str]) -> list[str]:
    return [os.path.join(folder, found) for pattern in patterns for found in glob.glob(pattern, root_dir=folder)]


def _name(packages: Packages, entry: str) -> str:
    return found[1] if (found := re.match(packages.name, entry)) else ""


def _plain(name: str) -> str:
    return re.sub(r"[-.]", "_", name.lower())


def _requirements(package: str) -> list[str]:
    if package.endswith("-info"):
        return _REQUIRED.findall(_text(f"{package}/METADATA"))
    with suppress(ValueError, AttributeError, TypeError, RecursionError):
        manifest = json.loads(_text(f"{package}/package.json"))
        return [str(name) for table in _DEPENDENCY_TABLES for name in manifest.get(table, ())]
    return []


def _text(path: str) -> str:
    with suppress(Refusal):
        return file.data.decode("utf-8-sig", "replace") if (file := read_file(path, path)) else ""
    return ""
