"""What handlers can call."""

from collections.abc import Callable

from attrs import frozen

from ..indexers.syntax.trees import SyntaxTrees
from ..proxy.diagnostics.delivery import DiagnosticsDelivery
from ..proxy.proxy import Proxy
from ..search.search import Search
from ..workflow.checks.receipts import Receipts
from ..workflow.evolver.recorder import Recorder
from ..workflow.gates.gates import Gates
from ..workflow.gates.verdict import Judge
from ..workflow.jobs.jobs import Jobs
from ..workflow.lanes.lanes import Lanes
from ..workflow.memory.memory import Memory
from ..workflow.own_edits import OwnEdits
from ..workflow.presence import Presence
from ..workflow.prompts.modes import Modes
from ..workflow.quests.quests import Quests
from ..workspace.requests import Subscriptions
from ..workspace.workspace import Workspace


@frozen
class Services:
    """The features of one workspace, which every handler is given."""

    syntax: SyntaxTrees
    workspace: Workspace
    search: Search
    version: str
    client_names: Callable[[], list[str]]
    proxy: Proxy
    diagnostics: DiagnosticsDelivery
    receipts: Receipts
    own_edits: OwnEdits
    jobs: Jobs
    memory: Memory
    modes: Modes
    gates: Gates
    judge: Judge
    lanes: Lanes
    quests: Quests
    recorder: Recorder
    presence: Presence
    subscriptions: Subscriptions
