"""The only calls into tree-sitter's module. It is imported on first use, which never comes in the server."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from ..languages.grammars import Grammar
from ..languages.queries import QUERIES

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query, Tree


def tree_of(grammar: Grammar, source: bytes, old: Tree | None = None) -> Tree:
    from tree_sitter import Parser

    parser = Parser(_language(grammar))
    return parser.parse(source, old) if old else parser.parse(source)


def definition_matches(grammar: Grammar, root: Node) -> list[tuple[int, dict[str, list[Node]]]]:
    """The number of each pattern that matches, with its captures."""
    from tree_sitter import QueryCursor

    cursor = QueryCursor(_query(grammar))
    if grammar.max_definition_depth:
        cursor.set_max_start_depth(grammar.max_definition_depth)
    return cursor.matches(root)


@cache
def _language(grammar: Grammar) -> Language:
    from tree_sitter import Language

    module, function = grammar.loader.split(":")
    load: Callable[[], object] = getattr(importlib.import_module(module), function)
    return Language(load())


@cache
def _query(grammar: Grammar) -> Query:
    from tree_sitter import Query

    return Query(_language(grammar), QUERIES[grammar.name])
