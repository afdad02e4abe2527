"""What moves mean for the names of Python modules. Python's servers follow a move only within one folder."""

import os
from collections.abc import Callable, Mapping
from keyword import iskeyword
from pathlib import Path

from ....base.file_names import is_within
from ....base.system.files import folders_above
from ....base.wording import printable
from ....hashline.document import Document
from ....hashline.spans import TextSpan
from ....workspace.call import Call
from ...workspace_index import WorkspaceIndex
from .imports import import_spans, shadows


class PythonMoves:
    """The modules that some moves rename. `will_exist` says whether anything is at a path afterwards."""

    def __init__(
        self, index: WorkspaceIndex, call: Call, moves: Mapping[str, str], will_exist: Callable[[str], bool]
    ) -> None:
        self._index, self._call, self._root, self._will_exist = index, call, call.workspace.root, will_exist
        # By the folder from which they are imported.
        self.renames: dict[str, dict[str, str]] = {}
        # The same from the folders further up, whose own folders need no `__init__.py` to be packages.
        self.longer_renames: dict[str, dict[str, str]] = {}
        # The modules that are now at the top of another folder, which must then be on the import path.
        self.new_tops: dict[str, str] = {}
        self._shadowed: set[str] = set()
        for old, new in moves.items():
            if _is_module_move(old, new) or self._is_package(old):
                self.add(old, new)
            elif next(Path(self._root, old).rglob("*.py"), None):
                self._add_longer(old, new, os.path.dirname(old), is_shadowed=False)

    def add(self, old: str, new: str) -> None:
        top = self.top_of(old)
        new_top = self._new_top(old, new, top)
        before, after = _module_name(old, top), _module_name(new, new_top)
        if new_top != top and "." not in after:
            self.new_tops[after] = new_top
        if _is_name(before) and _is_name(after):
            self.renames.setdefault(top, {})[before] = after
        if is_shadowed := "." in before and self._is_shadowed(old, before):
            self._shadowed.add(before)
        self._add_longer(old, new, top, is_shadowed=is_shadowed)

    def _add_longer(self, old: str, new: str, top: str, *, is_shadowed: bool) -> None:
        for folder in ["", *folders_above(top)] if top else ():
            before, after = _module_name(old, folder), _module_name(new, folder)
            if _is_under(new, folder) and _is_name(before) and _is_name(after):
                self.longer_renames.setdefault(folder, {})[before] = after
                self._shadowed.update([before] if is_shadowed else ())

    def _is_shadowed(self, old: str, module: str) -> bool:
        paths = os.path.join(os.path.dirname(old), "__init__.py"), old, os.path.join(old, "__init__.py")
        package, *own = (self._index.document_if_any(self._call, path) for path in paths)
        if package is None:
            return False
        text = "".join(printable(each.normalised) for each in own if each)
        return bool(self._index.in_parser(shadows, package, printable(package.normalised), text, module))

    @property
    def reuses_names(self) -> bool:
        trees = *self.renames.values(), *self.longer_renames.values()
        return any(new != old and new in names for names in trees for old, new in names.items())

    def renames_in(self, old_path: str) -> dict[str, str]:
        """Under the names by which that file would import the modules. The usual name comes last."""
        old_top = self.top_of(old_path)
        renames = {
            old: new
            for folder, names in self.longer_renames.items()
            for old, new in names.items()
            if _is_under(old_path, folder) and self._nearest_top(old, old_top) is None
        }
        # Where a name stands for a module of the file's own tree, it is that one.
        for top, names in sorted(self.renames.items(), key=lambda each: each[0] == old_top):
            renames |= {old: new for old, new in names.items() if top == old_top or self._is_shared(top, old, old_top)}
        return renames

    def package_of(self, path: str) -> str:
        return _module_name(os.path.dirname(path), self.top_of(path))

    def top_of(self, path: str) -> str:
        return self._top_of(path, self._is_package)

    def spans(self, old_path: str, path: str, document: Document) -> list[TextSpan]:
        renames, new_top = self.renames_in(old_path), self._new_top(old_path, path, self.top_of(old_path))
        packages = self.package_of(old_path), _module_name(os.path.dirname(path), new_top)
        text = printable(document.as_code(path)[1].normalised)
        if not any(old != new for old, new in renames.items()) and packages[0] == packages[1]:
            return []
        return self._index.in_parser(import_spans, document, text, renames, self._shadowed, *packages) or []

    def _is_shared(self, top: str, module: str, other_top: str) -> bool:
        """Whether files of another tree, such as `tests`, mean this module by that name."""
        nearest = self._nearest_top(module, other_top)
        return self._is_package(os.path.join(top, module.partition(".")[0])) if nearest is None else nearest == top

    def _nearest_top(self, module: str, top: str) -> str | None:
        """The nearest folder that has a package or a file with the first name of the module."""
        for folder in reversed(["", *folders_above(f"{top}/")]):
            for place in (folder, os.path.join(folder, "src")):
                own = os.path.join(place, module.partition(".")[0])
                if self._is_package(own) or os.path.isfile(os.path.join(self._root, f"{own}.py")):
                    return place
        return None

    def _new_top(self, old: str, new: str, old_top: str) -> str:
        """A folder within a package, or one that a module is put into, needs no `__init__.py` to be imported."""
        first = os.path.relpath(old, old_top or ".").partition("/")[0]
        package = os.path.join(old_top, first)
        if package != old and is_within(new, package):
            return old_top
        top = self._top_of(new, lambda folder: self._will_exist(os.path.join(folder, "__init__.py")))
        is_loose = top == os.path.dirname(new) and new.endswith(".py") and _is_name(_module_name(new, old_top))
        return old_top if is_loose and _is_under(top, old_top) and os.path.basename(top) != "src" else top

    def _is_package(self, folder: str) -> bool:
        return os.path.isfile(os.path.join(self._root, folder, "__init__.py"))

    def _top_of(self, path: str, is_package: Callable[[str], bool]) -> str:
        """The folder above the outermost package around the path."""
        return os.path.dirname(next(filter(is_package, folders_above(path)), path))


def _is_module_move(old: str, new: str) -> bool:
    """An `__init__.py` takes its package's name along only by becoming a module of that name."""
    keeps_name = _module_name(old, "") == _module_name(new, "")
    are_python = old.endswith((".py", ".pyi")) and new.endswith((".py", ".pyi"))
    return are_python and (keeps_name or not os.path.basename(old).startswith("__init__."))


def _module_name(path: str, top: str) -> str:
    name = path.removeprefix(top).strip("/").removesuffix(".pyi").removesuffix(".py")
    return name.removesuffix("/__init__").replace("/", ".")


def _is_name(module: str) -> bool:
    return all(part.isidentifier() and not iskeyword(part) for part in module.split("."))


def _is_under(path: str, folder: str) -> bool:
    return not folder or is_within(path, folder)
