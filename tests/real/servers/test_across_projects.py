"""Changes and questions that cross from one project or package into another, and what pylsp cannot see."""

import json
import os
import shutil

import pytest

import install_servers
from support.real_servers import use_server

TYPESCRIPT = {
    "tsc": install_servers.typescript_7,
    "typescript-language-server": install_servers.typescript_language_server,
}
TOTAL = "export function total(a: number): number {\n  return a;\n}\n"


def tsconfig(**options):
    return json.dumps({"compilerOptions": {"strict": True, "types": [], "lib": ["es5"]} | options})


def user(source):
    return f'import {{ total }} from "{source}";\nexport function main(): number {{\n  return total(1);\n}}\n'


def places(items):
    return {(each["path"], each["line"]) for each in items}


@pytest.mark.parametrize("server", TYPESCRIPT)
def test_projects_joined_by_paths(project, server):
    use_server(project, server, TYPESCRIPT[server])
    project.write({"kit/tsconfig.json": tsconfig(), "kit/src/index.ts": TOTAL})
    project.write({"app/tsconfig.json": tsconfig(paths={"@sums": ["../kit/src/index.ts"]}), "app/a.ts": user("@sums")})
    project.write({"alone/tsconfig.json": tsconfig(), "alone/src/index.ts": TOTAL, "alone/b.ts": user("./src")})
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message", "Start")
    agent = project.client()
    agent.call("lsp", path="kit/src/index.ts")
    reply = agent.call("replace", path="kit/src/index.ts", old="a: number", new="a: number, b: number")
    assert reply["diagnostics"]["state"] == "unconfirmed" and "app/a.ts" in reply["diagnostics"]["reason"]
    whole = agent.call("lsp")
    assert (whole["diagnostics"]["state"], places(whole["diagnostics"]["items"])) == ("fresh", {("app/a.ts", 3)})
    assert "alone" not in reply["text"] + whole["text"]


@pytest.mark.parametrize("server", TYPESCRIPT)
def test_callers_in_another_package_of_a_pnpm_workspace(project, server):
    use_server(project, server, TYPESCRIPT[server])
    project.write({"pnpm-workspace.yaml": "packages: ['packages/*']\n", "package.json": "{}"})
    project.write({".gitignore": "node_modules\n", "packages/app/a.ts": user("@we/kit")})
    project.write({"packages/kit/package.json": '{"name": "@we/kit", "types": "sum.ts"}', "packages/kit/sum.ts": TOTAL})
    project.write({f"packages/{name}/tsconfig.json": tsconfig() for name in ("app", "kit")})
    project.write({"packages/app/package.json": '{"name": "@we/app"}'})
    (link := project.root / "packages/app/node_modules/@we/kit").parent.mkdir(parents=True)
    link.symlink_to("../../../kit")
    agent = project.client()
    callers = agent.call("lsp", action="incomingCalls", path="packages/kit/sum.ts", line=1, symbol="total")
    assert (callers["complete"], places(callers["locations"])) == (True, {("packages/app/a.ts", 3)})
    # The link must lead to the earlier package when the earlier state is judged.
    gone = agent.edit("packages/kit/sum.ts", "REMOVE")["diagnostics"]
    assert (gone["state"], places(gone["items"])) == ("fresh", {("packages/app/a.ts", 1)})


def test_go_module_that_another_replaces_in(project):
    use_server(project, "gopls", install_servers.gopls)
    required = "require example.test/kit v0.0.0\n\nreplace example.test/kit => ../lib\n"
    project.write({"lib/go.mod": "module example.test/kit\n\ngo 1.22\n"})
    project.write({"lib/a.go": "package kit\n\nfunc Total(a int) int { return a }\n"})
    project.write({"app/go.mod": f"module example.test/app\n\ngo 1.22\n\n{required}"})
    project.write({"app/a.go": 'package app\n\nimport "example.test/kit"\n\nvar N = kit.Total(1)\n'})
    agent = project.client()
    agent.call("replace", path="lib/a.go", old="a int", new="a, b int")
    whole = agent.call("lsp")["diagnostics"]
    assert (whole["state"], places(whole["items"])) == ("fresh", {("app/a.go", 5)})


def test_pylsp_is_not_believed_about_dependents_and_sees_a_file_with_an_older_time(project):
    use_server(project, "pylsp", install_servers.pylsp)
    project.write(
        {"pyproject.toml": "", "lib.py": "def total(a): ...\n", "use.py": "from lib import total\ntotal(1)\n"}
    )
    project.run("trust", "--yes")
    agent = project.client()

    def defined_at():
        return places(agent.call("lsp", action="definition", path="use.py", line=2, symbol="total")["locations"])

    assert defined_at() == {("lib.py", 1)}
    project.write({"lib.py": "\n\ndef total(a): ...\n"})
    os.utime(project.root / "lib.py", (1e9, 1e9))
    assert defined_at() == {("lib.py", 3)}
    reply = agent.call("replace", path="lib.py", old="(a)", new="(a, b)")["diagnostics"]
    assert reply["state"] == "unconfirmed" and "use.py" in reply["reason"]


def test_gopls_sees_a_package_that_the_shell_removes_and_brings_back(project):
    use_server(project, "gopls", install_servers.gopls)
    kit = {"kit/a.go": "package kit\n\nfunc Total(a int) int { return a }\n"}
    project.write(kit | {"go.mod": "module example.test/m\n\ngo 1.22\n"})
    project.write({"app/a.go": 'package app\n\nimport "example.test/m/kit"\n\nvar N = kit.Total(1)\n'})
    agent = project.client()
    assert agent.call("lsp", path=".")["diagnostics"] == {"state": "fresh", "items": []}
    (first,) = agent.call("status")["servers"]
    shutil.rmtree(project.root / "kit")
    assert places(agent.call("lsp", path="app")["diagnostics"]["items"]) == {("app/a.go", 3)}
    project.write(kit)
    assert agent.call("lsp", path="app")["diagnostics"] == {"state": "fresh", "items": []}
    # The server that was running misses it only now and then, so none may be relied on.
    assert agent.call("status")["servers"][-1]["pid"] != first["pid"]
