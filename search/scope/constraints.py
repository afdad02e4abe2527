"""Constraints, in FFF's syntax. Terms of one kind widen a search; other kinds, and negated terms, narrow it."""

import os
import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Literal, NamedTuple

from ...base.errors import InvalidParams, Refusal
from ...base.file_names import is_within
from ...base.kernel.lists import Mask, mask_at, positions_in
from ...base.limits import PATTERN_BYTES, PATTERNS
from ...base.patterns.globs import ANY_FOLDERS, escaped_glob, glob_source, spelled, typed_glob_source
from ...base.patterns.re2 import RegexError, searcher
from ...base.patterns.unicode import composed
from ...indexers.files.path_table import PathTable
from ...workspace.view.paths import Paths

# Whether git's two letters for a file mean that state.
GIT_STATES: dict[str, Callable[[str], bool]] = {
    "modified": lambda letters: letters != "??",
    "staged": lambda letters: letters[0] not in " ?",
    "untracked": lambda letters: letters == "??",
}
_WORD = re.compile(r"(?:\\.|\S)+", re.DOTALL)
_WILD = re.compile(r"[*?\[]|\{[^{}]+\}")
_BRACES = re.compile(r"(?<!\\)\{([^{}]+)\}")
_PLAIN_END = re.compile(r"[^*?\]\\/]*\Z")
_SEGMENT = re.compile(r"/[^/]+/")
_SCOPE_FOLDER = re.compile(r"@[^/]+/")
_MAX_SPELLINGS = 256


class Term(NamedTuple):
    """One condition on paths.

    A `name` is looked for in the `place`s. A `file` says both, and so adds to whatever those choose.
    """

    kind: Literal["name", "place", "file", "git"]
    negated: bool
    # A git state, or else a glob for what follows `prefix` in a path. One that ends in a slash is for folders.
    text: str
    prefix: str = ""
    any_depth: bool = False


class Constraints(NamedTuple):
    """The terms that choose which files a request covers."""

    terms: tuple[Term, ...] = ()
    # Files, and folders with a final slash, that were named outright and so are searched even if ignored.
    named: tuple[str, ...] = ()

    @property
    def asks_git(self) -> bool:
        return any(term.kind == "git" for term in self.terms)

    def may_reach(self, folder: str) -> bool:
        """Whether the folder is worth a mention when it cannot be looked into."""
        places = [term for term in self.terms if term.kind == "place" or (term.kind == "file" and not term.negated)]
        return not places or bool(Constraints(tuple(places)).mask(PathTable([f"{folder}x"]), "", {}))

    def mask(self, table: PathTable, prefix: str, states: Mapping[str, str]) -> Mask:
        """`prefix` is the client's folder."""
        result = table.under(prefix)
        for path in self.named:
            if not path.startswith(prefix):
                result |= _term_mask(table, _exactly(path, "place", False), states)
        wanted: dict[str, Mask] = {}
        for term in self.terms:
            mask = _term_mask(table, term, states)
            if term.negated:
                result &= ~mask
            else:
                wanted[term.kind] = wanted[term.kind] | mask if term.kind in wanted else mask
        if "file" in wanted:
            files = wanted.pop("file")
            others = [wanted.pop(kind) for kind in ("name", "place") if kind in wanted]
            wanted["file"] = files | (others[0] & others[-1]) if others else files
        for mask in wanted.values():
            result &= mask
        return result


def words_of(given: str | Sequence[str], field: str) -> list[str]:
    """A string is split at spaces that have no backslash before them. Each item of a list is one word."""
    words: list[str] = _WORD.findall(given) if isinstance(given, str) else [word for word in given if word]
    if len(words) > PATTERNS or any(len(word) > PATTERN_BYTES for word in words):
        raise Refusal("too_large", f"`{field}` takes {PATTERNS:,} words of at most {PATTERN_BYTES >> 10} KiB.")
    for word in words:
        try:
            if b"\0" in os.fsencode(word):
                raise InvalidParams(f"`{field}` holds a NUL character")
        except UnicodeEncodeError:
            raise InvalidParams(f"`{field}` holds a lone surrogate") from None
    return words


