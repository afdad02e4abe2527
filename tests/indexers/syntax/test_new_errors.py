import pytest

# A valid file, a valid line that may follow its line 2, and one that breaks it there.
LANGUAGES = {
    "a.py": ("def f():\n    a = 'é'\n    return a\n", "    b = 2", "    b = (2"),
    "a.js": ("function f() {\n  a('é');\n}\n", "  b();", "  b(;"),
    "a.jsx": ("function f() {\n  a('é');\n}\n", "  return <b />;", "  return <b /;"),
    "a.ts": ("function f(): void {\n  a('é');\n}\n", "  let b = <T>c;", "  let b: = 1;"),
    "a.tsx": ("function f(): void {\n  a('é');\n}\n", "  return <b />;", "  let b: = 1;"),
    "a.rs": ('fn f() {\n    a("é");\n}\n', "    let b = 1;", "    let b = ;"),
    "a.go": ('func f() {\n\ta("é")\n}\n', "\tb := 1", "\tb := := 1"),
    "a.c": ('void f(void) {\n\ta("é");\n}\n', "\tb();", "\tb()"),
    "a.cpp": ('void f() {\n  a("é");\n}\n', "  auto b = n::c<int>();", "  auto b = ;"),
    "A.java": ('class A { void f() {\n  a("é");\n} }\n', "  int b = 1;", "  int b = 1"),
    "a.lua": ("function f()\n  a('é')\nend\n", "  b()", "  b(,)"),
    "a.zig": ('fn f() void {\n    a("é");\n}\n', "    b();", "    const = ;"),
    "a.sh": ("f() {\n  echo é\n}\n", "  case a in b) c;; esac", "  echo $(b"),
    "a.json": ('{\n  "a": "é",\n  "z": 1\n}\n', '  "b": 2,', '  "b": ,'),
}


def warnings(folder, agent, name, text, *hunks):
    folder.write({name: text})
    return [warning for warning in agent.edit(name, *hunks)["warnings"] if "syntax" in warning]


