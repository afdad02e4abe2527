"""What `lsp diagnostics` takes for a session's work where no gate has a baseline."""

import sys
from pathlib import Path

from support.servers import switch_on


def test_a_move_by_the_shell_counts_and_what_was_broken_before_does_not(project):
    switch_on(project, Path(sys.executable).parent)
    sources = {"util.py": "size = 1\n", "main.py": "from util import size\n\nprint(size)\n", "other.py": "n = 1\n"}
    project.write({"pyproject.toml": "", "draft.py": "", **sources})
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message", "Start")
    project.write({"draft.py": "print(unfinished)\n"})
    agent = project.client(session="mover")
    agent.call("replace", path="other.py", old="1", new="2")
    project.git("mv", "util.py", "utils.py")
    items = agent.call("lsp")["diagnostics"]["items"]
    assert [(item["path"], item["line"], item["new"]) for item in items] == [("main.py", 1, True)]
