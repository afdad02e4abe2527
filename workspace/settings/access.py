"""The `[access]` table."""

from attrs import Factory, frozen

from ...base.patterns.globs import anchored_glob, escaped_glob
from ..view.access import Rules


@frozen
class AccessSettings:
    """Files that no tool may read, and files that none may change, as in an ignore file at the root."""

    deny: list[str] = Factory(list[str])
    read_only: list[str] = Factory(list[str])

    def __attrs_post_init__(self) -> None:
        for pattern in (*self.deny, *self.read_only):
            if not pattern.strip("!/ ") or "{" in pattern or "\0" in pattern:
                raise ValueError(f"`access` takes ignore-file globs, with no braces, and not {pattern!r}")

    def rules(self, root: str, file: str) -> list[Rules]:
        """The file that holds rules is read-only too, or an agent could lift them."""
        if not (self.deny or self.read_only):
            return []
        hidden = tuple(anchored_glob(pattern, root) for pattern in self.deny)
        read_only = (*(anchored_glob(pattern, root) for pattern in self.read_only), escaped_glob(file))
        return [Rules(f"`[access]` in {file}", hidden, read_only)]
