"""Warnings about what a task took away: tests, and definitions that other code still names."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from ...base.errors import Refusal
from ...base.wording import listed
from ...hashline.document import Document
from ...indexers.symbols.symbol import LESSER_KINDS, Symbol
from ...indexers.syntax.parsed import Unparsed
from ...indexers.syntax.trees import SyntaxTrees
from ...search.search import Search
from ...search.symbols.symbols import definitions
from ...workspace.call import Call
from ...workspace.view.view import Snapshot

_MAX_NAMES = 30
_TEST_NAME = re.compile(r"[Tt]est(?:_|[A-Z0-9]|$)")
_TEST_MARK = re.compile(r"#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b")
_FUNCTIONS = ("function", "method")
_FAMILIES = ({".c", ".h", ".cc", ".cpp", ".hpp"}, {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"}, {".py", ".pyi"})


def removal_warnings(
    search: Search, syntax: SyntaxTrees, call: Call, changes: Mapping[str, tuple[Snapshot, Document | None]]
) -> Iterator[str]:
    """`changes` has each file's earlier state and its text now. What moved to another of them is not removed."""
    moved: set[str] = set()
    gone: list[tuple[str, Symbol, bool]] = []
    unparsed: list[str] = []
    for path, (before, text) in changes.items():
        call.check_cancelled()
        try:
            old, now = _symbols(syntax, path, before.text), _symbols(syntax, path, text)
        except Unparsed:
            unparsed.append(call.paths.name(path))
            continue
        kept = {each.qualified for each in now}
        moved |= kept - {each.qualified for each in old}
        gone += ((path, each, _is_test(each, before.document)) for each in old if each.qualified not in kept)
    if unparsed:
        yield f"Removed tests and definitions were not looked for in {listed(unparsed)}, which could not be parsed"
    gone = [each for each in gone if each[1].qualified not in moved]
    if tests := [f"{symbol.qualified} ({call.paths.name(path)})" for path, symbol, is_test in gone if is_test]:
        yield f"Tests were removed or renamed: {listed(tests)}"
    names = {each.name: path for path, each, is_test in gone if not is_test and each.kind not in LESSER_KINDS}
    try:
        for name, path in list(names.items())[:_MAX_NAMES]:
            if naming := _files_naming(search, syntax, call, name, path):
                yield f"{name} was removed from {call.paths.name(path)}, and is still named in {listed(naming)}"
    except Refusal as refusal:
        yield f"Uses of removed definitions were not looked for: {refusal.message.removesuffix('.')}"
    if len(names) > _MAX_NAMES:
        yield f"Uses of {len(names) - _MAX_NAMES:,} more removed definitions were not looked for"


def _symbols(syntax: SyntaxTrees, path: str, text: Document | None) -> Sequence[Symbol]:
    outline = text and syntax.outline(path, text, keep_tree=False)
    return outline.symbols if outline else ()


def _is_test(symbol: Symbol, text: Document) -> bool:
    if symbol.kind not in _FUNCTIONS:
        return symbol.kind == "test"
    heading = "\n".join(text.lines[symbol.first_line - 1 : symbol.line])
    return bool(_TEST_NAME.match(symbol.name) or _TEST_MARK.search(heading))


def _files_naming(search: Search, syntax: SyntaxTrees, call: Call, name: str, path: str) -> list[str]:
    """Code of the same language, unless the name is still defined somewhere."""
    suffix = os.path.splitext(path)[1]
    suffixes = next((family for family in _FAMILIES if suffix in family), {suffix})
    found = search.matching_files(call, name, word=True, whole_workspace=True).paths
    naming = [call.paths.name(each) for each in found if os.path.splitext(each)[1] in suffixes]
    return [] if not naming or definitions(search, syntax, call, name).hits else naming
