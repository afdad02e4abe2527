"""status and tools."""

import os
from collections import Counter
from typing import cast

from ..base.file_names import escaped
from ..base.system.resources import descriptor_usage
from ..base.wording import counted, listed
from ..workspace.call import Call
from ..workspace.commit import journal
from ..workspace.commit.recovery import kept_sizes
from ..workspace.state import events, sessions
from ..workspace.workspace import Workspace
from .index_status import index_status
from .lsp_status import servers_status
from .results.server import StatusResult, ToolFields, ToolsResult
from .services import Services
from .tools.server import StatusParams
from .tools.table import TOOLS, declarations
from .tools.tool import Params


def status(services: Services, call: Call, params: StatusParams) -> StatusResult:
    workspace = services.workspace
    index = index_status(services, call, wait=params.wait)
    clients = services.client_names()
    usage = _usage(services, call) | index.usage
    root = escaped(workspace.root)
    server_lines, servers = servers_status(services.proxy, verbose=params.verbose)
    unsaved = workspace.view.unsaved()
    lines = [
        f"Pillion {services.version}, pid {os.getpid()}, serving {root}",
        f"clients: {_named(clients)}; {counted(len(workspace.view.buffers), 'open buffer')}",
        *([f"unsaved: {listed(call.paths.name(each.path) for each in unsaved)}"] if unsaved else []),
        *(f"lanes: {each.headline}" for each in services.lanes.runs.all()[0] if each.status == "open"),
        *([f"child agents: {running:,} at work"] if (running := len(services.jobs.table.running())) else []),
        index.text,
        *server_lines,
        *_recovered_lines(workspace),
        *workspace.announcements,
    ]
    if params.verbose:
        lines += ["counters:", *(f"  {name}: {used:,} of {limit:,}" for name, (used, limit) in usage.items())]
    return {
        "text": "\n".join(lines),
        "pid": os.getpid(),
        "version": services.version,
        "root": root,
        "readFolders": _read_folders(call),
        "index": index.fields,
        "gates": call.settings.has_gates,
        "clients": len(clients),
        "unsaved": [each.path for each in unsaved],
        "servers": servers,
        "usage": {name: {"used": used, "limit": limit} for name, (used, limit) in usage.items()},
        "notices": list(workspace.announcements),
    }


def _named(clients: list[str]) -> str:
    return ", ".join(name if count == 1 else f"{name} ({count})" for name, count in Counter(clients).items())


def _read_folders(call: Call) -> list[str]:
    """The folders outside the workspace that `read` may enter, with symlinks resolved."""
    folders = (os.path.realpath(os.path.expanduser(folder)) for folder in call.settings.read.folders)
    return [folder for folder in folders if call.workspace.may_read_outside(folder)]


def _recovered_lines(workspace: Workspace) -> list[str]:
    if not (sizes := kept_sizes(workspace)):
        return []
    amount = f"{counted(len(sizes), 'file')}, {counted(sum(sizes), 'byte')}"
    return [f"recovered: {amount} in {escaped(workspace.recovered_folder)}, kept until you delete them"]


def _usage(services: Services, call: Call) -> dict[str, tuple[int, int]]:
    workspace = services.workspace
    revisions = workspace.view.revisions
    return {
        "commits": (len(workspace.journal), journal.MAX_COMMITS),
        "events": (len(workspace.events), events.MAX_EVENTS),
        "sessions": (len(workspace.sessions), sessions.MAX_SESSIONS),
        "seenFiles": (len(call.session), sessions.MAX_FILES),
        "revisionBytes": (revisions.size, revisions.MAX_BYTES),
        "syntaxTreeBytes": (services.syntax.cache.size, services.syntax.cache.max_bytes),
        "syntaxWorkers": (len(services.syntax.parsers.pool), services.syntax.parsers.pool.max_workers),
        "languageServers": (len(services.proxy.pool.servers), call.settings.lsp.max_servers),
        "descriptors": descriptor_usage(),
    }


def tools(_services: Services, _call: Call, _params: Params) -> ToolsResult:
    return {
        "text": "\n".join(f"{tool.name}: {tool.description}" for tool in TOOLS),
        "tools": [cast(ToolFields, each) for each in declarations()],
    }
