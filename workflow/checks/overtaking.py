"""Whether what a check reads besides the content has changed: packages, generated code, and code outside."""

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from ...indexers.languages.servers import Language
from ...proxy.detection.detection import Detector, Launch
from ...proxy.detection.leads import Leads
from ...proxy.detection.packages import affected_modules, changed_at, changed_packages, changes_below, package_folders
from ...proxy.diagnostics.unrecorded.inventory import Inventory
from ...proxy.diagnostics.unrecorded.output_folders import OutputFolders
from ...proxy.diagnostics.unrecorded.unrecorded import alike, leads_of
from ...proxy.proxy import Proxy
from ...search.query.regex_syntax import quote
from ...workspace.call import Call
from .listing import unignored


class Indexed(NamedTuple):
    """What tells which builds and linked packages a project reads. Where it is lacking, all of them count."""

    proxy: Proxy
    call: Call


class Overtaking:
    """One look at a folder, for what has changed since a moment. It needs no server."""

    def __init__(self, root: str, detector: Detector, inventory: Inventory, indexed: Indexed | None, since: float):
        self._root, self._detector, self._inventory, self._indexed = root, detector, inventory, indexed
        self._since = since
        self._walked: set[str] = set()

    def cause(self, recorded: Container[str], counts: Callable[[float], bool]) -> str | None:
        """Generated code is one only if it is not `recorded`, and was written at a time that `counts`."""
        generated, outputs = self._inventory.ignored_changes(self._detector, self._since)
        for path in generated:
            if path not in recorded and counts(changed_at(f"{self._root}/{path}")):
                return path
        indexed = self._indexed
        folders = indexed and OutputFolders(indexed.proxy.index, indexed.call, self._since, outputs)
        for launch, sources in self._projects():
            if indexed and folders:
                leads = leads_of(indexed.proxy, indexed.call, launch, sources)
                built = ((each.folder, each.time) for each in folders.changed_for(launch, sources, leads))
            else:
                leads = Leads(launch, self._root, self._detector.environment, sources, self._inventory.links(launch))
                built = self._all_built(launch.kind.language, outputs)
            places = (place for place, time in built if counts(time))
            if cause := self._package(launch) or self._outside(launch, leads, counts) or next(places, None):
                return cause
        return None

    def _projects(self) -> Iterator[tuple[Launch, list[str]]]:
        indexed = self._indexed
        files = indexed.proxy.index.listed_under(indexed.call, "") if indexed else unignored(self._root)
        kinds = (kind for kind in self._detector.catalogue.every_kind if not kind.language.is_optional)
        languages = {kind.language.name: kind.language for kind in kinds}.values()
        groups = alike(files, tuple(ending for language in languages for ending in language.ids))
        for language in languages:
            projects: dict[object, tuple[Launch, list[str]]] = {}
            for paths in (each for each in groups if each[0].endswith(tuple(language.ids))):
                launch = self._detector.setting_of(paths[0], language)
                projects.setdefault(launch.key, (launch, []))[1].extend(paths)
            yield from projects.values()

    def _package(self, launch: Launch) -> str | None:
        if not (language := launch.kind.language).packages:
            return None
        folders = package_folders(launch, self._root, self._detector.environment)
        waiting = set(folders) - self._walked
        self._walked |= waiting
        is_removed = self._inventory.removed_packages(launch, folders, self._since) != set()
        is_changed = is_removed or any(changed_packages(language, folder, self._since) for folder in waiting)
        return "a package" if is_changed else None

    def _outside(self, launch: Launch, leads: Leads, counts: Callable[[float], bool]) -> str | None:
        """An interpreter that many projects share may have editable installs of any of them."""
        packages, changed = launch.kind.language.packages, leads.changes(self._since)
        for place, name in dict.fromkeys((each.place, each.package) for each in changed if counts(each.time)):
            if not (name and packages and self._indexed):
                return place
            folders = package_folders(launch, self._root, self._detector.environment)
            names = "|".join(map(quote, sorted(affected_modules(packages, folders, (), [name]))))
            proxy, call = self._indexed
            if proxy.index.files_matching(call, packages.importing.replace("NAMES", names)).paths:
                return place
        return None

    def _all_built(self, language: Language, outputs: list[str]) -> Iterator[tuple[str, float]]:
        """In a hidden folder only sources count, since most are caches."""
        for folder in outputs:
            top, is_hidden = f"{self._root}/{folder}", "/." in f"/{folder}"
            for path, time in [("", changed_at(top)), *changes_below(top, language, self._since)]:
                if time >= self._since and (not is_hidden or path.endswith(tuple(language.ids))):
                    yield folder, time
