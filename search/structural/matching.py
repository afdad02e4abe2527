"""The calls into ast-grep. They run in a parser worker."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ...hashline.spans import TextSpan
from .brackets import with_brackets
from .languages import AstLanguage
from .pattern import Pattern, Token
from .rewriting import Capture, Match, Rewriter, Span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# One of ast-grep's rules.
Rule = dict[str, Any]
# What stands for a metavariable while a pattern is parsed as ordinary code.
_STAND_IN = "zq{}qz"
_ONLY_STAND_INS = re.compile(r"(?:[\s,;]*\$?zq\d+qz)+[\s,;]*")
_WORDS = re.compile(r""""[^"\n]*"|'[^'\n]*'|\w+|\S""")
_STATEMENT_KINDS = re.compile("block|body|statement")
_TEXT_KINDS = re.compile("^(?!concatenated).*(?:string|heredoc|text_block)")


class TextMatches(NamedTuple):
    """The matches in one text, and with a replacement what becomes of them. Places are offsets in characters."""

    spans: list[Span]
    # Where the pattern's words stand in code that is not parsed.
    blind_spots: list[int]
    replacements: Sequence[TextSpan] = ()
    rewritten: int = 0
    # The matches that were not rewritten, since `new` has no place for some of their text.
    left: Sequence[int] = ()


def rules_for(language: AstLanguage, pattern: Pattern) -> list[Rule]:
    """One for each way in which the pattern is valid code. ast-grep itself takes anything, and matches nothing."""
    rules: list[Rule] = []
    for tokens in pattern.spellings():
        kinds: dict[str, Rule] = {}
        for context in ("@", *language.contexts):
            for kind, rule in _readings(language, context, tokens):
                kinds.setdefault(kind, rule)
        if not (kinds or rules):
            return []
        rules += kinds.values()
        if language.name == "python" and "call" in kinds:
            rules += _for_generators(tokens)
    return rules


def find(language: AstLanguage, rules: list[Rule], pattern: Pattern, text: str, new: list[Token] | None) -> TextMatches:
    root = _parse(text, language)
    nodes = root.find_all(any=rules)  # pyright: ignore[reportArgumentType]
    captured = ((node, _captures(pattern, node, text)) for node in nodes)
    found = [(node, captures) for node, captures in captured if captures is not None]
    spans = sorted({_span(node) for node, _ in found})
    blind_spots = list(_blind_spots(language, root, pattern.words, spans))
    if new is None:
        return TextMatches(spans, blind_spots)
    matches = [Match(*_span(node), captures, _comments(node)) for node, captures in found]
    texts = [_span(each) for node, _ in found if "\n" in node.text() for each in _long_texts(node)]
    rewriter = Rewriter(text, pattern.tokens, new, matches, texts)
    replacements = with_brackets(text, rewriter.replacements(), partial(_kinds_at, language))
    return TextMatches(spans, blind_spots, replacements, len(rewriter.rewritten), sorted(rewriter.left))


def _parse(text: str, language: AstLanguage) -> SgNode:
    from ast_grep_py import SgRoot

    return SgRoot(text, language.name).root()


def _kinds_at(language: AstLanguage, text: str, places: Sequence[Span]) -> list[str]:
    """Of the node at each place, or "". A statement's semicolon may lie beyond it."""
    kinds = [""] * len(places)
    waiting = [(_parse(text, language), list(range(len(places))))]
    while waiting:
        node, indexes = waiting.pop()
        children = node.children()
        spans = list(map(_span, children))
        within: dict[int, list[int]] = {}
        for index in indexes:
            start, end = places[index]
            at = bisect_right(spans, start, key=lambda span: span[0]) - 1
            # A parser may save the node by giving up the operator before it.
            if at < 0 or (at and spans[at][0] == start and children[at - 1].kind() == "ERROR"):
                continue
            if spans[at][1] < end:
                # In HCL's grammar, brackets are no node of their own.
                is_bracketed = (text[slice(*spans[at])], spans[at + 2 : at + 3]) == ("(", [(end - 1, end)])
                kinds[index] = "parenthesized" if is_bracketed and node.kind().endswith("_operation") else ""
            elif spans[at][0] == start and spans[at][1] <= end + 1 and text[end : spans[at][1]] in ("", ";"):
                is_misplaced = f"{node.kind()} > {children[at].kind()}" in language.only_last and at < len(children) - 1
                kinds[index] = "" if is_misplaced else _sound_kind(children[at], end)
            else:
                within.setdefault(at, []).append(index)
        waiting += ((children[at], inner) for at, inner in within.items())
    return kinds


def _sound_kind(node: SgNode, end: int) -> str:
    """Of the innermost node that covers as much. Empty if it holds a syntax error."""
    if node.kind() == "ERROR" or node.find(kind="ERROR"):
        return ""
    while (first := node.child(0)) and _span(first)[1] >= end:
        node = first
    return node.kind()


