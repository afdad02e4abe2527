"""A Python file's text beside its syntax tree: places, imports, and the names that statements bind and use. No I/O."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from itertools import accumulate

from ....hashline.spans import TextSpan

DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


def parsed(text: str) -> ast.Module:
    """Empty for what does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The node and those within it, but for what has a scope of its own."""
    yield node
    if not isinstance(node, (*DEFINITIONS, *_COMPREHENSIONS, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            yield from in_scope(child)


def module_of(node: ast.ImportFrom, package: str) -> str:
    """Its whole name. Empty if the import climbs out of the package."""
    above = package.split(".") if package else []
    if node.level > len(above):
        return ""
    return ".".join(filter(None, [*(above[: len(above) - node.level + 1] if node.level else ()), node.module]))


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bound_by(*nodes: ast.AST) -> set[str]:
    names = set[str]()
    for each in (each for node in nodes for each in in_scope(node)):
        if isinstance(each, ast.alias):
            names.add(bound_name(each))
        elif isinstance(each, DEFINITIONS):
            names.add(each.name)
        elif isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            names.add(each.id)
    return names


def used_by(*nodes: ast.AST) -> set[str]:
    """The names that they take from their module or the built-ins, in quoted types too."""
    names = set[str]()
    for node in nodes:
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            body = node.body if isinstance(node.body, list) else [node.body]
            own = bound_by(*body) | {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
            own -= {name for each in ast.walk(node) if isinstance(each, ast.Global) for name in each.names}
            names |= (used_by(*body) - own) | used_by(*(each for each in children if each not in body))
        elif isinstance(node, _COMPREHENSIONS):
            own = bound_by(*(each.target for each in node.generators))
            names |= (used_by(*children) - own) | used_by(node.generators[0].iter)
        else:
            names |= used_by(*children)
        names |= used_by(*_quoted(_types_of(node)))
    return names


def _types_of(node: ast.AST) -> list[ast.expr | None]:
    match node:
        case ast.arg() | ast.AnnAssign():
            return [node.annotation]
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [node.returns]
        case ast.keyword(arg="bound"):
            return [node.value]
        case ast.Call(func=ast.Name(id="cast") | ast.Attribute(attr="cast")):
            return [*node.args[:1]]
        case _:
            return []


def _quoted(types: Iterable[ast.AST | None]) -> Iterator[ast.AST]:
    for node in types:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield parsed(node.value)
        elif node and not (isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith("Literal")):
            yield from _quoted(ast.iter_child_nodes(node))


class PythonText:
    """The text of a file that lies in `package`."""

    def __init__(self, text: str, package: str) -> None:
        self.text, self.package = text, package
        self.lines = text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def without(self, node: ast.Import | ast.ImportFrom, alias: ast.alias, kept: list[ast.alias]) -> TextSpan:
        """Takes a name out of the list, with one of the commas beside it."""
        start, end = self.span(alias)
        line_start, line_end = self.starts[alias.lineno - 1], self.starts[alias.lineno]
        if self.text[line_start:line_end].strip() == f"{self.text[start:end]},":
            return TextSpan(line_start, line_end, "")
        rest = self.text[end:line_end]
        if node.names.index(alias) < node.names.index(kept[-1]) or (
            rest.lstrip().startswith(",") and alias.lineno > kept[-1].lineno
        ):
            return TextSpan(start, line_end - len(rest.lstrip(" ").removeprefix(",").lstrip(" ")), "")
        previous = node.names[node.names.index(alias) - 1]
        return TextSpan(self.span(previous)[1] if previous.lineno == alias.lineno else start, end, "")

    def spelled(self, module: str, level: int) -> str:
        """Relative if the import was, and the module shares a package with the file."""
        theirs, ours = module.split("."), self.package.split(".")
        pairs = list(zip(theirs, ours, strict=False))
        shared = next((index for index, (one, other) in enumerate(pairs) if one != other), len(pairs))
        return "." * (len(ours) - shared + 1) + ".".join(theirs[shared:]) if level and shared else module

    def span(self, node: ast.stmt | ast.expr | ast.alias) -> tuple[int, int]:
        return self.offset(node.lineno, node.col_offset), self.offset(node.end_lineno or 0, node.end_col_offset or 0)

    def offset(self, line: int, column: int) -> int:
        """Python counts columns in bytes."""
        text = self.lines[line - 1]
        return self.starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))
