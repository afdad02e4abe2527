"""The text of `pillion --help`: the commands in sections, the everyday ones first."""

import shutil
import textwrap
from collections.abc import Mapping
from typing import NamedTuple

from ...handlers.tools.table import TOOLS

_HEAD = """\
usage: pillion COMMAND [ARGUMENT ...]

Search, read and edit a workspace safely, for coding agents and editors."""
_FOOT = """\
To rename a symbol in all files: `pillion lsp rename OLD NEW`.
`pillion COMMAND --help` has a command's flags and an example.
`pillion --version` prints the version."""
_NAME_WIDTH = 14
_MIN_WIDTH = 40


class HelpSection(NamedTuple):
    """A heading of the help. It lists its `commands` in order, then the other tools of its `groups`."""

    title: str
    commands: str = ""
    groups: str = ""
    # Only the everyday commands are described, so that they do not scroll off the screen.
    has_summaries: bool = False


_SECTIONS = (
    HelpSection("Find and read code", "explore grep multi-grep find outline read lsp", has_summaries=True),
    HelpSection("Change code", "edit replace write move undo", "core history", has_summaries=True),
    HelpSection("Set up and look after Pillion", "setup trust doctor status sessions stop", has_summaries=True),
    HelpSection("Upkeep", "completion gc rescan"),
    HelpSection("Scripts", "apply batch"),
    HelpSection("Checks, gates and modes", "check structural-gate", "gates"),
    HelpSection("Todos and memory", groups="memory"),
    HelpSection("Parallel work and child agents", groups="lanes delegation git"),
    HelpSection("Learning", "quests evolver dogfood", "learning"),
    HelpSection("For the programs that connect to Pillion", "mcp serve hook", "client"),
)


def overview(summaries: Mapping[str, str]) -> str:
    """The whole help, given each command's summary."""
    width = max(shutil.get_terminal_size().columns - 2, _MIN_WIDTH)
    placed = {name for section in _SECTIONS for name in section.commands.split()}
    parts = [_HEAD]
    for section in _SECTIONS:
        grouped = [tool.command for tool in TOOLS if tool.group in section.groups.split()]
        names = section.commands.split() + [name for name in grouped if name not in placed]
        if section.has_summaries:
            rows = [_wrapped(f"  {name}".ljust(_NAME_WIDTH), summaries[name], width) for name in names]
        else:
            rows = [_wrapped("  ", ", ".join(names), width)]
        parts.append("\n".join([f"{section.title}:", *rows]))
    return "\n\n".join([*parts, _FOOT])


def _wrapped(start: str, text: str, width: int) -> str:
    return textwrap.fill(text, width, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False)
