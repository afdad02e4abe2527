"""A `todos.json`, which people and other programs write too. What Pillion does not know in it is kept."""

import json
import re
from collections import Counter
from typing import Any, Literal, NotRequired, TypedDict, cast, get_args

from ...base.errors import Refusal
from ...base.wording import listed
from ...hashline.document import LINE_END, Document, check_new_text
from ...workspace.call import Call
from ..checks.check import Written
from .own_files import read_own, write_own

Status = Literal["pending", "in_progress", "done", "blocked"]
STATUSES: tuple[Status, ...] = get_args(Status)
_EMPTY = b'{\n  "version": 1,\n  "nextId": 1,\n  "todos": []\n}\n'
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)


class Todo(TypedDict):
    """One item of a `todos.json`, with its keys as the file spells them."""

    id: int
    text: str
    status: Status
    createdAt: NotRequired[str]
    updatedAt: NotRequired[str]
    check: NotRequired[Written]
    # The folder that the check's paths are relative to, unless that is the root.
    checkFolder: NotRequired[str]


class TodoFile:
    """A `todos.json` as it was read, to be changed and saved."""

    def __init__(self, call: Call, path: str, scope: str) -> None:
        self.path = path
        self._scope = scope
        self.name = call.paths.name(path)
        self._call = call
        self._before = read_own(call, path)
        try:
            self._document = Document(self._before.data if self._before else _EMPTY)
            self._content = _validated(json.loads(self._document.text, object_pairs_hook=_without_repeats))
        except (Refusal, ValueError, RecursionError) as error:
            message = f"{self.name} is no todo file: {error}. It was left as it is. Mend it, or move it away."
            raise Refusal("malformed", message) from None
        self.todos: list[Todo] = self._content["todos"]
        # People who add an item by hand forget the counter.
        self._content["nextId"] = max([self._content.get("nextId", 1), *(todo["id"] + 1 for todo in self.todos)])

    def take_id(self) -> int:
        self._content["nextId"] += 1
        return self._content["nextId"] - 1

    def find(self, number: int) -> Todo:
        if todo := next((todo for todo in self.todos if todo["id"] == number), None):
            return todo
        known = f"It has {listed(str(todo['id']) for todo in self.todos)}" if self.todos else "It is empty"
        raise Refusal("not_found", f"The {self._scope}'s list has no todo {number}. {known}.")

    def check_fits(self, text: str) -> None:
        try:
            check_new_text(text, self._document)
        except Refusal:
            raise Refusal("encoding", f"{self.name} is not UTF-8. Save it as UTF-8, or send ASCII.") from None

    def save(self) -> None:
        """With the file's own encoding, line ends and indentation."""
        old = self._document
        indent, ending = _INDENT.search(old.normalised), LINE_END.search(old.text)
        text = json.dumps(self._content, ensure_ascii=False, indent=indent[0] if indent else 2)
        if not old.has_undecodable_bytes:
            # Half of a surrogate pair has no spelling but its escape.
            text = text.encode(errors="backslashreplace").decode()
        if old.has_final_newline:
            text += "\n"
        text = text.replace("\n", ending[0] if ending else "\n")
        write_own(self._call, self.path, old.with_text(text).data, self._before)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Saving would drop all but the last."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError(f"an object has the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!a} twice")
    return fields


def _validated(parsed: object) -> dict[str, Any]:
    content = _object(parsed, "its content")
    if content.get("version") != 1:
        raise ValueError(f"`version` is {json.dumps(content.get('version'))[:40]}, and this Pillion knows only 1")
    if type(content.get("nextId", 1)) is not int:
        raise ValueError("`nextId` must be a whole number")
    if type(content.get("todos")) is not list:
        raise ValueError("`todos` must be a list")
    ids: set[int] = set()
    for position, item in enumerate(content["todos"]):
        where = f"`todos[{position}]`"
        todo = _object(item, where)
        if type(todo.get("id")) is not int or todo["id"] < 1 or todo["id"] in ids:
            raise ValueError(f"{where} needs an `id` of its own, a whole number from 1")
        if type(todo.get("text")) is not str:
            raise ValueError(f"{where} needs a `text`")
        if todo.get("status") not in STATUSES:
            raise ValueError(f"{where} needs a `status` of {', '.join(STATUSES)}")
        if not isinstance(todo.get("check"), str | dict | None) or type(todo.get("checkFolder", "")) is not str:
            raise ValueError(f"{where} must have a name or an object as its `check`, and a path as its `checkFolder`")
        ids.add(todo["id"])
    return content


def _object(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{where} must be an object")
    return cast(dict[str, Any], value)
