"""What has changed since a baseline although no server can be shown how it was: packages, generated code and the like.

The earlier state is judged with today's version of these, so an error that they brought in would look old.
"""

import math
import os
import re
from collections.abc import Iterable, Iterator

from ....base.wording import listed
from ....indexers.languages.servers import Language, Packages
from ....search.query.regex_syntax import quote
from ....workspace.call import Call
from ...built_packages import BUILD_FOLDERS
from ...client.links import Links
from ...client.server import Server
from ...detection.detection import Detection, Launch
from ...detection.leads import Leads, OutsideChange
from ...detection.listing import changed_at
from ...detection.packages import (
    affected_modules,
    changed_packages,
    package_folders,
    places_of_change,
)
from ...proxy import Proxy
from ..baseline import Baseline, tag_if_any
from ..dependents.dependents import Dependents, find_dependents
from ..dependents.projects import Projects
from .inventory import links_read_by
from .output_folders import OutputFolders, Rebuilt
from .surroundings import Surroundings, alike

# Past this many users of generated code, any file is taken for one.
_MAX_USERS = 100
_MAX_NAMES_AT_ONCE = 200


def restart_if_behind(proxy: Proxy, call: Call, launches: list[Launch]) -> None:
    """Those of these servers that read something unwatched which has changed since they started."""
    if running := [each for each in proxy.pool.servers if each.launch in launches]:
        began = min(each.documents.started_ns for each in running) / 1e9
        Unrecorded(proxy, call, Baseline(began=began), running[0].launch.kind.language)


