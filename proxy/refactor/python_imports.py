"""Rewriting one Python file's imports for modules that have new names. It runs in a parser worker."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate

from ...hashline.spans import TextSpan

_DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_IMPORT = re.compile(r"import\b(?<!\wimport)")
_NEXT_STATEMENT = re.compile(r"\n(?=@|(?:def|class) |\w+ = )|\Z")


def import_spans(
    text: str, renames: Mapping[str, str], shadowed: Collection[str], old_package: str, package: str
) -> list[TextSpan]:
    """The file lay in `old_package`, from which its relative imports start, and now lies in `package`.

    The package of a `shadowed` module has something else under that module's name.
    """
    head = _through_last_import(text)
    tree = _parsed(head)
    # A generated file may be too long to parse in time, and mostly its imports are all that changes.
    if head not in ("", text) and (not tree.body or _binds_renamed(tree, renames)):
        tree = _parsed(text)
    return sorted(_Rewriter(text, renames, shadowed, old_package, package).spans(tree))


def shadows(package_text: str, module_text: str, module: str) -> bool:
    """Whether an `__init__.py` binds its module's name to something else, as `from .cli import cli` does."""
    package, _, name = module.rpartition(".")
    for node in _top_level(_parsed(package_text)):
        if isinstance(node, ast.ImportFrom):
            source = f"{package}.{node.module or ''}".rstrip(".") if node.level == 1 else node.module
            if source == package:
                continue
            takes_all = source == module and node.names[0].name == "*"
            if takes_all and any(name in _bound_by(each) for each in _top_level(_parsed(module_text))):
                return True
        if name in _bound_by(node):
            return True
    return False


def _through_last_import(text: str) -> str:
    """If the cut falls within a statement or a string, what is left does not parse."""
    last = max((found.end() for found in _IMPORT.finditer(text)), default=0)
    return text[: next(_NEXT_STATEMENT.finditer(text, last)).end()] if last else ""


def _binds_renamed(tree: ast.Module, renames: Mapping[str, str]) -> bool:
    """Whether an `import a.b` lets the code below spell out the name of a renamed module."""
    tops = {name.partition(".")[0] for pair in renames.items() for name in pair}
    aliases = (alias for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names)
    return any(not alias.asname and alias.name.partition(".")[0] in tops for alias in aliases)


