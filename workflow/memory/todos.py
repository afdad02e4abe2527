"""Todos, of a session or of the project, and what they hold against a session at the gate."""

import json
import posixpath
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from ...base.errors import InvalidParams, Refusal
from ...base.wording import listed, one_line, timestamp, within
from ...workspace.call import Call
from ...workspace.state.events import Event, EventLog, Fold, State
from ..checks.check import Finding, ReceiptCheck, Written, parse_check
from ..checks.engine import CheckEngine
from ..checks.objections import Objections, Unmet
from ..checks.receipts import Receipts
from ..stored_text import storable
from .own_files import session_folder
from .todo_file import STATUSES, Status, Todo, TodoFile

Scope = Literal["session", "project"]
MAX_TODOS = 1000
_OPEN = ("pending", "in_progress")
_MAX_OBJECTIONS = 5
_BRIEF_CHARACTERS, _BRIEF_WIDTH = 800, 120
_MARKS: dict[Status, str] = {"pending": "[ ]", "in_progress": "[>]", "done": "[x]", "blocked": "[!]"}


def _step(state: State, event: Event) -> None:
    if event.name == "task":
        state.clear()
    elif event.data["scope"] == "session" and "abandoned" in event.data:
        state["abandoned"] = [*state.get("abandoned", []), *event.data["abandoned"]][-MAX_TODOS:]
    elif event.data["scope"] == "session" and "id" in event.data:
        others = [each for each in state.get("ids", []) if each != event.data["id"]]
        state["ids"] = (others if event.data.get("later") else [*others, event.data["id"]])[-MAX_TODOS:]


# The todos that a task has added or changed are its own, unless they were noted for later.
_OF_THIS_TASK = Fold("todos_of_task", ("task", "todo"), _step, "session")


class Todos:
    """Reads and changes todo files. Each change gives the file as it then is."""

    def __init__(self, events: EventLog, engine: CheckEngine, receipts: Receipts, objections: Objections) -> None:
        self._engine = engine
        self._receipts = receipts
        events.folds.append(_OF_THIS_TASK)
        objections.add(self._objections)
        objections.add_remarks(self._remarks)

    def load(self, call: Call, scope: Scope, session: str | None = None) -> TodoFile:
        folder = ".pi" if scope == "project" else session_folder("sessions", session or call.session.conversation)
        return TodoFile(call, f"{folder}/todos.json", scope)

    def add(
        self, call: Call, scope: Scope, text: str, status: Status, check: Written | None, *, later: bool
    ) -> tuple[TodoFile, Todo]:
        now = timestamp(time.time())
        todo = Todo(id=0, text=storable(text, "text"), status=status, createdAt=now, updatedAt=now)
        if check is not None:
            self._bind(call, todo, check)
        self._require_proof(call, todo)
        with self._changing(call, scope) as file:
            if len(file.todos) >= MAX_TODOS:
                raise Refusal("limit", f"{file.name} has {MAX_TODOS:,} todos. `clear` those with the status done.")
            file.check_fits(json.dumps([text, check], ensure_ascii=False))
            todo["id"] = file.take_id()
            file.todos.append(todo)
        _log(call, file, scope, "add", todo, later=later)
        return file, todo

    def update(
        self,
        call: Call,
        scope: Scope,
        number: int,
        *,
        text: str | None,
        status: Status | None,
        check: Written | None,
        force: bool,
        later: bool,
    ) -> tuple[TodoFile, Todo]:
        def change(todo: Todo) -> Todo:
            if check is not None and check != (bound := todo.get("check")):
                if bound is not None and not force:
                    raise Refusal("blocked", f"Todo {number} has a check already. To replace it, pass `force`.")
                self._bind(call, todo, check)
            if text is not None:
                todo["text"] = storable(text, "text")
            todo["status"] = status or todo["status"]
            return todo

        # A check may run for minutes, so it is judged before the lock is taken.
        judged = change(self.load(call, scope).find(number))
        claims = status is not None or check is not None
        if claims:
            self._require_proof(call, judged)
        with self._changing(call, scope) as file:
            file.check_fits(json.dumps([text, check], ensure_ascii=False))
            todo = change(file.find(number))
            if claims and _claim(todo) != _claim(judged):
                raise Refusal("conflict", f"Todo {number} was changed while its check ran. List it, and try again.")
            todo["updatedAt"] = timestamp(time.time())
        _log(call, file, scope, "set_status" if text is None and check is None else "update", todo, later=later)
        return file, todo

    def remove(self, call: Call, scope: Scope, number: int, *, force: bool) -> tuple[TodoFile, Todo]:
        with self._changing(call, scope) as file:
            todo = file.find(number)
            _take_out(file, [todo], force)
        _log(call, file, scope, "remove", todo, [todo])
        return file, todo

    def clear(self, call: Call, scope: Scope, status: Status | None, *, force: bool) -> tuple[TodoFile, int]:
        file = self.load(call, scope)
        if not file.todos:
            return file, 0
        with self._changing(call, scope) as file:
            removed = [todo for todo in file.todos if status in (None, todo["status"])]
            _take_out(file, removed, force)
        _log(call, file, scope, "clear", None, removed)
        return file, len(removed)

    @contextmanager
    def _changing(self, call: Call, scope: Scope) -> Generator[TodoFile]:
        with call.workspace.commit_lock.held(call.check_cancelled):
            file = self.load(call, scope)
            yield file
            file.save()

    def _bind(self, call: Call, todo: Todo, written: Written) -> None:
        storable(json.dumps(written, ensure_ascii=False), "check")
        check = parse_check(written, "check")
        if isinstance(check, ReceiptCheck):
            self._receipts.check_named(check.name)
        todo["check"] = written
        todo.pop("checkFolder", None)
        if call.paths.prefix:
            todo["checkFolder"] = call.paths.prefix.rstrip("/")

    def _require_proof(self, call: Call, todo: Todo) -> None:
        if (finding := self._judge_if_done(call, todo, runs_checks=True)) and finding.state != "pass":
            advice = finding.next or "Finish the work, or set the todo to blocked"
            standing = "fails" if finding.state == "fail" else "cannot be judged yet"
            raise Refusal("blocked", f"The todo is not done, as its check {standing}: {finding.evidence}. {advice}.")

    def _judge_if_done(self, call: Call, todo: Todo, *, runs_checks: bool) -> Finding | None:
        if todo["status"] != "done" or (written := todo.get("check")) is None:
            return None
        try:
            check = parse_check(written, "check")
        except InvalidParams as invalid:
            return Finding("fail", str(invalid), "Replace the check with `update` and `force`")
        prefix = posixpath.join(todo.get("checkFolder", ""), "")
        context = self._engine.context_for(call)._replace(prefix=prefix, runs_checks=runs_checks)
        return self._engine.judge(call, check, context)

    def _objections(self, call: Call) -> list[Unmet]:
        try:
            file = self.load(call, "session")
        except Refusal as refusal:
            return [Unmet(f"the todos cannot be read: {refusal.message.removesuffix('.')}", "Mend it, then call todo")]
        own = self._own_ids(call)
        unfinished = [todo for todo in file.todos if todo["status"] in _OPEN and todo["id"] in own]
        unmet = [
            Unmet(
                f"todo {todo['id']} is {todo['status']}: {one_line(todo['text'], _BRIEF_WIDTH)}",
                f'Do it, then call todo {{"action": "set_status", "id": {todo["id"]}, "status": "done"}}. '
                "If the person wanted it only noted, `update` it with `later`",
            )
            for todo in unfinished[:_MAX_OBJECTIONS]
        ]
        if more := len(unfinished[_MAX_OBJECTIONS:]):
            unmet.append(Unmet(f"{more} more in {file.name} are open", 'todo {"action": "list"}'))
        return [*unmet, *self._failing_again(call, file.todos)]

    def _remarks(self, call: Call) -> list[str]:
        try:
            todos = self.load(call, "session").todos
        except Refusal:
            return []  # That is an objection.
        blocked = [one_line(todo["text"], _BRIEF_WIDTH) for todo in todos if todo["status"] == "blocked"]
        abandoned = call.workspace.events.state(_OF_THIS_TASK, call.session.conversation).get("abandoned")
        own = self._own_ids(call)
        left = [
            one_line(each["text"], _BRIEF_WIDTH) for each in todos if each["status"] in _OPEN and each["id"] not in own
        ]
        fates = {"are blocked": blocked, "were removed": abandoned, "are left for later": left}
        return [f"Todos {fate}, and not done: {listed(texts)}" for fate, texts in fates.items() if texts]

    def _own_ids(self, call: Call) -> Sequence[int]:
        return call.workspace.events.state(_OF_THIS_TASK, call.session.conversation).get("ids", ())

    def _failing_again(self, call: Call, todos: Sequence[Todo]) -> Iterator[Unmet]:
        """Those of earlier tasks are left in peace: later work may rightly undo them."""
        ids = self._own_ids(call)
        for todo in todos:
            if todo["id"] not in ids:
                continue
            if (finding := self._judge_if_done(call, todo, runs_checks=False)) and finding.state == "fail":
                what = f"todo {todo['id']} is marked done, but its check fails: {finding.evidence}"
                yield Unmet(what, finding.next or "Mend the cause, then call structural_gate")


