"""Where a project's packages are installed, and what the entries there are called, need and provide."""

import glob
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from ...base.errors import Refusal
from ...base.system.files import read_file
from ...indexers.languages.servers import Language, Packages
from .detection import Launch, file_matches, upwards
from .listing import Listing

PACKAGE_FOLDERS = frozenset({"site-packages", "node_modules"})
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
        found += filter(os.path.isdir, (os.path.join(above, pattern) for above in upwards("/", workspace)))
        members = _matching(root, [f"*/{pattern}", f"*/*/{pattern}"]) if is_group else ()
        found += (each for each in members if not each.startswith(f"{root}/{pattern}/"))
    return list(dict.fromkeys(found))


def path_file_lines(language: Language, folders: Iterable[str]) -> Iterator[str]:
    """Among them are the folders that editable installs have put on the import path."""
    for folder in folders:
        for file in _matching(folder, language.path_files[:1] if language.path_files else ()):
            with suppress(Refusal):
                if found := read_file(file, file):
                    yield from map(str.strip, os.fsdecode(found.data).splitlines())


def is_installed(path: str) -> bool:
    """Whether it lies among packages, which not every project has git ignore."""
    return not PACKAGE_FOLDERS.isdisjoint(path.split("/"))


def places_of_change(folders: Iterable[str], packages: Packages | None) -> list[str]:
    """An install changes at least one of these."""
    return [each for folder in folders for each in (folder, *_matching(folder, packages.marks if packages else ()))]


def entries_in(folder: str) -> set[str]:
    """With those in npm's scopes."""
    entries = (each.removeprefix(f"{folder}/") for each in _matching(folder, ["[!@]*", "@*/*"]))
    return set(entries) - {"__pycache__"}


def changed_packages(language: Language, folder: str, since: float) -> dict[str, float]:
    """By name, when each was last installed or edited, if that is since then."""
    assert language.packages
    changes = {path: time for path, time in code_below(folder, language).changes(since) if path}
    if cached := [path for path in changes if os.path.isdir(f"{folder}/{path}/__pycache__")]:
        # To run a package is to make that folder in it, so only the list of its files tells whether one has gone.
        records = "\n".join(map(text_of, _matching(folder, ["*.dist-info/RECORD"])))
        for path in cached:
            files = re.findall(rf"(?m)^({re.escape(path)}/[^/,]+),", records)
            if files and all(os.path.exists(f"{folder}/{each}") for each in files):
                del changes[path]
    own = (path for path in changes if not _is_dependency_link(folder, path))
    found = {_name(language.packages, path): changes[path] for path in sorted(own, key=changes.__getitem__)}
    return {name: time for name, time in found.items() if name}


def code_below(top: str, language: Language) -> Listing:
    return Listing(top, (*language.endings, ".pth"))


def affected_modules(
    packages: Packages, folders: Collection[str], removed: Iterable[str], changed: Iterable[str]
) -> set[str]:
    """What imports call the packages of these entries and names, and those that need one of them."""
    modules = {*changed, *(_name(packages, entry) for entry in removed)}
    if not modules:
        return modules
    installed = {
        path: _name(packages, path.removeprefix(f"{folder}/"))
        for folder in folders
        for path in _matching(folder, packages.installed)
        if not _is_dependency_link(folder, path.removeprefix(f"{folder}/"))
    }
    records = (path for path in installed if path.endswith("-info"))
    provided = {path: set(_RECORDED_MODULE.findall(text_of(f"{path}/RECORD"))) - {"__pycache__"} for path in records}
    modules |= {installed[path] for path, names in provided.items() if names & modules}
    needs = {path: set(map(_plain, _requirements(packages, path))) for path in installed}
    affected, latest = set[str](), set(map(_plain, modules))
    while latest:
        affected |= latest
        latest = {_plain(installed[path]) for path, names in needs.items() if names & latest} - affected
    for path, name in installed.items():
        if _plain(name) in affected:
            modules.update([name], provided.get(path, ()))
    return (modules | set(_namespaces(folders, modules))) - {"", "__pycache__"}


def _is_dependency_link(folder: str, entry: str) -> bool:
    """In a store, such as pnpm's, a link is another package's dependency."""
    return entry.startswith(".") and os.path.islink(f"{folder}/{entry}")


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


def _requirements(packages: Packages, package: str) -> list[str]:
    if not packages.has_manifests:
        files = [package, *(f"{folder}/{name}" for folder, _, names in os.walk(package) for name in names)]
        importing = re.compile(packages.importing.replace("NAMES", r"[\w.+-]+"))
        return [name for file in filter(os.path.isfile, files) for name in importing.findall(text_of(file))]
    if package.endswith("-info"):
        return _REQUIRED.findall(text_of(f"{package}/METADATA"))
    with suppress(ValueError, AttributeError, TypeError, RecursionError):
        manifest = json.loads(text_of(f"{package}/package.json"))
        return [str(name) for table in _DEPENDENCY_TABLES for name in manifest.get(table, ())]
    return []


def text_of(path: str) -> str:
    with suppress(Refusal):
        return file.data.decode("utf-8-sig", "replace") if (file := read_file(path, path)) else ""
    return ""
