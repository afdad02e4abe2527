"""What moves mean in a language whose files lie in their namespace's folder, such as Java, Kotlin and PHP."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from ...base.file_names import is_within
from ...base.system.files import folders_above
from ...base.wording import listed
from ...hashline.document import Document
from ...indexers.languages.servers import Namespaces
from ...indexers.symbols.symbol import Symbol
from ...search.query.regex_syntax import quote
from ...workspace.call import Call
from ..workspace_index import WorkspaceIndex
from .namespaces import Name, Source

Reader = Callable[[str], Document | None]


class NamespaceMoves:
    """The names that moved files take along. `moves` are of the `family`'s files; `after` reads the result."""

    def __init__(
        self, index: WorkspaceIndex, call: Call, family: Sequence[Namespaces], moves: Mapping[str, str], after: Reader
    ) -> None:
        self._family, self._moves, self._after = family, moves, after
        self._index, self._call = index, call
        # By old path: the namespace that the file had, and the one that it gets.
        self.namespaces: dict[str, tuple[Name, Name]] = {}
        self.renames: dict[Name, Name] = {}
        # The types that are parted from a neighbour that uses them, each with the words of such neighbours.
        self.parted: dict[Name, set[str]] = {}
        # The files that declare several namespaces.
        self.unfollowed: list[str] = []
        # The loose members that may be out of reach, and were therefore not imported.
        self.unsure: set[str] = set()
        self._unparsed: set[str] = set()
        self._members: dict[Name, dict[str, Source]] = {}
        for old, new in moves.items():
            if (before := self._before(old)) and (now := after(new)):
                self._add(old, new, self.source(old, before.normalised), self.source(new, now.normalised), after)

    @property
    def words(self) -> set[str]:
        """Any file that must change holds one of these, or has moved itself."""
        emptied = (old for old, _ in set(self.namespaces.values()) if self.successor(old))
        loose = (name for old, (was, _) in self.namespaces.items() for name in self._loose_members(old, was))
        return {name.strip("`") for name in (*loose, *(name[-1] for name in (*self.renames, *emptied)))}

    @cached_property
    def out_of_reach(self) -> dict[str, list[Symbol]]:
        """By new path, after the rewriting: what only its namespace can reach, if a former neighbour names it."""
        found: dict[str, list[Symbol]] = {}
        for name, words in self.parted.items():
            for old, source in self._files_of(name[:-1]).items():
                path = self._moves.get(old, old)
                if source.rules.reach and name[-1] in source.definitions and (document := self._after(path)):
                    if (symbols := self._index.definitions_if_parsed(path, document)) is None:
                        self._unparsed.add(name[-1])
                    # The type may have got its file's new name.
                    named = {*words, self.renamed(name)[-1], *_implied_interfaces(document, symbols or (), words)}
                    private = _private_to_namespace(source.rules, document, symbols or ())
                    found.setdefault(path, []).extend(each for each in private if each.name in named)
        return found

    def doubts(self) -> Iterator[str]:
        """Why the files may not all be right, once they have been rewritten."""
        name, noun = self._call.paths.name, self._family[0].declaring
        if names := listed(name(new) for old, new in self._moves.items() if old not in self.namespaces):
            yield f"the {noun} of {names} does not follow from its folder"
        if names := listed(sorted({name(path) for paths in self.twins.values() for path in paths})):
            yield f"a moved name is also defined in {names}, so only files nearer to the moved one follow it"
        if names := listed(f"`{each}`" for each in self.clashes):
            yield f"the new {noun} has {names} already"
        if names := listed(name(self._moves.get(path, path)) for path in self.unfollowed):
            yield f"there is more than one {noun} in {names}"
        private = {each.qualified for symbols in self.out_of_reach.values() for each in symbols}
        if names := listed(f"`{each}`" for each in sorted(private | self._unparsed)):
            yield f"what is private to the old {noun} may now be out of reach: {names}"
        if names := listed(f"`{each}`" for each in self._ties()):
            yield f"{names} may need what is now in another {noun}"
        if names := listed(f"`{each}`" for each in sorted(self.unsure)):
            yield f"no import was added for {names}, as the build decides whether it is in reach"

    def _ties(self) -> list[str]:
        """The definitions that may need what is now in another namespace, each with the modifier that says so."""
        tied = set[str]()
        for old, (was, now) in self.namespaces.items():
            files = self._files_of(was)
            parted = [each for path, each in files.items() if self._home(path, was) != now]
            pairs = (
                [pair for other in parted for pair in ((files[old], other), (other, files[old]))]
                if old in files
                else []
            )
            for one, other in pairs:
                tied.update(f"{tie} {name}" for name, tie in one.ties.items() if _is_tied_to(other, name, tie))
        return sorted(tied)

    @cached_property
    def twins(self) -> dict[str, list[str]]:
        """By a moved file's old path: those that stay and define one of its names too, as another project's may."""
        twins: dict[str, list[str]] = {}
        for namespace in {name[:-1] for name in self.renames}:
            files = self._files_of(namespace)
            staying = {path: each.definitions.keys() for path, each in files.items() if path not in self.namespaces}
            for old in files.keys() - staying.keys():
                names = {name for name in files[old].definitions if (*namespace, name) in self.renames}
                names.discard(files[old].holder or "")
                if others := [path for path, defined in staying.items() if defined & names]:
                    twins[old] = others
        return twins

    @cached_property
    def clashes(self) -> list[str]:
        """The moved names that their new namespace defines too."""
        arriving = set(self.renames.values()) - self.renames.keys()
        present = {namespace: self.definitions_in(namespace) for namespace in {name[:-1] for name in arriving}}
        return sorted(name[-1] for name in arriving if name[-1] in present[name[:-1]])

    def renamed(self, name: Name) -> Name:
        """Also of a name that goes on to a member."""
        ends = (end for end in range(len(name), 0, -1) if name[:end] in self.renames)
        return self.renames[name[:end]] + name[end:] if (end := next(ends, 0)) else name

    def definitions_in(self, namespace: Name) -> dict[str, str]:
        """Before the moves. A namespace may have several folders, such as one for its tests."""
        sources = self._files_of(namespace).values() if namespace else ()
        return {name: keyword for each in sources for name, keyword in each.definitions.items()}

    def homes(self, name: Name) -> set[Name]:
        """The namespaces in which a loose member's overloads end up. Empty if none of them moves."""
        namespace = name[:-1]
        if not self.is_left(namespace):
            return set()
        files = self._files_of(namespace).items()
        homes = {self._home(path, namespace) for path, each in files if name[-1] in each.loose_members}
        return homes if homes - {namespace} else set()

    def loose_members_in(self, namespace: Name, path: str, user: Source) -> set[Name]:
        """Where those that a file uses end up. A word may mean anything, so a neighbour must be within reach."""
        found, unsure = set[Name](), set[str]()
        for other, source in self._files_of(namespace).items():
            names, home = source.loose_members_used_by(user), self._home(other, namespace)
            is_in_reach = _is_in_reach(other, path)
            if is_in_reach or (is_in_reach is None and namespace != user.namespace):
                found.update((*home, name) for name in names)
            elif is_in_reach is None and home != self._home(path, namespace):
                unsure |= names
        self.unsure |= unsure - {name[-1] for name in found}
        return found

    def is_left(self, namespace: Name) -> bool:
        return any(old == namespace != new for old, new in self.namespaces.values())

    def successor(self, namespace: Name) -> Name | None:
        """Where its files go, if they all leave. Of several places, any will do."""
        if not self.is_left(namespace):
            return None
        places = {self._home(path, namespace) for path in self._files_of(namespace)}
        return None if namespace in places else min(places, default=None)

    def _home(self, path: str, namespace: Name) -> Name:
        return self.namespaces[path][1] if path in self.namespaces else namespace

    def _loose_members(self, path: str, namespace: Name) -> set[str]:
        source = self._files_of(namespace).get(path)
        return source.loose_members if source else set()

    def source(self, path: str, text: str) -> Source:
        return Source(next(each for each in self._family if path.endswith(each.suffix)), path, text)

    def may_mean_twin(self, path: str) -> bool:
        """Of two files that define a name, the nearer is meant."""
        pairs = ((old, twin) for old, twins in self.twins.items() for twin in twins)
        return any(len(os.path.commonpath([path, twin])) >= len(os.path.commonpath([path, old])) for old, twin in pairs)

    def _files_of(self, namespace: Name) -> dict[str, Source]:
        if namespace not in self._members:
            rules, suffixes = self._family[0], tuple(each.suffix for each in self._family)
            declaration = rf"\b{rules.declaring}\s+{quote(rules.separator.join(namespace))}\s*(?:[;{{/]|$)"
            paths = self._index.files_matching(self._call, declaration).paths
            texts = ((path, self._before(path)) for path in paths if path.endswith(suffixes))
            sources = ((path, self.source(path, text.normalised)) for path, text in texts if text)
            self._members[namespace] = {path: each for path, each in sources if each.namespace == namespace}
        return self._members[namespace]

    def _add(self, old: str, new: str, before: Source, now: Source, after: Reader) -> None:
        """Leaves out a file whose namespace did not follow from its folder, or cannot from its new one."""
        was, rules = before.namespace, before.rules
        old_name, new_name = (os.path.basename(path).removesuffix(rules.suffix) for path in (old, new))
        if rules.manifest:
            is_in_place = old_name in before.definitions and _by_manifest(rules, old, self._before) == was
            namespace = _by_manifest(rules, new, after) if is_in_place else None
        else:
            namespace = _by_folders(rules, old, new, was)
        if not (was and namespace) or now.namespace not in (was, namespace):
            return
        changing = {old_name: new_name} if rules.is_named_after_type else {before.holder: now.holder}
        names = {name: changing.get(name) or name for name in before.definitions}
        if all(part.replace("$", "_").isidentifier() or part.startswith("`") for part in (*namespace, *names.values())):
            self.namespaces[old] = was, namespace
            pairs = (((*was, name), (*namespace, becomes)) for name, becomes in names.items())
            self.renames |= {name: becomes for name, becomes in pairs if name != becomes}

    def _before(self, path: str) -> Document | None:
        return self._index.document_if_any(self._call, path)


