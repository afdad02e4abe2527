"""What the proxy adds to ty's own times, on a copy of pytest's source. Direct and proxied runs alternate."""

import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

import _pytest

from support.client import PILLION, Client
from support.project import Project
from support.servers import switch_on

PROGRAMS = Path(sys.executable).parent
QUERY_RUNS, EDIT_RUNS, RENAME_USERS = 300, 60, 150
ASKED_IN, SYMBOL = "_pytest/fixtures.py", "getfslineno"
CALLED = "check_interactive_exception"
EDITED = ("_pytest/scope.py", "_pytest/runner.py", "_pytest/python.py")


class Direct:
    """A client that reads each reply on the asking thread. Both sides of a question are timed through one."""

    def __init__(self, project: Project, *command: str | Path, options: object = None) -> None:
        pipe, null = subprocess.PIPE, subprocess.DEVNULL
        self._root = project.root
        self._process: Any = subprocess.Popen(
            command, cwd=self._root, env=project.env, stdin=pipe, stdout=pipe, stderr=null
        )
        self._numbers = itertools.count(1)
        self._opened: set[str] = set()
        capabilities = {"textDocument": {"diagnostic": {}, "hover": {"contentFormat": ["markdown"]}}}
        folders = [{"uri": self._root.as_uri(), "name": "work"}]
        params = {"workspaceFolders": folders, "capabilities": capabilities, "initializationOptions": options}
        self.ask("initialize", params | {"processId": None})
        self._send(method="initialized", params={})

    def show(self, path: str, text: str) -> dict[str, Any]:
        document = {"uri": (self._root / path).as_uri(), "version": next(self._numbers)}
        if path in self._opened:
            params = {"textDocument": document, "contentChanges": [{"text": text}]}
            self._send(method="textDocument/didChange", params=params)
        else:
            self._opened.add(path)
            params = {"textDocument": document | {"languageId": "python", "text": text}}
            self._send(method="textDocument/didOpen", params=params)
        return {"textDocument": {"uri": document["uri"]}}

    def ask(self, method: str, params: object) -> Any:
        self._send(id=next(self._numbers), method=method, params=params)
        while True:
            length = int(self._process.stdout.readline().partition(b":")[2])
            self._process.stdout.readline()
            message = json.loads(self._process.stdout.read(length))
            if "method" not in message:
                return message["result"]
            if "id" in message:
                self._send(id=message["id"], result=None)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._process.stdin.flush()


