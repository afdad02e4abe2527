"""A parsed Python module, whose imports and statements can be added and taken out. No I/O."""

import ast
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ....hashline.spans import TextSpan
from .startup import is_for_checkers
from .text import PythonText, bound_by, bound_name, in_scope, module_of, parsed

FUTURE = "__future__"


class Place(NamedTuple):
    """A module's text, its whole name, and the package from which its relative imports start."""

    text: str
    name: str
    package: str


class Origin(NamedTuple):
    """What an import brings in. `name` is None for the module itself."""

    module: str
    name: str | None
    alias: str | None = None


class Obstacle(Exception):
    """Why the definitions cannot move."""


class Module(PythonText):
    """A parsed module. Each change gives a new one."""

    def __init__(self, place: Place) -> None:
        super().__init__(place.text, place.package)
        self.name, self.body = place.name, parsed(place.text).body
        if "\r" in self.text or (not self.body and has_code(self.text)):
            raise Obstacle(f"`{self.name}` cannot be parsed")
        self._binders: dict[str, list[ast.stmt]] = {}
        for statement in self.body:
            for name in bound_by(statement):
                self._binders.setdefault(name, []).append(statement)

    def binders(self, name: str) -> list[ast.stmt]:
        return self._binders.get(name, [])

    def origins(self, name: str) -> list[Origin]:
        """Empty unless nothing but imports binds the name."""
        if not all(map(_only_imports, self.binders(name))):
            return []
        nodes = (node for statement in self.binders(name) for node in in_scope(statement))
        return [each for node in nodes for each in origins_in(node, self.package) if name_of(each) == name]

    def described_by(self, statement: ast.stmt) -> set[str]:
        """The names that it binds. A constant's docstring counts as part of the constant."""
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            above = self.body[: self.body.index(statement)][-1:]
            return bound_by(*(each for each in above if isinstance(each, ast.Assign | ast.AnnAssign)))
        return bound_by(statement)

    def is_for_checkers(self, name: str) -> bool:
        return any(self.binders(name)) and all(map(is_for_checkers, self.binders(name)))

    def plain_imports(self) -> list[tuple[ast.stmt, Origin]]:
        return [(node, each) for node in self.body for each in origins_in(node, self.package)]

    def imports(self, module: str) -> bool:
        return any(module in (each.module, f"{each.module}.{each.name}") for _, each in self.plain_imports())

    def extent(self, statement: ast.stmt) -> tuple[int, int]:
        """Its whole lines, with its decorators and the comments just above it, but for those that open the file."""
        index, last = self.body.index(statement), statement.end_lineno or 0
        above = self.body[index - 1].end_lineno or 0 if index else 0
        if above == statement.lineno or any(each.lineno == last for each in self.body[index + 1 : index + 2]):
            raise Obstacle(f"line {statement.lineno} of `{self.name}` holds several statements")
        first = top = next(at for at in range(above, last) if has_code(self.lines[at]))
        while top > above and self.lines[top - 1].startswith("#"):
            top -= 1
        while last < len(self.lines) and re.match(r"[ \t]+#", self.lines[last]):
            last += 1
        return self.starts[top or first], min(self.starts[last], len(self.text))

    def replaced(self, spans: Iterable[TextSpan]) -> "Module":
        return Module(Place(with_spans(self.text, spans), self.name, self.package))

    def without_statement(self, index: int) -> "Module":
        """The wider of the gaps around it stays."""
        start, end = self.extent(self.body[index])
        head, tail = self.text[:start].rstrip("\n"), self.text[end:].lstrip("\n")
        gap = max(start - len(head), len(self.text) - end - len(tail) + 1) if tail else 1
        return self.replaced([TextSpan(len(head), len(self.text) - len(tail), "\n" * gap if head else "")])

    def without_import(self, name: str) -> "Module":
        module = self
        for statement in reversed(self.binders(name)):
            index = self.body.index(statement)
            node = module.body[index]
            if isinstance(node, ast.Import | ast.ImportFrom) and (
                kept := [each for each in node.names if bound_name(each) != name]
            ):
                module = module.replaced(module.without(node, each, kept) for each in node.names if each not in kept)
            else:
                module = module.without_statement(index)
        return module

    def with_import(self, origin: Origin, level: int) -> "Module":
        present = self.plain_imports()
        if any(each == origin for _, each in present):
            return self
        leading = self._leading_imports()
        for node, each in present:
            is_alike = origin.name and each.name not in (None, "*") and each.module == origin.module
            if is_alike and node in leading and isinstance(node, ast.ImportFrom):
                later = next((alias for alias in node.names if alias.name > (origin.name or "")), None)
                neighbour = later or node.names[-1]
                start, end = self.span(neighbour)
                before = self.text[self.starts[neighbour.lineno - 1] : start]
                comma, item = ", " if before.strip() else f",\n{before}", _item(origin)
                return self.replaced(
                    [TextSpan(start, start, item + comma) if later else TextSpan(end, end, comma + item)]
                )
        earlier = [node for node, each in present if node in leading and _order(each) <= _order(origin)]
        line = f"{import_line(self, origin, level)}\n"
        if earlier:
            return self.with_lines(self.extent(earlier[-1])[1], line)
        return self.with_lines(self.extent(leading[0])[0], line) if leading else self.with_paragraph(line)

    def joined(self, origin: Origin) -> "Module":
        """Takes a name that is imported alone, with no comment, into another import from its module."""
        leading = self._leading_imports()
        alike = [
            (node, each) for node, each in self.plain_imports() if node in leading and each.module == origin.module
        ]
        own = self.binders(name_of(origin))
        is_alone = len(own) == 1 and [each for node, each in alike if node is own[0]] == [origin]
        if not is_alone or not any(node is not own[0] and each.name not in (None, "*") for node, each in alike):
            return self
        if "#" in self.text[slice(*self.extent(own[0]))]:
            return self
        return self.without_import(name_of(origin)).with_import(origin, 0)

    def with_paragraph(self, lines: str) -> "Module":
        """Below the docstring and the imports that open the file."""
        if opening := self.body[: self._has_docstring() + len(self._leading_imports())]:
            return self.with_lines(self.extent(opening[-1])[1], f"\n{lines}")
        if self.body:
            return self.with_lines(self.extent(self.body[0])[0], f"{lines}\n\n")
        return self.with_lines(len(self.text), lines)

    def with_lines(self, at: int, lines: str) -> "Module":
        is_open = at and self.text[at - 1] != "\n"
        return self.replaced([TextSpan(at, at, f"\n{lines}" if is_open else lines)])

    def _has_docstring(self) -> bool:
        return ast.get_docstring(ast.Module(self.body, [])) is not None

    def _leading_imports(self) -> list[ast.stmt]:
        rest = self.body[self._has_docstring() :]
        return rest[: next((at for at, each in enumerate(rest) if not _only_imports(each)), len(rest))]


