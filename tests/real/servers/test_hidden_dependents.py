"""Changes whose broken user is easily missed, and packages that are imported through their built output."""

import json

import pytest

import install_servers
from support.real_servers import use_server
from support.servers import settled

OPTIONS = {"strict": True, "module": "nodenext", "types": [], "lib": ["es5"], "skipLibCheck": True}
TAKES_ID = "export default function load(id: number): void {}\n"
SECOND_PARAMETER = "id: number", "id: number, more: number"
# By server: the fixed files, and for each case its files, of which the first is changed and the last then broken.
CASES = {
    "tsc": (
        install_servers.typescript_7,
        {"tsconfig.json": json.dumps({"compilerOptions": OPTIONS})},
        [
            (
                {"user.service.ts": TAKES_ID, "a.ts": 'import get from "./user.service.js";\nget(1);\n'},
                *SECOND_PARAMETER,
            ),
            ({"query.ts": TAKES_ID, "b.ts": 'import $q from "./query.js";\n$q(1);\n'}, *SECOND_PARAMETER),
            (
                {
                    "pick.ts": "export const pick = (ok: boolean) =>\n"
                    "  ok\n    ? {\n        a: 1,\n      }\n    : null;\n",
                    "c.ts": 'import { pick } from "./pick.js";\npick(true)?.a;\n',
                },
                "a: 1",
                "b: 1",
            ),
            (
                {
                    "stop.ts": "export const stop = (m: string) => {\n  throw new Error(m);\n};\n",
                    "d.ts": 'import { stop } from "./stop.js";\nexport const n: number = stop("x");\n',
                },
                "throw new Error(m)",
                "void m",
            ),
            (
                {
                    "inner.ts": "export function inside(id: number): void {}\n",
                    "barrel.ts": 'export * from "./inner.js";\n',
                    "e.ts": 'import * as all from "./barrel.js";\n'
                    "export const table: Record<string, (id: number) => void> = all;\n",
                },
                *SECOND_PARAMETER,
            ),
        ],
    ),
    "gopls": (
        install_servers.gopls,
        {"go.mod": "module example.test/m\n\ngo 1.22\n"},
        [
            (
                {
                    "a/a.go": "package a\n\nconst (\n\tLow int = iota\n\tHigh\n)\n",
                    "b/b.go": 'package b\n\nimport "example.test/m/a"\n\nvar X int = a.High\n',
                },
                "Low int",
                "Low uint8",
            )
        ],
    ),
    "ty": (
        install_servers.python,
        {"pyproject.toml": ""},
        [
            (
                {
                    "lib.py": "from collections.abc import AsyncIterator\n\n\n"
                    "async def rows() -> AsyncIterator[int]:\n    raise NotImplementedError\n",
                    "main.py": "from lib import rows\n\n\nasync def main() -> None:\n    await rows()\n",
                },
                "raise NotImplementedError",
                "yield 1",
            )
        ],
    ),
}


@pytest.mark.parametrize("server", CASES)
def test_broken_user_is_found(project, server):
    install, fixed, cases = CASES[server]
    use_server(project, server, install)
    project.write(fixed | {path: text for files, _, _ in cases for path, text in files.items()})
    agent = project.client()
    for files, old, new in cases:
        changed, *_, user = files
        assert agent.call("lsp", path=changed)["diagnostics"]["items"] == []
        quick = settled(agent, agent.call("replace", path=changed, old=old, new=new))
        assert (quick["state"], [item["path"] for item in quick["items"]]) == ("fresh", [user])
        assert user in [item["path"] for item in agent.call("lsp")["diagnostics"]["items"] if item["new"]]


@pytest.mark.parametrize("has_alias", [False, True])
def test_package_that_is_imported_through_its_build_is_never_called_clean(project, has_alias):
    use_server(project, "tsc", install_servers.typescript_7)
    source, built, user = "core/src/index.ts", "core/dist/index.d.ts", "app/main.ts"
    alias = {"paths": {"@x/core": [f"./{source}"]}} if has_alias else {}
    project.write(
        {
            ".gitignore": "node_modules\ndist\n",
            "package.json": '{"workspaces": ["core", "app"]}',
            "tsconfig.json": json.dumps({"compilerOptions": OPTIONS | alias}),
            "core/package.json": '{"name": "@x/core", "main": "dist/index.js", "types": "dist/index.d.ts"}',
            source: "export function area(id: number): void {}\n",
            built: "export declare function area(id: number): void;\n",
            user: 'import { area } from "@x/core";\narea(1);\n',
        }
    )
    (project.root / "node_modules/@x").mkdir(parents=True)
    (project.root / "node_modules/@x/core").symlink_to("../../core")
    agent = project.client()
    for action in "references", "incomingCalls":
        assert agent.call("lsp", action=action, path=source, line=1, symbol="area")["complete"] == has_alias

    old, new = SECOND_PARAMETER
    quick = settled(agent, agent.call("replace", path=source, old=old, new=new))
    for diagnostics in quick, agent.call("lsp")["diagnostics"]:
        found = diagnostics["state"], [item["path"] for item in diagnostics["items"]]
        assert found == (("fresh", [user]) if has_alias else ("unconfirmed", []))
        assert has_alias or built in diagnostics["reason"]

    project.write({built: project.text(built).replace(old, new)})
    items = agent.call("lsp")["diagnostics"]["items"]
    assert [item["path"] for item in items if item["new"] is not False] == [user]


def test_go_file_whose_embedded_file_is_gone_is_never_called_clean(project):
    use_server(project, "gopls", install_servers.gopls)
    embedding = 'package db\n\nimport _ "embed"\n\n//go:embed "the schema.sql"\nvar Schema string\n'
    project.write({"go.mod": "module example.test/m\n\ngo 1.22\n", "db/db.go": embedding, "db/the schema.sql": "x\n"})
    project.write({"main.go": "package main\n\nfunc main() { println(1) }\n"})
    agent = project.client()
    settled(agent, agent.call("replace", path="main.go", old="1", new="2"))
    assert agent.call("lsp")["diagnostics"]["state"] == "fresh"
    agent.edit("db/the schema.sql", "MOVE db/other.sql")
    diagnostics = agent.call("lsp")["diagnostics"]
    assert (diagnostics["state"], "db/db.go:5" in diagnostics["reason"]) == ("unconfirmed", True)


def test_module_that_comes_back_is_found_again_by_its_importers(project):
    use_server(project, "typescript-language-server", install_servers.typescript_language_server)
    files = {"core/unit.ts": "export const one = 1;\n", "core/other.ts": "export const two = 2;\n"}
    files |= {"mid/user.ts": 'import * as unit from "../core/unit";\nexport const all = unit;\n'}
    project.write(files | {"tsconfig.json": '{"compilerOptions": {"strict": true, "types": []}}'})
    agent = project.client()

    def broken():
        return [item["path"] for item in agent.call("lsp", path="mid/user.ts")["diagnostics"]["items"]]

    assert broken() == []
    settled(agent, agent.edit("core/unit.ts", "REMOVE"))
    assert [item["path"] for item in agent.call("lsp")["diagnostics"]["items"]] == ["mid/user.ts"]
    project.write(files)
    assert (agent.call("lsp")["diagnostics"]["items"], broken()) == ([], [])

    settled(agent, agent.edit("mid/user.ts", "INS.HEAD:", '+export { three } from "../core/later";'))
    assert broken() == ["mid/user.ts"]
    settled(agent, agent.call("write", path="core/later.ts", content="export const three = 3;\n"))
    assert broken() == []
