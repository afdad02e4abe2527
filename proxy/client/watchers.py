"""The files whose changes a server has asked to hear of, beyond those that its language's table names."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...base.patterns.ignore_files import IgnoreFile
from ...base.uris import path_from_uri
from ..replies.messages import FileWatcher

_BRACES = re.compile(r"\{([^{}]*)\}")
_WILD_PART = re.compile(r"[^/]*[*?\[].*")
_MAX_ALTERNATIVES = 256
_MAX_REGISTRATIONS = 4096


class _Rule(NamedTuple):
    """One watcher, ready to match."""

    # Absolute, with a slash at its end.
    folder: str
    globs: IgnoreFile
    events: int


class Watchers:
    """One server's registrations. They change on the thread that reads the server, and any thread may ask."""

    def __init__(self, project_root: str) -> None:
        self._project_root = project_root
        # Called with the file or folder that each new watcher is confined to.
        self.on_place: Callable[[str], None] | None = None
        self._rules: dict[str, list[_Rule]] = {}

    def register(self, name: str, watchers: Sequence[FileWatcher]) -> None:
        if len(self._rules) < _MAX_REGISTRATIONS:
            self._rules = {**self._rules, name: [rule for each in watchers if (rule := self._rule(each))]}

    def unregister(self, name: str) -> None:
        self._rules = {each: rules for each, rules in self._rules.items() if each != name}

    def wants(self, absolute: str, event: int) -> bool:
        """`event` is LSP's type of change."""
        return any(
            rule.events & (1 << event - 1)
            and absolute.startswith(rule.folder)
            and rule.globs.ignores(os.fsencode(absolute.removeprefix(rule.folder)))
            for rules in self._rules.values()
            for rule in rules
        )

    def _rule(self, watcher: FileWatcher) -> _Rule | None:
        folder = "/" if watcher.glob.startswith(("/", "**")) else self._project_root
        if watcher.base and not (folder := path_from_uri(watcher.base)):
            return None
        globs = [f"/{each.lstrip('/')}" for each in islice(_expanded(watcher.glob), _MAX_ALTERNATIVES)]
        for place in {os.path.normpath(f"{folder}/{_WILD_PART.sub('', each)}") for each in globs}:
            # A glob with no folder is about the project.
            if self.on_place and place.strip("/") and "\0" not in place:
                self.on_place(f"/{place.lstrip('/')}")
        text = "\n".join(globs).encode(errors="replace")
        return _Rule(os.path.join(folder, ""), IgnoreFile(text, ignore_case=False), watcher.events)


def _expanded(glob: str) -> Iterator[str]:
    """LSP's globs are git's, with braces."""
    waiting = [glob]
    while waiting:
        glob = waiting.pop()
        if found := _BRACES.search(glob):
            waiting += (glob[: found.start()] + each + glob[found.end() :] for each in found[1].split(","))
        else:
            yield glob
