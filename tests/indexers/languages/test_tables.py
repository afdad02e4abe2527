"""What every table must hold to, and what its query gives: names, blocks, references and imports."""

import re
import subprocess
import sys

import pytest

from pillion.base.errors import Refusal
from pillion.hashline.document import Document
from pillion.indexers.languages.grammars import function_called
from pillion.indexers.languages.registry import built_in_grammars, built_in_servers
from pillion.indexers.symbols.whole_file import outline_and_uses
from pillion.indexers.syntax.tree_sitter import definition_matches, tree_of, use_matches

GRAMMARS = built_in_grammars().by_name


@pytest.mark.parametrize("name", GRAMMARS)
def test_all_that_a_table_names_exists(name):
    grammar = GRAMMARS[name]
    functions = grammar.scanner, grammar.is_lenient, grammar.blocks.parts, grammar.judge and grammar.judge.function
    assert all(callable(function_called(each)) for each in functions if each)
    assert all(re.compile(mask.pattern.encode()) for mask in (*grammar.masks, *grammar.gaps))
    assert bool(grammar.loader) != bool(grammar.scanner)
    if grammar.loader:
        root = tree_of(grammar, b"\n").root_node
        assert definition_matches(grammar, root) == use_matches(grammar, root) == []


def test_no_two_tables_claim_a_file_or_a_server():
    words = [word for each in GRAMMARS.values() for word in f"{each.suffixes} {each.file_names}".split()]
    names = [kind.name for kind in built_in_servers()]
    assert (len(words), len(names)) == (len(set(words)), len(set(names)))


def test_the_daemon_starts_without_a_table_or_a_parser():
    code = "import sys, pillion.server.daemon.wiring; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [each for each in modules if re.match(r"tree_sitter|docutils|.*\.tables\.(?!bash)", each)] == []


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("x/Gemfile", "ruby"),
        ("Makefile.am", "make"),
        ("Makefile.PL", None),
        ("Dockerfile.md", "markdown"),
        ("A.SQL", "sql"),
    ],
)
def test_files_are_known_by_their_whole_name_too(path, name):
    assert built_in_grammars().for_path(path) is GRAMMARS.get(name)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.ts",
            "interface F {\n  <A>(a: A): A\n\n  /** b */\n  <B>(): B\n  <C>(): C\n  last: 1\n}",
            "F 1-8, F.last 7-7",
        ),
        ("a.cpp", "A_B\nCD(1)\nclass K {\n  int m();\n};", "K 3-5, K::m 4-4"),
        ("a.cpp", "struct MY_API S {\n  S(int a = {1});\n};", "S 1-3, S::S 2-2"),
        ("a.cpp", "F::operator bool() const {\n}", "F::operator bool 1-2"),
        (
            "a.cpp",
            "template <class S, class E>\n  requires C<S>\nvoid run(S&& s, E&& e = {}) noexcept(false) {\n}",
            "run 1-4",
        ),
        ("a.cpp", "void A::f() LOCKS_EXCLUDED(m) {\n}", "A::f 1-2"),
        (
            "a.kt",
            "@Serializable\nenum class A { B }\n@Retention(RUNTIME) annotation class C\n@Suite(D::class)\n"
            "class E {\n  fun f() {}\n}\n@Deprecated\nobject G",
            "A 1-2, A.B 2-2, C 3-3, E 4-7, E.f 6-6, G 8-9",
        ),
        (
            "a.kt",
            "class A {\n  class B\n  private constructor(\n    val c: Int,\n  ) {}\n}",
            "A 1-6, A.B 2-5, A.B.c 4-4",
        ),
        (
            "a.cs",
            "class A {\n#if B\n  int C => 1;\n#elif D\n  void E() { }\n#else\n  public int F { get; }\n#endif\n}",
            "A 1-9, A.C 3-3, A.E 5-5, A.F 7-7",
        ),
        ("a.hs", "#if A\nf = 1\n#else\ng = 2\n#endif", "f 2-2, g 4-4"),
        ("a.hs", "data a :| b\ninstance C Int where\n  type T Int = B", ":| 1-1, C Int 2-3, C Int.T 3-3"),
        ("a.sql", 'create view {{ index .A "b" }}.c as select 1;', "{{ index .A b }}.c 1-1"),
        ("a.rb", "A = <<~B\n  c\nB\nD = 1", "A 1-3, D 4-4"),
        ("a.html", "<h1><a>One</a> two</h1>\n<h2>\n  A <code>b</code>\n</h2>\n<h3><img></h3>", "One two 1-1, A b 2-4"),
        ("Dockerfile", "FROM a AS b\nRUN c; \\\n  [ -f d ] || e\nFROM f AS g", "b 1-3, g 4-4"),
        ("a.sql", "create proc p as\nselect 1;\nselect 2;\nGO\ncreate view [v] as select 1", "p 1-3, v 5-5"),
        (
            "a.sql",
            "DELIMITER $$\ncreate procedure p() begin\n  if a then b; end if;\nend$$\n"
            "DELIMITER ;\ncreate index i on t(a);",
            "p 2-4, i 6-6",
        ),
        ("a.sql", "create table t (\n  a numeric(1, 2),\n  key k (a),\n  `b` int\n);", "t 1-5, t.a 2-2, t.b 4-4"),
    ],
)
def test_definitions_are_named_and_end_rightly(trees, name, text, expected):
    outline = trees.outline(name, Document(f"{text}\n".encode()))
    found = ", ".join(f"{each.qualified} {each.first_line}-{each.end_line}" for each in outline.symbols)
    assert (found, bool(outline.error_lines)) == (expected, False)


