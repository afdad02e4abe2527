"""What moves mean for the import paths of Go packages. gopls follows no move."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...base.file_names import is_within
from ...base.system.files import folders_above
from ...hashline.spans import TextSpan

_MODULE = re.compile(r'^[ \t]*module[ \t]+"?([^\s"]+)', re.MULTILINE)
# Imports come before any other declaration, so up to the first of those every string is one.
_TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|["`]([^"`\n]*)["`]|\b(func|type|var|const)\b""", re.DOTALL)


class _Module(NamedTuple):
    """A `go.mod`: its folder, and the import path of that."""

    folder: str
    name: str

    def import_path(self, folder: str) -> str:
        return f"{self.name}/{folder.removeprefix(self.folder).lstrip('/')}"


class GoMoves:
    """The folders that move within their module. A package keeps its name, which its files declare."""

    def __init__(self, root: str, moves: Mapping[str, str]) -> None:
        self._root = root
        self._modules: dict[str, _Module | None] = {}
        self._folders = {
            old: (new, module)
            for old, new in moves.items()
            if os.path.isdir(os.path.join(root, old)) and (module := self._module_of(f"{old}/"))
            if module.folder != old and module == self._module_of(f"{new}/")
        }

    def follows(self, path: str) -> bool:
        """Whether this is a Go file whose move needs nothing more."""
        return path.endswith(".go") and any(is_within(path, old) for old in self._folders)

    def spans(self, old_path: str, text: str) -> Iterator[TextSpan]:
        """Another module may well import a released version, so its files are left."""
        for found in _TOKEN.finditer(text):
            if found[2]:
                return
            for old, (new, module) in self._folders.items():
                prefix = module.import_path(old)
                if found[1] and is_within(found[1], prefix):
                    imported = f"{old}{found[1].removeprefix(prefix)}/"
                    if self._module_of(old_path) == self._module_of(imported) == module:
                        yield TextSpan(found.start(1), found.start(1) + len(prefix), module.import_path(new))

    def _module_of(self, path: str) -> _Module | None:
        return next(filter(None, map(self._module_in, reversed(["", *folders_above(path)]))), None)

    def _module_in(self, folder: str) -> _Module | None:
        if folder not in self._modules:
            self._modules[folder] = None
            with suppress(OSError):
                if found := _MODULE.search(Path(self._root, folder, "go.mod").read_text("utf-8", "replace")):
                    self._modules[folder] = _Module(folder, found[1])
        return self._modules[folder]
