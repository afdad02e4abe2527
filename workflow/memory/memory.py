"""All that is remembered for a workspace."""

from ...base.vcs.worktrees import repository_of
from ...workspace.state.folders import folder_for
from ...workspace.state.store import Store
from ...workspace.workspace import Workspace
from .facts import Facts
from .ledger import Ledger
from .sources import SourceRegistry
from .todos import Todos


class Memory:
    """A workspace's todos and ledger, and its repository's facts and sources."""

    def __init__(self, workspace: Workspace, todos: Todos) -> None:
        self._shared = Store(folder_for("state", repository_of(workspace.root)))
        if self._shared.notice:
            workspace.announce(self._shared.notice)
        self.todos = todos
        self.ledger = Ledger(workspace)
        self.facts = Facts(self._shared)
        self.sources = SourceRegistry(self._shared)

    def close(self) -> None:
        self._shared.close()
