"""What has changed since a baseline although nobody has its earlier text: installed packages, and generated code.

The earlier state is judged with today's version of these, so an error that they brought in would look old.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ...base.wording import listed
from ...hashline.document import Document
from ...workspace.call import Call
from ..built_packages import BUILD_FOLDERS
from ..client.server import Server
from ..workspace_index import WorkspaceIndex
from .baseline import Baseline
from .dependents.dependents import find_dependents

# Past this many users of generated code, any file is taken for one.
_MAX_USERS = 100
_ITEM_END = re.compile(r"[,\n\[\]{}]")
# As in `requests-2.31.0.dist-info`.
_VERSION = re.compile(r"-\d.*")


class Unrecorded:
    """Those of one server's project."""

    def __init__(self, index: WorkspaceIndex, call: Call, server: Server, baseline: Baseline) -> None:
        language, dropped = server.launch.kind.language, list[str]()
        for path, text in baseline.texts.items():
            is_lock = path.endswith(language.locks)
            if text and (is_lock or language.is_settings(path)):
                gone = _items(text) - _items(index.document_if_any(call, path))
                # In a lock file, a package's name is not beside its version.
                dropped += [text.normalised] if gone and is_lock else gone
        words = set(re.findall(r"[@\w.]+", _plain(" ".join(dropped))))
        installed = _installed_since(server, baseline.began) if words else ()
        self._packages = sorted({name for name in installed if _plain(name) in words})
        written = (path for path in server.ignored.changed_since(baseline.began) if path not in baseline.texts)
        self._generated = sorted(path for path in written if BUILD_FOLDERS.isdisjoint(path.split("/")))
        as_if_new = Baseline(dict.fromkeys(self._generated))
        self._users = find_dependents(index, call, server, as_if_new, _MAX_USERS) if self._generated else None

    def doubt_about(self, path: str) -> str | None:
        """Why an error in that file may be new, though the earlier state had it."""
        if self._packages:
            return f"the earlier version of {listed(self._packages)} is no longer installed, so some may be older"
        if self._users and (self._users.doubts or path in self._users.paths):
            return f"git ignores {listed(self._generated)}, whose earlier text is not known, so some may be older"
        return None


def _items(settings: Document | None) -> set[str]:
    """Such as one dependency with its version."""
    return set(map(str.strip, _ITEM_END.split(settings.normalised))) if settings else set()


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")


def _installed_since(server: Server, since: float) -> Iterator[str]:
    for folder in server.package_folders:
        with suppress(OSError), os.scandir(folder) as entries:
            changed = (each for each in entries if each.stat(follow_symlinks=False).st_ctime >= since)
            yield from (_VERSION.sub("", each.name) for each in changed)
