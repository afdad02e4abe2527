"""Loading declarations one module at a time, so that a command pays for no more than it needs."""

import importlib
from collections.abc import Iterator

from .tool import Tool

_MODULES = (
    "search",
    "explore",
    "outline",
    "files",
    "lsp",
    "workflow.checks",
    "workflow.gates",
    "workflow.modes",
    "workflow.memory",
    "workflow.lanes",
    "workflow.jobs",
    "workflow.git",
    "workflow.learning",
    "workflow.dogfood",
    "server",
)


def each_tool() -> Iterator[Tool]:
    for module in _MODULES:
        yield from importlib.import_module(f".{module}", __package__).TOOLS
