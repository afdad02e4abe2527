"""Each real server, from a cold start, on a project of 150 files that nobody has opened."""

import json
import os
import shutil
from collections.abc import Callable
from typing import NamedTuple

import pytest

import install_servers
from support.real_servers import use_server
from support.servers import settled

USERS = 150


class Language(NamedTuple):
    """`library` defines `total` on `line`, and has a fault from the start. Each user calls it after an emoji."""

    library: str
    line: int
    files: Callable[[str], dict[str, str]]
    user_path: str
    user: str
    # The lines of a user that name it. The last is the call.
    user_lines: tuple[int, ...]
    fault: str
    untidy: str


def c_files(root):
    sources = ["lib.c", *(f"use_{n}.c" for n in range(USERS))]
    return {
        "compile_commands.json": json.dumps([{"directory": root, "file": s, "command": f"cc -c {s}"} for s in sources]),
        "lib.h": "int total(int a);\n",
        "lib.c": '#include "lib.h"\nint total(int a) { return a; }\nint old(void) { return older_fault; }\n',
    }


PYTHON = Language(
    "lib.py",
    1,
    lambda _: {"pyproject.toml": "", "lib.py": "def total(a: int) -> int: return a\nprint(older_fault)\n"},
    "use_{n}.py",
    'from lib import total\n\nprint("😀é", total({n}))\n',
    (1, 3),
    "print(newer_fault)",
    "",
)
TYPESCRIPT = Language(
    "lib.ts",
    1,
    lambda _: {
        "tsconfig.json": '{"compilerOptions": {"strict": true, "noEmit": true, "types": []}}',
        "lib.ts": "export function total(a: number) { return a; }\nexport const old = older_fault;\n",
    },
    "use_{n}.ts",
    'import {{ total }} from "./lib";\nexport const v{n} = ["😀é", total({n})];\n',
    (1, 2),
    "export const added = newer_fault;",
    "export const   tidy=1;",
)
GO = Language(
    "lib.go",
    3,
    # gopls renames nothing in a package with a type error.
    lambda _: {
        "go.mod": "module example.test/m\n\ngo 1.22\n",
        "lib.go": "package m\n\nfunc total(a int) int { return a }\n",
    },
    "use_{n}.go",
    'package m\n\nvar V{n} = []any{{"😀é", total({n})}}\n',
    (3,),
    "var Added = newer_fault",
    "var   Tidy=1",
)
RUST = Language(
    "src/lib.rs",
    1,
    lambda _: {
        "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn total(a: i32) -> i32 { a }\npub fn old() -> i32 { older_fault }\n"
        + "".join(f"pub mod use_{n};\n" for n in range(USERS)),
    },
    "src/use_{n}.rs",
    'pub fn f() -> (&\'static str, i32) {{\n    ("😀é", crate::total({n}))\n}}\n',
    (2,),
    "pub fn added() -> i32 { newer_fault }",
    "",
)
C = Language(
    "lib.c",
    2,
    c_files,
    "use_{n}.c",
    '#include "lib.h"\nint f{n}(void) {{ return sizeof "😀é" + total({n}); }}\n',
    (2,),
    "int added(void) { return newer_fault; }",
    "int   tidy=1;",
)
LUA = Language(
    "lib.lua",
    2,
    lambda _: {
        ".luarc.json": "{}",
        "lib.lua": "local M = {}\nfunction M.total(a) return a end\nprint(older_fault)\nreturn M\n",
    },
    "use_{n}.lua",
    'local lib = require("lib")\nprint("😀é", lib.total({n}))\n',
    (2,),
    "print(newer_fault)",
    "print(   1,2 )",
)
JAVA = Language(
    "src/Lib.java",
    2,
    lambda _: {
        "src/Lib.java": "class Lib {\n    static int total(int a) { return a; }\n    int old = older_fault;\n}\n",
    },
    "src/Use{n}.java",
    'class Use{n} {{\n    String v = "😀é" + Lib.total({n});\n}}\n',
    (2,),
    "    int added = newer_fault;",
    "class   Tidy{}",
)
DART = Language(
    "lib/lib.dart",
    1,
    lambda _: {
        "pubspec.yaml": "name: m\nenvironment:\n  sdk: ^3.0.0\n",
        "lib/lib.dart": "int total(int a) => a;\nvar old = older_fault;\n",
    },
    "lib/use_{n}.dart",
    "import 'lib.dart';\nvar v{n} = ['😀é', total({n})];\n",
    (2,),
    "var added = newer_fault;",
    "var   tidy=1;",
)
SERVERS = {
    "ty": (PYTHON, install_servers.python),
    "basedpyright": (PYTHON, install_servers.python),
    "pyright": (PYTHON, install_servers.pyright),
    "typescript-language-server": (TYPESCRIPT, install_servers.typescript_language_server),
    "tsc": (TYPESCRIPT, install_servers.typescript_7),
    "gopls": (GO, install_servers.gopls),
    "rust-analyzer": (RUST, install_servers.rust),
    "clangd": (C, install_servers.clangd),
    "lua-language-server": (LUA, install_servers.lua),
    "jdtls": (JAVA, install_servers.jdtls),
    "dart": (DART, install_servers.dart),
}
# These give no sign that their diagnostics are final.
PUSHING = "lua-language-server", "jdtls", "dart"


