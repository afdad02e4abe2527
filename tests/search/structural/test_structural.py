import ast
import random

import pytest

SWAP = "isinstance($A, $B)", "is_a($B, $A)"
REWRITES = [
    ("a.py", *SWAP, "é='😀'; isinstance(a, (b, c))  # isinstance(x, y)", "é='😀'; is_a((b, c), a)  # isinstance(x, y)"),
    ("a.py", *SWAP, "isinstance(isinstance(x, y), z)", "is_a(z, is_a(y, x))"),
    ("a.py", *SWAP, "isinstance(  # 1\n  a,  # 2\n  b,  # 3\n)", "is_a(  # 1\n  b,  # 2\n  a,  # 3\n)"),
    (
        "a.py",
        "f($$$A)",
        "g($$$A, x)",
        "f(); f(a); f(a, b,); f(i for i in j)",
        "g(x); g(a, x); g(a, b, x); g((i for i in j), x)",
    ),
    ("a.py", "any($A)", "all($A)", "any(i for i in j)", "all(i for i in j)"),
    ("a.py", "f($$$A, $B)", "g($B, $$$A)", "f(); f(a); f(a, b, c)", "f(); g(a); g(c, a, b)"),
    ("a.py", "f($A, $$$)", "g($A, 0, $$$)", "f(a); f(a, b, c)", "g(a, 0); g(a, 0, b, c)"),
    ("a.py", "f($A)", "($A)", "f(a,)", "(a)"),
    ("a.py", "$A == $A", "True", "a.b == a .b; 'a b' == 'ab'", "True; 'a b' == 'ab'"),
    ("a.py", "f('a b')", "f('a  b')", "f('a b')", "f('a  b')"),
    ("a.py", "f($A + $B)", "$A + $B", "f(a\n  + b)", "a + b"),
    (
        "a.py",
        "def f($$$A): $$$B",
        "def g($$$A): $$$B",
        "async def f(a):\n    x\n    y",
        "async def g(a):\n    x\n    y",
    ),
    (
        "a.py",
        "with lock: $$$B",
        "try:\n    with lock:\n        $$$B\nfinally:\n    done()",
        "if a:\n    with lock:\n        x = '''\n        '''\n        y",
        "if a:\n    try:\n        with lock:\n            x = '''\n        '''\n            y\n"
        "    finally:\n        done()",
    ),
    ("a.py", "f($A)", "$A.f()", "x = f(a +\n  b); f(c[0])", "x = (a +\n  b).f(); c[0].f()"),
    ("a.py", "f($A)", "g('$A', $A)", "f(a + b)", "g('a + b', a + b)"),
    ("a.py", "return $A", "return f($A)", "def g(): return a, b", "def g(): return f((a, b))"),
    ("a.js", "none($A)", "$A.size === 0", "!none(a); none(a ?? b)", "!(a.size === 0); (a ?? b).size === 0"),
    ("a.js", "both($A, $B)", "$A, $B", "f(both(a, b))", "f(a, b)"),
    ("a.cs", "Fail($A)", "throw $A", "class A { void F() { Fail(e); } }", "class A { void F() { throw e; } }"),
    ("a.c", "neg($A)", "-$A", "int b = neg(a - 1);", "int b = -(a - 1);"),
    ("a.go", "neg($A)", "-$A", "package a\nvar b = neg(a - 1)", "package a\nvar b = -(a - 1)"),
    ("a.rs", "get($A)", "$A.get()", "fn f() { get(&a); }", "fn f() { (&a).get(); }"),
    ("a.kt", "f($A)", "me.$A", "val x = f(g(1))", "val x = me.g(1)"),
    *[(f"a.{suffix}", "f($A)", "$A * 2", "x = f(a + b)", "x = (a + b) * 2") for suffix in ("ex", "tf")],
    ("a.ts", "var $A = $B", "let $A = $B", "var a = 1; const b = 2;", "let a = 1; const b = 2;"),
    ("a.js", "if ($A) $B", "if (!!$A) $B", "if (a) {b} else {c}", "if (!!a) {b} else {c}"),
    ("a.js", "log($A)", "log(`\\$ ${$A}`)", "log(a)", "log(`$ ${a}`)"),
    ("a.tsx", "<Old $$$P />", "<New $$$P />", "const a = <Old x={1} y />", "const a = <New x={1} y />"),
    (
        "a.go",
        "fmt.Println($A)",
        "log.Print($A)",
        "package a\nfunc f() { fmt.Println(1) }",
        "package a\nfunc f() { log.Print(1) }",
    ),
    ("a.c", "f($A)", "g($A, 0)", "int m() { f(a); return f(b); }", "int m() { g(a, 0); return g(b, 0); }"),
    ("a.cpp", "f($A)", "g($A)", "int m() { return f(b); }", "int m() { return g(b); }"),
    (
        "A.java",
        "$A.size() == 0",
        "$A.isEmpty()",
        "class A { boolean b = a.b().size() == 0; }",
        "class A { boolean b = a.b().isEmpty(); }",
    ),
    ("a.cs", "F($A)", "G($A)", "class A { int b = F(1); }", "class A { int b = G(1); }"),
    ("a.rs", "$A.unwrap()", "$A?", "fn f() { a.unwrap().b.unwrap(); }", "fn f() { a?.b?; }"),
    ("a.php", "f($A)", "g($A)", "<?php $x = f($y);", "<?php $x = g($y);"),
    ("a.css", "color: $A", "fill: $A", "a { color: red; top: 0 }", "a { fill: red; top: 0 }"),
    *[(f"a.{suffix}", "f($A)", "g($A)", "x = f(1)", "x = g(1)") for suffix in ("rb", "lua", "ex", "tf")],
    *[
        (f"a.{suffix}", "f($A)", "g($A)", "var x = f(1);", "var x = g(1);")
        for suffix in ("kt", "swift", "scala", "dart")
    ],
]


