"""The definitions that a person means by a name."""

from ...indexers.definitions.definition_index import IndexedFile
from ...indexers.definitions.reader import Reader
from ...indexers.definitions.roles import ROLES
from ...indexers.definitions.tokens import stem_of
from ...indexers.definitions.words import key_of
from ...indexers.symbols.symbol import LESSER_KINDS, is_full_name, named, parts_of
from .names import Names
from .source import EXTENSIONS, FUNCTIONS, TYPES, Definition, Source

_MAX_FILES = 200
_PROSE_KINDS = ("heading", "section", "test")


def definitions_named(names: Names, among: Reader, name: str) -> list[Definition]:
    """The likeliest first, and one for each set of overloads. A module's name may qualify it too."""
    *qualifiers, last = parts_of(name)
    files = among.defining(last)
    if qualifiers and len(files) > _MAX_FILES:
        owners = {file.id for file in (*among.defining(qualifiers[-1]), *among.using(qualifiers[-1]))}
        files = [file for file in files if file.id in owners or qualifiers[-1] in file.path]
    files.sort(
        key=lambda file: (ROLES.index(file.role), not _is_named_for(file, last), file.path.count("/"), file.path)
    )
    sources = [names.sources.of(file) for file in files[:_MAX_FILES]]
    found = [each for source in sources for each in _named_in(source, name, qualifiers, last)]
    is_word = name.isalpha() and name.islower()
    if not found and not is_word and not qualifiers:
        alike = (Definition(source, each) for source in sources for each in source.symbols if len(each.name) > 2)
        found = [each for each in alike if key_of(each.symbol.name) == key_of(name) and not each.symbol.name.islower()]
    found = [each for each in found if each.symbol.kind not in _PROSE_KINDS]
    # An ordinary word is a question, unless it names something of weight.
    if is_word and not any(each.symbol.kind in FUNCTIONS | TYPES and each.source.file.role == "code" for each in found):
        return []
    found.sort(key=lambda each: _order(names.sources.reader, each, name, last, len(found)))
    firsts = {each.identity: each for each in reversed(found)}
    return [each for each in found if firsts[each.identity] is each]


def _named_in(source: Source, name: str, qualifiers: list[str], last: str) -> list[Definition]:
    key = key_of(last)
    symbols = [
        each for each in source.symbols if last in each.name or (not each.name.isascii() and key_of(each.name) == key)
    ]
    folders = [*source.folder.split("/"), stem_of(source.path)]
    in_path = next((count for count, each in enumerate(qualifiers) if each not in folders), len(qualifiers))
    found = named(symbols, name) or named(symbols, ".".join([*qualifiers[in_path:], last]))
    return [Definition(source, each) for each in found]


def _is_named_for(file: IndexedFile, name: str) -> bool:
    return key_of(stem_of(file.path)) == key_of(name)


def _order(reader: Reader, definition: Definition, name: str, last: str, count: int) -> tuple[object, ...]:
    source, symbol = definition
    is_main = symbol.kind in TYPES or symbol.kind in FUNCTIONS
    importers = len(reader.using(last, stem_of(source.path))) if 1 < count < 20 else 0
    return (
        symbol.kind in LESSER_KINDS or symbol.kind in EXTENSIONS,
        ROLES.index(source.file.role),
        not is_main,
        not _is_named_for(source.file, last),
        not is_full_name(symbol, name),
        -importers,
        symbol.first_line - symbol.end_line,
    )
