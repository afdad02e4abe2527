"""`pillion completion`."""

import argparse

import shtab

from ..main import whole_parser

_EXISTING_FILES = ("path", "constraints", "files", "patches", "file", "folder")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="The shell to write it for.")


def run(arguments: argparse.Namespace) -> int:
    parser, commands = whole_parser()
    for name, command in commands.items():
        for action in command._actions:  # pyright: ignore[reportPrivateUsage]
            if action.dest.removeprefix("positional_") in _EXISTING_FILES or (
                name in ("lsp", "move") and action.dest == "words"
            ):
                vars(action)["complete"] = shtab.FILE
    print(shtab.complete(parser, arguments.shell))
    return 0