def counts_of(todos: Sequence[Todo]) -> dict[str, int]:
    return {status: sum(todo["status"] == status for todo in todos) for status in STATUSES}


def row_of(todo: Todo, width: int | None = None) -> str:
    check = todo.get("check")
    bound = "" if check is None else f" (check: {one_line(check if isinstance(check, str) else json.dumps(check))})"
    return f"{_MARKS[todo['status']]} {todo['id']}. {one_line(todo['text'] + bound, width)}"


def brief_of(todos: Sequence[Todo], scope: Scope) -> str:
    unfinished = [
        todo for status in ("in_progress", "pending", "blocked") for todo in todos if todo["status"] == status
    ]
    title = "Your unfinished todos:" if scope == "session" else "The project's unfinished todos (`scope: project`):"
    return within(_BRIEF_CHARACTERS, title, [row_of(todo, _BRIEF_WIDTH) for todo in unfinished], "todo")


def _claim(todo: Todo) -> object:
    return todo["status"], todo.get("check"), todo.get("checkFolder")


def _take_out(file: TodoFile, removed: Sequence[Todo], force: bool) -> None:
    if not force and (unfinished := [str(todo["id"]) for todo in removed if todo["status"] != "done"]):
        raise Refusal(
            "blocked",
            f"Nothing was removed, as there are unfinished todos: {listed(unfinished)}. Pass `force` to drop them. "
            "`clear` with the status done removes only the finished ones.",
        )
    ids = {todo["id"] for todo in removed}
    file.todos[:] = [todo for todo in file.todos if todo["id"] not in ids]


def _log(
    call: Call,
    file: TodoFile,
    scope: Scope,
    action: str,
    todo: Todo | None,
    removed: Sequence[Todo] = (),
    *,
    later: bool = False,
) -> None:
    which: dict[str, object] = {"id": todo["id"], "status": todo["status"], "later": later or None} if todo else {}
    which["abandoned"] = [one_line(each["text"], _BRIEF_WIDTH) for each in removed if each["status"] != "done"] or None
    call.workspace.events.add(
        call.session.conversation, "todo", action=action, scope=scope, counts=counts_of(file.todos), **which
    )
