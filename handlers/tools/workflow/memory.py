"""What is remembered: todos, the ledger, facts and sources."""

from typing import Literal

from ..tool import Params, Tool, param, params
from .checks import CHECK, Check, has_failures


@params
class TodoParams(Params):
    """The params of `todo`."""

    action: Literal["list", "add", "set_status", "update", "remove", "clear"] = param("What to do.", default="list")
    text: str | None = param("For add and update.", default=None)
    id: int | None = param("For set_status, update and remove.", default=None, minimum=1)
    status: Literal["pending", "in_progress", "done", "blocked"] | None = param(
        "The new status. For list and clear: only those with it.", default=None
    )
    check: Check | None = param(f"Must pass before it can be done. {CHECK}", default=None)
    scope: Literal["session", "project"] = param("Whose list.", default="session")
    later: bool = param("It is only noted for later, and is no step of this task.", default=False)
    force: bool = param("Remove unfinished todos, or replace a check.", default=False)


@params
class LedgerParams(Params):
    """The params of `ledger`."""

    action: Literal["list", "add", "remove", "clear"] = param("What to do.", default="list")
    kind: Literal["objective", "assumption", "decision", "blocker", "risk", "next_action"] | None = param(
        "For add.", default=None
    )
    text: str | None = param("For add.", default=None)
    id: int | None = param("For remove.", default=None, minimum=1)


@params
class MemoryParams(Params):
    """The params of `memory`."""

    action: Literal["list", "save", "forget"] = param("What to do.", default="list")
    text: str | None = param("The fact, in up to 2,000 characters. For list: words to look for.", default=None)
    id: int | None = param("For forget.", default=None, minimum=1)
    limit: int = param("Most facts to list.", default=50, minimum=1)


@params
class SourceParams(Params):
    """The params of `source_registry`."""

    action: Literal["list", "add", "watch", "adopt", "reject", "due", "changed", "check", "remove"] = param(
        "What to do.", default="list"
    )
    url: str | None = param("For add: a URL, or a local repository.", default=None)
    id: int | None = param("The source. Without it, check asks every git source that is not rejected.", default=None)
    note: str | None = param("Why it matters, or why it was so decided.", default=None)
    kind: Literal["git", "page"] | None = param("For add, where the URL does not tell.", default=None)
    ref: str | None = param("For add: a branch or tag to follow in place of HEAD.", default=None)
    revision: str | None = param("For check of a page: the version or date that you saw.", default=None)


TOOLS = (
    Tool(
        "todo",
        TodoParams,
        "Keep a list of steps, or note one for `later`. An open step of this task fails structural_gate.",
        "workflow.memory.todos:todo",
        example="pillion todo add 'Handle empty input' --check test",
        group="memory",
        changes_state=True,
        read_only_actions=("list",),
        positional=("action",),
        takes={
            "list": "STATUS?",
            "add": "TEXT status? check? later?",
            "set_status": "ID STATUS",
            "update": "ID TEXT? status? check? later? force?",
            "remove": "ID force?",
            "clear": "STATUS? force?",
        },
    ),
    Tool(
        "ledger",
        LedgerParams,
        "Note what this session must not forget when its context is cut. Changes and checks are added for you.",
        "workflow.memory.memory:ledger",
        example="pillion ledger add decision 'Keep the old format readable'",
        group="memory",
        changes_state=True,
        read_only_actions=("list",),
        positional=("action",),
        takes={"list": "", "add": "KIND TEXT", "remove": "ID", "clear": ""},
    ),
    Tool(
        "memory",
        MemoryParams,
        "Keep lasting facts about this project for later sessions. Not for progress notes or secrets.",
        "workflow.memory.memory:memory",
        example="pillion memory save 'The integration tests need a running Postgres'",
        group="memory",
        changes_state=True,
        read_only_actions=("list",),
        positional=("action",),
        takes={"list": "TEXT? limit?", "save": "TEXT", "forget": "ID"},
    ),
    Tool(
        "source_registry",
        SourceParams,
        "Track outside repositories and pages: what was decided about each, and whether it has changed since.",
        "workflow.memory.sources:source_registry",
        example="pillion source-registry add https://github.com/BurntSushi/ripgrep --note 'Ignore rules'",
        group="memory",
        changes_state=True,
        read_only_actions=("list", "due", "changed"),
        ordered=False,
        positional=("action",),
        takes={
            **dict.fromkeys(("list", "due", "changed"), ""),
            **dict.fromkeys(("watch", "adopt", "reject"), "ID note?"),
            "add": "URL note? kind? ref?",
            "check": "ID? revision?",
            "remove": "ID",
        },
        found_nothing=has_failures,
    ),
)
