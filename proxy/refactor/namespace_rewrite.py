"""The changes to one file that moves between namespaces call for: its own namespace, its names and its imports."""

import re
from collections.abc import Iterator

from ...hashline.spans import TextSpan
from .namespace_moves import NamespaceMoves
from .namespaces import Import, Imported, Mention, Name, Source

_COMMENT = re.compile(r"[ \t]*//.*")
_COMMENTS = re.compile(r"(?://|#)[^\n]*|/\*.*?\*/", re.DOTALL)


def rewritten(moves: NamespaceMoves, old_path: str, text: str) -> list[TextSpan]:
    source = moves.source(old_path, text)
    if len(source.declarations) > 1:
        moves.unfollowed.append(old_path)
        return []
    if old_path not in moves.namespaces and moves.may_mean_twin(old_path):
        return []
    return sorted(_Rewrite(moves, old_path, source, *moves.namespaces.get(old_path, (source.namespace,) * 2)).spans())


class _Rewrite:
    """The changes to one file, whose own namespace goes from `was` to `now`."""

    def __init__(self, moves: NamespaceMoves, path: str, source: Source, was: Name, now: Name) -> None:
        self._moves, self._rules, self._source, self._was, self._now = moves, source.rules, source, was, now
        self._path = path
        items = [item for statement in source.imports for item in statement.items]
        self._imported = {item.alias or item.name[-1]: item for item in items}
        self._wildcards = [item.name[:-1] for item in items if item.name[-1] == "*"]
        self._mentions = list(source.mentions())
        self._in_use = {*self._imported, *(each.name[0] for each in self._mentions if not each.is_absolute)}
        self._neighbours = moves.definitions_in(was) if was != now else {}
        # The names that need an import from now on, each with its keyword.
        self._needed: dict[Name, str] = {}

    def spans(self) -> Iterator[TextSpan]:
        for each in self._source.declarations:
            if each.name != self._now:
                yield TextSpan(each.start, each.end, self._join(self._now))
        for each in self._mentions:
            if (spelling := self._respelled(each)) and spelling != self._source.text[each.start : each.end]:
                yield TextSpan(each.start, each.end, spelling)
        if self._rules.members:
            self._need_loose_members()
        yield from self._import_spans()

    def _need_loose_members(self) -> None:
        moves = self._moves
        in_sight = self._now, *(moves.successor(each) or each for each in self._wildcards)
        for namespace in filter(moves.is_left, {self._was, *self._wildcards}):
            for name in moves.loose_members_in(namespace, self._path, self._source):
                if name[:-1] not in in_sight:
                    self._needed[name] = self._rules.importing

    def _respelled(self, mention: Mention) -> str | None:
        name, moves = mention.name, self._moves
        first, rest = name[0], name[1:]
        if mention.is_absolute:
            return self._absolute(moves.renamed(name))
        if item := self._imported.get(first):
            kept, meant = self._following(item), moves.renamed(item.name + rest)
            is_alike = meant == kept.name + rest
            return self._join((kept.alias or kept.name[-1], *rest)) if is_alike else self._absolute(meant)
        if rest and self._rules.has_relative_names:
            is_own = first == self._rules.declaring
            meant = moves.renamed(self._was + (rest if is_own else name))
            return None if meant == self._now + (rest if is_own else name) else self._absolute(meant)
        if first in self._source.nested_types:
            return None
        if first in self._neighbours or (*self._was, first) in moves.renames:
            return self._bare((*self._was, first), rest)
        for namespace in self._wildcards:
            if (*namespace, first) in moves.renames and first not in moves.definitions_in(self._was):
                return self._bare((*namespace, first), rest)
        return None if self._rules.has_relative_names else self._join(self._qualified(name))

    def _qualified(self, name: Name) -> Name:
        for end in range(2, len(name) + 1) if self._rules.members else ():
            if len(homes := self._moves.homes(name[:end])) == 1:
                return homes.pop() + name[end - 1 :]
        return self._moves.renamed(name)

    def _bare(self, old: Name, rest: Name) -> str:
        """Spells a name that needed no import of its own, and notes the import if it needs one now."""
        new = self._moves.renamed(old)
        if old[:-1] == self._was and new[:-1] != self._now:
            self._moves.parted.setdefault(old, set()).update(self._source.words)
        if self._is_taken(old, new) and old[-1] not in self._source.definitions:
            return self._absolute(new + rest)
        if new[:-1] not in (self._now, *(self._moves.successor(each) or each for each in self._wildcards)):
            self._needed[new] = self._neighbours.get(old[-1], self._rules.importing)
        return self._join((new[-1], *rest))

    def _is_taken(self, old: Name, new: Name) -> bool:
        return new[-1] != old[-1] and new[-1] in self._in_use

    def _following(self, item: Imported) -> Imported:
        if item.name[-1] == "*" and (successor := self._moves.successor(item.name[:-1])):
            return Imported((*successor, "*"))
        new = self._moves.renamed(item.name)
        keeps_name = self._rules.has_aliases and self._is_taken(item.name, new)
        return item._replace(name=new, alias=item.alias or (item.name[-1] if keeps_name else None))

    def _successors(self, item: Imported) -> list[Imported]:
        """One import brings in a type and all the functions of its name, and those may be parted."""
        homes = self._moves.homes(item.name) if self._rules.members else set[Name]()
        others = [item._replace(name=(*home, item.name[-1])) for home in sorted(homes)]
        if others and item.name[-1] not in self._moves.definitions_in(item.name[:-1]):
            return others
        return list(dict.fromkeys([self._following(item), *others]))

    def _import_spans(self) -> Iterator[TextSpan]:
        text, staying = self._source.text, list[Import]()
        dropped: list[TextSpan] = []
        for statement in self._source.imports:
            items = [new for old in statement.items for new in self._successors(old) if not self._is_needless(old, new)]
            if not items:
                dropped.append(_without(text, statement))
                continue
            staying.append(statement._replace(items=items))
            if items != statement.items:
                comments = _COMMENTS.findall(text, statement.start, statement.end)
                lines = [*comments, *(self._statement(statement.keyword, item) for item in items)]
                yield TextSpan(statement.start, statement.end, _line_break(text, statement.start).join(lines))
        yield from self._added(staying)
        # Where a whole paragraph of imports goes, so does the blank line below it.
        for paragraph in _joined(dropped):
            is_whole = text.endswith("\n\n", 0, paragraph.start) and text.startswith("\n", paragraph.end)
            yield paragraph._replace(end=paragraph.end + is_whole)

    def _is_needless(self, old: Imported, new: Imported) -> bool:
        """Whether it has only now become a neighbour."""
        return not new.alias and new.name[:-1] == self._now and old.name[:-1] != self._was

    def _added(self, staying: list[Import]) -> Iterator[TextSpan]:
        """Each goes after the import of its kind that sorts just before it."""
        text = self._source.text
        places: dict[int, str] = {}
        present = {item.name for statement in staying for item in statement.items if not item.alias}
        needed = [(name, keyword) for name, keyword in self._needed.items() if name not in present]
        for name, keyword in sorted(needed, key=lambda each: (each[1], _order(each[0]), each[0])):
            line = self._statement(keyword, Imported(name))
            alike = [each for each in staying if each.keyword == keyword]
            if earlier := [each for each in alike if _order(each.items[0].name) < _order(name)]:
                nearest = max(earlier, key=lambda each: _order(each.items[0].name))
                at, line = _past_comment(text, nearest.end), _line_break(text, nearest.start) + line
            elif later := alike or staying:
                at, line = later[0].start, line + _line_break(text, later[0].start)
            else:
                at = _past_comment(text, self._end_of_declaration())
                line = f"\n{line}" if at in places else f"\n\n{line}"
            places[at] = places.get(at, "") + line
        return (TextSpan(at, at, lines) for at, lines in places.items())

    def _end_of_declaration(self) -> int:
        text, end = self._source.text, self._source.declarations[0].end
        if self._rules.terminator:
            return min(text.find(sign, end) % len(text) for sign in ";{") + 1
        return end + text.startswith(";", end)

    def _statement(self, keyword: str, item: Imported) -> str:
        words = keyword, item.kind, self._join(item.name), item.alias and f"as {item.alias}"
        return f"{' '.join(filter(None, words))}{self._rules.terminator}"

    def _absolute(self, name: Name) -> str:
        return self._join(("", *name) if self._rules.has_relative_names else name)

    def _join(self, name: Name) -> str:
        return self._rules.separator.join(name)


def _order(name: Name) -> list[str]:
    return [part.lower() for part in name]


def _line_break(text: str, offset: int) -> str:
    """With the indentation of the line that `offset` is on."""
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return "\n" + line.removesuffix(line.lstrip())


def _past_comment(text: str, offset: int) -> int:
    return found.end() if (found := _COMMENT.match(text, offset)) else offset


def _without(text: str, statement: Import) -> TextSpan:
    """Takes out a statement, and its line if nothing else is on that."""
    start = text.rfind("\n", 0, statement.start) + 1
    if text.startswith("\n", statement.end) and not text[start : statement.start].strip():
        return TextSpan(start, statement.end + 1, "")
    return TextSpan(statement.start, statement.end, "")


def _joined(cuts: list[TextSpan]) -> list[TextSpan]:
    joined: list[TextSpan] = []
    for cut in cuts:
        joined.append(cut._replace(start=joined.pop().start) if joined and joined[-1].end == cut.start else cut)
    return joined
