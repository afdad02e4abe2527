"""The `[search]` table."""

from typing import Literal

from attrs import field, frozen, validators

from ...base.limits import WORKSPACE_FILES


@frozen
class SearchSettings:
    """The `[search]` table."""

    # Whether a workspace whose root is the home folder or `/` is crawled.
    index_home: bool = False
    watcher: Literal["auto", "watchfiles", "none"] = "auto"
    max_watches: int = field(default=200_000, validator=validators.ge(0))
    max_files: int = field(default=WORKSPACE_FILES, validator=[validators.gt(0), validators.le(WORKSPACE_FILES)])
    time_limit_seconds: float = field(default=10, validator=validators.gt(0))
