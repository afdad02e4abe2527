"""Sets of paths, as scopes, lanes and a check's outputs name them."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence

from ...base.errors import InvalidParams, Refusal
from ...base.file_names import is_within, path_in
from ...base.patterns.globs import ANY_FOLDERS, glob_source, quoted
from ...base.patterns.re2 import RegexError, whole_matcher
from ...search.scope.constraints import spellings_of, words_of
from ...workspace.view.paths import Paths

_WILD = re.compile(r"[*?\[{]")
# Todos, manifests and the like. The rest of `.pi/` is the project's.
_OWN_FILES = re.compile(r"\.pi/(?:(?:sessions|ulw|agent-runs)/|todos\.json)")


def is_own_file(path: str) -> bool:
    """Whether Pillion keeps it in the workspace. Such a file is never a change, and never makes a tree dirty."""
    return path.startswith(".pi/") and _OWN_FILES.match(path) is not None


class Globs:
    """A set of paths, given as globs.

    Each is relative to the root, and covers what it matches and all below that. "." covers everything.
    One with a wildcard and no slash, as `*.py`, applies at any depth. A name with brackets also stands for itself.
    """

    def __init__(self, globs: Sequence[str]) -> None:
        self.globs = list(globs)
        sources = [source for glob in globs for spelling in spellings_of(glob, "glob") for source in _sources(spelling)]
        try:
            self._matches = whole_matcher(sources) if sources else None
        except RegexError:
            raise Refusal("too_large", "The globs are too large to compile. Name fewer.") from None

    def __contains__(self, path: str) -> bool:
        return bool(self._matches and self._matches(os.fsencode(path)))


def rooted(globs: Iterable[str], paths: Paths, field: str) -> list[str]:
    """A client's globs, which are relative to its folder, as `Globs` takes them."""
    found: list[str] = []
    for glob in words_of(list(globs), field):
        if glob.startswith("!"):
            raise InvalidParams(f"`{field}` has {glob!r}, and takes no `!`. Name what belongs to it")
        floating = f"**/{glob}" if paths.prefix and _floats(glob) else glob
        absolute = posixpath.normpath(posixpath.join(paths.folder, floating))
        if not is_within(absolute, paths.root):
            raise Refusal("outside_workspace", f"{glob} in `{field}` is outside the workspace {paths.root}.")
        path = path_in(paths.root, absolute) or "."
        found.append(f"./{path}" if _floats(path) and not _floats(glob) else path)
    Globs(found)
    return found


def _floats(glob: str) -> bool:
    return "/" not in glob.rstrip("/") and _WILD.search(glob) is not None


def _sources(glob: str) -> list[bytes]:
    name = os.fsencode(posixpath.normpath(glob).lstrip("/"))
    if name == b".":
        return [b".*"]
    sources = [quoted(name)]
    if _WILD.search(glob) and (wild := glob_source(name)):
        sources.append(ANY_FOLDERS + wild if _floats(glob) else wild)
    return [source + b"(?:/.*)?" for source in sources if source]
