"""The `[checks]`, `[gates]` and `[lanes]` settings."""

import os

from attrs import Factory, field, frozen, validators


@frozen
class CheckSettings:
    """One check of the `[checks]` table, in its long form."""

    command: list[str] = field(validator=validators.min_len(1))
    # Globs for what it writes, which then is no change.
    outputs: list[str] = Factory(list[str])
    folder: str = ""
    timeout_seconds: float = field(default=600, validator=validators.gt(0))

    def __attrs_post_init__(self) -> None:
        if os.path.isabs(self.folder) or ".." in self.folder.split("/"):
            raise ValueError(f"has {self.folder!r} as its `folder`, which must be below the root")


@frozen
class GateSettings:
    """The `[gates]` table."""

    # Unless it is given, gates are on where there are checks.
    enabled: bool | None = None


@frozen
class LaneSettings:
    """The `[lanes]` table."""

    # Runs in each new worktree.
    setup: list[str] = Factory(list[str])
    setup_timeout_seconds: float = field(default=900, validator=validators.gt(0))


def as_check(given: list[str] | CheckSettings) -> CheckSettings:
    return given if isinstance(given, CheckSettings) else CheckSettings(given)
