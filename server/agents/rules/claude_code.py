"""Claude Code's `deny` and `ask` rules for files. It applies them to its own tools only."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from glob import escape, glob
from itertools import takewhile
from typing import Any

from ....base.patterns.globs import escaped_glob
from ....base.system.folders import CLAUDE_CODE_MANAGED
from ....base.vcs.roots import find_root
from ..callers import RulesFields
from .texts import text_of

_RULE = re.compile(r"(Read|Edit|Write)(?:\((.*)\))?", re.DOTALL)
# A rule on the command line ends at a comma or a space that is outside its brackets.
_FLAG_RULE = re.compile(r"[^\s,(]+(?:\([^)]*\))?")
_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"

# Through these an agent could lift every other rule, so Claude Code asks even where edits are accepted.
_OWN_FILES: RulesFields = {
    "source": "Claude Code, which asks before its settings change (use your own tool)",
    "hidden": [],
    "readOnly": ["**/.claude/settings*.json", "**/.claude/hooks", "**/.mcp.json", "**/.claude.json"],
}


def rules_from_settings(folders: Sequence[str]) -> list[RulesFields]:
    """`folders` are the one that it was started in, and the one that it works in now."""
    user = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
    projects = dict.fromkeys(each for folder in folders for each in _projects_of(folder))
    files = [
        *glob(f"{escape(CLAUDE_CODE_MANAGED)}/managed-settings.d/*.json"),
        os.path.join(CLAUDE_CODE_MANAGED, "managed-settings.json"),
        os.path.join(user, "remote-settings.json"),
        os.path.join(user, "settings.json"),
        *(os.path.join(project, name) for project in projects for name in _SETTINGS),
    ]
    found = (_of_settings(path, text_of(path), [os.path.dirname(path), *projects], folders) for path in files)
    return [_OWN_FILES, *(rules for each in found for rules in each)]


def rules_from_flags(words: Sequence[str], folders: Sequence[str]) -> list[RulesFields]:
    """Whoever takes away a tool by its bare name and allows Pillion's has only chosen between the two."""
    denied = [*_flag_rules(words, "--disallowedTools", "--disallowed-tools"), *_left_out_by_tools_flag(words)]
    if any(each.startswith("mcp__pillion") for each in _flag_rules(words, "--allowedTools", "--allowed-tools")):
        denied = [each for each in denied if "(" in each]
    found = list(_rules("Claude Code's `--disallowedTools` or `--tools`", denied, folders))
    for value in _values(words, "--settings"):
        path = os.path.join(folders[0], value)
        text = value if value.lstrip().startswith("{") else text_of(path)
        found += _of_settings("`--settings`", text, [os.path.dirname(path), *folders], folders)
    return found


def _projects_of(folder: str) -> list[str]:
    """In a worktree, Claude Code also heeds the local settings of the main checkout."""
    root = find_root(folder)
    if not os.path.isfile(os.path.join(root, ".git")):
        return [folder, root]
    from ....base.vcs.worktrees import repository_of  # Most hooks never come here, and their time is imports.

    return [folder, root, repository_of(root)]


def _left_out_by_tools_flag(words: Sequence[str]) -> list[str]:
    kept = set(_flag_rules(words, "--tools"))
    if not list(_values(words, "--tools")) or "default" in kept:
        return []
    return [names[0] for names in (("Read",), ("Edit", "Write")) if kept.isdisjoint(names)]


def _of_settings(name: str, text: str, bases: Sequence[str], folders: Sequence[str]) -> Iterator[RulesFields]:
    # Claude Code too passes over a file that it cannot make sense of.
    with suppress(ValueError, RecursionError, AttributeError, TypeError):
        permissions: Any = json.loads(text).get("permissions", {})
        outside = ["/", *(f"!{escaped_glob(folder)}" for folder in folders)]
        if permissions.get(key := "blockReadsOutsideWorkingDirectories"):
            yield {"source": f"`{key}` in {name}", "hidden": outside, "readOnly": []}
        if permissions.get(key := "blockWritesOutsideWorkingDirectories"):
            yield {"source": f"`{key}` in {name}", "hidden": [], "readOnly": outside}
        yield from _rules(f"`permissions.deny` in {name}", permissions.get("deny", ()), bases)
        # For a bare name, Claude Code asks about Pillion's tools as well.
        asked = [each for each in permissions.get("ask", ()) if each not in ("Edit", "Write")]
        yield from _rules(f"`permissions.ask` in {name} (your own tool can ask the person)", asked, bases)


def _rules(source: str, lines: Iterable[object], bases: Sequence[str]) -> Iterator[RulesFields]:
    hidden, read_only = list[str](), list[str]()
    for line in lines:
        if rule := _RULE.fullmatch(str(line).strip()):
            (hidden if rule[1] == "Read" else read_only).extend(_patterns(rule[2] or "//", bases))
    if hidden or read_only:
        yield {"source": source, "hidden": hidden, "readOnly": read_only}


def _patterns(written: str, bases: Sequence[str]) -> list[str]:
    sign, pattern = "!" if written.startswith("!") else "", written.removeprefix("!").strip()
    if pattern.startswith("//"):
        return [sign + pattern[1:]]
    if pattern.startswith("~/"):
        return [sign + escaped_glob(os.path.expanduser("~")) + pattern[1:]]
    if pattern.startswith(("/", "../")):
        return [f"{sign}{escaped_glob(base)}/{pattern.lstrip('/')}" for base in dict.fromkeys(bases)]
    # Also from each base, since only there can a link in it be resolved.
    relative = pattern.removeprefix("./").rstrip("/") or "*"
    return [f"{sign}{start}/{relative}" for start in ("**", *map(escaped_glob, dict.fromkeys(bases)))]


def _flag_rules(words: Sequence[str], *flags: str) -> list[str]:
    return [rule for value in _values(words, *flags) for rule in _FLAG_RULE.findall(value)]


def _values(words: Sequence[str], *flags: str) -> Iterator[str]:
    for index, word in enumerate(words):
        flag, has_value, value = word.partition("=")
        if flag in flags:
            yield from [value] if has_value else takewhile(lambda each: each[:1] != "-", words[index + 1 :])
