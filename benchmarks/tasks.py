"""Calls and characters for five everyday tasks on real projects, each checked for its result."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import rich

import install_servers
import toolbox
from support.client import Client
from support.project import Project
from support.servers import switch_on

TSCONFIG = (
    '{"compilerOptions": {"strict": true, "target": "es2020", "moduleResolution": "bundler", "module": "esnext"}}'
)


class Agent:
    """Counts what a model would be sent."""

    def __init__(self, client: Client) -> None:
        self.client, self.calls, self.characters = client, 0, 0

    def call(self, tool: str, **params: object) -> Any:
        result = self.client.call(tool, **params)
        self.calls, self.characters = self.calls + 1, self.characters + len(result["text"])
        return result

    def add_parameter(self, name: str, after: str, parameter: str, argument: str) -> None:
        """It finds the definition, changes it, and mends the five callers that the reply names."""
        (found,) = self.call("outline", query=name, limit=1)["shown"]
        ((line, _),) = found["ranges"]
        text = (self.client.folder / found["path"]).read_text().splitlines()[line - 1]
        patch = f"[{found['path']}#{found['tag']}]\nSWAP {line}:\n+{text.replace(after, after + parameter)}"
        callers = [each["path"] for each in self.call("edit", input=patch)["diagnostics"]["items"]]
        assert len(callers) == 5, callers
        old, new = rf"(= {name}\(.*?)\)", rf"\1{argument})"
        mended = self.call("replace", old=old, new=new, regex=True, all=True, constraints=sorted(set(callers)))
        assert mended["diagnostics"]["state"] == "fresh", mended["text"]
        assert not any(each["severity"] == "error" for each in mended["diagnostics"]["items"]), mended["text"]
        assert mended["diff"].count(argument) == 5


def uses(agent: Agent) -> None:
    assert len(agent.call("lsp", action="references", symbol="set_cell_size")["locations"]) == 9


def one_method(agent: Agent) -> None:
    assert "wrap" in agent.call("outline", path="rich/text.py")["text"]
    assert "def wrap(" in agent.call("read", path="rich/text.py", symbol="Text.wrap")["text"]


def rename(agent: Agent) -> None:
    result = agent.call("lsp", action="rename", symbol="isFrozen", newName="isImmutable")
    assert (len(result["files"]), result["diagnostics"]) == (3, {"state": "fresh", "items": []}), result["text"]


class Task(NamedTuple):
    """A job whose calls and characters are counted."""

    name: str
    project: str
    # A file whose diagnostics start the server.
    warmed_by: str
    do: Callable[[Agent], None]
    serena: str = ""


TASKS = (
    Task("A definition and its uses", "rich", "rich/cells.py", uses, "2; 2,368"),
    Task(
        "A new parameter, with five callers mended and checked",
        "rich",
        "rich/cells.py",
        lambda agent: agent.add_parameter("set_cell_size", "total: int", ", fill: str", ', " "'),
        "8; 4,379",
    ),
    Task("An outline and one method", "rich", "rich/cells.py", one_method, "2; 7,375"),
    Task("A rename over three files, checked", "immer", "src/immer.ts", rename),
    Task(
        "A new parameter, with five callers mended and checked",
        "pflag",
        "flag.go",
        lambda agent: agent.add_parameter("writeAsCSV", "vals []string", ", _ rune", ", ','"),
    ),
)


def lay_out(project: Project) -> None:
    shutil.copytree(Path(rich.__file__).parent, project.root / "rich/rich", ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copytree(toolbox.npm("immer", "immer@11.2.26") / "immer/src", project.root / "immer/src")
    pflag = toolbox.debian("pflag", "golang-github-spf13-pflag-dev") / "usr/share/gocode/src/github.com/spf13/pflag"
    shutil.copytree(pflag, project.root / "pflag")
    project.write({"rich/pyproject.toml": "", "immer/tsconfig.json": TSCONFIG})
    switch_on(project, Path(sys.executable).parent, *install_servers.typescript_7(), *install_servers.gopls())
    project.configure("[lsp]\nedit_wait_seconds = 30\n")


def run() -> str:
    rows = ["| Task | Project | Calls | Characters out | Serena 2.1: calls; characters |", "|---|---|---|---|---|"]
    with tempfile.TemporaryDirectory() as scratch, closing(Project(scratch)) as project:
        lay_out(project)
        for task in TASKS:
            agent = Agent(project.client(folder=task.project))
            agent.client.call("lsp", path=task.warmed_by)
            task.do(agent)
            rows.append(f"| {task.name} | {task.project} | {agent.calls} | {agent.characters:,} | {task.serena} |")
    return "\n".join(rows)
