"""Tab in real shells, each set up with the manual's line."""

import os
import pty
import re
import subprocess
import tty
from contextlib import suppress
from pathlib import Path

import pytest

import install_shells
from support.client import PILLION, TIMEOUT_SECONDS

MANUAL = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text()
COMPLETED = {
    "multi": "multi-grep",
    "grep a --vim": "--vimgrep",
    "grep --mode fu": "fuzzy",
    "todo set": "set_status",
    "read --limit 3 no": "notes.txt",
    "grep a no": "notes.txt",
    "lsp format no": "notes.txt",
    "apply no": "notes.txt",
}


def setup_line(shell):
    return re.search(rf"(?m)^\| {shell} \|.*\| `(.*)` \|$", MANUAL)[1].replace(r"\|", "|")


@pytest.fixture
def options(tmp_path):
    (tmp_path / "notes.txt").touch()
    path = os.pathsep.join(map(str, [Path(PILLION).parent, install_shells.shells(), os.environ["PATH"]]))
    return {"cwd": tmp_path, "env": {"PATH": path, "HOME": str(tmp_path), "TERM": "dumb"}}


@pytest.mark.parametrize(
    ("command", "first"), [("bash --norc -i", ""), ("zsh -f -i", "autoload -U compinit; compinit -u -D")]
)
def test_tab_completes_commands_flags_choices_and_files(options, command, first):
    # Ctrl-A goes to the start of the completed line, which is then noted and not run.
    lines = (f"pillion {typed}\t\x01echo >>got " for typed in COMPLETED)
    rows = [first, setup_line(command.split()[0]), *lines, "exit"]
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    os.write(ours, "".join(f"{row}\n" for row in rows).encode())
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
    shown = b""
    with subprocess.Popen(command.split(), **terminal, **options), open(ours, "rb", buffering=0) as screen:
        os.close(theirs)
        with suppress(OSError):  # Linux reports the end of a terminal as an error.
            while chunk := screen.read(4096):
                shown += chunk
    got = (options["cwd"] / "got").read_text().splitlines()
    assert [line.split()[-1] for line in got] == list(COMPLETED.values()), shown


def test_fish_offers_the_same(options):
    script = "\n".join([setup_line("fish"), *(f"complete -C 'pillion {typed}'" for typed in COMPLETED)])
    done = subprocess.run(
        ["fish", "--no-config", "-c", script], capture_output=True, timeout=TIMEOUT_SECONDS, **options
    )
    assert [row.partition("\t")[0] for row in done.stdout.decode().splitlines()] == list(COMPLETED.values())
