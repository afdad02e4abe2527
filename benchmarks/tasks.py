"""Calls and characters for everyday tasks on real projects, each checked for its result."""

import ast
import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tokenize
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import rich

import install_servers
import toolbox
from support.client import Client
from support.project import Project
from support.servers import switch_on

TSCONFIG = (
    '{"compilerOptions": {"strict": true, "target": "es2020", "moduleResolution": "bundler", "module": "esnext"}}'
)

SPHINX = "sphinx==9.0.4"
NOTEBOOK = "usr/share/doc/python-nbconvert-doc/html/nbconvert_library.ipynb.gz"


class Agent:
    """Counts what a model would be sent."""

    def __init__(self, client: Client) -> None:
        self.client, self.calls, self.characters, self.seconds = client, 0, 0, 0.0
        # What the task's check has found, beyond that it holds.
        self.finding = ""

    def call(self, tool: str, **params: object) -> Any:
        started = time.perf_counter()
        result = self.client.call(tool, **params)
        self.seconds += time.perf_counter() - started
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
        # A change's reply checks only so many dependents, and then says to ask for the rest.
        checked = mended if mended["diagnostics"]["state"] == "fresh" else self.call("lsp")
        items = checked["diagnostics"]["items"]
        assert checked["diagnostics"]["state"] == "fresh", checked["text"]
        assert not any(each["severity"] == "error" and each.get("new", True) for each in items), checked["text"]
        assert mended["diff"].count(argument) == 5


def uses(agent: Agent) -> None:
    assert len(agent.call("lsp", action="references", symbol="set_cell_size")["locations"]) == 9


def one_method(agent: Agent) -> None:
    assert "wrap" in agent.call("outline", path="rich/text.py")["text"]
    assert "def wrap(" in agent.call("read", path="rich/text.py", symbol="Text.wrap")["text"]


def rename(agent: Agent) -> None:
    result = agent.call("lsp", action="rename", symbol="isFrozen", newName="isImmutable")
    assert (len(result["files"]), result["diagnostics"]) == (3, {"state": "fresh", "items": []}), result["text"]


def move_python_package(agent: Agent) -> None:
    """Python is the judge: each import of the project's own modules still names one that exists."""
    result = agent.call("move", source="sphinx/transforms", target="sphinx/environment/")
    folder, count = agent.client.folder, 0
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            for name in [node.module or ""] if isinstance(node, ast.ImportFrom) else names:
                place = folder / name.replace(".", "/")
                assert not name.startswith("sphinx.") or place.is_dir() or place.with_suffix(".py").exists(), name
                count += name.startswith("sphinx.environment.transforms")
    assert count and not (folder / "sphinx/transforms").exists()
    agent.finding = f"{count} imports in {len(result['references']['updated'])} files resolve"


def move_typescript_folder(agent: Agent) -> None:
    def errors() -> int:
        path = os.pathsep.join(map(str, install_servers.typescript_7()))
        done = subprocess.run(["tsc", "--noEmit"], cwd=agent.client.folder, env={"PATH": path}, capture_output=True)
        return done.stdout.count(b": error TS")

    before = errors()
    references = agent.call("move", source="src/core", target="src/engine/core")["references"]
    assert references["complete"] and errors() == before, references
    agent.finding = f"{len(references['updated'])} files updated; no new error from tsc"


class _SwappedCalls(ast.NodeTransformer):
    """The codemod, by Python's own parser."""

    count = 0

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "isinstance" and len(node.args) == 2:
            self.count += 1
            node.func.id, node.args = "is_a", node.args[::-1]
        return node


def codemod(agent: Agent) -> None:
    def comments(data: bytes) -> list[str]:
        return sorted(
            each.string for each in tokenize.tokenize(io.BytesIO(data).readline) if each.type == tokenize.COMMENT
        )

    before, swapped = {path: path.read_bytes() for path in agent.client.folder.rglob("*.py")}, _SwappedCalls()
    params = {"old": "isinstance($A, $B)", "new": "is_a($B, $A)", "ast": True, "all": True, "constraints": "*.py"}
    result = agent.call("replace", **params)
    for path, old in before.items():
        new = path.read_bytes()
        assert ast.dump(ast.parse(new)) == ast.dump(swapped.visit(ast.parse(old))), path
        assert comments(new) == comments(old), path
    assert (result["replacements"], result["warnings"]) == (swapped.count, []), result["text"]
    agent.finding = f"all {swapped.count} calls by Python's `ast`; no comment changed"


