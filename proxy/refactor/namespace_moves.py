"""What moves mean in a language whose types lie in their namespace's folder, such as Java and PHP."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from ...base.file_names import is_within
from ...base.system.files import folders_above
from ...hashline.document import Document
from ...hashline.spans import TextSpan
from ...indexers.languages.servers import Namespaces
from ...search.query.regex_syntax import quote
from ...workspace.call import Call
from ..workspace_index import WorkspaceIndex
from .namespaces import Import, Imported, Mention, Name, Source

Reader = Callable[[str], Document | None]

_COMMENT = re.compile(r"[ \t]*//.*")
_COMMENTS = re.compile(r"(?://|#)[^\n]*|/\*.*?\*/", re.DOTALL)


class NamespaceMoves:
    """The names that moved files take along. `moves` are of one language's files; `after` reads the result."""

    def __init__(
        self, index: WorkspaceIndex, call: Call, rules: Namespaces, moves: Mapping[str, str], after: Reader
    ) -> None:
        self.rules = rules
        self._index, self._call = index, call
        # By old path: the namespace that the file had, and the one that it gets.
        self.namespaces: dict[str, tuple[Name, Name]] = {}
        self.renames: dict[Name, Name] = {}
        # Whether a name was parted from code that used it as a neighbour.
        self.has_parted = False
        # The files that declare several namespaces.
        self.unfollowed: list[str] = []
        self._members: dict[Name, dict[str, Source]] = {}
        for old, new in moves.items():
            if (before := self._before(old)) and (now := after(new)):
                self._add(old, new, Source(rules, before.normalised), Source(rules, now.normalised), after)

    @property
    def words(self) -> set[str]:
        """Any file that must change holds one of these, or has moved itself."""
        emptied = (old for old, _ in set(self.namespaces.values()) if self.successor(old))
        return {name[-1] for name in (*self.renames, *emptied)}

    @cached_property
    def twins(self) -> dict[str, list[str]]:
        """By a moved file's old path: those that stay and define one of its names too, as another project's may."""
        twins: dict[str, list[str]] = {}
        for namespace in {name[:-1] for name in self.renames}:
            files = self._files_of(namespace)
            staying = {path: each.definitions.keys() for path, each in files.items() if path not in self.namespaces}
            for old in files.keys() - staying.keys():
                names = {name for name in files[old].definitions if (*namespace, name) in self.renames}
                if others := [path for path, defined in staying.items() if defined & names]:
                    twins[old] = others
        return twins

    def spans(self, old_path: str, text: str) -> list[TextSpan]:
        source = Source(self.rules, text)
        if len(source.declarations) > 1:
            self.unfollowed.append(old_path)
            return []
        if old_path not in self.namespaces and self._may_mean_twin(old_path):
            return []
        return sorted(_Rewrite(self, source, *self.namespaces.get(old_path, (source.namespace,) * 2)).spans())

    def renamed(self, name: Name) -> Name:
        """Also of a name that goes on to a member."""
        ends = (end for end in range(len(name), 0, -1) if name[:end] in self.renames)
        return self.renames[name[:end]] + name[end:] if (end := next(ends, 0)) else name

    def definitions_in(self, namespace: Name) -> dict[str, str]:
        """Before the moves. A namespace may have several folders, such as one for its tests."""
        sources = self._files_of(namespace).values() if namespace else ()
        return {name: keyword for each in sources for name, keyword in each.definitions.items()}

    def successor(self, namespace: Name) -> Name | None:
        """Where its files go, if they all leave. Of several places, any will do."""
        if not any(old == namespace != new for old, new in self.namespaces.values()):
            return None
        places = {self.namespaces.get(path, (namespace,) * 2)[1] for path in self._files_of(namespace)}
        return None if namespace in places else min(places, default=None)

    def _may_mean_twin(self, path: str) -> bool:
        """Of two files that define a name, the nearer is meant."""
        pairs = ((old, twin) for old, twins in self.twins.items() for twin in twins)
        return any(len(os.path.commonpath([path, twin])) >= len(os.path.commonpath([path, old])) for old, twin in pairs)

    def _files_of(self, namespace: Name) -> dict[str, Source]:
        if namespace not in self._members:
            declaration = rf"\b{self.rules.declaring}\s+{quote(self.rules.separator.join(namespace))}\s*(?:[;{{]|$)"
            paths = self._index.files_matching(self._call, declaration).paths
            texts = ((path, self._before(path)) for path in paths if path.endswith(self.rules.suffix))
            sources = ((path, Source(self.rules, text.normalised)) for path, text in texts if text)
            self._members[namespace] = {path: each for path, each in sources if each.namespace == namespace}
        return self._members[namespace]

    def _add(self, old: str, new: str, before: Source, now: Source, after: Reader) -> None:
        """Leaves out a file whose namespace did not follow from its folder, or cannot from its new one."""
        was, rules = before.namespace, self.rules
        old_name, new_name = (os.path.basename(path).removesuffix(rules.suffix) for path in (old, new))
        if rules.manifest:
            is_in_place = old_name in before.definitions and self._by_manifest(old, self._before) == was
            namespace = self._by_manifest(new, after) if is_in_place else None
        else:
            namespace = self._by_folders(old, new, was)
        if not (was and namespace) or now.namespace not in (was, namespace):
            return
        names = {name: new_name if name == old_name else name for name in before.definitions}
        if all(part.replace("$", "_").isidentifier() for part in (*namespace, *names.values())):
            self.namespaces[old] = was, namespace
            pairs = (((*was, name), (*namespace, becomes)) for name, becomes in names.items())
            self.renames |= {name: becomes for name, becomes in pairs if name != becomes}

    def _by_folders(self, old: str, new: str, was: Name) -> Name | None:
        old_folder, new_folder = (tuple(path.split("/")[:-1]) for path in (old, new))
        root = old_folder[: -len(was)]
        if root + was != old_folder:
            return None
        if usual := re.match(self.rules.source_folder, new):
            return new_folder[usual[0].count("/") :]
        if new_folder[-len(was) :] == was:
            return was
        return new_folder[len(root) :] if new_folder[: len(root)] == root else None

    def _by_manifest(self, path: str, read: Reader) -> Name | None:
        """By the innermost folder for which the nearest manifest gives a namespace."""
        for folder in reversed(["", *folders_above(path)]):
            if manifest := read(os.path.join(folder, self.rules.manifest)):
                roots = {os.path.normpath(os.path.join(folder, root)): name for root, name in _autoloaded(manifest)}
                if around := [root for root in roots if root == "." or is_within(path, root)]:
                    root = max(around, key=lambda each: len(each.removeprefix(".")))
                    parts = *roots[root].split(self.rules.separator), *os.path.relpath(path, root).split("/")[:-1]
                    return tuple(filter(None, parts))
        return None

    def _before(self, path: str) -> Document | None:
        return self._index.document_if_any(self._call, path)


