"""Which of a workspace's settings would loosen the user's. Those wait for trust."""

from collections.abc import Iterator
from typing import Any, NamedTuple

# For these, more is looser: more runs, for longer, or over more files.
_LOOSER_WHEN_GREATER = {
    "daemon": ("idle_seconds",),
    "dogfood": ("enabled",),
    "lanes": ("setup_timeout_seconds",),
    "lsp": ("enabled", "forward", "max_servers", "idle_seconds", "timeout_seconds", "edit_wait_seconds"),
    "search": ("index_home", "max_watches", "max_files", "time_limit_seconds"),
}
# Neither way is the tighter one, so a workspace chooses only where the user has not.
_CHOICES = {"gates": ("enabled",), "lsp": ("prefer",), "search": ("watcher",)}
# All of ASCII, and then the escapes that make some codecs read it as other characters.
_ASCII = bytes(range(1, 128)) + b"\x1b$Bab\x1b$)C\x0eab"


class Loosening(NamedTuple):
    """A workspace's setting that would loosen the user's."""

    table: str
    key: str
    # What stands in its place without trust. With None, it is left out.
    allowed: object


def loosenings(workspace: dict[str, Any], user: dict[str, Any], in_force: Any) -> Iterator[Loosening]:
    """`in_force` is the user's settings with their defaults."""
    for table, given in workspace.items():
        for key, value in given.items():
            yield from _loosening(table, key, value, user.get(table, {}), in_force)


def _loosening(table: str, key: str, value: Any, user: dict[str, Any], in_force: Any) -> Iterator[Loosening]:
    if key in _LOOSER_WHEN_GREATER.get(table, ()):
        users = getattr(getattr(in_force, table), key)
        if value > users:
            yield Loosening(table, key, users)
    elif key in _CHOICES.get(table, ()) and value != user.get(key, value):
        yield Loosening(table, key, user[key])
    elif (table, key) == ("gates", "enabled") and in_force.has_gates and not value:
        yield Loosening(table, key, True)
    elif (table, key) == ("gates", "allow") and not set(value) <= set(in_force.gates.allow):
        yield Loosening(table, key, [each for each in value if each in in_force.gates.allow])
    elif table == "languages" and value.keys() & {"grammar", "query"}:
        # A grammar is code, and a query can hide definitions from a gate.
        yield Loosening(table, key, None)
    elif table == "encoding" and value != user.get(key) and not _keeps_ascii(value):
        # Under it an ordinary file would read as other text, and so be hidden from every search and check.
        yield Loosening(table, key, None)
    elif (table, key) == ("lsp", "disable") and not set(in_force.lsp.disable) <= set(value):
        yield Loosening(table, key, [*in_force.lsp.disable, *value])


def _keeps_ascii(codec: str) -> bool:
    return _ASCII.decode(codec, "replace") == _ASCII.decode()
