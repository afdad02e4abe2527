"""What a plan is made of."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from attrs import Factory, evolve, frozen

from ....base.errors import Refusal
from ....workspace.view.paths import Paths
from ...checks.globs import rooted

MAX_ITEMS = 5000
MAX_GLOBS = 20_000
# RE2 compiles only so many as one set.
GLOBS_AT_ONCE = 100


@frozen
class Item:
    """A piece of work to be planned, with the files and domains that it claims."""

    id: str
    description: str = ""
    files: list[str] = Factory(list[str])
    domains: list[str] = Factory(list[str])
    depends_on: list[str] = Factory(list[str])
    write: bool = True


class Conflict(NamedTuple):
    """Why two items cannot be worked on at the same time."""

    items: tuple[str, str]
    kind: Literal["files", "domain", "no_scope"]
    # The two globs, or the domain.
    over: list[str]


class PlannedLane(NamedTuple):
    """A lane of a plan, before any group is started."""

    id: str
    # In the order in which they are to be done.
    items: list[Item]
    depends_on: list[str]


class Plan(NamedTuple):
    """Items shared out among lanes, and the order in which those can run."""

    lanes: list[PlannedLane]
    # Lane ids. Those of one wave depend only on earlier waves.
    waves: list[list[str]]
    conflicts: list[Conflict]
    conflict_count: int


def from_root(items: Sequence[Item], paths: Paths) -> list[Item]:
    """A client's items, with their files relative to the root."""
    if len(items) > MAX_ITEMS:
        raise Refusal("too_large", f"A plan takes {MAX_ITEMS:,} items, not {len(items):,}.")
    known = owned((glob for item in items for glob in item.files), paths)
    return [evolve(item, files=list(dict.fromkeys(known[glob] for glob in item.files if glob))) for item in items]


def owned(globs: Iterable[str], paths: Paths) -> dict[str, str]:
    """Each of a client's globs as relative to the root. A final slash is kept, as it says that this is a folder."""
    given = list(dict.fromkeys(filter(None, globs)))
    check_count(len(given))
    found = (each for some in in_batches(given) for each in rooted(some, paths, "files"))
    return {glob: f"{each}/" if glob.endswith("/") else each for glob, each in zip(given, found, strict=True)}


def in_batches(globs: Sequence[str]) -> Iterable[Sequence[str]]:
    return (globs[start : start + GLOBS_AT_ONCE] for start in range(0, len(globs), GLOBS_AT_ONCE))


def check_count(globs: int) -> None:
    if globs > MAX_GLOBS:
        raise Refusal("too_large", f"A plan takes {MAX_GLOBS:,} different paths and globs. Name folders instead.")
