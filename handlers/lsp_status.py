"""The language servers' part of `status`."""

from ..base.wording import counted
from ..proxy.proxy import Proxy
from .replies.servers import server_fields
from .results.server import RunningServerFields


def servers_status(proxy: Proxy, *, verbose: bool) -> tuple[list[str], list[RunningServerFields]]:
    root = proxy.workspace.root
    lines: list[str] = []
    fields: list[RunningServerFields] = []
    for server in proxy.pool.servers:
        state, pid, count = server.state, server.process.pid, len(server.documents.opened)
        details = f", pid {pid}, {counted(count, 'open file')}" if verbose else ""
        lines.append(f"server: {server.launch.describe(root)}, {state}{details}")
        fields.append({**server_fields(server.launch, root), "pid": pid, "state": state, "openFiles": count})
    lines += (f"failed {counted(len(each.recent), 'time')} lately: {each.cause}" for each in proxy.pool.failures)
    return lines, fields
