"""What a check says, as criteria, todos and quests write it, and what comes of it."""

from typing import Any, Literal, NamedTuple

from attrs import field, frozen, validators

from ...base.errors import InvalidParams
from ...base.patterns.re2 import RegexError, searcher
from ...base.spelling import camel_case
from ...base.structuring import StrictConverter, StructureError


def _is_regex(_instance: object, _field: object, source: object) -> None:
    try:
        searcher(source if isinstance(source, str) else "")
    except (RegexError, UnicodeError) as error:
        raise ValueError(f"has a broken regex: {error}") from None


@frozen
class ReceiptCheck:
    """Holds if the configured check of this name has passed on the present content."""

    name: str


@frozen
class CommandCheck:
    """Holds if a trusted command exits with the given code and prints what is expected."""

    command: list[str] = field(validator=validators.min_len(1))
    exit_code: int = 0
    contains: str | None = None
    matches: str | None = field(default=None, validator=_is_regex)


@frozen
class EventMatch:
    """A pattern for an event in the log. A field that is None matches anything."""

    name: str = "tool_result"
    tool: str | None = None
    action: str | None = None
    path: str | None = None
    success: bool | None = None
    reason: str | None = None
    verdict: str | None = None
    exit_code: int | None = None


@frozen
class EventCheck(EventMatch):
    """Holds once `count` events have matched, perhaps only `after` another."""

    count: int = field(default=1, validator=validators.ge(1))
    after: EventMatch | None = None
    same_session: bool = False


@frozen
class FileCheck:
    """Holds if the path exists."""

    path: str


@frozen
class JsonCheck:
    """Holds if what a JSONPath query finds in a file is as expected."""

    path: str
    query: str
    expect: Literal["exists", "missing", "non_empty", "equals", "contains", "matches"] = "exists"
    value: Any = None

    def __attrs_post_init__(self) -> None:
        import jsonpath_rfc9535

        try:
            jsonpath_rfc9535.compile(self.query)
        except jsonpath_rfc9535.JSONPathError as error:
            raise ValueError(f"`query` is no JSONPath: {error}") from None
        if self.value is not None and self.expect in ("exists", "missing", "non_empty"):
            raise ValueError("`value` needs an `expect` of equals, contains or matches")
        if self.expect == "matches" and not isinstance(self.value, str):
            raise ValueError("`value` must be a regex")
        _is_regex(self, None, self.value if self.expect == "matches" else "")


@frozen
class GitCheck:
    """Holds if the repository meets every condition that is given."""

    # At least this many on the current branch.
    commits: int | None = field(default=None, validator=validators.optional(validators.ge(1)))
    clean: bool | None = None
    branch: str | None = None
    changed: str | None = None
    restored: str | None = None

    def __attrs_post_init__(self) -> None:
        if (self.commits, self.clean, self.branch, self.changed, self.restored) == (None,) * 5:
            raise ValueError("needs one of `commits`, `clean`, `branch`, `changed` and `restored`")


@frozen
class GrepCheck:
    """Holds if a pattern is in the workspace's files, or with `present` off, in none."""

    pattern: str = field(validator=validators.min_len(1))
    regex: bool = False
    constraints: str = ""
    present: bool = True

    def __attrs_post_init__(self) -> None:
        _is_regex(self, None, self.pattern if self.regex else "")


@frozen
class SymbolCheck:
    """Holds if a name is defined, or with `present` off, is not."""

    name: str = field(validator=validators.min_len(1))
    constraints: str = ""
    present: bool = True


@frozen
class DiagnosticsCheck:
    """Holds if fresh diagnostics show no error."""

    # Without it, the files that the task changed.
    path: str | None = None


Check = (
    ReceiptCheck
    | CommandCheck
    | EventCheck
    | FileCheck
    | JsonCheck
    | GitCheck
    | GrepCheck
    | SymbolCheck
    | DiagnosticsCheck
)
_TYPES: dict[str, type[Check]] = {
    "receipt": ReceiptCheck,
    "command": CommandCheck,
    "event": EventCheck,
    "file_exists": FileCheck,
    "json_path": JsonCheck,
    "git": GitCheck,
    "grep": GrepCheck,
    "symbol": SymbolCheck,
    "diagnostics": DiagnosticsCheck,
}
# As it is written, stored and sent: a configured check's name, or an object with a `type`.
Written = str | dict[str, Any]


class Finding(NamedTuple):
    """The outcome of judging one check.

    `pending` means that it cannot be known yet. `evidence` is one sentence, and `next` the call that would help.
    """

    state: Literal["pass", "fail", "pending"]
    evidence: str
    next: str = ""

    @classmethod
    def of(cls, holds: bool, evidence: str) -> "Finding":
        return cls("pass" if holds else "fail", evidence)


_CONVERTER = StrictConverter(camel_case)


def parse_check(written: Written, field: str) -> Check:
    """`field` is what errors call it."""
    if isinstance(written, str):
        return ReceiptCheck(written)
    fields = dict(written)
    if not isinstance(kind := fields.pop("type", None), str) or kind not in _TYPES:
        raise InvalidParams(f"`{field}.type` must be one of {', '.join(_TYPES)}")
    try:
        return _CONVERTER.structure(fields, _TYPES[kind])
    except StructureError as error:
        raise InvalidParams(f"`{field}`, a {kind} check: {error}") from None
