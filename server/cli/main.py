"""Choosing and running a command. It exits 0; 1 for a refusal or no match; 2 for wrong usage."""

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple, NoReturn

from ...base.system.processes.own_python import restart_in_utf8, undo_locale_coercion
from ..client.link import Unavailable
from ..version import VERSION
from .terminal import guard_streams


class Command(NamedTuple):
    """A command that is not simply a tool.

    Its module, named from `server`, has `add_arguments(parser)` and `run(arguments)`."""

    module: str
    description: str
    example: str

    def load(self) -> ModuleType:
        return importlib.import_module(f"..{self.module}", __package__)


COMMANDS = {
    "serve": Command(
        "cli.commands.serve",
        "Speak LSP on standard input and output, for an editor or an agent.",
        "pillion serve --stdio",
    ),
    "mcp": Command("cli.commands.mcp", "Speak MCP on standard input and output, for an agent.", "pillion mcp"),
    "setup": Command("setup.command", "Connect an agent or an editor to Pillion.", "pillion setup claude-code"),
    "hook": Command(
        "hooks.command",
        "Answer one of an agent's hooks. `pillion setup` installs it.",
        "pillion hook claude-code < event.json",
    ),
    "apply": Command(
        "cli.commands.apply",
        "Commit patches or unified diffs as one transaction, checking tags but not seen lines.",
        "pillion apply --dry-run rename.patch cleanup.patch",
    ),
    "batch": Command(
        "cli.commands.batch",
        'Run one request per line of JSON, {"method", "params"}, and print one reply per line.',
        """echo '{"method": "pillion/read", "params": {"path": "README.md"}}' | pillion batch""",
    ),
    "trust": Command(
        "cli.commands.trust",
        "Show the commands and programs that this workspace supplies, and ask whether they may run.",
        "pillion trust",
    ),
    "doctor": Command(
        "cli.commands.doctor",
        "Check the installation. For the daemon, clients, checks and language servers, each failure names its remedy.",
        "pillion doctor",
    ),
    "completion": Command(
        "cli.commands.completion",
        "Print the script with which a shell completes these commands.",
        "pillion completion bash > ~/.local/share/bash-completion/completions/pillion",
    ),
    "gc": Command(
        "cli.commands.gc",
        "List the history and other state of workspaces that are gone, and ask whether to remove it.",
        "pillion gc --dry-run",
    ),
    "stop": Command("cli.commands.stop", "Stop this workspace's daemon.", "pillion stop"),
}


def main() -> NoReturn:
    exit_with(run_words)


def exit_with(run: Callable[[list[str]], int]) -> NoReturn:
    undo_locale_coercion()
    restart_in_utf8()
    guard_streams()
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except Unavailable as error:
        print(f"pillion: {error}", file=sys.stderr)
        code = 1
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 141
    except OSError as error:
        print(f"pillion: {error}", file=sys.stderr)
        code = 1
    sys.stderr.flush()
    # The interpreter's own shutdown takes milliseconds, and would wait for a relay's blocked thread.
    os._exit(code)  # pyright: ignore[reportPrivateUsage]


def run_words(words: list[str]) -> int:
    name, rest = words[0] if words else "", words[1:]
    if command := COMMANDS.get(name):
        module = command.load()
        parser = parser_for(f"pillion {name}", command.description, command.example)
        module.add_arguments(parser)
        return module.run(parser.parse_intermixed_args(rest))

    # One call leaves nothing worth collecting.
    gc.disable()
    from ...handlers.tools.lookup import each_tool
    from . import tool_command

    for tool in each_tool():
        if name == tool.command:
            return tool_command.run(tool, parser_for(f"pillion {name}", tool.description, tool.example), rest)
    return _run_without_command(words)


def _run_without_command(words: list[str]) -> int:
    """Answer a request for the help or the version, or a mistake."""
    from difflib import get_close_matches

    from ...handlers.tools.table import TOOLS
    from .overview import overview

    is_asked = bool(words) and words[0] in ("-h", "--help", "help")
    commands = {tool.command: tool for tool in TOOLS} | COMMANDS
    if words and not is_asked:
        if words[0].startswith("-"):
            whole_parser()[0].parse_args(words)
        advice = "".join(f" Did you mean `{name}`?" for name in get_close_matches(words[0], commands, 1))
        print(f"pillion: There is no command {words[0]!r}.{advice} `pillion --help` lists them.", file=sys.stderr)
        return 2
    text = overview({name: _summary(each.description) for name, each in commands.items()})
    print(text, file=sys.stdout if is_asked else sys.stderr)
    return 0 if is_asked else 2


def _summary(description: str) -> str:
    return description.partition(". ")[0].removesuffix(".")


def whole_parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """With that of each command. It imports them all, so a command is never run through it."""
    from ...handlers.tools.table import TOOLS
    from . import tool_command

    description = "One indexed, tag-validated view of a workspace, for coding agents and editors."
    parser = parser_for("pillion", description, "pillion grep --help")
    parser.add_argument("--version", action="version", version=f"pillion {VERSION}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    tools = {tool.command: tool for tool in TOOLS}
    commands: dict[str, argparse.ArgumentParser] = {}
    for name, each in (tools | COMMANDS).items():
        commands[name] = subparsers.add_parser(name, help=_summary(each.description))
        if isinstance(each, Command):
            each.load().add_arguments(commands[name])
        else:
            tool_command.add_arguments(each, commands[name])
    return parser, commands


def parser_for(program: str, description: str, example: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=program,
        description=description,
        epilog=f"example:\n  {example}".replace("%", "%%"),
        formatter_class=_ExampleFormatter,
        allow_abbrev=False,
    )
    # From Python 3.14 on it would paint its help, and a terminal would be shown the codes.
    vars(parser)["color"] = False
    return parser


class _ExampleFormatter(argparse.HelpFormatter):
    """argparse's help formatter, with the example left unwrapped."""

    def __init__(self, prog: str) -> None:
        # Left to find the width, argparse imports shutil for every command.
        super().__init__(prog, width=((os.isatty(1) and os.get_terminal_size(1).columns) or 80) - 2)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return text if text.startswith("example:") else super()._fill_text(text, width, indent)
