"""Whether what a check reads besides the content has changed: packages, ignored files, and code outside."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from ...indexers.languages.servers import Language
from ...proxy.client.ignored_sources import MAX_ENTRIES, NOT_OURS
from ...proxy.detection.detection import Detector, Launch
from ...proxy.detection.leads import Leads
from ...proxy.detection.listing import Listing, changed_at
from ...proxy.detection.packages import affected_modules, changed_packages, code_below, package_folders
from ...proxy.diagnostics.unrecorded.inventory import IgnoredChanges, Inventory, is_by_product, links_read_by
from ...proxy.diagnostics.unrecorded.output_folders import OutputFolders
from ...proxy.diagnostics.unrecorded.surroundings import Surroundings, alike
from ...proxy.proxy import Proxy
from ...search.query.regex_syntax import quote
from ...workspace.call import Call
from .listing import unignored

_Project = tuple[Launch, list[str], Leads]


class Overtaking:
    """One look at a folder, for what has changed since a moment. It needs no server.

    `indexed` tells which builds and linked packages a project reads. Where it is lacking, all of them count.
    """

    def __init__(
        self, root: str, detector: Detector, inventory: Inventory, indexed: tuple[Proxy, Call] | None, since: float
    ) -> None:
        self._root, self._detector, self._inventory, self._indexed = root, detector, inventory, indexed
        self._since = since

    def cause(self, excused: Callable[[str], bool], counts: Callable[[float], bool]) -> str | None:
        """A package, or else a path that is not `excused` and has changed at a time that `counts`."""
        with ThreadPoolExecutor(1) as thread:
            # That is mostly git's work.
            listing = thread.submit(self._inventory.ignored_changes, self._detector, self._since)
            links, turned = self._inventory.links(self._since)
            projects = list(self._projects(links))
            if self._has_package_changed([launch for launch, _, _ in projects]):
                return "a package"
            ignored = listing.result()
        for path, time in (*self._ignored(ignored), *turned.items(), *self._built(projects, ignored.outputs)):
            if not excused(path) and counts(time):
                return path
        return next(filter(None, (self._outside(launch, leads, counts) for launch, _, leads in projects)), None)

    def _projects(self, links: list[str]) -> Iterator[_Project]:
        surroundings = self._indexed and Surroundings(*self._indexed, links)
        files = surroundings.index.listed_under(surroundings.call, "") if surroundings else unignored(self._root)
        kinds = (kind for kind in self._detector.catalogue.every_kind if not kind.language.is_optional)
        languages = {kind.language.name: kind.language for kind in kinds}.values()
        groups = alike(files, tuple(ending for language in languages for ending in language.ids))
        for language in languages:
            projects, endings = dict[object, list[str]](), tuple(language.ids)
            for paths in (each for each in groups if each[0].endswith(endings)):
                projects.setdefault(self._detector.project_of(paths[0], language), []).extend(paths)
            for sources in projects.values():
                launch = self._detector.setting_of(sources[0], language)
                if surroundings:
                    leads = surroundings.leads_of(launch, sources)
                else:
                    leads = Leads(launch, self._root, self._detector.environment, sources)
                    leads.follow_links(links_read_by(launch, self._root, links))
                yield launch, sources, leads

    def _has_package_changed(self, launches: list[Launch]) -> bool:
        walked: set[str] = set()
        for launch in (each for each in launches if each.kind.language.packages):
            folders = package_folders(launch, self._root, self._detector.environment)
            if self._inventory.removed_packages(launch, folders, self._since) != set():
                return True
            if any(changed_packages(launch.kind.language, folder, self._since) for folder in set(folders) - walked):
                return True
            walked.update(folders)
        return False

    def _ignored(self, ignored: IgnoredChanges) -> Iterator[tuple[str, float]]:
        yield from ((path, changed_at(f"{self._root}/{path}")) for path in (*ignored.sources, *ignored.others))
        for folder in ignored.other_folders:
            changes = Listing(f"{self._root}/{folder}", ("",), frozenset(NOT_OURS), MAX_ENTRIES).changes(self._since)
            yield from ((f"{folder}/{path}", time) for path, time in changes if path and not is_by_product(path))

    def _built(self, projects: list[_Project], outputs: list[str]) -> Iterator[tuple[str, float]]:
        indexed = self._indexed
        folders = indexed and OutputFolders(
            indexed[0].index, indexed[1], self._detector.catalogue, self._since, outputs
        )
        for launch, sources, leads in projects:
            if folders:
                yield from ((each.folder, each.time) for each in folders.changed_for(launch, sources, leads))
            else:
                yield from self._all_built(launch.kind.language, outputs)

    def _all_built(self, language: Language, outputs: list[str]) -> Iterator[tuple[str, float]]:
        """In a hidden folder only sources count, since most are caches."""
        for folder in outputs:
            for path, time in code_below(f"{self._root}/{folder}", language).changes(self._since):
                if "/." not in f"/{folder}" or path.endswith(tuple(language.ids)):
                    yield folder, time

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
