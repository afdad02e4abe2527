"""A file's outline where several grammars share the file, as a page does with its scripts and styles."""

from collections.abc import Sequence

from ...base.system.workers.worker_call import restart_clock
from ...hashline.document import Document
from ...hashline.ranges import Ranges
from ..languages.formats.parts import MarkupPart, parts_in
from ..languages.grammars import Grammar
from ..languages.registry import Grammars
from ..syntax import questions
from ..syntax.parsed import parse
from ..syntax.parsers import rows_of
from .definitions import symbols_of_sections
from .symbol import Outline
from .uses import Uses, uses_of


def parts_of_file(grammar: Grammar | None, document: Document) -> list[MarkupPart]:
    return parts_in(document.utf8) if grammar and grammar.has_parts else []


def inner_grammars(grammars: Grammars, parts: Sequence[MarkupPart]) -> list[Grammar | None]:
    names = dict.fromkeys(part.grammar for part in parts)
    return [grammars.by_name[name]._replace(is_part=True) if name else None for name in names]


def joined(outlines: Sequence[Outline], parts: Sequence[MarkupPart]) -> Outline:
    """A part with no grammar may hide symbols, as an error does."""
    symbols = sorted((each for outline in outlines for each in outline.symbols), key=lambda each: each.first_line)
    unread = [(part.first, part.last) for part in parts if part.grammar is None]
    errors = Ranges([*unread, *(span for outline in outlines for span in outline.error_lines.spans)])
    return Outline(symbols, errors, Ranges(span for outline in outlines for span in outline.macro_lines.spans))


def outline_and_uses(grammars: Grammars, path: str, document: Document) -> tuple[Outline, Uses] | None:
    """For a worker. None without a grammar."""
    grammar = grammars.for_document(path, document)
    if grammar is None:
        return None
    if grammar.scanner:
        symbols = symbols_of_sections(grammar, questions.scanned(grammar, document.utf8))
        return Outline(symbols, Ranges(), Ranges()), Uses((), ())
    parts = parts_of_file(grammar, document)
    found = [_under(each, document) for each in (grammar, *inner_grammars(grammars, parts)) if each]
    if not parts:
        return found[0]
    references = sorted((each for _, uses in found for each in uses.references), key=lambda each: each.line)
    imports = sorted((each for _, uses in found for each in uses.imports), key=lambda each: each.line)
    return joined([outline for outline, _ in found], parts), Uses(references, imports)


def _under(grammar: Grammar, document: Document) -> tuple[Outline, Uses]:
    """Each step gets the worker's whole limit of time."""
    parsed = parse(grammar, rows_of(document))
    restart_clock()
    outline = questions.outline(parsed)
    restart_clock()
    return outline, uses_of(parsed, outline.symbols)
