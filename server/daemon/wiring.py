"""Building the layers and joining them together."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from ...base.vcs.committed import committed_bytes
from ...handlers.services import Services
from ...handlers.tools.table import TOOLS
from ...indexers.languages.configured import ConfiguredGrammars
from ...indexers.syntax.trees import SyntaxTrees
from ...search.search import Search
from ...workflow.checks.engine import CheckEngine
from ...workflow.checks.objections import Objections
from ...workflow.checks.receipts import Receipts
from ...workflow.dogfood.cases import CASES
from ...workflow.evolver.recorder import Recorder
from ...workflow.gates.boundaries import guard_secrets, withhold_secrets
from ...workflow.gates.gates import Gates
from ...workflow.gates.new_errors import CodeComparer
from ...workflow.gates.verdict import Judge
from ...workflow.jobs.jobs import Jobs
from ...workflow.lanes.lanes import Lanes
from ...workflow.memory.memory import Memory
from ...workflow.memory.todos import Todos
from ...workflow.own_edits import OwnEdits
from ...workflow.presence import Presence
from ...workflow.prompts.modes import Modes
from ...workflow.quests.quests import Quests
from ...workspace.call import Progress
from ...workspace.commit.recovery import recover_if_abandoned
from ...workspace.requests import Subscriptions
from ...workspace.workspace import Workspace
from ..version import VERSION
from .neighbours import unsaved_in
from .proxy_wiring import build_proxy


def build_services(
    root: str, client_names: Callable[[], list[str]], background_progress: Progress, cleanup: ExitStack
) -> Services:
    """`background_progress` reaches every editor, from any thread. `cleanup` runs when the server ends."""
    syntax = SyntaxTrees(root)
    cleanup.callback(syntax.close)
    workspace = Workspace(root, syntax)
    syntax.grammars = ConfiguredGrammars(workspace.settings, workspace.announce)
    workspace.committed_bytes = partial(committed_bytes, root)
    cleanup.callback(workspace.close)
    recover_if_abandoned(workspace, starting=True)
    search = Search(workspace, syntax.grammars, VERSION, background_progress)
    cleanup.callback(search.close)
    proxy, diagnostics = build_proxy(workspace, search, syntax, workspace.trust, cleanup)
    receipts = Receipts(workspace.root, workspace.store, workspace.settings, workspace.trust, proxy)
    engine = CheckEngine(workspace, search, syntax, proxy, receipts)
    objections = Objections()
    jobs = Jobs(root)
    cleanup.callback(jobs.close)
    memory = Memory(workspace, Todos(workspace.events, engine, receipts, objections))
    cleanup.callback(memory.close)
    lanes = Lanes(workspace, receipts, objections, jobs, unsaved_in)
    cleanup.callback(lanes.runs.close)
    workspace.events.folds.append(CASES)
    subscriptions = Subscriptions()
    # Before the recorder, whose word of a session's end has editors ask who is live.
    presence = Presence(workspace.events, subscriptions)
    recorder = Recorder(workspace, subscriptions)
    cleanup.callback(recorder.close)
    subscriptions.change_guards += jobs.guard, lanes.guard.check
    gates = Gates(workspace, receipts, proxy, subscriptions)
    cleanup.callback(gates.close)
    subscriptions.change_guards.append(partial(guard_secrets, gates))
    subscriptions.request_began.append(partial(withhold_secrets, gates))
    quests = Quests(workspace, engine, subscriptions, [tool.name for tool in TOOLS if tool.for_models])
    cleanup.callback(quests.close)
    judge = Judge(gates, receipts, engine, objections, CodeComparer(search, syntax, proxy, gates.starts))
    return Services(
        receipts=receipts,
        judge=judge,
        syntax=syntax,
        workspace=workspace,
        search=search,
        version=VERSION,
        client_names=client_names,
        proxy=proxy,
        diagnostics=diagnostics,
        own_edits=OwnEdits(),
        jobs=jobs,
        memory=memory,
        modes=Modes(workspace),
        gates=gates,
        lanes=lanes,
        quests=quests,
        recorder=recorder,
        presence=presence,
        subscriptions=subscriptions,
    )
