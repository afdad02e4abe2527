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


LOAD = "export declare function load(id: number): void;\n"
# By case: the file that a build writes, what `a.ts` imports, further settings and further files.
BUILT = {
    "alias": (".kit/lib.d.ts", "$lib", {"extends": "./.kit/tsconfig.json"},
              {".kit/tsconfig.json": '{"compilerOptions": {"paths": {"$lib": ["./lib"]}}}'}),
    "path": ("out/lib.d.ts", "./out/lib", {}, {}),
    "package": ("kit/dist/lib.d.ts", "kit", {}, {"kit/package.json": '{"name": "kit", "types": "dist/lib.d.ts"}'}),
    "folder": ("kit/dist/lib.d.ts", "./kit", {}, {"kit/package.json": '{"name": "kit", "types": "dist/lib.d.ts"}'}),
    "redirected": ("kit/dist/lib.d.ts", "kit",
                   {"compilerOptions": {"module": "preserve", "types": [], "paths": {"kit": ["./kit/src/lib"]}}},
                   {"kit/package.json": '{"name": "kit", "types": "dist/lib.d.ts"}', "kit/src/lib.ts": LOAD,
                    "kit/index.js": 'module.exports = require("./dist/lib.js");\n'}),
    "global": ("build/lib.d.ts", None, {}, {}),
    "copy": ("dist/lib.d.ts", "vendor/dist/lib", {"exclude": ["dist"]},
             {"node_modules/vendor/dist/lib.d.ts": LOAD, "package.json": '{"name": "app", "files": ["dist"]}'}),
}  # fmt: skip


@pytest.mark.parametrize("case", BUILT)
def test_build_casts_doubt_only_where_typescript_reads_its_output(project, case):
    built, imported, settings, files = BUILT[case]
    use_server(project, "tsc", install_servers.typescript_7)
    options = {"module": "preserve", "types": [], "lib": ["es5"]}
    text = LOAD if imported else LOAD.removeprefix("export ")
    first = f'import {{ load }} from "{imported}";' if imported else "export {};"
    project.write({".gitignore": "node_modules\n.kit\nout\n**/dist/*\nbuild\n", built: text, **files})
    project.write({"tsconfig.json": json.dumps({"compilerOptions": options, **settings}), "node_modules/.keep": ""})
    project.write({"a.ts": f"{first}\nload(1);\nolder;\n"})
    if case == "package":
        (project.root / "node_modules/kit").symlink_to("../kit")
    agent = project.client()
    agent.call("replace", path="a.ts", old="(1)", new="(2)")
    assert dated(agent.call("lsp")) == [("a.ts", 3, False)]
    project.write({built: text.replace("id: number", "")})
    doubted = [("a.ts", 2, None), ("a.ts", 3, None)]
    assert dated(agent.call("lsp")) == ([("a.ts", 3, False)] if case in ("copy", "redirected") else doubted)


def test_build_that_only_some_files_import_leaves_the_errors_of_others_old(project):
    use_server(project, "tsc", install_servers.typescript_7)
    options = {"module": "preserve", "types": [], "lib": ["es5"]}
    project.write({".gitignore": "dist\n", "tsconfig.json": json.dumps({"compilerOptions": options})})
    project.write(
        {"dist/lib.d.ts": LOAD, "all.ts": 'export * from "./dist/lib";\n', "apart.ts": "export {};\nolder;\n"}
    )
    project.write({"user.ts": 'import { load } from "./all";\nload(1);\n', "launcher.ts": 'import "./dist/lib";\n'})
    agent = project.client()
    agent.call("write", path="notes.md", content="One\n")
    project.write({"dist/lib.d.ts": LOAD.replace("id: number", "")})
    assert dated(agent.call("lsp")) == [("user.ts", 2, None)]


def test_typescript_error_that_wanders_among_importers_is_only_perhaps_new(project):
    use_server(project, "tsc", install_servers.typescript_7)
    options = {"composite": True, "module": "preserve", "types": [], "lib": ["es5"]}
    project.write({"tsconfig.json": json.dumps({"compilerOptions": options, "files": ["a.ts", "b.ts"]})})
    project.write({"a.ts": "export {};\n", "b.ts": 'import "./unlisted";\n', "unlisted.ts": "export {};\n"})
    agent = project.client()
    agent.call("replace", path="a.ts", old="export {};", new='import "./unlisted";')
    assert dated(agent.call("lsp")) == [("a.ts", 1, None)]


