"""Receipts: the outcome of a configured check, bound to the content that it ran on."""

import json
import os
import re
import threading
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.system.files import read_file
from ...base.system.processes.commands import Runner, run_command
from ...base.wording import listed
from ...proxy.detection.detection import Detector
from ...proxy.diagnostics.unrecorded.inventory import Inventory
from ...proxy.proxy import Proxy
from ...workspace.call import Call
from ...workspace.commit.journal import Journal
from ...workspace.settings.files import SettingsFiles
from ...workspace.state.folders import folder_for
from ...workspace.state.store import Store
from ...workspace.state.trust import Trust
from .configured import Configured, advice_for_no_checks, configured, supplied_command
from .contents import Contents, FileTouch
from .globs import Globs, is_own_file
from .overtaking import Overtaking

# A request, or with none the environment, whose PATH says which packages are in use.
Asker = Call | Mapping[str, str]

_MAX_RECEIPTS = 1000
# An undo may bring an earlier receipt's content back.
_MAX_CANDIDATES = 16
_FILE_CLOCK_LAG_SECONDS = 0.01
_TAIL_LINES, _TAIL_CHARACTERS = 40, 4000
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x00-\x08\x0e-\x1f]")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS receipts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    definition TEXT NOT NULL,
    session TEXT NOT NULL,
    tool TEXT NOT NULL,
    time REAL NOT NULL,
    seconds REAL NOT NULL,
    version INTEGER NOT NULL,
    exit_code INTEGER,
    problem TEXT,
    counts INTEGER NOT NULL,
    tail TEXT NOT NULL,
    outputs TEXT NOT NULL
);
"""


class Receipt(NamedTuple):
    """The record of one run of a configured check.

    `problem` continues "It ...". One that does not count says nothing of any content, good or bad.
    """

    id: int
    name: str
    definition: str
    session: str
    # The tool whose call ran it.
    tool: str
    time: float
    seconds: float
    version: int
    exit_code: int | None
    problem: str | None
    counts: bool
    tail: str
    outputs: list[str]

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.problem

    def was_running(self, moment: float) -> bool:
        return self.time - self.seconds - _FILE_CLOCK_LAG_SECONDS <= moment <= self.time

    @property
    def summary(self) -> str:
        how = "passed" if self.passed else self.problem or f"failed with exit code {self.exit_code}"
        return f"`{self.name}` {how} (receipt {self.id})"

    @property
    def fields(self) -> dict[str, object]:
        """As it goes on the wire and into the log."""
        return {"id": self.id, "name": self.name, "passed": self.passed, "exitCode": self.exit_code}


class Receipts:
    """Runs the configured checks in one folder, and keeps their receipts.

    The folder is the workspace, or another worktree. What counts as current is as of `contents.look`.
    """

    def __init__(
        self, root: str, store: Store, settings: SettingsFiles, trust: Trust, proxy: Proxy | None = None
    ) -> None:
        """Only the daemon's own folder has a `proxy`."""
        store.ensure(_SCHEMA)
        self.contents = Contents(root, store)
        self.trust = trust
        self._store = store
        self._journal = Journal(store)
        self._settings = settings
        self._proxy = proxy
        self._inventory = proxy.inventory if proxy else Inventory(root, store)
        self._running = threading.Lock()
        # The last look that found nothing to have overtaken a receipt, and that receipt's time.
        self._quiet: tuple[object, float] = None, 0

    @contextmanager
    def at(self, root: str) -> Generator["Receipts"]:
        """Another worktree's, which its own daemon shares. The checks are still those of this workspace."""
        with closing(Store(folder_for("state", root))) as store:
            yield Receipts(root, store, self._settings, self.trust)

    def checks(self) -> dict[str, Configured]:
        return configured(self._settings, self.trust)

    def check_named(self, name: str) -> Configured:
        if name in (checks := self.checks()):
            return checks[name]
        advice = f"The checks are: {', '.join(checks)}." if checks else advice_for_no_checks(self.contents.root)
        raise Refusal("not_found", f"There is no check {name!r}. {advice}")

    def may_run(self, command: Sequence[str]) -> bool:
        """Whether the command is that of a trusted check, or is trusted by itself."""
        is_configured = any(each.is_trusted and each.check.command == command for each in self.checks().values())
        return is_configured or self.trust.covers(supplied_command(command))

    def outputs(self) -> list[str]:
        """Those of all checks, or one check's run would void the receipts of the others."""
        return sorted({glob for each in self.checks().values() if each.is_trusted for glob in each.check.outputs})

    def recent(self, name: str) -> list[Receipt]:
        """Newest first."""
        sql = "SELECT * FROM receipts WHERE name = ? ORDER BY id DESC LIMIT ?"
        return [_receipt(row) for row in self._store.query(sql, name, _MAX_CANDIDATES)]

    def failures_near(self, check: Configured, version: int) -> list[Receipt]:
        """Those that count and have this definition, the nearest to that version first."""
        sql = (
            "SELECT * FROM receipts WHERE name = ? AND definition = ? AND counts"
            " AND (exit_code IS NOT 0 OR problem IS NOT NULL) ORDER BY abs(version - ?), id LIMIT ?"
        )
        return [_receipt(row) for row in self._store.query(sql, check.name, check.definition, version, _MAX_CANDIDATES)]

    def current(self, asker: Asker, check: Configured) -> Receipt | None:
        """The latest that is for this content and this definition, whether it passed or not."""
        latest = next((each for each in self.recent(check.name) if not self._own_lapse(each, check)), None)
        # What has overtaken one has overtaken the earlier ones too.
        return None if latest and self._overtaken_by(asker, latest) else latest

    def lapse(self, asker: Asker, receipt: Receipt, check: Configured) -> str | None:
        """Why the receipt is not current."""
        return self._own_lapse(receipt, check) or self._overtaken_by(asker, receipt)

    def _overtaken_by(self, asker: Asker, receipt: Receipt) -> str | None:
        """What a check has built does not count. Nor does anything for a run of this very request."""
        call = asker if isinstance(asker, Call) else None
        if call and receipt.time >= call.began:
            return None
        root, environment = self.contents.root, asker.environment if isinstance(asker, Call) else asker
        runs = [each for name in self.checks() for each in self.recent(name)]
        # The journal has the earlier text of what was edited through Pillion.
        recorded, outputs = self._journal.first_changes_after(receipt.time), Globs(receipt.outputs)
        # One look serves all the receipts that a request asks about, until a check runs.
        look = call and (call.began, call.session.name, [run.id for run in runs], set(recorded), receipt.outputs)
        last_look, quiet_since = self._quiet
        if look and look == last_look and receipt.time >= quiet_since:
            return None
        detector = Detector(root, self._settings, self.trust, environment)
        indexed = (self._proxy, call) if self._proxy and call else None
        cause = Overtaking(root, detector, self._inventory, indexed, receipt.time).cause(
            excused=lambda path: path in recorded or path in outputs or is_own_file(path),
            counts=lambda time: not any(run.was_running(time) for run in runs),
        )
        if cause is None:
            self._quiet = look, receipt.time
        return cause and f"{listed([cause])} changed since"

    def _own_lapse(self, receipt: Receipt, check: Configured) -> str | None:
        if not receipt.counts:
            return "it did not count"
        if receipt.definition != check.definition:
            return "the check's settings have changed"
        if (changed := self.changes_since(receipt)) is None:
            return "too much has changed since"
        paths = changed or self._ignored_changes_since(receipt)
        return f"{listed(paths)} changed since" if paths else None

    def changes_since(self, receipt: Receipt) -> dict[str, FileTouch] | None:
        changed = self.contents.changed_since(receipt.version)
        return changed and _without(changed, receipt.outputs)

    def ensure(self, call: Call, check: Configured) -> Receipt:
        """A current receipt, from a new run if need be."""
        if receipt := self.current(call, check):
            return receipt
        with self._one_at_a_time(call):
            # While this waited, another session may have run it.
            version = self.contents.look(call.check_cancelled)
            return self.current(call, check) or self._run(call, check, version, run_command)

    def run(self, call: Call, check: Configured, runner: Runner = run_command) -> Receipt:
        with self._one_at_a_time(call):
            return self._run(call, check, self.contents.look(call.check_cancelled), runner)

    def _ignored_changes_since(self, receipt: Receipt) -> list[str]:
        """The ignored files that were edited through Pillion, and are not as they were."""
        changed: list[str] = []
        outputs = Globs(receipt.outputs)
        for path, (entry, file) in self._journal.first_changes_after(receipt.time - receipt.seconds).items():
            if self.contents.digest(path) is None and path not in outputs and not is_own_file(path):
                then = self._journal.contents(entry, file)[0] if file.path == path else None
                if _bytes_at(os.path.join(self.contents.root, path)) != then:
                    changed.append(path)
        return changed

    @contextmanager
    def _one_at_a_time(self, call: Call) -> Generator[None]:
        """Checks in one folder share build output, so they run one at a time."""
        while not self._running.acquire(timeout=0.05):
            call.check_cancelled()
        try:
            yield
        finally:
            self._running.release()

    def _run(self, call: Call, configured: Configured, version: int, runner: Runner) -> Receipt:
        configured.require_trust()
        name, check, outputs = configured.name, configured.check, self.outputs()
        folder = os.path.normpath(os.path.join(self.contents.root, check.folder))
        call.progress(f"Running {name}", 0, 1)
        run = runner(check.command, folder, call.environment, check.timeout_seconds, call.check_cancelled)
        ended = time.time()
        self.contents.look(call.check_cancelled)
        # A file that was changed and changed back has the same digest, but the check may have read the other text.
        touched = self.contents.touched_since(version)
        touched = touched and _without(touched, outputs)
        problem = run.problem
        if touched != {} and not problem:
            problem = (
                f"exited with {run.exit_code}, but that does not count: {listed(touched or ['too much'])} changed "
                "while it ran. If the check itself writes there, that belongs in .gitignore or in its `outputs`"
            )
        head = name, configured.definition, call.session.conversation, call.tool, ended, run.seconds, version
        row = *head, run.exit_code, problem, touched == {}, tail_of(run.output), json.dumps(outputs)
        with self._store.transaction() as database:
            sql = f"INSERT INTO receipts VALUES (NULL{', ?' * len(row)}) RETURNING *"
            receipt = _receipt(database.execute(sql, row).fetchone())
            database.execute("DELETE FROM receipts WHERE id <= ?", (receipt.id - _MAX_RECEIPTS,))
        elsewhere = None if self.contents.root == call.workspace.root else self.contents.root
        call.workspace.events.add(
            call.session.conversation, "receipt", **receipt.fields, success=receipt.passed, root=elsewhere
        )
        return receipt


def tail_of(output: str) -> str:
    """The end of a command's output, as a terminal would leave it."""
    text = _TERMINAL_CODES.sub("", output[-8 * _TAIL_CHARACTERS :]).rstrip()
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")]
    return "\n".join(lines[-_TAIL_LINES:])[-_TAIL_CHARACTERS:]


def _bytes_at(absolute: str) -> bytes | None:
    """As the journal keeps them: a link's are its target's name."""
    with suppress(OSError, Refusal):
        if os.path.islink(absolute):
            return os.fsencode(os.readlink(absolute))
        return (file := read_file(absolute, absolute)) and file.data
    return None


def _without(touches: dict[str, FileTouch], outputs: Sequence[str]) -> dict[str, FileTouch]:
    globs = Globs(outputs)
    return {path: touch for path, touch in touches.items() if path not in globs}


def _receipt(row: Sequence[object]) -> Receipt:
    *head, counts, tail, outputs = row
    return Receipt._make((*head, bool(counts), tail, json.loads(str(outputs))))
