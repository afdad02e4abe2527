"""What handlers can call."""

from collections.abc import Callable

from attrs import frozen

from ..indexers.syntax.trees import SyntaxTrees
from ..proxy.diagnostics.delivery import Reviews
from ..proxy.proxy import Proxy
from ..search.search import Search
from ..workflow.evidence._evidence import Evidence
from ..workflow.gates._gates import Gates
from ..workflow.gates._modes import Modes
from ..workflow.lanes._lanes import Lanes
from ..workflow.lanes.jobs._jobs import Jobs
from ..workflow.learning._quests import Quests
from ..workflow.learning._recorder import Recorder
from ..workflow.memory._memory import Memory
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
    reviews: Reviews
    evidence: Evidence
    jobs: Jobs
    memory: Memory
    modes: Modes
    gates: Gates
    lanes: Lanes
    quests: Quests
    recorder: Recorder
