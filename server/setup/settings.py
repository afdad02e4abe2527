"""Adding Pillion to the MCP servers in a client's settings file."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ...base.errors import Refusal
from ...hashline.document import Document, split_lines
from ...hashline.splice import splices_between
from .files import SetupError, content_of, replace_content

_Table = MutableMapping[str, Any]


class Format(NamedTuple):
    """How one kind of settings file is parsed and written."""

    name: str
    parse: Callable[[str], Any]
    # Takes the settings, and the text that they were parsed from.
    dump: Callable[[Any, str], str]


def _parse_json(text: str) -> object:
    return json.loads(text) if text.strip() else {}


def _dump_json(settings: object, before: str) -> str:
    found = re.search(r'^([ \t]+)"', before, re.MULTILINE)
    indent = found[1] if found else 2
    # JavaScript programs store lone surrogates, which only an escape can hold.
    return json.dumps(settings, indent=indent, ensure_ascii=False).encode(errors="backslashreplace").decode() + "\n"


def _dump_toml(settings: tomlkit.TOMLDocument, _before: str) -> str:
    return settings.as_string()


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


JSON = Format("JSON", _parse_json, _dump_json)
TOML = Format("TOML", tomlkit.parse, _dump_toml)


class ServerEntry(NamedTuple):
    """Pillion's entry among the MCP servers in a settings file."""

    path: Path
    format: Format
    # The key of the client's table of servers.
    table: str
    fields: Mapping[str, str | list[str]]

    @property
    def heading(self) -> str:
        return f"Add this to {self.path}:"

    def printed(self) -> str:
        return self._added_to("").rstrip("\n")

    def install(self) -> bool:
        """Whether anything had to change."""
        return rewrite(self.path, self.format, self._added_to)

    def _added_to(self, text: str) -> str:
        settings = as_table(self.format.parse(text), self.path, "its top level")
        servers = as_table(settings.get(self.table, {}), self.path, f"`{self.table}`")
        if self.table not in settings:
            settings[self.table] = {"pillion": dict(self.fields)}
        elif "pillion" not in servers:
            # tomlkit would put the table between the next one and its comment, or where it captures dotted keys.
            appended = f"{text}\n{self.printed()}\n"
            if self.format is TOML and _is_toml(appended):
                return appended
            servers["pillion"] = dict(self.fields)
        elif not self._update(as_table(servers["pillion"], self.path, f"`{self.table}.pillion`")):
            return text
        changed = self.format.dump(settings, text)
        if not self._means(changed, settings):
            raise SetupError(f"{self.path} was left alone: its layout has no place where the entry would fit.")
        return changed

    def _means(self, text: str, settings: _Table) -> bool:
        # tomlkit's `!=` is not the opposite of its `==`.
        return self.format.parse(text) == settings

    def _update(self, entry: _Table) -> bool:
        """Whether anything changed. What the person added stays: other fields, further arguments and variables."""
        if "url" in entry:
            raise SetupError(f"{self.path} has another server named pillion, and was left alone.")
        command = str(entry.get("command", "pillion"))
        if command != self.fields["command"] and Path(command).name != "pillion":
            raise SetupError(f"{self.path} was left alone: its pillion entry starts {command!r}. Remove that first.")
        changed = False
        for name, value in self.fields.items():
            present: Any = entry.get(name)
            if present == value:
                continue
            if isinstance(value, list) and isinstance(entry.get(name), list) and (name != "args" or "mcp" in present):
                # In place, which keeps the comments between the items.
                missing = [each for each in value if each not in present]
                present.extend(missing)
                changed |= bool(missing)
            else:
                entry[name], changed = value, True
        return changed


def as_table(value: object, path: Path, name: str) -> _Table:
    if not isinstance(value, MutableMapping):
        raise SetupError(f"{path} was left alone: {name} is not a table of names and values.")
    return cast(_Table, value)


def rewrite(path: Path, format: Format, changed: Callable[[str], str]) -> bool:
    """Whether the text had to change."""
    try:
        before = Document(content_of(path) or b"")
        if before.has_undecodable_bytes:
            raise ValueError("it is not UTF-8")
        text = changed(before.normalised)
    except (ValueError, RecursionError, TOMLKitError, Refusal) as error:
        cause = error.message if isinstance(error, Refusal) else error
        raise SetupError(f"{path} is not valid {format.name}, and was left alone: {cause}.") from None
    if text == before.normalised:
        return False
    # Splicing keeps the BOM and each other line's ending.
    replace_content(path, before.spliced(splices_between(before.lines, split_lines(text))).data)
    return True
