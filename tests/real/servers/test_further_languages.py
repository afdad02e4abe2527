"""The servers that are only tried briefly: each starts, and reports the error that an edit brings in."""

import pytest

import install_servers
from support.real_servers import use_server
from support.servers import settled

# A file, its text, and a line with a fault that only a server finds.
FAULTS = {
    "intelephense": ("a.php", "<?php\nfunction total(int $a): int { return $a; }\n", "echo total(newer_fault());"),
    "vscode-json-language-server": ("a.json", '{\n"a": 1,\n"z": 2\n}\n', '"a": 3,'),
    "vscode-css-language-server": ("a.css", "a {\ncolor: red;\n}\n", "colour: red;"),
    "vscode-html-language-server": ("a.html", "<p>a</p>\n<p>b</p>\n", "<style>a { colour: red }</style>"),
    "yaml-language-server": ("a.yaml", "a: 1\nb: 2\n", "c: !unheard 3"),
    "svelteserver": ("a.svelte", "<p>a</p>\n<p>b</p>\n", '<img src="a.png" />'),
}


def serve(project, server, files):
    # Without this, the server for YAML would fetch a list of schemas.
    use_server(
        project,
        server,
        install_servers.from_npm,
        "servers.yaml-language-server.settings.yaml.schemaStore.enable = false\n",
    )
    project.write(files)
    project.run("trust", "--yes")
    return project.client()


@pytest.mark.parametrize("server", FAULTS)
def test_a_new_fault_comes_with_the_edit(project, server):
    name, text, fault = FAULTS[server]
    agent = serve(project, server, {name: text})
    first = agent.call("lsp", path=name)
    assert (first["servers"][0]["name"], first["diagnostics"]["items"]) == (server, [])
    assert 3 in {each["line"] for each in settled(agent, agent.edit(name, "INS.POST 2:", f"+{fault}"))["items"]}


@pytest.mark.parametrize(
    ("server", "files"),
    [
        ("intelephense", {"a.php": "<?php\nfunction total() {}\n", "b.php": "<?php\ntotal();\n"}),
        ("bash-language-server", {"a.sh": "\ntotal() { :; }\n", "b.sh": ". ./a.sh\ntotal\n"}),
    ],
)
def test_a_definition_is_found_in_another_file(project, server, files):
    library, user = files
    found = serve(project, server, files).call("lsp", action="definition", path=user, line=2, symbol="total")
    assert found["locations"] == [{"path": library, "line": 2}]


def test_a_server_that_cannot_rename_is_named_as_the_cause(project):
    agent = serve(project, "intelephense", {"a.php": "<?php\nfunction total() {}\n"})
    assert "does not offer" in agent.refusal("lsp", action="rename", symbol="total", newName="sum").message


def test_kotlin(project):
    use_server(project, "kotlin-language-server", install_servers.kotlin)
    project.write({"a.kt": "fun total(a: Int) = a\n", "b.kt": "val b = total(1)\n"})
    assert project.client().refusal("lsp", action="hover", path="b.kt", line=1, symbol="total").reason == "untrusted"
    project.run("trust", "--yes")
    agent = project.client()
    found = agent.call("lsp", action="definition", path="b.kt", line=1, symbol="total")
    assert found["locations"] == [{"path": "a.kt", "line": 1}]
    agent.call("lsp", path="b.kt")
    assert "newer_fault" in str(settled(agent, agent.edit("b.kt", "INS.TAIL:", "+val c = newer_fault"))["items"])


def test_clangd_finds_a_projects_headers_without_a_list_of_commands(project):
    use_server(project, "clangd", install_servers.clangd)
    project.write(
        {
            "include/kit/api.h": "#define KIT_API\n",
            "include/kit/cache.h": '#include "kit/api.h"\nclass KIT_API Cache {\n public:\n  void Release();\n};\n',
            "db/table.cc": '#include "kit/cache.h"\nvoid drop(Cache* cache) { cache->Release(); }\n',
        }
    )
    reply = project.client().call("lsp", action="rename", symbol="Cache::Release", newName="Unpin")
    assert ([each["path"] for each in reply["files"]], reply["leftovers"]) == (
        ["db/table.cc", "include/kit/cache.h"],
        [],
    )


def test_clangd_that_has_stopped_counting_errors_confirms_nothing(project):
    use_server(project, "clangd", install_servers.clangd)
    project.write({"a.cc": "".join(f"int a{number} = missing{number};\n" for number in range(30)) + "int z = 1;\n"})
    agent = project.client()
    agent.call("replace", path="a.cc", old="z = 1", new="z = newly_missing")
    assert agent.call("lsp")["diagnostics"]["state"] == "unconfirmed"


def test_jdtls_keeps_its_own_files_out_of_a_maven_project(project):
    use_server(project, "jdtls", install_servers.jdtls)
    # Maven's cache goes by this, and not by HOME.
    project.env["JAVA_TOOL_OPTIONS"] = f"-Duser.home={project.home}"
    names = "<groupId>a</groupId><artifactId>a</artifactId><version>1</version>"
    pom = f"<project><modelVersion>4.0.0</modelVersion>{names}</project>\n"
    project.write({"pom.xml": pom, "src/main/java/A.java": "class A {}\n"})
    project.run("trust", "--yes")
    project.client().call("lsp", path="src/main/java/A.java")
    # It has imported the project, and written the file elsewhere.
    assert [path for path in project.home.rglob(".project") if "<name>a</name>" in path.read_text()]
    assert not {".project", ".settings", ".classpath"} & {path.name for path in project.root.iterdir()}
