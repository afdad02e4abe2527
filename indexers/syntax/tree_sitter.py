"""The only calls into tree-sitter's module. It is imported on first use, which never comes in the server."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from ..languages import tables
from ..languages.grammars import Grammar

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query, Tree

    # The number of each pattern that matches, with its captures.
    Matches = list[tuple[int, dict[str, list[Node]]]]

# In a query, the patterns for uses follow this line. They match far more often, so an outline does without them.
_USES = "; Uses\n"


class BadGrammar(Exception):
    """A grammar or its query cannot be loaded. The message says why."""


def tree_of(grammar: Grammar, source: bytes, old: Tree | None = None) -> Tree:
    from tree_sitter import Parser

    parser = Parser(_language(grammar.loader))
    return parser.parse(source, old) if old else parser.parse(source)


def definition_matches(grammar: Grammar, root: Node) -> Matches:
    from tree_sitter import QueryCursor

    cursor = QueryCursor(_query(grammar, for_uses=False))
    if grammar.max_definition_depth:
        cursor.set_max_start_depth(grammar.max_definition_depth)
    return cursor.matches(root)


def use_matches(grammar: Grammar, root: Node) -> Matches:
    from tree_sitter import QueryCursor

    return QueryCursor(_query(grammar, for_uses=True)).matches(root)


@cache
def _language(loader: str) -> Language:
    from tree_sitter import Language, Parser

    try:
        load: Callable[[], object] = pkgutil.resolve_name(loader)
        language = Language(load())
        Parser(language)
    except Exception as error:  # Settings may name any module.
        raise BadGrammar(f"the grammar `{loader}` cannot be loaded ({error})") from None
    return language


@cache
def _query(grammar: Grammar, for_uses: bool) -> Query:
    from tree_sitter import Query, QueryError

    language = _language(grammar.loader)
    if grammar.query_text is None:
        files = (pkgutil.get_data(tables.__name__, f"{name}.scm") for name in (grammar.query or grammar.name).split())
        text = "".join((file or b"").decode().partition(_USES)[2 if for_uses else 0] for file in files)
    else:
        text = grammar.query_text or _own_query(grammar)
    try:
        return Query(language, text)
    except QueryError as error:
        raise BadGrammar(f"the query for {grammar.title} is wrong ({error})") from None


def _own_query(grammar: Grammar) -> str:
    """Many wheels bring the query by which GitHub finds their definitions."""
    try:
        return importlib.import_module(grammar.loader.partition(":")[0]).TAGS_QUERY
    except (AttributeError, OSError):
        raise BadGrammar(f"`{grammar.loader}` brings no query, so settings must name one") from None