def set_up(project, server, language, install, users=USERS):
    use_server(project, server, install)
    project.write(language.files(str(project.root)))
    project.write({language.user_path.format(n=n): language.user.format(n=n) for n in range(users)})
    if server in ("rust-analyzer", "pylsp", "jdtls", "dart"):
        project.run("trust", "--yes")
    return project.client()


def places(result, field="locations"):
    return {(each["path"], each["line"]) for each in result[field]}


@pytest.mark.parametrize("server", SERVERS)
def test_navigation_rename_and_new_errors(project, server):
    language, install = SERVERS[server]
    # These two take long over each file that is opened.
    users = 20 if language in (JAVA, DART) else USERS
    agent = set_up(project, server, language, install, users)
    before = project.tree()
    first_user, call_line = language.user_path.format(n=0), language.user_lines[-1]
    uses = {(language.user_path.format(n=n), line) for n in range(users) for line in language.user_lines}

    references = agent.call("lsp", action="references", path=language.library, line=language.line, symbol="total")
    assert (references["server"]["name"], references["complete"]) == (server, True)
    assert uses <= places(references)

    definition = agent.call("lsp", action="definition", path=first_user, line=call_line, symbol="total")
    assert places(definition) == {(language.library, language.line)}
    assert "total" in agent.call("lsp", action="hover", path=first_user, line=call_line, symbol="total")["hover"]

    # Until a compiler has seen the old text, its old errors cannot be told from new ones.
    agent.call("lsp", action="diagnostics", path=language.library)
    renamed = agent.call("lsp", action="rename", path=first_user, line=call_line, symbol="total", newName="grand_sum")
    assert renamed["leftovers"] == []
    after = {path: data for path, data in project.tree().items() if path != "Cargo.lock"}
    assert after == {path: data.replace(b"total", b"grand_sum") for path, data in before.items()}
    assert settled(agent, renamed)["items"] == []
    again = agent.call("lsp", action="references", symbol="grand_sum")
    assert uses <= places(again)

    edited = agent.edit(language.library, f"INS.POST {language.line}:", f"+{language.fault}")
    diagnostics = settled(agent, edited)
    assert diagnostics["state"] == ("unconfirmed" if server in PUSHING else "fresh")
    assert {(item["path"], item["line"]) for item in diagnostics["items"]} == {(language.library, language.line + 1)}
    assert "newer_fault" in str(diagnostics) and "older_fault" not in str(diagnostics)

    assert settled(agent, agent.call("undo"))["items"] == []
    remaining = str(agent.call("lsp", action="diagnostics", path=language.library)["diagnostics"])
    assert "newer_fault" not in remaining
    assert ("older_fault" in remaining) == (language is not GO)

    if language.untidy:
        agent.edit(first_user, "INS.TAIL:", f"+{language.untidy}")
        assert agent.call("lsp", action="format", path=first_user)["commit"]
        assert language.untidy not in project.text(first_user) and "😀é" in project.text(first_user)


