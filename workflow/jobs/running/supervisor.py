"""The process that runs one child, counts its cost, stops it at a limit and settles the job. It needs no daemon.

It holds the job's lock for life, which is how others can tell that the job is still looked after.
"""

import json
import os
import signal
import subprocess
import tempfile
import time

from ....base.system.pipes import readable
from ....base.system.processes.children import Watchdog, reap_orphans, start_apart
from ....base.system.processes.own_python import OWN_PYTHON
from ....base.system.processes.process import living_process
from ....base.system.processes.signals import ended_by, when_asked_to_end
from ....base.wording import one_line
from ..job import Job, State
from ..settling import settle
from ..table import JobTable
from .command import ChildCommand
from .processes import adopt_orphans_of
from .stream import PiEvents

_TICK_SECONDS = 0.1
# Pi ends this soon after its answer, unless an extension holds it.
_LINGERING_SECONDS = 30
ENTRY = (*OWN_PYTHON, "-m", f"{__package__}.supervisor_main")

Ending = tuple[State, str | None]


def supervise(repository: str, job_id: str, command: bytes) -> None:
    supervisor = _Supervisor(JobTable(repository), job_id)
    when_asked_to_end(supervisor.signals.append)
    # Should this process die, another settles the job.
    guard = Watchdog([*ENTRY, repository])
    guard.arm(job_id)
    state, cause = supervisor.run(ChildCommand(*json.loads(command)))
    settle(supervisor.table, job_id, state, cause, supervisor.stream.report, os.environ)
    guard.call_off()


class _Supervisor:
    """Runs one child until it exits or must be stopped."""

    def __init__(self, table: JobTable, job_id: str) -> None:
        self.table = table
        self.stream = PiEvents()
        self.signals: list[signal.Signals] = []
        self._job = table.get(job_id)
        self._errors = self._job.file("stderr.txt")

    def run(self, command: ChildCommand) -> Ending:
        if command.program is None:
            return "failed", "there is no `pi` on the caller's PATH. Install the Pi coding agent"
        adopt_orphans_of(self._job)
        # On standard input a prompt can be neither an option nor an @file, and has no limit.
        with tempfile.TemporaryFile(dir=self._job.folder) as prompt, open(self._errors, "wb") as errors:
            prompt.write(command.prompt.encode(errors="replace"))
            prompt.seek(0)
            try:
                words = [command.program, *command.arguments]
                child = start_apart(words, command.folder, command.environment, stdin=prompt, stderr=errors)
            except (OSError, ValueError) as error:
                return "failed", f"`pi` could not be run: {error}"
        return self._watch(child)

    def _watch(self, child: subprocess.Popen[bytes]) -> Ending:
        assert child.stdout
        open_pipes = [child.stdout.fileno()]
        recorded, last_heard, next_look = self.stream.progress, time.monotonic(), 0.0
        while True:
            code = child.poll()
            reap_orphans(child.pid)
            if readable(open_pipes, _TICK_SECONDS if code is None and open_pipes else 0.01):
                chunk, last_heard = os.read(open_pipes[0], 2**16), time.monotonic()
                self.stream.feed(chunk)
                if not chunk:
                    open_pipes.clear()
            elif code is not None:
                return self._exited(code)
            if (progress := self.stream.progress) != recorded:
                self.table.update(self._job.id, **progress)
                recorded, next_look = progress, 0.0
            if time.monotonic() < next_look:
                continue
            next_look = time.monotonic() + _TICK_SECONDS / 2
            if ending := self._reason_to_stop(self.table.get(self._job.id)):
                return ending
            if self.stream.has_answered and time.monotonic() > last_heard + _LINGERING_SECONDS:
                return "done", None

    def _reason_to_stop(self, job: Job) -> Ending | None:
        tree, limits = self.table.tree(job.tree), job.limits
        assert tree
        if time.time() >= tree.started + limits.seconds:
            return "timed_out", f"its tree has used up its {limits.seconds:g} s (RLM_TIMEOUT)"
        # An answer that is already paid for is kept.
        if limits.is_spent(tree.dollars) and not self.stream.has_answered:
            return "over_budget", f"its tree has spent ${tree.dollars:.4f} of ${limits.dollars:g} (RLM_BUDGET)"
        if self.signals:
            return "cancelled", f"its supervisor got {self.signals[0].name}"
        if job.waiter and not living_process(job.waiter):
            return "cancelled", "the process that waited for it has ended"
        return ("cancelled", job.stop) if job.stop else None

    def _exited(self, code: int) -> Ending:
        if code < 0:
            return "failed", f"Pi {ended_by(code)}"
        if code:
            with open(self._errors, errors="replace") as errors:
                said = one_line(errors.read()[-600:], 600)
            return "failed", f"Pi exited with {code}: {said}" if said else f"Pi exited with {code}"
        return "failed" if self.stream.problem else "done", self.stream.problem
