"""Taking definitions from one Python module to another, with the imports that they need. It runs in a parser worker."""

import ast
import builtins
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ....hashline.spans import TextSpan
from .imports import import_spans
from .module import FUTURE, Module, Obstacle, Origin, Place, is_import, is_standard, name_of, with_spans
from .startup import changed_at_once, decorators_of, is_annotated, used_at_once
from .text import DEFINITIONS, bound_by, module_of, used_by

# Two modules may each have their own of these, to the same effect.
_STATELESS = re.compile(r"\w+ = [\w.]*\b(?:TypeVar|ParamSpec|TypeVarTuple|getLogger)\(")


class Transferred(NamedTuple):
    """Both new texts, and what may now behave otherwise."""

    source: str
    target: str
    # What was one variable of the source, and is now one in each module.
    copied: set[str]
    warnings: list[str]


def transferred(source: Place, target: Place, names: list[str], taken: Collection[str]) -> Transferred | str:
    """A string says what stands in the way. Other files take the names in `taken` from the source."""
    try:
        return _Transfer(Module(source), Module(target), set(names)).run(taken)
    except Obstacle as obstacle:
        return str(obstacle)


class _Transfer:
    """The work for one set of names. `_source` stays as it was, and `_target` grows."""

    def __init__(self, source: Module, target: Module, names: set[str]) -> None:
        self._source, self._target, self._names = source, target, names
        self._moved = [each for each in source.body if source.described_by(each) & names]
        # What the target uses, and does not bind itself.
        self._unbound = used_by(*target.body) - bound_by(*target.body)
        self._needed = set[str]()
        self._level = int(any(getattr(each, "level", 0) for each in (*source.body, *target.body)))

    def run(self, taken: Collection[str]) -> Transferred:
        source, names = self._source, self._names
        self._check()
        self._check_order()
        self._drop_own_imports()
        arriving = [each for each in self._moved if not all(map(self._is_in_target, source.described_by(each)))]
        for name in sorted(used_by(*arriving) - names):
            self._provide(name)
        warnings = list(self._match_annotations(arriving))
        target, left = self._with_definitions(arriving), self._left(taken)
        warnings += self._warnings(left)
        copied = {name for name in self._needed if source.binders(name)} | (names & bound_by(*left.body))
        return Transferred(left.text, target.text, copied, warnings)

    def _check(self) -> None:
        source = self._source
        for name in sorted(self._names):
            if not source.binders(name) or source.origins(name):
                raise Obstacle(f"`{source.name}` does not define `{name}` at its top level")
        for each in self._moved:
            if others := bound_by(each) - self._names:
                raise Obstacle(f"the statement on line {each.lineno} also defines `{min(others)}`. Move that too")
        if any(isinstance(node, ast.ImportFrom) and not module_of(node, source.package) for node in source.body):
            raise Obstacle(f"`{source.name}` has relative imports, but no `__init__.py` tells from which package")
        rebound = (node for each in source.body for node in ast.walk(each) if isinstance(node, ast.Global))
        inside = {node for each in self._moved for node in ast.walk(each)}
        used_inside, used_outside = used_by(*self._moved), used_by(*(e for e in source.body if e not in self._moved))
        for node in rebound:
            for name in node.names:
                goes = name in self._names
                if goes != (node in inside) or name in (used_outside if goes else used_inside):
                    raise Obstacle(f"line {node.lineno} makes `{name}` global, and two modules cannot share that")

    def _check_order(self) -> None:
        """An import gives a name's last value, so what took an earlier one cannot be parted from it."""
        source = self._source
        for each in source.body:
            for name in sorted(used_at_once(each)):
                later = [other.lineno > each.lineno for other in source.binders(name)]
                is_parted = (each in self._moved) != (name in self._names) and not source.origins(name)
                if is_parted and any(later) and (not all(later) or hasattr(builtins, name)):
                    raise Obstacle(f"line {each.lineno} uses `{name}`, which gets another value further down")

    def _match_annotations(self, arriving: list[ast.stmt]) -> Iterator[str]:
        """Gives the target the source's `from __future__ import annotations`, and warns of what that changes."""
        target, future = self._target, Origin(FUTURE, "annotations")
        here, there = (future in each.origins("annotations") for each in (self._source, target))
        if here == there or not is_annotated(arriving):
            return
        self._target = target.with_import(future, 0)
        if there or is_annotated(target.body):
            whose = "the moved code" if there else f"all of `{target.name}`"
            yield f"`from __future__ import annotations` now holds for {whose}, so annotations are strings at run time"

    def _warnings(self, left: Module) -> Iterator[str]:
        """Of what relied on the two parts being one module."""
        source, target = self._source, self._target
        for name in sorted(changed_at_once(*left.body) & self._names):
            yield f"`{source.name}` may set up `{name}`, which can now be used without importing that module"
        for name in sorted(() if left.imports(target.name) else decorators_of(*self._moved)):
            if source.binders(name) and not (source.origins(name) and all(map(is_standard, source.origins(name)))):
                yield f"a decorator from `{name}` may register the moved code, and now waits for `import {target.name}`"
        for name in sorted(self._needed & bound_by(*left.body) - used_by(*left.body)):
            if target.binders(name) and not (source.origins(name) or target.origins(name)):
                yield f"`{source.name}` no longer uses its `{name}`, as the moved code takes that of `{target.name}`"
        strings = {node.value for each in left.body for node in ast.walk(each) if isinstance(node, ast.Constant)}
        for name in sorted((self._names & strings) - bound_by(*left.body)):
            yield f"`{source.name}` no longer has `{name}`, but still names it in a string"

    def _drop_own_imports(self) -> None:
        """The target's imports of the names, which may have been made to lead to itself."""
        for _, origin in self._target.plain_imports():
            if origin.module in (self._source.name, self._target.name) and origin.name in self._names:
                if name_of(origin) != origin.name:
                    raise Obstacle(f"`{self._target.name}` imports `{origin.name}` under an alias")
                self._target = self._target.without_import(name_of(origin))

    def _is_in_target(self, name: str) -> bool:
        """Whether the target has the name already. It must mean the same there."""
        source, target = self._source, self._target
        if not target.binders(name):
            if name in self._unbound and hasattr(builtins, name):
                raise Obstacle(f"`{target.name}` uses the built-in `{name}`")
            if name in self._unbound and any(each.module != source.name for each in target.origins("*")):
                raise Obstacle(f"`{target.name}` may have another `{name}` from an `import *`")
            return False
        ours, theirs = ([ast.unparse(each) for each in module.binders(name)] for module in (source, target))
        here, there = ({_meaning(each) for each in module.origins(name)} for module in (source, target))
        is_shared = (target.name, name) in here or (source.name, name) in there or (here and here == there)
        if (is_shared and name not in self._names) or (
            ours == theirs and not here and all(map(_STATELESS.match, ours))
        ):
            return True
        raise Obstacle(f"`{name}` means something else in `{target.name}`")

    def _provide(self, name: str) -> None:
        source = self._source
        if name in self._needed:
            return
        self._needed.add(name)
        if source.binders(name):
            self._import(name)
        elif self._target.binders(name) and hasattr(builtins, name):
            raise Obstacle(f"`{name}` means something else in `{self._target.name}`")
        elif source.binders("*") and not hasattr(builtins, name):
            raise Obstacle(f"`{name}` may come from an `import *`")

    def _import(self, name: str) -> None:
        """Into the target: as the source imports it, or else from the source."""
        source, binders = self._source, self._source.binders(name)
        is_there = self._is_in_target(name) and (source.is_for_checkers(name) or not self._target.is_for_checkers(name))
        plain = [(node, each) for node, each in source.plain_imports() if name_of(each) == name]
        if len(plain) == len(source.origins(name)) > 0:
            for node, origin in plain:
                self._copy_import(origin, getattr(node, "level", 0), is_there=is_there)
        elif is_there:
            return
        elif source.origins(name):
            for each in sorted(bound_by(*binders)):
                self._is_in_target(each)
            for each in sorted(used_by(*binders) - bound_by(*binders)):
                self._provide(each)
            self._target = self._target.with_paragraph(self._text_of(binders))
        else:
            self._target = self._target.with_import(Origin(source.name, name), self._level)

    def _copy_import(self, origin: Origin, level: int, *, is_there: bool) -> None:
        """Also if the name `is_there`, since the target may have another module of the same package."""
        name = name_of(origin)
        if origin.module == self._target.name:
            if origin.name != name or not is_there:
                raise Obstacle(f"the moved code takes `{name}` from `{origin.module}`, which has no such name")
        elif not (is_there and Origin(self._source.name, name) in self._target.origins(name)):
            self._target = self._target.with_import(origin, level)

    def _text_of(self, statements: list[ast.stmt]) -> str:
        """As the target must spell them."""
        source, text = self._source, ""
        for index, each in enumerate(statements):
            if index:
                is_close = not isinstance(each, DEFINITIONS) and not isinstance(statements[index - 1], DEFINITIONS)
                text += "" if is_close else "\n\n"
            text += source.text[slice(*source.extent(each))].rstrip("\n") + "\n"
        return with_spans(text, import_spans(text, {}, (), source.package, self._target.package))

    def _with_definitions(self, arriving: list[ast.stmt]) -> Module:
        """At the end, unless the target runs code that needs them."""
        target, text = self._target, self._text_of(arriving)
        if not arriving:
            return target
        reaching = set(self._names)
        uses = [(bound_by(each), used_by(each)) for each in target.body]
        while callers := {name for bound, used in uses if used & reaching for name in bound} - reaching:
            reaching |= callers
        for index, each in enumerate(target.body):
            is_main = isinstance(each, ast.If) and "__name__" in used_by(each.test)
            if is_main or used_at_once(each) & reaching:
                if late := bound_by(*target.body[index:]) & self._needed - bound_by(*target.body[:index]):
                    raise Obstacle(f"`{target.name}` would need them before it defines `{min(late)}`")
                return target.with_lines(target.extent(each)[0], f"{text}\n\n")
        head = target.text.rstrip("\n")
        return target.replaced([TextSpan(len(head), len(target.text), f"\n\n\n{text}" if head else text)])

    def _left(self, taken: Collection[str]) -> Module:
        """The source without the definitions, and without the imports that only they used."""
        left = self._source
        for each in reversed(self._moved):
            left = left.without_statement(self._source.body.index(each))
        listed = (node for each in left.binders("__all__") for node in ast.walk(each))
        exported = {node.value for node in listed if isinstance(node, ast.Constant)}
        # A block of imports goes first, since it may be all that needs another import.
        for name in sorted(self._needed, key=lambda name: all(map(is_import, self._source.binders(name)))):
            binders = left.binders(name)
            is_offered = "*" in taken or any(each.name == each.alias == name for each in left.origins(name))
            if is_offered or not left.origins(name):
                continue
            going = {name}.union(*(bound_by(each) for each in binders if not is_import(each)))
            code = (each for each in left.body if each not in binders and not is_import(each))
            words = {word for each in code for word in re.findall(r"\w+", ast.unparse(each))}
            if going.isdisjoint({*words, *taken}):
                left = left.without_import(name)
        for name in sorted(self._names & (used_by(*left.body) | exported)):
            left = left.with_import(Origin(self._target.name, name), self._level)
        return left


def _meaning(origin: Origin) -> tuple[str, str | None]:
    return (origin.module if origin.name or origin.alias else name_of(origin)), origin.name
