"""Codex's sandbox. Its MCP servers run outside that, and are told of it with each call."""

import json
import mmap
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ....base.patterns.globs import escaped_glob
from ..callers import RulesFields

_SOURCE = "Codex's sandbox"
# Among entries for one path, the last of these wins.
_PRECEDENCE = "read", "write"
_READ_ONLY: RulesFields = {"source": _SOURCE, "hidden": [], "readOnly": ["/"]}


def rules_of_sandbox(profile: Mapping[str, Any] | None, mode: object, folder: str) -> list[RulesFields]:
    """`mode` is the sandbox's short name, which is all that some versions give. What is not understood is read-only."""
    if profile is None:
        return [_READ_ONLY] if mode == "read-only" else []
    try:
        if profile["type"] in ("disabled", "external") or profile["file_system"]["type"] == "unrestricted":
            return []
        entries = [(_pattern(each["path"], folder), each["access"]) for each in profile["file_system"]["entries"]]
    except (KeyError, TypeError, AttributeError):
        return [_READ_ONLY]
    known = sorted(((pattern, access) for pattern, access in entries if pattern), key=lambda each: _rank(*each))
    hidden = ["/", *(f"!{pattern}" if access in _PRECEDENCE else pattern for pattern, access in known)]
    read_only = ["/", *(f"!{pattern}" if access == "write" else pattern for pattern, access in known)]
    hides_nothing = ("/", "read") in known or ("/", "write") in known
    hides_nothing &= all(access in _PRECEDENCE for _, access in known)
    return [{"source": _SOURCE, "hidden": [] if hides_nothing else hidden, "readOnly": read_only}]


def rules_of_transcript(path: str, folder: str) -> list[RulesFields]:
    """Hooks are not told of the sandbox, but Codex records it as each turn begins."""
    with suppress(OSError, ValueError, KeyError), open(path, "rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if (found := data.rfind(b'"type":"turn_context"')) < 0:
                return []
            data.seek(data.rfind(b"\n", 0, found) + 1)
            turn = json.loads(data.readline())["payload"]
        return rules_of_sandbox(turn.get("permission_profile"), turn.get("sandbox_policy", {}).get("type"), folder)
    return []


def _rank(pattern: str, access: str) -> tuple[bool, int, int]:
    """A deeper path overrules those above it, and a glob all paths."""
    return "*" in pattern, len(pattern), (*_PRECEDENCE, access).index(access)


def _pattern(place: Mapping[str, Any], folder: str) -> str | None:
    if place["type"] == "glob_pattern":
        return os.path.join(escaped_glob(folder), place["pattern"])
    if place["type"] == "path":
        return escaped_glob(place["path"])
    special = place["value"]
    paths = {
        "root": "/",
        "slash_tmp": "/tmp",
        "tmpdir": os.environ.get("TMPDIR"),
        "project_roots": os.path.normpath(os.path.join(folder, special.get("subpath") or "")),
    }
    return (path := paths.get(special["kind"])) and escaped_glob(path)
