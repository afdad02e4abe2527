"""Pillion's story in six steps, on a scratch copy of examples/shop.

It uses nothing but the `pillion` command, whose path may be given as an argument. Replies are printed as they
come, less the rows of empty lines.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PILLION = Path(sys.argv[1]).absolute() if len(sys.argv) > 1 else Path(sys.executable).with_name("pillion")
EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "shop"
# On a busy machine the broken caller would otherwise come with a later reply, and the story out of order.
SETTINGS = "[lsp]\nedit_wait_seconds = 60\n"
EMPTY_ROW = re.compile(r"\d+:")
NO_SERVER = """\
Left out: no language server for Python is available, so nothing has reported that shop/cart.py is now broken.
With one, the reply above names the caller. `pipx install ty` installs one, and `make demo` brings its own."""


class Shell:
    """Runs `pillion` in the scratch project, as one session."""

    def __init__(self, root: Path, home: Path) -> None:
        path = os.pathsep.join([str(PILLION.parent), os.environ.get("PATH", os.defpath)])
        self.root = root
        self._environment = dict(os.environ, PATH=path, PILLION_HOME=str(home), PILLION_SESSION="agent")

    def run(self, *words: str, patch: str = "") -> subprocess.CompletedProcess[str]:
        options = {"cwd": self.root, "env": self._environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run([PILLION, *words], input=patch, encoding="utf-8", **options)

    def show(self, *words: str, patch: str = "", exit_code: int = 0) -> str:
        print(f"$ pillion {shlex.join(words)}" + (f" <<'EOF'\n{patch}\nEOF" if patch else ""))
        done = self.run(*words, patch=patch)
        for row in done.stdout.splitlines():
            if not EMPTY_ROW.fullmatch(row):
                print(f"    {row}")
        require(done.returncode == exit_code, f"the command exited with {done.returncode}")
        return done.stdout

    def text_of(self, path: str) -> str:
        return (self.root / path).read_text(encoding="utf-8")


def require(condition: bool, failure: str) -> None:
    if not condition:
        sys.exit(f"The demo failed: {failure}.")


def step(title: str) -> None:
    print(f"\n\033[1m{title}\033[0m" if sys.stdout.isatty() else f"\n{title}")


def warm_up(shell: Shell) -> bool:
    """Wait for the index and the language server, and tell whether there is a server."""
    while json.loads(shell.run("explore", "cart", "--json").stdout).get("pending"):
        pass
    return shell.run("lsp", "diagnostics", "shop/").returncode == 0


def tell_the_story(shell: Shell) -> None:
    has_server = warm_up(shell)

    step("1. Ask in words. The answer has line numbers, and a tag that names this version of the file.")
    header = shell.show("explore", "when is delivery free?").splitlines()[0]

    step("2. Edit by that tag and a line number.")
    signature = "def shipping_cost(subtotal: int, country: str) -> int:"
    reply = shell.show("edit", patch=f"{header}\nSWAP 4:\n+{signature}")
    require(signature in shell.text_of("shop/pricing.py"), "the edit did not reach the file")
    if has_server:
        require("shop/cart.py:13: error" in reply, "the broken caller was not reported")
        step("3. That broke a caller in another file, and the reply says so. Mend it.")
    else:
        print(NO_SERVER)
        step("3. Mend the caller all the same.")
    shell.show("replace", "cost(subtotal)", 'cost(subtotal, "NL")', "shop/cart.py")

    step("4. Move the file. Its import follows.")
    shell.show("move", "shop/pricing.py", "shop/shipping.py")
    require("from shop.shipping import" in shell.text_of("shop/cart.py"), "the import did not follow")

    step("5. The agent finds a line. You save a change to it first, so the agent's edit is refused.")
    header = shell.show("grep", "To pay").splitlines()[0]
    yours = shell.text_of("shop/invoice.py").replace("To pay", "Amount due")
    (shell.root / "shop/invoice.py").write_text(yours, encoding="utf-8")
    print('(You change "To pay" to "Amount due", and save.)')
    reply = shell.show("edit", patch=f"{header}\nSWAP 5:\n+    return str(cart.total())", exit_code=1)
    require("stale" in reply, "the edit was not refused as stale")

    step("6. Undo takes back the move and its import together.")
    shell.show("undo")
    require("from shop.pricing import" in shell.text_of("shop/cart.py"), "the import was not taken back")
    require(signature in shell.text_of("shop/pricing.py"), "the move was not taken back")
    require(shell.text_of("shop/invoice.py") == yours, "your change was lost")
    print("\nYour own change is still there. To try all this by hand, follow docs/guide.md.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch).resolve() / "shop", Path(scratch).resolve() / "home"
        shutil.copytree(EXAMPLE, root, ignore=shutil.ignore_patterns("__pycache__"))
        subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
        home.mkdir()
        (home / "config.toml").write_text(SETTINGS, encoding="utf-8")
        shell = Shell(root, home)
        try:
            tell_the_story(shell)
        finally:
            shell.run("stop")


if __name__ == "__main__":
    main()
