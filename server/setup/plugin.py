"""Copying one of the shipped clients to where its program looks for it.

A link would break with the next Python, and take with it the message that Pillion is missing.
"""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from ..version import VERSION
from .files import SetupError, content_of, replace_content

_SHIPPED = Path(__file__).resolve().parents[2] / "editors"
_SUFFIXES = (".ts", ".lua", ".txt")
_NAMES = ("package.json", "tags")
# Tells the client how to start Pillion, and the next setup which files it may replace.
_RECORD = "installed.json"


class Plugin(NamedTuple):
    """A shipped client, and the folder to install it in."""

    name: str
    path: Path
    command: str

    @property
    def heading(self) -> str:
        return f"Copy the folder `from` to `to`, and put `command` in {_RECORD} there:"

    def printed(self) -> str:
        return json.dumps({"from": str(_SHIPPED / self.name), "to": str(self.path), "command": self.command}, indent=2)

    def install(self) -> bool:
        """Whether anything had to change."""
        files, recorded = self._shipped_files(), self._recorded_digests()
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
        digests = {name: _digest(data) for name, data in files.items()}
        record = json.dumps({"command": self.command, "version": VERSION, "files": digests}, indent=2).encode() + b"\n"
        if record == content_of(self.path / _RECORD):
            return bool(outdated)
        replace_content(self.path / _RECORD, record)
        return True

    def _shipped_files(self) -> dict[str, bytes]:
        source = _SHIPPED / self.name
        names = [path.relative_to(source) for path in sorted(source.rglob("*"))]
        wanted = [name for name in names if name.suffix in _SUFFIXES or name.name in _NAMES]
        if not wanted:
            raise SetupError(f"This installation of Pillion lacks {source}. Install it again.")
        return {str(name): (source / name).read_bytes() for name in wanted if "node_modules" not in name.parts}

    def _recorded_digests(self) -> dict[str, str]:
        try:
            return dict(json.loads(content_of(self.path / _RECORD) or "{}").get("files", {}))
        except (ValueError, TypeError, AttributeError):
            raise SetupError(f"{self.path / _RECORD} is damaged, so nothing was changed. Remove it first.") from None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
