"""What the rest of Pillion asks about syntax. Safe to call from any thread, and answered by worker processes."""

import threading
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from ...base.errors import Refusal
from ...hashline.document import Document
from ...hashline.plan import Block
from ...hashline.ranges import Ranges
from ...hashline.splice import LineMap, Splice
from ...workspace.syntax import OnSlow, SyntaxFault, carry_on
from ..languages.grammars import CPP, JSON, JSONC, MARKDOWN, PYTHON, C, grammar_by_name, grammar_for
from ..languages.markdown import MarkdownSection, sections
from ..languages.python import parse_with_python
from ..symbols.definitions import symbols_of_sections
from ..symbols.symbol import Outline, Symbol
from . import questions
from .blocks import block_at
from .faults import all_faults, is_clean, new_faults
from .parse_ahead import ParseAhead
from .parsed import Unparsed
from .parsers import Origin, Parsers, TextToParse
from .questions import TreeKey, has_error, is_lenient_json

# About 4 MiB.
_MAX_SYMBOLS = 12_000


class SyntaxTrees:
    """Blocks, outlines and new syntax errors for any document. Its workers import nothing from within `root`."""

    def __init__(self, root: str) -> None:
        self.parsers = Parsers(root)
        self.cache = self.parsers.cache
        self._ahead = ParseAhead(self.parsers)
        self._outlines = LRUCache[TreeKey, Outline](_MAX_SYMBOLS, lambda each: len(each.symbols) + 1)
        self._outlines_lock = threading.Lock()
        # So that a patch of many hunks scans its document once.
        self._sections: WeakKeyDictionary[Document, list[MarkdownSection]] = WeakKeyDictionary()
        # It loads while the server does, so that the first edit finds it ready.
        self.parsers.pool.start_one()

    def close(self) -> None:
        self.parsers.pool.close()

    def block_at(self, path: str, document: Document, line: int, on_slow: OnSlow = carry_on) -> Block | None:
        grammar = grammar_for(path, document)
        if grammar is None:
            raise Refusal(
                "bad_range", "there is no grammar for this kind of file, so no blocks. Name the lines instead"
            )
        if grammar is MARKDOWN:
            return self._section_at(document, line)
        try:
            return self.parsers.ask(block_at, [TextToParse(document, grammar)], line, on_slow=on_slow)
        except Unparsed as problem:
            raise Refusal("bad_range", f"its blocks are not known, because {problem}. Name the lines instead") from None

    def new_faults(
        self, path: str, before: Document | None, after: Document, splices: Sequence[Splice], on_slow: OnSlow = carry_on
    ) -> Sequence[SyntaxFault]:
        """A fault on line 0 says why the file could not be checked."""
        grammar = grammar_for(path, after)
        if grammar is None or grammar is MARKDOWN or not after.text:
            return []
        old = TextToParse(before, grammar) if before and before.text else None
        new = TextToParse(after, grammar)
        try:
            faults = self._new_faults(old, new, splices, on_slow)
            if faults and self._is_valid_otherwise(path, old, new, on_slow):
                return []
        except Unparsed as problem:
            return [SyntaxFault(0, str(problem))]
        return self._confirmed_by_python(old, new, faults, on_slow) if faults and grammar is PYTHON else faults

    def expect_edit(self, path: str, document: Document) -> None:
        grammar = grammar_by_name(path)
        if not (grammar and self.cache.is_held(TreeKey(document.tag, grammar))):
            self._ahead.add(path, document)

    def outline(self, path: str, document: Document, *, keep_tree: bool = True) -> Outline | None:
        """In the order of the text. None without a grammar; raises `Unparsed` for a file beyond the limits.

        A search passes `keep_tree=False`, so as not to push out the trees of the files being edited.
        """
        grammar = grammar_for(path, document)
        if grammar is None:
            return None
        if grammar is MARKDOWN:
            return Outline(symbols_of_sections(sections(document.lines), document.lines), Ranges())
        text = TextToParse(document, grammar)
        with self._outlines_lock:
            outline = self._outlines.get(text.key)
        if outline is None:
            outline = self.parsers.ask(questions.outline, [text], keep_trees=keep_tree)
            if len(outline.symbols) < _MAX_SYMBOLS:
                with self._outlines_lock:
                    self._outlines[text.key] = outline
        return outline

    def symbols(self, path: str, document: Document) -> Sequence[Symbol] | None:
        outline = self.outline(path, document)
        return outline and outline.symbols

    def is_in_function_body(self, path: str, document: Document, first: int, last: int) -> bool:
        """False if that is not known. It is far cheaper than the file's definitions."""
        grammar = grammar_by_name(path)
        if grammar and self.cache.is_held(TreeKey(document.tag, grammar)):
            with suppress(Unparsed):
                return self.parsers.ask(questions.is_in_function_body, [TextToParse(document, grammar)], first, last)
        return False

    def _new_faults(
        self, old: TextToParse | None, new: TextToParse, splices: Sequence[Splice], on_slow: OnSlow
    ) -> list[SyntaxFault]:
        ask, line_map = self.parsers.ask, LineMap.of(splices)
        if ask(is_clean, [new], line_map, origin=old and Origin(old, splices), on_slow=on_slow):
            return []
        if old is None:
            return ask(all_faults, [new], line_map, afresh=True, on_slow=on_slow)
        if not ask(new_faults, [old, new], line_map, on_slow=on_slow):
            return []
        # A warning should not depend on which subtrees were reused.
        return ask(new_faults, [old, new], line_map, afresh=True, on_slow=on_slow)

    def _is_valid_otherwise(self, path: str, old: TextToParse | None, new: TextToParse, on_slow: OnSlow) -> bool:
        """A header may be C or C++, and JSON that already has comments or trailing commas may have more."""
        if path.endswith(".h"):
            other = CPP if new.grammar is C else C
        elif new.grammar is JSON and old:
            if not self.parsers.run(is_lenient_json, old.document.tag, old.document.utf8, on_slow=on_slow):
                return False
            other = JSONC
        else:
            return False
        return not self.parsers.ask(has_error, [TextToParse(new.document, other)], on_slow=on_slow)

    def _confirmed_by_python(
        self, old: TextToParse | None, new: TextToParse, faults: list[SyntaxFault], on_slow: OnSlow
    ) -> list[SyntaxFault]:
        def parse(text: TextToParse) -> tuple[int, str] | bool | None:
            with suppress(Unparsed):
                return self.parsers.run(parse_with_python, text.document.tag, text.document.utf8, on_slow=on_slow)
            return None

        outcome = parse(new)
        if outcome is True:
            return []
        # If Python rejects the old text too, its first error may be an old one, or syntax newer than itself.
        if outcome and (old is None or parse(old) is True):
            return [SyntaxFault(*outcome)]
        return faults

    def _section_at(self, document: Document, line: int) -> Block | None:
        found = self._sections.get(document)
        if found is None:
            found = self._sections[document] = sections(document.lines)
        for index in range(bisect_right(found, line, key=lambda section: section.first) - 1, -1, -1):
            section = found[index]
            if line <= section.last:
                return Block(section.first, section.head, section.last)
        return None