# `»` marks the line that is asked about, and `|` the other lines of its block.
@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("a.rb", " def f\n»  if a\n|    b\n|  else\n|    c\n|  end\n end"),
        ("a.rb", " if a\n   b\n»elsif c\n|  d\n else\n   e\n end"),
        ("a.rb", " case a\n»when 1\n|  b\n when 2 then c\n end"),
        ("a.rb", " def f\n»  a.each do |b|\n|    c\n|  end\n rescue E\n   d\n end"),
        ("a.rb", " def f\n   a\n»rescue E\n|  d\n end"),
        ("a.rb", "»def f = g(<<~A, <<~B) # c\n|  a\n|A\n|  b\n|B\n h"),
        ("a.rb", " a = {\n»  b: <<~C,\n|    d\n|  C\n   e: 1,\n }"),
        ("a.html", ' <p>\n»  <img\n|    src="a">\n   text\n </p>'),
        ("a.vue", " <template>\n»  <Col>\n|    <Col>\n|      <b>a</b>\n|    </Col>\n|  </Col>\n   <p/>\n </template>"),
        ("a.sql", "»create table a (b int)\n insert into a values (1)"),
        ("a.sql", "»with a as (select 1)\n|insert into b select 1\n|/\n|2;\n select 3;"),
        ("a.sql", "»if a = 1\n|begin\n|  select 1;\n|end\n|else\n|begin\n|  select 2;\n|end\n select 3;"),
        ("a.cs", " class A {\n   void F() {\n»    foreach (var a in b) {\n|      c();\n|    }\n   }\n }"),
        ("a.cs", " class A {\n»  int P { get; }\n }"),
        ("a.php", " <?php\n switch ($a) {\n»  case 1:\n|    b();\n   default:\n }"),
        ("a.kt", " fun f() {\n   when (a) {\n»    1 -> {\n|      b()\n|    }\n   }\n }"),
        ("a.kt", " class A {\n|  @B\n»  val c = d(\n|    1)\n }"),
        ("a.swift", " func f() {\n»  guard a else {\n|    return\n|  }\n   b()\n }"),
        ("a.swift", " switch a {\n»case 1:\n|  b()\n default: c()\n }"),
        ("a.scala", " def f = a match {\n»  case 1 =>\n|    b\n   case _ => c\n }"),
        ("a.dart", "»final a = [\n|  1,\n|];\n var b = 1;"),
        ("a.dart", " class A {\n»  @b\n|  static int c() =>\n|      1;\n   int d = 1;\n }"),
        ("a.dart", "»Future<int> f() async {\n|}\n void g() {}"),
        ("a.ex", ' defmodule A do\n»  @doc "a"\n|  def f(1), do: 1\n   def f(_), do: 2\n end'),
        ("a.ex", " defmodule A do\n   def f(1), do: 1\n»  def f(_), do: 2\n end"),
        ("a.ex", " case a do\n»  1 ->\n|    b\n   _ -> c\n end"),
        ("a.hs", " f :: Int -> Int\n»f 0 =\n|  1\n f _ = 2"),
        ("a.hs", " f = do\n»  when a $\n|    b\n   c"),
        ("a.yaml", " a:\n»  - b: 1\n|    c: 2\n   - d"),
        ("a.yaml", "»a: |\n|  b\n|\n|  c\n d: 1"),
        ("a.toml", " [a]\n»b = [\n|  1,\n|]\n c = 1"),
        ("a.tf", " a {\n»  b = {\n|    c = 1\n|  }\n   d = 1\n }"),
        ("a.html", " <ul>\n»  <li>a\n|    b\n   <li>c\n </ul>"),
        ("a.html", "»<script>\n|  f()\n|</script>"),
        ("a.vue", " <script>\n»const a = f(\n|)\n </script>\n <script>\n (b)\n </script>"),
        ("a.vue", " <style>\n»a {\n|  b: c;\n|}\n </style>"),
        ("a.svelte", " <div>\n»  {#each a as b}\n|    {b}\n|  {/each}\n </div>"),
        ("Makefile", "»ifdef A\n|B = 1\n|endif\n C = 1"),
        ("Dockerfile", " FROM a\n»RUN b \\\n|  c\n RUN d"),
        ("a.sql", " select 1;\n»update a\n|set b = ';';\n select 2;"),
    ],
)
def test_blocks(trees, name, marked):
    rows = marked.split("\n")
    inside = [number for number, row in enumerate(rows, 1) if row[0] != " "]
    line = next(number for number, row in enumerate(rows, 1) if row[0] == "»")
    block = trees.block_at(name, Document("".join(f"{row[1:]}\n" for row in rows).encode()), line)
    assert (block.first, block.last, line <= block.head) == (inside[0], inside[-1], True)


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [("a.html", "<script>\nfunction f() {\n}</script>\n", 2), ("a.sql", "select\n1; select 2;\n", 1)],
)
def test_a_block_that_shares_a_line_with_a_tag_or_a_statement_is_refused(folder, agent, name, text, line):
    folder.write({name: text})
    assert agent.refusal("edit", input=agent.patch(name, f"CUT.BLOCK {line}")).reason == "bad_range"


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.cs", "class A {\n#if B\n  [C]\n#endif\n  void F() {\n  }\n}\n", 5),
        ("a.cs", "class A {\n#if B\n  void F(int a)\n#else\n  void F()\n#endif\n  {\n  }\n}\n", 3),
        ("a.swift", "#if B\n@objc\n#endif\nfunc f() {\n}\n", 4),
    ],
)
def test_a_block_that_would_split_a_conditional_is_refused(trees, name, text, line):
    with pytest.raises(Refusal) as refused:
        trees.block_at(name, Document(text.encode()), line)
    assert refused.value.reason == "bad_range"