def _autoloaded(manifest: Document) -> Iterator[tuple[str, str]]:
    """Each folder with its namespace. Under PSR-0, the folders below it spell the whole namespace."""
    with suppress(ValueError, AttributeError, TypeError):
        settings = json.loads(manifest.normalised)
        for section in ("autoload", "autoload-dev"):
            for standard in ("psr-0", "psr-4"):
                for prefix, folders in settings.get(section, {}).get(standard, {}).items():
                    for folder in [folders] if isinstance(folders, str) else folders:
                        yield os.fspath(folder), prefix if standard == "psr-4" else ""


class _Rewrite:
    """The changes to one file, whose own namespace goes from `was` to `now`."""

    def __init__(self, moves: NamespaceMoves, source: Source, was: Name, now: Name) -> None:
        self._moves, self._rules, self._source, self._was, self._now = moves, moves.rules, source, was, now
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
        yield from self._import_spans()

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
        return None if self._rules.has_relative_names else self._join(moves.renamed(name))

    def _bare(self, old: Name, rest: Name) -> str:
        """Spells a name that needed no import of its own, and notes the import if it needs one now."""
        new = self._moves.renamed(old)
        if self._is_taken(old, new) and old[-1] not in self._source.definitions:
            return self._absolute(new + rest)
        if new[:-1] not in (self._now, *(self._moves.successor(each) or each for each in self._wildcards)):
            self._needed[new] = self._neighbours.get(old[-1], self._rules.importing)
            self._moves.has_parted |= old[:-1] == self._was
        return self._join((new[-1], *rest))

    def _is_taken(self, old: Name, new: Name) -> bool:
        return new[-1] != old[-1] and new[-1] in self._in_use

    def _following(self, item: Imported) -> Imported:
        if item.name[-1] == "*" and (successor := self._moves.successor(item.name[:-1])):
            return Imported((*successor, "*"))
        new = self._moves.renamed(item.name)
        keeps_name = self._rules.has_aliases and self._is_taken(item.name, new)
        return item._replace(name=new, alias=item.alias or (item.name[-1] if keeps_name else None))

    def _import_spans(self) -> Iterator[TextSpan]:
        text, staying = self._source.text, list[Import]()
        dropped: list[TextSpan] = []
        for statement in self._source.imports:
            items = [new for old in statement.items if not self._is_needless(old, new := self._following(old))]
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
        for name, keyword in sorted(self._needed.items(), key=lambda each: (each[1], _order(each[0]))):
            line = self._statement(keyword, Imported(name))
            alike = [each for each in staying if each.keyword == keyword]
            if earlier := [each for each in alike if _order(each.items[0].name) < _order(name)]:
                nearest = max(earlier, key=lambda each: _order(each.items[0].name))
                at, line = _past_comment(text, nearest.end), _line_break(text, nearest.start) + line
            elif later := alike or staying:
                at, line = later[0].start, line + _line_break(text, later[0].start)
            else:
                start = self._source.declarations[0].end
                at = _past_comment(text, min(text.find(sign, start) % len(text) for sign in ";{") + 1)
                line = f"\n{line}" if at in places else f"\n\n{line}"
            places[at] = places.get(at, "") + line
        return (TextSpan(at, at, lines) for at, lines in places.items())

    def _statement(self, keyword: str, item: Imported) -> str:
        words = keyword, item.kind, self._join(item.name), item.alias and f"as {item.alias}"
        return f"{' '.join(filter(None, words))};"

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
