"""Every tool, in the order in which they are listed."""

from typing import Any

from .lookup import each_tool
from .schema import schema_of

TOOLS = tuple(each_tool())


def declarations() -> list[dict[str, Any]]:
    """As `pillion/tools` lists them."""
    return [
        {
            "name": tool.name,
            "method": tool.method,
            "group": tool.group,
            "description": tool.description,
            "schema": schema_of(tool.params),
            "readOnly": tool.is_read_only,
            "readOnlyActions": tool.read_only_actions,
            "forModels": tool.for_models,
        }
        for tool in TOOLS
    ]
