"""The simple commands in a shell script, each as its words. This runs in a worker."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..languages.masks import masked
from ..languages.tables.bash import BASH
from .tree_sitter import tree_of

if TYPE_CHECKING:
    from tree_sitter import Node

# The program, as it were, of the file that a command reads or writes by `<` or `>`.
REDIRECTION = "<>"
_BETWEEN_COMMANDS = re.compile(r"[;&|()`\n]")
_QUOTES = re.compile(r"""['"]""")
_REDIRECTION = re.compile(r"\d*[<>]+&?[ \t]*([^\s;&|()<>]*)")
_BEFORE_PROGRAM = re.compile(r"(?:\s*(?:(?:if|then|elif|else|while|until|do|coproc|!|\{)\s|\w+=\S*))*")
_SUBSHELLS = "subshell", "command_substitution", "process_substitution"


class Command(NamedTuple):
    """A command's words without their quotes, and the folder that the `cd` commands before it lead to."""

    words: list[str]
    folder: str


class _Shell:
    """The folder of one shell or subshell, as the script spells it."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def run(self, words: list[str]) -> Command:
        command = Command(words, self.folder)
        if words[:1] == ["popd"] or words == ["cd", "-"]:
            self.folder = os.curdir
        elif words[:1] in (["cd"], ["pushd"]):
            self.folder = path_from(self.folder, next((each for each in words[1:] if each[:1] != "-"), "~"))
        return command


def path_from(folder: str, word: str) -> str:
    """A word that opens with something that the shell expands is taken for an absolute path."""
    return word if folder == os.curdir or word.startswith(("~", "$", "`")) else os.path.join(folder, word)


def commands_in(script: str, folder: str) -> Iterator[Command]:
    """In their order. Where the script does not parse, whatever might be a command is given too."""
    root = tree_of(BASH, masked(BASH, script.encode(errors="replace"))).root_node
    nodes = [(root, _Shell(folder))]
    while nodes:
        node, shell = nodes.pop()
        if node.type in _SUBSHELLS:
            shell = _Shell(shell.folder)
        nodes += ((child, shell) for child in reversed(node.named_children))
        if node.type == "command":
            yield shell.run(_words_of(*node.children_by_field_name("name"), *node.children_by_field_name("argument")))
        elif node.type == "file_redirect":
            yield shell.run([REDIRECTION, *_words_of(*node.children_by_field_name("destination"))])
    if root.has_error:
        yield from map(_Shell(folder).run, _guessed_commands(script))


def _words_of(*parts: Node) -> list[str]:
    words: list[str] = []
    for part in parts:
        text = (part.text or b"").decode(errors="replace")
        try:
            words.append(" ".join(shlex.split(text)))
        except ValueError:
            words.append(text)
    return words


def _guessed_commands(script: str) -> Iterator[list[str]]:
    """A shell runs some syntax that the grammar lacks, and after an error the tree may take any command for text."""
    yield [REDIRECTION, *_REDIRECTION.findall(_QUOTES.sub("", script))]
    joined = _REDIRECTION.sub(" ", script.replace("\\\n", ""))
    # A quote may lie within a word, or open the script that `sh -c` runs.
    for reading in (_QUOTES.sub("", joined), _QUOTES.sub(";", joined)):
        for piece in _BETWEEN_COMMANDS.split(reading.replace("\\", "")):
            yield _BEFORE_PROGRAM.sub("", piece, count=1).split()
