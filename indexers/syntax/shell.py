"""The simple commands in a shell script, each as its words. This runs in a worker."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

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


def commands_in(script: str) -> Iterator[list[str]]:
    """Without their quotes. Where the script does not parse, whatever might be a command is given too."""
    root = tree_of(BASH, masked(BASH, script.encode(errors="replace"))).root_node
    nodes = [root]
    while nodes:
        node = nodes.pop()
        nodes += node.named_children
        if node.type == "command":
            yield _words_of(*node.children_by_field_name("name"), *node.children_by_field_name("argument"))
        elif node.type == "file_redirect":
            yield [REDIRECTION, *_words_of(*node.children_by_field_name("destination"))]
    if root.has_error:
        yield from _guessed_commands(script)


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
