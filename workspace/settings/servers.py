"""The `[lsp]` settings. A field left out of a server's table keeps the built-in value."""

from typing import Any, Literal

from attrs import Factory, field, frozen, validators

# What shows that a server's diagnostics for a text are final. With `push`, nothing does.
DiagnosticsSignal = Literal["pull", "versioned", "tsserver", "push"]


@frozen
class ServerSettings:
    """One language server's table under `[lsp.servers]`."""

    command: list[str] | None = field(default=None, validator=validators.optional(validators.min_len(1)))
    language: str | None = None
    extensions: list[str] | None = None
    markers: list[str] | None = None
    diagnostics: DiagnosticsSignal | None = None
    # Whether it runs a project's code. A server that the user adds is taken to, unless this says otherwise.
    needs_trust: bool | None = None
    # It lints and formats beside the language's main server.
    second: bool | None = None
    options: dict[str, Any] = Factory(dict[str, Any])
    settings: dict[str, Any] = Factory(dict[str, Any])
    environment: dict[str, str] = Factory(dict[str, str])

    def __attrs_post_init__(self) -> None:
        for extension in self.extensions or ():
            if not extension.startswith("."):
                raise ValueError(f"has {extension!r} in `extensions`, which must each start with a dot")


@frozen
class LspSettings:
    """The `[lsp]` table."""

    enabled: bool = True
    forward: bool = False
    prefer: list[str] = Factory(list[str])
    disable: list[str] = Factory(list[str])
    max_servers: int = field(default=6, validator=validators.ge(1))
    idle_seconds: float = field(default=600, validator=validators.gt(0))
    timeout_seconds: float = field(default=30, validator=validators.gt(0))
    edit_wait_seconds: float = field(default=0.6, validator=validators.ge(0))
    servers: dict[str, ServerSettings] = Factory(dict[str, ServerSettings])
