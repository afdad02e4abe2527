"""What git brings from other people is not the session's work, and what the session committed is."""

import copy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support.gated import checks
from support.servers import switch_on

LINES = "".join(f"line_{number} = {number}\n" for number in range(9))
PULLS = {
    "merge": [("pull", "--no-rebase", "--no-edit")],
    "rebase": [("pull", "--rebase")],
    "fetch and merge": [("fetch",), ("merge", "--no-edit", "origin/main")],
    "fetch and rebase": [("fetch",), ("rebase", "origin/main")],
}


def commit(project, files):
    project.write(files)
    project.commit()


def swap(project, old, new, path="shared.py"):
    return {path: project.text(path).replace(old, new)}


@pytest.fixture
def colleague(gated, tmp_path):
    """The repository that `gated` pulls from. Its commits bear the same name and time as the session's."""
    commit(gated, {"shared.py": LINES, "pyproject.toml": ""})
    colleague = copy.copy(gated)
    colleague.root = tmp_path / "theirs"
    gated.git("clone", "--quiet", ".", colleague.root)
    gated.git("remote", "add", "origin", colleague.root)
    gated.git("fetch", "--quiet")
    gated.git("branch", "--set-upstream-to", "origin/main")
    yield colleague
    gated.git("checkout", "--quiet", "--force", "main")
    gated.git("remote", "remove", "origin")


def sides(agent):
    verdict = agent.call("structuralGate")
    return sorted(verdict["changed"]), sorted(each["path"] for each in verdict["changedByOthers"])


@pytest.mark.parametrize("way", PULLS)
def test_what_is_pulled_is_listed_and_what_was_committed_still_counts(gated, colleague, agent, way):
    agent.call("specGate", objective="Note it", scope=["notes.md"])
    commit(gated, {"notes.md": "two\n"})
    commit(colleague, {"theirs.txt": "x\n", **swap(colleague, "= 1", "= -1")})
    for words in PULLS[way]:
        gated.git(*words)
    assert (sides(agent), agent.call("structuralGate")["verdict"]) == (
        (["notes.md"], ["shared.py", "theirs.txt"]),
        "passed",
    )
    gated.write({"shared.py": LINES})
    assert sides(agent) == (["notes.md", "shared.py"], ["theirs.txt"])


def test_the_persons_earlier_work_stays_theirs_through_a_rebase(gated, colleague, name):
    commit(gated, swap(gated, "= 4", "= -4"))
    gated.write(swap(gated, "= 7", "= -7"))
    agent = gated.client(session=name)
    agent.call("specGate", objective="Catch up")
    commit(colleague, swap(colleague, "= 1", "= -1"))
    gated.git("pull", "--rebase", "--autostash")
    assert sides(agent) == ([], ["shared.py"])


def test_own_work_that_comes_back_squashed_still_counts(gated, colleague, agent):
    commit(gated, {"notes.md": "two\n"})
    commit(colleague, {"notes.md": "two\n", "theirs.txt": "x\n"})
    gated.git("fetch")
    gated.git("reset", "--hard", "origin/main")
    assert sides(agent) == (["notes.md"], ["theirs.txt"])


def test_own_work_from_another_worktree_still_counts(gated, colleague, agent, tmp_path):
    side = copy.copy(gated)
    side.root = tmp_path / "side"
    gated.git("worktree", "add", "--detach", side.root)
    commit(side, {"notes.md": "two\n"})
    gated.git("merge", side.git("rev-parse", "HEAD").strip())
    gated.git("worktree", "remove", side.root)
    gated.git("push", "origin", "main:pushed")
    assert sides(agent) == (["notes.md"], [])


def test_what_is_typed_in_a_conflict_is_the_sessions(gated, colleague, name):
    commit(gated, {"notes.md": "ours\n"})
    agent = gated.client(session=name)
    agent.call("specGate", objective="Catch up")
    commit(colleague, {"notes.md": "theirs\n", "theirs.txt": "x\n"})
    with suppress(subprocess.CalledProcessError):
        gated.git("pull", "--no-rebase")
    assert sides(agent) == (["notes.md"], ["theirs.txt"])
    commit(gated, {"notes.md": "both\n"})
    assert sides(agent) == (["notes.md"], ["theirs.txt"])


def test_a_checkout_brings_a_branch_and_going_back_brings_own_work(gated, colleague, agent):
    commit(gated, {"notes.md": "two\n"})
    commit(colleague, {"theirs.txt": "x\n"})
    gated.git("fetch")
    gated.git("checkout", "--detach", "origin/main")
    assert sides(agent) == ([], ["theirs.txt"])
    gated.git("checkout", "main")
    assert sides(agent) == (["notes.md"], [])


def test_line_ends_that_git_converts_make_no_difference(gated, colleague, name):
    commit(colleague, {".gitattributes": "*.py eol=crlf\n"})
    (gated.root / "shared.py").unlink()
    gated.git("pull", "--ff-only")
    gated.git("checkout", "shared.py")
    agent = gated.client(session=name)
    agent.call("specGate", objective="Catch up")
    commit(colleague, swap(colleague, "= 1", "= -1"))
    gated.git("pull", "--ff-only")
    assert (b"\r\n" in gated.bytes("shared.py"), sides(agent)) == (True, ([], ["shared.py"]))


@pytest.mark.parametrize("has_gates", [True, False])
def test_only_the_sessions_errors_are_new_in_a_file_that_both_changed(gated, colleague, name, has_gates):
    gated.configure(checks(test=["true"]) if has_gates else "")
    served = copy.copy(gated)
    switch_on(served, Path(sys.executable).parent)
    agent = served.client(session=name)
    agent.call("replace", path="shared.py", old="= 7", new="= mine")
    gated.commit()
    commit(colleague, {"theirs.py": "print(lost)\n", **swap(colleague, "= 1", "= theirs")})
    gated.git("pull", "--rebase")
    reply = agent.call("lsp")
    items = reply["diagnostics"]["items"]
    assert "theirs.py" in reply["text"]
    assert [(each["path"], each["line"]) for each in items if each["new"] is not False] == [("shared.py", 8)]