def _parsed(text: str) -> ast.Module:
    """Empty for what does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _DEFINITIONS):
            yield from _top_level(child)


def _bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ImportFrom):
        return [alias.asname or alias.name for alias in node.names]
    if isinstance(node, _DEFINITIONS):
        return [node.name]
    return [node.id] if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) else []


class _Rewriter:
    """The replacements in one text. Names that the file binds stay as they are, with `as` if need be."""

    def __init__(
        self, text: str, renames: Mapping[str, str], shadowed: Collection[str], old_package: str, package: str
    ) -> None:
        self._text, self._renames, self._shadowed = text, renames, shadowed
        self._old_package, self._package = old_package, package
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def spans(self, tree: ast.Module) -> Iterator[TextSpan]:
        nodes = list(ast.walk(tree))
        aliases = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        # `import a.b` is used as `a.b.f`, and those uses must follow it.
        whole = {alias.name for alias in aliases if not alias.asname and "." in alias.name}
        for alias in aliases:
            if (new := self._renamed(alias.name)) != alias.name:
                start = self._offset(alias.lineno, alias.col_offset)
                keeps_name = not alias.asname and "." not in alias.name
                yield TextSpan(start, start + len(alias.name), f"{new} as {alias.name}" if keeps_name else new)
        roots = {name.partition(".")[0] for name in whole}
        packages = {alias.name for alias in aliases if not alias.asname}
        for node in nodes:
            if isinstance(node, ast.ImportFrom):
                yield from self._from_import(node)
            elif isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Load):
                yield from self._use(node, roots, packages)

    def _use(self, node: ast.Attribute | ast.Name, roots: set[str], packages: set[str]) -> Iterator[TextSpan]:
        start, end = self._span(node)
        if (old := self._text[start:end]) in self._renames and old not in self._shadowed:
            new = self._renames[old]
            tops = {old.partition(".")[0], new.partition(".")[0]}
            if not roots.isdisjoint(tops) or (len(tops) == 1 and tops <= packages):
                yield TextSpan(start, end, new)

    def _from_import(self, node: ast.ImportFrom) -> Iterator[TextSpan]:
        above = self._old_package.split(".") if self._old_package else []
        if node.level > len(above):
            return
        module = (
            ".".join([*above[: len(above) - node.level + 1], *filter(None, [node.module])])
            if node.level
            else node.module or ""
        )
        written, stays_in = "." * node.level + (node.module or ""), self._renamed(module)
        modules = (each for each in node.names if f"{module}.{each.name}" not in self._shadowed)
        moved = [each for each in modules if self._renamed(f"{module}.{each.name}") != f"{stays_in}.{each.name}"]
        start, end = self._span(node)
        kept = [alias for alias in node.names if alias not in moved]
        statements = [self._statement(self._renamed(f"{module}.{each.name}"), each, node.level) for each in moved]
        before = self._text[self._starts[node.lineno - 1] : start]
        # After `if x:` or a semicolon, a new line would leave the block.
        joint = "; " if before.strip() else f"\n{before}"
        if not kept:
            yield TextSpan(start, end, joint.join(statements))
            return
        is_affected = stays_in != module or self._package != self._old_package
        if is_affected and (new := self._spelled(stays_in, node.level)) != written:
            at = self._text.find(written, start + len("from"), end)
            if at >= 0:
                yield TextSpan(at, at + len(written), new)
        if moved:
            yield from (self._without(node, alias, kept) for alias in moved)
            is_last = not self._text[end : self._starts[node.end_lineno or 0] - 1].strip().startswith(";")
            # A comment, such as one for a linter, stays with the statement that it was written for.
            at = self._starts[node.end_lineno or 0] - 1 if is_last and not before.strip() else end
            yield TextSpan(at, at, "".join(joint + each for each in statements))

    def _without(self, node: ast.ImportFrom, alias: ast.alias, kept: list[ast.alias]) -> TextSpan:
        """Takes a name out of the list, with one of the commas beside it."""
        start, end = self._span(alias)
        line_start, line_end = self._starts[alias.lineno - 1], self._starts[alias.lineno]
        if self._text[line_start:line_end].strip() == f"{self._text[start:end]},":
            return TextSpan(line_start, line_end, "")
        rest = self._text[end:line_end]
        if node.names.index(alias) < node.names.index(kept[-1]) or (
            rest.lstrip().startswith(",") and alias.lineno > kept[-1].lineno
        ):
            return TextSpan(start, line_end - len(rest.lstrip(" ").removeprefix(",").lstrip(" ")), "")
        previous = node.names[node.names.index(alias) - 1]
        return TextSpan(self._span(previous)[1] if previous.lineno == alias.lineno else start, end, "")

    def _statement(self, module: str, alias: ast.alias, level: int) -> str:
        parent, _, name = module.rpartition(".")
        # `a as a` is how a package exports a name.
        bound = alias.asname or alias.name
        imported = name if name == bound and not alias.asname else f"{name} as {bound}"
        return f"from {self._spelled(parent, level)} import {imported}" if parent else f"import {imported}"

    def _spelled(self, module: str, level: int) -> str:
        """Relative if the import was, and the module shares a package with the file."""
        theirs, ours = module.split("."), self._package.split(".")
        pairs = list(zip(theirs, ours, strict=False))
        shared = next((index for index, (one, other) in enumerate(pairs) if one != other), len(pairs))
        return "." * (len(ours) - shared + 1) + ".".join(theirs[shared:]) if level and shared else module

    def _renamed(self, module: str) -> str:
        head = module
        while head and head not in self._renames:
            head = head.rpartition(".")[0]
        return self._renames[head] + module[len(head) :] if head else module

    def _span(self, node: ast.stmt | ast.expr | ast.alias) -> tuple[int, int]:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno or 0, node.end_col_offset or 0)

    def _offset(self, line: int, column: int) -> int:
        """Python counts columns in bytes."""
        text = self._lines[line - 1]
        return self._starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))