def with_joined_imports(place: Place, modules: Collection[str], names: Collection[str]) -> str | None:
    """The text, with each of the `names` in an import that its module has anyway. None if it cannot be parsed."""
    try:
        module = Module(place)
        for _, origin in module.plain_imports():
            if origin.module in modules and origin.name in names:
                module = module.joined(origin)
    except Obstacle:
        return None
    return module.text


def origins_in(node: ast.AST, package: str) -> Iterator[Origin]:
    if isinstance(node, ast.Import):
        yield from (Origin(each.name, None, each.asname) for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = module_of(node, package) or "." * node.level + (node.module or "")
        yield from (Origin(module, each.name, each.asname) for each in node.names)


def name_of(origin: Origin) -> str:
    return origin.alias or origin.name or origin.module.partition(".")[0]


def _order(origin: Origin) -> tuple[bool, bool, bool, str]:
    """As isort has it, but that it cannot tell a project's own modules from installed ones."""
    return origin.module != FUTURE, not is_standard(origin), bool(origin.name), origin.module


def is_standard(origin: Origin) -> bool:
    return origin.module.partition(".")[0] in sys.stdlib_module_names


def _item(origin: Origin) -> str:
    return (origin.name or origin.module) + (f" as {origin.alias}" if origin.alias else "")


def import_line(file: PythonText, origin: Origin, level: int) -> str:
    start = f"from {file.spelled(origin.module, level)} " if origin.name else ""
    return f"{start}import {_item(origin)}"


def is_import(node: ast.AST) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _only_imports(statement: ast.stmt) -> bool:
    """Also of an `if` or a `try` that holds nothing else."""
    statements = (each for each in in_scope(statement) if isinstance(each, ast.stmt))
    return all(is_import(each) or isinstance(each, ast.If | ast.Try) for each in statements)


def has_code(text: str) -> bool:
    return re.search(r"(?m)^[ \t\f]*[^\s#]", text) is not None


def with_spans(text: str, spans: Iterable[TextSpan]) -> str:
    for start, end, new in sorted(spans, reverse=True):
        text = text[:start] + new + text[end:]
    return text
