"""An editor's workspace folders, and which of their daemons each of its messages is for.

The first daemon is that of the client's own folder. It answers the tools, and is kept whatever folders are removed.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...base.file_names import is_within
from ...base.jsonrpc import INVALID_PARAMS, Message, WireError
from ...base.uris import path_from_uri, uri_from_path
from ...base.vcs.roots import find_root
from .link import Link, real_folder

DID_CHANGE_FOLDERS = "workspace/didChangeWorkspaceFolders"
_FOR_EVERY_DAEMON = ("shutdown", "workspace/symbol")
_OFFERS = ("textDocument/completion", "textDocument/codeAction")
# These name no document, and follow from the last offer.
_AFTER_AN_OFFER = ("completionItem/resolve", "codeAction/resolve", "workspace/executeCommand")
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


class Folders:
    """An editor's workspace folders, and the link to each one's daemon.

    For the one thread that reads the editor's messages.
    """

    def __init__(self, folder: str, link: Link) -> None:
        self._first = find_root(folder)
        self.links = {self._first: link}
        self._roots: dict[str, str] = {}
        self._last_offer = self._first

    def add(self, folder: str) -> str | None:
        """Its root, if that has no link yet. Raises Unavailable if it is no folder."""
        root = self._roots[folder] = find_root(real_folder(folder))
        return None if root in self.links else root

    def remove(self, folder: str) -> Link | None:
        """The link that no folder needs any longer."""
        root = self._roots.pop(folder, self._first)
        return None if root == self._first or root in self._roots.values() else self.links.pop(root, None)

    def recipients(self, message: Message) -> list[Link]:
        """Each daemon is told of every buffer, and follows those in its workspace once symlinks are resolved."""
        method = message["method"]
        if len(self.links) == 1 or "id" not in message or method in _FOR_EVERY_DAEMON:
            return list(self.links.values())
        root = self._last_offer if method in _AFTER_AN_OFFER else self._root_of_document(message)
        if method in _OFFERS:
            self._last_offer = root
        return [self.links.get(root) or self.links[self._first]]

    def _root_of_document(self, request: Message) -> str:
        with suppress(*_MALFORMED):
            if path := path_from_uri(request["params"]["textDocument"]["uri"]):
                return max((root for root in self.links if is_within(os.path.realpath(path), root)), key=len)
        return self._first


def client_folder(initialize: Message) -> str | None:
    params: Any = initialize.get("params") or {}
    try:
        folders: Any = params.get("workspaceFolders") or [{}]
        uri = params.get("rootUri") or folders[0].get("uri")
        folder = path_from_uri(uri) if uri else params.get("rootPath") or None
        if (uri and folder is None) or not isinstance(folder, str | None):
            raise ValueError
    except _MALFORMED:
        problem = "`rootUri` and `workspaceFolders` must give file: URIs of folders on this machine."
        raise WireError(INVALID_PARAMS, problem, initialize["id"]) from None
    return folder


def local_folders(params: Any, *keys: str) -> Iterator[str]:
    """The paths in the list of workspace folders under those keys. No agent here can reach one that is not local."""
    with suppress(*_MALFORMED):
        for key in keys:
            params = params[key]
        for folder in params:
            if path := path_from_uri(folder["uri"]):
                yield os.path.normpath(path)


def handshake_for(folder: str, params: Message) -> Message:
    """The editor's `initialize` for a further daemon. Events name paths from a root, so only the first sends any."""
    given: Any = params.get("initializationOptions")
    options: Any = given | {"events": []} if hasattr(given, "keys") else None
    return params | {"rootUri": uri_from_path(folder), "initializationOptions": options}


def merged(responses: list[Message]) -> Message:
    """One response from those of several daemons. A folder with no language server does not fail the others."""
    answered = [each for each in responses if "result" in each]
    found = [item for each in answered for item in each["result"] or ()]
    return answered[0] | {"result": found} if found else (answered or responses)[0]
