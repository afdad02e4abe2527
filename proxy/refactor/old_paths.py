"""Finding the lines that name a file's or a folder's old path: imports, links, settings and prose."""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from ...base.file_names import is_within
from ...base.system.files import folders_above

_IN_CHAIN = r"[\w@$~%+./-]"
# A name in a PHP namespace, also within a string, or a path as Windows writes it.
_BACKSLASHED = re.compile(r"(?<!\w)\w++(?:\\{1,2}\w++)+")
# Such a file is named after its type and lies in its namespace's folder. Its neighbours need no import.
_NAMED_AFTER_TYPE = (".java", ".php")
_NAMESPACE = re.compile(r"^(?:<\?php )?[ \t]*(?:namespace|package) +([\w.\\]+)", re.MULTILINE)
_FROM_IMPORT = re.compile(r"^[ \t]*from[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]*(\([^)]*\)|(?:.*\\\n)*.*)", re.MULTILINE)
_IMPORTED = re.compile(r"#.*|\bas\s+\w+|(\w+)")
_IMPORTING = re.compile(r"\s*(?:import|(?:pub(?:\(\w+\))? )?(?:use|mod)|package|using)\b|.*\b(?:require|include)\b")
_LINK_OPENING = re.compile(r"""(?:\]\(<?|^ *\[[^\]]+\]: +<?|\b(?:href|src)=["'])\Z""")
_SIGNS_OF_RELATIVE_PATHS = {"./", "](", "]: ", "href=", "src=", "__DIR__"}
_AFTER_OWN_FOLDER = re.compile(r"""__DIR__ *\. *["']\Z""")
_BUILD_SCRIPT = re.compile(
    r"(?:^|/)(?:(?:GNUm|[Mm])akefile(?:\.\w+)?|CMakeLists\.txt|meson\.build|BUILD(?:\.\w+)?|SCons\w+|wscript"
    r"|configure(?:\.\w+)?|(?:setup|build)\.\w+|[^/]+\.(?:mk|cmake|gyp|ninja))$"
)
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".m", ".mm")
_WITH_LINKS = (".md", ".markdown", ".mdx", ".html", ".htm")
# The files that stand for their folder, or whose name an import spells otherwise.
_STAND_INS = ("__init__", "index", "mod")
_MAX_LINE_CHARACTERS = 2000


class _Mention(NamedTuple):
    """Something in a text that may be a path, or the name of a module."""

    start: int
    parts: list[str]
    # Set if it can only start from the file's own folder, or may.
    relative: str | None = None
    is_only_relative: bool = False
    # Says whether one word alone would be the name of a file.
    kind: Literal["path", "import", "quoted", "other"] = "other"


