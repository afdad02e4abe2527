"""Finding modes by name, and the custom ones that a repository keeps as Markdown files."""

import os
import re

from ...base.errors import InvalidParams, Refusal
from ...base.system.files import read_file
from ...base.wording import one_line, printable
from ...hashline.document import Document
from ...workspace.call import Call
from ...workspace.commit.change import Change
from ...workspace.commit.transaction import Outcome, transaction
from ..stored_text import storable
from .mode_texts import BUILT_IN, AnswerSection, Mode

_FOLDER = ".pi/modes"
_NAME = re.compile("[a-z][a-z0-9-]{0,39}")
_SECTIONS = re.compile(r"(?im)^sections:(.*)\n?")
_MAX_POLICY_CHARACTERS = 4000
_MAX_DESCRIPTION_CHARACTERS = 120


def mode_named(call: Call, name: str) -> Mode:
    if name in BUILT_IN:
        return BUILT_IN[name]
    path = f"{_FOLDER}/{name}.md"
    absolute, shown = os.path.join(call.workspace.root, path), call.paths.name(path)
    exists = _NAME.fullmatch(name) and os.path.exists(absolute)
    file = read_file(os.path.join(call.workspace.root, call.paths.for_reading(absolute)), shown) if exists else None
    if not file:
        known = ", ".join(dict.fromkeys([*BUILT_IN, *filter(_NAME.fullmatch, _custom_names(call))]))
        raise Refusal("not_found", f"There is no mode {name!a}. Add it with `mode_scaffold`, or set one of: {known}.")
    try:
        text = printable(Document(file.data).normalised).strip()
    except Refusal as refusal:
        raise Refusal(refusal.reason, f"{shown} is not text: {refusal.message}. Mend it.") from None
    if not 0 < len(text) <= _MAX_POLICY_CHARACTERS:
        raise Refusal(
            "malformed", f"{shown} must have 1 to {_MAX_POLICY_CHARACTERS:,} characters, not {len(text):,}. Mend it."
        )
    description = one_line(text.partition("\n")[0].lstrip("# "), _MAX_DESCRIPTION_CHARACTERS)
    labels = (one_line(label).strip(" .") for line in _SECTIONS.findall(text) for label in line.split(","))
    # Each is sought in an answer whatever its case, and gets a copy of what follows it.
    sections = {label.lower(): AnswerSection(label) for label in labels if label}
    return Mode(name, description, _SECTIONS.sub("", text).strip(), path, tuple(sections.values()))


def all_modes(call: Call) -> list[Mode]:
    """Files that cannot be used are reported in notes."""
    modes = list(BUILT_IN.values())
    for name in _custom_names(call):
        try:
            _check_custom_name(name)
            modes.append(mode_named(call, name))
        except (Refusal, InvalidParams) as error:
            call.note(f"{call.paths.name(f'{_FOLDER}/{name}.md')} is left out: {error}")
    return modes


def scaffold(call: Call, name: str, description: str, policy: str, *, dry_run: bool) -> Outcome:
    _check_custom_name(name)
    heading = f"# {one_line(storable(description, 'description', _MAX_DESCRIPTION_CHARACTERS))}\n\n"
    text = f"{heading}{storable(policy, 'policy', _MAX_POLICY_CHARACTERS - len(heading))}\n"
    with transaction(call) as open_transaction:
        snapshot = open_transaction.load(os.path.join(call.workspace.root, _FOLDER, f"{name}.md"))
        if snapshot.exists:
            raise Refusal("conflict", f"{snapshot.name} exists already. Edit it, or choose another name.")
        return open_transaction.finish([Change.rewriting(snapshot, Document(text.encode()))], dry_run=dry_run)


def remove(call: Call, name: str) -> Outcome:
    """By a commit, so that `undo` brings it back."""
    if name in BUILT_IN:
        raise Refusal("blocked", f"{name} is built in, and cannot be removed.")
    _check_custom_name(name)
    with transaction(call) as open_transaction:
        snapshot = open_transaction.load(os.path.join(call.workspace.root, _FOLDER, f"{name}.md"))
        if not snapshot.exists:
            raise Refusal("not_found", f"There is no custom mode {name}.")
        return open_transaction.finish([Change(snapshot, None)], dry_run=False)


def _check_custom_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidParams("`name` must be up to 40 lower-case letters, digits and dashes, and start with a letter")
    if name in BUILT_IN:
        raise Refusal("blocked", f"{name} is built in, and no mode alters another. Choose another name.")


def _custom_names(call: Call) -> list[str]:
    try:
        files = os.listdir(os.path.join(call.workspace.root, _FOLDER))
    except OSError:
        return []
    return sorted(file.removesuffix(".md") for file in files if file.endswith(".md"))
