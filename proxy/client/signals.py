"""What a server says unasked: whether it has loaded, what it is busy with, and the diagnostics that it pushes."""

import re
import threading
import time
from collections import OrderedDict
from typing import NamedTuple

from ...base.uris import path_from_uri
from ..detection.detection import Launch
from ..replies.diagnostics import ServerDiagnostic
from ..replies.notifications import (
    PUBLISH_DIAGNOSTICS,
    BuildStatus,
    Logged,
    Notification,
    Published,
    ShownMessage,
    Status,
    TaskStep,
)
from .process import BadMessage

# A server that indexes announces it within this long of the first open file, or has nothing to index.
_INDEX_GRACE_SECONDS = 5.0
_CHECK_FAILED = re.compile(r"check failed|failed to run", re.IGNORECASE)
_MAX_TASKS = 256
_MAX_PUSHED_FILES = 5000


class Push(NamedTuple):
    """The latest diagnostics that a server has pushed for one file, and when they came."""

    server: str
    published: Published
    at: float

    @property
    def version(self) -> int | None:
        return self.published.version

    @property
    def is_empty(self) -> bool:
        return not (self.published.items or self.published.problem)

    def items(self) -> tuple[ServerDiagnostic, ...]:
        """Refuses if they could not be parsed."""
        if self.published.problem:
            raise BadMessage(self.server, PUBLISH_DIAGNOSTICS, self.published.problem)
        return self.published.items


class Signals:
    """One server's state, as its notifications tell it.

    `changed` guards all of it, and is notified with each message.
    """

    def __init__(self, launch: Launch) -> None:
        self.changed = threading.Condition()
        self._kind = kind = launch.kind
        self._has_loaded = kind.ready_on in ("initialized", "indexed")
        self._expects_index = kind.ready_on == "indexed" and launch.project.marker is not None
        self._first_open: float | None = None
        self._tasks: dict[str, str] = {}
        self._checks: set[str] = set()
        self.busy_since = self.heard_at = time.monotonic()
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

    @property
    def has_tasks(self) -> bool:
        return bool(self._tasks)

    def note_open(self) -> None:
        self._first_open = self._first_open or time.monotonic()

    def take(self, notification: Notification | None) -> None:
        """None stands for a message that Pillion does not read."""
        with self.changed:
            was_busy, self.heard_at = self.indexing, time.monotonic()
            match notification:
                case Published():
                    self._take_push(notification)
                case TaskStep():
                    self._take_progress(notification)
                case Status():
                    self._take_status(notification)
                case BuildStatus(is_sound):
                    self.complaint = None if is_sound else "its build has errors, such as a missing dependency"
                case Logged(message) if self._kind.ready_log and not self._has_loaded:
                    self._has_loaded = re.search(self._kind.ready_log, message) is not None
                case ShownMessage(message) if self._kind.compiler and _CHECK_FAILED.search(message):
                    self.check_failure = f"{self._kind.name} says: {_brief(message)}"
                case _:
                    pass
            if not was_busy:
                self.busy_since = time.monotonic()
            self.changed.notify_all()

    def _take_status(self, status: Status) -> None:
        self._has_loaded, self.is_broken = status.is_quiescent, status.health == "error"
        message = re.sub(self._kind.harmless_complaint, "", status.message or "it gives no reason")
        self.complaint = None if status.health == "ok" else _brief(message) or None

    def _take_push(self, published: Published) -> None:
        if path := path_from_uri(published.uri):
            version, earlier = published.version, self.pushed.get(path)
            if earlier and version is not None and earlier.version is not None and version < earlier.version:
                return
            self.pushed[path] = Push(self._kind.name, published, time.monotonic())
            self.pushed.move_to_end(path)
            if len(self.pushed) > _MAX_PUSHED_FILES:
                self.pushed.popitem(last=False)

    def _take_progress(self, progress: TaskStep) -> None:
        token, step, title = progress
        is_check = self._kind.compiler is not None and token.startswith(self._kind.compiler.progress_token)
        if step == "begin" and is_check:
            self._checks.add(token)
            self.check_began, self.check_failure = time.monotonic(), None
        elif step == "end" and is_check:
            self._checks.discard(token)
            self.check_ended = time.monotonic()
        elif step == "begin" and len(self._tasks) < _MAX_TASKS:
            self._tasks[token] = _brief(title)
            self._expects_index = False
        elif step == "end":
            self._tasks.pop(token, None)


def _brief(text: str) -> str:
    return " ".join(text.split())[:300].removesuffix(".")
