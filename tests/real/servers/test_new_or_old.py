"""Telling new errors from old ones where a server, or a package manager, makes that hard."""

import json
import shutil

import pytest

import install_servers
from support.real_servers import use_server


def dated(reply):
    return sorted(((item["path"], item["line"], item["new"]) for item in reply["diagnostics"]["items"]), key=str)


def php(kind):
    return {
        "a.php": f"<?php\nfunction relay(Source $source): {kind} {{ return $source->get(); }}\nolder();\n",
        "z.php": f"<?php\ninterface Source {{ function get(): {kind}; }}\n",
    }


def test_intelephense_judges_each_file_by_the_same_state_of_the_others(project):
    use_server(project, "intelephense", install_servers.from_npm)
    project.write({"kinds.php": "<?php\nclass Apple {}\nclass Pear {}\n", **php("Apple")})
    agent = project.client()
    agent.call("lsp", path=".")
    patch = "\n".join(agent.patch(path, "SWAP 2:", f"+{text.splitlines()[1]}") for path, text in php("Pear").items())
    assert agent.call("edit", input=patch)["diagnostics"]["items"] == []
    assert dated(agent.call("lsp")) == [("a.php", 3, False)]
    agent.call("replace", path="z.php", old="Pear", new="Apple")
    assert [item["line"] for item in agent.call("lsp", path="a.php")["diagnostics"]["items"]] == [2, 3]


def test_intelephense_is_shown_a_removed_file_and_then_forgets_it(project):
    use_server(project, "intelephense", install_servers.from_npm)
    project.write({"gone.php": "<?php\nclass Gone {}\n", "a.php": "<?php\nnew Gone();\nolder();\n"})
    agent = project.client()
    agent.call("lsp", path=".")
    agent.call("edit", input=agent.patch("gone.php", "REMOVE"))
    for _ in range(2):
        assert dated(agent.call("lsp")) == [("a.php", 2, True)]


@pytest.mark.parametrize("is_forced", [False, True])
def test_clangd_compiles_only_what_includes_the_change(project, is_forced):
    use_server(project, "clangd", install_servers.clangd)
    files = {
        "area.h": "int area(int width);\n",
        "shapes.inl": '#include "area.h"\n',
        "user.c": '#include "shapes.inl"\nint one(void) { return area(1); }\n',
        "apart.c": "int two(void) { return area(1); }\n" if is_forced else "int area = older;\n",
        "spare.h": "",
    }
    project.write(files | ({"compile_flags.txt": "-include\narea.h\n"} if is_forced else {}))
    agent = project.client()
    agent.call("replace", path="area.h", old="int width", new="int width, int height")
    agent.call("move", source="spare.h", target="kept.h")
    reply = agent.call("lsp")
    assert dated(reply) == [("apart.c", 1, True)] * is_forced + [("user.c", 2, True)]


@pytest.mark.parametrize("change", ["upgraded", "removed", "unrelated"])
def test_npm_package_that_changes_with_no_file_of_the_project(project, change):
    def package(name, types):
        shutil.rmtree(project.root / "node_modules" / name, ignore_errors=True)
        return {f"node_modules/{name}/package.json": "{}", f"node_modules/{name}/index.d.ts": types}

    use_server(project, "tsc", install_servers.typescript_7)
    options = {"strict": True, "module": "preserve", "types": [], "lib": ["es5"]}
    project.write({".gitignore": "node_modules\n", "app/tsconfig.json": json.dumps({"compilerOptions": options})})
    project.write({"app/a.ts": 'import { load } from "@shop/kit";\nload(1);\n', "app/old.ts": "export {};\nolder;\n"})
    project.write(package("@shop/kit", "export function load(id: number): void;\n"))
    agent = project.client()
    agent.call("replace", path="app/old.ts", old="older;", new="older;\n// More")
    assert dated(agent.call("lsp")) == [("app/old.ts", 2, False)]
    files = package("@shop/more" if change == "unrelated" else "@shop/kit", "export function load(): void;\n")
    project.write({} if change == "removed" else files)
    doubted = [("app/a.ts", 1 if change == "removed" else 2, None), ("app/old.ts", 2, None)]
    assert dated(agent.call("lsp")) == ([("app/old.ts", 2, False)] if change == "unrelated" else doubted)


# By server: how to install it, and the files. The first loses the name `total`, which line 2 of the last uses.
CALLERS = {
    "intelephense": (
        install_servers.from_npm,
        {"lib.php": "<?php\nfunction total() {}\n", "main.php": "<?php\ntotal();\nolder();\n"},
    ),
    "lua-language-server": (
        install_servers.lua,
        {"lib.lua": "function total() end\n", "main.lua": "\ntotal()\nolder()\n"},
    ),
    "dart": (
        install_servers.dart,
        {"lib.dart": "int total() => 1;\n", "main.dart": "import 'lib.dart';\nvar a = total();\nvar b = older;\n"},
    ),
    "jdtls": (
        install_servers.jdtls,
        {
            "Lib.java": "class Lib { static int total() { return 1; } }\n",
            "Main.java": "class Main {\n  int a = Lib.total();\n  int b = older;\n}\n",
        },
    ),
}


@pytest.mark.parametrize("server", CALLERS)
def test_server_that_only_pushes_is_asked_about_the_callers(project, server):
    install, files = CALLERS[server]
    use_server(project, server, install)
    project.write(files)
    project.run("trust", "--yes")
    agent, (library, user) = project.client(), files
    agent.call("lsp", path=library)
    agent.call("replace", path=library, old="total", new="Sum")
    assert [each for each in dated(agent.call("lsp")) if each[0] == user] == [(user, 2, True)]


def test_header_that_a_build_has_generated_anew_is_never_clean(project):
    use_server(project, "clangd", install_servers.clangd)
    command = {"directory": str(project.root), "file": "a.c", "command": "cc -Ibuild -c a.c"}
    project.write({".gitignore": "build\n", "build/compile_commands.json": json.dumps([command])})
    project.write({"build/config.h": "#define SIZE 1\n", "a.c": '#include "config.h"\nint size = SIZE;\n'})
    agent = project.client()
    agent.call("write", path="notes.md", content="One\n")
    project.write({"build/config.h": "#define LENGTH 1\n"})
    assert ("a.c", 2, None) in dated(agent.call("lsp"))


def test_clangd_judges_a_file_by_the_header_that_changed_with_it(project):
    use_server(project, "clangd", install_servers.clangd)
    fake = '#include "disk.hpp"\nstruct Fake : Disk { int A() override; };\n'
    project.write({"disk.hpp": "struct Disk { virtual int A(); };\n", "test.cc": fake})
    agent = project.client()
    agent.call("lsp", path="test.cc")
    reply = agent.call("replace", old="A(", new="B(", all=True, constraints="*")
    assert reply["diagnostics"] == agent.call("lsp")["diagnostics"] == {"state": "fresh", "items": []}


def test_old_error_whose_note_names_a_moved_header_is_not_called_new(project):
    use_server(project, "clangd", install_servers.clangd)
    project.write({"area.h": "int area(int width);\n", "a.cc": '#include "area.h"\nint one = area();\n'})
    agent = project.client()
    agent.call("move", source="area.h", target="shapes/area.h")
    assert ("a.cc", 2, True) not in (found := dated(agent.call("lsp"))) and found
