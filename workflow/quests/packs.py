"""Where packs are, reading them, and what they supply to run."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from ...base.errors import Refusal
from ...base.file_names import is_within
from ...base.system.files import read_file, signature
from ...base.wording import printable
from ...hashline.document import Document
from ...workspace.settings.files import SettingsFiles
from ...workspace.state.trust import Supplied, Trust
from ..checks.check import CommandCheck
from ..checks.configured import supplied_command
from .pack import MANIFEST, Pack, parse_pack

BUILT_IN = "pillion"
PACKS_FOLDER = ".pillion/quests"
_MAX_FILES = 200
_MAX_FILE_BYTES = 2**16


def pack_names(root: str) -> list[str]:
    folder = os.path.join(root, PACKS_FOLDER)
    with suppress(OSError):
        own = (name for name in sorted(os.listdir(folder)) if os.path.isdir(os.path.join(folder, name)))
        return [BUILT_IN, *(name for name in own if name != BUILT_IN and name.isprintable())]
    return [BUILT_IN]


def load_pack(root: str, name: str, tools: Collection[str] | None) -> Pack:
    """`name` is one of `pack_names`, or else a folder's path, which then has a slash."""
    if name == BUILT_IN:
        root = folder = os.path.realpath(os.path.join(os.path.dirname(__file__), "builtin"))
    else:
        folder = os.path.join(root, name) if "/" in name else os.path.join(root, PACKS_FOLDER, name)
    try:
        files = sorted(filter(_belongs, os.listdir(folder)))
    except OSError as error:
        known = ", ".join(pack_names(root))
        raise Refusal("not_found", f"Cannot open the pack {name}: {error.strerror}. The packs are: {known}.") from None
    if not set(files) - {MANIFEST}:
        raise Refusal("malformed", f"The pack {name} has no quest. Each is a Markdown file in its folder.")
    if len(files) > _MAX_FILES:
        raise Refusal("too_large", f"The pack {name} has {len(files):,} files, and the limit is {_MAX_FILES}.")
    signatures = tuple((file, signature(os.path.join(folder, file))) for file in files)
    return _read(root, folder, name, signatures, None if tools is None else frozenset(tools))


def commands_of(pack: Pack) -> list[list[str]]:
    return [check.command for quest in pack.quests for check in quest.checks if isinstance(check, CommandCheck)]


def supplied_for_quests(
    root: str, settings: SettingsFiles, _trust: Trust, _environment: Mapping[str, str]
) -> Iterator[Supplied]:
    for name in pack_names(root)[1:]:
        try:
            yield from map(supplied_command, commands_of(load_pack(root, name, None)))
        except Refusal as refusal:
            settings.problems.append(refusal.message)


def _belongs(file: str) -> bool:
    return file == MANIFEST or (file.endswith(".md") and not file.startswith(".") and file.lower() != "readme.md")


@lru_cache(maxsize=4)
def _read(
    root: str, folder: str, name: str, signatures: tuple[tuple[str, object], ...], tools: frozenset[str] | None
) -> Pack:
    texts = {file: _text(root, os.path.join(folder, file), f"{file} of the pack {name}") for file, _ in signatures}
    return parse_pack(name, texts, tools)


def _text(root: str, path: str, name: str) -> str:
    if not is_within(os.path.realpath(path), root):
        raise Refusal("outside_workspace", f"{name} leads outside the workspace.")
    if (file := read_file(path, name)) is None:
        raise Refusal("not_found", f"{name} is not there, or is a broken link.")
    if len(file.data) > _MAX_FILE_BYTES:
        raise Refusal("too_large", f"{name} is over the limit of {_MAX_FILE_BYTES >> 10} KiB.")
    try:
        return printable(Document(file.data).normalised)
    except Refusal as refusal:
        raise Refusal("malformed", f"{name} is not text: {refusal.message}.") from None
