"""No false alarms, the real parsers' errors, and what cannot be checked."""

import pytest

VALID = [
    (
        "a.py",
        "class Box[T = int]: ...\ndef f[T: int = bool, *Ts = *tuple[int], **P = [int]](): ...\n"
        "type A[T = str] = list[T]",
    ),
    ("a.ts", "for (using x of xs) {}"),
    ("a.ts", "class A {\n  @d accessor x = 1;\n  static accessor #y = 2;\n  static { }\n}"),
    ("a.ts", 'export { default } from "./a.json" with { type: "json" };'),
    ("a.ts", 'import defer * as m from "./m";'),
    ("a.ts", "interface F {\n  <A>(a: A): A\n  <A, B>(a: A, b: B): B\n}"),
    ("a.ts", "const r = sql<{ id: number }>`select 1`;"),
    ("a.ts", "abstract class B extends A { abstract override x: number; declare readonly y: 1; }"),
    ("a.ts", "interface A {\n  a: string\n  in: string\n  in_x: 1\n}"),
    ("a.rs", "fn f(s: S) { let S { #[cfg(unix)] a, .. } = s; }"),
    ("a.rs", 'fn f() { check(str![["a"]]); }'),
    ("a.rs", "fn f() { m!(a ~ b, $x); }"),
    ("a.cpp", "export module shapes;\nexport int area();"),
    ("a.cpp", "struct P { int x, y; };\nP p{.x = 1, .y{2}};"),
    ("a.cpp", "struct O {};\nvoid f(O o = {});"),
    ("a.cpp", "struct A {};\nvoid f(A) = delete;"),
    ("a.cpp", "template <class T> struct V {};\ntemplate struct V<int>;"),
    ("a.cpp", "struct A { int x : 3 = 1; };"),
    ("a.cpp", "struct A { void f(); };\nvoid g(A* a, void (A::*m)()) { (a->*m)(); }"),
    (
        "a.cpp",
        "template <class... T> struct O : T... { using T::operator()...; };\ntemplate <class... T> O(T...) -> O<T...>;",
    ),
    (
        "a.java",
        "class A { int f(Object o) { return switch (o) { case final String s -> 1; default -> { yield 2; } }; } }",
    ),
    ("a.java", "class A { void f(Object @Nullable ... a) {} }"),
    ("a.ts", "type F = (any: any) => [symbol: symbol];"),
    ("a.go", "package a\nvar a = new(1)\nvar b = new([]int)"),
    ("a.sh", "ls !(a|b)"),
    ("a.cpp", "int f(int a) { return a | (unsigned(a) << 1); }"),
    ("a.cpp", "struct A {\n  MY_CONSTEXPR A(int a) : a(a) {}\n};"),
    ("a.cpp", "MY_ATTRIBUTE(host, device)\nvoid f() {\n  MY_TRY {\n  } MY_CATCH(...) {\n  }\n}"),
    ("a.cpp", "template <class T, MY_ENABLE_IF(!A<T>::value &&\n  B<T>::value)>\nvoid f(T);"),
    ("a.kt", "class A { fun f() {} }"),
    ("a.kt", "fun f(a: Any) = when (a) {\n  is Int if a > 1 -> 1\n  else -> 2\n}"),
    ("a.kt", 'context(a: A)\nfun f() = $$"a$b"'),
    ("a.kt", "class A\ninternal constructor(val a: Int)"),
    ("a.kt", "fun f() {\n  while (!final) {}\n  by.g()\n}"),
    ("a.swift", 'func f() {\n  for try await l in try a.b { g(()) }\n  #warning("a")\n}'),
    ("a.swift", "@available(*, deprecated)\n#if A\nfunc f() {}\n#endif"),
    ("a.kt", 'fun f() {\n  val a = 1\n  get("/a") { }\n  in_b(suspend { c() }, dynamic())\n}'),
    ("a.kt", "fun f() {\n  try {} catch (\n    e: E,\n  ) {}\n  if (a) b; else c\n}"),
    ("a.swift", "let a = b\n  * c"),
    ("a.rb", 'def a = puts "b"\nalias_method :☠, :exit'),
    ("a.php", "<?php\n$b = clone($a, ['c' => 1]);\n(void) f();"),
    ("a.java", "class A { A() { check(); super(); } }"),
    ("a.hs", 'a = """\n  b\n  """'),
    ("a.cs", "class A {\n  int a =\n#if B\n    1;\n#else\n    c;\n#endif\n}"),
    ("a.cs", "class A {\n#if B\n  void F() {\n    g();\n#else\n  void F(int a) {\n    h();\n#endif\n  }\n}"),
    ("a.cpp", 'void f() {\n  g("%" PRIu64\n    " %" PRIu64 "\\n");\n}'),
    ("a.cpp", "class A {\n  std::queue<B> waiting_\n      GUARDED_BY(lock_);\n};"),
    ("a.cpp", "void f() {\n  (a->*(b->c))(new D*[2]); /* e.*/\n}"),
    ("a.cpp", "void f() {\n  assert((a = b, true));\n  g(a,\n#ifdef C\n    1);\n#else\n    2);\n#endif\n}"),
    ("a.cpp", "#if (A || \\\n  B)\n#else\n#endif\nvoid f() {\n#if C\n  if (a) b();\n  else\n#endif\n    c();\n}"),
    ("a.cpp", "auto f() { return typename A::template b<T>().c(); }"),
    ("a.sh", "cat <<A <<B\na\nA\nb\nB\nfor a do b; done"),
    ("Dockerfile", 'FROM a\nWORKDIR /a b\nRUN set -e; \\\n# why\n\n  [ -z "$a" ] || echo $((1<<2))'),
    ("Dockerfile", '# escape=`\nFROM a\nRUN a `\n  b\nCOPY a c:\\\nENV d="c:\\"'),
    ("Dockerfile", 'FROM a\nRUN <<-"A" cat - <<B\n\tany text\n\tA\nmore\nB\nRUN echo "a <<C"'),
    ("a.yaml", "a:\tb\t# c\n\t\nd: 1"),
    ("a.sql", "/* a /* b */ it's */ select {{ c }} {# it's #};"),
    ("a.sql", "PROMPT it's\nselect q'{it's}', q'!a'b!' from dual;"),
    ("a.sql", "select [it's], [a: [b]] (c] from t;"),
    ("a.sql", "copy a (b) from stdin with (format csv);\nit's\n\\."),
    ("a.sql", "create function f() returns int language plpython3u as $$ # it's\n$$;"),
    ("a.sql", "create operator === (commutator = =, negator = <>);"),
    (
        "a.sql",
        "do $$ begin\n  drop table if exists a;\n  if exists (select case when b.end then 1 end as end) then\n"
        "    for c in 1..2 loop null; end loop;\n  else if d then null; end if; end if;\nend $$;",
    ),
    ("a.scss", """a { b: "#{f("it's")}"; c: url(http://d/#{f($e)}.png); --g: ; }"""),
    ("a.toml", "a = {\n  b = 1,\n}"),
    ("a.yaml", "a: !Ref b\nc: &x {d: 1}\n<<: *x\n---\na: 2"),
    ("a.xml", '<?xml version="1.0" encoding="ISO-8859-1"?>\n<a>é</a>'),
    ("a.jsonc", "// Nothing yet."),
    ("a.sql", "select 'it\\'s', `a(` # it's\nfrom t;"),
    ("a.sql", "select 'c:\\', [a b], $x$ ( $x$, a[1];\n\\echo it's"),
    ("a.css", '@container (width > 1px) { a:is(b) { content: "}"; --x: {a: b} } }'),
    ("a.html", "<ul><li>a<li>b</ul><p>a < b<input><svg><path/></svg>"),
    ("a.html", '<script type="text/template"><b>(</script><!-- <script>(</script> -->'),
    ("a.html", "<title>a <b></title><textarea><i></textarea>"),
    ("a.vue", '<template lang="pug">\np(v-if="a<b")\n</template>\n<i18n>{"a": "<b>"}</i18n>'),
    ("a.svelte", "<p title={`it's // ${a}`}>{b.replace(/['{]/, '')}</p>\n<b>it's</b>"),
    ("a.svelte", '<p {@attach f} title="{a}">it\'s {`${a}`.length}</p>'),
    (
        "Makefile",
        "ifdef A\n  B := $(shell a \\\n    b)\n  $(eval $(B))\nelse ifeq (a,b)\nendif\ndefine C\nany (text\nendef",
    ),
    ("a.rst", "A\n=\n\n.. toctree::\n\n   :ref:`a` b_\n\n.. include:: gone.rst"),
]


