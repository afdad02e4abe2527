"""Every tool, in the order in which they are listed."""

from .lookup import each_tool

TOOLS = tuple(each_tool())