def timed(action: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = action(*arguments, **keywords)
    return 1000 * (time.perf_counter() - started), result


def spread(times: list[float]) -> str:
    deciles = statistics.quantiles(times, n=10, method="inclusive")
    return f"{statistics.median(times):.2f} ({deciles[0]:.2f} to {deciles[-1]:.2f})"


def comparison(pairs: list[tuple[float, float]]) -> str:
    """The first tenth is warm-up."""
    direct, proxied = map(list, zip(*pairs[len(pairs) // 10 :], strict=True))
    return f"{spread(direct)} | {spread(proxied)} | {statistics.median(proxied) - statistics.median(direct):.2f}"


def query_row(project: Project, pillion: Direct, ty: Direct, action: str, *, forwarded: bool = False) -> str:
    text = project.text(ASKED_IN)
    number, line = next((n, line) for n, line in enumerate(text.split("\n")) if f"= {SYMBOL}(" in line)
    params = ty.show(ASKED_IN, text) | {"position": {"line": number, "character": line.index(SYMBOL)}}
    params |= {"context": {"includeDeclaration": True}} if action == "references" else {}
    method, tool_params = (
        f"textDocument/{action}",
        {"action": action, "path": ASKED_IN, "line": number + 1, "symbol": SYMBOL},
    )
    pairs = []
    for _ in range(QUERY_RUNS):
        direct, expected = timed(ty.ask, method, params)
        proxied, reply = timed(pillion.ask, *((method, params) if forwarded else ("pillion/lsp", tool_params)))
        assert expected and (action == "hover" or len(reply if forwarded else reply["locations"]) == len(expected))
        pairs.append((direct, proxied))
    answers = 1 if action == "hover" else len(expected)
    return f"| `{action}`{', forwarded for an editor' * forwarded} | {answers} | {comparison(pairs)} |"


def edit_row(project: Project, agent: Client, ty: Direct, path: str) -> str:
    """Each edit puts a new error in a function's body, and its reply must hold that one and no other."""
    original = project.text(path)
    original += "def added() -> None:\n"
    last = original.count("\n") + 1
    project.write({path: f"{original}    print()\n"})
    agent.call("lsp", path=path)
    pairs = []
    for count in range(EDIT_RUNS):
        line = f"    print(missing_{count})"
        direct, _ = timed(lambda line=line: ty.ask("textDocument/diagnostic", ty.show(path, f"{original}{line}\n")))
        tag = agent.call("read", path=path, offset=last)["tag"]
        proxied, reply = timed(agent.call, "edit", input=f"[{path}#{tag}]\nSWAP {last}:\n+{line}")
        assert (reply["diagnostics"]["state"], [item["line"] for item in reply["diagnostics"]["items"]]) == (
            "fresh",
            [last],
        )
        pairs.append((direct, proxied))
    return f"| `{path}` | {last:,} | {comparison(pairs)} |"


def signature_times(project: Project, agent: Client) -> str:
    """A parameter is added and taken away in turn. Adding it breaks callers in other files."""
    path, opening = EDITED[1], f"def {CALLED}("
    number, line = next(
        (n, line) for n, line in enumerate(project.text(path).split("\n"), 1) if line.startswith(opening)
    )
    times, broken = [], set()
    for count in range(EDIT_RUNS):
        patch = agent.patch(path, f"SWAP {number}:", "+" + line.replace("(", "(added: int, ", 1 - count % 2))
        agent.call("read", path=path, offset=number, limit=1)
        elapsed, reply = timed(agent.call, "edit", input=patch)
        assert reply["diagnostics"]["state"] == "fresh"
        broken |= {item["path"] for item in reply["diagnostics"]["items"]} - {path}
        times.append(elapsed)
    return f"A changed signature in `{path}`, with its errors in {len(broken)} other files, takes {spread(times[2:])}."


def no_server_times(project: Project, agent: Client) -> str:
    project.env = project.env | {"PILLION_LSP": "off"}
    switched_off = project.client()
    project.write({"main.zig": "const a = 0;\n"})
    values = itertools.count(1)

    def edit(client: Client) -> float:
        elapsed, reply = timed(
            client.call, "edit", input=client.patch("main.zig", "SWAP 1:", f"+const a = {next(values)};")
        )
        assert reply["diagnostics"]["state"] == "no_server"
        return elapsed

    return comparison([(edit(switched_off), edit(agent)) for _ in range(QUERY_RUNS)])


def rename_times(project: Project, agent: Client) -> list[float]:
    users = {f"many/use_{n}.py": f"from lib import name_0\n\nprint(name_0({n}))\n" for n in range(RENAME_USERS)}
    project.write(users | {"many/pyproject.toml": "", "many/lib.py": "def name_0(a: int) -> int:\n    return a\n"})
    times = []
    for count in range(8):
        elapsed, reply = timed(agent.call, "lsp", action="rename", symbol=f"name_{count}", newName=f"name_{count + 1}")
        assert (len(reply["files"]), reply["diagnostics"]["state"]) == (RENAME_USERS + 1, "fresh")
        times.append(elapsed)
    return times[1:]


def run() -> str:
    with tempfile.TemporaryDirectory() as scratch, closing(Project(scratch)) as project:
        switch_on(project, PROGRAMS)
        shutil.copytree(Path(_pytest.__file__).parent, project.root / "_pytest", ignore=shutil.ignore_patterns("*.pyc"))
        project.write({"pyproject.toml": ""})
        project.configure("[lsp]\nedit_wait_seconds = 30\n")
        agent = project.client()
        agent.call("status", wait=True)
        pillion = Direct(project, PILLION, "serve", options={"forward": True})
        with closing(pillion), closing(Direct(project, PROGRAMS / "ty", "server")) as ty:
            rows = [
                f"ty {version('ty')} on the source of pytest {version('pytest')}, over stdio. "
                "Medians in ms, with the 10th to 90th percentile.",
                "\n| Question | Answers | ty alone | Through Pillion | Added (target: 3) |\n|---|---|---|---|---|",
                *(query_row(project, pillion, ty, action) for action in ("definition", "hover", "references")),
                query_row(project, pillion, ty, "definition", forwarded=True),
                "\n| An edit with its new error in the reply | Lines | ty's check alone | The whole edit (target: 50) "
                "| Added |\n|---|---|---|---|---|",
                *(edit_row(project, agent, ty, path) for path in EDITED),
            ]
        signature = signature_times(project, agent)
        renames = rename_times(project, agent)
        rows += [
            "\n| | Servers switched off | Looking for one | Added |\n|---|---|---|---|",
            f"| An edit where no server is installed | {no_server_times(project, agent)} |",
            f"\n{signature}",
            f"A rename over {RENAME_USERS + 1} files, committed and with their diagnostics, takes {spread(renames)}.",
        ]
    return "\n".join(rows)


if __name__ == "__main__":
    print(run())
