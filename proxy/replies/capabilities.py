"""The answer to `initialize`."""

from typing import NamedTuple, cast, get_args

from ...workspace.view.positions import PositionEncoding
from .fields import BadField, field, mapping, peek

_MAX_VERSION_LENGTH = 60


class Capabilities(NamedTuple):
    """What Pillion needs to know of a server. The defaults stand until it has answered."""

    encoding: PositionEncoding = "utf-16"
    version: str = ""
    pulls_diagnostics: bool = False
    # Whether it answers `workspace/willRenameFiles`.
    follows_moves: bool = False
    renames: bool = False
    commands: frozenset[str] = frozenset()
    # The names of its semantic tokens' types, by number. None if it has no such tokens.
    token_types: tuple[str, ...] | None = None


def parse_capabilities(result: object) -> Capabilities:
    """A fault in a feature that may never be used must not keep the server from starting."""
    offered = field(result, "capabilities", mapping)
    version = str(peek(result, "serverInfo", "version") or "")
    tokens = offered.get("semanticTokensProvider")
    return Capabilities(
        encoding=_chosen_encoding(result),
        # Some put a whole build report here.
        version=version if len(version) <= _MAX_VERSION_LENGTH else "",
        pulls_diagnostics=offered.get("diagnosticProvider") not in (None, False),
        follows_moves=bool(peek(offered, "workspace", "fileOperations", "willRename")),
        renames=offered.get("renameProvider") not in (None, False),
        commands=frozenset(_names(peek(offered, "executeCommandProvider", "commands"))),
        token_types=_names(peek(tokens, "legend", "tokenTypes")) if tokens else None,
    )


def _chosen_encoding(result: object) -> PositionEncoding:
    if peek(result, "capabilities", "positionEncoding"):
        return field(result, "capabilities", lambda offered: field(offered, "positionEncoding", _encoding))
    # clangd had its own field before LSP gained one.
    return field(result, "offsetEncoding", _encoding) if peek(result, "offsetEncoding") else "utf-16"


def _encoding(value: object) -> PositionEncoding:
    if value not in get_args(PositionEncoding):
        raise BadField.expecting("utf-8, utf-16 or utf-32", value)
    return cast(PositionEncoding, value)


def _names(value: object) -> tuple[str, ...]:
    return tuple(map(str, cast(list[object], value))) if isinstance(value, list) else ()
