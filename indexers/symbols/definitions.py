"""From a tree to its symbols, in the order of the text.

A query's pattern captures the definition under the name of its kind, and one of: `@name`, which may be qualified or
quoted, or be several nodes that span it; `@declarator`, a C declarator that holds the name; or nothing, for a `@scope`
that hides its variables. `@owner` is a type that qualifies the name, and each `@qualifier` a word that does. Captures
that start with `_` are for predicates. Where two patterns capture the same name, the first wins.
`@opaque` is what a macro may make definitions of, unless another pattern finds the definition.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ...hashline.ranges import Ranges
from ..languages.formats.sections import ScannedSection
from ..languages.grammars import Grammar
from ..languages.macros import macro_body
from ..syntax.blocks import Extent, extent_of, last_row_of
from ..syntax.parsed import Parsed, Unparsed
from ..syntax.tree_sitter import definition_matches
from .symbol import Naming, Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

    from ..syntax.tree_sitter import Matches

# The captures that are no kind of definition. The later ones are those of uses, and of the queries that wheels bring.
_NO_KIND = re.compile(
    r"(?:name|declarator|owner|qualifier|receiver|import|imported|alias|doc|ignore|opaque)$|_|reference\.|local\."
)
_DATA = frozenset(("variable", "constant", "field", "key", "declaration"))
_CODE = frozenset(("function", "method", "constructor", "property", "test", "item", "scope", "expression"))
_TYPES = frozenset(
    ("class", "struct", "union", "enum", "interface", "trait", "impl", "object", "companion", "extension")
)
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
    # The last of the nodes that span the name, if there are several.
    name_end: Node | None = None
    qualifiers: Sequence[Node] = ()


class _Enclosing(NamedTuple):
    """A definition or scope that encloses what follows."""

    node: Node
    kind: str
    prefix: str
    depth: int
    # The byte where it ends, which may lie past its node.
    end: int
    name: str = ""


def symbols_and_macro_lines(parsed: Parsed) -> tuple[list[Symbol], Ranges]:
    matches = definition_matches(parsed.grammar, parsed.root)
    found = list(_captures(parsed, matches))
    opaque = [node for _, captures in matches for node in captures.get("opaque", ())]
    defined = {each.node.id for each in found} if opaque else ()
    lines = ((node.start_point[0] + 1, parsed.last_row(node) + 1) for node in opaque if node.id not in defined)
    return _symbols(parsed, found), Ranges(lines)


def _symbols(parsed: Parsed, captures: Sequence[_Capture]) -> list[Symbol]:
    symbols: list[Symbol] = []
    stack = [_Enclosing(parsed.root, "file", "", 0, len(parsed.source))]
    for found in captures:
        while len(stack) > 1 and not _encloses(parsed.grammar, stack[-1], found):
            stack.pop()
        outer = stack[-1]
        if found.name is None or (outer.kind in _CODE and _is_local(parsed.grammar, found)):
            # The function that is a definition's value adds no level of its own.
            stack.append(outer._replace(node=found.node, kind="scope", end=found.node.end_byte))
            continue
        if outer.depth > _MAX_NESTING:
            raise Unparsed(f"its definitions are nested over {_MAX_NESTING} deep")
        if found.node.start_byte >= outer.node.end_byte and parsed.text(found.name) == outer.name:
            continue  # A further equation of the same function.
        extent = extent_of(parsed, found.node)
        symbol, prefix = _symbol(parsed, found, found.name, outer, extent)
        symbols.append(symbol)
        end = found.node.end_byte if extent.last == extent.node else extent.last.end_byte
        stack.append(
            _Enclosing(found.node, symbol.kind, prefix + parsed.grammar.separator, outer.depth + 1, end, symbol.name)
        )
    return symbols


def _is_local(grammar: Grammar, found: _Capture) -> bool:
    return found.kind in _DATA and (found.node.parent or found.node).type != grammar.local_type


def symbols_of_sections(grammar: Grammar, sections: Sequence[ScannedSection]) -> list[Symbol]:
    symbols: list[Symbol] = []
    outer: list[ScannedSection] = []
    for section in sections:
        outer = [*(each for each in outer if each.level < section.level), section]
        if section.kind:
            qualified = grammar.separator.join(each.qualifier + each.title for each in outer)
            place = section.first, section.last, section.line, section.column
            symbols.append(Symbol(section.title, qualified, section.kind, *place, len(outer) - 1, _naming(grammar)))
    return symbols


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`" else text


@cache
def _naming(grammar: Grammar) -> Naming:
    return Naming(grammar.private_mark, grammar.has_prototypes)


@cache
def _kind_among(captures: tuple[str, ...]) -> str | None:
    return next((each for each in captures if not _NO_KIND.match(each)), None)


def _captures(parsed: Parsed, matches: Matches) -> Iterator[_Capture]:
    """Outer before inner, and each name once."""
    by_place: dict[tuple[int, bool], _Capture] = {}
    for _, captures in sorted(matches, key=lambda match: match[0]):
        if found := _interpret(parsed, captures):
            by_place.setdefault(((found.name or found.node).id, found.name is None), found)
    defined = {found.node.id for found in by_place.values() if found.name}
    kept = (found for found in by_place.values() if found.name or found.node.id not in defined)
    return iter(sorted(kept, key=lambda found: (found.node.start_byte, -found.node.end_byte, _name_start(found))))


def _name_start(found: _Capture) -> int:
    return found.name.start_byte if found.name else 0


def _interpret(parsed: Parsed, captures: dict[str, list[Node]]) -> _Capture | None:
    capture = _kind_among(tuple(captures))
    if capture is None:
        return None
    kind, node, names = capture.removeprefix("definition."), captures[capture][0], captures.get("name")
    name, name_end = (names[0], names[-1]) if names else (None, None)
    if declarators := captures.get("declarator"):
        return _declared(parsed, node, kind, declarators[0])
    if kind == "expression":
        # A named function counts unless a variable or a member already names it.
        is_named = (node.parent or node).type in ("variable_declarator", "assignment_expression", "pair")
        return None if is_named else _Capture(node, "function", name)
    if name and name_end and not 0 < name_end.end_byte - name.start_byte <= 10 * _MAX_NAME_CHARACTERS:
        return None
    owner = captures["owner"][0] if "owner" in captures else None
    return _Capture(node, kind, name, owner, name_end, captures.get("qualifier", ()))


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
    if found.node.end_byte > outer.end or found.node.id == outer.node.id:
        return False
    # `typedef struct a {...} b` defines two names side by side, and so does `a = b = 1`.
    is_beside = (grammar.has_macros and found.kind in _TYPES) or found.node.type == grammar.chained_type
    return not (is_beside and outer.kind in ("type", "variable", "field"))


def _symbol(parsed: Parsed, found: _Capture, name_node: Node, outer: _Enclosing, extent: Extent) -> tuple[Symbol, str]:
    """The symbol, and what qualifies those within it."""
    grammar, kind = parsed.grammar, found.kind
    written, name, row, column = _names(parsed, found, name_node)
    written = grammar.separator.join([*(unquoted(parsed.text(each)) for each in found.qualifiers), written])
    if found.owner:
        written = _type_name(parsed.text(found.owner)) + grammar.separator + written
    is_on_prototype = grammar.has_prototypes and ".prototype." in written
    if kind == "function" and (outer.kind in _TYPES or is_on_prototype):
        kind = "constructor" if grammar.has_macros and outer.prefix.split("::")[-2:-1] == [name] else "method"
    elif kind == "variable" and outer.kind in _TYPES:
        kind = "field"
    elif kind == "variable" and name.isupper():
        kind = "constant"
    first, last_row = extent.first.start_point[0], last_row_of(parsed, extent)
    qualified = outer.prefix + (written.replace(".prototype.", ".") if is_on_prototype else written)
    shown = outer.prefix + name if kind == "impl" else qualified
    # The members of a companion with no name go by that of its class.
    qualified = outer.prefix.removesuffix(grammar.separator) if kind == "companion" else qualified
    return Symbol(name, shown, kind, first + 1, last_row + 1, row + 1, column, outer.depth, _naming(grammar)), qualified


def _names(parsed: Parsed, found: _Capture, node: Node) -> tuple[str, str, int, int]:
    """The name with the qualifiers that it is written with, the name alone, and the row and column of that."""
    text = parsed.written[node.start_byte : (found.name_end or node).end_byte].decode(errors="replace")
    written, row, column = " ".join(text.split()), node.start_point[0], parsed.column(node)
    if node.type == "string" or unquoted(written) != written:
        name = written[1:-1][:_MAX_NAME_CHARACTERS]
        return name, name, row, column + 1
    if node.type == "simple_symbol":
        return written[1:], written[1:], row, column + 1
    if found.kind == "impl":
        written, trait = _type_name(written), found.node.child_by_field_name("trait")
        name = f"impl {parsed.text(trait).rpartition('::')[2]} for {written}" if trait else f"impl {written}"
        return written, name, row, column
    if noise := parsed.grammar.not_in_names:
        written = name = " ".join(re.sub(noise, "", text).split())[:_MAX_NAME_CHARACTERS]
        lead = text.removesuffix(re.sub(rf"\A(?:\s|{noise}|(?!))*+", "", text))
    else:
        written, name = _whole_and_own_name(parsed.grammar, written)
        lead = text.rpartition(name or " ")[0]
    # The name may stand on a later row than what leads up to it.
    *above, before = lead.split("\n")
    return written, name, row + len(above), len(before) + (0 if above else column)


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
