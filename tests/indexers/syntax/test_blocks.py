import pytest

# In each sample `»` marks the line that the hunk names, and `|` the other lines of its block.
SAMPLES = {
    "decorated.py": """
 class A:
|    @first(
|        1)
|    # why
|    @second
»    def f(self):
|        pass
|        # still inside

     # about g
     def g(self): ...
""",
    "decorator.py": """
»@cache
|def f():
|    return 1
 x = 1
""",
    "if.py": """
 def f(a):
»    if a:
|        b()
|    else:
|        c()
     d()
""",
    "clause.py": """
 try:
     a()
»except OSError:
|    b()
 finally:
     c()
""",
    "statement.py": """
 def f():
»    x = g(
|        1,
|    )  # done
     return x
""",
    "match.py": """
 match a:
»    case 1:
|        b()
     case _:
         c()
""",
    "export.js": """
»export default async function f() {
|  await g();
|}
 f();
""",
    "member.js": """
 const o = {
»  inner: {
|    a: 1,
|  },
   b: 2,
 };
""",
    "element.jsx": """
 const x = (
   <ul>
»    <li>
|      one
|    </li>
   </ul>
 );
""",
    "class.ts": """
|@Component({
|  selector: "a",
|})
»export class A {
|  x = 1;
|}
 let y: number;
""",
    "method.ts": """
 class A {
|  @Input()
|  @Other
»  run(): void {
|    go();
|  }
   stop() {}
 }
""",
    "arrow.tsx": """
»export const App = <T,>(props: T) => {
|  return <div />;
|};
 App(1);
""",
    "attributes.rs": """
 /// Docs stay.
|#[derive(Debug)]
|#[repr(C)]
»struct S {
|    a: u8,
|}
 impl S {}
""",
    "attribute.rs": """
 impl S {
»    #[inline]
|    fn f() {}
     fn g() {}
 }
""",
    "arm.rs": """
 fn f() {
     match a {
»        1 => {
|            b();
|        }
         _ => {}
     }
 }
""",
    "case.go": """
 package a
 func f() {
 \tswitch x {
»\tcase 1:
|\t\tg()
 \tdefault:
 \t}
 }
""",
    "first.go": """
 package a
 func (s *S) f() {
»\tfor {
|\t\tg()
|\t}
 \th()
 }
""",
    "gnu.c": """
|static int
»f(void)
|{
|\treturn 1;
|}
 int x;
""",
    "kernel.c": """
»static int __init f(char __user *p)
|{
|\tstruct a *b = container_of(p, struct a, c);
|out:
|\treturn 0;
|}
 int x;
""",
    "loop.c": """
 void f(void)
 {
»\twalk_list(a, b, c) {
|\t\tg(a);
|\t}
 \th();
 }
""",
    "struct.h": """
»struct s {
|\tint a;
|};
 #define X 1
""",
    "define.h": """
»#define F(a) \\
|\tg(a)

 int x;
""",
    "template.cpp": """
 namespace n {
|template <class T>
»T f(T a) {
|  return a;
|}
 }
""",
    "exported.h": """
»class MY_API A {
| public:
|  A();
|};
 int x;
""",
    "A.java": """
 class A {
|  @Override
|  @SuppressWarnings("x")
»  public void f() {
|    g();
|  }
   int x;
 }
""",
    "module.lua": """
 local M = {}
»function M:f()
|  return 1
|end
 return M
""",
    "if.lua": """
 local function f()
»  if a then
|    b()
|  else
|    c()
|  end
   d()
 end
""",
    "struct.zig": """
 const S = struct {
»    pub fn f() void {
|        g();
|    }
     const a = 1;
 };
""",
    "loop.sh": """
 f() {
»  for a in b; do
|    echo "$a"
|  done
   echo end
 }
""",
    "heredoc.sh": """
»cat <<END
|text }
|END
 echo end
""",
    "member.json": """
 {
»  "a": {
|    "b": [1]
|  },
   "c": 2
 }
""",
    "elif.c": """
 #if A
 int a;
»#elif B
|int b;
 #else
 int c;
 #endif
""",
    "qt.cpp": """
 #include <a>
 QT_BEGIN_NAMESPACE
 class A {
   Q_OBJECT
»  int f() {
|  }
 public slots:
   void g();
 };
""",
    "type_above.c": """
|EFI_STATUS
»f(void)
|{
|}
 int a;
""",
    "typedef.c": """
»typedef struct {
|  int a;
|} t;
 int b;
""",
    "documented.rs": """
»#[inline]
|/// One.
|/// Two.
|fn f() {}
 fn g() {}
""",
    "guarded_arm.rs": """
 fn f() {
     match a {
|        #[cfg(x)]
»        A => {
|        }
         B => {}
     }
 }
""",
    "attribute.tsx": """
 const a = (
   <Foo
»    go={() => {
|      b()
|    }}
     c="?d&e"
   />
 )
""",
    "section.md": """
 # Title
»## One
|```
|# no heading
|```
|### Deeper
|text

 Two
 ---
""",
}
FORMS = {
    "plain": lambda text: text.encode(),
    "bom and crlf": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "utf-16": lambda text: ("\ufeff" + text).encode("utf-16-le"),
}


def sample(name):
    rows = SAMPLES[name].split("\n")[1:-1]
    marked = [number for number, row in enumerate(rows, 1) if row[:1] in ("»", "|")]
    anchor = next(number for number, row in enumerate(rows, 1) if row.startswith("»"))
    return [row[1:] + "\n" for row in rows], marked[0], anchor, marked[-1]


