"""Pillion over stdio, FFF in its own process, and ripgrep as a command. Times are in milliseconds."""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import search_corpus
import toolbox
from search_queries import Grep
from support.client import PILLION

ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "PILLION_LSP": "off"}


def heap_megabytes(pid: int) -> float:
    """Anonymous memory of the process and its children. Mapped files belong to the page cache."""
    total = 0.0
    with suppress(OSError, StopIteration):
        status = Path(f"/proc/{pid}/status").read_text().splitlines()
        total += int(next(line for line in status if line.startswith("RssAnon")).split()[1]) * 1024 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(heap_megabytes(int(child)) for child in children.read_text().split())
    return total


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Pillion:
    """A daemon on the corpus, and a plain client of it."""

    def __init__(self, tree: Path, home: Path) -> None:
        self.tree = tree
        self.environment = os.environ | ENVIRONMENT | {"PILLION_HOME": str(home)}
        self.started = time.perf_counter()
        self._process = subprocess.Popen([PILLION, "serve"], cwd=tree, env=self.environment, stdin=-1, stdout=-1)
        self._request("initialize", {"processId": None, "rootUri": tree.as_uri(), "capabilities": {}})
        self.pid = self.call("status")["pid"]

    def wait_until_ready(self) -> float:
        """Seconds since the command was started."""
        self.call("status", wait=True)
        return time.perf_counter() - self.started

    def call(self, tool: str, **params: Any) -> Any:
        return self._request(f"pillion/{tool}", params)

    def timed(self, tool: str, **params: Any) -> tuple[float, Any]:
        started = time.perf_counter()
        result = self.call(tool, **params)
        return 1000 * (time.perf_counter() - started), result

    def grep(self, grep: Grep, **params: Any) -> tuple[float, Any]:
        if grep.kind == "multi":
            return self.timed("multiGrep", patterns=grep.query, **params)
        return self.timed("grep", pattern=grep.query, mode=grep.kind, **params)

    def command(self, *words: str) -> float:
        started = time.perf_counter()
        subprocess.run([PILLION, *words], cwd=self.tree, env=self.environment, check=True, capture_output=True)
        return 1000 * (time.perf_counter() - started)

    def close(self) -> None:
        self._process.communicate()
        self.command("stop")

    def _request(self, method: str, params: object) -> Any:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._process.stdin.flush()
        while True:
            length = int(self._process.stdout.readline().partition(b":")[2])
            self._process.stdout.readline()
            message = json.loads(self._process.stdout.read(length))
            if "error" in message:
                raise RuntimeError(message["error"])
            if "result" in message:
                return message["result"]


class Fff:
    """FFF's own library on the corpus."""

    def __init__(self, tree: Path) -> None:
        script = Path(__file__).with_name("search_fff.cjs")
        command = [toolbox.node() / "node", script, search_corpus.fff_modules(), tree]
        self._process = subprocess.Popen(command, stdin=-1, stdout=-1, text=True, env=os.environ | ENVIRONMENT)
        self.pid = self._process.pid
        self.build_seconds = json.loads(self._process.stdout.readline())["ms"] / 1000

    def search(self, kind: str, query: object) -> tuple[float, list[str]]:
        print(json.dumps([kind, query]), file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline())
        return reply["ms"], reply["paths"]

    def close(self) -> None:
        self._process.communicate()


def ripgrep(tree: Path, grep: Grep) -> tuple[float, list[tuple[str, int]]]:
    """Every matching line, with Unicode classes as in grep."""
    patterns = [grep.query] if isinstance(grep.query, str) else grep.query
    options = ["--no-config", "--hidden", "--glob=!.git", "--smart-case", "--line-number", "--null"]
    options += ["--fixed-strings"] * (grep.kind != "regex") + [f"--regexp={pattern}" for pattern in patterns]
    command = [search_corpus.ripgrep(), *options, "."]
    started = time.perf_counter()
    output = subprocess.run(command, cwd=tree, stdout=-1, env=os.environ | ENVIRONMENT, check=False).stdout
    elapsed = 1000 * (time.perf_counter() - started)
    rows = (row.partition(b"\0") for row in output.split(b"\n")[:-1])
    return elapsed, sorted((os.fsdecode(path[2:]), int(rest.partition(b":")[0])) for path, _, rest in rows)
