"""Pillion's entry among the MCP servers in a client's settings file."""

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
from .request import Installed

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

    what: str
    path: Path
    format: Format
    # The key of the client's table of servers, and ours in that.
    table: str
    name: str
    fields: Mapping[str, str | list[str]]
    # Fields that are added where they are missing. A value that the person has chosen stays.
    defaults: Mapping[str, object]

    @property
    def heading(self) -> str:
        return f"Add this to {self.path}:"

    def printed(self) -> str:
        return self._added_to("").rstrip("\n")

    def install(self) -> bool:
        """Whether anything had to change."""
        return rewrite(self.path, self.format, self._added_to)

    def remove(self) -> bool:
        """Whether there was anything to remove."""
        return rewrite(self.path, self.format, self._removed_from)

    def examine(self) -> Installed | None:
        entry = as_table(settings_in(self.path, self.format).get(self.table, {}), self.path, f"`{self.table}`").get(
            self.name
        )
        if entry is None or "command" not in as_table(entry, self.path, f"`{self.table}.{self.name}`"):
            return None
        return Installed(str(entry["command"]), is_current=all(name in entry for name in self.defaults))

    def _removed_from(self, text: str) -> str:
        settings = as_table(self.format.parse(text), self.path, "its top level")
        servers = as_table(settings.get(self.table, {}), self.path, f"`{self.table}`")
        if self.name not in servers:
            return text
        self._check_is_ours(as_table(servers[self.name], self.path, f"`{self.table}.{self.name}`"))
        del servers[self.name]
        if not servers:
            del settings[self.table]
        # tomlkit would also drop the comment that stands before the next table.
        if self.format is TOML and _is_toml(cut := _without_table(text, self.table, self.name)):
            left = tomllib.loads(cut)
            if left == tomllib.loads(self.format.dump(settings, text)) or left.get(self.table) == {}:
                return cut
        return self.format.dump(settings, text) if settings or self.format is TOML else ""

    def _added_to(self, text: str) -> str:
        settings = as_table(self.format.parse(text), self.path, "its top level")
        servers = as_table(settings.get(self.table, {}), self.path, f"`{self.table}`")
        if self.table not in settings:
            settings[self.table] = {self.name: {**self.fields, **self.defaults}}
        elif self.name not in servers:
            # tomlkit would put the table between the next one and its comment, or where it captures dotted keys.
            appended = f"{text}\n{self.printed()}\n"
            if self.format is TOML and _is_toml(appended):
                return appended
            servers[self.name] = {**self.fields, **self.defaults}
        elif not self._update(as_table(servers[self.name], self.path, f"`{self.table}.{self.name}`")):
            return text
        changed = self.format.dump(settings, text)
        if not self._means(changed, settings):
            raise SetupError(f"{self.path} was left alone: its layout has no place where the entry would fit.")
        return changed

    def _means(self, text: str, settings: _Table) -> bool:
        # tomlkit's `!=` is not the opposite of its `==`.
        return self.format.parse(text) == settings

    def _check_is_ours(self, entry: _Table) -> None:
        if "url" in entry:
            raise SetupError(f"{self.path} has another server named {self.name}, and was left alone.")
        command = str(entry.get("command", "pillion"))
        if command != self.fields["command"] and Path(command).name != "pillion":
            problem = f"its {self.name} entry starts {command!r}"
            raise SetupError(f"{self.path} was left alone: {problem}. Remove that first.")

    def _update(self, entry: _Table) -> bool:
        """Whether anything changed. What the person added stays: other fields, further arguments and variables."""
        self._check_is_ours(entry)
        missing_defaults = {name: value for name, value in self.defaults.items() if name not in entry}
        entry.update(missing_defaults)
        changed = bool(missing_defaults)
        for name, value in self.fields.items():
            present: Any = entry.get(name)
            if present == value:
                continue
            if (
                isinstance(value, list)
                and isinstance(entry.get(name), list)
                and (name != "args" or {*value} <= {*present})
            ):
                # In place, which keeps the comments between the items.
                missing = [each for each in value if each not in present]
                present.extend(missing)
                changed |= bool(missing)
            else:
                entry[name], changed = value, True
        return changed


def _without_table(text: str, table: str, name: str) -> str:
    """Less that TOML table and those in it, each from the blank line before its heading to its last value."""
    heading = rf"[ \t]*\[{table}\.[\"']?{re.escape(name)}[\"']?[.\]].*(?:\n|\Z)"
    comments = r"(?:[ \t]*(?:#.*)?\n)*"
    value = r"[ \t]*[^\s#\[].*(?:\n|\Z)"
    return re.sub(rf"(?m)(?:^\n)?^{heading}(?:{comments}{value})*", "", text)


def as_table(value: object, path: Path, name: str) -> _Table:
    if not isinstance(value, MutableMapping):
        raise SetupError(f"{path} was left alone: {name} is not a table of names and values.")
    return cast(_Table, value)


def settings_in(path: Path, format: Format) -> _Table:
    try:
        return as_table(format.parse(Document(content_of(path) or b"").normalised), path, "its top level")
    except (ValueError, RecursionError, TOMLKitError, Refusal) as error:
        cause = error.message if isinstance(error, Refusal) else error
        raise SetupError(f"{path} is not valid {format.name}: {cause}.") from None


def rewrite(path: Path, format: Format, changed: Callable[[str], str]) -> bool:
    """Whether the text had to change. A file that is left with nothing in it is removed."""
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
    if not text.strip() and not path.is_symlink():
        path.unlink()
        return True
    text = text or format.dump(format.parse(""), "")
    # Splicing keeps the BOM and each other line's ending.
    replace_content(path, before.spliced(splices_between(before.lines, split_lines(text))).data)
    return True