def looks_like_constraint(word: str) -> bool:
    """For `find`, where the other words are the query. Brackets are common in file names."""
    return (
        word.startswith(("!", "git:"))
        or word.endswith("/")
        or "*" in word
        or ("," in word and bool(_BRACES.search(word)))
    )


def parse_constraints(words: Sequence[str], paths: Paths, field: str) -> Constraints:
    terms: list[Term] = []
    named: list[str] = []
    for word in words:
        negated, text = word.startswith("!"), word.removeprefix("!")
        if not text:
            raise InvalidParams(f"`{field}` has a `!` with nothing after it")
        if not text.startswith("git:"):
            terms += _path_terms(text, negated, paths, field, [] if negated else named)
        elif text[4:] in GIT_STATES:
            terms.append(Term("git", negated, text[4:]))
        else:
            raise InvalidParams(f"`{field}` has {text!r}; the states are git:{', git:'.join(GIT_STATES)}")
    return Constraints(tuple(terms), tuple(named))


def spellings_of(glob: str, field: str) -> list[str]:
    """What its braces stand for."""
    spellings = list(islice(_expanded(glob), _MAX_SPELLINGS + 1)) if glob.count("{") < 64 else []
    if not 0 < len(spellings) <= _MAX_SPELLINGS:
        raise Refusal("too_large", f"The braces in `{field}` stand for more than {_MAX_SPELLINGS} globs.")
    return spellings


def _path_terms(text: str, negated: bool, paths: Paths, field: str, named: list[str]) -> Iterator[Term]:
    name = _plain_name(text.replace("\\ ", " "), paths, field)
    if _WILD.search(text) and not os.path.lexists(_place(paths, name)):
        spellings = spellings_of(text, field)
        if spellings != [text]:
            for spelling in filter(None, spellings):
                yield from _path_terms(spelling, negated, paths, field, named)
            if "," in text:
                return
        # Brackets, and braces with no comma, may be part of a real name: `[id].tsx`, `{{project}}/`.
        with _unless_excluding(negated):
            yield _glob_term(text, negated, paths, field, named)
        if re.search(r"[*?\\]", name):
            return
    with _unless_excluding(negated):
        yield from _name_terms(text, name, negated, paths, field, named)


@contextmanager
def _unless_excluding(negated: bool) -> Generator[None]:
    """What lies outside the workspace, or in `.git`, is never searched, so to exclude it is to ask for nothing."""
    try:
        yield
    except Refusal as refusal:
        if not negated or refusal.reason != "outside_workspace":
            raise


def _plain_name(name: str, paths: Paths, field: str) -> str:
    """The file that `@a.py` or `file:///a.py` stands for, if it exists."""
    plain = paths.plain(name)
    if plain.name == name or _SCOPE_FOLDER.fullmatch(name) or not os.path.lexists(paths.absolute(plain.name)):
        return name
    if plain.lines:
        raise Refusal("ambiguous", f"`{field}` has {name}, and chooses whole files, not lines. Give {plain.name}.")
    return plain.name


def _place(paths: Paths, name: str) -> str:
    """`@types/` is a folder's name at any depth, and no mention of `types/`."""
    return paths.absolute(f"./{name}" if _SCOPE_FOLDER.fullmatch(name) else name)


def _name_terms(text: str, name: str, negated: bool, paths: Paths, field: str, named: list[str]) -> Iterator[Term]:
    exists = os.path.lexists(_place(paths, name))
    # FFF writes a folder at any depth as /src/ too.
    if name.startswith("/") and not name.startswith(paths.root + "/") and (not exists or _SEGMENT.fullmatch(name)):
        yield from _path_terms(text.lstrip("/"), negated, paths, field, named)
        return
    is_folder = name.endswith("/") or os.path.isdir(paths.absolute(name))
    kind = _kind_of(name, is_folder, exists)
    anchored = _is_anchored(name) or (exists and not negated and "/" in name.rstrip("/"))
    if anchored or (exists and not negated):
        # To leave out a link is not to leave out its target.
        keeps_link = negated and os.path.islink(paths.absolute(name))
        folder, base = os.path.split(name)
        path = os.path.join(_confined(paths, folder or "."), base) if keeps_link else _confined(paths, name)
        path = os.path.join(path, "") if is_folder else path
        named.append(path)
        yield _exactly(path, kind, negated)
    if not anchored:
        glob = escaped_glob(name.rstrip("/"))
        prefix = paths.prefix if is_folder or "/" in name else ""
        yield Term(kind, negated, f"{glob}/" if is_folder else glob, prefix, any_depth=True)
        if not exists and not is_folder:
            yield Term(kind, negated, f"{glob}/", paths.prefix, any_depth=True)


