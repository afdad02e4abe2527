"""Measures outlines against an oracle, and the syntax check against real commits. docs/syntax.md has the figures.

    PYTHONPATH=scripts .venv/bin/python benchmarks/languages.py ruby=~/src/sinatra cpp=~/src/fmt

Each argument is a grammar's name and a git checkout. `--verbose` lists every disagreement.
"""

import argparse
import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from language_oracles import ORACLES
from pillion.hashline.document import Document
from pillion.hashline.splice import splices_between
from pillion.indexers.symbols.symbol import Symbol
from pillion.indexers.syntax.trees import SyntaxTrees

COMMITS = 100
MISTAKES = 100
# What is held against an oracle that lacks it. They differ on variables, fields and tests.
MAIN_KINDS = ("function", "method", "class", "struct", "interface", "trait", "enum", "module", "table", "view")
# Each takes a line of code, and breaks it.
BREAKERS = (
    (re.compile(r"^(\s*[A-Za-z_$][^\"'#/`-]*\([^\"'#/`]*)\)(;?)$"), r"\1\2"),
    (re.compile(r"^(\s*[A-Za-z_$][\w$ .]* = )([\w$][^\"'#/`]*)$"), r"\1= \2"),
)


class Project:
    """One checkout's files in one language."""

    def __init__(self, trees: SyntaxTrees, grammar: str, root: Path, tell: Callable[[str], None]) -> None:
        self.trees, self.grammar, self.root, self.tell = trees, grammar, root, tell
        listed = self.git("ls-files", "-z").decode().split("\0")
        self.files = [path for path in listed if self.is_ours(path) and (root / path).is_file()]
        self.files = [path for path in self.files if b"\0" not in (root / path).read_bytes()]

    def git(self, *arguments: str) -> bytes:
        return subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, check=True).stdout

    def is_ours(self, path: str) -> bool:
        grammar = self.trees.grammars().for_path(path)
        return bool(grammar) and (self.grammar == grammar.name or (self.grammar, path[-2:]) == ("cpp", ".h"))

    def document(self, path: str) -> Document:
        return Document((self.root / path).read_bytes())

    def agreement(self) -> str:
        """How many of the oracle's definitions the outlines have, and how many of their main ones the oracle has."""
        if self.grammar not in ORACLES:
            return "| | |"
        title, oracle = ORACLES[self.grammar]
        theirs: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for path, name, line in set(oracle(self.root, self.files)):
            theirs[path].append((name, line))
        found = main = confirmed = 0
        for path, definitions in theirs.items():
            document, by_name, matched = self.document(path), defaultdict(list), set()
            symbols = self.trees.symbols(path, document) or ()
            for symbol in symbols:
                by_name[plain(symbol.name)].append(symbol)
            for name, line in definitions:
                same = [each for each in by_name[plain(name)] if self.is_at(each, line)]
                found += bool(same)
                matched.update(same)
                if not same:
                    self.tell(f"missed {path}:{line} {name} | {document.lines[line - 1].strip()[:100]}")
            for symbol in symbols:
                is_local = title == "hasktags" and symbol.depth
                if symbol.kind in (MAIN_KINDS[:2] if title == "lizard" else MAIN_KINDS) and not is_local:
                    main, confirmed = main + 1, confirmed + (symbol in matched)
                    if symbol not in matched:
                        self.tell(f"extra {path}:{symbol.line} {symbol.name} | {document.lines[symbol.line - 1][:100]}")
        return f"{title} | {share(found, sum(map(len, theirs.values())))} | {share(confirmed, main)} |"

    def is_at(self, symbol: Symbol, line: int) -> bool:
        """In Haskell a function starts at its signature, and the oracle also names its equations."""
        return symbol.first_line <= line <= (symbol.end_line if self.grammar == "haskell" else symbol.line)

    def commits(self) -> Iterator[tuple[str, list[tuple[str, str, str]]]]:
        """The latest that add or change such files, merges aside, with the path and blobs of each file."""
        log = self.git(
            "log", "--no-merges", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=AM", "--format=%x00%h", "-2000"
        )
        for entry in log.decode(errors="replace").split("\0")[1:]:
            changes = re.findall(r"(?m)^:\d+ 100\d+ (\w+) (\w+) \w\t(.*)", entry)
            if ours := [(path, old, new) for old, new, path in changes if self.is_ours(path)]:
                yield entry[:10], ours

    def false_warnings(self) -> str:
        warned = count = 0
        for commit, changes in islice(self.commits(), COMMITS):
            warnings = []
            for path, old, new in changes:
                before, after = (
                    Document(self.git("cat-file", "blob", each)) if each.strip("0") else None for each in (old, new)
                )
                warnings += (
                    f"{path}: {each} | {after.lines[each.line - 1].strip()[:110]}"
                    for each in self.check(path, before, after)[:3]
                )
            warned, count = warned + bool(warnings), count + 1
            for warning in warnings[:5]:
                self.tell(f"warned {commit} {warning}")
        return f"{warned} of {count} |"

    def caught(self) -> str:
        """A check that never warns would have no false warnings either."""
        chance, documents = random.Random(0), {path: self.document(path) for path in self.files}
        places = [
            (path, index, pattern.sub(replacement, line))
            for path, document in documents.items()
            for index, line in enumerate(document.lines)
            for pattern, replacement in BREAKERS
            if len(line) < 200 and pattern.match(line)
        ]
        chosen, caught = chance.sample(places, min(MISTAKES, len(places))), 0
        for path, index, broken in chosen:
            lines = documents[path].lines
            after = Document("\n".join([*lines[:index], broken, *lines[index + 1 :], ""]).encode(errors="replace"))
            if self.check(path, documents[path], after):
                caught += 1
            else:
                self.tell(f"passed {path}:{index + 1} | {broken.strip()[:100]}")
        return f"{caught} of {len(chosen)} |"

    def check(self, path: str, before: Document | None, after: Document) -> list:
        splices = splices_between(before.lines if before else [], after.lines)
        return [each for each in self.trees.new_faults(path, before, after, splices) if each.weight == "warning"]


def plain(name: str) -> str:
    """Without what programs spell differently: qualifiers, quotes, case, `operator`, and the `=` of a setter."""
    name = re.sub(r"[\s`()]|^operator\b", "", name).lower()
    return re.sub(r"(?<=\w)=$", "", re.split(r"(?<=\w)(?:\.|::)(?=\w)", name)[-1])


def share(part: int, whole: int) -> str:
    return f"{int(1000 * part / max(whole, 1)) / 10}% of {whole:,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", metavar="GRAMMAR=FOLDER")
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--only", choices=("agreement", "false_warnings", "caught"), action="append")
    arguments = parser.parse_args()
    for grammar, _, folder in (each.partition("=") for each in arguments.projects):
        root = Path(folder).expanduser().resolve()
        with closing(SyntaxTrees(str(root))) as trees:
            project = Project(trees, grammar, root, print if arguments.verbose else lambda _: None)
            cells = [getattr(project, each)() for each in arguments.only or ("agreement", "false_warnings", "caught")]
            print(f"| {trees.grammars().by_name[grammar].title} | {root.name} |", *cells, flush=True)


if __name__ == "__main__":
    main()
