"""What the rest of Pillion asks about syntax. Safe to call from any thread, and answered by worker processes."""

import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from ...base.errors import Refusal
from ...hashline.document import Document
from ...hashline.plan import Block
from ...hashline.ranges import Ranges
from ...hashline.splice import Splice
from ...workspace.syntax import OnSlow, SyntaxFault, carry_on
from ..languages.formats.parts import MarkupPart
from ..languages.formats.sections import ScannedSection
from ..languages.grammars import Grammar, function_called
from ..languages.registry import Grammars, built_in_grammars
from ..symbols.definitions import symbols_of_sections
from ..symbols.symbol import Outline, Symbol
from ..symbols.whole_file import inner_grammars, joined, parts_of_file
from . import questions
from .blocks import block_at
from .checking import SyntaxCheck
from .parse_ahead import ParseAhead
from .parsed import Unparsed
from .parsers import Parsers, TextToParse, check_parsable
from .questions import TreeKey

# About 4 MiB.
_MAX_SYMBOLS = 12_000


class SyntaxTrees:
    """Blocks, outlines and new syntax errors for any document. Its workers import nothing from within `root`."""

    def __init__(self, root: str) -> None:
        self.parsers = Parsers(root)
        self.cache = self.parsers.cache
        # The server replaces it by one that heeds the settings.
        self.grammars: Callable[[], Grammars] = built_in_grammars
        self._ahead = ParseAhead(self.parsers)
        self._outlines = LRUCache[TreeKey, Outline](_MAX_SYMBOLS, lambda each: len(each.symbols) + 1)
        self._outlines_lock = threading.Lock()
        # So that a patch of many hunks scans its document once.
        self._sections: WeakKeyDictionary[Document, tuple[str, list[ScannedSection]]] = WeakKeyDictionary()
        # It loads while the server does, so that the first edit finds it ready.
        self.parsers.pool.start_one()

    def close(self) -> None:
        self.parsers.pool.close()

    def block_at(self, path: str, document: Document, line: int, on_slow: OnSlow = carry_on) -> Block | None:
        grammar = self.grammars().for_document(path, document)
        for part in parts_of_file(grammar, document):
            # A line that also has the tag belongs to the markup.
            if part.first < line < part.last:
                return self._block_within(part, document, line, on_slow)
        return self._block_at(grammar, document, line, on_slow)

    def new_faults(
        self, path: str, before: Document | None, after: Document, splices: Sequence[Splice], on_slow: OnSlow = carry_on
    ) -> Sequence[SyntaxFault]:
        """A fault on line 0 says why the file could not be checked."""
        if not after.text:
            return []
        grammars = self.grammars()
        grammar = grammars.for_document(path, after)
        if grammar is None:
            is_code = grammars.lacks_grammar(path) or after.text.startswith("#!/")
            return [SyntaxFault(0, "there is no grammar for such files", "note" if is_code else "note_if_strict")]
        if not (grammar.loader or grammar.judge):
            return []
        check = SyntaxCheck(self.parsers, before, after, splices, on_slow)
        try:
            faults = check.faults(grammar)
            if faults and (twin := grammars.twin_of(grammar, path)) and not check.faults_as_twin(grammar, twin):
                return []
            for inner in inner_grammars(self.grammars(), parts_of_file(grammar, after)):
                faults += (
                    check.faults(inner)
                    if inner
                    else [SyntaxFault(0, "there is no grammar for a script or style", "note")]
                )
            return (
                [SyntaxFault(0, "templates need not parse", "note")]
                if faults and check.is_template(grammar)
                else faults
            )
        except Unparsed as problem:
            return [SyntaxFault(0, str(problem))]

    def expect_edit(self, path: str, document: Document) -> None:
        grammar = self.grammars().for_document(path, document)
        needs_tree = grammar and grammar.loader and (grammar.judge is None or grammar.judge.only_confirms)
        if grammar and needs_tree and not self.cache.is_held(TreeKey(document.tag, grammar)):
            self._ahead.add(TextToParse(document, grammar))

    def outline(self, path: str, document: Document, *, keep_tree: bool = True) -> Outline | None:
        """In the order of the text. None without a grammar; raises `Unparsed` for a file beyond the limits.

        A search passes `keep_tree=False`, so as not to push out the trees of the files being edited.
        """
        grammar = self.grammars().for_document(path, document)
        if grammar is None:
            return None
        outline = self._outline(grammar, document, keep_tree)
        if parts := parts_of_file(grammar, document):
            inner = [
                self._outline(each, document, keep_tree) for each in inner_grammars(self.grammars(), parts) if each
            ]
            return joined([outline, *inner], parts)
        return outline

    def symbols(self, path: str, document: Document) -> Sequence[Symbol] | None:
        outline = self.outline(path, document)
        return outline and outline.symbols

    def is_in_function_body(self, path: str, document: Document, first: int, last: int) -> bool:
        """False if that is not known. It is far cheaper than the file's definitions."""
        grammar = self.grammars().for_path(path)
        if grammar and self.cache.is_held(TreeKey(document.tag, grammar)):
            with suppress(Unparsed):
                return self.parsers.ask(questions.is_in_function_body, [TextToParse(document, grammar)], first, last)
        return False

    def are_in_comments(self, path: str, document: Document, places: Sequence[tuple[int, int]]) -> list[bool] | None:
        """Each place is a line, and a byte within it. None if that is not known."""
        grammar = self.grammars().for_document(path, document)
        if grammar and not grammar.scanner:
            with suppress(Unparsed):
                text = TextToParse(document, grammar)
                return self.parsers.ask(questions.are_in_comments, [text], places, keep_trees=False)
        return None

    def _outline(self, grammar: Grammar, document: Document, keep_tree: bool) -> Outline:
        if grammar.scanner:
            return Outline(symbols_of_sections(grammar, self._sections_of(grammar, document)), Ranges(), Ranges())
        text = TextToParse(document, grammar)
        with self._outlines_lock:
            outline = self._outlines.get(text.key)
        if outline is None:
            outline = self.parsers.ask(questions.outline, [text], keep_trees=keep_tree)
            if len(outline.symbols) < _MAX_SYMBOLS:
                with self._outlines_lock:
                    self._outlines[text.key] = outline
        return outline

    def _block_within(self, part: MarkupPart, document: Document, line: int, on_slow: OnSlow) -> Block | None:
        block = self._block_at(inner_grammars(self.grammars(), [part])[0], document, line, on_slow)
        if block and not part.first < block.first <= block.last < part.last:
            raise Refusal("bad_range", "the block shares a line with the tag around it. Name the lines instead")
        return block

    def _block_at(self, grammar: Grammar | None, document: Document, line: int, on_slow: OnSlow) -> Block | None:
        if grammar is None:
            raise Refusal(
                "bad_range", "there is no grammar for this kind of file, so no blocks. Name the lines instead"
            )
        try:
            if grammar.scanner:
                return _section_at(self._sections_of(grammar, document), line)
            return self.parsers.ask(block_at, [TextToParse(document, grammar)], line, on_slow=on_slow)
        except Unparsed as problem:
            raise Refusal("bad_range", f"its blocks are not known, because {problem}. Name the lines instead") from None

    def _sections_of(self, grammar: Grammar, document: Document) -> list[ScannedSection]:
        scanner, found = self._sections.get(document, ("", []))
        if scanner != grammar.scanner:
            if grammar.is_code:
                # Headings are quick to find in any text, but statements are not.
                check_parsable(document)
                found = self.parsers.run(questions.scanned, f"{grammar.name} {document.tag}", grammar, document.utf8)
            else:
                found = function_called(grammar.scanner)(document.lines)
            self._sections[document] = grammar.scanner, found
        return found


def _section_at(sections: Sequence[ScannedSection], line: int) -> Block | None:
    for index in range(bisect_right(sections, line, key=lambda section: section.first) - 1, -1, -1):
        section = sections[index]
        if line <= section.last and section.is_block:
            return Block(section.first, section.head, section.last)
    return None
