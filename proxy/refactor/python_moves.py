"""What moves mean for the names of Python modules. Python's servers follow a move only within one folder."""

import os
from collections.abc import Callable, Mapping

from ...base.file_names import is_within
from ...base.system.files import folders_above
from ...base.wording import printable
from ...hashline.document import Document
from ...hashline.spans import TextSpan
from ..workspace_index import WorkspaceIndex
from .python_imports import import_spans


class PythonMoves:
    """The modules that some moves rename. `will_exist` says whether anything is at a path afterwards."""

    def __init__(self, root: str, moves: Mapping[str, str], will_exist: Callable[[str], bool]) -> None:
        self._root, self._will_exist = root, will_exist
        # By the folder from which they are imported.
        self.renames: dict[str, dict[str, str]] = {}
        # The modules that are now at the top of another folder, which must then be on the import path.
        self.new_tops: dict[str, str] = {}
        for old, new in moves.items():
            is_module = old.endswith((".py", ".pyi")) and new.endswith((".py", ".pyi")) and "__init__.py" not in old
            if is_module or self._is_package(old):
                top = self._top_of(old, self._is_package)
                new_top = self._new_top(old, new, top)
                before, after = _module_name(old, top), _module_name(new, new_top)
                if new_top != top and "." not in after:
                    self.new_tops[after] = new_top
                if all(part.isidentifier() for name in (before, after) for part in name.split(".")):
                    self.renames.setdefault(top, {})[before] = after

    @property
    def reuses_names(self) -> bool:
        return any(new != old and new in names for names in self.renames.values() for old, new in names.items())

    def spans(self, index: WorkspaceIndex, old_path: str, path: str, document: Document) -> list[TextSpan]:
        old_top = self._top_of(old_path, self._is_package)
        renames: dict[str, str] = {}
        # Where a name stands for a module of the file's own tree, it is that one.
        for top, names in sorted(self.renames.items(), key=lambda each: each[0] == old_top):
            renames |= {old: new for old, new in names.items() if top == old_top or self._is_shared(top, old, old_top)}
        packages = _module_name(os.path.dirname(old_path), old_top), self._package_of(old_path, path, old_top)
        text = printable(document.as_code(path)[1].normalised)
        if not any(old != new for old, new in renames.items()) and packages[0] == packages[1]:
            return []
        return index.in_parser(import_spans, document, text, renames, *packages) or []

    def _package_of(self, old_path: str, path: str, old_top: str) -> str:
        return _module_name(os.path.dirname(path), self._new_top(old_path, path, old_top))

    def _is_shared(self, top: str, module: str, other_top: str) -> bool:
        """Whether files of another tree, such as `tests`, mean this module by that name."""
        first = module.partition(".")[0]
        # The nearest module of that name is the one that is meant.
        for folder in reversed(["", *folders_above(f"{other_top}/")]):
            for place in (folder, os.path.join(folder, "src")):
                own = os.path.join(place, first)
                if self._is_package(own) or os.path.isfile(os.path.join(self._root, f"{own}.py")):
                    return place == top
        return self._is_package(os.path.join(top, first))

    def _new_top(self, old: str, new: str, old_top: str) -> str:
        """A folder within a package, or for a loose module, needs no `__init__.py` to be imported."""
        first = os.path.relpath(old, old_top or ".").partition("/")[0]
        package = os.path.join(old_top, first)
        if package != old and is_within(new, package):
            return old_top
        top = self._top_of(new, lambda folder: self._will_exist(os.path.join(folder, "__init__.py")))
        is_loose = top == os.path.dirname(new) and new.endswith(".py") and package == old
        return old_top if is_loose and _is_under(top, old_top) and os.path.basename(top) != "src" else top

    def _is_package(self, folder: str) -> bool:
        return os.path.isfile(os.path.join(self._root, folder, "__init__.py"))

    def _top_of(self, path: str, is_package: Callable[[str], bool]) -> str:
        """The folder above the outermost package around the path."""
        return os.path.dirname(next(filter(is_package, folders_above(path)), path))


def _module_name(path: str, top: str) -> str:
    return path.removeprefix(top).strip("/").removesuffix(".pyi").removesuffix(".py").replace("/", ".")


def _is_under(path: str, folder: str) -> bool:
    return not folder or is_within(path, folder)
