"""Diagnostics, as LSP and as tsserver give them, and the semantic tokens that mark inactive code."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .fields import BadField, Json, each, field, integer, mapping, peek, string

Severity = Literal["error", "warning", "information"]

_SEVERITIES: dict[int, Severity] = {1: "error", 2: "warning", 3: "information"}
_TSSERVER_SEVERITIES = {"error": 1, "warning": 2, "message": 3, "suggestion": 4}


class ServerDiagnostic(NamedTuple):
    """One diagnostic as the server states it. Its lines count from 1."""

    first_line: int
    last_line: int
    # None for a hint.
    severity: Severity | None
    code: str
    message: str
    # Editors are sent this, and so is the server when it is asked for quick fixes.
    raw: Json


class SemanticToken(NamedTuple):
    """A semantic token. Its line counts from 1."""

    line: int
    type: str


def parse_diagnostic(value: object) -> ServerDiagnostic:
    item = mapping(value)
    first_line, last_line = field(item, "range", _lines)
    number = item.get("severity") or 1
    severity = _SEVERITIES.get(int(number)) if number in (1, 2, 3) else None
    # A hint's message is never shown.
    message = field(item, "message", string) if severity else ""
    return ServerDiagnostic(first_line, last_line, severity, str(item.get("code") or ""), message, item)


def parse_pulled(result: object) -> tuple[ServerDiagnostic, ...]:
    return field(result, "items", each(parse_diagnostic))


def parse_tsserver(result: object) -> tuple[ServerDiagnostic, ...]:
    return field(result, "body", each(_from_tsserver))


def parse_tokens(result: object, types: Sequence[str]) -> list[SemanticToken]:
    """Each has five numbers: the first is its distance in lines from the last token, and the fourth its type."""
    numbers = field(result, "data", each(integer))
    distances, type_numbers = numbers[::5], numbers[3::5]
    if len(distances) != len(type_numbers):
        raise BadField("ends in the middle of a token", "data")
    tokens: list[SemanticToken] = []
    line = 1
    for distance, number in zip(distances, type_numbers, strict=True):
        if not 0 <= number < len(types):
            raise BadField("is not a type in the server's legend", "data", 5 * len(tokens) + 3)
        line += distance
        tokens.append(SemanticToken(line, types[number]))
    return tokens


def _lines(span: object) -> tuple[int, int]:
    first = field(span, "start", _line)
    return first, first if peek(span, "end", "line") is None else field(span, "end", _line)


def _line(position: object) -> int:
    return field(position, "line", integer) + 1


def _from_tsserver(item: object) -> ServerDiagnostic:
    return parse_diagnostic(
        {
            "range": {edge: field(item, edge, _tsserver_position) for edge in ("start", "end")},
            "severity": field(item, "category", _tsserver_severity),
            "code": peek(item, "code"),
            "source": "typescript",
            "message": field(item, "text", string),
        }
    )


def _tsserver_position(value: object) -> Json:
    return {"line": field(value, "line", integer) - 1, "character": field(value, "offset", integer) - 1}


def _tsserver_severity(value: object) -> int:
    category = string(value)
    if category not in _TSSERVER_SEVERITIES:
        raise BadField.expecting("error, warning, message or suggestion", category)
    return _TSSERVER_SEVERITIES[category]