def _kind_of(name: str, is_folder: bool, exists: bool) -> Literal["name", "place", "file"]:
    if is_folder:
        return "place"
    if exists:
        return "file"
    return "place" if "/" in name else "name"


def _glob_term(text: str, negated: bool, paths: Paths, field: str, named: list[str]) -> Term:
    if glob_source(os.fsencode(text)) is None:
        raise InvalidParams(f"`{field}` has the broken glob {text!r}. Put a backslash before a literal bracket")
    if "/" not in text.rstrip("/"):
        kind, prefix = ("place", paths.prefix) if text.endswith("/") else ("name", "")
        return Term(kind, negated, text, prefix, any_depth=True)
    folder = text[: text.rfind("/", 0, next(_WILD.finditer(text)).start()) + 1]
    # A folder that exists is meant as it is spelled, as `app/[id]/` is.
    while (end := text.find("/", len(folder)) + 1) and end < len(text) and os.path.isdir(paths.absolute(text[:end])):
        folder = text[:end]
    name = folder.replace("\\ ", " ")
    inside = name.lstrip("/")
    is_from_here = not os.path.isdir(name) or os.path.isdir(os.path.join(paths.folder, inside))
    if name.startswith("/") and not name.startswith(paths.root + "/") and is_from_here:
        name = inside
    prefix = os.path.join(_confined(paths, name), "") if name else paths.prefix
    named.append(prefix)
    return Term("file" if text.rpartition("/")[2].strip("*") else "place", negated, text[len(folder) :], prefix)


def _confined(paths: Paths, name: str) -> str:
    if not is_within(os.path.realpath(paths.absolute(name)), paths.root):
        raise Refusal("outside_workspace", f"{name} is outside the workspace {paths.root}, and search covers no more.")
    return paths.for_reading(name)


def _is_anchored(name: str) -> bool:
    return name.startswith(("/", "~/")) or not {".", ".."}.isdisjoint(name.split("/"))


def _exactly(path: str, kind: Literal["name", "place", "file"], negated: bool) -> Term:
    folder, slash, name = path.rpartition("/")
    return Term(kind, negated, escaped_glob(name), folder + slash)


def _expanded(text: str) -> Iterator[str]:
    braces = _BRACES.search(text)
    if not braces:
        yield text
        return
    for choice in braces[1].split(","):
        yield from _expanded(text[: braces.start()] + choice + text[braces.end() :])


def _term_mask(table: PathTable, term: Term, states: Mapping[str, str]) -> Mask:
    if term.kind == "git":
        wanted = {letters for letters in set(states.values()) if GIT_STATES[term.text](letters)}
        return table.where(lambda path: states.get(path) in wanted)
    if not term.text:
        return table.under(term.prefix)
    return table.remembered(term[2:], lambda: _glob_mask(table, term))


def _glob_mask(table: PathTable, term: Term) -> Mask:
    """Names are compared as composed, so that it makes no difference how a file system stores an accent."""
    glob = composed(term.text)
    start = spelled(composed(term.prefix)) + (ANY_FOLDERS.decode() if term.any_depth else "")
    try:
        search = searcher(rf"(?s)\A{start}{typed_glob_source(glob)}" + ("" if glob.endswith("/") else r"\z"))
    except RegexError:
        raise Refusal("too_large", "A glob is too large to compile.") from None

    def matches(path: str) -> bool:
        data = composed(path).encode(errors="surrogatepass")
        return search(data, 0, len(data))[0][0] == 0

    if glob.endswith("/"):
        return table.under(term.prefix) & table.in_folders(matches)
    suffix = next(_PLAIN_END.finditer(glob))[0]
    mask = table.under(term.prefix) & table.ending_in(suffix)
    if glob != ("*" if term.any_depth else "**/*") + suffix:
        return mask_at([at for at in positions_in(mask) if matches(table.paths[at])])
    return mask
