"""Taking definitions from one Python module to another, with the imports that they need. It runs in a parser worker."""

import ast
import builtins
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from ...hashline.spans import TextSpan
from .python_imports import import_spans
from .python_text import DEFINITIONS, PythonText, bound_by, bound_name, in_scope, module_of, parsed, used_by

# Two modules may each have their own of these, to the same effect.
_STATELESS = re.compile(r"\w+ = [\w.]*\b(?:TypeVar|ParamSpec|TypeVarTuple|getLogger)\(")
_FUTURE = "__future__"


class Place(NamedTuple):
    """A module's text, its whole name, and the package from which its relative imports start."""

    text: str
    name: str
    package: str


class Uses(NamedTuple):
    """What a file takes from a module: the names, under which names of the module, and how its code spells that."""

    names: set[str]
    modules: set[str]
    spellings: set[str]
    # These make `module.name` follow the name.
    spans: list[TextSpan]


class _Origin(NamedTuple):
    """What an import brings in. `name` is None for the module itself."""

    module: str
    name: str | None
    alias: str | None = None


class _Obstacle(Exception):
    """Why the definitions cannot move."""


def transferred(source: Place, target: Place, names: list[str], taken: Collection[str]) -> tuple[str, str] | str:
    """Both new texts, or what stands in the way. Other files take the names in `taken` from the source."""
    try:
        return _Transfer(_Module(source), _Module(target), set(names)).run(taken)
    except _Obstacle as obstacle:
        return str(obstacle)


def uses_of(text: str, package: str, renames: Mapping[str, str], names: Collection[str]) -> Uses | None:
    """The `names` go from each module in `renames` to the other. None if the text does not parse."""
    file, uses = PythonText(text, package), Uses(set(), set(), set(), [])
    if not (tree := parsed(text)).body:
        return None if _has_code(text) else uses
    nodes = list(ast.walk(tree))
    imports = [(node, each) for node in nodes if isinstance(node, ast.stmt) for each in _origins(node, package)]
    assigned = {node.arg for node in nodes if isinstance(node, ast.arg)}
    assigned |= {node.name for node in nodes if isinstance(node, DEFINITIONS)}
    assigned |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    done = set[str]()
    for node, origin in imports:
        if origin.name and origin.module in renames:
            uses.names.add(origin.name)
            uses.modules.add(origin.module)
        if (module := ".".join(filter(None, origin[:2]))) not in renames:
            continue
        spelling = origin.alias or origin.name or module
        found = [each for each in attributes if file.text[slice(*file.span(each.value))] == spelling]
        uses.names.update(each.attr for each in found)
        uses.modules.add(module)
        uses.spellings.add(spelling)
        parent, _, last = renames[module].rpartition(".")
        new = _Origin(parent, last) if parent and spelling != module else _Origin(renames[module], None)
        before = text[file.starts[node.lineno - 1] : file.span(node)[0]]
        rivals = {each for _, each in imports if _bound(each) == _bound(new) and (each.name or each.alias or new.name)}
        is_unclear = any(_bound(each) == spelling and each != origin for _, each in imports)
        if before.strip() or rivals - {new} or is_unclear or not assigned.isdisjoint([_bound(new), _bound(origin)]):
            continue
        if found := [each for each in found if each.attr in names]:
            if not any(each == new and other in tree.body for other, each in imports):
                line, at = _statement(file, new, getattr(node, "level", 0)), file.starts[node.lineno - 1]
                uses.spans.append(TextSpan(at, at, f"{before}{line}\n"))
            if spelling not in done:
                uses.spans.extend(TextSpan(*file.span(each.value), new.name or new.module) for each in found)
            done.add(spelling)
    uses.spans.sort()
    return uses


