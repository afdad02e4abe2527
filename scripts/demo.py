"""The main job over real stdio, on a scratch copy of the standard library's `email` package.

It uses nothing but the `pillion` command, so it also shows how little a client needs.
"""

import email
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PILLION = sys.argv[1] if len(sys.argv) > 1 else str(Path(sys.executable).with_name("pillion"))


class Server:
    """A `pillion serve` process, and the requests that the demo shows."""

    def __init__(self, root: Path, environment: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            [PILLION, "serve", "--stdio"], cwd=root, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.request("initialize", {"rootUri": root.as_uri(), "capabilities": {}})

    def request(self, method: str, params: object) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()
        length = int(self.process.stdout.readline().partition(b":")[2])
        while self.process.stdout.readline().strip():
            pass
        return json.loads(self.process.stdout.read(length))

    def show(self, title: str, tool: str, **params: object) -> dict[str, Any]:
        started = time.perf_counter()
        reply = self.request(f"pillion/{tool}", params)
        milliseconds = 1000 * (time.perf_counter() - started)
        print(f"\n== {title} ({milliseconds:.1f} ms)\n> pillion/{tool} {json.dumps(params)}")
        error = reply.get("error")
        print(f"Refused, {error['data']['reason']}: {error['message']}" if error else reply["result"]["text"])
        return reply


def demonstrate(server: Server, root: Path) -> None:
    server.request("pillion/status", {"wait": True})
    found = server.show("Find a file, despite a typo", "find", query="feedprser", limit=3)
    path = found["result"]["files"][0]["path"]

    hits = server.show("Search its text", "grep", pattern="^class FeedParser", mode="regex", constraints=path)
    header, line = hits["result"]["text"].split("\n")[0], hits["result"]["matches"][0]["line"]

    comment = "# Call feed() as data arrives, then close()."
    server.show("Edit at the hit, with no read", "edit", input=f"{header}\nINS.PRE {line}:\n+{comment}")
    edited = (root / path).read_text(encoding="utf-8")
    assert f"{comment}\nclass FeedParser" in edited, "the edit did not reach the file"

    stale = server.show("Use the old tag again", "edit", input=f"{header}\nCUT {line}")
    assert stale["error"]["data"]["reason"] == "stale", "the stale edit was not refused"
    assert (root / path).read_text(encoding="utf-8") == edited, "the stale edit changed the file"
    print("\nThe edit is on disk, and the stale one changed nothing.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "project"
        shutil.copytree(Path(email.__file__).parent, root / "email", ignore=shutil.ignore_patterns("__pycache__"))
        # A project's own packages may have the same names as Pillion's folders.
        for package in ("server", "search"):
            (root / package).mkdir()
            (root / package / "__init__.py").write_text("raise SystemExit('this must never be imported')\n")
        subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
        environment = dict(os.environ, PILLION_HOME=f"{scratch}/home", PILLION_LSP="off")
        server = Server(root, environment)
        try:
            demonstrate(server, root)
        finally:
            server.process.communicate()
            subprocess.run([PILLION, "stop"], cwd=root, env=environment, stdout=subprocess.DEVNULL, check=False)


if __name__ == "__main__":
    main()
