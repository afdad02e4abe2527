"""Moves under real servers: those that update imports, and those that cannot."""

import json
import shutil
import subprocess

import pytest

import install_servers
from support.real_servers import use_server

TYPESCRIPT = {
    "tsconfig.json": json.dumps({"compilerOptions": {"strict": True, "types": [], "lib": ["es5"]}}),
    "src/core.ts": "export const x = 1;\n",
    "src/util/text.ts": 'import { x } from "../core";\nexport const y = x;\n',
    "src/util/index.ts": 'export * from "./text";\n',
    "src/main.ts": '\ufeff/* é😀 */ import { y } from "./util/text";\r\n'
    'import * as u from "./util";\r\nexport const z = y + u.y;\r\n',
    "README.md": "See [text](src/util/text.ts).\n",
}
PYTHON = {
    "pyproject.toml": "",
    "pkg/__init__.py": "",
    "pkg/lib/__init__.py": "",
    "pkg/util/__init__.py": "from .text import f as f\n",
    "pkg/util/text.py": "def f() -> None: ...\n",
    "main.py": "import pkg.util.text\nfrom pkg.util import text\n\npkg.util.text.f()\ntext.f()\n",
}


def errors(reply):
    assert reply["diagnostics"]["state"] == "fresh", reply["text"]
    return [each for each in reply["diagnostics"]["items"] if each["severity"] == "error"]


@pytest.mark.parametrize(
    ("server", "install"),
    [("tsc", install_servers.typescript_7), ("typescript-language-server", install_servers.typescript_language_server)],
)
def test_typescript_imports_follow_a_folder_and_several_files(project, server, install):
    use_server(project, server, install)
    project.write(TYPESCRIPT)
    agent = project.client()
    reply = agent.call("move", source="src/util", target="src/lib/util")
    assert project.text("src/main.ts") == TYPESCRIPT["src/main.ts"].replace("./util", "./lib/util")
    assert reply["references"] == {
        "updated": ["README.md", "src/lib/util/text.ts", "src/main.ts"],
        "complete": True,
        "doubts": [],
        "leftovers": [],
    }
    assert errors(reply) == []

    agent.call("undo")
    editor = project.editor()
    editor.open("src/main.ts")
    editor.type("src/main.ts", "/* é", "// Unsaved\r\n/* é")
    moves = [agent.patch("src/util/text.ts", "INS.HEAD:", "+// First", "MOVE src/a/text.ts")]
    reply = agent.call("edit", input="\n".join([*moves, agent.patch("src/core.ts", "MOVE src/b/core.ts")]))
    assert '"./a/text"' in editor.texts["src/main.ts"] and project.text("src/main.ts") == TYPESCRIPT["src/main.ts"]
    assert reply["references"]["complete"] == (not errors(reply))
    assert project.text("src/util/index.ts") == 'export * from "../a/text";\n'


@pytest.mark.parametrize("server", ["ty", "basedpyright"])
def test_python_imports_follow_within_a_folder_and_out_of_it(project, server):
    use_server(project, server, install_servers.python)
    project.write(PYTHON)
    agent = project.client()
    for source, target in [("pkg/util/text.py", "pkg/util/words.py"), ("pkg/util", "pkg/kit"), ("pkg/kit", "pkg/lib/")]:
        reply = agent.call("move", source=source, target=target)
        assert (reply["references"]["complete"], errors(reply)) == (True, []), reply["text"]
    assert "import pkg.lib.kit.words\n" in project.text("main.py")


def test_a_go_package_is_followed_and_for_one_of_its_files_gopls_is_named(project):
    use_server(project, "gopls", install_servers.gopls)
    project.write(
        {
            "go.mod": "module example.test/m\n\ngo 1.21\n",
            "kit/a.go": "package kit\n\nfunc A() {}\n",
            "main.go": 'package main\n\nimport "example.test/m/kit"\n\nfunc main() { kit.A() }\n',
        }
    )
    agent = project.client()
    reply = agent.call("move", source="kit", target="internal/box")
    assert (reply["references"]["updated"], reply["references"]["complete"]) == (["main.go"], True), reply["text"]
    assert errors(agent.call("lsp", path="main.go")) == []
    references = agent.call("move", source="internal/box/a.go", target="kit/")["references"]
    assert (references["updated"], references["complete"]) == ([], False) and "gopls" in references["doubts"][0]


