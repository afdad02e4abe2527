"""What a rename's reply says of the lines that still hold the old name, and how to finish them."""

import re
import shlex
from collections.abc import Callable, Iterable

from ...base.wording import counted, listed
from ...indexers.languages.grammars import Scopes
from ...indexers.languages.registry import built_in_grammars
from ...proxy.refactor.other_meanings import Place
from ...proxy.refactor.rename import Leftover, Renamed, is_installed
from ...proxy.words import word_pattern
from ...workspace.call import Call
from .leftovers import is_code, leftover_rows

# So many lines that spell the name alike are shown as one, with the call that renames them all.
_MIN_ALIKE = 3
_MAX_SPELLINGS = 5
_MAX_PATHS_CHARACTERS = 500
_PLAIN_PATH = re.compile(r"[\w.][\w./-]*")


class RenameLeftovers:
    """Sorts the lines into code that is in doubt, comments and prose, and code that means something else."""

    def __init__(self, call: Call, renamed: Renamed, old_name: str, new_name: str) -> None:
        self._call, self._renamed, self._old, self._new = call, renamed, old_name, new_name
        self._texts: dict[Place, str] = {}
        self.in_doubt: list[Place] = []
        self._others: dict[Place, set[Place]] = {}
        for each in renamed.leftovers:
            self._texts |= {(each.path, line): each.document.lines[line - 1] for line in each.lines}
            for place in ((each.path, line) for line in each.lines) if is_code(each.path) else ():
                if place in renamed.other_meanings:
                    self._others[place] = renamed.other_meanings[place]
                elif place not in renamed.comments:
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
        """The lines in doubt by what the name is taken from, such as `disk.`, where one `replace` can rename them."""
        member = re.compile(rf"\b(\w+(?:\(\))?(?:\??\.|->|::)){re.escape(self._old)}\b", re.ASCII)
        word, paths = word_pattern(self._old), {path for path, _ in self.in_doubt}
        unfit = {each for place in self._others for each in member.findall(self._texts[place])}
        for text in (each.document.normalised for each in self._renamed.leftovers if each.path in paths):
            # For `replace`, a word also ends within `name$` or `nameé`.
            unfit.update(found[1] for found in member.finditer(text) if not word.match(text, found.end(1)))
        groups: dict[str, list[Place]] = {}
        for place in self.in_doubt:
            text = self._texts[place]
            owners = member.findall(text)
            is_plain = len(set(owners)) == 1 and len(owners) == len(word.findall(text))
            if is_plain and owners[0] not in unfit and self._may_name(place[0]) and not _is_self(place[0], owners[0]):
                groups.setdefault(owners[0], []).append(place)
        alike: dict[str, list[Place]] = {}
        for owner, places in sorted(groups.items(), key=lambda group: -len(group[1]))[:_MAX_SPELLINGS]:
            if len(places) >= _MIN_ALIKE and len(self._constraints([*alike.values(), places])) <= _MAX_PATHS_CHARACTERS:
                alike[owner] = places
        return alike

    def _may_name(self, path: str) -> bool:
        paths = self._call.paths
        return bool(_PLAIN_PATH.fullmatch(paths.name(path))) and not (
            paths.access.hidden_by(path) or is_installed(path)
        )

    def _constraints(self, groups: Iterable[list[Place]]) -> str:
        """Exactly their files. A glob or a bare name would take in files that nobody has looked at."""
        names = sorted({self._call.paths.name(path) for places in groups for path, _ in places})
        return " ".join(name if "/" in name else f"./{name}" for name in names)

    def _advice(self, alike: dict[str, list[Place]]) -> list[str]:
        owners = ((re.sub(r"[.()?]", r"\\\g<0>", owner), len(places)) for owner, places in alike.items())
        counts = listed(f"`{owner}` on {count:,} lines" for owner, count in owners)
        old, new = rf"\b(OWNERS){re.escape(self._old)}\b", rf"\1{self._new}"
        return [
            f"One row is shown for each of these owners: {counts}.",
            f"To rename those that mean `{self._new}`, join them with | in place of OWNERS:",
            shlex.join(["replace", old, new, "--regex", "--all", "--constraints", self._constraints(alike.values())]),
        ]


def _is_self(path: str, owner: str) -> bool:
    """Such an owner means another type in each class, so one row cannot stand for the rest."""
    grammar = built_in_grammars().for_path(path)
    scopes = grammar.scopes if grammar else Scopes()
    return owner.rstrip("()?.->:") in f"{scopes.selves} {scopes.supers}".replace("$", "").split()
