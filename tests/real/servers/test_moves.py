"""Moves under real servers: those that update imports, and those that cannot."""

import json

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
        "updated": ["src/lib/util/text.ts", "src/main.ts"],
        "complete": True,
        "doubts": [],
        "leftovers": [{"path": "README.md", "line": 1}],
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
    assert reply["references"]["leftovers"] == [{"path": "a/README.md", "line": 1}]
