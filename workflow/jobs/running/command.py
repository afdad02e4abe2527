"""How Pi is started for a job: its arguments, its environment and the files that they name."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ....base.errors import Refusal
from ....base.system.folders import home
from ....base.system.processes.children import write_launcher
from ....base.system.processes.own_python import OWN_PYTHON
from ..job import JOB_VARIABLE, Job, Order, Parent

# Not its folder, which would bring the skills along: a child may not read them.
_EXTENSION = Path(__file__).resolve().parents[3] / "editors" / "pi" / "index.ts"
_PACKAGE = __name__.partition(".")[0]
# Of the MCP tools, the extension lets through only those that are marked read-only.
_READING_TOOLS = ("read", "grep", "multi_grep", "find", "ls", "explore", "outline", "git", "mcp__*")
_DELEGATING_TOOLS = ("rlm_query", "subagent")
_COMMANDS = {
    "pillion": "main",
    "rlm_query": "commands.aliases",
    "rlm_cost": "commands.aliases",
    "rlm_sessions": "commands.aliases",
    "rlm_cleanup": "commands.aliases",
    "rlm_parse_json": "commands.aliases",
}
# These would send the child's git, or its idea of its own history, back to the parent's.
_PARENTS_OWN = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "PI_SESSION_FILE", "PI_SESSION_ID", "OLDPWD")


class ChildCommand(NamedTuple):
    """All that is needed to start a child's Pi.

    It reaches the supervisor through a pipe, since the environment holds keys.
    """

    program: str | None
    arguments: list[str]
    folder: str
    environment: dict[str, str]
    prompt: str


def command_for(job: Job, order: Order, program: str | None, folder: str, inherited: Mapping[str, str]) -> ChildCommand:
    parent = order.parent or parent_in(inherited)
    arguments = ["--mode", "json", "--session-dir", job.file("session"), "--extension", str(_EXTENSION)]
    arguments += *_tool_arguments(job), *_model_arguments(order, parent, inherited)
    if order.fork:
        # A copy, since the parent goes on writing.
        arguments += "--fork", _copied(parent.history or "", job.file("history.jsonl"), "the parent's history")
    environment = {name: value for name, value in inherited.items() if name not in _PARENTS_OWN}
    environment |= {**order.environment, **job.limits.variables, **_context(job, order)}
    environment |= {
        JOB_VARIABLE: job.id,
        "PILLION_JOB_ACCESS": job.access,
        "PILLION_JOB_SESSION": order.session or f"job-{job.id}",
        "RLM_DEPTH": str(job.depth),
        "RLM_TRACE_ID": job.tree,
        "PATH": os.pathsep.join([_own_commands(job), inherited.get("PATH", os.defpath)]),
        "PWD": folder,
    }
    if environment.get("PILLION_HOME"):
        environment["PILLION_HOME"] = home("config")
    # Pi would run a prompt that starts with a slash as one of its commands.
    prompt = f"Task: {order.prompt}" if order.prompt.lstrip().startswith("/") else order.prompt
    return ChildCommand(program, arguments, folder, environment, prompt)


def parent_in(environment: Mapping[str, str]) -> Parent:
    """As Pi describes itself to the commands of its shell."""
    return Parent(*map(environment.get, ("PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL", "PI_SESSION_FILE")))


def _tool_arguments(job: Job) -> list[str]:
    is_leaf = job.depth >= job.limits.depth
    if job.access == "read":
        return ["--tools", ",".join(_READING_TOOLS if is_leaf else _READING_TOOLS + _DELEGATING_TOOLS)]
    return ["--exclude-tools", ",".join(("lsp", *_DELEGATING_TOOLS, "jobs")) if is_leaf else "lsp"]


def _model_arguments(order: Order, parent: Parent, environment: Mapping[str, str]) -> list[str]:
    provider = environment.get("RLM_CHILD_PROVIDER") or environment.get("RLM_PROVIDER")
    model = environment.get("RLM_CHILD_MODEL") or environment.get("RLM_MODEL")
    if order.model:
        options = {"--model": order.model}
    elif model:
        options = {"--provider": provider, "--model": model}
    else:
        options = {"--provider": provider or parent.provider, "--model": parent.model, "--thinking": parent.thinking}
    return [word for option, value in options.items() if value for word in (option, value)]


def _context(job: Job, order: Order) -> dict[str, str]:
    """With none of its own, a child's child keeps the one that it inherits."""
    path = job.file("context.txt")
    if isinstance(order.context, Path):
        _copied(str(order.context), path, "the context")
    elif order.context:
        Path(path).write_bytes(order.context.encode(errors="replace"))
    else:
        return {} if job.parent else {"CONTEXT": ""}
    return {"CONTEXT": path}


def _copied(source: str, target: str, what: str) -> str:
    if not os.path.isfile(source):
        raise Refusal("not_found", f"Cannot take {what} from {source}, which is no file.")
    return shutil.copyfile(source, target)


def _own_commands(job: Job) -> str:
    """This installation's, whatever is on PATH. Its folder of scripts would bring its Python along."""
    folder = job.file("bin")
    os.mkdir(folder)
    for name, module in _COMMANDS.items():
        function = "main" if name == "pillion" else name
        code = f"from {_PACKAGE}.server.cli.{module} import {function}; {function}()"
        write_launcher(Path(folder, name), [*OWN_PYTHON, "-c", code])
    return folder