@pytest.mark.parametrize("server", ["ty", "pyright", "typescript-language-server", "tsc", "gopls", "clangd"])
def test_first_edit_is_pending_and_its_error_comes_later(project, server):
    language, install = SERVERS[server]
    agent = set_up(project, server, language, install, users=USERS if language is C else 2)
    edited = agent.edit(language.library, f"INS.POST {language.line}:", f"+{language.fault}")
    assert edited["diagnostics"]["state"] == "pending"
    late = settled(agent, edited)
    assert late["state"] == "fresh"
    assert "newer_fault" in str(late) and "older_fault" not in str(late)


@pytest.mark.parametrize("server", ["typescript-language-server", "tsc", "gopls"])
def test_changed_signature_reports_the_unopened_callers(project, server):
    language, install = SERVERS[server]
    agent = set_up(project, server, language, install, users=3)
    assert agent.call("lsp", action="diagnostics", path=language.library)["diagnostics"]["state"] == "fresh"
    old = project.text(language.library).splitlines()[language.line - 1]
    parameter = old[old.index("(") + 1 : old.index(")")]
    new = old.replace(parameter, f"{parameter}, {parameter.replace('a', '_b', 1)}")
    diagnostics = agent.edit(language.library, f"SWAP {language.line}:", f"+{new}")["diagnostics"]
    assert (diagnostics["state"], diagnostics.get("reason")) == ("fresh", None)
    assert language.user_path.format(n=1) in {item["path"] for item in diagnostics["items"]}


# A module, and two lines that each draw a warning.
WARNED = {
    "gopls": (
        'package m\n\nimport "fmt"\n\nfunc One() int { return 1 }\n',
        'func Old() { fmt.Printf("%d", "old") }\n',
        'func New() { fmt.Printf("%d", "new") }\n',
    ),
    "rust-analyzer": (
        "pub fn one() -> i32 { return 1 }\n",
        "fn old() {}\n",
        "fn new() {}\n",
    ),
}


@pytest.mark.parametrize("server", WARNED)
def test_warnings_that_errors_hid_do_not_come_back_as_new(project, server):
    language, install = SERVERS[server]
    (module, old, new), sound, broken = WARNED[server], "return 1", "return absent"
    agent = set_up(project, server, language, install, users=0)
    old_line = module.count("\n") + 1

    def change(text):
        items = settled(agent, agent.call("write", path=language.library, content=text, force=True))["items"]
        return [(item["line"], "perhaps older" in item["message"]) for item in items if item["severity"] == "warning"]

    project.write({language.library: (module + old).replace(sound, broken)})
    agent.call("lsp", action="diagnostics", path=language.library)
    # Nobody has seen this file without its error.
    assert change(module + old) == [(old_line, True)]
    assert change((module + old).replace(sound, broken)) == []
    assert change("\n" + (module + old).replace(sound, broken)) == []
    assert change(module + old) == []
    # One that came in with the error has not been told yet.
    assert change((module + old + new).replace(sound, broken)) == []
    assert change(module + old + new) == [(old_line + 1, True)]
    # One that was mended excuses nothing.
    assert change(module + new) == []
    assert change((module + new).replace(sound, broken)) == []
    assert change(module + new + old) == [(old_line + 1, False)]


