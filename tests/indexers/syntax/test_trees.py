"""The fast paths against slow oracles: a fresh parse, and Python's own parser."""

import ast
import inspect
import random
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from operator import attrgetter

import pytest

from pillion.hashline.document import Document
from pillion.hashline.splice import Splice
from pillion.indexers.languages.registry import built_in_grammars
from pillion.indexers.languages.tables.python import PYTHON
from pillion.indexers.syntax.parsed import parse, reparse
from pillion.indexers.syntax.parsers import TextToParse, row_splices_of
from pillion.indexers.syntax.trees import SyntaxTrees
from support.client import wait_until

# Whole definitions, so that any sequence of them is valid.
UNITS = {
    "a.py": ["def f():\n    return 'é'", "class A:\n    x = [\n        1,\n    ]", "# 😀", ""],
    "a.js": ["function f() {\n  g(`é\n`);\n}", "const a = <b>\n</b>;", "/* 😀\n*/", ""],
    "a.ts": ["type A = {\n  b: 'é';\n};", "enum E { A }", ""],
    "a.rs": ['fn f() {\n    g("é");\n}', "#[a]\nstruct S;", ""],
    "a.go": ['func f() {\n\tg("é")\n}', "var a = `\n`", ""],
    "a.c": ["int __init f(void)\n{\n\tfor_each(a, b)\n\t\tg();\n}", "#define A \\\n\t1", "/* é */", ""],
    "a.cpp": ["class MY_API A {\n  A();\n};", 'auto s = R"(é\n)";', ""],
    "a.java": ['class A {\n  String s = "é";\n}', "enum E {}", ""],
    "a.lua": ["function f()\n  g([[é\n]])\nend", "local a = 1", ""],
    "a.zig": ['fn f() void {\n    g("é");\n}', "const a = 1;", ""],
    "a.sh": ["f() {\n  echo é\n}", "cat <<E\nx\nE", ""],
}


@pytest.fixture
def trees(tmp_path):
    with closing(SyntaxTrees(str(tmp_path))) as trees:
        yield trees


def nodes(parsed):
    waiting, found = [parsed.root], []
    while waiting:
        node = waiting.pop()
        found.append((node.type, node.byte_range, tuple(node.start_point), tuple(node.end_point)))
        waiting += node.children
    return found


def lines_of(units):
    return [line for unit in units for line in unit.split("\n")]


@pytest.mark.parametrize("name", UNITS)
def test_incremental_reparsing_equals_a_fresh_parse(name):
    chance, grammar = random.Random(name), built_in_grammars().for_path(name)
    units = chance.choices(UNITS[name], k=12)
    document = Document("".join(f"{line}\r\n" for line in lines_of(units)).encode())
    parsed = parse(grammar, document.utf8)
    for _ in range(40):
        places = sorted(chance.sample(range(len(units) + 1), min(3, len(units) + 1)))
        changes = [(at, chance.randint(0, 1), chance.choices(UNITS[name], k=chance.randint(0, 2))) for at in places]
        splices = [
            Splice(len(lines_of(units[:at])), len(lines_of(units[at : at + gone])), lines_of(new))
            for at, gone, new in changes
        ]
        for at, gone, new in reversed(changes):
            units[at : at + gone] = new
        document = document.spliced(splices)
        parsed = reparse(parsed, row_splices_of(splices, document.utf8))
        assert parsed.is_incremental
        fresh = parse(grammar, document.utf8)
        assert (nodes(parsed), parsed.starts) == (nodes(fresh), fresh.starts)


@pytest.mark.parametrize("splice", [Splice(0, 1, ["a = 1"]), Splice(5, 1, ["a = 1"])])
def test_splices_that_do_not_fit_are_not_trusted(trees, splice):
    before, after = Document(b"a = 0\nb = 2 + 3456\n"), Document(b"a = 1\nclass B: ...\n")
    trees.block_at("a.py", before, 1)
    assert trees.new_faults("a.py", before, after, [splice]) == []
    assert [each.name for each in trees.symbols("a.py", after)] == ["a", "B"]


def test_warnings_about_indentation_agree_with_python(trees):
    chance = random.Random(1)
    before = Document(inspect.getsource(textwrap).encode())
    trees.block_at("a.py", before, 1)
    outcomes = set()
    for _ in range(150):
        row = chance.randrange(len(before.lines))
        line = before.lines[row]
        splices = [Splice(row, 1, chance.choice([[], [" " + line], ["    " + line], [line.lstrip()], [line, line]]))]
        after = before.spliced(splices)
        try:
            is_valid = bool(ast.parse(after.text))
        except SyntaxError:
            is_valid = False
        assert (not trees.new_faults("a.py", before, after, splices)) == is_valid, splices
        outcomes.add(is_valid)
    assert outcomes == {True, False}


def test_a_read_parses_ahead_and_the_edit_builds_on_it(trees):
    before, splices = Document(b"a = 1\n"), [Splice(1, 0, ["b = 2"])]
    trees.expect_edit("a.py", before)
    wait_until(lambda: trees.cache.is_held(TextToParse(before, PYTHON).key))
    after = before.spliced(splices)
    assert trees.new_faults("a.py", before, after, splices) == []
    assert trees.parsers.ask(attrgetter("is_incremental"), [TextToParse(after, PYTHON)])


def test_trees_and_workers_are_bounded_under_threads(trees):
    trees.cache.max_bytes_each = 100_000

    def last_line(count):
        return trees.block_at("a.py", Document(b"def f():\n" + b"    g(1)\n" * count), 1).last

    counts = [*range(1, 60)] * 3
    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(last_line, counts)) == [count + 1 for count in counts]
    assert len(trees.parsers.pool) <= trees.parsers.pool.max_workers
    # A worker makes room before each parse, so its latest tree comes on top.
    assert 0 < trees.cache.size <= len(trees.parsers.pool) * 150_000


def test_a_tree_too_large_to_keep_lasts_as_long_as_its_document(trees):
    trees.cache.max_bytes_each = 10
    document = Document(b"a = 1\n")
    key = TextToParse(document, PYTHON).key
    trees.block_at("a.py", document, 1)
    trees.block_at("a.py", Document(b"b = 1\n"), 1)
    assert trees.cache.is_held(key)
    del document
    trees.block_at("a.py", Document(b"c = 1\n"), 1)
    assert not trees.cache.is_held(key)


def test_a_search_leaves_no_tree_behind(trees):
    assert trees.outline("a.py", Document(b"a = 1\n"), keep_tree=False).symbols
    assert trees.cache.size == 0


def test_a_names_column_counts_code_points(trees):
    symbols = trees.symbols("a.lua", Document("--[[é😀]] function M.sub:go() end\n".encode()))
    assert [(each.name, each.qualified, each.line, each.column) for each in symbols] == [("go", "M.sub:go", 1, 24)]
