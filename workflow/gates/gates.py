"""The life of a session's task: its baseline, its pauses, and what has changed in it."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress

from ...base.errors import Cancelled, Refusal
from ...base.vcs.head_log import log_place
from ...base.waiting import block_until
from ...proxy.proxy import Proxy
from ...workspace.call import Call
from ...workspace.requests import Request, Subscriptions
from ...workspace.state.events import Event, Fold, State
from ...workspace.workspace import Workspace
from ..checks.activity import activity_of
from ..checks.globs import Globs
from ..checks.receipts import Receipts
from ..checks.turn import TURN
from .changes.authorship import SAVES, Authorship, hex_digest
from .changes.old_texts import OldTexts
from .changes.session_starts import SessionStarts
from .task import MAX_TASKS, Mark, Task, Tasks

# A first read waits this long for the baseline. A large tree's is finished while the model thinks.
_READ_WAIT_SECONDS = 0.25
# No prompt ends a task of a session that has none, such as the shared command line's. A night's rest does.
_REST_SECONDS = 8 * 3600
_MAX_EXCUSED = 50_000


def _note_session(state: State, event: Event) -> None:
    if event.session:
        state.pop(event.session, None)
        state[event.session] = event.time
        if len(state) > MAX_TASKS:
            del state[next(iter(state))]


_ACTIVE = Fold("active_sessions", ("tool_result", "route", "turn_start", "todo", "ledger", "mode"), _note_session)


class Gates:
    """Keeps each session's task: takes its baseline, and tells what has changed since."""

    def __init__(self, workspace: Workspace, receipts: Receipts, proxy: Proxy, subscriptions: Subscriptions) -> None:
        self.proxy = proxy
        self.workspace = workspace
        self._receipts = receipts
        self.tasks = Tasks(workspace.store)
        self.old_texts = OldTexts(self._receipts.contents, workspace.store)
        self.starts = SessionStarts(workspace, proxy, self.old_texts)
        self._kept_version = 0
        self._lock = threading.Lock()
        # Each session's taking of its baseline, and the time of its last request.
        self._baselines: OrderedDict[str, tuple[Future[None], float]] = OrderedDict()
        self._thread = ThreadPoolExecutor(1, "baseline")
        self._is_closed = False
        workspace.events.folds += SAVES, TURN, _ACTIVE
        subscriptions.request_began.append(self._take_request)

    def close(self) -> None:
        self._is_closed = True
        self.starts.close()
        self._thread.shutdown(wait=False, cancel_futures=True)

    def active_sessions(self) -> dict[str, float]:
        """With the time at which each was last active, the latest first."""
        return dict(reversed(self.workspace.events.state(_ACTIVE).items()))

    def await_baseline(self, call: Call) -> None:
        """For a request that may change something. A failure to take the baseline is left for the gate to tell."""
        self.starts.begin(call, may_wait=True)
        taking = self._start_baseline(call)
        if taking and not taking.done():
            block_until(lambda seconds: wait([taking], seconds).done, call.check_cancelled)

    def task(self, call: Call) -> Task:
        if task := self.tasks.get(call.session.conversation):
            return task
        # Not a new task in the log, so that the session's commits so far belong to it.
        with self.tasks.changing(call.session.conversation, self._fresh(self.mark(call.check_cancelled))) as task:
            return task

    def changing(self, call: Call) -> AbstractContextManager[Task]:
        return self.tasks.changing(call.session.conversation, self.task(call))

    def begin(self, session: str, now: Mark) -> Task:
        """The next task, in place of the last."""
        last = self.tasks.get(session)
        with self.tasks.changing(session, self._fresh(now), replacing=True) as task:
            task.set_aside = last and last.unresolved
            self.workspace.events.add(session, "task")
            return task

    def mark(self, check_cancelled: Callable[[], None]) -> Mark:
        """Looks at the content."""
        began, latest = log_place(self.workspace.root), self.workspace.journal.latest(1)
        return Mark(self._receipts.contents.look(check_cancelled), latest[0].id if latest else 0, *began)

    def changed_since(self, mark: Mark) -> list[str]:
        """As of the last look, less the checks' outputs."""
        if (changed := self._receipts.contents.changed_since(mark.version)) is None:
            return ["too much"]
        outputs = Globs(self._receipts.outputs())
        return [path for path in changed if path not in outputs]

    def authorship(self, call: Call, task: Task, since: Mark | None = None) -> Authorship:
        activity = activity_of(self.workspace, call.session.conversation)
        return Authorship(call, self._receipts, task, activity, since or task.baseline, self.old_texts)

    def has_changes(self, call: Call) -> bool:
        """Whether the session has changed anything in its task, or may have."""
        task = self.task(call)
        self.mark(call.check_cancelled)
        authorship = self.authorship(call, task)
        return bool(authorship.own) or not authorship.is_complete

    def end_pause(self, call: Call) -> None:
        """What has changed since the agent stopped is not its work. From now on it is again."""
        if (task := self.tasks.get(call.session.conversation)) and task.paused:
            self.mark(call.check_cancelled)
            self.excuse(call, task.paused, "somebody, between prompts")

    def _take_request(self, request: Request) -> None:
        if request.is_work and request.only_reads:
            self._start_baseline(request.call)
        elif request.is_work:
            self.await_baseline(request.call)

    def note_reported(self, call: Call, event: str, seconds: float) -> None:
        """`seconds` is how long ago the event began."""
        self.starts.begin(call, may_wait=True, seconds_ago=seconds if event == "session_start" else 0)
        self._start_baseline(call)
        if event == "agent_end" and (task := self.tasks.get(call.session.conversation)) and task.kind:
            with suppress(Refusal):
                now = self.mark(call.check_cancelled)
                with self.changing(call) as task:
                    task.paused = now

    @contextmanager
    def excusing(self, call: Call, author: str) -> Generator[None]:
        """What changes meanwhile is not the session's work."""
        before = self.tasks.get(call.session.conversation) and self.mark(call.check_cancelled)
        yield
        if before:
            self.mark(lambda: None)
            self.excuse(call, before, author)

    def excuse(self, call: Call, since: Mark, author: str) -> None:
        """As of the last look. A file that the session had changed by then stays its own."""
        contents, committed = self._receipts.contents, activity_of(self.workspace, call.session.conversation).paths
        changed = contents.changed_since(since.version) or {}
        with self.changing(call) as task:
            in_task = contents.changed_since(task.baseline.version) or {}
            for path, (then, now) in changed.items():
                if path in committed or (path not in task.excused and len(task.excused) >= _MAX_EXCUSED):
                    continue
                at_baseline = hex_digest(in_task[path].then if path in in_task else now)
                left, by = task.excused.get(path, (at_baseline, author))
                # Remembered, or a switch away from the session's commits and back would disown them.
                is_own = not by or hex_digest(then) not in (left, at_baseline)
                task.excused[path] = (left, "") if is_own else (hex_digest(now), author)
            task.paused = None

    def _start_baseline(self, call: Call) -> Future[None] | None:
        """Where gates are on, a session's first request takes its baseline, and waits only briefly for that."""
        self.starts.begin(call, may_wait=False)
        if not call.settings.has_gates or self._is_closed:
            return None
        session = call.session.conversation
        with self._lock:
            last = self._baselines.pop(session, None)
            is_first = last is None or time.time() - last[1] > _REST_SECONDS
            taking = last[0] if last and not is_first else self._thread.submit(self._take_baseline, session)
            self._baselines[session] = taking, time.time()
            if len(self._baselines) > MAX_TASKS:
                self._baselines.popitem(last=False)
        if is_first:
            wait([taking], _READ_WAIT_SECONDS)
        return taking

    def _take_baseline(self, session: str) -> None:
        def check_closed() -> None:
            if self._is_closed:
                raise Cancelled

        task = self.tasks.get(session)
        if task is None:
            with self.tasks.changing(session, self._fresh(self.mark(check_closed))):
                return
        last = task.standing
        is_unfinished = task.kind or (not last.is_clear if last else task.spec)
        if not is_unfinished and time.time() - (last.mark if last else task.baseline).time > _REST_SECONDS:
            self.begin(session, self.mark(check_closed))

    def _fresh(self, now: Mark) -> Task:
        self.proxy.inventory.look_again()
        if self._kept_version != now.version:
            self.old_texts.keep_present()
            self._kept_version = now.version
        return Task(now, {name: each.definition for name, each in self._receipts.checks().items()})
