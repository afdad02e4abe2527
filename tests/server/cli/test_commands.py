"""The installed command."""

import argparse
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
from contextlib import suppress
from typing import get_args

import pytest

from pillion.handlers.tools.table import TOOLS
from pillion.handlers.tools.tool import DECLARED
from pillion.server.cli.main import COMMANDS
from pillion.server.cli.tool_command import present
from support.client import PILLION


@pytest.mark.parametrize("command", sorted({tool.command for tool in TOOLS} | set(COMMANDS)))
def test_every_command_has_help_with_an_example(folder, command):
    done = folder.run(command, "--help")
    assert (done.returncode, f"pillion {command}" in done.stdout.partition("example:")[2]) == (0, True)


def test_the_help_lists_each_command_once_and_the_everyday_ones_first(folder):
    done = folder.run("--help")
    listed = []
    for row in re.findall(r"(?m)^  (\S.*)", done.stdout):
        listed += row.partition("  ")[0].replace(",", " ").split()
    assert (done.returncode, sorted(listed)) == (0, sorted({tool.command for tool in TOOLS} | set(COMMANDS)))
    assert {"explore", "grep", "find", "read", "edit", "move", "undo"} <= set(listed[:12])
    bare = folder.run()
    assert (bare.returncode, bare.stdout, bare.stderr) == (2, "", done.stdout)


def test_every_tool_is_a_method_with_a_schema(agent):
    listed = {tool["name"]: tool for tool in agent.call("tools")["tools"]}
    assert listed["multi_grep"]["method"] == "pillion/multiGrep"
    assert listed["write"]["schema"]["required"] == ["path", "content"]
    assert listed["move"]["schema"]["required"] == ["target"]
    assert listed["edit"]["schema"]["properties"]["dryRun"]["type"] == "boolean"
    assert not listed["apply"]["forModels"]
    for tool in listed.values():
        assert "'bogus'" in agent.start(tool["method"], {"bogus": 1}).exception(60).message


def test_exit_codes_and_json(folder):
    folder.write({"f.txt": "é\n"})
    read = folder.run("read", "f.txt", "--json")
    assert (read.returncode, json.loads(read.stdout)["lineCount"]) == (0, 1)
    missing = folder.run("read", "nope")
    assert (missing.returncode, missing.stdout, "not_found" in missing.stderr) == (1, "", True)
    assert json.loads(folder.run("read", "nope", "--json").stdout)["error"]["data"]["reason"] == "not_found"
    for usage in ([], ["nope"], ["read"], ["read", "f.txt", "--limit", "0"], ["read", "f.txt", "--lim", "1"]):
        assert folder.run(*usage).returncode == 2


def test_words_that_look_like_flags_stay_text(folder):
    assert folder.run("write", "--", "--json", "-x $(id)").returncode == 0
    assert folder.tree() == {"--json": b"-x $(id)"}


def test_the_session_comes_from_the_flag_or_the_environment_and_cli_needs_an_id_to_undo(folder):
    folder.write({"f.txt": "a\nb\n"})
    patch = folder.run("read", "f.txt", "--session", "one").stdout.split("\n")[0] + "\nCUT 1"
    folder.env = folder.env | {"PILLION_SESSION": "one"}
    assert "unseen" in folder.run("edit", "--session", "two", input=patch).stderr
    commit = json.loads(folder.run("edit", "--json", input=patch).stdout)["commit"]
    del folder.env["PILLION_SESSION"]
    assert "ambiguous" in folder.run("undo").stderr
    assert folder.run("undo", str(commit)).returncode == 0
    assert folder.text("f.txt") == "a\nb\n"


@pytest.mark.parametrize(
    ("bom", "ending", "codec"), [("", "\n", "utf-8"), ("\ufeff", "\r\n", "utf-8"), ("\ufeff", "\r\n", "utf-16-le")]
)
def test_apply_commits_patch_files_however_they_were_saved(project, bom, ending, codec):
    project.write({"a.txt": "a\n", "b.txt": "b\n"})
    agent = project.client()
    patches = {f"{name}.patch": agent.patch(f"{name}.txt", "SWAP 1:", "+é") for name in "ab"}
    project.write({name: (bom + patch.replace("\n", ending)).encode(codec) for name, patch in patches.items()})
    dry = project.run("apply", "--dry-run", *patches)
    project.git("apply", "--check", input=dry.stdout.encode())
    assert project.text("a.txt") == "a\n"
    assert project.run("apply", "a.patch", "-", input=project.bytes("b.patch")).returncode == 0
    assert (project.text("a.txt"), project.text("b.txt"), len(agent.call("history")["commits"])) == ("é\n", "é\n", 1)
    assert "stale" in project.run("apply", *patches).stderr