class OldPaths:
    """The places that files or folders have left. `exists` says whether anything is at a path after the moves."""

    def __init__(self, moves: Mapping[str, str], exists: Callable[[str], bool]) -> None:
        self._moves = moves
        self._exists = exists
        self._by_word: dict[str, list[tuple[str, str]]] = {}
        for old, new in moves.items():
            self._by_word.setdefault(_stem(os.path.basename(old)), []).append((old, new))

    @cached_property
    def words(self) -> set[str]:
        """Any text that names an old path holds one of these."""
        folders = {
            os.path.basename(os.path.dirname(old)) for word in _STAND_INS for old, _ in self._by_word.get(word, ())
        }
        words = (self._by_word.keys() | folders) - {""}
        # A link escapes all signs, or all but brackets, or only spaces.
        escaped = (quote(os.fsencode(word), safe) for word in words for safe in ("", "()"))
        return {*words, *escaped, *(word.replace(" ", "%20") for word in words)}

    @cached_property
    def _chain(self) -> re.Pattern[str]:
        """A path or a qualified name. It runs on through the spaces and brackets that an old path has."""
        names = {name for old in self._moves for part in old.split("/") for name in (part, _stem(part))}
        odd = sorted((name for name in names if not re.fullmatch(f"{_IN_CHAIN}*", name)), key=len, reverse=True)
        piece = f"(?:{'|'.join(map(re.escape, odd))}|{_IN_CHAIN})" if odd else _IN_CHAIN
        return re.compile(rf"{piece}+(?:::[\w.]+)*")

    def lines_in(self, path: str, text: str, moved_from: str | None = None) -> list[int]:
        """In a file that has moved itself, also the lines whose relative paths now lead nowhere."""
        starts = set[int]()
        # A generated file has the same few names on thousands of lines.
        verdicts: dict[tuple[object, ...], bool] = {}
        words = self.words | _SIGNS_OF_RELATIVE_PATHS if moved_from else self.words
        for mention in _mentions(path, text, words, self._chain):
            if (key := (mention.relative, mention.is_only_relative, mention.kind, *mention.parts)) not in verdicts:
                is_lost = moved_from is not None and self._has_lost_its_way(path, moved_from, mention)
                verdicts[key] = is_lost or self._is_old(path, mention) or self._is_built_by_name(path, mention)
            if verdicts[key]:
                starts.add(mention.start)
        if path.endswith(_NAMED_AFTER_TYPE):
            starts.update(self._outdated_types(path, text, moved_from or path))
        between = (text.count("\n", *span) for span in pairwise([0, *sorted(starts)]))
        return sorted({above + 1 for above in accumulate(between)})

    def _outdated_types(self, path: str, text: str, was_at: str) -> Iterator[int]:
        """A namespace that is the old folder's, and the bare names of types that are no longer in this folder."""
        folder, old_folder, extension = os.path.dirname(path), os.path.dirname(was_at), os.path.splitext(path)[1]
        if folder != old_folder and (found := _NAMESPACE.search(text)):
            parts = re.split(r"[.\\]", found[1])
            if _shared_end(parts, old_folder.split("/")) > _shared_end(parts, folder.split("/")):
                yield found.start(1)
        if folder != old_folder:
            yield from (each.start() for each in re.finditer(r"\b__NAMESPACE__\b", text))
        for old, new in self._moves.items():
            name = _stem(os.path.basename(old))
            is_neighbour = old == os.path.join(old_folder, name + extension)
            if not is_neighbour or new == os.path.join(folder, name + extension):
                continue
            if not re.search(rf"(?m)^(?:import|use) (?!static).*\W{re.escape(name)};", text):
                yield from (each.start() for each in re.finditer(rf"(?<![\w$.\\]){re.escape(name)}\b", text))

    def _is_old(self, path: str, mention: _Mention) -> bool:
        if mention.relative is not None:
            place = os.path.normpath(os.path.join(os.path.dirname(path), mention.relative))
            if self._exists(place) and not any(is_within(place, old) for old in self._moves):
                return False
            if any(_leads_to(place, old) for old in self._moves):
                return not self._exists(place)
        return not mention.is_only_relative and self._ends_as_old(path, mention)

    def _is_built_by_name(self, path: str, mention: _Mention) -> bool:
        """A build script often gives only a source's name, as `"a"`, `a.c` or `a.o`, and adds the folder elsewhere.

        It also names a folder beside it by one word, as in `add_subdirectory(a)`.
        """
        if len(mention.parts) != 1 or not _BUILD_SCRIPT.search(path):
            return False
        name, folder = mention.parts[0], os.path.dirname(path)
        if (beside := os.path.join(folder, name)) in self._moves and not self._exists(beside):
            return True
        for old, new in self._by_word.get(_stem(name), ()) if mention.kind in ("path", "quoted") else ():
            follows_variable = mention.kind == "path" and mention.relative is None and name == os.path.basename(old)
            is_source = old.endswith(_COMPILED) and os.path.splitext(name)[1] in ("", ".o", os.path.splitext(old)[1])
            if (follows_variable or is_source) and new != os.path.join(folder, os.path.basename(old)):
                return True
        return False

    def _ends_as_old(self, path: str, mention: _Mention) -> bool:
        for end, part in enumerate(mention.parts, 1):
            parts = mention.parts[:end]
            for old, new in self._by_word.get(_stem(part), ()):
                if mention.kind == "import" and end == 1 and self._exists(f"{os.path.dirname(old)}/__init__.py"):
                    continue  # A module of a package is never imported by its own name alone.
                if mention.kind != "path" and old.endswith(".kt") and os.path.dirname(old) == os.path.dirname(new):
                    continue  # A Kotlin class keeps its name when its file gets another.
                as_old, as_new = _likeness(mention, parts, old), _likeness(mention, parts, new)
                # A file's bare name stays true wherever the file goes.
                is_bare = mention.kind != "path" or len(mention.parts) == 1
                if as_old > as_new or (as_old == as_new > 0 and not is_bare):
                    return not self._is_found(path, "/".join(parts))
        return False

    def _is_found(self, path: str, name: str) -> bool:
        """Whether the name means something that exists, as when another project has a folder like the moved one."""
        for folder in ["", *folders_above(path)]:
            for start in (folder, os.path.join(folder, "src")):
                place = os.path.join(start, name)
                is_moved = any(_leads_to(place, new) for new in self._moves.values())
                if self._exists(place) and (not is_moved or os.path.basename(start) in ("", "src")):
                    return True
        return False

    def _has_lost_its_way(self, path: str, moved_from: str, mention: _Mention) -> bool:
        if not mention.is_only_relative or mention.relative is None:
            return False
        was, now = (
            os.path.normpath(os.path.join(os.path.dirname(each), mention.relative)) for each in (moved_from, path)
        )
        inside = (new + was.removeprefix(old) for old, new in self._moves.items() if is_within(was, old))
        is_known = any(map(self._exists, [was, *inside])) or any(_is_file(was, old) for old in self._moves)
        return is_known and not self._exists(now)


