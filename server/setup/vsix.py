"""Packing the VS Code extension as a .vsix, the zip file that VS Code installs."""

import io
import json
import stat
import zipfile
from collections.abc import Mapping
from html import escape
from typing import Any

from .files import SetupError
from .own_files import SHIPPED

SOURCE = SHIPPED / "vscode"
_PATTERNS = ("package.json", "README.md", "media/*.svg", "src/*.js")
_CONTENT_TYPES = """<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".js" ContentType="application/javascript"/>
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".md" ContentType="text/markdown"/>
  <Default Extension=".svg" ContentType="image/svg+xml"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
"""
_MANIFEST = """<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
    <DisplayName>{displayName}</DisplayName>
    <Description xml:space="preserve">{description}</Description>
    <Properties>
      <Property Id="Microsoft.VisualStudio.Code.Engine" Value="{engine}"/>
    </Properties>
  </Metadata>
  <Installation>
    <InstallationTarget Id="Microsoft.VisualStudio.Code"/>
  </Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/>
    <Asset Type="Microsoft.VisualStudio.Services.Content.Details" Path="extension/README.md" Addressable="true"/>
  </Assets>
</PackageManifest>
"""


def extension_files(command: str | None = None) -> dict[str, bytes]:
    """The extension's files by name. It will start `command`, or without one the `pillion` on the editor's PATH."""
    files: dict[str, bytes] = {}
    for pattern in _PATTERNS:
        if not (paths := sorted(SOURCE.glob(pattern))):
            raise SetupError(f"This installation of Pillion lacks {SOURCE / pattern}. Install it again.")
        files |= {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in paths}
    if command:
        files["installed.json"] = json.dumps({"command": command}).encode()
    return files


def command_in(package: bytes) -> str | None:
    """The program that the packed extension starts, if it names one."""
    try:
        with zipfile.ZipFile(io.BytesIO(package)) as archive:
            return json.loads(archive.read("extension/installed.json"))["command"]
    except (zipfile.BadZipFile, KeyError, ValueError):
        return None


def packed(files: Mapping[str, bytes]) -> bytes:
    """It holds no time, so the same files give the same bytes."""
    package: dict[str, Any] = json.loads(files["package.json"])
    fields = {name: escape(str(value)) for name, value in package.items()}
    manifest = _MANIFEST.format(**fields, engine=escape(package["engines"]["vscode"]))
    entries = {"extension.vsixmanifest": manifest.encode(), "[Content_Types].xml": _CONTENT_TYPES.encode()}
    entries |= {f"extension/{name}": data for name, data in files.items()}
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in entries.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return output.getvalue()