def _by_folders(rules: Namespaces, old: str, new: str, was: Name) -> Name | None:
    old_folder, new_folder = (tuple(path.split("/")[:-1]) for path in (old, new))
    old_below, new_below = (_below_source_folder(rules, path) for path in (old, new))
    root = old_folder[: -len(was)]
    if root + was != old_folder:
        if not rules.omits_root or old_below is None or new_below is None:
            return None
        omitted = was[: len(was) - len(old_below)]
        if omitted + old_below != was:
            return None
        return new_below if new_below[: len(omitted)] == omitted else omitted + new_below
    if new_below is not None:
        return new_below
    if new_folder[-len(was) :] == was:
        return was
    return new_folder[len(root) :] if new_folder[: len(root)] == root else None


def _below_source_folder(rules: Namespaces, path: str) -> Name | None:
    usual = re.match(rules.source_folder, path)
    return tuple(path[usual.end() :].split("/")[:-1]) if usual else None


def _implied_interfaces(document: Document, symbols: Sequence[Symbol], words: set[str]) -> set[str]:
    """Those that the methods among the `words` take. A lambda is of such a type without naming it."""
    used = (each for each in symbols if each.name in words and each.kind in ("method", "constructor"))
    named = {word for each in used for word in re.findall(r"[\w$]+", document.lines[each.line - 1])}
    return {each.name for each in symbols if each.kind == "interface"} & named


