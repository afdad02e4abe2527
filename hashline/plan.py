"""From hunks to splices. Each check is its own step, so that a transaction can run one over all files."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from attrs import evolve

from ..base.errors import Refusal
from .patch import Hunk
from .ranges import Ranges, Span
from .splice import Splice


class Block(NamedTuple):
    """A syntax block. Its decorators or attributes run from `first`, and the block itself opens on `head`."""

    first: int
    head: int
    last: int


class Placed(NamedTuple):
    """A hunk fixed to one revision, with the lines that must have been seen."""

    hunk: Hunk
    splice: Splice
    relies_on: Span


def place(hunks: Sequence[Hunk], line_count: int, blocks: Mapping[int, Block | None]) -> list[Placed]:
    """In file order. `blocks` holds, for each block hunk's line, the block that opens there or encloses it."""
    placed = [_place(hunk, line_count, blocks) for hunk in hunks]
    return sorted(placed, key=lambda each: each.splice.start)


def check_overlap(placed: Sequence[Placed]) -> None:
    for earlier, later in pairwise(placed):
        if later.splice.start < earlier.splice.start + max(earlier.splice.removed, 1):
            raise Refusal(
                "overlap",
                f"`{earlier.hunk.header}` and `{later.hunk.header}` overlap or start in the same gap "
                "between lines. Merge them into one hunk",
            )


def unseen_lines(placed: Sequence[Placed], seen: Ranges) -> Ranges:
    """To append depends on no line."""
    return Ranges(each.relies_on for each in placed if each.hunk.operation != "INS.TAIL") - seen


def _place(hunk: Hunk, line_count: int, blocks: Mapping[int, Block | None]) -> Placed:
    operation, first, last = hunk.operation, hunk.first, hunk.last
    if operation == "INS.HEAD":
        return Placed(hunk, Splice(0, 0, hunk.body), (1, min(1, line_count)))
    if operation == "INS.TAIL":
        return Placed(hunk, Splice(line_count, 0, hunk.body), (max(line_count, 1), line_count))
    if not line_count:
        raise Refusal("bad_range", f"`{hunk.header}` names a line, and the file is empty. Use INS.HEAD")
    if first > last:
        raise Refusal("bad_range", f"`{hunk.header}` runs backwards. Put the first line first")
    if first < 1 or last > line_count:
        raise Refusal(
            "bad_range",
            f"`{hunk.header}` is outside lines 1-{line_count}. INS.HEAD and INS.TAIL add at either end",
        )
    if operation.endswith(".BLOCK"):
        block = _block_opening_at(hunk, blocks[first])
        if operation == "INS.AFTER.BLOCK":
            return Placed(hunk, Splice(block.last, 0, hunk.body), (first, first))
        first, last = block.first, block.last
    if operation in ("INS.PRE", "INS.POST"):
        lines_before = first - 1 if operation == "INS.PRE" else first
        return Placed(hunk, Splice(lines_before, 0, hunk.body), (first, first))
    return Placed(hunk, Splice(first - 1, last - first + 1, hunk.body), (first, last))


def _block_opening_at(hunk: Hunk, block: Block | None) -> Block:
    if block is None:
        raise Refusal("bad_range", f"no syntax block opens on line {hunk.first}. Name the lines instead")
    if not block.first <= hunk.first <= block.head:
        corrected = evolve(hunk, first=block.head, last=block.head)
        raise Refusal(
            "bad_range",
            f"no block opens on line {hunk.first}, which {'closes' if hunk.first == block.last else 'is in'} "
            f"the block at lines {block.first}-{block.last}. For that block send `{corrected.header}`",
        )
    return block
