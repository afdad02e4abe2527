"""What a session's commits come to, file by file, apart from what anybody else has done since."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from attrs import Factory, define, evolve

from ...base.errors import Refusal
from ...base.system.files import LINK_MODE
from ...base.uris import uri_from_path
from ...base.vcs.merging import merged_bytes
from ...base.wording import counted, listed
from ...hashline.document import Document
from ..call import Call
from ..commit.change import Change
from ..commit.journal import CommitRecord, FileRecord, Journal
from ..commit.pending import Pending
from ..view.view import Snapshot


class _Run(NamedTuple):
    """The bytes before and after changes to one file, between which nobody else wrote."""

    old: bytes | None
    new: bytes | None


@define
class _Story:
    """A session's changes to one file, oldest first, followed through its moves."""

    first: FileRecord
    runs: list[_Run] = Factory(list[_Run])
    sets_mode: bool = False
    last_commit: int = 0


class NetChange(NamedTuple):
    """One file, without the session's changes and with them.

    If they are `entangled` with somebody else's, the sides are as the session found the file and as it left it.
    """

    old_path: str
    path: str
    old: bytes | None
    new: bytes | None
    old_mode: int | None
    new_mode: int | None
    entangled: bool
    last_commit: int


def net_changes(call: Call, session: str, only: str | None = None) -> list[NetChange]:
    """In path order. `only` is a file's path, old or new, or that of a folder."""
    found: list[NetChange] = []
    unread, gone = 0, list[str]()
    for path, story in sorted(_stories(call.workspace.journal, session).items()):
        call.check_cancelled()
        if only is None or any(not only or f"{each}/".startswith(f"{only}/") for each in (path, story.first.path)):
            try:
                for each in {path, story.first.path}:
                    call.paths.for_reading(uri_from_path(os.path.join(call.workspace.root, each)))
                found += _net_change(call, path, story, gone)
            except Refusal:
                unread += 1
    if gone:
        call.note(f"Left out, as something else has since moved or removed them: {listed(gone)}.")
    if unread:
        call.note(f"Left out: {counted(unread, 'changed file')} that cannot be read.")
    return found


def plan_revert(call: Call, pending: Pending, session: str, name: str) -> int:
    """Takes the session's changes out of a file, or of a folder's files, and leaves everybody else's in.

    Returns the last commit among them.
    """
    changes = net_changes(call, session, call.paths.changeable(os.path.normpath(call.paths.absolute(name)), name))
    if not changes:
        raise Refusal(
            "no_op", f"Session {session} has no change in {name} left to take back. `diff` lists its changes."
        )
    # A file that was made where another had been must go before that one can come back.
    for each in sorted(changes, key=lambda each: each.old is not None):
        now = pending.load_entry(each.path)
        if each.entangled or now.data != each.new:
            raise Refusal(
                "stale",
                f"Somebody else has changed {now.name} where session {session} did, and undo never discards later "
                "work. Nothing was changed. Edit it by hand: `diff` shows what the session did.",
                path=now.name,
            )
        moved_to = None if each.old_path == each.path else each.old_path
        pending.add([evolve(_change_to(now, each.old, each.old_mode), moved_to=moved_to)])
    return max(each.last_commit for each in changes)


def _change_to(now: Snapshot, data: bytes | None, mode: int | None) -> Change:
    with suppress(Refusal):
        if data is not None and mode != LINK_MODE:
            return evolve(Change.rewriting(now, Document(data, now.text.codec if now.text else now.codec)), mode=mode)
    return Change(now, data, exact=False, mode=mode)


def _stories(journal: Journal, session: str) -> dict[str, _Story]:
    """By where each file was left."""
    stories: dict[str, _Story] = {}
    for record in _standing(journal.of_session(session)):
        for file in journal.files(record):
            old, new = journal.contents(record, file)
            story = stories.pop(file.path, None) or _Story(file)
            if file.final_path in stories:
                # It took the place of a file that the session had removed.
                stories[file.path] = _extended(story, _Run(old, None), record, file)
                story, old = stories[file.final_path], None
            stories[file.final_path] = _extended(story, _Run(old, new), record, file)
    return stories


def _standing(records: Sequence[CommitRecord]) -> Iterator[CommitRecord]:
    """Without those that were undone, and without the undoing of them."""
    own = {record.id for record in records}
    return (record for record in records if record.undone_by is None and record.undoes not in own)


def _extended(story: _Story, run: _Run, record: CommitRecord, file: FileRecord) -> _Story:
    if story.runs and story.runs[-1].new == run.old:
        run = _Run(story.runs.pop().old, run.new)
    story.runs.append(run)
    story.last_commit = record.id
    story.sets_mode |= file.new_mode is not None
    return story


def _without(call: Call, run: _Run, data: bytes | None) -> bytes | None:
    """The bytes with that run taken back. None if somebody else has changed the same lines."""
    if data is None or run.old is None or run.new is None:
        return None
    try:
        return merged_bytes(base=run.new, ours=data, theirs=run.old)
    except Refusal as refusal:
        call.note(f"{refusal.message} Without git, any later change to a file counts as one to the same lines.")
        return None


def _net_change(call: Call, path: str, story: _Story, gone: list[str]) -> Iterator[NetChange]:
    now, first = call.load(path), story.first
    if not now.exists and story.runs[-1].new is not None:
        record, _ = next(call.workspace.journal.touching(path), (None, None))
        if not (record and record.tool == "undo"):
            gone.append(now.name)
        return
    old, new, entangled = now.data, now.data, False
    for run in reversed(story.runs):
        call.check_cancelled()
        if old in run:
            old = run.old
        elif (old := _without(call, run, old)) is None:
            old, new, entangled = story.runs[0].old, story.runs[-1].new, True
            break
    new_mode = now.disk.mode if now.disk else None
    old_mode = first.mode if story.sets_mode or new is None or first.mode == LINK_MODE else new_mode
    if new is None or old is None:
        path = first.path if new is None else path
        if old != new:
            yield NetChange(path, path, old, new, old_mode, new_mode, entangled, story.last_commit)
    elif (old, old_mode, first.path) != (new, new_mode, path):
        yield NetChange(first.path, path, old, new, old_mode, new_mode, entangled, story.last_commit)