# Each calls `g` and `x.h` within the definition of `f`, and uses the type `T` if it has types.
USES = {
    "a.py": ("from .m import n as o\ndef f(a: T):\n    g(x.h())", (".m", "n", "o")),
    "a.js": ("import { n as o } from './m'\nclass f extends T { k() { g(x.h()) } }", ("./m", "n", "o")),
    "a.tsx": ("import * as o from './m'\nfunction f(a: T) { g(x.h()) }", ("./m", "", "o")),
    "a.vue": ("<script lang='ts'>import { n } from 'm'\nfunction f(a: T) { g(x.h()) }</script>", ("m", "n", "")),
    "a.rs": ("use m::{n as o};\nfn f(a: T) { g(x.h()); }", ("m", "n", "o")),
    "a.go": ('import o "l/m"\nfunc f(a T) { g(x.h()) }', ("l/m", "", "o")),
    "a.c": ("#include <m.h>\nvoid f(T a) { g(x.h()); }", ("m.h", "", "")),
    "a.cpp": ('#include "m.h"\nvoid f(T a) { g<int>(x::h()); }', ("m.h", "", "")),
    "a.java": ("import l.m.N;\nclass A { void f(T a) { g(x.h()); } }", ("l.m", "N", "")),
    "a.lua": ("require('m')\nfunction f() g(x:h()) end", ("m", "", "")),
    "a.zig": ('const o = @import("m");\nfn f(a: T) void { g(x.h()); }', ("m", "", "")),
    "a.cs": ("using L.M;\nclass A { void f(T a) { g(x.h()); } }", ("L.M", "", "")),
    "a.rb": ("require 'm'\ndef f = g(x.h(T))", ("m", "", "")),
    "a.php": ("<?php use L\\M\\N as O;\nfunction f(T $a) { g(x::h()); }", ("L\\M", "N", "O")),
    "a.kt": ("import l.m.N as O\nfun f(a: T) = g(x.h())", ("l.m.N", "", "O")),
    "a.swift": ("import M\nfunc f(a: T) { g(x.h()) }", ("M", "", "")),
    "a.scala": ("import k.l.m.{N}\ndef f(a: T) = g(x.h())", ("k.l.m", "N", "")),
    "a.dart": ("import 'm.dart' as o;\nvoid f(T a) { g(x.h()); }", ("m.dart", "", "o")),
    "a.ex": ("alias L.{N}\ndef f(a), do: g(x.h(T))", ("L", "N", "")),
    "a.hs": ("import L.M (n)\nf a = g (X.h a :: T)", ("L.M", "n", "")),
}


@pytest.mark.parametrize("name", USES)
def test_references_and_imports(name):
    text, imported = USES[name]
    outline, uses = outline_and_uses(built_in_grammars(), name, Document(f"{text}\n".encode()))
    found = {(each.name, each.kind, each.receiver.lower().rstrip(".")) for each in uses.references if each.line > 1}
    assert {("g", "call", ""), ("h", "call", "x"), *[("T", "type", "")] * ("T" in text)} <= found
    assert ("f" in {each.name for each in outline.symbols}, "f" in {each[0] for each in found}) == (True, False)
    assert [(each.module, each.name, each.alias) for each in uses.imports] == [imported]
    lines = text.split("\n")
    assert all(lines[each.line - 1].startswith(each.name, each.column) for each in uses.references)