@pytest.mark.parametrize(("name", "old", "new", "before", "after"), REWRITES)
def test_a_rewrite(folder, agent, name, old, new, before, after):
    folder.write({name: f"{before}\n"})
    reply = agent.call("replace", old=old, new=new, ast=True, all=True, constraints="*")
    assert (folder.text(name), reply["warnings"]) == (f"{after}\n", [])


class Swap(ast.NodeTransformer):
    count = 0

    def visit_Call(self, node):
        self.generic_visit(node)
        if getattr(node.func, "id", None) == "isinstance" and len(node.args) == 2:
            self.count += 1
            node.func.id, node.args = "is_a", node.args[::-1]
        return node


def test_random_code_is_rewritten_as_pythons_own_ast_says(folder, agent):
    chance = random.Random(3)

    def expression(depth):
        if not depth:
            return chance.choice(["a", "'isinstance(a, b)'", "é", "1"])
        gap = chance.choice([" ", "", "\n  ", "  # isinstance(c, d)\n "])
        parts = f",{gap}".join(expression(depth - 1) for _ in range(chance.choice([1, 2, 2, 2, 3])))
        name = chance.choice(["isinstance", "isinstance", "x.isinstance", "f", ""])
        return f"{name}({parts}{chance.choice(['', ',', gap])})"

    texts = {f"{n}.py": "".join(f"v = {expression(3)}\n" for _ in range(10)) for n in range(12)}
    saved = {name: "\ufeff" + text.replace("\n", "\r\n")[:-2] if name < "3" else text for name, text in texts.items()}
    folder.write(saved)
    reply, swap = agent.call("replace", old=SWAP[0], new=SWAP[1], ast=True, all=True, constraints="*"), Swap()
    for name, text in texts.items():
        assert ast.dump(ast.parse(folder.bytes(name))) == ast.dump(swap.visit(ast.parse(text)))
        assert [folder.text(name).count(each) for each in ("# isinstance(c, d)", "\r", "\ufeff")] == [
            saved[name].count(each) for each in ("# isinstance(c, d)", "\r", "\ufeff")
        ]
    assert (reply["replacements"], reply["warnings"]) == (swap.count, [])


@pytest.mark.parametrize(
    "new", ["$A * $B", "$B - $A", "not $A", "$A.f($B)", "$A in $B", "$A if c else $B", "c if $A else $B", "-$A ** $B"]
)
def test_operators_pull_no_rewritten_code_apart(folder, agent, new):
    chance = random.Random(new)
    shapes = ["f({}, {})"] * 4 + ["{} + {}", "{} * {}", "({}) ** {}", "({} or {})", "-{}[{}]", "f({} < {}, not a)"]

    def expression(depth):
        return chance.choice(shapes).format(expression(depth - 1), expression(depth - 1)) if depth else "é"

    class Oracle(ast.NodeTransformer):
        def visit_Call(self, node):
            self.generic_visit(node)
            first, second = (f"({ast.unparse(each)})" for each in node.args)
            return ast.parse(new.replace("$A", first).replace("$B", second), mode="eval").body

    text = "".join(f"v = {expression(3)}\n" for _ in range(40))
    folder.write({"a.py": text})
    assert agent.call("replace", old="f($A, $B)", new=new, ast=True, all=True, path="a.py")["warnings"] == []
    for line, before in zip(folder.text("a.py").splitlines(), text.splitlines(), strict=True):
        assert ast.dump(ast.parse(line)) == ast.dump(Oracle().visit(ast.parse(before))), (before, line)


