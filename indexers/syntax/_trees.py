"""What the rest of Pillion asks about syntax. Safe to call from any thread."""

import re
import threading
from bisect import bisect_right
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from ...hashline._document import Document
from ...hashline._plan import Block
from ...hashline._ranges import Ranges
from ...hashline._refusal import Refusal
from ...hashline._splice import LineMap, Splice
from ...workspace._syntax import SyntaxFault
from ._blocks import block_at
from ._cache import TreeCache
from ._definitions import symbols_of, symbols_of_sections
from ._faults import grave_errors, is_clean, new_faults
from ._grammars import CPP, JSON, JSONC, MARKDOWN, PYTHON, C, Grammar, grammar_by_name, grammar_for
from ._markdown import Section, sections
from ._masks import masked
from ._parsed import Parsed, Unparsed, parse, reparse
from ._python import pythons_verdict
from ._symbol import Outline, Symbol

# About 4 MiB.
_MOST_SYMBOLS = 12_000
_FUNCTION = re.compile("function|method")


class SyntaxTrees:
    def __init__(self) -> None:
        self.cache = TreeCache()
        self._outlines = LRUCache[tuple[str, Grammar], Outline](_MOST_SYMBOLS, lambda each: len(each.symbols) + 1)
        self._outlines_lock = threading.Lock()
        # So that a patch of many hunks scans its document once.
        self._sections: WeakKeyDictionary[Document, list[Section]] = WeakKeyDictionary()

    def block_at(self, path: str, document: Document, line: int) -> Block | None:
        grammar = grammar_for(path, document)
        if grammar is None:
            raise Refusal(
                "bad_range", "there is no grammar for this kind of file, so no blocks. Name the lines instead"
            )
        if grammar is MARKDOWN:
            return self._section_at(document, line)
        try:
            return block_at(self.cache.get(grammar, document), line)
        except Unparsed as problem:
            raise Refusal("bad_range", f"its blocks are not known, because {problem}. Name the lines instead") from None

    def new_faults(
        self, path: str, before: Document | None, after: Document, splices: Sequence[Splice]
    ) -> Sequence[SyntaxFault]:
        """A fault on line 0 says why the file could not be checked."""
        grammar = grammar_for(path, after)
        if grammar is None or grammar is MARKDOWN or not after.lines:
            return []
        before = before if before and before.lines else None
        try:
            faults = self._new_faults(grammar, before, after, splices)
            if faults and self._is_valid_otherwise(path, grammar, before, after):
                return []
        except Unparsed as problem:
            return [SyntaxFault(0, str(problem))]
        return _confirmed_by_python(before, after, faults) if faults and grammar is PYTHON else faults

    def expect_edit(self, path: str, document: Document) -> None:
        grammar = grammar_by_name(path)
        if not (grammar and self.cache.peek(grammar, document)):
            self.cache.parse_ahead(path, document)

    def outline(self, path: str, document: Document, *, keep_tree: bool = True) -> Outline | None:
        """In the order of the text. None without a grammar; raises `Unparsed` for a file beyond the limits.

        A search passes `keep_tree=False`, so as not to push out the trees of the files being edited.
        """
        grammar = grammar_for(path, document)
        if grammar is None:
            return None
        if grammar is MARKDOWN:
            return Outline(symbols_of_sections(sections(document.lines), document.lines), Ranges())
        with self._outlines_lock:
            outline = self._outlines.get((document.tag, grammar))
        if outline is None:
            parsed = self.cache.get(grammar, document) if keep_tree else self.cache.peek(grammar, document)
            parsed = parsed or parse(grammar, document)
            outline = Outline(symbols_of(parsed), grave_errors(parsed))
            if len(outline.symbols) < _MOST_SYMBOLS:
                with self._outlines_lock:
                    self._outlines[document.tag, grammar] = outline
        return outline

    def symbols(self, path: str, document: Document) -> Sequence[Symbol] | None:
        outline = self.outline(path, document)
        return outline and outline.symbols

    def is_in_function_body(self, path: str, document: Document, first: int, last: int) -> bool:
        """False if that is not known. It is far cheaper than the file's definitions."""
        grammar = grammar_by_name(path)
        parsed = grammar and self.cache.peek(grammar, document)
        if not parsed or (node := parsed.first_token(first - 1)) is None:
            return False
        while parent := node.parent:
            is_body = _FUNCTION.search(parent.type) and parent.child_by_field_name("body") == node
            if is_body and parsed.last_row(node) >= last - 1:
                # On the row that opens the body stands the end of the signature.
                opening = node.prev_sibling
                return opening is not None and opening.end_point[0] < first - 1
            node = parent
        return False

    def _new_faults(
        self, grammar: Grammar, before: Document | None, after: Document, splices: Sequence[Splice]
    ) -> list[SyntaxFault]:
        line_map = LineMap.of(splices)
        old = before and self.cache.if_started(grammar, before)
        new = self.cache.get(grammar, after, old and (lambda: reparse(old, after, splices)))
        if is_clean(new, line_map):
            return []
        faults = new_faults(old or (before and self.cache.get(grammar, before)), new, line_map)
        if faults and old and before:
            # Recovery from an error depends on which subtrees were reused, and a warning should not.
            faults = new_faults(self._afresh(old, before), self._afresh(new, after), line_map)
        return [SyntaxFault(fault.row + 1, fault.message) for fault in faults]

    def _afresh(self, parsed: Parsed, document: Document) -> Parsed:
        if parsed.is_incremental and parsed.root.has_error:
            parsed = parse(parsed.grammar, document)
            self.cache.keep(document.tag, parsed)
        return parsed

    def _is_valid_otherwise(self, path: str, grammar: Grammar, before: Document | None, after: Document) -> bool:
        """A header may be C or C++, and JSON that already has comments or trailing commas may have more."""
        if path.endswith(".h"):
            return not self.cache.get(CPP if grammar is C else C, after).root.has_error
        if grammar is not JSON or before is None or self.cache.get(JSONC, after).root.has_error:
            return False
        has_comments = any(row.lstrip().startswith(("//", "/*")) for row in before.lines)
        return has_comments or masked(JSONC, before.utf8) != masked(JSON, before.utf8)

    def _section_at(self, document: Document, line: int) -> Block | None:
        if (found := self._sections.get(document)) is None:
            found = self._sections[document] = sections(document.lines)
        for index in range(bisect_right(found, line, key=lambda section: section.first) - 1, -1, -1):
            if line <= (section := found[index]).last:
                return Block(section.first, section.head, section.last)
        return None


def _confirmed_by_python(before: Document | None, after: Document, faults: list[SyntaxFault]) -> list[SyntaxFault]:
    verdict = pythons_verdict(after)
    if verdict is True:
        return []
    # If Python rejects the old text too, its first error may be an old one, or syntax newer than itself.
    if verdict and (before is None or pythons_verdict(before) is True):
        return [SyntaxFault(*verdict)]
    return faults
