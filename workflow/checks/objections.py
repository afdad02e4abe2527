"""How a feature has its say at the gate, so that neither need know the other."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...workspace.call import Call


class Unmet(NamedTuple):
    """Something that stands between a session and a pass, and the call that would clear it."""

    what: str
    next: str


class Work(NamedTuple):
    """Work that a session had done outside the workspace's files, and the branch that has it now."""

    group: str
    branch: str
    # Whether that is the workspace's own branch.
    landed: bool
    # Those that a landing would change, if it is this task's work. A stored verdict does not keep them.
    files: Sequence[str] = ()


class Objections:
    """What other features hold against a session at the gate. Each adds itself before the first request."""

    def __init__(self) -> None:
        self._objectors: list[Callable[[Call], Iterable[Unmet]]] = []
        self._remarkers: list[Callable[[Call], Iterable[str]]] = []
        self._locators: list[Callable[[Call], Iterable[Work]]] = []

    def add(self, objector: Callable[[Call], Iterable[Unmet]]) -> None:
        """`objector` says what keeps the caller's session from passing."""
        self._objectors.append(objector)

    def add_remarks(self, remarker: Callable[[Call], Iterable[str]]) -> None:
        """`remarker` says what a verdict must mention, though it fails nothing."""
        self._remarkers.append(remarker)

    def add_work(self, locator: Callable[[Call], Iterable[Work]]) -> None:
        """`locator` says where the session's work is, for a verdict to tell."""
        self._locators.append(locator)

    def work(self, call: Call) -> list[Work]:
        return [each for locator in self._locators for each in locator(call)]

    def unmet(self, call: Call) -> list[Unmet]:
        return [each for objector in self._objectors for each in objector(call)]

    def remarks(self, call: Call) -> list[str]:
        return [each for remarker in self._remarkers for each in remarker(call)]