def test_apply_names_the_patch_file_that_is_wrong_and_changes_nothing(folder, agent):
    folder.write({"a.txt": "a\nb\n"})
    latin = agent.patch("a.txt", "SWAP 2:", "+é").encode("latin-1")
    folder.write({"good": agent.patch("a.txt", "CUT 1"), "headless": "CUT 2", "latin": latin})
    for name, cause in (("headless", "no tag"), ("absent", "No such file"), ("latin", "not UTF-8")):
        done = folder.run("apply", "good", name)
        assert (done.returncode, name in done.stderr, cause in done.stderr) == (1, True, True), done.stderr
    assert folder.text("a.txt") == "a\nb\n"


def test_batch_answers_every_line_and_goes_on_after_a_failure(folder):
    lines = [
        '{"method": "pillion/write", "params": {"path": "f", "content": "a\u2028b"}}',
        "",
        "{broken",
        '{"method": "shutdown"}',
        "[1]",
        '{"method": "pillion/read", "params": {"path": "nope"}}',
        '{"id": 7, "method": "read", "params": {"path": "f"}}',
    ]
    done = folder.run("batch", input="\ufeff" + "\r\n".join(lines))
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply.get("error", {}).get("code") for reply in replies] == [None, -32700, -32601, -32600, -32803, None]
    assert ("Line 3" in replies[1]["error"]["message"], replies[-1]["id"], done.returncode) == (True, 7, 1)
    assert replies[-1]["result"]["text"].endswith("1:a\u2028b")


