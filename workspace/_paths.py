"""Between the names that a client uses and the workspace's own paths, with confinement.

A *path* is relative to the root, has `/` separators and no symlinks, and is "" for the root itself.
A file outside the workspace has its absolute path instead. A *name* is how one client spells it.
"""

import os
import re
from collections.abc import Callable

from ..hashline._refusal import InvalidParams, Refusal
from ._root import REPOSITORY_MARKERS, is_within

# What would break a row, or strict JSON parsers: control characters and bytes that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\udc80-\udcff]")
_ESCAPE = re.compile(r"\\x([01][0-9A-F]|[89A-F][0-9A-F])")
_STAGED = re.compile(r"\.pillion-[0-9a-f]{12}-\d+\.tmp")


def escaped(name: str) -> str:
    if name.isprintable():
        return name
    return _UNPRINTABLE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02X}", name)


def staged_name(nonce: str, position: int) -> str:
    return f".pillion-{nonce}-{position}.tmp"


def is_staged(file_name: str) -> bool:
    """Whether this is one of the files that a running commit keeps beside its targets."""
    return _STAGED.fullmatch(file_name) is not None


def path_in(root: str, absolute: str) -> str:
    """`absolute` has no symlinks."""
    return absolute[len(root) :].lstrip("/") if is_within(absolute, root) else absolute


def resolved(root: str, absolute: str) -> str:
    """As `realpath`, and several times faster for a plain path below the root, which itself has no links."""
    if absolute.startswith(f"{root}/"):
        place = root
        for part in absolute[len(root) + 1 :].split("/"):
            if part in ("", ".", "..") or os.path.islink(place := f"{place}/{part}"):
                break
        else:
            return absolute
    return os.path.realpath(absolute)


class Paths:
    """`readable` says whether an absolute path outside the workspace may be read all the same."""

    def __init__(self, root: str, folder: str, readable: Callable[[str], bool]) -> None:
        self.root = root
        self.folder = folder
        # The client's folder as the prefix of the paths in it: "" or "sub/folder/".
        self.prefix = os.path.join(path_in(root, folder), "")
        self._readable = readable

    def name(self, path: str) -> str:
        if path.startswith(self.prefix) or os.path.isabs(path):
            return escaped(path.removeprefix(self.prefix))
        return escaped(os.path.relpath(os.path.join(self.root, path), self.folder))

    def absolute(self, name: str) -> str:
        """Symlinks are left in it."""
        try:
            if not name or b"\0" in os.fsencode(name):
                raise InvalidParams(f"`path` must name a file, not {name!a}")
        except UnicodeEncodeError:
            raise InvalidParams(f"`path` holds a lone surrogate: {name!a}") from None
        spelled = os.path.join(self.folder, name)
        if ("\\x" in name or name.startswith("~/")) and not os.path.lexists(spelled):
            raw = _ESCAPE.sub(lambda found: os.fsdecode(bytes.fromhex(found[1])).strip("\0"), name)
            return os.path.join(self.folder, os.path.expanduser(raw))
        return spelled

    def for_reading(self, name: str) -> str:
        real = resolved(self.root, self.absolute(name))
        if not is_within(real, self.root) and self._readable(real):
            return real
        return self._confined(name, real, "To read there, add it to `[read] folders` in the user's config.toml.")

    def for_changing(self, name: str) -> str:
        return self._confined(name, resolved(self.root, self.absolute(name)), "Nothing was changed.")

    def _confined(self, name: str, real: str, advice: str) -> str:
        if not is_within(real, self.root):
            where = "is" if real == name else f"leads to {escaped(real)},"
            raise Refusal("outside_workspace", f"{name} {where} outside the workspace {self.root}. {advice}")
        path = path_in(self.root, real)
        # Lower case, because some file systems would take `.GIT` for `.git`.
        if any(part in REPOSITORY_MARKERS for part in path.lower().split("/")):
            raise Refusal("outside_workspace", f"{name} is version control's own data. Use git or jj for it.")
        return path
