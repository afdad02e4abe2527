"""LSP work-done progress."""

import time
from collections.abc import Callable

from lsprotocol import types

_SECONDS_BETWEEN_REPORTS = 0.05


class ProgressReporter:
    """Turns (title, done, total) into the messages of one token, no faster than anyone can read them."""

    def __init__(self, token: int | str, notify: Callable[[str, object], None]) -> None:
        self._token = token
        self._notify = notify
        self._last_report: float | None = None

    def report(self, title: str, done: int, total: int) -> None:
        now = time.monotonic()
        percentage, message = min(100, 100 * done // max(total, 1)), f"{title} {done}/{total}"
        if self._last_report is None:
            self._send(types.WorkDoneProgressBegin(title="Pillion", message=message, percentage=percentage))
        elif now - self._last_report >= _SECONDS_BETWEEN_REPORTS:
            self._send(types.WorkDoneProgressReport(message=message, percentage=percentage))
        else:
            return
        self._last_report = now

    def end(self) -> None:
        if self._last_report is not None:
            self._send(types.WorkDoneProgressEnd())

    def _send(self, value: object) -> None:
        self._notify(types.PROGRESS, types.ProgressParams(self._token, value))
