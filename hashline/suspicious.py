"""Bodies that are probably mistakes. They are reported, never corrected."""

import re
from collections.abc import Iterator, Sequence

from .plan import Placed

_ROW_PREFIX = re.compile(r"(\d{1,9}):", re.ASCII)
_ELISION = re.compile(
    r"\s*(?://|#|--|/\*|<!--)\s*(?:\.\.\.|…)\s*\(?(?:existing|rest of|remaining|unchanged|same as)",
    re.IGNORECASE,
)


def suspicions(lines: Sequence[str], placed: Sequence[Placed]) -> Iterator[str]:
    touched = {index for _, (start, removed, _), _ in placed if removed for index in (start, start + removed - 1)}
    for hunk, (start, removed, body), _ in placed:
        if not body:
            continue
        name = f"`{hunk.header}`"
        prefixes = [_ROW_PREFIX.match(row) for row in body]
        if prefixes[0] and all(prefixes) and abs(int(prefixes[0][1]) - start) <= 2:
            yield f"the body of {name} starts with `{prefixes[0][0]}`, which looks like a pasted row prefix"
        if not removed:
            continue
        old = lines[start : start + removed]
        for edge, neighbour in ((0, start - 1), (-1, start + removed)):
            stays = 0 <= neighbour < len(lines) and neighbour not in touched
            if stays and body[edge].strip() and old[edge] != body[edge] == lines[neighbour]:
                yield f"{name} repeats line {neighbour + 1}, which it does not replace; it now stands twice"
        was, now = _indentation(old), _indentation(body)
        if len(was) == len(now) == 1 and was != now:
            yield f"{name} indents with {now.pop()} where the old lines had {was.pop()}"
        if any(_ELISION.match(row) and row not in old for row in body):
            yield f"the body of {name} has a placeholder comment where code was; the old code is gone"


def _indentation(lines: Sequence[str]) -> set[str]:
    # One space may only align the stars of a comment.
    return {"tabs" if line[0] == "\t" else "spaces" for line in lines if line.startswith(("\t", "  "))}
