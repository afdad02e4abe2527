"""Joining the language servers to the workspace and its indexes."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from ...indexers.files.file_list import FileEvent
from ...indexers.syntax.trees import SyntaxTrees
from ...proxy.client.documents import DocumentEvent
from ...proxy.diagnostics.delivery import DiagnosticsDelivery
from ...proxy.diagnostics.overruling import server_accepts
from ...proxy.proxy import Proxy
from ...proxy.workspace_index import WorkspaceIndex
from ...search.search import Search
from ...workspace.state.trust import Trust
from ...workspace.workspace import Workspace

_EVENTS = {"created": DocumentEvent.CREATED, "changed": DocumentEvent.CHANGED, "removed": DocumentEvent.DELETED}


def build_proxy(
    workspace: Workspace, search: Search, syntax: SyntaxTrees, trust: Trust, cleanup: ExitStack
) -> tuple[Proxy, DiagnosticsDelivery]:
    proxy = Proxy(workspace, WorkspaceIndex(search, syntax), trust)
    cleanup.callback(proxy.pool.close)
    workspace.server_accepts = partial(server_accepts, proxy)

    def tell_proxy(events: Sequence[FileEvent]) -> None:
        for event in events:
            proxy.note(event.path, _EVENTS[event.kind])

    search.files.listeners.append(tell_proxy)
    delivery = DiagnosticsDelivery(proxy)
    cleanup.callback(delivery.close)
    return proxy, delivery
