"""What a tool is. Its LSP method, its command, its schema and its reference page all derive from this."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar, dataclass_transform

from ...base.spelling import camel_case

T = TypeVar("T")

REQUIRED: Any = object()


class Param(NamedTuple):
    """One declared param of a tool."""

    description: str
    default: Any
    minimum: int | None
    # Only a client's own code fills it in, so it is in no schema and has no flag.
    for_clients: bool
    name: str = ""
    type: Any = None


# Each class of params with its fields, inherited ones first. The server makes attrs classes of them;
# a command only reads them, because importing attrs would be a third of its run time.
DECLARED: dict[type, dict[str, Param]] = {}


def param(description: str, *, default: Any = REQUIRED, minimum: int | None = None, for_clients: bool = False) -> Any:
    return Param(description, default, minimum, for_clients)


@dataclass_transform(kw_only_default=True, field_specifiers=(param,))
def params(cls: type[T]) -> type[T]:
    own = {name: vars(cls)[name]._replace(name=name, type=kind) for name, kind in cls.__annotations__.items()}
    DECLARED[cls] = DECLARED.get(cls.__mro__[1], {}) | own
    return cls


def public_params(cls: type) -> list[Param]:
    return [each for each in DECLARED[cls].values() if not each.for_clients]


@params
class AccessRules:
    """One source's rules on which files a call may read and change."""

    source: str = param("Where the person can change them.")
    hidden: list[str] = param("Patterns of files that may be neither read nor changed.")
    read_only: list[str] = param("Patterns of files that may not be changed.")


@params
class Params:
    """The params that every tool takes."""

    session: str | None = param("Whose record of seen lines to use.", default=None, for_clients=True)
    housekeeping: bool = param(
        "The client asks for itself, and no model reads the reply.", default=False, for_clients=True
    )
    access: list[AccessRules] | None = param("The client's own rules.", default=None, for_clients=True)


class Taken(NamedTuple):
    """A param as one action takes it."""

    name: str
    is_required: bool
    is_positional: bool


class Tool(NamedTuple):
    """A tool's declaration."""

    name: str
    params: type[Params]
    description: str
    # "module:function" in `handlers`, which takes the services, the call and the params.
    # The type that it is declared to return is the tool's result.
    function: str
    example: str
    group: str = "core"
    # Through a commit.
    changes_files: bool = False
    # Anything else, such as todos, branches or jobs. Such a call must not be sent twice either.
    changes_state: bool = False
    # The values of `action` with which it changes nothing after all.
    read_only_actions: tuple[str, ...] = ()
    # Ordered tools run one at a time per connection. The others wait for those, and hold up nothing.
    ordered: bool = True
    for_models: bool = True
    # A client's housekeeping is no part of what its session did.
    is_logged: bool = True
    # It is a core tool that a client may call as housekeeping all the same.
    serves_clients: bool = False
    positional: tuple[str, ...] = ()
    # The list that takes the first positional param's place when the command is given several, as `mv` is.
    repeated: str | None = None
    # The params of each action, as "ID text?". `?` marks an optional one, and capitals one that the command takes
    # without its flag. A param that is named for no action goes with all.
    takes: Mapping[str, str] = {}
    # The param that the command reads from standard input when it is not given.
    from_stdin: str | None = None
    # What the command's help adds to the description.
    in_shell: str = ""
    # Whether a result makes the command exit with 1.
    found_nothing: Callable[[dict[str, Any]], bool] = lambda _: False

    @property
    def method(self) -> str:
        return f"pillion/{camel_case(self.name)}"

    @property
    def command(self) -> str:
        return self.name.replace("_", "-")

    @property
    def is_read_only(self) -> bool:
        return not (self.changes_files or self.changes_state)

    def taken_by(self, action: str) -> Collection[Taken]:
        return _taken_in(self.takes[action]).values()

    def takers_of(self, name: str) -> list[str]:
        """The actions that take this param."""
        return [action for action, words in self.takes.items() if name in _taken_in(words)] or list(self.takes)


@cache
def _taken_in(words: str) -> Mapping[str, Taken]:
    """By name. Every request with an action is checked against these."""
    taken = (Taken(word.rstrip("?").lower(), not word.endswith("?"), word.isupper()) for word in words.split())
    return {each.name: each for each in taken}
