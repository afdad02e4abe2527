"""The `[checks]`, `[gates]`, `[agent]` and `[lanes]` settings."""

import os
import re

from attrs import Factory, field, frozen, validators

_BOUNDARIES = "deploy", "publish", "payment", "secrets", "destroy", "upload"


@frozen
class CheckSettings:
    """One check of the `[checks]` table, in its long form."""

    command: list[str] = field(validator=validators.min_len(1))
    # Globs for what it writes, which then is no change.
    outputs: list[str] = Factory(list[str])
    folder: str = ""
    timeout_seconds: float = field(default=600, validator=validators.gt(0))
    # Only the user's own settings can waive it.
    needs_trust: bool = True

    def __attrs_post_init__(self) -> None:
        if os.path.isabs(self.folder) or ".." in self.folder.split("/"):
            raise ValueError(f"has {self.folder!r} as its `folder`, which must be below the root")


@frozen
class GateSettings:
    """The `[gates]` table."""

    # Unless it is given, gates are on where there are checks.
    enabled: bool | None = None
    # The approval boundaries that an agent may cross unasked.
    allow: list[str] = Factory(list[str])

    def __attrs_post_init__(self) -> None:
        if unknown := [each for each in self.allow if each not in _BOUNDARIES]:
            raise ValueError(f"has {unknown[0]!r} in `allow`, which takes {', '.join(_BOUNDARIES)}")


@frozen
class AgentSettings:
    """The `[agent]` table."""

    # Of the replies. Unless it is given, the model follows the person.
    language: str | None = None

    def __attrs_post_init__(self) -> None:
        # It goes into the prompt, so a repository must not be able to put a sentence there.
        if self.language is not None and not re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8}){0,2}", self.language):
            raise ValueError(f'has {self.language!r} as its `language`, which must be a code such as "ko" or "pt-BR"')


@frozen
class LaneSettings:
    """The `[lanes]` table."""

    # Runs in each new worktree.
    setup: list[str] = Factory(list[str])
    setup_timeout_seconds: float = field(default=900, validator=validators.gt(0))


def as_check(given: list[str] | CheckSettings) -> CheckSettings:
    return given if isinstance(given, CheckSettings) else CheckSettings(given)
