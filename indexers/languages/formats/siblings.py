"""Blocks whose parts a grammar leaves side by side. Each function gives the first, main and last part for a node."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .markup import VOID_TAGS

if TYPE_CHECKING:
    from tree_sitter import Node

    Parts = tuple[Node, Node, Node]

_DART_LISTS = ("program", "class_body", "extension_body", "enum_body")
_DART_ENDS = (";", "function_body")
_DART_WHOLE = ("{", "}", ",", "annotation", "type_alias", "import_or_export", "library_name", "enum_constant")
_DART_WHOLE_ENDINGS = ("_definition", "_declaration", "_directive", "script_tag")
_ELIXIR_ATTRIBUTES = (b"doc", b"spec", b"impl", b"deprecated", b"tag", b"decorate")
# More of one name in a row are items that need no end tag.
_MAX_OPEN_TAGS = 8


def dart_member(node: Node) -> Parts:
    """A signature and its body; or the keywords, type and names of a variable."""
    if (node.parent or node).type not in _DART_LISTS or _is_whole_in_dart(node):
        return node, node, node
    first = last = node
    while (earlier := _beside(first, -1)) and not (earlier.type in _DART_ENDS or _is_whole_in_dart(earlier)):
        first = earlier
    while last.type not in _DART_ENDS and (later := _beside(last, 1)) and not _is_whole_in_dart(later):
        last = later
    return first, first if first.is_named else first.next_named_sibling or node, last


def elixir_definition(node: Node) -> Parts:
    """`@doc`, `@spec` and the like belong to the definition below them."""
    main = node
    while _is_elixir_attribute(main) and (later := _beside(main, 1)):
        main = later
    if main.type != "call":
        return node, node, node
    first = main
    while (earlier := _beside(first, -1)) and _is_elixir_attribute(earlier):
        first = earlier
    return first, main, main


def haskell_function(node: Node) -> Parts:
    """A signature, or failing that the first equation, with the equations that follow. A later one stands alone."""
    name, last = _haskell_name(node), node
    if name is not None and not ((earlier := _beside(node, -1)) and _haskell_name(earlier) == name):
        later = node
        while (later := _beside(later, 1)) and (later.type == "pragma" or _haskell_name(later) == name):
            last = last if later.type == "pragma" else later
    return node, node, last


def docker_stage(node: Node) -> Parts:
    """`FROM` and the instructions up to the next."""
    last = later = node
    while node.type == "from_instruction" and (later := later.next_named_sibling) and later.type != node.type:
        last = last if later.type == "comment" else later
    return node, node, last


def html_element(node: Node) -> Parts:
    """Where the grammar has guessed an element's end.

    It gives `<img>` the text that follows. It also ends the component `<Col>` early, and `<p>` at a `<div>`.
    """
    start = node.child(0) if node.type == "element" else None
    if start is None or not (name := _open_tag(node)):
        return node, node, node
    if name in VOID_TAGS:
        return node, node, start
    depth, later = 1, node
    while later := later.next_named_sibling:
        is_end = later.type == "erroneous_end_tag" and _tag_name(later) == name
        depth += (_open_tag(later) == name) - is_end
        if not depth:
            return node, node, later
        if depth > _MAX_OPEN_TAGS:
            break
    return node, node, start if name.lower() in VOID_TAGS else node


def _open_tag(node: Node) -> str:
    """The name of an element that has no end tag."""
    if node.type != "element" or node.child(node.child_count - 1).type in ("end_tag", "self_closing_tag"):
        return ""
    return _tag_name(node.child(0))


def _tag_name(tag: Node) -> str:
    return (tag.named_child(0).text or b"").decode(errors="replace") if tag.named_child_count else ""


def _is_whole_in_dart(node: Node) -> bool:
    return node.type in _DART_WHOLE or node.type.endswith(_DART_WHOLE_ENDINGS) or node.is_extra


def _is_elixir_attribute(node: Node) -> bool:
    operand = node.child_by_field_name("operand") if node.type == "unary_operator" else None
    target = operand and operand.child_by_field_name("target")
    return bool(target and target.text in _ELIXIR_ATTRIBUTES)


def _haskell_name(node: Node) -> bytes | None:
    if node.type not in ("signature", "function", "bind"):
        return None
    name = node.child_by_field_name("name") or node.child(0).child_by_field_name("operator")
    return name and (name.text or b"").strip(b"()`")


def _beside(node: Node, step: int) -> Node | None:
    """The next sibling in that direction, comments aside."""
    found = node.next_sibling if step > 0 else node.prev_sibling
    while found and ("comment" in found.type or found.type == "haddock"):
        found = found.next_sibling if step > 0 else found.prev_sibling
    return found
