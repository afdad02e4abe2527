"""One line of `events.jsonl`, in pi-evolver's format. No free text gets in, from a session or from a file."""

import hashlib
import json
import os
import re
from datetime import datetime
from typing import Any, NamedTuple

from ...base.wording import timestamp
from ...workspace.state.events import State

OUTCOMES = ("pass", "partial", "crash", "empty")
_SIGNAL = re.compile(r"[a-z_]{1,32}(?::[a-z0-9]{1,16})?")
_SESSION_ID = re.compile(r"[0-9a-f]{12}")
_COUNTS = ("duration_ms", "tool_calls", "tool_errors", "edits", "long_bash")


class Record(NamedTuple):
    """The metadata of one ended session."""

    timestamp: str
    session_id: str
    cwd: str
    session_file: str | None
    duration_ms: int
    tool_calls: int
    tool_errors: int
    edits: int
    long_bash: int
    signals: list[str]
    outcome: str

    @property
    def key(self) -> str:
        """pi-evolver gives a resumed session the same id again."""
        return _short_hash(self.session_id, self.timestamp)

    @property
    def summary(self) -> str:
        counts = f"calls {self.tool_calls}, failed {self.tool_errors}, edits {self.edits}"
        return f"{counts}, {self.duration_ms // 1000} s in {os.path.basename(self.cwd) or self.cwd}"

    @property
    def fields(self) -> dict[str, object]:
        return {"v": 1, **self._asdict(), "summary": self.summary}


def from_tally(tally: State, root: str) -> Record:
    calls, errors, edits, long_bash = (tally.get(name, 0) for name in ("calls", "errors", "edits", "longBash"))
    seconds = max(0, tally["last"] - tally["first"])
    signals = {
        "no_tool_calls": not calls,
        "tool_error_rate:high": calls and 10 * errors >= 3 * calls,
        "long_bash_commands": long_bash >= 2,
        "edit_churn:med": 3 <= edits < 10,
        "edit_churn:high": edits >= 10,
        "crashed": tally["vanished"],
        "long_session": seconds >= 30 * 60,
        "short_session": seconds < 30,
    } | {f"errsig:{signature}": True for signature in tally.get("errsigs", ())}
    outcomes = {
        "empty": not calls,
        "crash": tally["vanished"],
        "partial": 2 * errors > calls or tally.get("verdict") == "failed",
    }
    return Record(
        timestamp(tally["last"]),
        # A session's name may come from the environment.
        _short_hash(root, tally["session"], tally["id"]),
        root,
        tally.get("file") and os.path.join(root, tally["file"]),
        round(1000 * seconds),
        calls,
        errors,
        edits,
        long_bash,
        [signal for signal, holds in signals.items() if holds],
        next((outcome for outcome, holds in outcomes.items() if holds), "pass"),
    )


def from_line(line: str) -> Record | None:
    """None if it is corrupt."""
    try:
        given: dict[str, Any] = {**json.loads(line)}
        duration, calls, errors, edits, long_bash = (int(given.get(name, 0)) for name in _COUNTS)
        session_id, file = str(given.get("session_id")), given.get("session_file")
        signals: list[str] = given.get("signals", [])
        return Record(
            timestamp(datetime.fromisoformat(given["timestamp"]).timestamp()),
            session_id if _SESSION_ID.fullmatch(session_id) else _short_hash(session_id),
            os.fspath(given.get("cwd") or ""),
            None if file is None else os.fspath(file),
            duration,
            calls,
            errors,
            edits,
            long_bash,
            [each for each in dict.fromkeys(signals) if type(signals) is list and _SIGNAL.fullmatch(each)],
            given["outcome"] if given["outcome"] in OUTCOMES else "unknown",
        )
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError):
        return None


def _short_hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
