"""What a Python module does while it is being imported. No I/O."""

import ast
from collections.abc import Iterable, Iterator

from .text import DEFINITIONS, in_scope, module_of, parsed, used_by

_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef


def imported_at_once(text: str, package: str) -> set[str]:
    """The whole names of the modules, and of what is taken from them."""
    return set(_imports(parsed(text), package))


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (each.name for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        if module := module_of(node, package):
            yield from (f"{module}.{each.name}" for each in node.names)
    elif isinstance(node, ast.If) and (_is_checking(node) or ast.unparse(node.test) == "__name__ == '__main__'"):
        yield from (name for child in node.orelse for name in _imports(child, package))
    elif not isinstance(node, (*_FUNCTIONS, ast.expr)):
        yield from (name for child in ast.iter_child_nodes(node) for name in _imports(child, package))


def is_for_checkers(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and _is_checking(statement) and not statement.orelse


def _is_checking(statement: ast.If) -> bool:
    return ast.unparse(statement.test).rpartition(".")[2] == "TYPE_CHECKING"


def used_at_once(statement: ast.stmt) -> set[str]:
    """The names that it may look up as soon as it is reached."""
    if isinstance(statement, _FUNCTIONS):
        return used_by(*statement.decorator_list, statement.args, *filter(None, [statement.returns]))
    return used_by(statement)


def changed_at_once(*statements: ast.stmt) -> set[str]:
    """The names that they set up, as by `a[0] = 1`, `a.add(1)`, `register(a)` or `@a`."""
    names = decorators_of(*statements)
    for statement in statements:
        if isinstance(statement, ast.If) and "__name__" in used_by(statement.test):
            continue
        for node in in_scope(statement):
            if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                names |= used_by(statement)
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                names |= used_by(node)
    return names


def decorators_of(*statements: ast.stmt) -> set[str]:
    """The names with which their decorators start."""
    found = (each for node in statements if isinstance(node, DEFINITIONS) for each in node.decorator_list)
    return used_by(*(each.func if isinstance(each, ast.Call) else each for each in found))


def is_annotated(statements: Iterable[ast.stmt]) -> bool:
    nodes = (node for each in statements for node in ast.walk(each))
    return any(getattr(node, "annotation", None) or getattr(node, "returns", None) for node in nodes)