class _Module(PythonText):
    """A parsed module. Each change gives a new one."""

    def __init__(self, place: Place) -> None:
        super().__init__(place.text, place.package)
        self.name, self.body = place.name, parsed(place.text).body
        if "\r" in self.text or (not self.body and _has_code(self.text)):
            raise _Obstacle(f"`{self.name}` cannot be parsed")
        self._binders: dict[str, list[ast.stmt]] = {}
        for statement in self.body:
            for name in bound_by(statement):
                self._binders.setdefault(name, []).append(statement)

    def binders(self, name: str) -> list[ast.stmt]:
        return self._binders.get(name, [])

    def origins(self, name: str) -> list[_Origin]:
        """Empty unless nothing but imports binds the name."""
        if not all(map(_only_imports, self.binders(name))):
            return []
        nodes = (node for statement in self.binders(name) for node in in_scope(statement))
        return [each for node in nodes for each in _origins(node, self.package) if _bound(each) == name]

    def plain_imports(self) -> list[tuple[ast.stmt, _Origin]]:
        return [(node, each) for node in self.body for each in _origins(node, self.package)]

    def imports(self, module: str) -> bool:
        return any(module in (each.module, f"{each.module}.{each.name}") for _, each in self.plain_imports())

    def extent(self, statement: ast.stmt) -> tuple[int, int]:
        """Its whole lines, with its decorators and the comments just above it, but for those that open the file."""
        index, last = self.body.index(statement), statement.end_lineno or 0
        above = self.body[index - 1].end_lineno or 0 if index else 0
        if above == statement.lineno or any(each.lineno == last for each in self.body[index + 1 : index + 2]):
            raise _Obstacle(f"line {statement.lineno} of `{self.name}` holds several statements")
        first = top = next(at for at in range(above, last) if _has_code(self.lines[at]))
        while top > above and self.lines[top - 1].startswith("#"):
            top -= 1
        return self.starts[top or first], min(self.starts[last], len(self.text))

    def replaced(self, spans: Iterable[TextSpan]) -> "_Module":
        return _Module(Place(_replaced(self.text, spans), self.name, self.package))

    def without_statement(self, index: int) -> "_Module":
        """The wider of the gaps around it stays."""
        start, end = self.extent(self.body[index])
        head, tail = self.text[:start].rstrip("\n"), self.text[end:].lstrip("\n")
        gap = max(start - len(head), len(self.text) - end - len(tail) + 1) if tail else 1
        return self.replaced([TextSpan(len(head), len(self.text) - len(tail), "\n" * gap if head else "")])

    def without_import(self, name: str) -> "_Module":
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

    def with_import(self, origin: _Origin, level: int) -> "_Module":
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
        line = f"{_statement(self, origin, level)}\n"
        if earlier:
            return self.with_lines(self.extent(earlier[-1])[1], line)
        return self.with_lines(self.extent(leading[0])[0], line) if leading else self.with_paragraph(line)

    def with_paragraph(self, lines: str) -> "_Module":
        """Below the docstring and the imports that open the file."""
        if opening := self.body[: self._has_docstring() + len(self._leading_imports())]:
            return self.with_lines(self.extent(opening[-1])[1], f"\n{lines}")
        if self.body:
            return self.with_lines(self.extent(self.body[0])[0], f"{lines}\n\n")
        return self.with_lines(len(self.text), lines)

    def with_lines(self, at: int, lines: str) -> "_Module":
        is_open = at and self.text[at - 1] != "\n"
        return self.replaced([TextSpan(at, at, f"\n{lines}" if is_open else lines)])

    def _has_docstring(self) -> bool:
        return ast.get_docstring(ast.Module(self.body, [])) is not None

    def _leading_imports(self) -> list[ast.stmt]:
        rest = self.body[self._has_docstring() :]
        return rest[: next((at for at, each in enumerate(rest) if not _only_imports(each)), len(rest))]


