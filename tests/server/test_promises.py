"""What a release has promised: its interface, and that its stored state opens."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from pillion.workspace.state.migrations import FORMAT
from pin_interface import broken, promises, read_pinned

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1"
RECEIPT = {"id": 1, "name": "test", "passed": True, "exitCode": 0}


def test_no_method_param_command_or_flag_is_removed_or_changed():
    assert broken(read_pinned(), promises()) == []
    assert sorted(promises() - read_pinned()) == [], "run `make pin`"


@pytest.mark.parametrize(
    ("removed", "added", "breaks"),
    [
        ("pillion/grep word takes boolean", None, True),
        ('pillion/grep mode takes "fuzzy"', None, True),
        ("pillion/grep limit defaults to 50", "pillion/grep limit defaults to 60", True),
        ("pillion grep --vimgrep switches vimgrep", None, True),
        ("pillion replace argument-1 sets old", "pillion replace argument-1 sets path", True),
        ("pillion/read result has tag", None, True),
        (None, "pillion/grep colour is required", True),
        (None, "pillion/parallelWorkPlan items[].owner is required", True),
        (None, "pillion/read offset 2 or more is required", True),
        ("pillion/grep pattern is required", None, False),
        (None, "pillion/new path is required", False),
        (None, 'pillion/grep mode takes "glob"', False),
    ],
)
def test_the_comparison_tells_a_break_from_an_addition(removed, added, breaks):
    pinned = read_pinned()
    assert removed is None or removed in pinned
    assert bool(broken(pinned, pinned - {removed} | ({added} - {None}))) == breaks


def new_state(project):
    project.run("status")
    project.stop()
    (state,) = project.home.glob("state/*/state.sqlite3")
    return state


def columns_of(state):
    query = "SELECT m.name, c.name, c.type FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table'"
    with closing(sqlite3.connect(state)) as database:
        return set(database.execute(query))


def install_state(project, state, version):
    """The stored workspace, in the place of the project's."""
    for file in state.parent.glob("state.sqlite3*"):
        file.unlink()
    with closing(sqlite3.connect(state)) as database:
        database.executescript(f"{(FORMAT_1 / 'state.sql').read_text()}PRAGMA user_version = {version};")
    shutil.copytree(FORMAT_1 / "workspace", project.root, dirs_exist_ok=True)
    shutil.copytree(FORMAT_1 / "evolver", project.home / "evolver", dirs_exist_ok=True)


def test_state_of_format_1_opens_whole(project):
    columns = columns_of(state := new_state(project))
    install_state(project, state, 1)
    agent = project.client(session="kept")
    assert [each["tool"] for each in agent.call("history")["commits"]] == ["edit", "write"]
    assert agent.call("specGate", action="list")["spec"]["objective"] == "Count to two"
    assert agent.call("check")["checks"] == [
        {"name": "test", "command": ["true"], "trusted": True, "receipt": RECEIPT},
    ]
    verdict = agent.call("structuralGate")
    assert (verdict["verdict"], verdict["receipts"], verdict["changed"]) == ("failed", [RECEIPT], ["a.txt"])
    assert [each["what"] for each in verdict["unmet"]] == [
        "todo 1 is pending: Count to three",
        "old (open): 1 planned, and not integrated",
    ]
    assert [each["text"] for each in agent.call("ledger")["entries"]] == ["Count to two", "Use words"]
    assert agent.call("memory")["text"] == "1. Numbers are words here"
    assert agent.call("sourceRegistry")["sources"][0]["url"] == "https://a.example/numbers"
    assert agent.call("todo", action="add", text="Its id was never a removed todo's")["todo"]["id"] == 3
    assert agent.call("mode")["mode"] == "design"
    assert agent.call("quests")["xp"] == 20
    assert [each["outcome"] for each in agent.call("evolver", action="tail")["sessions"]] == ["partial"]
    (job,) = agent.call("jobs")["jobs"]
    assert (job["state"], "no `pi`" in job["cause"]) == ("failed", True)
    # The session still knows what it has seen, and its commits can be undone.
    agent.call("edit", input="[a.txt#C3F9C8C283A2B1F2]\nCUT 2", dryRun=True)
    agent.call("undo")
    assert project.text("a.txt") == "one\n"
    # Tables are made only if they are absent, so a change to one needs a migration.
    assert columns_of(state) == columns


def test_a_commit_that_crashed_under_format_1_is_rolled_back(project):
    install_state(project, state := new_state(project), 1)
    with closing(sqlite3.connect(state)) as database, database:
        database.execute(
            """INSERT INTO commits VALUES (3, 'kept', 'edit', 0, NULL, NULL, ?, '["d"]', 40, 1)""", ["a" * 12]
        )
        database.executemany(
            "INSERT INTO changes VALUES (3, ?, ?, NULL, ?, NULL, NULL, 'utf-8', ?, 0, '[]', 1, ?, ?)",
            [
                (0, b"a.txt", "changed", 0o644, b"one\ntwo\n", b"new\n"),
                (1, b"run.sh", "removed", 0o755, b"true\n", None),
                (2, b"d/made", "created", None, None, b"made\n"),
                (3, b"d/late", "created", None, None, b"late\n"),
            ],
        )
    before = project.tree() | {"run.sh": b"true\n"}
    project.write({"a.txt": "new\n", "d/made": "made\n"})
    project.write({f".pillion-{'a' * 12}-0.tmp": "one\ntwo\n", f"d/.pillion-{'a' * 12}-3.tmp": "late\n"})
    assert [each["id"] for each in project.client().call("history")["commits"]] == [2, 1]
    assert (project.tree(), (project.root / "d").exists()) == (before, False)
    assert (project.root / "run.sh").stat().st_mode & 0o777 == 0o755


def test_a_newer_format_is_refused_and_left_intact(project):
    install_state(project, state := new_state(project), FORMAT + 1)
    before = state.read_bytes()
    for command in ("status", "trust"):
        done = project.run(command)
        assert (done.returncode, "Upgrade Pillion" in done.stderr) == (1, True)
        assert f"has format {FORMAT + 1}" in done.stderr
    assert [file.read_bytes() for file in state.parent.glob("state.sqlite3*")] == [before]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("pillion multi", "multi-grep"), ("pillion grep a --vim", "--vimgrep"), ("pillion grep --mode fu", "fuzzy")],
)
def test_bash_completes_commands_flags_and_choices(folder, typed, offered):
    script = folder.run("completion", "bash").stdout
    ask = f"COMP_WORDS=({typed}); COMP_CWORD={typed.count(' ')}; _shtab_pillion; echo ${{COMPREPLY[*]}}"
    assert subprocess.run(["bash"], input=f"{script}\n{ask}", capture_output=True, text=True).stdout == f"{offered}\n"
