"""From a name, and perhaps a file and a line, to the position that a server needs. Nobody counts columns."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...base.errors import InvalidParams, Refusal
from ...hashline.document import Document
from ...indexers.languages.registry import built_in_languages, suffix_of
from ...indexers.symbols.symbol import Symbol, named, preferred
from ...workspace.call import Call
from ...workspace.view.positions import column_of
from ..client.server import Server
from ..proxy import timeout_for
from ..replies.fields import Json
from ..replies.navigation import Location, parse_locations
from ..words import word_pattern
from ..workspace_index import WorkspaceIndex
from .bare_names import whole_name

_NTH = re.compile(r"(.+)#([1-9]\d{0,3})")
_SEPARATOR = re.compile(r"\.|::|->|:")
_WORD = re.compile(r"[\w$]+")
_MAX_OCCURRENCES = 20
_MAX_CHOICES = 20
# C++ declares a method in its class, and may define it outside.
_METHOD_KINDS = ("method", "declaration", "function")


class Target(NamedTuple):
    """The name that a question is about.

    The name stands on `line`, or anywhere in the file without one.
    """

    path: str
    line: int | None
    written: str
    nth: int | None = None
    # The text in which the name was found.
    document: Document | None = None

    @property
    def name(self) -> str:
        return _SEPARATOR.split(self.written)[-1] or self.written


class Namesakes(Refusal):
    """A refusal because a name has several definitions. If all are `methods`, they may override one another."""

    methods: Sequence[Target] = ()


class Spot(NamedTuple):
    """One occurrence of a name. `line` counts from 1, and `start` is an index into that line."""

    path: str
    document: Document
    line: int
    start: int
    name: str

    def params(self, server: Server) -> Json:
        column = column_of(self.document.lines[self.line - 1], self.start, server.encoding)
        position = {"line": self.line - 1, "character": column}
        return {"textDocument": server.documents.identifier(self.path), "position": position}


def find_target(index: WorkspaceIndex, call: Call, name: str | None, line: int | None, symbol: str | None) -> Target:
    """As far as it can be found without a server."""
    symbol = (symbol or "").strip().removesuffix("()")
    if not symbol:
        raise InvalidParams("`symbol` is required: the name to ask about, as it is written in the code")
    if name is None and line is not None:
        raise InvalidParams("`line` needs `path`")
    nth = _NTH.fullmatch(symbol)
    target = Target("", None, nth[1] if nth else symbol, int(nth[2]) if nth else None)
    if name is None:
        found = index.definitions_of(call, target.written)
        hits = [(hit.snapshot.path, hit.symbol) for hit in found.hits if hit.symbol.kind not in ("key", "heading")]
        if not hits:
            advice = "Give the `path` and `line` of a use, which `grep` finds."
            where = "this folder; the rest of the workspace was not searched" if call.paths.prefix else "the workspace"
            raise Refusal("not_found", f"No definition of `{symbol}` was found in {where}. {advice}")
        # A file in another language may hold the name, but is not what a server would take it for.
        kin = tuple(each for path, _ in hits for each in _endings_like(path))
        unread = [path for path in found.failed if path.endswith((*kin, "/")) or not path]
        return _only(call, target, hits, unsearched=found.unreached + len(unread))
    if line is None and (lines := call.paths.plain(name).lines):
        line = lines.first
    path = call.paths.for_reading(whole_name(index, call, name))
    document = index.document(call, path)
    target = target._replace(path=path, document=document)
    if line is not None:
        check_line(call, path, document, line)
        target = target._replace(line=line)
    elif symbols := preferred(named(index.definitions_in(path, document), target.written)):
        return _only(call, target, [(path, each) for each in symbols])
    _spots(call, target, document)
    return target


def target_at(path: str, document: Document, line: int, index: int) -> Target | None:
    """The name at a code point of a line."""
    words = list(_WORD.finditer("".join(document.lines[line - 1 : line])))
    if (word := next((each for each in words if each.start() <= index <= each.end()), None)) is None:
        return None
    return Target(path, line, word[0], sum(each[0] == word[0] and each.start() <= index for each in words))


def check_line(call: Call, path: str, document: Document, line: int) -> None:
    if line > max(len(document.lines), 1):
        raise Refusal("bad_range", f"{call.paths.name(path)} has {len(document.lines)} lines, so no line {line}.")


def shown_document(
    server: Server, call: Call, path: str, also: Sequence[str] = (), just_read: Document | None = None
) -> Document:
    """Needs the server's turn, as does all that follows."""
    if (opened := server.documents.show([*also, path], just_read=just_read and (path, just_read)).get(path)) is None:
        raise Refusal("stale", f"{call.paths.name(path)} has just been removed, or is no longer text.")
    return opened.document


