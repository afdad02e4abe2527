"""Search results for people and editors: colour on a terminal, and `--vimgrep`."""

import argparse
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from ...handlers.tools.tool import Tool
from .calling import print_text
from .terminal import painted, print_painted

_GREPS = ("grep", "multi_grep")
_PATH, _NUMBER, _MATCH, _REMARK = "35", "32", "1;31", "2"
# Quickfix lists have no next page.
_VIMGREP_LIMIT = 10_000
# Those of grep and ripgrep, which people and agents type from habit.
_SHORT_FLAGS = {
    "-i": ("case", "insensitive"),
    "-w": ("word", True),
    "-l": ("output", "files"),
    "-c": ("output", "count"),
}


def add_arguments(tool: Tool, parser: argparse.ArgumentParser) -> None:
    if tool.name in _GREPS:
        explanation = f"Print path:line:column:text, for up to {_VIMGREP_LIMIT} lines unless --limit is given."
        parser.add_argument("--vimgrep", action="store_true", help=explanation)
        for flag, (name, value) in _SHORT_FLAGS.items():
            explanation = f"As --{name}{'' if value is True else f' {value}'}."
            parser.add_argument(flag, dest=name, action="store_const", const=value, help=explanation)
        parser.add_argument("-C", dest="context", type=int, help="As --context.")
    if tool.name in ("grep", "find", "read"):
        parser.add_argument("more", nargs="*", help=argparse.SUPPRESS)
    if tool.name in (*_GREPS, "find"):
        explanation = "Default: auto, which is on a terminal, unless NO_COLOR is set."
        parser.add_argument("--color", choices=("auto", "always", "never"), default="auto", help=explanation)


def extra_params(tool: Tool, arguments: argparse.Namespace) -> dict[str, Any]:
    params: dict[str, Any] = {}
    if tool.name in _GREPS and arguments.vimgrep and arguments.limit is None:
        params["limit"] = _VIMGREP_LIMIT
    # Several words, as a shell gives them for `*.py`.
    more = [word.removeprefix("\0") for word in getattr(arguments, "more", ())]
    if tool.name == "grep" and arguments.positional_constraints is not None:
        params["constraints"] = [term for word in (arguments.positional_constraints, *more) for term in _terms(word)]
    elif more and tool.name == "read":
        params["paths"] = [*more, *(arguments.paths or ())]
    elif more:
        params["query"] = " ".join([arguments.positional_query, *more])
    return params


def _terms(word: str) -> list[str]:
    """Spaces part a word as they do the param's string, unless it is a path."""
    return [word] if os.path.lexists(word.removeprefix("!")) else re.findall(r"(?s)(?:\\.|\S)+", word)


def print_result(tool: Tool, arguments: argparse.Namespace, result: dict[str, Any]) -> None:
    is_vimgrep = tool.name in _GREPS and arguments.vimgrep and "files" not in result
    text = _vimgrep(result) if is_vimgrep else result["text"]
    if tool.name == "diff" and not sys.stdout.isatty():
        # Whole and alone, for `git apply`.
        summary, _, rest = text.partition("\ndiff --git ")
        print(summary, *(row for row in rest.split("\n") if row.startswith("[Note: ")), sep="\n", file=sys.stderr)
        text = result["diff"].removesuffix("\n")
    if not text:
        return
    if is_vimgrep or tool.name not in (*_GREPS, "find") or not _wants_colour(arguments.color):
        print_text(text)
    else:
        print_painted("\n".join((_find_rows if tool.name == "find" else _grep_rows)(text.split("\n"), result)))


def _wants_colour(choice: str) -> bool:
    if choice != "auto":
        return choice == "always"
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _vimgrep(result: dict[str, Any]) -> str:
    """Columns count bytes, as Vim's do. Whatever is no hit goes to standard error."""
    for row in result["text"].split("\n"):
        if not result["matches"] or row.startswith(("[Note: ", "[Partial: ", "[The page is full")):
            print(row, file=sys.stderr)
    rows: list[str] = []
    for match in result["matches"]:
        offset = match.get("offset", 0)
        start = match["ranges"][0][0] if match["ranges"] else offset
        column = match.get("byteOffset", 0) + len(match["text"][: start - offset].encode()) + 1
        rows.append(f"{match['path']}:{match.get('storedLine', match['line'])}:{column}:{match['text']}")
    return "\n".join(rows)


def _find_rows(rows: list[str], result: dict[str, Any]) -> Iterable[str]:
    for row, file in zip(rows, result["files"], strict=False):
        yield _highlighted(row, [(position, position + 1) for position in file["positions"]])
    yield from (painted(None, row) for row in rows[len(result["files"]) :])


def _grep_rows(rows: list[str], result: dict[str, Any]) -> Iterable[str]:
    ranges = {(each["path"], str(each["line"])): each["ranges"] for each in result["matches"] if "clipped" not in each}
    headers = {f"[{entry['path']}#{entry['tag']}]": entry["path"] for entry in result.get("shown", ())}
    path = None
    for row in rows:
        number, _, text = row.partition(":")
        if row in headers:
            path = headers[row]
            yield painted(_PATH, row)
        elif path and number.isdigit():
            yield f"{painted(_NUMBER, number)}:{_highlighted(text, ranges.get((path, number), ()))}"
        else:
            yield painted(_REMARK if row.startswith("[") else None, row)


def _highlighted(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in ranges:
        pieces += painted(None, text[position:start]), painted(_MATCH, text[start:end])
        position = end
    return "".join([*pieces, painted(None, text[position:])])
