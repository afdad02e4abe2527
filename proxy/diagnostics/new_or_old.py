"""Telling the diagnostics that a change brought in from those that were there before. No I/O."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

from attrs import frozen

from ...hashline.document import Document, line_map_between
from ...hashline.splice import LineMap
from .dependents.statements import WORD
from .fetching import Diagnostic

_Key = Callable[[Diagnostic], Hashable]
_Diagnostics = Sequence[Diagnostic]
_OldAndNew = tuple[_Diagnostics, _Diagnostics]


@frozen
class Findings:
    """One file's diagnostics, before a change and after it. A text is None where there was no file."""

    path: str
    # Where its text was, if it has been moved whole.
    was_at: str
    old_text: Document | None
    now: Document | None
    old: list[Diagnostic]
    new: list[Diagnostic]

    @cached_property
    def line_map(self) -> LineMap:
        return line_map_between(self.old_text, self.now)


def new_among(files: Sequence[Findings]) -> list[list[Diagnostic]]:
    """Each file's new ones. One that has only moved to another file, or speaks of a renamed thing, is not new."""
    left = [_unmatched(each.old, each.new, each.line_map) if each.new else (each.old, each.new) for each in files]
    if any(old for old, _ in left) and any(new for _, new in left):
        # A word that was renamed may also stand for something else, so they are compared as they are first.
        left = _without_moved(files, left)
        if renames := _renames(files):
            left = [
                _unmatched([_renamed(item, renames) for item in old], new, each.line_map)
                for each, (old, new) in zip(files, left, strict=True)
            ]
            left = _without_moved(files, left)
    return [list(new) for _, new in left]


def introduced(old: _Diagnostics, new: _Diagnostics, line_map: LineMap) -> list[Diagnostic]:
    return list(_unmatched(old, new, line_map)[1])


def is_on_changed_line(item: Diagnostic, line_map: LineMap) -> bool:
    return any(region.new_start < item.line <= region.new_end for region in line_map.regions)


def _without_moved(files: Sequence[Findings], left: Sequence[_OldAndNew]) -> list[_OldAndNew]:
    """Pairs off those whose line has left one place with those on a line of the same text that has arrived."""
    pairs = list(zip(files, left, strict=True))
    removed = [item for file, (old, _) in pairs for item in old if _has_left(file, item)]
    arrived = [
        item
        for file, (_, new) in pairs
        for item in new
        if file.was_at != file.path or is_on_changed_line(item, file.line_map)
    ]
    gone, unexcused = _paired_off(removed, arrived, lambda item: item.text, lambda item: item.text)
    spent, excused = Counter(removed) - Counter(gone), Counter(arrived) - Counter(unexcused)
    return [(_without(old, old, spent), _without(new, new, excused)) for old, new in left]


def _has_left(file: Findings, item: Diagnostic) -> bool:
    return file.line_map.follow((item.line, item.line)) is None


def _unmatched(old: _Diagnostics, new: _Diagnostics, line_map: LineMap) -> _OldAndNew:
    """Each old one excuses one like it: where its line went, on a line of the same text, or in the same rewrite."""

    def old_region(item: Diagnostic) -> int | None:
        return next((n for n, each in enumerate(line_map.regions) if each.old_start < item.line <= each.old_end), None)

    def new_region(item: Diagnostic) -> int | None:
        return next((n for n, each in enumerate(line_map.regions) if each.new_start < item.line <= each.new_end), None)

    places: list[tuple[_Key, _Key]] = [
        (lambda item: line_map.follow((item.line, item.line)), lambda item: (item.line, item.line)),
        (lambda item: item.text, lambda item: item.text),
        (old_region, new_region),
    ]
    for old_place, new_place in places:
        old, new = _paired_off(old, new, old_place, new_place)
    return old, new


def _paired_off(old: _Diagnostics, new: _Diagnostics, old_place: _Key, new_place: _Key) -> _OldAndNew:
    old_keys: list[Hashable] = [(place, item.gist) if (place := old_place(item)) is not None else None for item in old]
    new_keys: list[Hashable] = [(new_place(item), item.gist) for item in new]
    pairs = Counter(old_keys) & Counter(new_keys)
    return _without(old, old_keys, pairs.copy()), _without(new, new_keys, pairs)


def _renames(files: Sequence[Findings]) -> dict[str, str]:
    """The words that gave way to others on a line that was sound, and that its file no longer has.

    A line that had a diagnostic proves nothing: one undefined name may have taken the place of another.
    """
    renames: dict[str, str] = {}
    for file in files:
        if not (file.old_text and file.now and file.line_map.regions):
            continue
        faulty = {item.line for item in file.old if item.severity == "error"}
        pairs: set[tuple[str, str]] = set()
        for start, end, new_start, new_end in file.line_map.regions:
            by_shape = {WORD.sub("_", line): line for line in reversed(file.now.lines[new_start:new_end])}
            for number in range(start, end):
                old = file.old_text.lines[number]
                is_in_step = end - start == new_end - new_start
                new = file.now.lines[number - start + new_start] if is_in_step else by_shape.get(WORD.sub("_", old))
                if new and number + 1 not in faulty and WORD.sub("_", old) == WORD.sub("_", new):
                    pairs.update(zip(WORD.findall(old), WORD.findall(new), strict=True))
        before = set(WORD.findall(file.old_text.text))
        renames |= {old: new for old, new in sorted(pairs) if old != new and new not in before}
    return renames


def _renamed(item: Diagnostic, renames: Mapping[str, str]) -> Diagnostic:
    def rename(found: re.Match[str]) -> str:
        return renames.get(found[0], found[0])

    return item._replace(message=WORD.sub(rename, item.message), text=WORD.sub(rename, item.text))


def _without(items: _Diagnostics, keys: Sequence[Hashable], spare: Counter[Any]) -> list[Diagnostic]:
    kept: list[Diagnostic] = []
    for item, key in zip(items, keys, strict=True):
        spare[key] -= 1
        if spare[key] < 0:
            kept.append(item)
    return kept
