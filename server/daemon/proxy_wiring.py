"""Joining the language servers to the workspace and its indexes."""

from collections.abc import Sequence
from contextlib import ExitStack

from ...indexers.files.file_list import FileEvent
from ...indexers.syntax.trees import SyntaxTrees
from ...proxy.client.documents import Event
from ...proxy.diagnostics.delivery import Reviews
from ...proxy.proxy import Proxy
from ...proxy.workspace_index import Index
from ...search.search import Search
from ...workspace.state.trust import Trust
from ...workspace.workspace import Workspace

_EVENTS = {"created": Event.CREATED, "changed": Event.CHANGED, "removed": Event.DELETED}


def build_proxy(
    workspace: Workspace, search: Search, syntax: SyntaxTrees, trust: Trust, cleanup: ExitStack
) -> tuple[Proxy, Reviews]:
    proxy = Proxy(workspace, Index(search, syntax), trust)
    cleanup.callback(proxy.pool.close)

    def tell_proxy(events: Sequence[FileEvent]) -> None:
        for event in events:
            proxy.note(event.path, _EVENTS[event.kind])

    search.files.listeners.append(tell_proxy)
    reviews = Reviews(proxy)
    cleanup.callback(reviews.close)
    return proxy, reviews