def _mentions(path: str, text: str, words: set[str], chain: re.Pattern[str]) -> Iterator[_Mention]:
    """Only from the lines that hold one of the `words`."""
    imports = list(_FROM_IMPORT.finditer(text)) if path.endswith((".py", ".pyi", ".ipynb")) else []
    for found in imports:
        yield from _imported(found)
    for start, line in _lines_with(words, text):
        last = bisect_right(imports, start, key=lambda each: each.start()) - 1
        if len(line) < _MAX_LINE_CHARACTERS and not (last >= 0 and start < imports[last].end()):
            for found in chain.finditer(line):
                if path.endswith(_WITH_LINKS) or _may_name(found[0], words):
                    yield from _readings(path, line, found, start)
            for found in _BACKSLASHED.finditer(line):
                yield _Mention(start + found.start(), re.split(r"\\+", found[0]))


def _may_name(chain: str, words: set[str]) -> bool:
    """A quick test, which spares most of the names in a long line of code a closer look."""
    if "/" in chain or "%" in chain or chain in words:
        return True
    return not words.isdisjoint(chain.replace("::", ".").split("."))


def _lines_with(words: set[str], text: str) -> list[tuple[int, str]]:
    """Each with its offset. The others are never split off, since a folder that moves may hold much data."""
    lines: dict[int, str] = {}
    for word in words:
        end = 0
        while (at := text.find(word, end)) >= 0:
            start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text) + 1
            lines[start] = text[start : end - 1]
    return sorted(lines.items())


def _imported(found: re.Match[str]) -> Iterator[_Mention]:
    dots, module = found[1], [part for part in found[2].split(".") if part]
    names = ((each.start() + found.start(3), each[1]) for each in _IMPORTED.finditer(found[3]) if each[1])
    whole = [(start, [*module, name]) for start, name in names if not dots or name.islower()]
    for start, parts in [(found.start(1), module), *whole]:
        relative = "/".join([".", *[".."] * (len(dots) - 1), *parts]) if dots else None
        # A name from a package may be no file, so only the package can be said to be missing.
        yield _Mention(
            start if parts[-1:] != module[-1:] else found.start(1),
            parts,
            relative,
            bool(dots),
            "import" if parts is module else "other",
        )


def _readings(path: str, line: str, found: re.Match[str], offset: int) -> Iterator[_Mention]:
    chain, start, before = unquote(found[0].rstrip(".")), offset + found.start(), line[: found.start()]
    if chain.startswith("/") and _AFTER_OWN_FOLDER.search(before):
        chain = f".{chain}"
    is_local = not line.startswith(":", found.end()) and not chain.startswith("/")
    is_link = is_local and path.endswith(_WITH_LINKS) and _LINK_OPENING.search(before) is not None
    if "/" in chain or is_link:
        parts = [part for part in chain.split("/") if part.strip(".@~")]
        relative = None if chain.startswith("/") else chain
        yield _Mention(start, parts, relative, is_link or chain.startswith(("./", "../")), kind="path")
    # A Go package's own name is no path.
    elif not (before.endswith(" as ") or (before == "package " and path.endswith(".go"))):
        kind = "import" if _IMPORTING.match(line) else "quoted" if before.endswith(("'", '"', "`")) else "other"
        yield _Mention(start, re.split(r"\.|::", chain), kind=kind)
        if "." in chain:
            yield _Mention(start, [chain], chain, kind="path")


def _leads_to(place: str, old: str) -> bool:
    return is_within(place, old) or _is_file(place, old)


def _is_file(place: str, path: str) -> bool:
    """An import leaves out the extension, gives that of the compiled file, or names the folder."""
    if place.endswith((".js", ".jsx", ".mjs", ".cjs")):
        place = _without_extension(place)
    is_stand_in = _stem(os.path.basename(path)) in _STAND_INS
    return place == _without_extension(path) or (is_stand_in and place == os.path.dirname(path))


def _likeness(mention: _Mention, parts: list[str], path: str) -> int:
    """How many of the last parts are those of the path. 0 if that is too few to mean it."""
    *folders, name = path.split("/")
    if parts[-1] not in (name, _without_extension(name)):
        return 0
    shared = 1 + _shared_end(parts[:-1], folders)
    if shared > 1 or (len(parts) == 1 and mention.kind in ("path", "import")):
        return shared
    # What is at the root has no more than its name, after an address or the name of the whole project.
    is_from_root = mention.kind == "path" or parts[0] == "crate" or (len(parts) == 1 and mention.kind == "quoted")
    return int(is_from_root and not folders)


def _shared_end(parts: list[str], folders: list[str]) -> int:
    pairs = list(zip(reversed(parts), reversed(folders), strict=False))
    return next((index for index, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


def _stem(name: str) -> str:
    return name.lstrip(".").partition(".")[0]


def _without_extension(path: str) -> str:
    return os.path.splitext(path)[0]
