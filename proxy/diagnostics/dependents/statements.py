"""Statements and imports, told apart by their layout alone, so in any language. No I/O. Lines count from 1."""

import os
import re
from collections.abc import Iterable, Sequence

WORD = re.compile(r"[^\W\d]\w*")
_IMPORT = re.compile(
    r"""\s*(?:import\b(?!\.)|from\s+[\w.]+\s+import\b|#\s*include\b|///\s*<reference\b|export\s*(?:type\s*)?[{*])"""
)
_LOADS = re.compile(r"""\b(?:require|import)\s*\(?\s*["']""")
_SOURCE = re.compile(r"""["']([^"'\n]+)["']|^\s*(?:from|import)\s+([\w.]+)(?=\s+import\b|\s+as\b|\s*(?:[,#]|$))""")
_BINDING = re.compile(r"([\w$]+)(?:\s+as\s+([\w$]+))?")
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "init")
_MAX_STATEMENT_LINES = 400


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def openers(lines: Sequence[str], number: int) -> list[int]:
    """The line, and then each line that opens a block or a bracket around it, from the inside out."""
    found = [number]
    line = lines[number - 1]
    depth = indentation(line) + line.lstrip().startswith((")", "]", "}"))
    for above in range(number - 1, max(0, number - _MAX_STATEMENT_LINES), -1):
        if not depth:
            break
        if (line := lines[above - 1]).strip() and indentation(line) < depth:
            found.append(above)
            depth = indentation(line)
    return found


def block_end(lines: Sequence[str], number: int) -> int:
    """The last line of what this line opens, with its closing bracket."""
    depth = indentation(lines[number - 1])
    for below in range(number, len(lines)):
        line = lines[below]
        if line.strip() and indentation(line) <= depth:
            return below + line.lstrip().startswith((")", "]", "}"))
    return len(lines)


def imports_in(lines: Sequence[str]) -> dict[int, range]:
    """By line, the lines of the import or re-export that it is part of."""
    openings = (number for number, line in enumerate(lines, 1) if _IMPORT.match(line))
    statements = (range(opening, block_end(lines, opening) + 1) for opening in openings)
    return {number: statement for statement in statements for number in statement}


def importing_lines(lines: Sequence[str]) -> dict[int, str]:
    """By number, those of imports, and those that load a module by a call."""
    imports = imports_in(lines)
    return {number: line for number, line in enumerate(lines, 1) if number in imports or _LOADS.search(line)}


def source_on(line: str) -> str | None:
    """The module that a line of an import names, as it is written."""
    found = _SOURCE.search(line)
    return found and (found[1] or found[2])


def sources_in(lines: Sequence[str]) -> set[str]:
    return set(filter(None, map(source_on, importing_lines(lines).values())))


def bindings(lines: Sequence[str], statement: range, numbers: Iterable[int]) -> set[tuple[str, str, str | None]]:
    """What these lines of an import bind: each name, what it stands for, and the module that has that."""
    shared = source_on(lines[statement[0] - 1]) or source_on(lines[statement[-1] - 1])
    found: set[tuple[str, str, str | None]] = set()
    for line in (lines[number - 1] for number in numbers):
        source = source_on(line) or shared
        text = re.sub(r"""^\s*from\s+[\w.]+|["'][^"']*["']|#.*|//.*""", " ", line)
        found |= {(alias or name, name, source) for name, alias in _BINDING.findall(text.replace("* as", "all as"))}
        # An import of a bare path binds its last part, as in Go.
        if source and not text.replace("import", "").strip(" \t;"):
            found.add((os.path.basename(source), "", source))
    return found


def aliases_on(line: str, names: set[str]) -> set[str]:
    return {alias for name, alias in _BINDING.findall(line) if alias and name in names}


def name_before_dot(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def is_named_by_folder(path: str) -> bool:
    return name_before_dot(path) in _NAMED_BY_FOLDER


def module_of(path: str) -> str:
    """The word by which an import names the file."""
    folder = os.path.basename(os.path.dirname(path))
    return folder if folder and is_named_by_folder(path) else name_before_dot(path) or os.path.basename(path)
