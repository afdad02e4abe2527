"""What a name has been found to stand for, and how sure that is."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .source import Definition, Source

# What an edge rests on. `scope` is the file itself or its package, and `type` a declaration read from the text.
Basis = Literal["server", "scope", "import", "type", "name"]

# How many bases, imports or declarations are followed, one from another.
MAX_STEPS = 6


class Meaning(NamedTuple):
    """The definitions or the module that a name stands for. With neither, it is from outside the workspace."""

    definitions: Sequence[Definition] = ()
    by: Basis = "name"
    is_certain: bool = False
    module: Sequence[Source] = ()
    # For a member: the type of what stands before it, which may have inherited it.
    taken_from: Definition | None = None
    # For a value, and its members: it was made as that very type, and so is of none that extends it.
    is_exact: bool = False

    @property
    def is_outside(self) -> bool:
        return not self.definitions and not self.module

    def doubted(self, by: Basis) -> "Meaning":
        return self._replace(by=by, is_certain=False)

    def after(self, earlier: "Meaning") -> "Meaning":
        """For one that was found within another, and so is no surer than that."""
        by = earlier.by if self.by in ("scope", "import") and earlier.by != "scope" else self.by
        return self._replace(by=by, is_certain=self.is_certain and earlier.is_certain)


OUTSIDE = Meaning()


def meaning_of(definitions: Sequence[Definition], by: Basis) -> Meaning:
    """Between overloads, or the branches of a condition, there is no telling."""
    return Meaning(definitions, by, len(definitions) == 1 and by in ("scope", "import"))


def either(one: Meaning, other: Meaning | None) -> Meaning:
    added = [each for each in (other or OUTSIDE).definitions if each not in one.definitions]
    return Meaning([*one.definitions, *added], "name") if added else one
