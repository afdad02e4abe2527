"""All that is remembered for a workspace."""

from ...base.vcs.worktrees import repository_of
from ...workspace.state.folders import folder_for
from ...workspace.state.store import Store
from ..checks.evidence import Evidence
from .facts import Facts
from .ledger import Ledger
from .sources import Sources
from .todos import Todos


class Memory:
    """A workspace's todos and ledger, and its repository's facts and sources."""

    def __init__(self, evidence: Evidence) -> None:
        self._shared = Store(folder_for("state", repository_of(evidence.workspace.root)))
        if self._shared.notice:
            evidence.workspace.announce(self._shared.notice)
        self.todos = Todos(evidence)
        self.ledger = Ledger(evidence.workspace)
        self.facts = Facts(self._shared)
        self.sources = Sources(self._shared)

    def close(self) -> None:
        self._shared.close()