class _Transfer:
    """The work for one set of names. `_source` stays as it was, and `_target` grows."""

    def __init__(self, source: _Module, target: _Module, names: set[str]) -> None:
        self._source, self._target, self._names = source, target, names
        self._moved = [each for each in source.body if bound_by(each) & names]
        self._needed = set[str]()
        self._borrowed = set[str]()
        self._level = int(any(getattr(each, "level", 0) for each in (*source.body, *target.body)))

    def run(self, taken: Collection[str]) -> tuple[str, str]:
        source, names = self._source, self._names
        was_circular = source.imports(self._target.name) and self._target.imports(source.name)
        self._check()
        self._drop_own_imports()
        arriving = [each for each in self._moved if not all(map(self._is_in_target, bound_by(each)))]
        for name in sorted(used_by(*arriving) - names):
            self._provide(name)
        if source.origins("annotations") == [future := _Origin(_FUTURE, "annotations")]:
            self._target = self._target.with_import(future, 0)
        target, left = self._with_definitions(arriving), self._left(taken)
        if not was_circular and left.imports(target.name) and target.imports(source.name):
            advice = f". Move {', '.join(f'`{each}`' for each in sorted(self._borrowed))} too" if self._borrowed else ""
            raise _Obstacle(f"`{source.name}` and `{target.name}` would import each other{advice}")
        return left.text, target.text

    def _check(self) -> None:
        source = self._source
        for name in sorted(self._names):
            if not source.binders(name) or source.origins(name):
                raise _Obstacle(f"`{source.name}` does not define `{name}` at its top level")
        for each in self._moved:
            if others := bound_by(each) - self._names:
                raise _Obstacle(f"the statement on line {each.lineno} also defines `{min(others)}`. Move that too")
        rebound = (node for each in source.body for node in ast.walk(each) if isinstance(node, ast.Global))
        inside = {node for each in self._moved for node in ast.walk(each)}
        used_inside, used_outside = used_by(*self._moved), used_by(*(e for e in source.body if e not in self._moved))
        for node in rebound:
            for name in node.names:
                goes = name in self._names
                if goes != (node in inside) or name in (used_outside if goes else used_inside):
                    raise _Obstacle(f"line {node.lineno} makes `{name}` global, and two modules cannot share that")

    def _drop_own_imports(self) -> None:
        """The target's imports of the names, which may have been made to lead to itself."""
        for _, origin in self._target.plain_imports():
            if origin.module in (self._source.name, self._target.name) and origin.name in self._names:
                if _bound(origin) != origin.name:
                    raise _Obstacle(f"`{self._target.name}` imports `{origin.name}` under an alias")
                self._target = self._target.without_import(_bound(origin))

    def _is_in_target(self, name: str) -> bool:
        """Whether the target has the name already. It must mean the same there."""
        source, target = self._source, self._target
        if not target.binders(name):
            if name in used_by(*target.body) and hasattr(builtins, name):
                raise _Obstacle(f"`{target.name}` uses the built-in `{name}`")
            return False
        ours, theirs = ([ast.unparse(each) for each in module.binders(name)] for module in (source, target))
        here, there = ({_meaning(each) for each in module.origins(name)} for module in (source, target))
        is_shared = (target.name, name) in here or (source.name, name) in there or (here and here == there)
        if (is_shared and name not in self._names) or (
            ours == theirs and not here and all(map(_STATELESS.match, ours))
        ):
            return True
        raise _Obstacle(f"`{name}` means something else in `{target.name}`")

    def _provide(self, name: str) -> None:
        source = self._source
        if name in self._needed:
            return
        self._needed.add(name)
        if source.binders(name):
            self._import(name)
        elif self._target.binders(name) and hasattr(builtins, name):
            raise _Obstacle(f"`{name}` means something else in `{self._target.name}`")
        elif source.binders("*") and not hasattr(builtins, name):
            raise _Obstacle(f"`{name}` may come from an `import *`")

    def _import(self, name: str) -> None:
        """Into the target: as the source imports it, or else from the source."""
        source, binders = self._source, self._source.binders(name)
        is_there = self._is_in_target(name)
        plain = [(node, each) for node, each in source.plain_imports() if _bound(each) == name]
        if len(plain) == len(source.origins(name)) > 0:
            # The target may have it only for type checkers, or have another module of the same package.
            for node, origin in plain:
                if origin.module != self._target.name and _Origin(source.name, name) not in self._target.origins(name):
                    self._target = self._target.with_import(origin, getattr(node, "level", 0))
        elif is_there:
            return
        elif source.origins(name):
            for each in sorted(bound_by(*binders)):
                self._is_in_target(each)
            for each in sorted(used_by(*binders) - bound_by(*binders)):
                self._provide(each)
            self._target = self._target.with_paragraph(self._text_of(binders))
        else:
            self._borrowed.add(name)
            self._target = self._target.with_import(_Origin(source.name, name), self._level)

    def _text_of(self, statements: list[ast.stmt]) -> str:
        """As the target must spell them."""
        source, text = self._source, ""
        for index, each in enumerate(statements):
            if index:
                is_close = not isinstance(each, DEFINITIONS) and not isinstance(statements[index - 1], DEFINITIONS)
                text += "" if is_close else "\n\n"
            text += source.text[slice(*source.extent(each))].rstrip("\n") + "\n"
        return _replaced(text, import_spans(text, {}, (), source.package, self._target.package))

    def _with_definitions(self, arriving: list[ast.stmt]) -> _Module:
        """At the end, unless the target runs code that needs them."""
        target, text = self._target, self._text_of(arriving)
        if not arriving:
            return target
        for index, each in enumerate(target.body):
            at_once: list[ast.AST] = [each]
            if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef):
                at_once = [*each.decorator_list, each.args, *filter(None, [each.returns])]
            is_main = isinstance(each, ast.If) and "__name__" in used_by(each.test)
            if is_main or used_by(*at_once) & self._names:
                if late := bound_by(*target.body[index:]) & self._needed - bound_by(*target.body[:index]):
                    raise _Obstacle(f"`{target.name}` would need them before it defines `{min(late)}`")
                return target.with_lines(target.extent(each)[0], f"{text}\n\n")
        head = target.text.rstrip("\n")
        return target.replaced([TextSpan(len(head), len(target.text), f"\n\n\n{text}" if head else text)])

    def _left(self, taken: Collection[str]) -> _Module:
        """The source without the definitions, and without the imports that only they used."""
        left = self._source
        for each in reversed(self._moved):
            left = left.without_statement(self._source.body.index(each))
        listed = (node for each in left.binders("__all__") for node in ast.walk(each))
        exported = {node.value for node in listed if isinstance(node, ast.Constant)}
        # A block of imports goes first, since it may be all that needs another import.
        for name in sorted(self._needed, key=lambda name: all(map(_is_import, self._source.binders(name)))):
            binders = left.binders(name)
            is_offered = "*" in taken or any(each.name == each.alias == name for each in left.origins(name))
            if is_offered or not left.origins(name):
                continue
            going = {name}.union(*(bound_by(each) for each in binders if not _is_import(each)))
            code = (each for each in left.body if each not in binders and not _is_import(each))
            words = {word for each in code for word in re.findall(r"\w+", ast.unparse(each))}
            if going.isdisjoint({*words, *taken}):
                left = left.without_import(name)
        for name in sorted(self._names & (used_by(*left.body) | exported)):
            left = left.with_import(_Origin(self._target.name, name), self._level)
        return left