@pytest.mark.parametrize(("name", "text"), VALID)
def test_valid_text_beyond_a_grammar_raises_no_alarm(faults, name, text):
    assert faults(name, f"{text}\n") == []


@pytest.mark.parametrize(
    ("name", "text"), [each for each in VALID if not each[0].endswith(("html", "vue", "svelte", "rst", "Makefile"))]
)
def test_a_mistake_beside_it_is_still_found(faults, name, text):
    assert faults(name, f"{text}\n", f"{text}\n\n) (\n)\n")


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.json", '{\n"a": "\\x"\n}', 2),
        ("a.json", '{\n"a": 01\n}', 2),
        ("a.json", '{\n"NaN":\nNaN\n}', 3),
        ("a.json", "{}\n{}", 2),
        ("a.toml", "a = 1\na = 2", 2),
        ("a.toml", "[a]\n[b]\n[a]", 3),
        ("a.yaml", "a:\n  b: 1\n c: 2", 3),
        ("a.yaml", "a: 1\nb: *gone", 2),
        ("a.yaml", "a: 1\nb: 2\na: 3", 3),
        ("a.yaml", "a: 1\nb: 'open\nc: 2", 2),
        ("a.yaml", "a: 1\nb: {{ name }}/x", 2),
        ("a.xml", "<a>\n<b></c>\n</a>", 2),
        ("a.xml", '<a>\n<b c="1" c="2"/></a>', 2),
        ("a.css", "a { b: c }\n}", 2),
        ("a.sql", "select 1;\nselect 'a;", 2),
        ("a.css", "a {\n  color red;\n}", 2),
        ("a.scss", "a {\n  b: c;\n  color: ;\n}", 3),
        ("a.sql", "select a,\n  , b;", 2),
        ("a.sql", "update a set b = 1\nwhere c = = 2;", 2),
        ("a.sql", "select 1\nwhere a and;", 2),
        ("a.sql", "create function f() returns int as $$\nselect g(1;\n$$ language sql;", 2),
        ("a.sql", "do $$\nbegin\n  if a then\n    b;\nend $$;", 3),
        ("a.sql", "do $$\nbegin\n  end loop;\nend $$;", 3),
        ("a.sh", "a\nif b; then c", 2),
        ("a.cs", "class A {\n#if B\n  int a;\n#else\n  int a = = 1;\n#endif\n}", 5),
        ("Dockerfile", "FROM a\nRUN b\n  && c", 3),
        ("Dockerfile", "FROM a b\nRUN c", 1),
        ("Dockerfile", "FROM a\nRUN <<A\nb", 2),
        ("Dockerfile", 'FROM a\nCMD ["b" "c"]', 2),
        ("Dockerfile", 'FROM a\nENV b="c', 2),
        ("a.html", "<div>\n  <div>\n  <p>a\n</div>", 2),
        ("a.html", "<p>a</p>\n<style>\na { b: c }}\n</style>", 3),
        ("a.vue", "<script>\nlet a = = 1\n</script>", 2),
        ("Makefile", "a:\n    cc -o a", 2),
        ("Makefile", "A = 1\nifdef A\nB = 2", 2),
        ("a.rst", "Install it\n-----\n\nText.", 2),
        ("a.cpp", "MY_MACRO(a)\nvoid f() {\n  int a = = 1;\n}", 3),
    ],
)
def test_a_mistake_is_reported_on_its_line(faults, name, text, line):
    assert [(each.line, each.weight) for each in faults(name, f"{text}\n")] == [(line, "warning")]


