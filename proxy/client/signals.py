"""What a server says unasked: whether it has loaded, what it is busy with, and the diagnostics that it pushes."""

import re
import threading
import time
from collections import OrderedDict
from typing import Any, NamedTuple, cast

from ...base.uris import path_from_uri
from ..detection.detection import Launch
from ..detection.table import Json

# A server that indexes announces it within this long of the first open file, or has nothing to index.
_INDEX_GRACE_SECONDS = 5.0
_CHECK_FAILED = re.compile(r"check failed|failed to run", re.IGNORECASE)
_MAX_TASKS = 256
_MAX_PUSHED_FILES = 5000


class Push(NamedTuple):
    version: int | None
    items: list[Json]
    at: float


class Signals:
    """`changed` guards all of it, and is notified with each message."""

    def __init__(self, launch: Launch) -> None:
        self.changed = threading.Condition()
        self._kind = kind = launch.kind
        self._has_loaded = kind.ready_on in ("initialized", "indexed")
        self._expects_index = kind.ready_on == "indexed" and launch.project.marker is not None
        self._first_open: float | None = None
        self._tasks: dict[str, str] = {}
        self._checks: set[str] = set()
        self.busy_since = time.monotonic()
        # The server's own word that it is not in working order.
        self.complaint: str | None = None
        self.is_broken = False
        self.check_asked = self.check_began = self.check_ended = 0.0
        self.check_failure: str | None = None
        # By absolute path.
        self.pushed: OrderedDict[str, Push] = OrderedDict()

    @property
    def loading(self) -> str | None:
        """Until this is None, no answer can be believed."""
        return None if self._has_loaded else "loading the project"

    @property
    def indexing(self) -> str | None:
        """Until this is None, answers about other files may be partial."""
        with self.changed:
            if not self._has_loaded:
                return self.loading
            if self._expects_index and time.monotonic() - (self._first_open or time.monotonic()) < _INDEX_GRACE_SECONDS:
                return "indexing"
            # A server with a signal of its own, or one that holds requests back itself, also reports chores.
            heeded = self._kind.ready_on == "indexed" or not self._kind.knows_project
            return next((f"busy ({title})" for title in self._tasks.values() if heeded), None)

    @property
    def is_checking(self) -> bool:
        return bool(self._checks)

    def note_open(self) -> None:
        self._first_open = self._first_open or time.monotonic()

    def take(self, method: str, params: Any) -> None:
        with self.changed:
            was_busy = self.indexing
            if method == "textDocument/publishDiagnostics":
                self._take_push(params)
            elif method == "$/progress":
                self._take_progress(str(params["token"]), params["value"])
            elif method == "experimental/serverStatus":
                self._has_loaded, self.is_broken = bool(params["quiescent"]), params["health"] == "error"
                message = re.sub(self._kind.harmless_complaint, "", params.get("message") or "it gives no reason")
                self.complaint = None if params["health"] == "ok" else _brief(message) or None
            elif method == "window/logMessage" and not self._has_loaded and self._kind.ready_log:
                self._has_loaded = re.search(self._kind.ready_log, params["message"]) is not None
            elif method == "window/showMessage" and self._kind.compiler and _CHECK_FAILED.search(params["message"]):
                self.check_failure = f"{self._kind.name} says: {_brief(params['message'])}"
            if not was_busy:
                self.busy_since = time.monotonic()
            self.changed.notify_all()

    def _take_push(self, params: Json) -> None:
        if path := path_from_uri(params["uri"]):
            version, earlier = params.get("version"), self.pushed.get(path)
            if earlier and version is not None and earlier.version is not None and version < earlier.version:
                return
            self.pushed[path] = Push(version, list(params["diagnostics"]), time.monotonic())
            self.pushed.move_to_end(path)
            if len(self.pushed) > _MAX_PUSHED_FILES:
                self.pushed.popitem(last=False)

    def _take_progress(self, token: str, value: Any) -> None:
        fields = cast(Json, value) if isinstance(value, dict) else {}
        step = fields.get("kind")
        is_check = self._kind.compiler is not None and token.startswith(self._kind.compiler.progress_token)
        if step == "begin" and is_check:
            self._checks.add(token)
            self.check_began, self.check_failure = time.monotonic(), None
        elif step == "end" and is_check:
            self._checks.discard(token)
            self.check_ended = time.monotonic()
        elif step == "begin" and len(self._tasks) < _MAX_TASKS:
            self._tasks[token] = _brief(fields.get("title") or token)
            self._expects_index = False
        elif step == "end":
            self._tasks.pop(token, None)


def _brief(text: object) -> str:
    return " ".join(str(text).split())[:300].removesuffix(".")