def test_gopls_is_not_believed_about_files_of_other_builds(project):
    tagged = "//go:build integration\n\npackage m\n\nvar tagged = total(1)\n"
    project.write({"tagged.go": tagged, "only_windows.go": "package m\n\nvar other = total(2)\n"})
    agent = set_up(project, "gopls", GO, install_servers.gopls, users=1)
    references = agent.call("lsp", action="references", path=GO.library, line=GO.line, symbol="total")
    assert not references["complete"] and "only_windows.go, tagged.go" in references["text"]
    (project.root / "only_windows.go").unlink()
    alone = agent.call("lsp", action="diagnostics", path="tagged.go")["diagnostics"]
    assert alone["state"] == "unconfirmed" and "buildFlags" in alone["reason"]
    reply = agent.call("replace", path="lib.go", old="(a int)", new="(a, b int)")["diagnostics"]
    assert (reply["state"], places(reply, "items")) == ("unconfirmed", {("use_0.go", 3)})
    assert "tagged.go" in reply["reason"]


@pytest.mark.parametrize(
    ("server", "switched_off"),
    [
        ("rust-analyzer", "#[cfg(any())]\npub fn off() -> i32 {\n    total(7)\n}\n"),
        ("clangd", "#ifdef OFF\nint off(void) {\n    return total(7);\n}\n#endif\n"),
    ],
    ids=["rust", "c"],
)
def test_edit_of_code_that_the_build_switches_off_is_not_clean(project, server, switched_off):
    language, install = SERVERS[server]
    agent = set_up(project, server, language, install, users=USERS if language is RUST else 0)
    project.write({language.library: switched_off + project.text(language.library)})
    assert agent.call("lsp", action="diagnostics", path=language.library)["diagnostics"]["state"] == "fresh"
    reply = settled(agent, agent.call("replace", path=language.library, old="total(7)", new="absent(7)"))
    assert reply["state"] == "unconfirmed" and f"{language.library}:3" in reply["reason"]
    active = settled(agent, agent.edit(language.library, "INS.TAIL:", "+// Remark"))
    # The library's older fault keeps cargo from whatever depends on it.
    assert active["items"] == [] and ("early" in active["reason"] if language is RUST else active["state"] == "fresh")


@pytest.mark.parametrize(
    ("server", "library", "user"),
    [
        ("tsc", "export function total() {\n  return 1;\n}\n", 'import { total } from "./lib";\ntotal().toFixed();\n'),
        ("pyright", "def total():\n    return 1\n", "from lib import total\ntotal().bit_length()\n"),
    ],
    ids=["tsc", "pyright"],
)
def test_body_that_changes_an_inferred_result_reports_the_callers(project, server, library, user):
    language, install = SERVERS[server]
    agent = set_up(project, server, language, install, users=0)
    project.write({language.library: library, (caller := language.user_path.format(n=0)): user})
    agent.call("lsp", action="diagnostics", path=language.library)
    reply = agent.call("replace", path=language.library, old="return 1", new='return "one"')["diagnostics"]
    assert (reply["state"], places(reply, "items")) == ("fresh", {(caller, 2)})


NEW_FOLDERS = {
    PYTHON.library: ("from fresh.deep.part import one\nprint(one)\n", "fresh/deep/part.py", "one = 1\n"),
    TYPESCRIPT.library: ('export { one } from "./fresh/deep/part";\n', "fresh/deep/part.ts", "export let one = 1;\n"),
    GO.library: (
        'package m\n\nimport "example.test/m/fresh/deep"\n\nvar V = deep.One\n',
        "fresh/deep/part.go",
        "package deep\n\nvar One = 1\n",
    ),
}


@pytest.mark.parametrize("server", ["ty", "pyright", "typescript-language-server", "tsc", "gopls"])
def test_module_in_a_folder_that_comes_and_goes(project, server):
    language, install = SERVERS[server]
    user, path, module = NEW_FOLDERS[language.library]
    agent = set_up(project, server, language, install, users=0)
    project.write({language.library: user})

    def has_errors():
        diagnostics = agent.call("lsp", action="diagnostics", path=language.library)["diagnostics"]
        assert diagnostics["state"] == "fresh"
        return any(item["severity"] == "error" for item in diagnostics["items"])

    assert has_errors()
    project.write({path: module})
    assert not has_errors()
    shutil.rmtree(project.root / "fresh")
    assert has_errors()
    agent.call("write", path=path, content=module)
    assert not has_errors()


