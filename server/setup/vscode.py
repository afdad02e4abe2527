"""Installing the extension in VS Code and the editors built on it, through their own command lines."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from . import vsix
from .files import SetupError, content_of, replace_content
from .request import Installed, SetupClient, SetupPart, SetupRequest, folder_from

_PROGRAMS = ("code", "code-insiders", "codium", "cursor", "code-server")
_EXTENSION_ID = "pillion.pillion"
_TIMEOUT_SECONDS = 120
_MAX_COMPLAINT_CHARACTERS = 600


class _Extension(NamedTuple):
    """The extension in each of `editors`, and the .vsix at `path` that they install it from."""

    path: Path
    command: str
    editors: Sequence[str]

    @property
    def what(self) -> str:
        return f"the extension for {', '.join(self.editors)} and its package" if self.editors else "the package"

    @property
    def heading(self) -> str:
        return "Setup packs `from` as `to`, with `command` in its installed.json, and runs each line of `run`:"

    def printed(self) -> str:
        lines = [shlex.join([editor, *self._installing]) for editor in self.editors]
        fields = {"from": str(vsix.SOURCE), "to": str(self.path), "command": self.command, "run": lines}
        return json.dumps(fields, indent=2)

    def install(self) -> bool:
        files = vsix.extension_files(self.command)
        package, version = vsix.packed(files), json.loads(files["package.json"])["version"]
        is_new = content_of(self.path) != package
        if is_new:
            replace_content(self.path, package)
        digest = hashlib.sha256(package).hexdigest().encode()
        advice = f'To install {self.path} there yourself, run "Extensions: Install from VSIX" in that editor.'
        return self._in_each_editor(lambda editor: self._install_in(editor, version, digest), advice) or is_new

    def remove(self) -> bool:
        advice = "Uninstall Pillion in that editor's Extensions view."
        has_changed = self._in_each_editor(self._remove_from, advice) or self.path.exists()
        out_of_reach = [editor for editor in _PROGRAMS if self._record(editor).exists()]
        for path in self.path, *map(self._record, out_of_reach):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.path.parent.rmdir()
        if out_of_reach:
            raise SetupError(f"The extension stays in {', '.join(out_of_reach)}: not on PATH any more. {advice}")
        return has_changed

    def examine(self) -> Installed | None:
        """As the editors themselves list it. The package says which program they start."""
        package = content_of(self.path)
        if not package or not (versions := set(filter(None, map(_installed_version, self.editors)))):
            return None
        command = vsix.command_in(package)
        digest = hashlib.sha256(vsix.packed(vsix.extension_files(command))).hexdigest().encode()
        records = filter(None, (content_of(self._record(editor)) for editor in self.editors))
        return Installed(command, " and ".join(sorted(versions)), all(each == digest for each in records))

    @property
    def _installing(self) -> list[str]:
        # Without --force, an editor keeps a version that is newer than this program.
        return ["--install-extension", str(self.path), "--force"]

    def _record(self, editor: str) -> Path:
        """Holds the digest of the package that the editor was last given. Packages of one version can differ."""
        return self.path.with_name(f"{editor}.installed")

    def _install_in(self, editor: str, version: str, digest: bytes) -> bool:
        if content_of(self._record(editor)) == digest and _installed_version(editor) == version:
            return False
        output = _run(editor, *self._installing)
        # A remote window's `code` that has lost its window says so, and reports success.
        if _installed_version(editor) != version:
            raise SetupError(f"`{editor}` did not install the extension. {_complaint(output)}")
        replace_content(self._record(editor), digest)
        return True

    def _remove_from(self, editor: str) -> bool:
        is_installed = _installed_version(editor) is not None
        if is_installed:
            _run(editor, "--uninstall-extension", _EXTENSION_ID)
        self._record(editor).unlink(missing_ok=True)
        return is_installed

    def _in_each_editor(self, change: Callable[[str], bool], advice: str) -> bool:
        """Whether any had to change. One that fails does not hold up the others."""
        changed: dict[str, bool] = {}
        problems: list[str] = []
        for editor in self.editors:
            try:
                changed[editor] = change(editor)
            except SetupError as error:
                problems.append(str(error))
        if problems:
            done = [f"It worked for {', '.join(changed)}."] if changed else []
            raise SetupError("\n".join([*problems, advice, *done]))
        return any(changed.values())


def _installed_version(editor: str) -> str | None:
    listed = (line.partition("@") for line in _run(editor, "--list-extensions", "--show-versions").splitlines())
    return next((version for name, _, version in listed if name == _EXTENSION_ID), None)


def _run(editor: str, *words: str) -> str:
    shown = f"`{editor} {words[0]}`"
    try:
        done = subprocess.run(
            [editor, *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise SetupError(f"{shown} did not finish in {_TIMEOUT_SECONDS} s.") from None
    except OSError as error:
        raise SetupError(f"{shown} could not be run: {error.strerror}.") from None
    if done.returncode:
        raise SetupError(f"{shown} ended with status {done.returncode}. {_complaint(done.stdout)}")
    return done.stdout


def _complaint(output: str) -> str:
    """An editor's last words, without the stack trace, whose lines are indented."""
    said = "\n".join(line for line in output.splitlines() if line and not line[0].isspace())
    return f"It said: {said[-_MAX_COMPLAINT_CHARACTERS:]}" if said else "It said nothing."


def _extension(wanted: SetupRequest) -> _Extension:
    path = folder_from("XDG_DATA_HOME", "~/.local/share") / "pillion/pillion.vsix"
    # Always a path: an editor that the desktop or a service starts may not have this shell's PATH.
    command = os.path.abspath(shutil.which(wanted.command) or wanted.command)
    return _Extension(path, command, [editor for editor in _PROGRAMS if shutil.which(editor)])


def _parts(wanted: SetupRequest) -> list[SetupPart]:
    return [_extension(wanted)]


def _next_steps(wanted: SetupRequest) -> str:
    if _extension(wanted).editors:
        return 'In each open window, run "Developer: Reload Window". Pillion starts once you trust the workspace.'
    return (
        f"No editor was given the extension, because none of {', '.join(_PROGRAMS)} is on PATH. "
        'In your editor, run "Extensions: Install from VSIX" and choose that file.'
    )


VS_CODE = SetupClient("VS Code", _PROGRAMS, _parts, _next_steps)
