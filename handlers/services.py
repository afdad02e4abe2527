"""What handlers can call."""

from collections.abc import Callable

from attrs import frozen

from ..indexers.syntax.trees import SyntaxTrees
from ..proxy.diagnostics.delivery import DiagnosticsDelivery
from ..proxy.proxy import Proxy
from ..search.search import Search
from ..workflow.checks.evidence import Evidence
from ..workflow.evolver.recorder import Recorder
from ..workflow.gates.gates import Gates
from ..workflow.jobs.jobs import Jobs
from ..workflow.lanes.lanes import Lanes
from ..workflow.memory.memory import Memory
from ..workflow.prompts.modes import Modes
from ..workflow.quests.quests import Quests
from ..workspace.requests import Subscriptions
from ..workspace.workspace import Workspace

# A result as it goes on the wire: `text`, and the tool's own fields.
Result = dict[str, object]


@frozen
class Services:
    syntax: SyntaxTrees
    workspace: Workspace
    search: Search
    version: str
    client_names: Callable[[], list[str]]
    proxy: Proxy
    reviews: DiagnosticsDelivery
    evidence: Evidence
    jobs: Jobs
    memory: Memory
    modes: Modes
    gates: Gates
    lanes: Lanes
    quests: Quests
    recorder: Recorder
    subscriptions: Subscriptions
