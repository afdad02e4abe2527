"""Files that source code takes in by a directive, such as Go's `//go:embed`. Servers do not notice when one goes."""

import glob
import os
import re
from collections.abc import Iterator

from ....search.query.regex_syntax import quote
from ....workspace.call import Call
from .codebase import Codebase

_PATTERN = re.compile(r'"([^"]+)"|`([^`]+)`|(\S+)')


def missing_embeds(call: Call, files: Codebase, directive: str) -> Iterator[str]:
    """A doubt for each pattern of a directive that no file matches."""
    for source in filter(None, map(files.source, files.matching(quote(directive)))):
        folder = os.path.dirname(os.path.join(call.workspace.root, source.path))
        for number, line in enumerate(source.document.lines, 1):
            for pattern in _patterns_on(line.strip(), directive):
                if not glob.glob(pattern, root_dir=folder, include_hidden=True):
                    yield f"{call.paths.name(source.path)}:{number} embeds {pattern}, and there is no such file"


def _patterns_on(line: str, directive: str) -> list[str]:
    if not line.startswith(directive):
        return []
    return ["".join(groups).removeprefix("all:") for groups in _PATTERN.findall(line.removeprefix(directive))]
