"""What is read from a client's `initialize`, and what is offered in return."""

from contextlib import suppress
from typing import Any

from lsprotocol import types

from ...workspace.view.positions import PositionEncoding

_USED_CAPABILITIES = ("general", "positionEncodings"), ("window", "workDoneProgress"), ("workspace", "applyEdit")


def used_initialize_params(params: dict[str, Any]) -> dict[str, Any]:
    """Clients name values that lsprotocol does not know, and it would refuse the whole handshake for one."""
    capabilities: Any = params.get("capabilities") or {}
    with suppress(AttributeError):  # Then it is no object, and pygls says so.
        capabilities = {
            group: {name: capabilities[group][name]}
            for group, name in _USED_CAPABILITIES
            if capabilities.get(group) and capabilities[group].get(name) is not None
        }
    used = {name: params[name] for name in ("clientInfo", "initializationOptions") if name in params}
    return used | {"capabilities": capabilities}


def server_capabilities(encoding: PositionEncoding) -> types.ServerCapabilities:
    sync = types.TextDocumentSyncOptions(open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True)
    # The relay serves the further folders, each from its own daemon.
    folders = types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
    return types.ServerCapabilities(
        position_encoding=encoding, text_document_sync=sync, workspace=types.WorkspaceOptions(folders)
    )