@pytest.mark.parametrize("server", SERVERS)
def test_many_files_change_on_disk_at_once_as_in_a_checkout(project, server):
    language, install = SERVERS[server]
    agent = set_up(project, server, language, install, users=USERS if language in (C, RUST) else 20)
    user = {"path": language.user_path.format(n=0), "line": language.user_lines[-1]}
    assert places(agent.call("lsp", action="definition", symbol="total", **user)) == {(language.library, language.line)}
    users = {language.user_path.format(n=n): "\n" + language.user.format(n=n) for n in range(1, 40)}
    project.write(users | {language.library: "\n" + project.text(language.library)})
    definition = agent.call("lsp", action="definition", symbol="total", **user)
    assert places(definition) == {(language.library, language.line + 1)}
    references = agent.call("lsp", action="references", symbol="total", **user)
    expected = {(path, line + 1) for path in users for line in language.user_lines}
    assert references["complete"] and {each for each in places(references) if each[0] in users} == expected


@pytest.mark.parametrize(
    ("server", "name", "valid", "broken"),
    [
        ("tsc", "lib.ts", "export const a = String.raw<A<A<A<A<1>>>>, { b?: 1 }[]>`c`;", "let c: = 1;"),
        ("gopls", "lib.go", "var a = new(*new(int) + 1)", "var b = = 1"),
    ],
)
def test_a_running_server_overrules_the_grammar(project, server, name, valid, broken):
    agent = set_up(project, server, *SERVERS[server], users=0)

    def strict(line):
        return {"input": agent.patch(name, "INS.TAIL:", f"+{line}"), "strict": True}

    assert agent.refusal("edit", **strict(valid)).reason == "syntax"
    agent.call("lsp", path=name)
    assert agent.refusal("edit", **strict(broken)).reason == "syntax"
    assert agent.call("edit", **strict(valid))["warnings"] == []


def test_pylsp_is_not_believed_past_the_30_files_that_it_searches(project):
    agent = set_up(project, "pylsp", PYTHON, install_servers.pylsp)
    references = agent.call("lsp", action="references", symbol="total")
    assert not references["complete"] and "stops searching after 30" in references["text"]
    assert agent.refusal("lsp", action="rename", symbol="total", newName="grand_sum").reason == "limit"
    for n in range(10, USERS):
        (project.root / f"use_{n}.py").unlink()
    before = project.tree()
    agent.call("lsp", action="rename", symbol="total", newName="grand_sum")
    assert project.tree() == {path: data.replace(b"total", b"grand_sum") for path, data in before.items()}
    diagnostics = agent.edit("lib.py", "INS.TAIL:", f"+{PYTHON.fault}")["diagnostics"]
    assert (diagnostics["state"], [item["line"] for item in diagnostics["items"]]) == ("fresh", [3])


def test_pylsp_is_not_believed_about_other_unsaved_files(project):
    agent = set_up(project, "pylsp", PYTHON, install_servers.pylsp, users=1)
    editor = project.editor()
    editor.open("lib.py")
    editor.type("lib.py", "def", "\n\ndef")
    for action in ("definition", "references"):
        answer = agent.call("lsp", action=action, path="use_0.py", line=3, symbol="total")
        assert not answer["complete"] and "unsaved changes in lib.py" in answer["text"]
    editor.save("lib.py")
    saved = agent.call("lsp", action="definition", path="use_0.py", line=3, symbol="total")
    assert (saved["complete"], places(saved)) == (True, {("lib.py", 3)})


