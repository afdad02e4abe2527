"""Putting files of Pillion's own where another program looks for them.

They are copied. A link would break with the next Python, and take with it the message that Pillion is missing.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..version import VERSION
from .files import SetupError, content_of, replace_content
from .request import Installed

SHIPPED = Path(__file__).resolve().parents[2] / "editors"
_SUFFIXES = (".ts", ".js", ".lua", ".txt", ".md")
_NAMES = ("package.json", "tags")


class OwnFiles(NamedTuple):
    """Files by their names in a folder, with a record beside them."""

    what: str
    path: Path
    files: Mapping[str, bytes]
    # What the record tells the client, such as how to start Pillion. It also tells the next setup what it may replace.
    fields: Mapping[str, object]
    record: str = "installed.json"
    # Where a person can copy the files from, if they are too many to print.
    source: Path | None = None

    @property
    def heading(self) -> str:
        if self.source:
            return f"Copy `from` to `to`, and put the other fields in {self.record} there:"
        return f"Write these files in {self.path}:"

    def printed(self) -> str:
        if self.source:
            return json.dumps({"from": str(self.source), "to": str(self.path), **self.fields}, indent=2)
        return "\n".join(f"{name}:\n{data.decode()}" for name, data in self.files.items()).rstrip("\n")

    def install(self) -> bool:
        """Whether anything had to change."""
        has_changed = self._become(self.files)
        digests = {name: _digest(data) for name, data in self.files.items()}
        record = json.dumps({**self.fields, "version": VERSION, "files": digests}, indent=2).encode() + b"\n"
        if record == content_of(self.path / self.record):
            return has_changed
        replace_content(self.path / self.record, record)
        return True

    def remove(self) -> bool:
        """Whether there was anything to remove. Files that the person has added stay."""
        if content_of(self.path / self.record) is None:
            return False
        names = [*self._recorded_digests(), self.record]
        self._become({})
        (self.path / self.record).unlink()
        folders = {self.path / folder for name in names for folder in Path(name).parents}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        return True

    def examine(self) -> Installed | None:
        """Files that are made for one setup, and not copied, are held only to their record."""
        if not (recorded := self._recorded_digests()):
            return None
        record = json.loads(content_of(self.path / self.record) or "{}")
        wanted = {name: _digest(data) for name, data in self.files.items()} if self.source else recorded
        found = {name: _digest(content_of(self.path / name) or b"") for name in wanted}
        command = record.get("command")
        return Installed(command and str(command), str(record.get("version")), found == wanted)

    def _become(self, files: Mapping[str, bytes]) -> bool:
        recorded = self._recorded_digests()
        found = {name: content_of(self.path / name) for name in sorted({*files, *recorded})}
        outdated = {name: data for name, data in found.items() if data != files.get(name)}
        for name, data in outdated.items():
            if data is not None and _digest(data) != recorded.get(name):
                raise SetupError(
                    f"{self.path / name} is not as Pillion installed it, so nothing was changed. Move it away first."
                )
        for name in outdated:
            if name in files:
                replace_content(self.path / name, files[name])
            else:
                (self.path / name).unlink()
        return bool(outdated)

    def _recorded_digests(self) -> dict[str, str]:
        record = self.path / self.record
        try:
            return dict(json.loads(content_of(record) or "{}").get("files", {}))
        except (ValueError, TypeError, AttributeError):
            raise SetupError(f"{record} is damaged, so nothing was changed. Remove it first.") from None


def shipped_files(client: str) -> dict[str, bytes]:
    source = SHIPPED / client
    names = [path.relative_to(source) for path in sorted(source.rglob("*"))]
    wanted = [name for name in names if name.suffix in _SUFFIXES or name.name in _NAMES]
    if not wanted:
        raise SetupError(f"This installation of Pillion lacks {source}. Install it again.")
    return {str(name): (source / name).read_bytes() for name in wanted if "node_modules" not in name.parts}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
