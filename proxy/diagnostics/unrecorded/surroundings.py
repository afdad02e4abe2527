"""The workspace's projects, and all that leads from each of them to code outside."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import count

from ....workspace.call import Call
from ...detection.detection import Launch
from ...detection.leads import Leads
from ...detection.packages import is_installed
from ...detection.spelled_paths import climbing_pattern, in_source
from ...proxy import Proxy
from .inventory import links_read_by


class Surroundings:
    """Finds the leads of projects, for one request. `links` are the workspace's."""

    def __init__(self, proxy: Proxy, call: Call, links: list[str]) -> None:
        self.index, self.call = proxy.index, call
        self._watched, self._links = proxy.watched, links

    def leads_of(self, launch: Launch, sources: list[str]) -> Leads:
        root = self.call.workspace.root
        leads = Leads(launch, root, self.call.environment, sources)
        leads.follow_links(links_read_by(launch, root, self._links))
        for path in sorted(self._climbing.intersection(sources)):
            if text := self.index.document_if_any(self.call, path):
                leads.follow_spelled(os.path.dirname(f"{root}/{path}"), in_source(text.normalised, path.count("/")))
        leads.follow_watched(self._watched.places(launch))
        return leads

    @cached_property
    def _climbing(self) -> set[str]:
        """The files with a quoted path that leaves the workspace, which takes one more `../` than their depth."""
        found: set[str] = set()
        for depth in count():
            paths = self.index.files_matching(self.call, climbing_pattern(depth)).paths
            found.update(path for path in paths if path.count("/") == depth)
            if not any(path.count("/") > depth for path in paths):
                break
        return found


def alike(files: Iterable[str], endings: tuple[str, ...]) -> list[list[str]]:
    """The workspace's own sources with these endings, by folder and extension."""
    groups = defaultdict[tuple[str, str], list[str]](list)
    for path in files:
        folder, _, name = path.rpartition("/")
        groups[folder, name[name.rfind(".") :]].append(path)
    return [paths for paths in groups.values() if paths[0].endswith(endings) and not is_installed(paths[0])]