@pytest.mark.parametrize(
    ("server", "head", "lines"),
    [
        ("gopls", "// a\r\r\n", 2),
        ("rust-analyzer", "// a\r\r\n", 2),
        ("clangd", "// a\r\r\n", 2),
        ("typescript-language-server", "/* a\u2028b */\n", 1),
    ],
    ids=["gopls", "rust-analyzer", "clangd", "typescript-language-server"],
)
def test_lines_that_the_server_counts_otherwise_in_unopened_files(project, server, head, lines):
    language, install = SERVERS[server]
    agent = set_up(project, server, language, install, users=USERS if language in (C, RUST) else 2)
    asker, other = (language.user_path.format(n=n) for n in (0, 1))
    project.write({path: head + project.text(path) for path in (language.library, other)})
    before = project.tree()
    user = {"path": asker, "line": language.user_lines[-1], "symbol": "total"}
    assert places(agent.call("lsp", action="definition", **user)) == {(language.library, language.line + lines)}
    references = places(agent.call("lsp", action="references", **user))
    assert {line - lines for path, line in references if path == other} == set(language.user_lines)
    agent.call("lsp", action="rename", newName="grand_sum", **user)
    assert project.bytes(other) == before[other].replace(b"total", b"grand_sum")


def test_rust_module_rename_moves_its_files_and_undo_brings_them_back(project):
    agent = set_up(project, "rust-analyzer", RUST, install_servers.rust, users=0)
    project.write(
        {
            "src/lib.rs": "pub mod shapes;\npub fn f() -> shapes::point::P { let x = 1; shapes::point::P { x } }\n",
            "src/shapes/mod.rs": "pub mod point;\npub struct Odd;\n",
            "src/shapes/point.rs": "pub struct P { pub x: i32 }\n",
            "src/stray.rs": "fn broken() -> i32 { missing }\n",
        }
    )
    agent.call("lsp", action="rename", path="src/shapes/point.rs", line=1, symbol="x", newName="east")
    assert "P { east: x }" in project.text("src/lib.rs")
    before = project.tree()
    agent.call("lsp", action="rename", path="src/lib.rs", line=1, symbol="shapes", newName="figures")
    assert (project.root / "src/figures/point.rs").exists() and not (project.root / "src/shapes").exists()
    agent.call("undo")
    assert project.tree() | {"Cargo.lock": b""} == before | {"Cargo.lock": b""}
    assert agent.call("lsp", action="diagnostics", path="src/stray.rs")["diagnostics"]["state"] == "unconfirmed"


def test_cargo_check_covers_the_workspace_and_owns_up_to_stopping_early(project):
    agent = set_up(project, "rust-analyzer", RUST, install_servers.rust, users=0)
    project.write(
        {
            "src/lib.rs": '#[derive(Clone, Copy)]\npub struct P;\npub const NOTE: &str = include_str!("note.txt");\n',
            "src/note.txt": "",
            "src/main.rs": "fn main() {}\n// Copy)\n",
            "examples/twice.rs": "fn main() {\n    let p = m::P;\n    let _both = (p, p);\n}\n",
        }
    )

    def diagnostics(path):
        return agent.call("lsp", action="diagnostics", path=path)["diagnostics"]

    assert diagnostics("src/lib.rs") == {"state": "fresh", "items": []}
    # Only the compiler finds a use after a move, and saving a program would have it check that alone.
    reply = agent.call("replace", constraints="src/*.rs", old="(, )?Copy\\)", new=")", regex=True, all=True)
    moved = settled(agent, reply)
    assert (moved["state"], places(moved, "items")) == ("fresh", {("examples/twice.rs", 3)})
    settled(agent, agent.call("undo"))
    (project.root / "src/note.txt").unlink()
    assert places(diagnostics("src/lib.rs"), "items") == {("src/lib.rs", 3)}
    dangling = agent.edit("examples/twice.rs", "INS.TAIL:", "+fn _dangling() -> &'static u8 { let a = 1; &a }")
    unseen = settled(agent, dangling)
    assert unseen["state"] == "unconfirmed" and "src/lib.rs:3" in unseen["reason"]