def locate(server: Server, call: Call, target: Target, also: Sequence[str] = ()) -> Spot:
    """Several occurrences are one target if the server takes them for the same thing."""
    spots = _spots(call, target, shown_document(server, call, target.path, also, target.document))[:_MAX_OCCURRENCES]
    if len(spots) == 1:
        return spots[0]
    asked = [spot.params(server) for spot in spots]
    answers = server.ask_each(
        "textDocument/definition", asked, partial(parse_locations, server.path_of), timeout_for(call)
    )
    meanings: list[tuple[set[Location], Spot]] = []
    for spot, answer in zip(spots, answers, strict=True):
        places = set(answer)
        if places and not any(places & known for known, _ in meanings):
            meanings.append((places, spot))
    if len(meanings) <= 1:
        return meanings[0][1] if meanings else spots[0]
    ranks = [sum(each.line == spot.line and each.start <= spot.start for each in spots) for _, spot in meanings]
    choices = [f"line {spot.line}, `{target.written}#{n}`" for (_, spot), n in zip(meanings, ranks, strict=True)]
    rows = call.rows.scattered(target.path, spots[0].document, [spot.line for _, spot in meanings])
    message = f"`{target.written}` means {len(meanings)} different things there. Send one of: {'; '.join(choices)}."
    raise Refusal("ambiguous", "\n".join([message, *rows]))


def _endings_like(path: str) -> list[str]:
    """Those of the files in its language."""
    own = suffix_of(path)
    return [own, *(ending for language in built_in_languages() if own in language.ids for ending in language.ids)]


def _only(call: Call, target: Target, hits: Sequence[tuple[str, Symbol]], unsearched: int = 0) -> Target:
    if len(hits) == 1 and not unsearched:
        return _defined(call, target, *hits[0])
    places = [(call.paths.name(path), symbol) for path, symbol in hits[:_MAX_CHOICES]]
    count = f"has {len(hits)} definitions" if len(hits) > 1 else f"may also be defined in {unsearched} unsearched files"
    listed = (f"{name}:{symbol.line} {symbol.kind} {symbol.qualified}" for name, symbol in places)
    message = "\n".join([f"`{target.written}` {count}. Give one of these as `path`, with its line:", *listed])
    refusal = Namesakes(
        "ambiguous", message, candidates=[{"path": name, "line": symbol.line} for name, symbol in places]
    )
    are_methods = all(is_method(symbol) for _, symbol in hits)
    if are_methods and len(hits) == len(places) and not unsearched:
        refusal.methods = [_defined(call, target, *hit) for hit in hits]
    raise refusal


def is_method(symbol: Symbol) -> bool:
    return symbol.kind in _METHOD_KINDS and symbol.qualified != symbol.name


def _defined(call: Call, target: Target, path: str, symbol: Symbol) -> Target:
    found = target_at(path, call.load(path).document, symbol.line, symbol.column)
    return found if found and found.name == target.name else Target(path, symbol.line, target.name)


def _spots(call: Call, target: Target, document: Document) -> list[Spot]:
    whole = range(1, len(document.lines) + 1)
    lines = [target.line] if target.line else []
    spots = list(_occurrences(target, document, lines or whole, target.written))
    # On a given line, a qualified name may stand without its qualifiers.
    spots = spots or list(_occurrences(target, document, lines, target.name))
    if target.nth:
        spots = spots[target.nth - 1 : target.nth]
    if spots:
        return spots
    name = call.paths.name(target.path)
    elsewhere = sorted({spot.line for spot in _occurrences(target, document, whole, target.name)})
    wanted = f"`{target.written}`" if target.nth is None else f"Occurrence {target.nth} of `{target.written}`"
    if not (elsewhere and lines):
        raise Refusal("not_found", f"{wanted} is not in {name}. Give the name as it is written in the code.")
    nearest = sorted(elsewhere, key=lambda line: abs(line - lines[0]))[:5]
    message = f"{wanted} is not on line {lines[0]} of {name}. The nearest lines with that name:"
    raise Refusal("not_found", "\n".join([message, *call.rows.scattered(target.path, document, nearest)]))


def _occurrences(target: Target, document: Document, lines: Sequence[int], text: str) -> Iterator[Spot]:
    pattern = word_pattern(text)
    for line in lines:
        for found in pattern.finditer("".join(document.lines[line - 1 : line])):
            yield Spot(target.path, document, line, found.end() - len(target.name), target.name)