@pytest.mark.parametrize("name", SAMPLES)
def test_the_three_block_hunks(folder, agent, name):
    lines, first, anchor, last = sample(name)
    before, after = lines[: first - 1], lines[last:]
    for hunk, expected in (
        ([f"CUT.BLOCK {anchor}"], before + after),
        ([f"SWAP.BLOCK {anchor}:", "+né"], [*before, "né\n", *after]),
        ([f"INS.AFTER.BLOCK {anchor}:", "+né"], [*lines[:last], "né\n", *after]),
    ):
        for form in FORMS.values():
            folder.write({name: form("".join(lines))})
            agent.edit(name, *hunk)
            assert folder.bytes(name) == form("".join(expected))


def refused(folder, agent, name, text, hunk):
    folder.write({name: text})
    failure = agent.refusal("edit", input=agent.patch(name, hunk))
    assert failure.reason == "bad_range"
    assert folder.text(name) == text
    return failure.message


def test_a_closing_line_is_refused_with_the_blocks_span(folder, agent):
    message = refused(folder, agent, "a.js", "x();\nfunction f() {\n  g();\n}\n", "CUT.BLOCK 4")
    assert "closes the block at lines 2-4" in message
    assert "`CUT.BLOCK 2`" in message


@pytest.mark.parametrize(
    ("name", "text", "line", "said"),
    [
        ("a.py", "def f():\n    a = 1\n    b = 2\n", 2, "is in the block at lines 1-3"),
        ("a.py", "a = 1\n\nb = 2\n", 2, "no syntax block opens"),
        ("a.c", "int f(void)\n{\n\treturn 1;\n}\n", 2, "is in the block at lines 1-4"),
        ("a.js", "function f() {\n} function g() {\n}\n", 1, "shares line 2"),
        ("a.js", "a(); if (b) {\n  c();\n}\n", 1, "shares line 1"),
        ("a.js", "if (a) {\n  b();\n} else {\n  c();\n}\n", 3, "shares line 3"),
        ("a.js", "function f() {\n} /* one\ntwo */\n", 1, "shares line 2"),
        ("a.json", '[\n  {\n    "a": 1\n  }, {\n  }\n]\n', 2, "shares line 4"),
        ("a.c", "void f() {\n  if (a) {\n    b();\n}\nvoid g() {\n}\n", 1, "syntax error"),
        ("a.c", "void f() {\n  if (a) {\n    b();\n}\nvoid g() {\n}\n", 2, "syntax error"),
        ("a.c", "void f() {\n  if (a)\n    b();\n  }\n  c();\n}\n", 1, "syntax error"),
        ("a.rs", "fn f() {\n    if a {\n        b();\n}\nfn g() {\n}\n", 1, "syntax error"),
        ("a.py", "def f():\n    a = (1,\n\ndef g():\n    pass\n", 1, "syntax error"),
        ("a.py", "def f():\n    a()\n  b()\n", 1, "syntax error"),
        ("a.c", "MODULE_X(a)\n\nstatic int f(void)\n{\n}\n", 3, "line 1 may be a macro"),
        ("a.cpp", "class A {\n  MY_OBJECT\n  int f() {\n  }\n};\n", 3, "line 2 may be a macro"),
        ("a.txt", "f() {\n}\n", 1, "no grammar"),
    ],
)
def test_doubtful_blocks_are_refused(folder, agent, name, text, line, said):
    assert said in refused(folder, agent, name, text, f"CUT.BLOCK {line}")


def test_an_error_elsewhere_or_well_inside_does_not_matter(folder, agent):
    folder.write({"a.js": "function f() {\n  let = = 1;\n}\nfunction g() {\n  h();\n}\nend();\n"})
    agent.edit("a.js", "CUT.BLOCK 1", "CUT.BLOCK 4")
    assert folder.text("a.js") == "end();\n"


def test_a_script_is_known_by_its_first_line(folder, agent):
    folder.write({"run": "#!/usr/bin/env python3\ndef f():\n    pass\nf()"})
    agent.edit("run", "CUT.BLOCK 2")
    assert folder.text("run") == "#!/usr/bin/env python3\nf()"


def test_only_real_line_ends_count(folder, agent):
    folder.write({"a.py": b"a = '\xe2\x80\xa8 \xe9'\r\x0c\rdef f():\r    pass\rb = 1\r"})
    agent.edit("a.py", "CUT.BLOCK 3")
    assert folder.bytes("a.py") == b"a = '\xe2\x80\xa8 \xe9'\r\x0c\rb = 1\r"


@pytest.mark.parametrize(
    ("name", "text", "line", "said"),
    [
        ("a.py", '@mark(\n    "a",\n    "b",\n)\ndef f():\n    pass\n', 2, "only continues a decorator"),
        ("a.ts", "@C({\n  a: 1,\n})\nexport class A {\n}\n", 3, "only continues a decorator"),
        ("A.java", '@A({\n  "a",\n})\nclass A {\n}\n', 2, "only continues a decorator"),
        ("a.rs", "#[derive(\n    Debug,\n)]\nstruct S {\n}\n", 2, "only continues a decorator"),
        ("a.cpp", "template <\n  class T>\nclass A {\n};\n", 2, "only continues a decorator"),
        ("a.c", "typedef struct {\n  int a;\n} t;\n", 2, "is in the block at lines 1-3"),
        ("a.c", "typedef struct {\n  int a;\n} t;\n", 3, "closes the block at lines 1-3"),
        ("a.c", "static enum {\n  A,\n} e;\n", 2, "is in the block at lines 1-3"),
    ],
)
def test_a_line_above_the_name_does_not_stand_for_the_whole_definition(folder, agent, name, text, line, said):
    assert said in refused(folder, agent, name, text, f"CUT.BLOCK {line}")
