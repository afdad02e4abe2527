"""What a server is started with: its command, its environment and our `initialize` request."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

from ...base.uris import uri_from_path
from ...workspace.state.search_path import path_outside
from ...workspace.state.state_folder import digest
from ..detection.detection import Launch
from ..detection.packages import package_folders
from ..replies.fields import Json

_PLACEHOLDER = re.compile(r"\{(cache|root|interpreter|venv)\}")
_ACTION_KINDS = ["quickfix", "refactor", "refactor.extract", "refactor.inline", "refactor.rewrite", "source"]
_MARKUP = ["markdown", "plaintext"]
_CAPABILITIES: Json = {
    "general": {"positionEncodings": ["utf-8", "utf-32", "utf-16"]},
    "window": {"workDoneProgress": True},
    "workspace": {
        "applyEdit": True,
        "configuration": True,
        "workspaceFolders": True,
        "workspaceEdit": {
            "documentChanges": True,
            "resourceOperations": ["create", "rename", "delete"],
            "failureHandling": "transactional",
        },
        "didChangeWatchedFiles": {"dynamicRegistration": True, "relativePatternSupport": True},
        "fileOperations": {"willRename": True},
        "diagnostics": {"refreshSupport": True},
        "executeCommand": {},
        "symbol": {},
    },
    "textDocument": {
        "synchronization": {"didSave": True},
        "publishDiagnostics": {"versionSupport": True, "dataSupport": True, "tagSupport": {"valueSet": [1, 2]}},
        "diagnostic": {"dynamicRegistration": True},
        "hover": {"contentFormat": _MARKUP},
        "completion": {"contextSupport": True, "completionItem": {"documentationFormat": _MARKUP}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": _ACTION_KINDS}},
            "dataSupport": True,
            "isPreferredSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
        "rename": {"prepareSupport": True},
        **{name: {} for name in ("definition", "typeDefinition", "implementation", "references")},
        **{name: {} for name in ("callHierarchy", "formatting")},
    },
    "experimental": {"serverStatusNotification": True},
}


class Handshake:
    """The command, environment, settings and `initialize` params for one launch."""

    def __init__(self, launch: Launch, workspace: str, cache_folder: str, environment: Mapping[str, str]) -> None:
        kind, root = launch.kind, launch.project.root
        self._launch = launch
        self._cache = os.path.join(cache_folder, "servers", digest(f"{kind.name}\0{root}"))
        self._values = {"cache": self._cache, "root": root, "interpreter": launch.interpreter, "venv": launch.venv}
        arguments = [*kind.command[1:], *filter(None, [launch.project.marker and kind.marker_argument])]
        self.command: list[str] = [launch.executable, *self._filled(arguments)]
        places = {"PWD": root, "PATH": _search_path(launch, workspace, environment)}
        self.environment: dict[str, str] = {**environment, **places, **self._filled(dict(kind.environment))}
        self.settings: Json = self._filled(kind.settings)
        self.folders = [{"uri": uri_from_path(root), "name": os.path.basename(root) or "/"}]
        self.package_folders = package_folders(launch, workspace, environment)

    def prepare_cache(self) -> None:
        os.makedirs(self._cache, mode=0o700, exist_ok=True)
        if self._launch.kind.marker_argument and (marker := self._launch.project.marker):
            link = os.path.join(self._cache, os.path.basename(marker))
            with suppress(FileNotFoundError):
                os.unlink(link)
            os.symlink(marker, link)

    @property
    def params(self) -> Json:
        return {
            "processId": os.getpid(),
            "clientInfo": {"name": "pillion"},
            "rootPath": self._launch.project.root,
            "rootUri": self.folders[0]["uri"],
            "workspaceFolders": self.folders,
            "capabilities": _CAPABILITIES,
            "initializationOptions": self._filled(self._launch.kind.options),
        }

    def section(self, name: str | None) -> object:
        """The answer to one item of `workspace/configuration`."""
        kind = self._launch.kind
        found: Any = self.settings
        for part in name.split(".") if name else ():
            found = cast(Json, found).get(part) if isinstance(found, dict) else None
        # Some servers replace their options with what they get for their own name.
        return self._filled(kind.options) if found is None and name == kind.name else found

    def _filled(self, value: Any) -> Any:
        if isinstance(value, str):
            return _PLACEHOLDER.sub(lambda found: self._values[found[1]] or "", value)
        if isinstance(value, dict):
            return {key: self._filled(item) for key, item in cast(Json, value).items() if self._can_fill(item)}
        if isinstance(value, list):
            return [self._filled(item) for item in cast(list[Any], value) if self._can_fill(item)]
        return value

    def _can_fill(self, value: object) -> bool:
        return not isinstance(value, str) or all(self._values[name] for name in _PLACEHOLDER.findall(value))


def _search_path(launch: Launch, workspace: str, environment: Mapping[str, str]) -> str:
    """Servers run `node`, `go` or `cargo` from PATH. Of the workspace's folders only a trusted program's stays."""
    is_run = launch.kind.interpreter and launch.kind.interpreter.is_run
    trusted = {os.path.dirname(each) for each in (launch.executable, launch.interpreter if is_run else None) if each}
    return path_outside(workspace, environment, trusted)