def _private_to_namespace(rules: Namespaces, document: Document, symbols: Sequence[Symbol]) -> Iterator[Symbol]:
    """What an interface has is public, and so are an enum's constants."""
    interfaces = {each.qualified for each in symbols if each.kind == "interface"}
    for each in symbols:
        *above, own = document.lines[each.first_line - 1 : each.line]
        modifiers = re.split(r"[;{}]", " ".join([*above, own[: each.column]]))[-1]
        is_public = each.kind == "member" or each.qualified.rpartition(rules.separator)[0] in interfaces
        if not (is_public or re.search(rules.reach, modifiers)):
            yield each


def _is_tied_to(other: Source, name: str, modifier: str) -> bool:
    """An operator is used without its name, what is sealed has its subtypes beside it, and the rest come in pairs."""
    return modifier == "operator" or name in (other.words_in_headers if modifier == "sealed" else other.ties)


def _is_in_reach(path: str, user: str) -> bool | None:
    """Whether `user` is compiled with `path`, by Gradle's `MODULE/src/PART/`. None if only the build can tell."""
    (module, part), (own_module, own_part) = _module_and_part(path), _module_and_part(user)
    if "test" in part and "test" not in own_part:
        return False
    if module != own_module:
        return None
    if part in (own_part, own_part.replace("test", "main"), "main", "commonmain", "commontest"):
        return True
    return False if own_part.startswith("common") else None


def _module_and_part(path: str) -> tuple[str, str]:
    module, is_usual, rest = f"/{path}".rpartition("/src/")
    return module, rest.partition("/")[0].lower() if is_usual else ""


def _by_manifest(rules: Namespaces, path: str, read: Reader) -> Name | None:
    """By the innermost folder for which the nearest manifest gives a namespace."""
    for folder in reversed(["", *folders_above(path)]):
        if manifest := read(os.path.join(folder, rules.manifest)):
            roots = {os.path.normpath(os.path.join(folder, root)): name for root, name in _autoloaded(manifest)}
            if around := [root for root in roots if root == "." or is_within(path, root)]:
                root = max(around, key=lambda each: len(each.removeprefix(".")))
                parts = *roots[root].split(rules.separator), *os.path.relpath(path, root).split("/")[:-1]
                return tuple(filter(None, parts))
    return None


def _autoloaded(manifest: Document) -> Iterator[tuple[str, str]]:
    """Each folder with its namespace. Under PSR-0, the folders below it spell the whole namespace."""
    with suppress(ValueError, AttributeError, TypeError):
        settings = json.loads(manifest.normalised)
        for section in ("autoload", "autoload-dev"):
            for standard in ("psr-0", "psr-4"):
                for prefix, folders in settings.get(section, {}).get(standard, {}).items():
                    for folder in [folders] if isinstance(folders, str) else folders:
                        yield os.fspath(folder), prefix if standard == "psr-4" else ""
