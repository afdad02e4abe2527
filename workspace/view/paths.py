"""Between the names that a client uses and the workspace's own paths, with confinement.

A *path* is relative to the root, has `/` separators and no symlinks, and is "" for the root itself.
A file outside the workspace has its absolute path instead. A *name* is how one client spells it.
"""

import copy
import os
import re
from collections.abc import Callable

from ...base.errors import InvalidParams, Refusal
from ...base.file_names import escaped, is_within, path_in
from ...base.vcs.roots import REPOSITORY_MARKERS
from .access import Access, Rules, access_for
from .path_forms import PlainName, plain_name
from .same_names import equivalents, stored_name

_ESCAPE = re.compile(r"\\x([01][0-9A-F]|[89A-F][0-9A-F])")


def resolved(root: str, absolute: str) -> str:
    """As `realpath`, with each name as its folder holds it. The root is resolved already."""
    place, rest = (root, absolute[len(root) :]) if absolute.startswith(f"{root}/") else ("", absolute)
    for part in rest.split("/"):
        if part == "..":
            place = place.rpartition("/")[0]
        elif part not in ("", "."):
            place = f"{place}/{stored_name(place, part)}"
            if os.path.islink(place):
                place = _followed(place)
    return place or "/"


def _followed(link: str) -> str:
    """More than one round, as `realpath` leaves links in what follows a loop, and a stored name may be a link."""
    place, earlier = link, set[str]()
    while place and place not in earlier:
        earlier.add(place)
        real, place = os.path.realpath(place), ""
        for part in filter(None, real.split("/")):
            place = f"{place}/{stored_name(place, part)}"
    return place


class Paths:
    """Translates between one client's names and the workspace's paths, and confines them.

    `readable` says whether an absolute path outside the workspace may be read all the same.
    """

    def __init__(self, root: str, folder: str, readable: Callable[[str], bool]) -> None:
        self.root = root
        self.folder = folder
        # The client's folder as the prefix of the paths in it: "" or "sub/folder/".
        self.prefix = os.path.join(path_in(root, folder), "")
        self._readable = readable
        self.access: Access = access_for(root, folder, ())

    def bound_by(self, rules: tuple[Rules, ...]) -> "Paths":
        if not rules:
            return self
        bound = copy.copy(self)
        bound.access = access_for(self.root, self.folder, rules)
        return bound

    def name(self, path: str) -> str:
        if path.startswith(self.prefix) or os.path.isabs(path):
            return escaped(path.removeprefix(self.prefix))
        return escaped(os.path.relpath(os.path.join(self.root, path), self.folder))

    def plain(self, name: str) -> PlainName:
        """Without a form such as `@a.py`, `a.py:1-20` or `file:///a.py`, unless a file has that very name."""
        try:
            if not name or b"\0" in os.fsencode(name):
                raise InvalidParams(f"`path` must name a file, not {name!a}")
        except UnicodeEncodeError:
            raise InvalidParams(f"`path` holds a lone surrogate: {name!a}") from None
        return plain_name(name, self._place_of)

    def absolute(self, name: str) -> str:
        """A final symlink is left in it. So are line numbers, which the caller would not heed."""
        plain = self.plain(name)
        return self._place_of(name if plain.lines else plain.name)

    def for_reading(self, name: str) -> str:
        """The whole file, even if the name has line numbers. `plain` gives those."""
        plain = self.plain(name).name
        real = self._real(plain)
        if self.access.hides_any:
            for place in (os.path.normpath(self._place_of(plain)), real):
                self.access.check_reading(place, name)
        if not is_within(real, self.root) and self._readable(real):
            return real
        return self._confined(name, real, "To read there, add it to `[read] folders` in the user's config.toml.")

    def for_changing(self, name: str) -> str:
        plain = self.plain(name)
        if plain.lines:
            raise Refusal(
                "ambiguous",
                f"{name} names lines of {plain.name}, and this would act on the whole file. Nothing was changed. "
                "Give the path alone, or use edit for those lines.",
            )
        real = self._real(plain.name)
        path = self.changeable(real, name)
        self.access.check_changing(os.path.normpath(self._place_of(plain.name)), name)
        if doubt := plain.doubt or _doubt_between_twins(real):
            raise Refusal("ambiguous", f"There is no {name}, and {doubt}. Nothing was changed.")
        return path

    def changeable(self, absolute: str, name: str) -> str:
        """The path of `absolute`, taken as it stands."""
        path = self._confined(name, absolute, "Nothing was changed.")
        self.access.check_changing(path, name)
        return path

    def _real(self, name: str) -> str:
        real = resolved(self.root, self._place_of(name))
        if os.path.islink(real):
            raise Refusal("io", f"Cannot read {name}: it leads round a loop of symbolic links.")
        return real

    def _place_of(self, name: str) -> str:
        place = os.path.join(self.folder, name)
        if ("\\x" in name or name.startswith("~/")) and not os.path.lexists(place):
            raw = _ESCAPE.sub(lambda found: os.fsdecode(bytes.fromhex(found[1])).strip("\0"), name)
            place = os.path.join(self.folder, os.path.expanduser(raw))
        if name.isascii() or os.path.lexists(place):
            return place
        folder, last = os.path.split(place)
        folder = resolved(self.root, folder)
        return os.path.join(folder, stored_name(folder, last))

    def _confined(self, name: str, real: str, advice: str) -> str:
        if not is_within(real, self.root):
            where = "is" if real == name else f"leads to {escaped(real)},"
            raise Refusal("outside_workspace", f"{name} {where} outside the workspace {self.root}. {advice}")
        path = path_in(self.root, real)
        # Lower case, because some file systems would take `.GIT` for `.git`.
        if any(part in REPOSITORY_MARKERS for part in path.lower().split("/")):
            raise Refusal("outside_workspace", f"{name} is version control's own data. Use git or jj for it.")
        return path


def _doubt_between_twins(real: str) -> str | None:
    while not real.isascii() and not os.path.lexists(real):
        real, name = os.path.split(real)
        if len(twins := equivalents(real, name)) > 1:
            return f"it looks like each of {', '.join(map(ascii, twins))}. Give one of those exactly"
    return None