def one_cell(tool: str, agent: Agent) -> None:
    path = agent.client.folder / "library.ipynb"
    old, new, before = "html_exporter = HTMLExporter(", "html_exporter = HTMLExporter(theme='dark', ", path.read_text()
    header, *rows = agent.call(tool, **{"pattern": old} if tool == "grep" else {"path": path.name})["text"].split("\n")
    number, _, line = next(row for row in rows if old in row).partition(":")
    agent.call("edit", input=f"{header}\nSWAP {number}:\n+{line.replace(old, new)}")
    assert path.read_text() == before.replace(old, new, 1)
    nbformat.validate(content := json.loads(path.read_text()))
    source = sum(len("".join(cell["source"])) for cell in content["cells"])
    agent.finding = f"{agent.characters / source:.2f} times its source of {source:,}; the file has {len(before):,}"


class Task(NamedTuple):
    """A job whose calls and characters are counted."""

    name: str
    project: str
    # A file whose diagnostics start the server.
    warmed_by: str | None
    do: Callable[[Agent], None]
    serena: str = ""
    # Whether a change's reply waits for its diagnostics, however long they take.
    waits: bool = True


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
    Task("A package moved into another", "sphinx", "sphinx/application.py", move_python_package),
    Task("A folder moved", "immer", "src/immer.ts", move_typescript_folder),
    Task("`isinstance($A, $B)` to `is_a($B, $A)`", "sphinx", "sphinx/application.py", codemod, waits=False),
    Task("One cell of a notebook, found by grep", "nbconvert", None, partial(one_cell, "grep")),
    Task("The same, after reading all of it", "nbconvert", None, partial(one_cell, "read")),
)


def lay_out(project: Project, name: str) -> None:
    root = project.root
    if name == "rich":
        shutil.copytree(Path(rich.__file__).parent, root / "rich", ignore=shutil.ignore_patterns("*.pyc"))
    elif name == "immer":
        shutil.copytree(toolbox.npm("immer", "immer@11.2.26") / "immer/src", root / "src")
    elif name == "pflag":
        pflag = toolbox.debian("pflag", "golang-github-spf13-pflag-dev") / "usr/share/gocode/src/github.com/spf13/pflag"
        shutil.copytree(pflag, root, dirs_exist_ok=True)
    elif name == "sphinx":
        shutil.copytree(toolbox.wheel("sphinx", SPHINX) / "sphinx", root / "sphinx")
    else:
        book = toolbox.debian("nbconvert-doc", "python-nbconvert-doc") / NOTEBOOK
        project.write({"library.ipynb": gzip.decompress(book.read_bytes())})
    project.write({"tsconfig.json": TSCONFIG} if name == "immer" else {"pyproject.toml": ""})
    switch_on(project, Path(sys.executable).parent, *install_servers.typescript_7(), *install_servers.gopls())


def run() -> str:
    rows = [
        "| Task | Project | Calls | Characters out | Seconds | Serena 2.1: calls; characters | Checked |",
        "|---" * 7 + "|",
    ]
    for task in TASKS:
        with tempfile.TemporaryDirectory() as scratch, closing(Project(scratch)) as project:
            lay_out(project, task.project)
            project.configure("[lsp]\nedit_wait_seconds = 30\n" if task.waits else "")
            agent = Agent(project.client())
            agent.client.call("status", wait=True)
            if task.warmed_by:
                agent.client.call("lsp", path=task.warmed_by)
            task.do(agent)
            figures = f"{agent.calls} | {agent.characters:,} | {agent.seconds:.2f}"
            rows.append(f"| {task.name} | {task.project} | {figures} | {task.serena} | {agent.finding} |")
    return "\n".join(rows)