def _readings(language: AstLanguage, context: str, tokens: Sequence[Token]) -> Iterator[tuple[str, Rule]]:
    before, after = context.split("@")
    for stand_in in (_STAND_IN, f"${_STAND_IN}") if language.name == "php" else (_STAND_IN,):
        sample = "".join(gap + (text if hole is None else stand_in.format(hole)) for gap, text, hole in tokens)
        root, place = _parse(before + sample + after, language), (len(before), len(before) + len(sample))
        nodes = list(_walk(root))
        whole = [node for node in nodes[1:] if _span(node) == place and node.is_named() and node.kind() != "ERROR"]
        if whole and not any(map(_is_fault, nodes)):
            kind = whole[-1].kind()
            rule = {"pattern": {"context": before + _source(tokens) + after, "selector": kind}}
            # It may not even match itself, as when a metavariable is only a part of a name.
            with suppress(RuntimeError):
                if any(_span(node) == place for node in root.find_all(**rule)):  # pyright: ignore
                    yield kind, rule


def _for_generators(tokens: Sequence[Token]) -> Iterator[Rule]:
    """In `f(x for x in y)` the grammar sees no list of arguments."""
    if len(tokens) > 3 and (tokens[-3].text, tokens[-1].text) == ("(", ")") and tokens[-2].hole is not None:
        argument = {"field": "arguments", "kind": "generator_expression", "pattern": f"$G{tokens[-2].hole}"}
        function = {"field": "function", "pattern": _source(tokens[:-3])}
        yield {"kind": "call", "all": [{"has": function}, {"has": argument}]}


def _source(tokens: Sequence[Token]) -> str:
    return "".join(gap + (text if hole is None else f"{'$' * text.count('$')}H{hole}") for gap, text, hole in tokens)


def _is_fault(node: SgNode) -> bool:
    """A metavariable may stand where no name could, and a last semicolon may be left out."""
    if node.kind() == "ERROR":
        return not _ONLY_STAND_INS.fullmatch(node.text())
    return (
        node.is_leaf()
        and not node.text()
        and node.kind() != ";"
        and (not node.is_named() or "identifier" in node.kind())
    )


def _walk(root: SgNode) -> Iterator[SgNode]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children())


def _captures(pattern: Pattern, node: SgNode, text: str) -> dict[int, Capture] | None:
    """By hole, without the empty lists. None if it is no match after all."""
    captures: dict[int, Capture] = {}
    holes = [token for token in pattern.tokens if token.hole is not None]
    for hole in (token.hole or 0 for token in holes):
        if generator := node.get_match(f"G{hole}"):
            start, end = _span(generator)
            captures[hole] = Capture(start + 1, end - 1, needs_brackets=True)
        elif hole in pattern.tails:
            if not _capture_list(captures, hole, pattern.tails[hole], node.get_multiple_matches(f"H{hole}")):
                return None
        elif single := node.get_match(f"H{hole}"):
            captures[hole] = _capture_of(single)
    spellings: dict[str, list[str]] = {}
    for token in (each for each in holes if each.name):
        start, end, *_ = captures.get(token.hole or 0, Capture(0, 0))
        words = _WORDS.findall(text, start, end)
        if spellings.setdefault(token.name, words) != words:
            return None
    return captures


def _capture_of(node: SgNode) -> Capture:
    return Capture(*_span(node), is_compound=not (node.is_leaf() or _STATEMENT_KINDS.search(node.kind())))


def _capture_list(captures: dict[int, Capture], hole: int, tail: Sequence[int], nodes: list[SgNode]) -> bool:
    items = [each for each in nodes if "comment" not in each.kind() and each.text() != ","]
    if len(items) < len(tail):
        return False
    for each in reversed(tail):
        captures[each] = _capture_of(items.pop())
    if items:
        captures[hole] = Capture(_span(items[0])[0], _span(items[-1])[1])
    return True


def _comments(node: SgNode) -> list[Span]:
    return [_span(each) for each in node.find_all(regex=r"\A(?:#|//|/\*|--|<!--|\{-)") if "comment" in each.kind()]


def _long_texts(node: SgNode) -> Iterator[SgNode]:
    return (each for each in node.find_all(regex="\n") if _TEXT_KINDS.match(each.kind()))


def _blind_spots(language: AstLanguage, root: SgNode, words: Sequence[str], matches: Sequence[Span]) -> Iterator[int]:
    word = re.compile(rf"(?<!\w){re.escape(words[0])}(?!\w)")
    for node in root.find_all(any=[{"kind": kind} for kind in ("ERROR", *language.opaque)]):
        text, offset = node.text(), _span(node)[0]
        if all(each in text for each in words):
            places = (offset + found.start() for found in word.finditer(text))
            yield from (at for at in places if not any(start <= at < end for start, end in matches))


def _span(node: SgNode) -> Span:
    place = node.range()
    return place.start.index, place.end.index
