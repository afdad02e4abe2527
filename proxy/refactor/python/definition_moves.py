"""Moving functions, classes and constants to another Python module, and updating the files that import them."""

import os
import re
from collections import Counter
from collections.abc import Iterator

from ....base.errors import Refusal
from ....base.system.files import folders_above
from ....base.wording import listed, printable
from ....hashline.document import Document
from ....hashline.spans import TextSpan
from ....workspace.call import Call
from ....workspace.commit.pending import Pending
from ....workspace.operations.writing import plan_write
from ...workspace_index import WorkspaceIndex
from ..import_order import ImportSorter
from ..moves import Followed, add_spans, update_imports
from ..rename import Leftover, is_installed
from .circles import ImportGraph
from .definitions import Transferred, transferred
from .imports import from_import_spans
from .module import Place, with_joined_imports
from .moves import PythonMoves
from .startup import imported_at_once
from .uses import uses_of

_OWN_NAME = re.compile(r"(?<![\w.])(?:__(?:file|name|package|doc|path|spec)__\b|globals\(\))")


class DefinitionMove:
    """The work for one move of `names` between two files. The target need not exist."""

    def __init__(
        self, index: WorkspaceIndex, call: Call, pending: Pending, source: str, target: str, names: list[str]
    ) -> None:
        self._index, self._call, self._pending, self._names = index, call, pending, names
        # Their text passes from one to the other, so both must be readable too.
        for name in (source, target):
            call.paths.for_reading(name)
        self._given = source, target
        self._source, self._target = call.paths.for_changing(source), call.paths.for_changing(target)
        self._python = PythonMoves(index, call, {}, self._exists)
        self._followed = Followed()
        self._sorter = ImportSorter(index, call)
        # What other files take from the source, by which names they import it, and how their code spells it.
        self._taken, self._modules, self._spellings = set[str](), set[str](), set[str]()

    def plan(self) -> Followed:
        source, target, pending, followed = self._source, self._target, self._pending, self._followed
        if not (source.endswith(".py") and target.endswith(".py")) or source == target:
            raise self._refusal("`source` and `target` must be two `.py` files. Elsewhere, copy the lines with `edit`")
        stem = target.removesuffix(".py")
        rivals = [f"{each}.py" for each in folders_above(target) if not self._exists(f"{each}/__init__.py")]
        if rival := next(filter(self._exists, [f"{stem}/__init__.py", *rivals]), None):
            raise self._refusal(f"Python would import {self._call.paths.name(rival)} in place of the target")
        # Other commits need not wait for a search or a parser.
        pending.transaction.release_lock()
        old = pending.load(self._given[0]).document
        is_new = not pending.load(self._given[1]).exists
        self._python.add(source, target)
        if not (renames := self._python.renames_in(source)):
            raise self._refusal("a path is no name that Python can import")
        module = next(reversed(renames))
        self._spellings.add(module.rpartition(".")[2])
        paths, skipped, _ = self._index.files_naming_any(self._call, {*self._names, *self._spellings})
        followed.skipped.update(skipped)
        paths = [path for path in paths if not is_installed(path)]
        unparsed = [path for path in paths if path != source and not self._follow(path)]
        if unparsed:
            followed.doubts.append(f"{listed(map(self._call.paths.name, unparsed))} cannot be parsed")
        # In a folder with no `__init__.py`, only its users tell how a module is imported.
        module = next((each for each in reversed(renames) if each in self._modules), module)
        new = None if is_new else pending.load_entry(target).document
        places = (
            Place(text.normalised if text else "", name, name if _is_package(path) else name.rpartition(".")[0])
            for text, name, path in ((old, module, source), (new, renames[module], target))
        )
        # A package's imports are what it offers, also to code that is not here.
        taken = {"*"} if unparsed or _is_package(source) else self._taken
        texts = self._index.in_parser(transferred, old, *places, self._names, taken)
        if not isinstance(texts, Transferred):
            raise self._refusal(texts or "the files are too large to parse")
        add_spans(pending, source, old, [TextSpan(0, len(old.normalised), texts.source)])
        if new:
            add_spans(pending, target, new, [TextSpan(0, len(new.normalised), texts.target)])
        else:
            pending.add([plan_write(self._call, pending, self._given[1], texts.target, force=False)])
        self._check_circles()
        pending.warnings += texts.warnings
        if own := Counter(_OWN_NAME.findall(old.normalised)) - Counter(_OWN_NAME.findall(texts.source)):
            pending.warnings.append(f"the moved code uses {listed(f'`{each}`' for each in own)}, which now differs")
        stubs = (f"{path}i" for path in (source, target) if self._exists(f"{path}i"))
        followed.doubts += (f"the stub {self._call.paths.name(path)} was not updated" for path in stubs)
        followed.doubts += (
            f"`{name}` is found only if its folder is on Python's path" for name in self._python.new_tops
        )
        followed.leftovers = list(self._leftovers(paths, texts.copied, renames[module]))
        return followed

    def _follow(self, path: str) -> bool:
        """False for a Python file that cannot be parsed."""
        self._call.check_cancelled()
        renames = self._python.renames_in(path) if path.endswith((".py", ".pyi", ".ipynb")) else {}
        if not renames or not (document := self._text_of(path)):
            return True
        package = self._python.package_of(path)
        if not (uses := self._index.in_parser(uses_of, document, _code(path, document), package, renames, self._names)):
            return False
        self._taken |= uses.names
        self._modules |= uses.modules
        self._spellings |= uses.spellings
        if uses.names.isdisjoint(self._names):
            return True
        if uses.spans and path != self._target:
            self._apply(path, document, uses.spans)
            document = self._text_of(path) or document
        moved = {f"{old}.{name}": f"{new}.{name}" for old, new in renames.items() for name in self._names}
        spans = self._index.in_parser(from_import_spans, document, _code(path, document), moved, package)
        self._apply(path, document, spans or [])
        if spans and path.endswith(".py") and path != self._target and (document := self._text_of(path)):
            place = Place(document.normalised, "", package)
            if text := self._index.in_parser(with_joined_imports, document, place, set(renames.values()), self._names):
                self._apply(path, document, [TextSpan(0, len(document.normalised), text)])
        return spans is not None

    def _check_circles(self) -> None:
        pending, name = self._pending, self._call.paths.name
        graph = ImportGraph(
            lambda path: self._imports_of(path, self._text_of(path)),
            lambda path: map(self._python.top_of, (path, self._source, self._target)),
            lambda path: path == self._target or self._exists(path),
        )
        for change in sorted(pending.changes, key=lambda each: each.path != self._target):
            added = self._imports_of(change.path, change.document) - self._imports_of(change.path, change.before.text)
            if circle := graph.circle(change.path, added):
                needed = sorted(each.rpartition(".")[2] for each in added if graph.circle(change.path, [each]))
                is_borrowed = circle[:2] == [self._target, self._source]
                advice = f". Move {listed(f'`{each}`' for each in needed)} too" if is_borrowed else ""
                raise self._refusal(f"the imports would form a circle, {' -> '.join(map(name, circle))}{advice}")

    def _imports_of(self, path: str, document: Document | None) -> set[str]:
        self._call.check_cancelled()
        if document is None:
            return set()
        package = self._python.package_of(path)
        return self._index.in_parser(imported_at_once, document, _code(path, document), package) or set()

    def _apply(self, path: str, document: Document, spans: list[TextSpan]) -> None:
        if spans and update_imports(self._pending, self._sorter, path, document, spans):
            self._followed.updated.setdefault("Pillion", set()).add(path)

    def _leftovers(self, paths: list[str], copied: set[str], new_module: str) -> Iterator[Leftover]:
        """The lines that name a definition with its old module, import all from that, or patch what was `copied`."""
        module, name = "|".join(map(re.escape, self._spellings)), "|".join(self._names)
        between = r"""(?:\.py)?[.:]+|, *["']| +import +(?:\([^)]*?|[^\n]*?)\b"""
        source = rf"\b(?:{module})(?:(?:{between})(?:{name})\b| +import +\*)"
        if names := "|".join(copied):
            patched = rf"""\.(?:{names})(?:(?:\.\w+)*["']| *[-+|]?=(?!=))|, *["'](?:{names})["']"""
            source += rf"|\b(?:{module}|{new_module.rpartition('.')[2]})(?:{patched})"
        pattern = re.compile(source)
        for path in paths:
            if document := self._text_of(path):
                text = document.normalised
                if lines := sorted({text.count("\n", 0, each.end()) + 1 for each in pattern.finditer(text)}):
                    yield Leftover(path, document, lines)

    def _exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self._call.workspace.root, path))

    def _text_of(self, path: str) -> Document | None:
        return self._pending.texts.get(path) or self._index.document_if_any(self._call, path)

    def _refusal(self, cause: str) -> Refusal:
        names = listed(f"`{name}`" for name in self._names)
        return Refusal("conflict", f"Cannot move {names}: {cause}. Nothing was changed.")


def _is_package(path: str) -> bool:
    return os.path.basename(path) == "__init__.py"


def _code(path: str, document: Document) -> str:
    return printable(document.as_code(path)[1].normalised)
