"""What `lsp diagnostics` takes for a session's work where no gate has a baseline."""

import sys
from pathlib import Path

import pytest

from support.gated import checks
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
    reply = agent.call("lsp")
    items = reply["diagnostics"]["items"]
    assert [(item["path"], item["line"], item["new"]) for item in items] == [("main.py", 1, True)]
    assert "draft.py" in reply["text"]


def test_the_gate_names_what_the_shell_changed_before_the_first_request(project):
    switch_on(project, Path(sys.executable).parent)
    project.configure(checks(test=["true"]) + '[access]\ndeny = ["secret.py"]\n')
    project.write({"early.py": "print(unfinished)\n", "secret.py": ""})
    agent = project.client(session="late")
    agent.call("write", path="notes.md", content="one\n")
    (warning,) = agent.call("structuralGate")["warnings"]
    for text in warning, agent.call("lsp")["text"]:
        assert ("early.py" in text, "secret.py" in text) == (True, False)


@pytest.mark.parametrize(("is_committed", "edited"), [(False, "n.py"), (True, "n.py"), (False, "util.py")])
def test_the_shells_work_counts_from_the_first_request_on(project, is_committed, edited):
    switch_on(project, Path(sys.executable).parent)
    project.write({"pyproject.toml": "", "util.py": "size = 1\n", "main.py": "from util import size\n", "n.py": "1\n"})
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message", "Start")
    agent = project.client(session="shell")
    agent.call("grep", pattern="size")
    project.write({"util.py": "length = 1\n"})
    if is_committed:
        project.git("commit", "--quiet", "--all", "--message", "Rename")
    agent.call("replace", path=edited, old="1", new="2")
    items = agent.call("lsp")["diagnostics"]["items"]
    assert [(item["path"], item["line"], item["new"]) for item in items] == [("main.py", 1, True)]
