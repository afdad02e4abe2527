import json

import pytest

# A file, and its outline as `kind qualifiedName firstLine-endLine`.
SAMPLES = {
    "a.py": (
        "LIMIT = 3\n@cache\nclass Café:\n    size: int\n    async def run(self):\n        local = 1\n"
        "        def inner(): ...\n\n# next\ntype Id = int\n",
        "constant LIMIT 1-1; class Café 2-7; method Café.run 5-7; function Café.run.inner 7-7; type Id 10-10",
    ),
    "a.js": (
        "export const go = async () => {\n  const local = 1;\n};\nclass A {\n  run() {}\n  stop = () => {};\n}\n"
        "A.prototype.old = function () {};\ndescribe('A b', () => {\n  it('runs', () => {});\n});\n",
        "function go 1-3; class A 4-7; method A.run 5-5; method A.stop 6-6; method A.old 8-8; "
        "test A b 9-11; test A b.runs 10-10",
    ),
    "guarded.cc": (
        "class A {\n  A(int n)\n      :\n#if !defined(NDEBUG)\n        most_(n),\n#endif\n        left_(n) {\n"
        "    assert(n);\n  }\n};\nclass B {\n  void run() {}\n};\n",
        "class A 1-10; constructor A::A 2-9; class B 11-13; method B::run 12-12",
    ),
    "a.jsx": ("export default function App() {\n  return <b>é</b>;\n}\n", "function App 1-3"),
    "a.ts": (
        "export type Id = string;\nenum Colour { Red }\ninterface Shape {\n  area(): number;\n}\n"
        "namespace N {\n  export const MAX = 1;\n}\nabstract class A {\n  @log\n  run(): void {}\n}\n",
        "type Id 1-1; enum Colour 2-2; interface Shape 3-5; method Shape.area 4-4; namespace N 6-8; "
        "constant N.MAX 7-7; class A 9-12; method A.run 10-11",
    ),
    "a.tsx": ("export const App: FC<P> = (p) => (\n  <b />\n);\n", "function App 1-3"),
    "a.rs": (
        "const MAX: u8 = 1;\n#[derive(Debug)]\nstruct S<T>(T);\nimpl<T> Drop for S<T> {\n    #[inline]\n"
        "    fn drop(&mut self) {}\n}\nmod m {\n    pub fn f() {}\n}\nmacro_rules! say { () => {} }\n",
        "constant MAX 1-1; struct S 2-3; impl impl Drop for S 4-7; method S::drop 5-6; module m 8-10; "
        "function m::f 9-9; macro say 11-11",
    ),
    "a.go": (
        "package a\nconst (\n\tA = 1\n)\ntype S[T any] struct {\n\tx int\n}\nfunc (s *S[T]) Run() {\n\tvar y int\n}\n",
        "constant A 3-3; struct S 5-7; method S.Run 8-10",
    ),
    "a.c": (
        "#define MAX(a) \\\n\t(a)\ntypedef int (*cb)(int);\nstruct s {\n\tint a;\n} __packed;\nint g(void);\n"
        "static int __init\nf(void)\n{\n\tint local;\n}\nSYSCALL_DEFINE1(close, int, fd)\n{\n}\n",
        "macro MAX 1-2; type cb 3-3; struct s 4-6; declaration g 7-7; function f 8-12; function close 13-15",
    ),
    "a.cpp": (
        "namespace ns {\ntemplate <class T>\nclass MY_API Box {\n  T &get() { return v; }\n};\n"
        "bool Box<int>::operator==(int) {\n}\nusing Id = int;\n}\n",
        "namespace ns 1-9; class ns::Box 2-5; method ns::Box::get 4-4; function ns::Box::operator== 6-7; "
        "type ns::Id 8-8",
    ),
    "A.java": (
        "class A {\n  int x;\n  A() {}\n  @Override\n  void run() {\n  }\n  record R(int a) {}\n}\n",
        "class A 1-8; constructor A.A 3-3; method A.run 4-6; class A.R 7-7",
    ),
    "a.lua": (
        "local M = {}\nfunction M.f()\nend\nfunction M:g() end\nM.h = function() end\nlocal function k() end\n",
        "constant M 1-1; function M.f 2-3; method M:g 4-4; function M.h 5-5; function k 6-6",
    ),
    "a.zig": (
        'pub const P = struct {\n    x: u8,\n    pub fn init() P {\n        const a = 1;\n    }\n};\ntest "adds" {}\n',
        "struct P 1-6; method P.init 3-5; test adds 7-7",
    ),
    "a.sh": ("export ROOT=/\nbuild-all() {\n  x=1\n}\n", "constant ROOT 1-1; function build-all 2-4"),
    "a.json": (
        '{\n"scripts": {\n"test": "x"\n},\n"list": [{"a": 1}]\n}\n',
        "key scripts 2-4; key scripts.test 3-3; key list 5-5",
    ),
    "a.md": (
        "---\ntitle: x\n---\nTop\n===\n## v1.2 ##\n~~~\n# code\n~~~\n- item\n---\n<!--\n# hidden\n-->\n\n"
        "    # indented\n#tag\n\nLast\n---\n",
        "heading Top 4-20; heading Top > v1.2 6-17; heading Top > Last 19-20",
    ),
}


