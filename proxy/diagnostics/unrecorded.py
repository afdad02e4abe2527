"""What has changed since a baseline although no server can be shown how it was: packages, generated code and links.

The earlier state is judged with today's version of these, so an error that they brought in would look old.
"""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator

from ...base.file_names import is_within
from ...base.wording import listed
from ...indexers.languages.servers import Packages
from ...search.query.regex_syntax import quote
from ...workspace.call import Call
from ..built_packages import BUILD_FOLDERS
from ..client.server import Server
from ..detection.detection import Detection, Launch
from ..detection.packages import affected_modules, changed_at, changed_packages, is_installed, package_folders
from ..proxy import Proxy
from .baseline import Baseline
from .dependents.dependents import Dependents, find_dependents
from .output_folders import OutputFolders, Rebuilt

# Past this many users of generated code, any file is taken for one.
_MAX_USERS = 100
_MAX_NAMES_AT_ONCE = 200


def has_unrecorded_changes(proxy: Proxy, call: Call, since: float, counts: Callable[[float], bool]) -> bool:
    """Whether a package has changed since then, or generated code at a time that `counts`. It needs no server."""
    detector, root = proxy.detector(call.environment), call.workspace.root
    generated, folders = proxy.inventory.ignored_changes(detector, since)
    # The journal has the earlier text of these.
    recorded = call.workspace.journal.first_changes_after(since) if generated else {}
    if any(counts(changed_at(f"{root}/{path}")) for path in generated if path not in recorded):
        return True
    outputs, walked = OutputFolders(proxy.index, call, since, folders), set[str]()
    for language in detector.catalogue.packaged_languages:
        projects: dict[object, tuple[Launch, list[str]]] = {}
        for paths in _alike(proxy, call, tuple(language.ids)):
            launch = detector.setting_of(paths[0], language)
            projects.setdefault(launch.key, (launch, []))[1].extend(paths)
        for launch, sources in projects.values():
            folders = package_folders(launch, root, call.environment)
            if (
                proxy.inventory.removed_packages(launch, folders, since) != set()
                or any(changed_packages(language, folder, since) for folder in set(folders) - walked)
                or any(counts(each.time) for each in outputs.changed_for(launch, sources))
            ):
                return True
            walked.update(folders)
    return False


def restart_if_behind(proxy: Proxy, call: Call, launches: list[Launch]) -> None:
    """Those of these servers whose packages or folders of output have changed since they started."""
    for server in (each for each in proxy.pool.servers if each.launch in launches and not each.launch.kind.is_second):
        language, since = server.launch.kind.language, server.documents.started_ns / 1e9
        if language.packages and any(changed_packages(language, each, since) for each in server.package_folders):
            server.documents.needs_restart = True
        # The server is told of the sources in the others.
        elif hidden := proxy.inventory.hidden_outputs():
            sources = list(filter(server.owns, proxy.index.listed_under(call, "")))
            if OutputFolders(proxy.index, call, since, hidden).changed_for(server.launch, sources):
                server.documents.needs_restart = True


def _alike(proxy: Proxy, call: Call, endings: tuple[str, ...]) -> Iterable[list[str]]:
    """The workspace's own sources with these endings, by folder and extension."""
    alike: dict[tuple[str, str], list[str]] = {}
    for path in proxy.index.listed_under(call, ""):
        if path.endswith(endings) and not is_installed(path):
            alike.setdefault((os.path.dirname(path), os.path.splitext(path)[1]), []).append(path)
    return alike.values()


class Unrecorded:
    """Those of the whole workspace."""

    def __init__(self, proxy: Proxy, call: Call, baseline: Baseline) -> None:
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
        if baseline.began == math.inf:
            return
        changed, outputs = proxy.inventory.ignored_changes(self._detector, baseline.began)
        folders = OutputFolders(proxy.index, call, baseline.began, outputs)
        self._changed_packages: dict[tuple[str, str], dict[str, float]] = {}
        self.generated = [path for path in changed if path not in baseline.texts]
        links = proxy.inventory.changed_links(baseline.began)
        for detection, sources in self._served_projects(with_any=bool(links or outputs)):
            launch = detection.launches[0]
            rebuilt = folders.changed_for(launch, sources)
            self._restart_if_older(launch, (each.time for each in rebuilt))
            doubt = self._about_packages(launch, sources) or self._about_links(launch, links)
            if doubt or rebuilt:
                self._doubts |= {each.key: doubt for each in detection.launches}
                self._rebuilt |= {each.key: rebuilt for each in detection.launches}
                self.projects.append((detection, sources))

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

    def _served_projects(self, *, with_any: bool) -> list[tuple[Detection, list[str]]]:
        """Unless `with_any`, only those whose packages can be followed."""
        languages = (kind.language for kind in self._detector.catalogue.kinds if not kind.language.is_optional)
        endings = tuple({ending for each in languages if with_any or each.packages for ending in each.ids})
        projects: dict[object, tuple[Detection, list[str]]] = {}
        for paths in _alike(self._proxy, self._call, endings):
            detection = self._detector.detect(paths[0])
            if detection.launches and not detection.launches[0].kind.checks_files_alone:
                projects.setdefault(detection.launches[0].key, (detection, []))[1].extend(paths)
        return list(projects.values())

    def _about_links(self, launch: Launch, links: list[str]) -> str | None:
        """One with no extension may have led to a folder."""
        inside = (path for path in links if is_within(f"{self._call.workspace.root}/{path}", launch.project.root))
        read = (path for path in inside if path.endswith(launch.kind.language.endings) or not os.path.splitext(path)[1])
        names = listed(map(self._call.paths.name, read))
        return f"the link {names} does not lead where it did, so some may be older" if names else None

    def _restart_if_older(self, launch: Launch, times: Iterable[float]) -> None:
        """Nothing watches these files, so a server may still go by what it read before."""
        latest = max(times, default=0)
        for server in self._proxy.pool.servers:
            is_same = server.launch.project == launch.project and server.launch.kind.language == launch.kind.language
            if is_same and server.documents.started_ns <= latest * 1e9:
                server.documents.needs_restart = True

    def _about_packages(self, launch: Launch, sources: list[str]) -> str | None:
        if (packages := launch.kind.language.packages) is None:
            return None
        language, since = launch.kind.language, self._baseline.began
        folders = package_folders(launch, self._call.workspace.root, self._call.environment)
        changed: list[tuple[str, float]] = []
        for folder in folders:
            if (key := (language.name, folder)) not in self._changed_packages:
                self._changed_packages[key] = changed_packages(language, folder, since)
            changed += self._changed_packages[key].items()
        self._restart_if_older(launch, (moment for _, moment in changed))
        removed = self._proxy.inventory.removed_packages(launch, folders, since)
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