def test_a_statement_with_more_items_than_the_pattern_is_left_with_a_warning(folder, agent):
    folder.write({"a.py": "from x import a\nfrom x import a, b\n"})
    reply = agent.call("replace", old="from x import a", new="from y import a", ast=True, all=True, path="a.py")
    assert folder.text("a.py") == "from y import a\nfrom x import a, b\n"
    assert reply["replacements"] == 1 and "a.py:2" in reply["warnings"][0]


def test_a_swift_call_that_the_grammar_misreads_is_named(folder, agent):
    folder.write({"a.swift": "let a = f(1)\nlet b = 2 * f(1)\nlet c = !f(1)\n"})
    reply = agent.call("grep", pattern="f($A)", mode="ast")
    lines = [each["line"] for each in reply["matches"]]
    assert all(line in lines or f"a.swift:{line}" in reply["text"] for line in (1, 2, 3))


def test_grep_finds_code_and_not_text_in_unsaved_files_too(folder, agent):
    folder.write({"a.py": "def f():\n    print(1,\n          2)\n# print(3)\n", "b.py": "", "c.txt": "print(4)\n"})
    editor = folder.editor()
    editor.open("b.py")
    editor.type("b.py", "", "x = print()\n")
    reply = agent.call("grep", pattern="print($$$)", mode="ast")
    hits = [(each["path"], each["line"], each["endLine"], each["ranges"]) for each in reply["matches"]]
    assert hits == [("a.py", 2, 3, [[4, 12]]), ("b.py", 1, 1, [[4, 11]])] and "c.txt" in reply["text"]
    assert agent.refusal("replace", old="print($$$A)", new="log($$$A)", ast=True, constraints="*").reason == "ambiguous"
    agent.call("replace", old="print($$$A)", new="log($$$A)", ast=True, path="b.py")
    assert (editor.texts["b.py"], folder.text("b.py")) == ("x = log()\n", "")


@pytest.mark.parametrize("pattern", ["f($A", "absent($A", "f($a)", "f(1)\nf(2)", "get$A(1)", "f($A))", "def"])
def test_a_pattern_that_does_not_parse_is_refused_whether_or_not_a_file_has_its_words(folder, agent, pattern):
    folder.write({"a.py": "f(1)\n", "b.yaml": "f: absent\n"})
    assert agent.refusal("grep", pattern=pattern, mode="ast").reason == "malformed"
    assert agent.refusal("replace", old=pattern, new="", ast=True, path="a.py").reason == "malformed"


def test_other_bad_input_names_its_cause(folder, agent):
    folder.write({"a.py": "f(1)\n", "a.txt": "f(1)\n"})
    for params, cause in [
        ({"new": "g($B)"}, "$B"),
        ({"old": "$A"}, "some code"),
        ({"old": "f($$$A, $B, 1)"}, "follows"),
        ({"regex": True}, "either"),
        ({"path": "a.txt"}, "language"),
        ({"old": "g($A)"}, "matches nothing"),
    ]:
        assert (
            cause
            in agent.refusal("replace", **{"old": "f($A)", "new": "$A", "ast": True, "path": "a.py"} | params).message
        )
    assert agent.call("grep", pattern="g($A)", mode="ast")["matches"] == []
    assert folder.text("a.py") == "f(1)\n"


def test_what_cannot_be_rewritten_or_seen_is_named(folder, agent):
    folder.write(
        {"a.py": b"add(1, 2)\nadd(1,  # Why\n    2)\nadd('\xe9', 2)\n", "b.rs": "fn f() { assert!(add(1, 2)); }\n"}
    )
    params = {"old": "add($A, $B)", "new": "$A + $B", "ast": True, "all": True, "constraints": "*"}
    assert agent.refusal("replace", **params, strict=True).reason == "syntax"
    reply = agent.call("replace", **params)
    assert folder.bytes("a.py") == b"1 + 2\nadd(1,  # Why\n    2)\nadd('\xe9', 2)\n"
    assert (reply["replacements"], "a.py:2, a.py:4" in reply["warnings"][0], "b.rs:1" in reply["text"]) == (
        1,
        True,
        True,
    )


def test_a_file_that_is_too_much_for_the_parser_is_named_and_the_server_loads_none(folder, agent):
    folder.write({"a.py": "f(1)\n", "deep.py": f"{'f(' * 3000}1{')' * 3000}\n"})
    reply = agent.call("replace", old="f($A)", new="g($A)", ast=True, all=True, constraints="*")
    assert (folder.text("a.py"), reply["skippedPaths"]) == ("g(1)\n", [{"path": "deep.py", "reason": "unparsed"}])
    refusal = agent.refusal("replace", old="f($A)", new="g($A)", ast=True, all=True, path="deep.py")
    assert (refusal.reason, "deep.py" in refusal.message) == ("too_large", True)
    with open(f"/proc/{agent.call('status')['pid']}/maps") as libraries:
        assert "ast_grep" not in libraries.read()
