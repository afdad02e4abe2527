"""What has changed since a baseline although nobody has its earlier text: installed packages, and generated code.

The earlier state is judged with today's version of these, so an error that they brought in would look old.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from ...base.wording import listed
from ...hashline.document import Document
from ..built_packages import BUILD_FOLDERS
from ..client.server import Server
from .baseline import Baseline
from .dependents.statements import importing_lines, module_of

_ITEM_END = re.compile(r"[,\n\[\]{}]")
# As in `requests-2.31.0.dist-info`.
_VERSION = re.compile(r"-\d.*")


class Unrecorded:
    """Those of one server's project. `current` gives a file's present text."""

    def __init__(self, server: Server, baseline: Baseline, current: Callable[[str], Document | None]) -> None:
        written = (path for path in server.ignored.changed_since(baseline.began) if path not in baseline.texts)
        self._generated = {module_of(path): path for path in written if BUILD_FOLDERS.isdisjoint(path.split("/"))}
        is_settings = server.launch.kind.language.is_settings
        dropped = [
            item
            for path, text in baseline.texts.items()
            if is_settings(path)
            for item in _items(text) - _items(current(path))
        ]
        words = set(re.findall(r"[@\w.]+", _plain(" ".join(dropped))))
        installed = _installed_since(server, baseline.began) if words else ()
        self._packages = sorted({name for name in installed if _plain(name) in words})

    def doubt_about(self, document: Document | None) -> str | None:
        """Why an error in that file may be new, though the earlier state had it."""
        if self._packages:
            return f"the earlier version of {listed(self._packages)} is no longer installed, so some may be older"
        lines = importing_lines(document.lines).values() if document and self._generated else ()
        for word in re.findall(r"[\w-]+", " ".join(lines)):
            if path := self._generated.get(word):
                return f"git ignores {path}, whose earlier text is not known, so some may be older"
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