@pytest.mark.parametrize("name", LANGUAGES)
@pytest.mark.parametrize(("bom", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_a_new_error_is_reported(folder, agent, name, bom, ending):
    text, valid, broken = LANGUAGES[name]
    text = bom + text.replace("\n", ending)
    assert warnings(folder, agent, name, text, "INS.POST 2:", f"+{valid}") == []
    found = warnings(folder, agent, name, text, "INS.POST 2:", f"+{broken}")
    assert f"{name}: new syntax error at line 3: " in found[0]
    assert agent.edit(name, "INS.HEAD:", "+", "+")["warnings"] == []
    assert agent.edit(name, "CUT 5")["warnings"] == []


def test_strict_refuses_and_changes_nothing(folder, agent):
    folder.write({"a.js": "if (a) {\n  f();\n}\n"})
    failure = agent.refusal("edit", input=agent.patch("a.js", "SWAP 2:", "+  g();", "+}"), strict=True)
    assert failure.reason == "syntax"
    assert "line 4: `}` closes nothing" in failure.message
    assert folder.text("a.js") == "if (a) {\n  f();\n}\n"


def test_a_lost_brace_is_reported_at_its_opener(folder, agent):
    text = "void f() {\n  if (a) {\n    b();\n  }\n}\nvoid g() {\n}\n"
    assert warnings(folder, agent, "a.c", text, "CUT 4") == ["a.c: new syntax error at line 2: `{` is never closed"]


def test_a_new_error_is_found_beside_an_old_one(folder, agent):
    text = "function f() {\n  let = = 1;\n}\nfunction g() {\n  h();\n}\n"
    (found,) = warnings(folder, agent, "a.js", text, "INS.HEAD:", "+// moved", "SWAP 5:", "+  h(1 2);")
    assert "line 6" in found


PYTHON = "class A:\n    def f(self):\n        try:\n            a()\n        except E:\n            b()\n        c()\n"


@pytest.mark.parametrize(
    ("hunks", "line"),
    [
        (["SWAP 7:", "+          c()"], 7),
        (["SWAP 7:", "+      c()"], 7),
        (["SWAP 7:", "+\tc()"], 7),
        (["SWAP 5:", "+         except E:"], 5),
        (["INS.POST 4:", "+                d()"], 5),
        (["SWAP 7:", "+        x =", "+        y = 2"], 7),
        (["INS.POST 1:", "+      @property"], 3),
    ],
)
@pytest.mark.parametrize("tail", ["", "type Newer[T] = list[T]\n"])
def test_pythons_layout_is_checked(folder, agent, hunks, line, tail):
    found = warnings(folder, agent, "a.py", PYTHON + tail, *hunks)
    assert any(f"line {line}" in warning for warning in found), found


@pytest.mark.parametrize("hunk", ["CUT 4", "CUT 5.=6", "CUT 2.=7", "CUT 1"])
def test_a_cut_that_breaks_pythons_layout_is_noticed(folder, agent, hunk):
    assert warnings(folder, agent, "a.py", PYTHON, hunk)


@pytest.mark.parametrize(
    ("name", "text", "body"),
    [
        ("a.py", "a = 1\n", ["def f[T](a: T): ...", 'b = f"{a["k"]}"', "c = 1 + \\", "  2; d = '\\d'", "  # odd"]),
        ("a.py", "def f():\n", ["    x = (a.", "b)", "    y = 1"]),
        ("a.py", "a = 1\n  b = 2\n", ["c = 3"]),
        ("tsconfig.json", "", ["// why", '{"a": [1, 2,], /* c */ "b": ",]", // d', "}"]),
        ("a.h", "int f(void);\n", ["namespace n {", "template <class T> class A { public: T f() const; };", "}"]),
        ("a.h", "int f(void);\n", ["void g(const n::T &a, int b = 1);"]),
        ("a.h", "int f(void);\n", ["int g(int new, int class);"]),
        (
            "a.c",
            "int x;\n",
            [
                "static int __init f(char __user *p)",
                "{",
                "\tlist_for_each_entry(a, &b, c)",
                "\t\ta->d = container_of(p, struct e, f);",
                "\treturn 0;",
                "}",
                "SYSCALL_DEFINE1(g, int, a)",
                "{",
                "}",
            ],
        ),
    ],
)
def test_valid_additions_raise_no_alarm(folder, agent, name, text, body):
    assert warnings(folder, agent, name, text, "INS.TAIL:", *(f"+{row}" for row in body)) == []


def test_a_conditional_may_stand_anywhere_but_must_be_closed(folder, agent):
    text = "struct ops o = {\n\t.a = 1,\n\t.b = 2,\n};\n"
    assert not warnings(folder, agent, "a.c", text, "SWAP 3:", "+#ifdef B", "+\t.b = 2,", "+#endif")
    assert warnings(folder, agent, "a.c", "#ifdef A\nint a;\n#endif\nint b;\n", "CUT 3")
    assert warnings(folder, agent, "a.c", "#ifdef A\nint a;\n#endif\nint b;\n", "CUT 1")


def test_a_trailing_comma_is_an_error_in_plain_json_only(folder, agent):
    assert warnings(folder, agent, "package.json", '{\n"a": 1,\n"b": 2\n}\n', "CUT 3")
    assert not warnings(folder, agent, "other.json", '{\n"a": 1,\n"b": 2\n// why\n}\n', "CUT 3")
    assert warnings(folder, agent, "tsconfig.json", '{\n"a": 1,\n"b": 2\n}\n', "SWAP 2:", '+"a": 1')


def test_a_written_file_is_checked(agent):
    assert "line 2" in agent.call("write", path="a.py", content="def f():\nreturn 1\n")["warnings"][0]
    assert agent.call("write", path="a.txt", content="def f(:\n")["warnings"] == []


def test_a_file_too_large_to_check_is_not_taken_for_clean(folder, agent):
    folder.write({"a.js": "a();\n" * 900_000})
    failure = agent.refusal("edit", input=agent.patch("a.js", "SWAP 1:", "+b();"), strict=True)
    assert failure.reason == "syntax"
    assert "over 4 MiB" in failure.message
    assert "over 4 MiB" in agent.refusal("edit", input=agent.patch("a.js", "CUT.BLOCK 1")).message


def test_deep_nesting_is_survived(folder, agent):
    text = "a = 1\nb = " + "[\n" * 20_000 + "]\n" * 20_000
    assert warnings(folder, agent, "a.py", text, "SWAP 1:", "+a = 2") == []
    assert warnings(folder, agent, "a.js", text, "CUT 3")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"a": 1e+21}'),
        ("a.tsx", "x = <p>Tom & Jerry, it's R&D</p>; let y: A & B = c && d & 1"),
        ("a.jsx", 'x = <a href="?a=1&b=2&c=http://d">e</a>'),
        ("a.ts", 'export type * from "a"'),
        ("a.ts", "await importActual<typeof import('./a')>(); let b: import('c').D<E>[]"),
        ("a.ts", "interface A<in out T, in U, out V> {}"),
        ("A.java", "class A { void f() { if (o instanceof B.C(int x)) {} } }"),
        ("a.rs", 'unsafe extern "C" { pub safe fn f(); pub unsafe fn g(); }'),
        ("a.cpp", "\nQT_BEGIN_NAMESPACE\nclass A {\n  Q_OBJECT\npublic slots:\n  void f();\nsignals:\n  void g();\n};"),
        ("a.sh", "echo $((10#$a)) 3<>file"),
        ("a.zig", "const A = struct {};"),
        ("a.zig", 'fn f() void { asm volatile ("nop" : : [a] "r" (a) : .{ .memory = true }); }'),
    ],
)
def test_everyday_syntax_that_the_grammar_lacks_raises_no_alarm(agent, name, text):
    assert agent.call("write", path=name, content=text + "\n")["warnings"] == []


def test_what_is_hidden_from_the_grammar_changes_no_message_and_excuses_no_mistake(folder, agent):
    assert "&&" in agent.call("write", path="a.js", content="let a = 1;\n&& ;\n")["warnings"][0]
    assert agent.call("write", path="a.zig", content="const A = struct { a: u8,, };\n")["warnings"]
    assert warnings(folder, agent, "a.json", '{\n"a": 1e+5,\n"b": 2\n}\n', "CUT 3")