class Unrecorded:
    """Those of the whole workspace, or of one `language`. To find them restarts the servers that they overtook."""

    def __init__(self, proxy: Proxy, call: Call, baseline: Baseline, language: Language | None = None) -> None:
        self._proxy, self._call, self._baseline = proxy, call, baseline
        self._detector = proxy.detector(call.environment)
        self._users: dict[object, Dependents] = {}
        # By launch: why any error in its project may be new, and what it reads that git ignores and has changed.
        self._doubts: dict[object, str | None] = {}
        self._generated: dict[object, list[str]] = {}
        self._rebuilt: dict[object, list[Rebuilt]] = {}
        # The ignored sources that have been written or removed.
        self.generated: list[str] = []
        # By file: those of them that can reach it, even from another project. The caller fills this.
        self.reached: dict[str, list[str]] = {}
        # The projects in which any file may have broken, with their sources.
        self.projects: list[tuple[Detection, list[str]]] = []
        # What projects read and is not examined. The same where that may hide errors in the workspace.
        self.unexamined: list[str] = []
        self.obscuring: list[str] = []
        # By launch: the time of the latest change that its server has not been told of.
        self._latest: dict[object, float] = {}
        if baseline.began == math.inf:
            return
        ignored = proxy.inventory.ignored_changes(self._detector, baseline.began)
        folders = OutputFolders(proxy.index, call, self._detector.catalogue, baseline.began, ignored.outputs)
        self._changed_packages: dict[tuple[str, str], dict[str, float]] = {}
        self.generated = [path for path in ignored.sources if path not in baseline.texts]
        links, turned = proxy.inventory.links(baseline.began)
        surroundings = Surroundings(proxy, call, links)
        served = self._served_projects(language)
        for detection, sources in served:
            launch = detection.launches[0]
            leads = surroundings.leads_of(launch, sources)
            rebuilt, outside = folders.changed_for(launch, sources, leads), leads.changes(baseline.began)
            self._restart_if_older(launch, (each.time for each in (*rebuilt, *outside)))
            self._restart_if_older(launch, [call.began] if leads.leaves_server_behind else ())
            doubt = self._about_packages(launch, sources, outside)
            self._note_outside(launch, leads, outside if doubt else [each for each in outside if not each.package])
            doubt = doubt or self._about_places(launch, leads, outside) or self._about_links(launch, sorted(turned))
            if doubt or rebuilt:
                self._doubts |= {each.key: doubt for each in detection.launches}
                self._rebuilt |= {each.key: rebuilt for each in detection.launches}
                self.projects.append((detection, sources))
        self._pass_on(served)

    def knows_more_than(self, earlier: "Unrecorded") -> bool:
        return (self._doubts, self.unexamined, self.obscuring) != (
            earlier._doubts,
            earlier.unexamined,
            earlier.obscuring,
        )

    def doubt_about(self, server: Server, path: str) -> str | None:
        """Why an error in that file may be new, though the earlier state had it."""
        if doubt := self._doubts.get(server.launch.key):
            return doubt
        generated, users = self._generated_for(server)
        if not (users.doubts or path in users.paths):
            # This server's search does not start from the files of other projects.
            generated = [each for each in self.reached.get(path, ()) if not server.owns(each)]
        rebuilt = (each.folder for each in self._rebuilt.get(server.launch.key, ()) if self._sees(server, path, each))
        if names := listed(generated or rebuilt):
            return f"git ignores {names}, whose earlier text is not known, so some may be older"
        return None

    def _sees(self, server: Server, path: str, rebuilt: Rebuilt) -> bool:
        if rebuilt.importers is None or path in rebuilt.importers or path in rebuilt.entries:
            return True
        users = self._users_of(server, rebuilt.importers)
        return bool(users.doubts) or path in users.paths

    def _users_of(self, server: Server, paths: list[str]) -> Dependents:
        if (key := (server.launch.key, *paths)) not in self._users:
            unknown = Baseline.unknown_for(paths)
            self._users[key] = find_dependents(self._proxy.index, self._call, server, unknown, _MAX_USERS)
        return self._users[key]

    def _generated_for(self, server: Server) -> tuple[list[str], Dependents]:
        if (key := server.launch.key) not in self._generated:
            # The server also knows those of nested repositories.
            written = server.ignored.changed_since(self._baseline.began)
            changed = {*self.generated, *(path for path in written if BUILD_FOLDERS.isdisjoint(path.split("/")))}
            self._generated[key] = sorted(filter(server.documents.is_source, changed - self._baseline.texts.keys()))
        generated = self._generated[key]
        return generated, self._users_of(server, generated) if generated else Dependents([], [])

    def _pass_on(self, served: list[tuple[Detection, list[str]]]) -> None:
        """A project that imports another's sources also reads what those build on."""
        root = self._call.workspace.root
        for origin, paths in list(self.projects):
            first, language = origin.launches[0], origin.launches[0].kind.language
            others = [
                each for each in served if each[0] is not origin and each[0].launches[0].kind.language == language
            ]
            # Each project finds for itself who reaches a build through its package's entry.
            is_read = self._doubts[first.key] or any(each.importers != [] for each in self._rebuilt[first.key])
            if not (others and is_read):
                continue
            projects = Projects(self._proxy.index, self._call, language, Links(root))
            importing, name = projects.importing(paths), self._call.paths.name(projects.owner(paths[0])) or "."
            for detection, sources in (each for each in others if projects.owner(each[1][0]) in importing):
                self._restart_if_older(launch := detection.launches[0], [self._latest.get(first.key, 0)])
                if launch.key not in self._doubts:
                    self.projects.append((detection, sources))
                doubt = f"what the project in {name} builds on has changed, so some may be older"
                self._doubts |= {each.key: self._doubts.get(each.key) or doubt for each in detection.launches}

    def _note_outside(self, launch: Launch, leads: Leads, changes: list[OutsideChange]) -> None:
        if leads.unfollowed:
            self.unexamined.append(
                f"changes outside the workspace, in {listed(sorted(leads.unfollowed))}, are not counted"
            )
        if places := listed(sorted({each.place for each in changes})):
            # A compiler does not go on to what depends on code with errors.
            told = self.obscuring if launch.kind.compiler else self.unexamined
            told.append(f"{places} has changed outside the workspace, where errors are not looked for")

    def _about_places(self, launch: Launch, leads: Leads, outside: list[OutsideChange]) -> str | None:
        """No copy of the earlier state is made for settings that are not known as such by their name."""
        paths = (path for path in self._baseline.texts if f"{self._call.workspace.root}/{path}" in leads.bases)
        bases = [path for path in paths if not launch.kind.language.is_settings(path) and self._differs(path)]
        self._restart_if_older(launch, (changed_at(f"{self._call.workspace.root}/{path}") for path in bases))
        names = listed(
            [*map(self._call.paths.name, bases), *sorted({each.place for each in outside if not each.package})]
        )
        return f"{names} has changed, and cannot be judged as it was, so some may be older" if names else None

    def _differs(self, path: str) -> bool:
        return tag_if_any(self._baseline.texts[path]) != tag_if_any(self._proxy.index.document_if_any(self._call, path))

    def _served_projects(self, only: Language | None) -> list[tuple[Detection, list[str]]]:
        languages = (kind.language for kind in self._detector.catalogue.kinds if not kind.language.is_optional)
        endings = tuple({ending for each in languages if only in (None, each) for ending in each.ids})
        projects: dict[object, tuple[Detection, list[str]]] = {}
        for paths in alike(self._proxy.index.listed_under(self._call, ""), endings):
            detection = self._detector.detect(paths[0])
            if detection.launches and not detection.launches[0].kind.checks_files_alone:
                projects.setdefault(detection.launches[0].key, (detection, []))[1].extend(paths)
        return list(projects.values())

    def _about_links(self, launch: Launch, links: list[str]) -> str | None:
        names = listed(map(self._call.paths.name, links_read_by(launch, self._call.workspace.root, links)))
        return f"the link {names} does not lead where it did, so some may be older" if names else None

    def _restart_if_older(self, launch: Launch, times: Iterable[float]) -> None:
        """Nothing watches these files, so a server may still go by what it read before."""
        latest = self._latest[launch.key] = max([*times, self._latest.get(launch.key, 0)])
        for server in self._proxy.pool.servers:
            is_same = server.launch.project == launch.project and server.launch.kind.language == launch.kind.language
            if is_same and server.documents.started_ns <= latest * 1e9:
                server.documents.needs_restart = True

    def _about_packages(self, launch: Launch, sources: list[str], outside: list[OutsideChange]) -> str | None:
        if (packages := launch.kind.language.packages) is None:
            return None
        language, since = launch.kind.language, self._baseline.began
        folders = package_folders(launch, self._call.workspace.root, self._call.environment)
        changed = [(each.package, each.time) for each in outside if each.package]
        for folder in folders:
            if (key := (language.name, folder)) not in self._changed_packages:
                self._changed_packages[key] = changed_packages(language, folder, since)
            changed += self._changed_packages[key].items()
        self._restart_if_older(launch, (moment for _, moment in changed))
        removed = self._proxy.inventory.removed_packages(launch, folders, since)
        if removed != set():
            self._restart_if_older(launch, map(changed_at, filter(os.path.exists, places_of_change(folders, packages))))
        if removed is None:
            return "packages have been installed or removed, and the earlier ones are not known, so some may be older"
        modules = affected_modules(packages, folders, removed, dict(changed))
        used = {name for name in modules if packages.unimported and re.fullmatch(packages.unimported, name)}
        if used := used or set(self._imported_then(launch, packages, sorted(modules), set(sources))):
            return f"a change of packages bears on {listed(sorted(used))}, so some may be older"
        return None

    def _imported_then(self, launch: Launch, packages: Packages, names: list[str], sources: set[str]) -> Iterator[str]:
        """Some of those that the project used at the baseline. The others cannot change how that is judged."""
        index, language, baseline = self._proxy.index, launch.kind.language, self._baseline
        known = {path: text for path, text in baseline.texts.items() if path not in baseline.unknown}

        def is_read(path: str) -> bool:
            is_settings = language.is_settings(path) and os.path.basename(path) != language.manifest
            return path in sources or is_settings or (path in known and os.path.splitext(path)[1] in language.ids)

        for start in range(0, len(names), _MAX_NAMES_AT_ONCE):
            pattern = packages.importing.replace("NAMES", "|".join(map(quote, names[start:][:_MAX_NAMES_AT_ONCE])))
            matching = index.files_matching(self._call, pattern).paths
            for path in filter(is_read, dict.fromkeys([*matching, *known])):
                text = known[path] if path in known else index.document_if_any(self._call, path)
                if text and (found := re.findall(pattern, text.normalised, re.MULTILINE)):
                    yield from found
                    return