def _origins(node: ast.AST, package: str) -> Iterator[_Origin]:
    if isinstance(node, ast.Import):
        yield from (_Origin(each.name, None, each.asname) for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = module_of(node, package) or "." * node.level + (node.module or "")
        yield from (_Origin(module, each.name, each.asname) for each in node.names)


def _bound(origin: _Origin) -> str:
    return origin.alias or origin.name or origin.module.partition(".")[0]


def _meaning(origin: _Origin) -> tuple[str, str | None]:
    return (origin.module if origin.name or origin.alias else _bound(origin)), origin.name


def _order(origin: _Origin) -> tuple[bool, bool, bool, str]:
    """As isort has it, but that it cannot tell a project's own modules from installed ones."""
    is_standard = origin.module.partition(".")[0] in sys.stdlib_module_names
    return origin.module != _FUTURE, not is_standard, bool(origin.name), origin.module


def _item(origin: _Origin) -> str:
    return (origin.name or origin.module) + (f" as {origin.alias}" if origin.alias else "")


def _statement(file: PythonText, origin: _Origin, level: int) -> str:
    start = f"from {file.spelled(origin.module, level)} " if origin.name else ""
    return f"{start}import {_item(origin)}"


def _is_import(node: ast.AST) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _only_imports(statement: ast.stmt) -> bool:
    """Also of an `if` or a `try` that holds nothing else."""
    statements = (each for each in in_scope(statement) if isinstance(each, ast.stmt))
    return all(_is_import(each) or isinstance(each, ast.If | ast.Try) for each in statements)


def _has_code(text: str) -> bool:
    return re.search(r"(?m)^[ \t\f]*[^\s#]", text) is not None


def _replaced(text: str, spans: Iterable[TextSpan]) -> str:
    for start, end, new in sorted(spans, reverse=True):
        text = text[:start] + new + text[end:]
    return text
