"""What a command prints on a real terminal, and what it prints into a pipe."""

import os
import pty
import re
import subprocess
import tty
from contextlib import suppress

import pytest

from support.client import PILLION

TEXT = "before \x1b]0;title\x07 \x9b2J \u202eback\u2066 \x08\x7f after"
SHOWN = r"before \x1B]0;title\x07 \u009B2J \u202Eback\u2066 \x08\x7F after"
NAME, NAME_SHOWN = "a\x9b\u202eb.txt", r"a\u009B\u202Eb.txt"
OUR_COLOURS = re.compile(r"\x1b\[[\d;]+m")


def on_terminal(folder, *words, streams=("stdout", "stderr"), **variables):
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    outputs = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | dict.fromkeys(streams, theirs)
    environment = folder.env | {"TERM": "xterm", "NO_COLOR": ""} | variables
    with subprocess.Popen([PILLION, *words], cwd=folder.root, env=environment, stdin=subprocess.DEVNULL, **outputs):
        os.close(theirs)
        output = b""
        with suppress(OSError):  # Linux's way of saying that the other end has closed.
            while data := os.read(ours, 2**16):
                output += data
    os.close(ours)
    return output.decode()


def is_harmless(text):
    return all(character.isprintable() or character in "\n\t" for character in text)


@pytest.fixture
def hostile(folder):
    folder.write({NAME: f"{TEXT}\n"})
    return folder


@pytest.mark.parametrize(
    "words",
    [
        ("read", NAME),
        ("grep", "before", "--color", "never"),
        ("grep", "before", "--vimgrep"),
        ("replace", NAME, "--old", "after", "--new", "later", "--dry-run"),
    ],
)
def test_controls_are_spelled_out_on_a_terminal_and_exact_in_a_pipe(hostile, words):
    shown = on_terminal(hostile, *words)
    assert SHOWN in shown and is_harmless(shown)
    assert TEXT in hostile.run(*words).stdout


def test_a_change_and_its_history(hostile):
    shown = on_terminal(hostile, "replace", NAME, "--old", "after", "--new", "after all")
    commit = re.search(r"\[Commit (\d+)", shown)[1]
    for output in (shown, on_terminal(hostile, "history", "--id", commit)):
        assert SHOWN in output and is_harmless(output)


def test_our_own_colours_survive_and_a_files_do_not(hostile):
    hostile.write({"red.txt": "title \x1b[31mred\n"})
    shown = on_terminal(hostile, "grep", "title")
    assert "\\x1B]0;\x1b[1;31mtitle\x1b[0m\\x07" in shown and "\\x1B[31mred" in shown and NAME_SHOWN in shown
    found = on_terminal(hostile, "find", "b.txt")
    assert OUR_COLOURS.search(found) and NAME_SHOWN in OUR_COLOURS.sub("", found)
    assert is_harmless(OUR_COLOURS.sub("", shown + found))
    assert TEXT in OUR_COLOURS.sub("", hostile.run("grep", "title", "--color", "always").stdout)


@pytest.mark.parametrize("words", [("read", f"{NAME}.gone"), ("read", "x", f"--{NAME}"), ("apply", f"{NAME}.gone")])
def test_refusals_and_mistakes_on_standard_error(hostile, words):
    shown = on_terminal(hostile, *words, streams=["stderr"])
    assert NAME_SHOWN in shown and is_harmless(shown)
    assert NAME in hostile.run(*words).stderr


def test_a_carriage_return_cannot_hide_text_and_line_ends_are_left_alone(folder):
    folder.write({"dos.txt": "one\r\ntwo\r\n"})
    diff = on_terminal(folder, "replace", "dos.txt", "--old", "two", "--new", "2", "--dry-run", streams=["stdout"])
    assert diff.endswith("-two\r\n+2\r\n")
    assert "--seen\\x0Dhidden" in on_terminal(folder, "read", "x", "--seen\rhidden")


def test_a_progress_bar_still_moves_the_cursor(folder):
    folder.write({"requests": '{"method": "status"}\n' * 3})
    shown = on_terminal(folder, "batch", "requests", streams=["stderr"])
    assert "\r" in shown and "\\x" not in shown
