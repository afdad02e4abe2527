"""What has changed since a baseline although no server can be shown how it was: packages, generated code and links.

The earlier state is judged with today's version of these, so an error that they brought in would look old.
"""

import math
import os
import re
from collections.abc import Iterator

from ...base.file_names import is_within
from ...base.wording import listed
from ...indexers.languages.servers import Packages
from ...search.query.regex_syntax import quote
from ...workspace.call import Call
from ..built_packages import BUILD_FOLDERS
from ..client.server import Server
from ..detection.detection import Detection, Launch
from ..detection.packages import affected_modules, is_installed, package_folders
from ..proxy import Proxy
from .baseline import Baseline
from .dependents.dependents import Dependents, find_dependents

# Past this many users of generated code, any file is taken for one.
_MAX_USERS = 100
_MAX_NAMES_AT_ONCE = 200


class Unrecorded:
    """Those of the whole workspace."""

    def __init__(self, proxy: Proxy, call: Call, baseline: Baseline) -> None:
        self._proxy, self._call, self._baseline = proxy, call, baseline
        self._detector = proxy.detector(call.environment)
        self._users: dict[object, tuple[list[str], Dependents]] = {}
        # By launch: why any error in its project may be new.
        self._doubts: dict[object, str] = {}
        # The ignored sources that have been written or removed.
        self.generated: list[str] = []
        # By file: those of them that can reach it, even from another project. The caller fills this.
        self.reached: dict[str, list[str]] = {}
        # The projects in which any error may be new, with their sources.
        self.projects: list[tuple[Detection, list[str]]] = []
        if baseline.began == math.inf:
            return
        changed = proxy.inventory.ignored_changes(self._detector, baseline.began)
        self.generated = [path for path in changed if path not in baseline.texts]
        links = proxy.inventory.changed_links(baseline.began)
        for detection, sources in self._served_projects(with_any=bool(links)):
            launch = detection.launches[0]
            if doubt := self._about_packages(launch, sources) or self._about_links(launch, links):
                self._doubts |= {each.key: doubt for each in detection.launches}
                self.projects.append((detection, sources))

    def doubt_about(self, server: Server, path: str) -> str | None:
        """Why an error in that file may be new, though the earlier state had it."""
        if doubt := self._doubts.get(server.launch.key):
            return doubt
        generated, users = self._generated_for(server)
        if not (users.doubts or path in users.paths):
            # This server's search does not start from the files of other projects.
            generated = [each for each in self.reached.get(path, ()) if not server.owns(each)]
        if generated:
            return f"git ignores {listed(generated)}, whose earlier text is not known, so some may be older"
        return None

    def _generated_for(self, server: Server) -> tuple[list[str], Dependents]:
        if (key := server.launch.key) not in self._users:
            # The server also knows those of nested repositories.
            written = server.ignored.changed_since(self._baseline.began)
            changed = {*self.generated, *(path for path in written if BUILD_FOLDERS.isdisjoint(path.split("/")))}
            generated = sorted(filter(server.documents.is_source, changed - self._baseline.texts.keys()))
            users = Dependents([], [])
            if generated:
                users = find_dependents(
                    self._proxy.index, self._call, server, Baseline.unknown_for(generated), _MAX_USERS
                )
            self._users[key] = generated, users
        return self._users[key]

    def _served_projects(self, *, with_any: bool) -> list[tuple[Detection, list[str]]]:
        """Unless `with_any`, only those whose packages can be followed."""
        languages = (kind.language for kind in self._detector.catalogue.kinds if not kind.language.is_optional)
        endings = tuple({ending for each in languages if with_any or each.packages for ending in each.ids})
        alike: dict[tuple[str, str], list[str]] = {}
        for path in self._proxy.index.listed_under(self._call, ""):
            if path.endswith(endings) and not is_installed(path):
                alike.setdefault((os.path.dirname(path), os.path.splitext(path)[1]), []).append(path)
        projects: dict[object, tuple[Detection, list[str]]] = {}
        for paths in alike.values():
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

    def _about_packages(self, launch: Launch, sources: list[str]) -> str | None:
        if (packages := launch.kind.language.packages) is None:
            return None
        since, folders = (
            self._baseline.began,
            package_folders(launch, self._call.workspace.root, self._call.environment),
        )
        removed = self._proxy.inventory.removed_packages(launch, folders, since)
        if removed is None:
            return "packages have been installed or removed, and the earlier ones are not known, so some may be older"
        modules = affected_modules(packages, folders, removed, since)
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
