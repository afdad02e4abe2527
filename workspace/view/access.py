"""Which files a request may read and change, by the person's rules.

A pattern is one of git's globs, and also covers all that lies below what it matches. It starts at the file system's
root with `/`, anywhere in the workspace with `**/`, and else at the client's folder. A `!` before it lifts the rule.
"""

import copy
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...base.errors import InvalidParams, Refusal
from ...base.patterns.globs import escaped_glob, glob_source
from ...base.patterns.re2 import RegexError, whole_matcher
from ...base.patterns.unicode import composed

_INHERITED = "PILLION_HIDDEN"
_WILD = re.compile(r"[*?\[\\]")
_UNESCAPED = re.compile(r"(?<!\\)(?:\[|\\$)")

# Whether a path is a secret file's that the person has not let be read. It is given the bytes, if they are at hand.
SecretRule = Callable[[str, bytes | None], bool]


class Rules(NamedTuple):
    """One source's rules. In each list the last pattern that matches decides. No source lifts another's rule."""

    # Where the person can change them, as in "Claude Code's settings".
    source: str
    hidden: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()


class _Patterns:
    """One list of patterns, and where it comes from."""

    def __init__(self, source: str, patterns: Sequence[str], root: str, folder: str) -> None:
        self.source = source
        self._applies: list[bool] = []
        expressions: list[bytes] = []
        for pattern in patterns:
            for glob in _absolute_globs(pattern.removeprefix("!"), root, folder):
                # One that is broken as a glob may well be a file's name.
                expression = glob_source(_comparable(glob)) or glob_source(
                    _comparable(_UNESCAPED.sub(r"\\\g<0>", glob))
                )
                expressions.append((expression or b"") + b"(?:/.*)?")
                self._applies.append(not pattern.startswith("!"))
        try:
            self._matching: Callable[[bytes], list[int]] = whole_matcher(expressions)
        except RegexError:
            raise InvalidParams(f"the rules of {source} are too many to apply") from None

    def cover(self, comparable: bytes) -> bool:
        matching = self._matching(comparable)
        return bool(matching) and self._applies[max(matching)]


class Access:
    """All the rules that bind a request. A path is relative to the root, or absolute."""

    def __init__(self, root: str, folder: str, rules: Sequence[Rules]) -> None:
        self._root, self._rules = root, rules
        self._hidden = [_Patterns(each.source, each.hidden, root, folder) for each in rules if each.hidden]
        self._read_only = [_Patterns(each.source, each.read_only, root, folder) for each in rules if each.read_only]
        self.hides_any = bool(self._hidden)
        # Equal for the same rules.
        self.key = root, folder, tuple(rules)
        self._is_secret: SecretRule | None = None
        self._released: set[str] = set()
        # The secret files that the request has met, which its reply names.
        self.withheld: set[str] = set()

    def withholding(self, rule: SecretRule) -> "Access":
        """For one request. Secret files are still listed and searched, but none of their lines is shown."""
        own = copy.copy(self)
        own._is_secret, own._released, own.withheld = rule, set(), set()
        return own

    def withholds(self, path: str, data: bytes | None = None) -> bool:
        """Ask only about a file that would otherwise be shown."""
        if self._is_secret and path not in self._released and path not in self.withheld:
            if self._is_secret(path, data):
                self.withheld.add(path)
            elif data:
                self._released.add(path)
        return path in self.withheld

    def note_versions(self, path: str, *versions: bytes | None) -> None:
        """Before a file's past is shown. It may have been a key, whatever is there now."""
        if self._is_secret and any(data and self._is_secret(path, data) for data in versions):
            self.withheld.add(path)

    def release(self, paths: Iterable[str]) -> None:
        """What a request has been let change, it may show."""
        if self._is_secret:
            self._released.update(paths)
            self.withheld -= self._released

    def hidden_by(self, path: str) -> str | None:
        """What keeps the file's lines out of the reply, if anything does."""
        return self.denied_by(path) or ("the boundary `secrets`" if self.withholds(path) else None)

    def denied_by(self, path: str) -> str | None:
        """A rule may be about a link, or about what it leads to."""
        if not self._hidden:
            return None
        return self.name_hidden_by(path) or self.name_hidden_by(os.path.realpath(os.path.join(self._root, path)))

    def name_hidden_by(self, path: str) -> str | None:
        """For a search, which follows no link and has many paths to judge."""
        return self._source_for(path, self._hidden)

    def quotable(self, path: str, message: str) -> str:
        """A diagnostic's message, which may quote its file."""
        return "in a file that you may not read" if self.hidden_by(path) else message

    def check_reading(self, path: str, name: str) -> None:
        if source := self.denied_by(path):
            raise Refusal("denied", f"Reading {name} is denied by {source}. Only the person can change that.")

    def check_showing(self, path: str, data: bytes | None = None) -> None:
        if self.withholds(path, data):
            raise Refusal("blocked", "This would show lines of a secret file. Nothing was changed.")

    def check_changing(self, path: str, name: str) -> None:
        """What is hidden is read-only too."""
        if source := self._source_for(path, self._hidden + self._read_only):
            raise _denied_change(name, source)

    def check_acting(self, prefix: str) -> None:
        """Where nothing in the client's folder may be changed, no tool may run programs or write files of its own."""
        if source := self._source_for(f"{prefix}any new file", self._read_only):
            raise _denied_change("anything here", source)

    def for_child(self) -> dict[str, str]:
        """The variable by which a child agent inherits what is hidden. It changes only a worktree of its own."""
        hiding = [(each.source, each.hidden) for each in self._rules if each.hidden]
        return {_INHERITED: json.dumps(hiding)} if hiding else {}

    def _source_for(self, path: str, lists: Sequence[_Patterns]) -> str | None:
        if not lists:
            return None
        comparable = _comparable(os.path.join(self._root, path).rstrip("/"))
        return next((patterns.source for patterns in lists if patterns.cover(comparable)), None)


@lru_cache(maxsize=32)
def access_for(root: str, folder: str, rules: tuple[Rules, ...]) -> Access:
    """The same object for the same rules, so that what is worked out for it can be kept."""
    return Access(root, folder, rules)


def inherited_rules(environment: Mapping[str, str]) -> list[Rules]:
    try:
        return [Rules(source, tuple(hidden)) for source, hidden in json.loads(environment.get(_INHERITED, "[]"))]
    except (ValueError, TypeError):
        return [Rules(f"${_INHERITED}, which is damaged", ("/",))]


def _denied_change(name: str, source: str) -> Refusal:
    problem = f"Changing {name} is denied by {source}"
    return Refusal("denied", f"{problem}. Nothing was changed. Only the person can change that.")


def _absolute_globs(pattern: str, root: str, folder: str) -> set[str]:
    """As it is spelled, and with the symlinks resolved that stand before its first wildcard."""
    start = root if pattern.startswith("**/") else folder
    parts = pattern.split("/")
    plain = next((count for count, part in enumerate(parts) if _WILD.search(part)), len(parts))
    place = os.path.normpath(os.path.join("/" if pattern.startswith("/") else start, *parts[:plain]))
    places = {place, os.path.realpath(place)}
    return {"/".join([escaped_glob(each.rstrip("/")), *filter(None, parts[plain:])]) for each in places}


def _comparable(text: str) -> bytes:
    """A volume may take names that differ only in case, or in how an accent is stored, for the same file."""
    return composed(text).lower().encode(errors="surrogatepass")
