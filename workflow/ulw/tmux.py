"""Running one command in a real terminal: a pane of a tmux server that is started for it, and ends with it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from ...base.errors import Cancelled, Refusal
from ...base.system.processes import terminal_pane
from ...base.system.processes.commands import (
    FLOODED,
    GRACE_SECONDS,
    LEFT_PROCESSES,
    MAX_OUTPUT_BYTES,
    Run,
    out_of_time,
    run_command,
)
from ...base.system.processes.process import Process, end_processes, living_process, living_processes
from ...base.system.processes.signals import ended_by
from ...base.system.sockets import SHORT_FOLDER
from ...base.waiting import wait_until

_COLUMNS, _ROWS, _HISTORY_ROWS = 200, 50, 10_000
_TIMEOUT_SECONDS = 30
_POLLING_SECONDS = 0.02
_MARK = "PILLION_PANE"


class Terminal:
    """Runs one check in a tmux pane, and keeps what the pane showed.

    A fault of tmux itself is a refusal, since it says nothing about the check.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        if not (program := shutil.which("tmux", path=environment.get("PATH", os.defpath))):
            raise Refusal("not_found", "There is no tmux on PATH. Install tmux 3.2 or later, or call `check` instead.")
        self.pane = ""
        self._program = program

    def run(
        self,
        command: Sequence[str],
        folder: str,
        environment: Mapping[str, str],
        seconds: float,
        check_cancelled: Callable[[], None],
    ) -> Run:
        # TMPDIR may be too long for a socket's path.
        with tempfile.TemporaryDirectory(
            prefix="pillion-tmux-", dir=SHORT_FOLDER, ignore_cleanup_errors=True
        ) as scratch:
            server = _Server(self._program, Path(scratch), environment, check_cancelled)
            with server.running(seconds + 4 * _TIMEOUT_SECONDS):
                began = time.monotonic()
                server.open_pane(command, folder)
                code, problem = server.until_ended(seconds)
                took, self.pane = time.monotonic() - began, server.capture()
        return Run(code, self.pane, problem, took)


class _Server:
    """A private tmux server with one pane."""

    def __init__(
        self, program: str, scratch: Path, environment: Mapping[str, str], check_cancelled: Callable[[], None]
    ) -> None:
        self._tmux = [program, "-u", "-f", os.devnull, "-S", str(scratch / "socket")]
        self._scratch = scratch
        self._environment = {name: value for name, value in environment.items() if name not in ("TMUX", "TMUX_PANE")}
        self._check_cancelled = check_cancelled
        self._output, self._outcome = scratch / "output", scratch / terminal_pane.OUTCOME
        self._has_exited = threading.Event()
        self._pane_pid: int | None = None

    @contextmanager
    def running(self, seconds: float) -> Generator[None]:
        """In the foreground of `run_command`, which ends it and all that it started, even if Pillion is killed."""
        is_over = threading.Event()

        def check_over() -> None:
            if is_over.is_set():
                raise Cancelled

        with ThreadPoolExecutor(1) as thread:
            server = thread.submit(run_command, [*self._tmux, "-D"], "/", self._environment, seconds, check_over)
            server.add_done_callback(lambda _: self._has_exited.set())
            try:
                self._wait(lambda: server.done() or self._try("start-server").returncode == 0, _TIMEOUT_SECONDS)
                if server.done():
                    cause = server.result().problem or server.result().output.strip()
                    raise Refusal("io", f"tmux did not start, and version 3.2 or later is needed: {cause}")
                yield
            finally:
                end_processes(self._left)
                is_over.set()

    def open_pane(self, command: Sequence[str], folder: str) -> None:
        (self._scratch / terminal_pane.JOB).write_text(json.dumps([list(command), folder]))
        self._output.touch()
        size = "-x", str(_COLUMNS), "-y", str(_ROWS)
        program = sys.executable, "-I", "-S", "-X", "utf8", terminal_pane.__file__, str(self._scratch)
        # One list of commands, so that the pipe is there before tmux reads the first byte.
        pid = self._ask(
            *("set-option", "-g", "history-limit", str(_HISTORY_ROWS), ";"),
            *("set-option", "-g", "remain-on-exit", "on", ";"),
            *("new-session", "-d", "-P", "-F", "#{pane_pid}", "-e", f"{_MARK}={self._scratch}", *size, *program, ";"),
            *("pipe-pane", f"command -p cat >> {shlex.quote(str(self._output))}"),
        )
        self._pane_pid = int(pid)

    def until_ended(self, seconds: float) -> tuple[int | None, str | None]:
        """The exit code, and the problem."""
        in_time = self._wait(lambda: self._outcome.exists() or self._is_flooded() or self._is_gone(), seconds)
        outcome = json.loads(self._outcome.read_text()) if self._outcome.exists() else None
        code = outcome if isinstance(outcome, int) and outcome >= 0 else None
        is_alone = outcome is None or self._wait(lambda: self._is_flooded() or not self._left(), GRACE_SECONDS)
        if outcome is not None and is_alone and not self._is_flooded():
            self._wait(self._is_drawn, GRACE_SECONDS)
        if self._is_flooded():
            return code, FLOODED
        if outcome is None:
            return None, "closed its terminal" if in_time else out_of_time(seconds)
        if isinstance(outcome, str):
            return None, f"could not be run: {outcome}"
        if not is_alone:
            return code, LEFT_PROCESSES
        return code, ended_by(outcome) if outcome < 0 else None

    def capture(self) -> str:
        """Nothing if the check has ended the server."""
        done = self._try("display-message", "-p", "#{history_size}", ";", "capture-pane", "-p", "-J", "-S", "-")
        rows, _, text = done.stdout.partition("\n")
        # A full history drops its oldest tenth.
        cut = "[Earlier rows may have scrolled away.]\n" if int(rows or 0) >= _HISTORY_ROWS * 0.9 else ""
        return cut + "\n".join(line.rstrip() for line in text.split("\n")).rstrip()

    def _is_flooded(self) -> bool:
        with suppress(FileNotFoundError):
            return self._output.stat().st_size > MAX_OUTPUT_BYTES
        return False

    def _is_drawn(self) -> bool:
        return self._try("display-message", "-p", "#{pane_title}").stdout.strip() == terminal_pane.LAST_TITLE

    def _is_gone(self) -> bool:
        return self._has_exited.is_set() or not (self._pane_pid and living_process(self._pane_pid))

    def _left(self) -> list[Process]:
        """What the check has started: in the pane's session, or known by its environment."""
        return living_processes(lambda process: process.pid != self._pane_pid and self._owns(process))

    def _owns(self, process: Process) -> bool:
        is_in_session = self._pane_pid is not None and process.session == self._pane_pid
        return is_in_session or process.variable(_MARK) == str(self._scratch)

    def _wait(self, condition: Callable[[], bool], seconds: float) -> bool:
        return wait_until(condition, seconds, every=_POLLING_SECONDS, while_waiting=self._check_cancelled)

    def _ask(self, *words: str) -> str:
        if (done := self._try(*words)).returncode:
            raise Refusal("io", f"tmux failed, so the check was not run: {done.stderr.strip()}")
        return done.stdout

    def _try(self, *words: str) -> subprocess.CompletedProcess[str]:
        try:
            # With -N a client never starts a server of its own.
            return subprocess.run(
                [*self._tmux, "-N", *words],
                cwd="/",
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Refusal("io", f"Cannot use tmux: {error}.") from None
