"""What a rename's reply says of the lines that still hold the old name, and how to finish them."""

import os
import re
from collections.abc import Callable, Sequence

from ...base.wording import counted, listed
from ...proxy.refactor.other_meanings import Place, is_in_comment
from ...proxy.refactor.rename import Leftover, Renamed
from ...proxy.words import word_pattern
from ...workspace.call import Call
from .leftovers import leftover_rows, lines_in_code

# So many lines that spell the name alike are shown as one, with the call that renames them all.
_MIN_ALIKE = 3
_MAX_SPELLINGS = 5
_MAX_PATHS = 5
_PLAIN_PATH = re.compile(r"\w[\w./-]*")


class RenameLeftovers:
    """Sorts the lines into code that is in doubt, comments and prose, and code that means something else."""

    def __init__(self, call: Call, renamed: Renamed, old_name: str, new_name: str) -> None:
        self._call, self._renamed, self._old, self._new = call, renamed, old_name, new_name
        self._texts: dict[Place, str] = {}
        self.in_doubt: list[Place] = []
        self._others: dict[Place, set[Place]] = {}
        for each in renamed.leftovers:
            self._texts |= {(each.path, line): each.document.lines[line - 1] for line in each.lines}
            for place in ((each.path, line) for line in lines_in_code(each)):
                text = self._texts[place]
                if place in renamed.other_meanings:
                    self._others[place] = renamed.other_meanings[place]
                elif not all(is_in_comment(text, found.start()) for found in word_pattern(old_name).finditer(text)):
                    self.in_doubt.append(place)

    def rows(self, limit: int, room: int) -> list[str]:
        if not self._texts:
            return [f"Text search finds no other `{self._old}`."]
        server, alike = self._renamed.launch.kind.name, self._alike()
        prose = self._texts.keys() - self._others.keys() - set(self.in_doubt)
        hidden = {place for places in alike.values() for place in places[1:]}
        # A definition stands for the lines that lead to it, if it can be shown.
        others = {each for place, found in self._others.items() for each in found & self._texts.keys() or {place}}
        rows = [f"Text search still finds `{self._old}` on {counted(len(self._texts), 'line')}."]
        advice = self._advice(alike) if alike else []
        parts: tuple[tuple[str, set[Place], list[str]], ...] = (
            (f"Check {len(self.in_doubt):,} in code, which may mean the same", set(self.in_doubt) - hidden, advice),
            (f"{server} traces {len(self._others):,} to something else", others, []),
            (f"Comments, prose and data have {len(prose):,}", prose, []),
        )
        for (heading, places, ending), count in zip(parts, (self.in_doubt, self._others, prose), strict=True):
            if count:
                left = room - sum(map(len, (*rows, heading, *ending)))
                shown = leftover_rows(self._call, self._among(places.__contains__), self._renamed.outcome, left, limit)
                rows += f"{heading}{':' if shown else '.'}", *shown, *ending
        return rows

    def _among(self, is_wanted: Callable[[Place], bool]) -> list[Leftover]:
        found = (
            each._replace(lines=[line for line in each.lines if is_wanted((each.path, line))])
            for each in self._renamed.leftovers
        )
        return [each for each in found if each.lines]

    def _alike(self) -> dict[str, list[Place]]:
        """The lines in doubt by what the name is taken from, such as `disk.`, unless that also means something else."""
        member = re.compile(rf"\b(\w+(?:\(\))?(?:\??\.|->|::)){re.escape(self._old)}\b", re.ASCII)
        others = {each for place in self._others for each in member.findall(self._texts[place])}
        groups: dict[str, list[Place]] = {}
        for place in self.in_doubt:
            text = self._texts[place]
            owners = member.findall(text)
            is_plain = len(set(owners)) == 1 and len(owners) == len(word_pattern(self._old).findall(text))
            if is_plain and owners[0] not in others and not self._call.paths.access.hidden_by(place[0]):
                groups.setdefault(owners[0], []).append(place)
        largest = sorted(groups.items(), key=lambda group: -len(group[1]))[:_MAX_SPELLINGS]
        return {owner: places for owner, places in largest if len(places) >= _MIN_ALIKE}

    def _advice(self, alike: dict[str, list[Place]]) -> list[str]:
        owners = ((re.sub(r"[.()?]", r"\\\g<0>", owner), len(places)) for owner, places in alike.items())
        counts = listed(f"`{owner}` on {count:,} lines" for owner, count in owners)
        names = sorted({self._call.paths.name(path) for places in alike.values() for path, _ in places})
        return [
            f"One row is shown for each of these owners: {counts}.",
            f"To rename those that mean `{self._new}`, join them with | in place of OWNERS:",
            rf"replace '\b(OWNERS){re.escape(self._old)}\b' '\1{self._new}' --regex --all"
            f" --constraints '{_constraints(names)}'",
        ]


def _constraints(names: Sequence[str]) -> str:
    if len(names) <= _MAX_PATHS and all(map(_PLAIN_PATH.fullmatch, names)):
        return " ".join(names)
    suffixes = {os.path.splitext(name)[1] for name in names}
    return " ".join(sorted({f"*{suffix if suffix[1:].isalnum() else ''}" for suffix in suffixes}))
