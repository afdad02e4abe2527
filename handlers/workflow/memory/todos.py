"""todo."""

import json

from ....base.errors import InvalidParams
from ....base.wording import counted, printable, within
from ....workflow.memory.todo_file import Todo, TodoFile
from ....workflow.memory.todos import counts_of, row_of
from ....workspace.call import Call
from ...results.workflow.memory import TodoFields, TodoResult
from ...services import Services
from ...tools.workflow.memory import TodoParams


def todo(services: Services, call: Call, params: TodoParams) -> TodoResult:
    todos, scope, number = services.memory.todos, params.scope, params.id or 0
    match params.action:
        case "list":
            file = todos.load(call, scope)
            chosen = [each for each in file.todos if params.status in (None, each["status"])]
            text = within(call.max_bytes, _tally(file), list(map(row_of, chosen)), "todo --json") or _tally(file)
            return {**_result(file, text), "todos": list(map(todo_fields, chosen))}
        case "clear":
            file, count = todos.clear(call, scope, params.status, force=params.force)
            return _result(file, f"Removed {counted(count, 'todo')}. {_tally(file)}")
        case "add":
            file, one = todos.add(
                call, scope, params.text or "", params.status or "pending", params.check, later=params.later
            )
        case "remove":
            file, one = todos.remove(call, scope, number, force=params.force)
        case "set_status" | "update":
            if (params.text, params.status, params.check) == (None, None, None) and not params.later:
                raise InvalidParams("update needs `text`, `status`, `check` or `later`")
            file, one = todos.update(
                call,
                scope,
                number,
                text=params.text,
                status=params.status,
                check=params.check,
                force=params.force,
                later=params.later,
            )
    verb = {"add": "Added", "remove": "Removed"}.get(params.action, "Now")
    return {**_result(file, f"{verb} {row_of(one)}\n{_tally(file)}"), "todo": todo_fields(one)}


def todo_fields(todo: Todo) -> TodoFields:
    """Keys that others added stay in the file, where they may hold what no strict parser takes."""
    known = {key: value for key, value in todo.items() if key in TodoFields.__annotations__}
    return json.loads(printable(json.dumps(known, ensure_ascii=False)), parse_constant=str)


def _result(file: TodoFile, text: str) -> TodoResult:
    return {
        "text": text,
        "todos": list(map(todo_fields, file.todos)),
        "counts": counts_of(file.todos),
        "path": file.name,
    }


def _tally(file: TodoFile) -> str:
    counts = ", ".join(f"{count} {status}" for status, count in counts_of(file.todos).items() if count)
    return f"Todos: {counts}." if counts else "There are no todos."
