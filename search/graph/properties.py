"""The places that read a property. The index holds only calls, so these are found in the text."""

import re
from collections.abc import Iterator

from ...indexers.symbols.uses import Reference
from .source import Definition, Source

_RECEIVER = re.compile(r"(?:[\w$]+(?:\([^()]*\))?[?!]?\.)*[\w$]+(?:\([^()]*\))?[?!]?\Z")
_NOT_CODE = re.compile(r"\s*(?:#|//|/?\*|>>>)|.*(?:\s#|\s//|`)")
_MAX_RECEIVER_CHARACTERS = 200


def is_property(definition: Definition) -> bool:
    source, symbol = definition
    if symbol.kind == "property" or not source.scopes.property_sign:
        return symbol.kind == "property"
    head = source.before_name(symbol)
    return symbol.kind == "method" and re.search(source.scopes.property_sign, "\n".join(head)) is not None


def reads_of(source: Source, name: str) -> Iterator[Reference]:
    sought = re.compile(rf"\.{re.escape(name)}(?![\w$(])")
    for number, line in enumerate(source.lines, 1):
        for found in sought.finditer(line) if name in line else ():
            before = line[max(found.start() - _MAX_RECEIVER_CHARACTERS, 0) : found.start()]
            if not _NOT_CODE.match(before):
                receiver = _RECEIVER.search(before)
                yield Reference(name, "call", number, found.start() + 1, receiver[0] if receiver else "…")