def test_each_file_is_updated_once_though_several_projects_are_asked(project):
    use_server(project, "tsc", install_servers.typescript_7)
    project.write({f"{name}/{path}": text for name in "ab" for path, text in TYPESCRIPT.items()})
    project.write({"b/src/far.ts": 'export * from "../../a/src/util/text";\n'})
    reply = project.client().call("move", source="a/src/util/text.ts", target="a/src/deep/er/")
    assert project.text("a/src/deep/er/text.ts").startswith('import { x } from "../../core";')
    assert project.text("b/src/far.ts") == 'export * from "../../a/src/deep/er/text";\n'
    assert [project.text(f"{name}/README.md") for name in "ab"] == [
        "See [text](src/deep/er/text.ts).\n",
        TYPESCRIPT["README.md"],
    ]
    assert reply["references"]["leftovers"] == []


def test_java_compiles_after_a_class_and_then_a_package_has_moved(project, tmp_path):
    javac = shutil.which("javac", path=":".join(map(str, install_servers.jdtls())))
    project.write(
        {
            "src/a/One.java": "package a;\npublic class One extends Two { public One() {} public static int n; }\n",
            "src/a/Two.java": "package a;\npublic class Two { One one; }\n",
            "src/b/User.java": "package b;\nimport a.*;\nimport static a.One.n;\nclass User extends One { Two two; }\n",
        }
    )
    agent = project.client()
    for source, target in [("src/a/One.java", "src/c/First.java"), ("src/a", "src/d/e")]:
        assert agent.call("move", source=source, target=target)["references"]["leftovers"] == []
        subprocess.run([javac, "-d", tmp_path / target, *project.root.rglob("*.java")], check=True)


def test_clangd_renames_in_a_file_that_the_build_leaves_out(project):
    use_server(project, "clangd", install_servers.clangd)
    build = [{"directory": str(project.root), "file": "lib.c", "command": "cc -c lib.c"}]
    project.write({"compile_commands.json": json.dumps(build), "lib.h": "int total(void);\n"})
    project.write({"lib.c": '#include "lib.h"\nint total(void) { return 1; }\n'})
    project.write({"test.c": '#include "lib.h"\nint main(void) { return total(); }\n'})
    reply = project.client().call("lsp", action="rename", path="lib.h", symbol="total", newName="sum")
    assert (sorted(each["path"] for each in reply["files"]), reply["leftovers"]) == (["lib.c", "lib.h", "test.c"], [])


def test_a_rename_tells_another_method_of_that_name_from_what_clangd_cannot_read(project):
    use_server(project, "clangd", install_servers.clangd)
    header = "struct Disk { virtual int Stat(); };\nstruct Node { int Stat(); };\n"
    fake = "struct Fake : Disk { int Stat() override; };\n"
    uses = "int a(Node node) { return node.Stat(); }\nint b(Missing disk) { return disk.Stat(); }\n"
    project.write({"disk.hpp": header, "test.cc": f'#include "disk.hpp"\n{fake}{uses}'})
    agent = project.client()
    assert agent.refusal("lsp", action="rename", symbol="Stat", newName="Time").reason == "ambiguous"
    reply = agent.call("lsp", action="rename", path="disk.hpp", symbol="Disk::Stat", newName="Time")
    assert project.text("test.cc") == f'#include "disk.hpp"\n{fake.replace("Stat", "Time")}{uses}'
    assert reply["inDoubt"] == [{"path": "test.cc", "line": 4}]
    # A method and its override are one meaning.
    assert len(agent.call("lsp", action="rename", symbol="Time", newName="Age")["files"]) == 2


@pytest.mark.parametrize("server", ["ty", "basedpyright"])
def test_a_rename_of_an_override_takes_its_base_and_the_other_overrides(project, server):
    use_server(project, server, install_servers.python)
    heads = "Base", "Sub(Base)", "Sibling(Base)", "Other"
    text = "".join(f"class {head}:\n    def total(self, total=0): ...\n" for head in heads)
    project.write({"pyproject.toml": "", "a.py": text})
    agent = project.client()
    agent.call("lsp", action="rename", symbol="Sub.total", newName="amount")
    assert project.text("a.py") == text.replace("def total", "def amount", 3)
    agent.call("undo")
    agent.call("lsp", action="rename", path="a.py", line=4, symbol="total#2", newName="count")
    assert project.text("a.py").count("def total") == 4