def numbers(result):
    return [int(row.partition(":")[0]) for row in result["text"].split("\n") if row[0].isdigit()]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("bom", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_each_symbol_is_listed_and_can_be_read(folder, agent, name, bom, ending):
    text, expected = SAMPLES[name]
    folder.write({name: bom + text.replace("\n", ending)})
    result = agent.call("outline", path=name)
    symbols = result["symbols"]
    assert "; ".join("{kind} {qualifiedName} {firstLine}-{endLine}".format(**each) for each in symbols) == expected
    assert result["complete"]
    assert numbers(result) == [each["line"] for each in symbols]
    for each in symbols:
        read = agent.call("read", path=name, symbol=each["qualifiedName"])
        comment = read["text"].split("\n")[1 : 1 + each["firstLine"] - numbers(read)[0]]
        assert all(row.partition(":")[2].lstrip()[:1] in "#/*-" for row in comment)
        assert numbers(read)[len(comment) :] == list(range(each["firstLine"], each["endLine"] + 1))
        assert "continue" not in read["text"]


def test_rows_carry_the_tag_and_count_as_seen(folder, agent):
    folder.write({"a.py": "class A:\n    def f(self):\n        pass\nX = 1\n"})
    header, *rows = agent.call("outline", path="a.py")["text"].split("\n")
    assert rows == ["1:class A: [to 3]", "2:    def f(self): [to 3]", "4:X = 1"]
    assert agent.refusal("edit", input=f"{header}\nSWAP.BLOCK 2:\n+    y = 1").reason == "unseen"
    agent.call("edit", input=f"{header}\nSWAP 4:\n+X = 2")
    assert folder.text("a.py").endswith("X = 2\n")


def large_file():
    methods = "".join(f"    def method_{n}(self, first, second=None, **options):\n        pass\n" for n in range(30))
    return "".join(f"class C{n}:\n{methods}" for n in range(4))


def test_a_large_outline_lists_members_by_name_and_leaves_them_unseen(folder, agent):
    folder.write({"a.py": large_file()})
    result = agent.call("outline", path="a.py")
    assert numbers(result) == [1, 62, 123, 184]
    assert "  [method_0 2-3, method_1 4-5, " in result["text"]
    assert len(result["symbols"]) == 124
    assert result["shown"][0]["ranges"] == [[1, 1], [62, 62], [123, 123], [184, 184]]


def test_a_cut_outline_keeps_the_outermost_and_says_so(folder, agent):
    folder.write({"a.py": large_file()})
    result = agent.call("outline", path="a.py", limit=4)
    assert [each["name"] for each in result["symbols"]] == ["C0", "C1", "C2", "C3"]
    assert "4 of 124" in result["text"]
    assert not result["complete"]
    assert agent.call("outline", path="a.py", query="C2.method_7")["symbols"][0]["line"] == 138


def test_an_outline_says_what_it_cannot_know(folder, agent):
    folder.write({"a.txt": "def f(): ...\n", "empty.py": "", "a.js": "function f() {\n  if (a) {\n}\n", "b.py": b"\0"})
    assert "no grammar" in agent.refusal("outline", path="a.txt").message
    assert "no grammar" in agent.refusal("read", path="a.txt", symbol="f").message
    assert "No definitions" in agent.call("outline", path="empty.py")["text"]
    assert "does not parse" in agent.call("outline", path="a.js")["text"]
    assert agent.refusal("outline", path="b.py").reason == "binary"
    assert agent.refusal("outline", path="none.py").reason == "not_found"
    assert "folder" in agent.refusal("outline", path=".").message


def test_a_minified_line_is_not_printed(folder, agent):
    folder.write({"a.js": "function f(){}" + "g();" * 5000 + "function h(){}\n"})
    assert agent.call("outline", path="a.js")["text"].split("\n")[1:] == ["[f 1, h 1]"]


@pytest.mark.parametrize(
    ("tool", "params", "field"),
    [
        ("outline", {}, "path"),
        ("outline", {"query": " "}, "query"),
        ("outline", {"query": "a\nb"}, "query"),
        ("outline", {"query": "a" * 1000}, "query"),
        ("outline", {"path": "a.py", "constraints": "*.py"}, "constraints"),
        ("read", {"path": "a.py", "symbol": ""}, "symbol"),
    ],
)
def test_wrong_params_name_the_field(folder, agent, tool, params, field):
    folder.write({"a.py": "x = 1\n"})
    failure = agent.refusal(tool, **params)
    assert failure.code == -32602
    assert f"`{field}`" in failure.message


TWO = "class A:\n    def run(self):\n        a()\n        b()\n        c()\nclass B:\n    def run(self): ...\n"


def test_an_ambiguous_symbol_lists_the_candidates(folder, agent):
    folder.write({"a.py": TWO})
    failure = agent.refusal("read", path="a.py", symbol="run")
    assert failure.reason == "ambiguous"
    assert "`A.run` 2-5, `B.run` 7" in failure.message
    for spelling in ("B.run", "B::run", "B/run", "B.run()"):
        assert numbers(agent.call("read", path="a.py", symbol=spelling)) == [7]
    assert numbers(agent.call("read", path="a.py", symbol="run", offset=7)) == [7]


def test_a_missing_symbol_suggests_near_names(folder, agent):
    folder.write({"a.py": TWO})
    for name in ("rnu", "C.run"):
        failure = agent.refusal("read", path="a.py", symbol=name)
        assert failure.reason == "not_found"
        assert failure.data["near"] == ["A.run", "B.run"]


def test_a_long_symbol_is_paged(folder, agent):
    folder.write({"a.py": TWO})
    first = agent.call("read", path="a.py", symbol="A.run", limit=2)
    assert numbers(first) == [2, 3]
    assert "offset=4" in first["text"]
    assert numbers(agent.call("read", path="a.py", symbol="A.run", offset=4, limit=9)) == [4, 5]
    assert agent.refusal("read", path="a.py", symbol="A.run", offset=6).reason == "bad_range"


def test_a_body_wins_over_its_prototype_and_a_field_can_be_read(folder, agent):
    folder.write({"a.c": "int f(void);\ntypedef struct s {\n\tint n;\n} s;\nint f(void)\n{\n}\n"})
    assert numbers(agent.call("read", path="a.c", symbol="f")) == [5, 6, 7]
    assert numbers(agent.call("read", path="a.c", symbol="s")) == [2, 3, 4]
    assert numbers(agent.call("read", path="a.c", symbol="s.n")) == [3]


def test_unsaved_text_is_outlined(folder, agent):
    folder.write({"a.py": "def old(): ...\n"})
    editor = folder.editor()
    editor.open("a.py")
    editor.type("a.py", "old", "new")
    result = agent.call("outline", path="a.py")
    assert [each["name"] for each in result["symbols"]] == ["new"]
    assert "unsaved" in result["text"]


def test_the_declaration_is_short(agent):
    (tool,) = (tool for tool in agent.call("tools")["tools"] if tool["name"] == "outline")
    (schema,) = (value for value in tool.values() if isinstance(value, dict))
    assert len(tool["description"]) + len(json.dumps(schema, separators=(",", ":"))) <= 500


@pytest.mark.parametrize(
    ("name", "text", "symbols"),
    [
        ("a.py", "(a, b) = [c, d] = 1, 2", ["a", "b", "c", "d"]),
        ("a.js", "export const { a, b: c } = slice.actions, [d] = list", ["a", "c", "d"]),
        ("a.js", "describe.each([1])('a & b', () => { it.only(`c`, () => {}) })", ["a & b", "c"]),
        ("a.tsx", "function App() { const go = useCallback(() => {}, []) }", ["App.go"]),
        ("a.ts", "type Props = { name: string; go(): void }", ["Props.name", "Props.go"]),
        ("a.zig", "const E = error{ A, B };", ["E.A", "E.B"]),
        ("a.zig", "fn List() type { return struct { items: u8, pub const Size = u8; }; }", ["List.items", "List.Size"]),
    ],
)
def test_less_plain_definitions_can_be_read(folder, agent, name, text, symbols):
    folder.write({name: f"\n{text}\n"})
    for symbol in symbols:
        assert numbers(agent.call("read", path=name, symbol=symbol)) == [2]


def test_a_syntax_error_that_swallows_a_symbol_is_named_on_every_road(folder, agent):
    folder.write({"a.py": "def e(): ...\ndef f():\n    a = (1,\n\ndef g():\n    pass\n"})
    assert "does not parse" not in agent.call("read", path="a.py", symbol="e")["text"]
    assert "does not parse" in agent.call("read", path="a.py", symbol="f")["text"]
    message = agent.refusal("read", path="a.py", symbol="g").message
    assert "does not parse" in message
    assert "occurs on line 5" in message
    for where, said in (({"path": "a.py"}, "does not parse"), ({}, "may hide it in: a.py")):
        result = agent.call("outline", query="g", **where)
        assert (said in result["text"], result["complete"]) == (True, False)


def test_a_brace_before_any_character_does_not_end_the_server(project):
    script = "".join(f"echo {start}{wide}}}\n" for start in ("{", "{1", "a{1..") for wide in "é😀\U000f0000\U0010fff0")
    project.write({"a.sh": f"{script}last() {{ :; }}\n"})
    agent = project.client()
    assert [(each["name"], each["line"]) for each in agent.call("outline", path="a.sh")["symbols"]] == [("last", 13)]
    assert agent.call("boundary", command=f"{script}git push")["boundary"] == "publish"


def test_python_nested_beyond_its_parser_is_refused_and_can_still_be_edited(project):
    project.write({"a.py": "".join(f"{' ' * depth}if x:\n" for depth in range(600)) + f"{' ' * 600}'text'\n"})
    agent = project.client()
    assert agent.refusal("outline", path="a.py").reason == "too_large"
    agent.edit("a.py", "SWAP 1:", "+if y:")
    assert project.text("a.py").startswith("if y:\n")
