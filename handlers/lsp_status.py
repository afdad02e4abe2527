"""The language servers' part of `status`."""

from ..proxy.proxy import Proxy
from .replies.servers import server_fields
from .results.server import RunningServerFields


def servers_status(proxy: Proxy) -> tuple[list[str], list[RunningServerFields]]:
    root = proxy.workspace.root
    lines: list[str] = []
    fields: list[RunningServerFields] = []
    for server in proxy.pool.servers:
        state, pid, count = server.state, server.process.pid, len(server.documents.opened)
        lines.append(f"server: {server.launch.describe(root)}, pid {pid}, {state}, {count} open files")
        fields.append({**server_fields(server.launch, root), "pid": pid, "state": state, "openFiles": count})
    lines += (f"failed {len(each.recent)} times lately: {each.cause}" for each in proxy.pool.failures)
    return lines, fields