@pytest.mark.parametrize(
    ("name", "broken", "valid", "mistake"),
    [
        ("a.yaml", "a: 1\na: 2\n", "b: 3\n", "b: [3\n"),
        ("a.toml", "a = 1\na = 2\n", "b = 3\n", "b = = 3\n"),
        ("a.css", "}\n", "a { b: c }\n", "a { b: c }}\n"),
        ("a.html", "</div>\n", "<b>a</b>\n", "<b>a\n"),
        ("a.rst", "Long title\n====\n\n" + "Part\n----\n\nText.\n\n" * 200, "More.\n", "More ``of it.\n"),
    ],
    ids=lambda value: value[:12],
)
def test_an_old_error_is_not_reported_and_hides_no_new_one(faults, name, broken, valid, mistake):
    assert faults(name, broken, broken + valid) == []
    assert [each.line for each in faults(name, broken, broken + mistake)] == [broken.count("\n") + 1]


def test_yaml_that_is_too_long_for_its_parser_is_judged_by_the_grammar(faults):
    text = "".join(f"key{n}: {'a' * 100}\n" for n in range(1500))
    assert faults("a.yaml", text, f"{text}b: 1\n") == []
    assert faults("a.yaml", text, f"{text}b: [1\n")


def test_entities_and_aliases_are_not_expanded_without_end(faults):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    assert faults("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "a">{entities}]><a>&e11;</a>\n')[0].line == 1
    aliases = "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 10}]\n" for n in range(1, 30))
    assert faults("a.yaml", f"a0: &a0 [1]\n{aliases}") == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.pl", "sub f {\n"),
        ("a.txt", "(\n"),
        ("CMakeLists.txt", "project(\n"),
        ("chart.yaml", "a: 1\n{{- if .Values.b }}\nb: 2\n{{- end }}\n"),
        ("page.html", "{% if a %}<div a>{% else %}<div>{% endif %}</div>\n"),
        ("a.vue", '<script lang="coffee">\nf = -> 1\n</script>\n'),
    ],
)
def test_strict_says_what_it_could_not_check(folder, agent, name, text):
    folder.write({name: "\n"})
    result = agent.edit(name, "INS.TAIL:", *(f"+{line}" for line in text.splitlines()), strict=True)
    assert (result["warnings"], f"syntax of {name} was not checked" in result["text"]) == ([], True)


def test_without_strict_that_is_said_only_of_code(agent):
    assert "not checked" in agent.call("write", path="a.pl", content="1;\n")["text"]
    assert "not checked" in agent.call("write", path="CMakeLists.txt", content="project(a)\n")["text"]
    assert "not checked" not in agent.call("write", path="a.txt", content="1\n")["text"]


def test_a_mistake_in_a_template_counts_if_its_tags_are_as_they_were(faults):
    text = "{% block a %}\n<b>a</b>\n{% endblock %}\n"
    assert [each.weight for each in faults("a.html", text, text.replace("</b>", ""))] == ["warning"]


def test_bash_runs_nothing_of_a_script_that_it_judges(faults, tmp_path):
    mark = tmp_path / "ran"
    assert faults("a.sh", f"set +n\n: > {mark}\na[$(: > {mark})]=1\nfor a do b; done\n") == []
    assert not mark.exists()
