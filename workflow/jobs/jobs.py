"""Starting, following and stopping child agents."""

import json
import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Mapping

from ...base.errors import InvalidParams, Refusal
from ...base.system.processes.children import start_detached
from ...base.vcs.worktrees import repository_of
from ...base.waiting import wait_until
from ...workspace.call import Call
from ..git.git import supplied_for_version_control
from .changes import JobChanges
from .job import JOB_VARIABLE, Access, Job, Order
from .limits import Limits, number_in
from .moving import follow_move
from .running.command import ChildCommand, command_for, parent_in
from .running.program import pi_for
from .running.supervisor import ENTRY
from .settling import lock_of, settle, settle_if_lost
from .table import JobTable
from .worktree import access_for_writer, make_worktree

_POLLING_SECONDS = 0.02
_MAX_PROMPT_CHARACTERS = 2000


class Jobs:
    """Starts, follows and stops a workspace's child agents."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.table = JobTable(repository_of(root))
        follow_move(self.table)

    def close(self) -> None:
        self.table.close()

    def are_running(self) -> bool:
        """Of those that this workspace started. It settles nothing, so the event loop may ask."""
        try:
            return any(job.origin == self._root and _is_supervised(job) for job in self.table.running())
        except (Refusal, OSError):
            return False

    def get(self, job_id: str) -> Job:
        return settle_if_lost(self.table, self.table.get(job_id), os.environ)

    def all(self) -> list[Job]:
        """Oldest first."""
        for job in self.table.running():
            settle_if_lost(self.table, job, os.environ)
        return self.table.all()

    def caller(self, call: Call) -> Job | None:
        """The job that the call comes from."""
        if not (job_id := call.environment.get(JOB_VARIABLE)):
            return None
        try:
            return self.table.get(job_id)
        except Refusal:
            problem = f"This is a child agent, job {job_id}, of another repository, whose limits cannot be kept here"
            raise Refusal("blocked", f"{problem}. Go back to your own workspace.") from None

    def guard(self, call: Call, _changes: object) -> None:
        """Its tool list confines a child's model. This confines Pillion's commands in its shell too."""
        if job := self.caller(call):
            if job.access == "read":
                raise Refusal(
                    "blocked", "This child agent is read-only. Nothing was changed. Report what should change."
                )
            if job.root != self._root:
                raise Refusal("outside_workspace", f"This child agent may change only {job.root}. Nothing was changed.")

    def start(self, call: Call, order: Order) -> Job:
        job, program = self._new_job(call, order), pi_for(call)
        if job.owns_worktree:
            trust = call.workspace.trust
            supplied = supplied_for_version_control(self._root, call.workspace.settings, trust, call.environment)
            trust.require(supplied, "No child was started.")
        os.makedirs(job.folder, mode=0o700)
        # Taken before the job is in the table, so that nobody finds it unattended.
        with lock_of(job.folder) as lock:
            assert lock is not None
            try:
                job = self.table.reserve(job)
            except Refusal:
                shutil.rmtree(job.folder)
                raise
            try:
                return self._launch(call, job, order, program, lock)
            except (Refusal, OSError, subprocess.SubprocessError) as error:
                return settle(
                    self.table, job.id, "failed", f"it could not be started: {error}", "", call.safe_environment
                )
            except Exception:
                settle(self.table, job.id, "cancelled", "it was never started", "", call.safe_environment)
                raise

    def wait(self, call: Call, job_id: str, seconds: float = float("inf")) -> Job:
        above = self.caller(call)
        while above and above.id != job_id:
            above = self.table.get(above.parent) if above.parent and above.is_running else None
        if above and above.is_running:
            raise Refusal("blocked", f"You are part of job {job_id}, so you would wait for ever. End with your report.")

        def has_ended() -> bool:
            job = self.get(job_id)
            return not job.is_running and os.path.exists(job.sentinel)

        wait_until(has_ended, seconds, every=_POLLING_SECONDS, while_waiting=call.check_cancelled)
        return self.get(job_id)

    def cancel(self, call: Call, job_id: str) -> Job:
        self.ask_to_stop(job_id, f"session {call.session.conversation} asked for that")
        return self.wait(call, job_id)

    def ask_to_stop(self, job_id: str, why: str) -> None:
        if (job := self.table.get(job_id)).is_running and not job.stop:
            self.table.update(job_id, stop=why)

    def _new_job(self, call: Call, order: Order) -> Job:
        environment = call.environment
        if not order.prompt.strip():
            raise InvalidParams("The prompt is empty. Say what the child is to do")
        if order.fork and not os.path.isfile((order.parent or parent_in(environment)).history or ""):
            problem = "There is no history to fork: it takes a Pi that saves its session (PI_SESSION_FILE)"
            raise Refusal("not_found", f"{problem}. Leave out `fork`, and put what the child needs in the prompt.")
        parent, job_id = self.caller(call), secrets.token_hex(4)
        access = self._access(call, order, parent)
        folder = os.path.join(os.path.realpath(self.table.folder), "jobs", job_id)
        # Git names a worktree after its folder.
        own_root = os.path.join(folder, f"job-{job_id}") if access in ("jj", "git") else self._root
        return Job(
            id=job_id,
            kind=order.kind,
            prompt=order.prompt[:_MAX_PROMPT_CHARACTERS],
            folder=folder,
            origin=self._root,
            session=call.session.conversation,
            parent=parent and parent.id,
            tree=os.fsencode(environment.get("RLM_TRACE_ID", "")).decode(errors="replace"),
            depth=int(number_in(environment, "RLM_DEPTH", int, 0)) + 1,
            limits=Limits.asked_in(environment),
            started=time.time(),
            access=access,
            root=os.path.realpath(order.worktree) if order.worktree else own_root,
            has_checks=bool(call.settings.checks),
            waiter=order.waiter,
        )

    def _access(self, call: Call, order: Order, parent: Job | None) -> Access:
        if not order.write:
            return "read"
        if parent and parent.access == "read":
            call.note("The child is read-only, as you are.")
            return "read"
        access = "direct" if order.worktree else access_for_writer(self._root, call.safe_environment)
        if access == "read":
            call.note(
                "The child is read-only, since neither jj nor git can give it a worktree here. "
                "RLM_UNSAFE_NO_JJ_WRITE=1 lets it write in this folder."
            )
        return access

    def _launch(self, call: Call, job: Job, order: Order, program: str | None, lock: int) -> Job:
        folder = job.root if order.worktree else os.path.normpath(os.path.join(job.root, call.paths.prefix))
        command = command_for(job, order, program, folder, {**call.safe_environment, **call.paths.access.for_child()})
        if job.owns_worktree:
            make_worktree(job, call)
            os.makedirs(folder, exist_ok=True)
            self.table.update(job.id, base=JobChanges(job).begin(self.table.repository))
        call.check_cancelled()
        return self.table.update(job.id, pid=_spawn(self.table.repository, job, command, lock, call.safe_environment))


def _spawn(repository: str, job: Job, command: ChildCommand, lock: int, client: Mapping[str, str]) -> int:
    # The daemon's environment finds Pillion, and the client's PATH finds jj. A supervisor is part of no job.
    environment = {name: value for name, value in os.environ.items() if name != JOB_VARIABLE}
    with open(job.file("supervisor.log"), "ab") as log:
        environment["PATH"] = client.get("PATH", os.defpath)
        words = [*ENTRY, repository, job.id, str(lock)]
        done = start_detached(words, environment, log, [lock], json.dumps(command).encode())
    done.check_returncode()
    return int(done.stdout)


def _is_supervised(job: Job) -> bool:
    with lock_of(job.folder) as lock:
        return lock is None
