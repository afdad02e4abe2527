"""What runs in a parser worker: from files to their entries."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.kernel.stamps import is_unsettled, stamp_of
from ...base.system.resources import return_free_memory
from ...base.system.workers.worker_call import restart_clock
from ...hashline.document import Document
from ...hashline.ranges import Ranges
from ..content.text import OPEN_FLAGS, Skip, read_all, skip_for, why_not_text
from ..languages.registry import Grammars
from ..symbols.symbol import LESSER_KINDS, Outline
from ..symbols.uses import Uses
from ..symbols.whole_file import outline_and_uses
from ..syntax.parsed import Unparsed
from ..syntax.parsers import MAX_TEXT_BYTES
from ..syntax.tree_sitter import BadGrammar
from .chunks import TEXT_LEVELS, chunks_of, level_of
from .entry import MAX_CHUNKS, Entry, pack_outline, pack_uses, pack_words, packed, place_of
from .roles import role_of
from .tokens import defined_token, slots_of, used_tokens
from .words import key_of, terms_in

_NOTHING = Outline((), Ranges(), Ranges()), Uses((), ())
_MAX_MAIN_KEYS = 100
_NEVER_MAIN = LESSER_KINDS | {"variable", "constant", "member", "impl", "namespace", "method"}
# A log, a table or a lock file is known by its start, and a minified line too.
_DATA_LINES, _MAX_CHUNK_CHARACTERS = 200, 20_000


class FileToRead(NamedTuple):
    """A file to read. `text` is given for an editor's unsaved text."""

    path: str
    codec: str
    text: bytes | None = None
    # False for a file that has been too much for a parser, whose words are still wanted.
    parses: bool = True


def read_entries(root: str, grammars: Grammars, jobs: Sequence[FileToRead]) -> list[Entry | None]:
    """None for a file that is gone."""
    entries = [_read(root, grammars, job) for job in jobs]
    return_free_memory()
    return entries


def entry_without_text(path: str, stamp: int, problem: Skip) -> Entry:
    """The file is found by its name alone."""
    return _entry(path, stamp, "", [], *_NOTHING, set())._replace(problem=problem)


def _read(root: str, grammars: Grammars, job: FileToRead) -> Entry | None:
    restart_clock()
    try:
        stamp, data = (0, job.text) if job.text is not None else _from_disk(os.path.join(root, job.path))
    except OSError as error:
        problem = skip_for(error)
        return problem and entry_without_text(job.path, 0, problem)
    if not isinstance(data, bytes):
        return entry_without_text(job.path, stamp, data)
    try:
        document = Document(data, job.codec)
    except Refusal:
        return entry_without_text(job.path, stamp, why_not_text(job.path, data))
    if len(document.utf8) > MAX_TEXT_BYTES:
        return entry_without_text(job.path, stamp, "unparsed")
    code_path, code = document.as_code(job.path)
    grammar = grammars.for_document(code_path, code)
    found = _parsed(grammars, code_path, code) if job.parses else None
    outline, uses = found or _NOTHING
    restart_clock()
    lines = document.lines[:_DATA_LINES] if role_of(job.path, grammars) == "data" else document.lines
    used = used_tokens(uses, outline.symbols, grammar is not None and grammar.scopes.sees_other_files)
    entry = _entry(job.path, stamp, document.tag, lines, outline, uses, used)
    return entry._replace(lines=len(document.lines), problem="unparsed" if grammar and not found else None)


def _from_disk(path: str) -> tuple[int, bytes | Skip]:
    descriptor = os.open(path, OPEN_FLAGS)
    try:
        status = os.fstat(descriptor)
        return 0 if is_unsettled(status) else stamp_of(status), read_all(descriptor, status)
    finally:
        os.close(descriptor)


def _parsed(grammars: Grammars, path: str, document: Document) -> tuple[Outline, Uses] | None:
    try:
        return outline_and_uses(grammars, path, document)
    except (Unparsed, BadGrammar, RecursionError):
        return None


def _entry(path: str, stamp: int, tag: str, lines: list[str], outline: Outline, uses: Uses, used: set[str]) -> Entry:
    symbols = outline.symbols
    chunks = chunks_of(path, lines, symbols)
    places = defaultdict[str, list[str]](list)
    text_terms: list[str] = []
    for position, (first, last, owner) in enumerate(chunks):
        terms = list(terms_in("\n".join(lines[first - 1 : last])[:_MAX_CHUNK_CHARACTERS]))
        text_terms += terms
        counts = Counter(terms if position < MAX_CHUNKS else ())
        levels = {count: level_of(count, len(terms)) for count in set(counts.values())}
        plain = {count: place_of(position, level) for count, level in levels.items()}
        in_name = set(terms_in(symbols[owner].name) if owner >= 0 and first <= symbols[owner].line <= last else ())
        for term, count in counts.items():
            places[term].append(place_of(position, TEXT_LEVELS + levels[count]) if term in in_name else plain[count])
    names = dict.fromkeys(symbol.name for symbol in symbols)
    keys = list(dict.fromkeys(map(key_of, names)))
    main = [symbol.name for symbol in symbols if symbol.depth < 3 and symbol.kind not in _NEVER_MAIN]
    name_terms = Counter(terms_in(" ".join(symbols[owner].name for owner in {each.symbol for each in chunks} - {-1})))
    return Entry(
        stamp,
        tag,
        len(lines),
        None,
        bool(outline.error_lines or outline.macro_lines),
        " ".join(dict.fromkeys(map(key_of, main[:_MAX_MAIN_KEYS]))),
        "\n".join(keys),
        pack_words(chunks, places),
        pack_outline(outline),
        pack_uses(uses),
        packed(slots_of(path, Counter(text_terms), name_terms, [*map(defined_token, keys), *used])),
    )
