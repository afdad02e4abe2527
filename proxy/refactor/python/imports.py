"""Rewriting one Python file's imports for modules that have new names. It runs in a parser worker."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping

from ....hashline.spans import TextSpan
from .text import DEFINITIONS, PythonText, bound_by, in_scope, module_of, parsed

_IMPORT = re.compile(r"import\b(?<!\wimport)")
_NEXT_STATEMENT = re.compile(r"\n(?=@|(?:def|class) |\w+ = )|\Z")


def import_spans(
    text: str, renames: Mapping[str, str], shadowed: Collection[str], old_package: str, package: str
) -> list[TextSpan]:
    """The file lay in `old_package`, from which its relative imports start, and now lies in `package`.

    The package of a `shadowed` module has something else under that module's name.
    """
    head = _through_last_import(text)
    tree = parsed(head)
    # A generated file may be too long to parse in time, and mostly its imports are all that changes.
    if head not in ("", text) and (not tree.body or _binds_renamed(tree, renames)):
        tree = parsed(text)
    return sorted(_Rewriter(text, renames, shadowed, old_package, package).spans(tree))


def from_import_spans(text: str, renames: Mapping[str, str], package: str) -> list[TextSpan]:
    """Only for `from` statements. A dotted use must not follow here, since nothing would import its new module."""
    rewriter, nodes = _Rewriter(text, renames, (), package, package), ast.walk(parsed(text))
    return sorted(span for node in nodes if isinstance(node, ast.ImportFrom) for span in rewriter.from_import(node))


def shadows(package_text: str, module_text: str, module: str) -> bool:
    """Whether an `__init__.py` binds its module's name to something else, as `from .cli import cli` does."""
    package, _, name = module.rpartition(".")
    for node in in_scope(parsed(package_text)):
        if isinstance(node, ast.ImportFrom):
            source = f"{package}.{node.module or ''}".rstrip(".") if node.level == 1 else node.module
            if source == package:
                continue
            takes_all = source == module and node.names[0].name == "*"
            if takes_all and name in bound_by(parsed(module_text)):
                return True
        if isinstance(node, (ast.ImportFrom, ast.Name, *DEFINITIONS)) and name in bound_by(node):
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


class _Rewriter(PythonText):
    """The replacements in one text. Names that the file binds stay as they are, with `as` if need be."""

    def __init__(
        self, text: str, renames: Mapping[str, str], shadowed: Collection[str], old_package: str, package: str
    ) -> None:
        super().__init__(text, package)
        self._renames, self._shadowed, self._old_package = renames, shadowed, old_package

    def spans(self, tree: ast.Module) -> Iterator[TextSpan]:
        nodes = list(ast.walk(tree))
        aliases = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        # `import a.b` is used as `a.b.f`, and those uses must follow it.
        whole = {alias.name for alias in aliases if not alias.asname and "." in alias.name}
        for alias in aliases:
            if (new := self._renamed(alias.name)) != alias.name:
                start = self.offset(alias.lineno, alias.col_offset)
                keeps_name = not alias.asname and "." not in alias.name
                yield TextSpan(start, start + len(alias.name), f"{new} as {alias.name}" if keeps_name else new)
        roots = {name.partition(".")[0] for name in whole}
        packages = {alias.name for alias in aliases if not alias.asname}
        for node in nodes:
            if isinstance(node, ast.ImportFrom):
                yield from self.from_import(node)
            elif isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Load):
                yield from self._use(node, roots, packages)

    def _use(self, node: ast.Attribute | ast.Name, roots: set[str], packages: set[str]) -> Iterator[TextSpan]:
        start, end = self.span(node)
        if (old := self.text[start:end]) in self._renames and old not in self._shadowed:
            new = self._renames[old]
            tops = {old.partition(".")[0], new.partition(".")[0]}
            if not roots.isdisjoint(tops) or (len(tops) == 1 and tops <= packages):
                yield TextSpan(start, end, new)

    def from_import(self, node: ast.ImportFrom) -> Iterator[TextSpan]:
        if not (module := module_of(node, self._old_package)):
            return
        written, stays_in = "." * node.level + (node.module or ""), self._renamed(module)
        modules = (each for each in node.names if f"{module}.{each.name}" not in self._shadowed)
        moved = [each for each in modules if self._renamed(f"{module}.{each.name}") != f"{stays_in}.{each.name}"]
        start, end = self.span(node)
        kept = [alias for alias in node.names if alias not in moved]
        statements = [self._statement(self._renamed(f"{module}.{each.name}"), each, node.level) for each in moved]
        before = self.text[self.starts[node.lineno - 1] : start]
        # After `if x:` or a semicolon, a new line would leave the block.
        joint = "; " if before.strip() else f"\n{before}"
        if not kept:
            yield TextSpan(start, end, joint.join(statements))
            return
        is_affected = stays_in != module or self.package != self._old_package
        if is_affected and (new := self.spelled(stays_in, node.level)) != written:
            at = self.text.find(written, start + len("from"), end)
            if at >= 0:
                yield TextSpan(at, at + len(written), new)
        if moved:
            yield from (self.without(node, alias, kept) for alias in moved)
            is_last = not self.text[end : self.starts[node.end_lineno or 0] - 1].strip().startswith(";")
            # A comment, such as one for a linter, stays with the statement that it was written for.
            at = self.starts[node.end_lineno or 0] - 1 if is_last and not before.strip() else end
            yield TextSpan(at, at, "".join(joint + each for each in statements))

    def _statement(self, module: str, alias: ast.alias, level: int) -> str:
        parent, _, name = module.rpartition(".")
        # `a as a` is how a package exports a name.
        bound = alias.asname or alias.name
        imported = name if name == bound and not alias.asname else f"{name} as {bound}"
        return f"from {self.spelled(parent, level)} import {imported}" if parent else f"import {imported}"

    def _renamed(self, module: str) -> str:
        head = module
        while head and head not in self._renames:
            head = head.rpartition(".")[0]
        return self._renames[head] + module[len(head) :] if head else module
