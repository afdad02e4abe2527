"""OpenCode's permissions for its own `read` and `edit`. The last rule that matches decides."""

import os
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from ....base.patterns.globs import escaped_glob
from ..callers import RulesFields


def rules_of_permissions(ruleset: Sequence[Mapping[str, str]], tool: str, root: str) -> list[RulesFields]:
    """Where its own tool would ask, Pillion's `tool` is refused unless that asks too."""
    own = [rule["action"] for rule in ruleset if fnmatchcase(tool, rule["permission"]) and rule["pattern"] == "*"]
    passing = ("allow", "ask") if own[-1:] == ["ask"] else ("allow",)

    def patterns(permission: str) -> list[str]:
        rules = [rule for rule in ruleset if fnmatchcase(permission, rule["permission"])]
        if all(rule["action"] in passing for rule in rules):
            return []
        return [("!" if rule["action"] in passing else "") + _pattern(rule["pattern"], root) for rule in rules]

    source = "OpenCode's permissions (where they say to ask, your own tool can)"
    return [{"source": source, "hidden": patterns("read"), "readOnly": patterns("edit")}]


def _pattern(written: str, root: str) -> str:
    """Its `*` also spans folders, and its brackets are plain characters."""
    if written == "*":
        return "/"
    pattern = re.sub(r"(?<![^/])\*+", "**/*", re.sub(r"[\[\\]", r"\\\g<0>", os.path.expanduser(written)))
    return pattern if pattern.startswith(("/", "**/")) else os.path.join(escaped_glob(root), pattern)