def test_intelephense_is_not_believed_that_the_earlier_text_was_clean(project):
    use_server(project, "intelephense", install_servers.from_npm)
    project.write({"a.php": "<?php\nfunction total() {}\ntotal();\n"})
    agent = project.client()
    agent.call("replace", path="a.php", old="\ntotal", new="\nsum")
    assert dated(agent.call("lsp")) == [("a.php", 3, None)]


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


def test_files_that_clangd_never_got_to_do_not_count_as_checked(project):
    use_server(project, "clangd", install_servers.clangd)
    project.configure('[lsp]\nprefer = ["clangd"]\ntimeout_seconds = 1\nedit_wait_seconds = 0\n')
    # It takes far longer to compile than the limit, and never names what changed.
    slow = "constexpr long spin(int n) { return n ? spin(n - 1) + spin(n - 1) : 1; }\nstatic_assert(spin(40));\n"
    project.write({"compile_flags.txt": "-std=c++17\n-fconstexpr-steps=2000000000\n", "lib.h": "int area(int);\n"})
    project.write({"slow.cc": f'#include "lib.h"\n{slow}'})
    agent = project.client()
    agent.call("replace", path="lib.h", old="(int)", new="(int, int)")
    found = agent.call("lsp")["diagnostics"]
    assert found["state"] != "fresh" and "did not get to" in found["reason"]


def test_package_in_the_store_of_pnpm_and_the_client_of_prisma_are_followed(project):
    use_server(project, "tsc", install_servers.typescript_7)
    options = {"module": "preserve", "types": [], "lib": ["es5"]}
    project.write({".gitignore": "node_modules\n", "tsconfig.json": json.dumps({"compilerOptions": options})})
    project.write({"a.ts": 'import { load } from "kit";\nload(1);\n'})
    kit, core = "node_modules/.pnpm/kit@1/node_modules", "node_modules/.pnpm/core@1/node_modules"
    project.write({f"{kit}/kit/package.json": '{"dependencies": {"core": "1"}}', f"{core}/core/index.d.ts": LOAD})
    project.write({f"{kit}/kit/index.d.ts": 'export * from "core";\nexport * from ".prisma/client";\n'})
    project.write({f"{kit}/.prisma/client/index.d.ts": "export {};\n"})
    (project.root / kit / "core").symlink_to("../../core@1/node_modules/core")
    (project.root / "node_modules/kit").symlink_to(".pnpm/kit@1/node_modules/kit")
    agent = project.client()
    assert dated(agent.call("lsp", path="a.ts")) == []
    project.write({f"{core}/core/index.d.ts": "export {};\n"})
    assert dated(agent.call("lsp")) == [("a.ts", 1, None)]
    later = project.client(session="later")
    assert dated(later.call("lsp")) == []
    project.write({f"{kit}/.prisma/client/index.d.ts": LOAD.replace("id: number", "")})
    assert dated(later.call("lsp")) == [("a.ts", 2, None)]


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


def test_module_that_a_replace_leads_to_outside_the_workspace_is_never_clean(project):
    use_server(project, "gopls", install_servers.gopls)
    (kit := project.home / "kit").mkdir()
    (kit / "go.mod").write_text("module kit\n\ngo 1.21\n")
    (kit / "kit.go").write_text("package kit\n\nfunc Load() {}\n")
    project.write({"go.mod": f"module app\n\ngo 1.21\n\nrequire kit v0.0.0\n\nreplace kit => {kit}\n"})
    project.write({"a.go": 'package app\n\nimport "kit"\n\nfunc Run() { kit.Load() }\n'})
    agent = project.client()
    assert agent.call("lsp", path="a.go")["diagnostics"]["items"] == []
    (kit / "kit.go").write_text("package kit\n\nfunc Load(id int) {}\n")
    assert dated(agent.call("lsp")) == [("a.go", 5, None)]


def test_base_of_the_settings_that_has_changed_is_never_clean(project):
    use_server(project, "tsc", install_servers.typescript_7)
    base = json.dumps({"compilerOptions": {"strict": False, "types": [], "lib": ["es5"]}})
    project.write({"tsconfig.json": '{"extends": "./base.json"}', "base.json": base})
    project.write({"a.ts": "export function load(id) {}\n"})
    agent = project.client()
    assert agent.call("lsp", path="a.ts")["diagnostics"]["items"] == []
    agent.call("replace", path="base.json", old="false", new="true")
    assert dated(agent.call("lsp")) == [("a.ts", 1, None)]
