"""From a tree to its symbols, in the order of the text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..languages.grammars import MARKDOWN, Grammar
from ..languages.macros import macro_body
from ..languages.markdown import MarkdownSection
from ..syntax.blocks import extent_of, last_row_of
from ..syntax.parsed import Parsed, Unparsed
from ..syntax.tree_sitter import definition_matches
from .symbol import Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

_PARTS = frozenset(("name", "declarator", "owner", "callee"))
_DATA = frozenset(("variable", "constant", "field", "key", "declaration"))
_CODE = frozenset(("function", "method", "constructor", "test", "scope", "expression"))
_TYPES = frozenset(("class", "struct", "union", "enum", "interface", "trait", "impl"))
# Each symbol's qualified name repeats those around it.
_MAX_NESTING = 100
_MAX_NAME_CHARACTERS = 200
_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_LAST_PART = re.compile(r"[^.:]+$")
_OPERATOR = re.compile(r"(?<![^\s:])operator(?![\w$\x80-\U0010ffff])")
# `\w` alone would end a name at an accent that is written as a character of its own.
_WORD = re.compile(r"[\w\x80-\U0010ffff]+")


class _Capture(NamedTuple):
    """A definition that the query captured, or a scope if it has no name."""

    node: Node
    kind: str
    name: Node | None = None
    owner: Node | None = None


class _Enclosing(NamedTuple):
    """A definition or scope that encloses what follows."""

    node: Node
    kind: str
    prefix: str
    depth: int


def symbols_of(parsed: Parsed) -> list[Symbol]:
    symbols: list[Symbol] = []
    stack = [_Enclosing(parsed.root, "file", "", 0)]
    for found in _captures(parsed):
        while len(stack) > 1 and not _encloses(parsed.grammar, stack[-1], found):
            stack.pop()
        outer = stack[-1]
        if found.name is None or (outer.kind in _CODE and _is_local(parsed.grammar, found)):
            # The function that is a definition's value adds no level of its own.
            stack.append(outer._replace(node=found.node, kind="scope"))
            continue
        if outer.depth > _MAX_NESTING:
            raise Unparsed(f"its definitions are nested over {_MAX_NESTING} deep")
        symbol, prefix = _symbol(parsed, found, found.name, outer)
        symbols.append(symbol)
        stack.append(_Enclosing(found.node, symbol.kind, prefix + parsed.grammar.separator, outer.depth + 1))
    return symbols


def _is_local(grammar: Grammar, found: _Capture) -> bool:
    return found.kind in _DATA and (found.node.parent or found.node).type != grammar.local_type


def symbols_of_sections(sections: Sequence[MarkdownSection], lines: Sequence[str]) -> list[Symbol]:
    symbols: list[Symbol] = []
    outer: list[MarkdownSection] = []
    for section in sections:
        title, level, first, _, last = section
        outer = [*(each for each in outer if each.level < level), section]
        qualified = MARKDOWN.separator.join(each.title for each in outer)
        column = max(lines[first - 1].find(title[:1]), 0)
        symbols.append(Symbol(title, qualified, "heading", first, last, first, column, len(outer) - 1, MARKDOWN))
    return symbols


def _captures(parsed: Parsed) -> Iterator[_Capture]:
    """Outer before inner, and each name once."""
    by_place: dict[tuple[int, bool], _Capture] = {}
    for _, captures in sorted(definition_matches(parsed.grammar, parsed.root), key=lambda match: match[0]):
        if found := _interpret(parsed, {part: nodes[0] for part, nodes in captures.items()}):
            by_place.setdefault(((found.name or found.node).id, found.name is None), found)
    defined = {found.node.id for found in by_place.values() if found.name}
    kept = (found for found in by_place.values() if found.name or found.node.id not in defined)
    return iter(sorted(kept, key=lambda found: (found.node.start_byte, -found.node.end_byte, _name_start(found))))


def _name_start(found: _Capture) -> int:
    return found.name.start_byte if found.name else 0


def _interpret(parsed: Parsed, captures: dict[str, Node]) -> _Capture | None:
    (kind,) = captures.keys() - _PARTS
    node, name = captures[kind], captures.get("name")
    if declarator := captures.get("declarator"):
        return _declared(parsed, node, kind, declarator)
    if kind == "expression":
        # A named function counts unless a variable or a member already names it.
        is_named = (node.parent or node).type in ("variable_declarator", "assignment_expression", "pair")
        return None if is_named else _Capture(node, "function", name)
    if name and not 0 < name.end_byte - name.start_byte <= 10 * _MAX_NAME_CHARACTERS:
        return None
    return _Capture(node, kind, name, captures.get("owner"))


def _declared(parsed: Parsed, node: Node, kind: str, name: Node) -> _Capture | None:
    """C wraps a name in its type: `(*handlers[4])(int)`."""
    if node.type == "expression_statement":
        return _defined_by_macro(parsed, node, name)
    wrapper = name
    while name.type.endswith("declarator") and name.named_child_count:
        wrapper, name = name, name.child_by_field_name("declarator") or name.named_child(name.named_child_count - 1)
    is_callable = wrapper.type == "function_declarator" or name.type == "operator_cast"
    if name.is_missing or not name.type.endswith(("identifier", "_name", "_cast", "_function", "primitive_type")):
        return None
    if kind == "function" and not node.child_by_field_name("type") and parsed.text(name).isupper():
        return _defined_by_macro(parsed, node, name) or _Capture(node, kind, name)
    if parsed.text(name) in ("struct", "union", "enum"):
        return None
    if kind in ("variable", "field") and is_callable:
        # `DEFINE_LOCK(name);` looks like a prototype.
        arguments = wrapper.child_by_field_name("parameters")
        if arguments and parsed.text(name).startswith(("DEFINE_", "DECLARE_")):
            words = [each for each in arguments.named_children if parsed.text(each).isidentifier()]
            return _Capture(node, kind, words[0]) if words else None
        kind = "declaration"
    is_attribute = parsed.source.startswith(b"__", name.start_byte) and _defines_type(node)
    return None if is_attribute and kind != "type" else _Capture(node, kind, name)


def _defines_type(declaration: Node) -> bool:
    specifier = declaration.child_by_field_name("type")
    return bool(specifier and specifier.child_by_field_name("body"))


def _defined_by_macro(parsed: Parsed, node: Node, macro: Node) -> _Capture | None:
    """`SYSCALL_DEFINE1(close, ...) {` defines `close`, and `TEST(Suite, Case) {` defines `Suite::Case`."""
    body = node.child_by_field_name("body") or macro_body(parsed, node)
    arguments = macro.next_named_sibling
    if node.start_point[1] or not (body and body.type == "compound_statement" and arguments):
        return None
    names = arguments.named_children
    if len(names) == 2 and "TEST" in parsed.text(macro):
        return _Capture(node, "test", names[1], names[0])
    return _Capture(node, "function", names[0]) if names and parsed.text(names[0]).isidentifier() else None


def _encloses(grammar: Grammar, outer: _Enclosing, found: _Capture) -> bool:
    if found.node.end_byte > outer.node.end_byte or found.node.id == outer.node.id:
        return False
    # `typedef struct a {...} b` defines two names side by side, and so does `a = b = 1`.
    is_beside = (grammar.has_macros and found.kind in _TYPES) or found.node.type == grammar.chained_type
    return not (is_beside and outer.kind in ("type", "variable", "field"))


def _symbol(parsed: Parsed, found: _Capture, name_node: Node, outer: _Enclosing) -> tuple[Symbol, str]:
    """The symbol, and what qualifies those within it."""
    grammar, kind, written = parsed.grammar, found.kind, " ".join(parsed.text(name_node).split())
    row, column = name_node.start_point[0], parsed.column(name_node)
    if name_node.type in ("string", "template_string"):
        written = name = written[1:-1][:_MAX_NAME_CHARACTERS]
        column += 1
    elif kind == "impl":
        written, trait = _type_name(written), found.node.child_by_field_name("trait")
        name = f"impl {parsed.text(trait).rpartition('::')[2]} for {written}" if trait else f"impl {written}"
    else:
        written, name = _whole_and_own_name(grammar, written)
        # The name may stand on a later row than its qualifiers.
        *above, before = parsed.text(name_node).rpartition(name or " ")[0].split("\n")
        row, column = row + len(above), len(before) + (0 if above else column)
    if found.owner:
        written = _type_name(parsed.text(found.owner)) + grammar.separator + written
    is_on_prototype = grammar.has_prototypes and ".prototype." in written
    if kind == "function" and (outer.kind in _TYPES or is_on_prototype):
        kind = "constructor" if grammar.has_macros and outer.prefix.split("::")[-2:-1] == [name] else "method"
    elif kind == "variable" and outer.kind in _TYPES:
        kind = "field"
    elif kind == "variable" and name.isupper():
        kind = "constant"
    extent = extent_of(parsed, found.node)
    first, last_row = extent.first.start_point[0], last_row_of(parsed, extent)
    qualified = outer.prefix + (written.replace(".prototype.", ".") if is_on_prototype else written)
    shown = outer.prefix + name if kind == "impl" else qualified
    return Symbol(name, shown, kind, first + 1, last_row + 1, row + 1, column, outer.depth, grammar), qualified


def _whole_and_own_name(grammar: Grammar, written: str) -> tuple[str, str]:
    """`Box<T>::get` gives `Box::get` and `get`. `operator int() const` is named `operator int`."""
    if grammar.has_operators:
        if found := _OPERATOR.search(written):
            name = found[0] + (written[found.end() :].partition("(")[0].rstrip() or "()")
            return _without_arguments(written[: found.start()]) + name, name
        written = _without_arguments(written)
    last = grammar.qualifies_names and not written.endswith("]") and _LAST_PART.search(written)
    return written, last[0].lstrip() if last else written


def _type_name(written: str) -> str:
    """`&mut a::Tree<T>` and `*Tree[T]` as `Tree`."""
    words = _WORD.findall(_without_arguments(written))
    return words[-1] if words else written


def _without_arguments(name: str) -> str:
    removed = 1
    while removed:
        name, removed = _ARGUMENTS.subn("", name)
    return name
