"""Moving functions, classes and constants to another Python module, and updating the files that import them."""

import os
import re
from collections.abc import Iterator

from ...base.errors import Refusal
from ...base.wording import listed, printable
from ...hashline.document import Document
from ...hashline.spans import TextSpan
from ...workspace.call import Call
from ...workspace.commit.pending import Pending
from ...workspace.operations.writing import plan_write
from ..workspace_index import WorkspaceIndex
from .moves import Followed, add_spans
from .python_definitions import Place, transferred, uses_of
from .python_imports import import_spans
from .python_moves import PythonMoves
from .rename import Leftover, is_installed

_OWN_NAME = re.compile(r"(?<![\w.])__(?:file|name|package)__\b")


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
        self._python = PythonMoves(
            index, call, {}, lambda path: os.path.exists(os.path.join(call.workspace.root, path))
        )
        self._followed = Followed()
        # What other files take from the source, by which names they import it, and how their code spells it.
        self._taken, self._modules, self._spellings = set[str](), set[str](), set[str]()

    def plan(self) -> Followed:
        source, target, pending, followed = self._source, self._target, self._pending, self._followed
        if not (source.endswith(".py") and target.endswith(".py")) or source == target:
            raise self._refusal("`source` and `target` must be two `.py` files. Elsewhere, copy the lines with `edit`")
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
        if not isinstance(texts, tuple):
            raise self._refusal(texts or "the files are too large to parse")
        add_spans(pending, source, old, [TextSpan(0, len(old.normalised), texts[0])])
        if new:
            add_spans(pending, target, new, [TextSpan(0, len(new.normalised), texts[1])])
        else:
            pending.add([plan_write(self._call, pending, self._given[1], texts[1], force=False)])
        if len(_OWN_NAME.findall(old.normalised)) > len(_OWN_NAME.findall(texts[0])):
            pending.warnings.append("the moved code uses `__file__`, `__name__` or `__package__`, which now differs")
        followed.doubts += (
            f"`{name}` is found only if its folder is on Python's path" for name in self._python.new_tops
        )
        followed.leftovers = list(self._leftovers(paths))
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
        spans = self._index.in_parser(import_spans, document, _code(path, document), moved, (), package, package)
        self._apply(path, document, spans or [])
        return spans is not None

    def _apply(self, path: str, document: Document, spans: list[TextSpan]) -> None:
        if spans and add_spans(self._pending, path, document, spans):
            self._followed.updated.setdefault("Pillion", set()).add(path)

    def _leftovers(self, paths: list[str]) -> Iterator[Leftover]:
        """The lines that name a definition together with its old module, or import all from that."""
        module, name = "|".join(map(re.escape, self._spellings)), "|".join(self._names)
        between = r"""(?:\.py)?[.:]+|, *["']| +import +(?:\([^)]*?|[^\n]*?)\b"""
        pattern = re.compile(rf"\b(?:{module})(?:(?:{between})(?:{name})\b| +import +\*)")
        for path in paths:
            if document := self._text_of(path):
                text = document.normalised
                if lines := sorted({text.count("\n", 0, each.end()) + 1 for each in pattern.finditer(text)}):
                    yield Leftover(path, document, lines)

    def _text_of(self, path: str) -> Document | None:
        return self._pending.texts.get(path) or self._index.document_if_any(self._call, path)

    def _refusal(self, cause: str) -> Refusal:
        names = listed(f"`{name}`" for name in self._names)
        return Refusal("conflict", f"Cannot move {names}: {cause}. Nothing was changed.")


def _is_package(path: str) -> bool:
    return os.path.basename(path) == "__init__.py"


def _code(path: str, document: Document) -> str:
    return printable(document.as_code(path)[1].normalised)
