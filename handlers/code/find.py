"""find."""

import os
import re

from ...base.errors import Refusal
from ...base.wording import counted
from ...search.cursor import decoded
from ...search.find.name_index import NameQuery, positions_in
from ...search.scope.constraints import looks_like_constraint, parse_constraints, words_of
from ...search.scope.skipped import Skipped
from ...workspace.call import Call
from ...workspace.view.paths import Paths
from ..replies.search import empty_scope_sentence, folder_sentence
from ..results.search import FindResult, FoundFileFields
from ..services import Services
from ..tools.search import FindParams

# As compilers and editors print it: `:12`, `:12:5`, `:12-20`.
_LOCATION = re.compile(r"(?<=[^\s:]):([0-9]{1,9})(?:[:-][0-9]+)*:?\s*\Z")
_MAX_QUERY_CHARACTERS = 1024
_MAX_FILES = 100_000


def find(services: Services, call: Call, params: FindParams) -> FindResult:
    search, paths = services.search, call.paths
    if len(params.query) > _MAX_QUERY_CHARACTERS:
        raise Refusal(
            "too_large", f"The query has {len(params.query):,} characters, and the limit is {_MAX_QUERY_CHARACTERS:,}."
        )
    location = _LOCATION.search(params.query)
    words = words_of(params.query[: location.start()] if location else params.query, "query")
    # A picker sends the query as it is being typed.
    words = [word for word in words if word != "!"]
    constraints = parse_constraints([word for word in words if looks_like_constraint(word)], paths, "query")
    typed = [word.replace("\\ ", " ") for word in words if not looks_like_constraint(word)]
    if len(words) == len(typed) == 1 and (named := _file_named(paths, typed[0])):
        constraints, typed = constraints._replace(named=(named,)), [named.removeprefix(paths.prefix)]
    wanted = NameQuery.of([word.removeprefix(f"{paths.folder}/").removeprefix("./") for word in typed])
    identity = params.query, params.include_ignored, paths.prefix
    start = decoded(params.cursor, identity)

    scope = search.scope(call, constraints, include_ignored=params.include_ignored, names_only=True)
    limit = min(params.limit, _MAX_FILES)
    found, following = search.finder.page(scope, paths.prefix, wanted, search.favourites(), start, limit)
    names = list(map(paths.name, found))
    cursor = following and following.encoded(identity)
    line = int(location[1]) if location else None

    rows = [name if line is None else f"{name}:{line}" for name in names]
    if cursor:
        rows.append(f"[More files match. Use cursor={cursor} to continue.]")
    if not scope.count:
        rows.append(empty_scope_sentence(scope, params.include_ignored))
    elif not names:
        none = f"No {'more files match' if start.after else 'file matches'} among {counted(scope.count, 'file')}."
        rows.append(f"{none} {folder_sentence(call, constraints)}".rstrip())
    # A file that only resembles the query may stand in for one that was left out.
    is_found = names and all(word.casefold() in names[0].casefold() for word in typed)
    if gaps := Skipped(scope.unreadable_folders if is_found else scope.closed).sentence(paths):
        call.note(gaps)
    files: list[FoundFileFields] = [
        {"path": name, "positions": positions}
        for name, positions in zip(names, positions_in(names, wanted), strict=True)
    ]
    if line is not None:
        for file in files:
            file["line"] = line
    return {"text": "\n".join(rows), "files": files, "line": line, "cursor": cursor}


def _file_named(paths: Paths, word: str) -> str | None:
    """A path that is typed out is found even if it is ignored, or outside the client's folder."""
    name = paths.plain(word).name
    absolute = paths.absolute(name)
    if not os.path.isfile(absolute) or os.path.islink(absolute):
        return None
    try:
        return paths.for_changing(name)
    except Refusal:
        return None