def on_a_terminal(folder, *words):
    """What the command shows on standard error when that is a terminal."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with subprocess.Popen(
        [PILLION, *words], cwd=folder.root, env=folder.env, stdout=subprocess.DEVNULL, stderr=terminal
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_apply_and_batch_show_progress_only_on_a_terminal(folder, agent):
    folder.write(dict.fromkeys("abc", "x\n"))
    folder.write({"patch": "\n".join(agent.patch(name, "CUT 1") for name in "abc")})
    folder.write({"jobs": '{"method": "pillion/tools"}\n' * 4})
    assert "/3" in on_a_terminal(folder, "apply", "patch")
    assert "/4" in on_a_terminal(folder, "batch", "jobs")
    assert folder.run("batch", "jobs").stderr == ""


def test_write_takes_a_dash_for_standard_input_and_never_empties_a_file_by_accident(folder):
    folder.run("write", "f", "-", input="text\n")
    assert (folder.run("write", "f").returncode, folder.text("f")) == (2, "text\n")


def test_new_files_and_folders_take_the_clients_umask(folder):
    subprocess.run([PILLION, "write", "new/secret", "x"], cwd=folder.root, env=folder.env, umask=0o067, check=True)
    assert [(folder.root / path).stat().st_mode & 0o777 for path in ("new", "new/secret")] == [0o710, 0o600]


def test_batch_takes_any_line_end_and_names_a_line_that_is_not_utf_8(folder):
    replies = folder.run("batch", input=b'{"method": "tools"}\r"caf\xe9"\r{"method": "tools"}').stdout.splitlines()
    assert ["Line 2 is not UTF-8" in reply for reply in replies] == [False, True, False]


def test_words_stand_for_the_params_that_no_flag_gives(folder):
    assert folder.run("write", "--path", "a.txt", "one two\n").returncode == 0
    assert folder.run("replace", "a.txt", "--old", "one", "--new", "1").returncode == 0
    assert folder.run("replace", "--old", "two", "", "a.txt").returncode == 0
    refused = folder.run("replace", "1", "2", "a.txt", "--old", "1")
    assert (refused.returncode, "OLD is given twice" in refused.stderr, folder.text("a.txt")) == (2, True, "1 \n")
    assert folder.run("grep", "--pattern", "1", "a.txt").stdout.endswith("1:1 \n")


def test_the_words_after_an_action_stand_for_its_own_params(folder):
    for words in (
        ["add", "first"],
        ["add", "--", "--second"],
        ["update", "1", "7"],
        ["set_status", "--id", "1", "done"],
    ):
        assert folder.run("todo", *words).returncode == 0
    todos = json.loads(folder.run("todo", "--json").stdout)["todos"]
    assert [(each["text"], each["status"]) for each in todos] == [("7", "done"), ("--second", "pending")]
    for words, cause in (
        (["add", "two", "words"], "too many words for `add TEXT`"),
        (["remove", "first"], "invalid int value"),
        (["set_status", "1", "over"], "invalid choice"),
        (["remove", "1", "--id", "2"], "as a flag gives ID"),
        (["remove"], "`id` is required for remove"),
        (["list", "--text", "first"], "`text` is not for the action list, but for add, update"),
    ):
        refused = folder.run("todo", *words)
        assert (refused.returncode, cause in refused.stderr) == (2, True), refused.stderr
    assert "Removed" in folder.run("todo", "remove", "1").stdout


def test_a_mistyped_command_gets_the_nearest_one(folder):
    refused = folder.run("gerp", "x")
    assert (refused.returncode, "`grep`" in refused.stderr, "replace" in refused.stderr) == (2, True, False)


@pytest.mark.parametrize("tool", [tool for tool in TOOLS if tool.takes], ids=lambda tool: tool.name)
def test_a_table_of_actions_names_every_action_and_only_real_params(tool):
    fields = DECLARED[tool.params]
    assert set(tool.takes) == set(get_args(fields["action"].type)) >= set(tool.read_only_actions)
    assert {each.name for action in tool.takes for each in tool.taken_by(action)} <= fields.keys()


def test_a_flag_that_takes_one_value_is_not_given_two(folder):
    folder.write({"a.txt": "old\n", "b.txt": "old\n"})
    refused = folder.run("replace", "old", "new", "--all", "--constraints", "a.txt", "--constraints", "*.txt")
    assert (refused.returncode, "--constraints is given twice" in refused.stderr) == (2, True)
    assert folder.text("b.txt") == "old\n"


def test_flags_take_lists_and_objects(folder):
    def result(*words):
        return json.loads(folder.run(*words, "--json", "--session", folder.root.name).stdout)

    check = {"type": "file_exists", "path": "a.txt"}
    assert result("todo", "add", "Make it", "--check", json.dumps(check))["todo"]["check"] == check
    spec = result("spec-gate", "start", "Make it", "--test-strategy", "unit", "--test-strategy", "by hand")["spec"]
    assert spec["testStrategy"] == ["unit", "by hand"]
    assert result("restore", "[]")["restored"] == 0
    assert "is not valid JSON" in folder.run("spec-gate", "start", "x", "--acceptance-criteria", "It works").stderr
    assert "[string or {text, check}, ...]" in " ".join(folder.run("spec-gate", "--help").stdout.split())


def test_greps_words_are_constraints_or_the_names_that_a_shell_expanded(folder):
    folder.write(dict.fromkeys(["src/a.py", "src/b.py", "src/c.py", "my notes.txt"], "needle\n"))
    assert folder.run("grep", "needle", "!a.py !b.py", "src/", "--output=files").stdout == "src/c.py\n"
    assert folder.run("grep", "needle", "my notes.txt", "--output=files").stdout == "my notes.txt\n"
    # A blank row would be an entry of the quickfix list.
    assert folder.run("grep", "absent", "--vimgrep").stdout == ""


def test_a_dry_run_says_what_it_skipped_beside_the_diff(folder):
    folder.write({"binary.js": b"token\0x\n", "text.js": "token\n"})
    dry = folder.run("replace", "token", "other", "--all", "--constraints", "*.js", "--dry-run")
    assert ("+other" in dry.stdout, "binary.js" in dry.stdout, "binary.js" in dry.stderr) == (True, False, True)


def test_a_dry_rename_lists_its_leftovers_beside_the_diff(capsys):
    result = {"text": "", "diff": "+new\n", "warnings": [], "leftovers": [{"path": "notes.md", "line": 3}]}
    lsp = next(tool for tool in TOOLS if tool.name == "lsp")
    assert present(lsp, argparse.Namespace(json=False, dry_run=True), {"result": result}) == 0
    printed = capsys.readouterr()
    assert (printed.out, "notes.md:3" in printed.err.splitlines()) == ("+new\n", True)


def test_grep_takes_the_short_flags_of_ripgrep(folder):
    folder.write({"a.txt": "first\nTotal\nsubTotal\n"})
    for short, long in [
        ("-iwc", "--case insensitive --word --output count"),
        ("-iC1", "--case insensitive --context 1"),
    ]:
        assert folder.run("grep", "TOTAL", short).stdout == folder.run("grep", "TOTAL", *long.split()).stdout
    assert "3:subTotal" in folder.run("multi-grep", "-i", "TOTAL").stdout
    assert folder.run("grep", "-l", "Total").stdout.split() == ["a.txt"]
