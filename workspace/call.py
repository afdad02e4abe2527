"""One request's context: who asks, from where, and what its reply will show."""

import copy
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from ..base.errors import Cancelled
from ..base.limits import REPLY_BYTES, REPLY_ROWS, SHORT_REPLY_BYTES, SHORT_REPLY_LINES
from ..base.wording import listed
from .commit.change import Change
from .rows import Rows
from .short_reply import fits_short_reply
from .state.sessions import Session, Shown
from .syntax import OnSlow, carry_on
from .view.access import Rules, SecretRule
from .view.paths import Paths
from .view.view import Snapshot
from .workspace import Workspace

_SPARE_LINES, _SPARE_BYTES = 100, 3000

# What is being done, how much of it is done, and out of how much.
Progress = Callable[[str, int, int], None]
# May refuse a change, under the commit lock and before anything is written.
ChangeGuard = Callable[["Call", Sequence[Change]], None]


def no_progress(title: str, done: int, total: int) -> None:
    pass


def is_child_agent(environment: Mapping[str, str]) -> bool:
    return bool(environment.get("RLM_DEPTH", "").strip(" 0"))


class Call:
    """One request's context: its workspace, session, folder and settings, and the rows and notes of its reply."""

    def __init__(
        self,
        workspace: Workspace,
        tool: str,
        session: Session,
        paths: Paths,
        environment: Mapping[str, str],
        cancelled: threading.Event,
        progress: Progress,
        guards: Sequence[ChangeGuard] = (),
        *,
        rules: Sequence[Rules] | None = None,
        is_short: bool = False,
    ) -> None:
        """`rules` are the client's, to which the settings' are added. With None, as for a person, no rule binds."""
        self.settings = workspace.settings.refresh()
        paths = paths if rules is None else paths.bound_by((*workspace.settings.access_rules, *rules))
        self.workspace = workspace
        self.tool = tool
        self.began = time.time()
        self.session = session
        self.paths = paths
        self.environment = environment
        self.cancelled = cancelled
        self.progress = progress
        self.guards = guards
        # Whether the client cuts long replies. The room for a reply's main part leaves some for the rest.
        self.is_short = is_short
        self.max_rows = SHORT_REPLY_LINES - _SPARE_LINES if is_short else REPLY_ROWS
        self.max_bytes = SHORT_REPLY_BYTES - _SPARE_BYTES if is_short else REPLY_BYTES
        self.rows = Rows(paths, workspace.view.revisions, self.max_rows, self.max_bytes)
        # The client's, where it differs from the server's own.
        self.umask: int | None = None
        # For a slow parse. In a transaction it lets other commits go first.
        self.step_aside: OnSlow = carry_on
        self._notes: list[str] = []

    @cached_property
    def safe_environment(self) -> Mapping[str, str]:
        """The client's, for git, tmux and child agents. A check that a person has named gets the client's own."""
        return self.workspace.trust.safe_environment(self.environment)

    @property
    def is_delegated(self) -> bool:
        """Whether it comes from an agent that another one has started."""
        return self.session.name != self.session.conversation or is_child_agent(self.environment)

    def withhold(self, rule: SecretRule) -> None:
        """From now on no line of a secret file is shown. It comes before any row."""
        self.paths = copy.copy(self.paths)
        self.paths.access = self.paths.access.withholding(rule)
        self.rows = Rows(self.paths, self.workspace.view.revisions, self.max_rows, self.max_bytes)

    def load(self, path: str) -> Snapshot:
        return self.workspace.view.load(path, self.paths.name(path) or ".")

    def note(self, message: str) -> None:
        """Add a one-line remark to the end of the reply, or of the refusal."""
        if message not in self._notes:
            self._notes.append(message)

    @property
    def notes_length(self) -> int:
        return len(self.with_notes("", *self.workspace.settings.problems))

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    def catch_up_with_editors(self) -> None:
        for name in self.workspace.view.buffers.flush():
            self.note(f"{name} is not answering, so its latest keystrokes may be missing here.")

    def finish(self, text: str) -> tuple[str, list[Shown]]:
        """The reply's whole text. What it shows is now seen."""
        text = self.with_notes(text, *self.workspace.settings.problems, *self.workspace.take_announcements())
        if self.is_short and not fits_short_reply(text):
            text = self.rows.cut_short(text)
        shown = self.rows.shown
        self.session.add(shown)
        return text, shown

    def with_notes(self, text: str, *others: str) -> str:
        if withheld := self.paths.access.withheld:
            names = listed(sorted(map(self.paths.name, withheld)))
            others = f"Left out as secret: {names}. If you need one, `read` it, which asks the person.", *others
        return "\n".join([text, *(f"[Note: {' '.join(note.splitlines())}]" for note in (*self._notes, *others))])
