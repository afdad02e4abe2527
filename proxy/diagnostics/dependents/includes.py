"""The files that take in others by `#include`. A compiler sees nothing else of a project, so no other can break."""

import os
import re
from collections.abc import Iterable

from ....search.query.regex_syntax import quote
from ....workspace.call import Call
from ...client.server import Server
from ...detection.detection import file_matches
from ...workspace_index import WorkspaceIndex
from ..baseline import Baseline

_MAX_FILES = 1000
# A file that includes a macro's value may include anything.
_BY_MACRO = r"#[ \t]*include[ \t]+\w"
_BY_FLAG = r"""(?:^|[\s"'\[,])(?:--?include\b|--?imacros|[-/]FI)"""


def includers(
    index: WorkspaceIndex, call: Call, server: Server, baseline: Baseline, paths: Iterable[str]
) -> set[str] | None:
    """These, and all that include one of them through any others, now or at the baseline. None if any file may."""
    language = server.launch.kind.language
    if not language.include or _may_include_by_flag(server) or len(server.ignored.sizes) > _MAX_FILES:
        return None
    if any(language.is_settings(path) and server.is_concerned(path) for path in baseline.texts):
        return None
    generated = ((path, index.document_if_any(call, path)) for path in server.ignored.sizes)
    unindexed = [(path, text.normalised) for path, text in (*baseline.texts.items(), *generated) if text]
    found, latest = set[str](), set(paths)
    while latest:
        found |= latest
        if len(found) > _MAX_FILES:
            return None
        names = "|".join(sorted({quote(os.path.basename(path)) for path in latest}))
        pattern = rf'#.*["</\\](?:{names})[">]|{_BY_MACRO}'
        matching, skipped, _ = index.files_matching(call, pattern)
        earlier = (path for path, text in unindexed if re.search(pattern, text))
        latest = {*matching, *earlier, *filter(server.documents.is_source, skipped)} - found
    return found


def _may_include_by_flag(server: Server) -> bool:
    project = server.launch.project
    places = project.marker, *(f"{project.root}/{name}" for name in (".clangd", "compile_flags.txt"))
    existing = (place for place in places if place and os.path.exists(place))
    # One that is too large to read matches nothing.
    return any(file_matches(place, _BY_FLAG) or not file_matches(place, "") for place in existing)