def test_code_action_through_a_command_and_call_hierarchy_with_typescript(project):
    server = "typescript-language-server"
    agent = set_up(project, server, TYPESCRIPT, install_servers.typescript_language_server, users=1)
    project.write({"main.ts": 'import { total } from "./lib";\nexport function main() {\n  return total(1 + 2);\n}\n'})
    callers = agent.call("lsp", action="incomingCalls", symbol="total")
    assert ("main.ts", 3) in places(callers) and "main" in callers["text"].splitlines()[0]
    assert places(agent.call("lsp", action="outgoingCalls", symbol="main")) == {("lib.ts", 1)}
    before = project.tree()
    move = {"action": "codeAction", "path": "main.ts", "line": 3, "title": "Extract to function in module scope"}
    assert agent.refusal("lsp", **move, dryRun=True).reason == "blocked"
    assert project.tree() == before
    agent.call("lsp", **move)
    assert "function newFunction" in project.text("main.ts")
    agent.call("undo")
    assert project.tree() == before


def test_the_workspaces_own_typescript_is_not_run_before_trust(project):
    server = "typescript-language-server"
    agent = set_up(project, server, TYPESCRIPT, install_servers.typescript_language_server, users=1)
    installed = install_servers.typescript_language_server()[0].parent / "typescript"
    shutil.copytree(installed, project.root / "node_modules/typescript")
    project.write({".gitignore": "node_modules\n"})
    untrusted = agent.call("lsp", action="definition", symbol="total")
    assert os.path.isabs(untrusted["server"]["interpreter"]) and "pillion trust" in untrusted["text"]
    assert project.run("trust", "--yes").returncode == 0
    trusted = agent.call("lsp", action="definition", symbol="total")
    assert trusted["server"]["interpreter"] == "node_modules/typescript/lib/tsserver.js"


def test_line_separator_in_a_comment_does_not_shift_tsservers_edits(project):
    server = "typescript-language-server"
    agent = set_up(project, server, TYPESCRIPT, install_servers.typescript_language_server, users=0)
    text = '/* a\u2028b */\nconst  y   =  "hello world"\nexport const kkkkkkkkkkkk = y\n'
    project.write({"u.ts": text})
    agent.call("lsp", action="format", path="u.ts")
    assert project.text("u.ts") == text.replace("const  y   =  ", "const y = ")


@pytest.mark.parametrize(
    ("server", "codec"), [("ty", "latin-1"), ("ty", "utf-16"), ("pyright", "utf-16"), ("gopls", "latin-1")]
)
def test_a_definition_in_an_unopened_file_that_the_server_cannot_decode(project, server, codec):
    language, install = SERVERS[server]
    comment = "// é\n" if language is GO else "# é\n"
    files = language.files("")
    saved = files | {language.library: (comment + files[language.library]).encode(codec)}
    agent = set_up(project, server, language._replace(files=lambda _: saved), install, users=1)
    user = {"path": language.user_path.format(n=0), "line": language.user_lines[-1], "symbol": "total"}
    assert places(agent.call("lsp", action="definition", **user)) == {(language.library, language.line + 1)}


@pytest.mark.parametrize(("server", "language"), [("pylsp", PYTHON), ("clangd", C)], ids=["pylsp", "clangd"])
def test_references_are_incomplete_without_a_user_in_utf16(project, server, language):
    agent = set_up(project, server, language, getattr(install_servers, server), users=USERS if language is C else 2)
    wide = language.user_path.format(n=1)
    project.write({wide: project.text(wide).encode("utf-16")})
    answer = agent.call("lsp", action="references", path=language.library, line=language.line, symbol="total")
    assert not answer["complete"] and f"UTF-16, and these hold `total`: {wide}" in answer["text"]
