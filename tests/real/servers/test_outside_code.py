"""Code outside the workspace, to which no file of the workspace spells out the way."""

import venv

import pytest

import install_servers
from support.real_servers import use_server

AREA = "def area(width: int) -> int:\n    return width\n"


def errors_in(reply):
    """Those that are not set aside as older."""
    items = (each for each in reply["diagnostics"]["items"] if each.get("new") is not False)
    return {(each["path"], each["line"]) for each in items if each["severity"] == "error"}


def by_users_settings(project, kit):
    (settings := project.home / "XDG_CONFIG_HOME/ty").mkdir()
    (settings / "ty.toml").write_text(f'[environment]\nextra-paths = ["{kit}"]\n')
    return with_python(project, kit)


def by_start_up_code(project, kit):
    venv.create(project.root / ".venv", symlinks=True)
    packages = next(project.root.glob(".venv/lib/*/site-packages"))
    (packages / "kit.pth").write_text(f"import sys; sys.path.append({str(kit)[::-1]!r}[::-1])\n")
    return with_python(project, kit)


def with_python(project, kit):
    (kit / "kit.py").write_text(AREA)
    project.write({".gitignore": ".venv\n", "pyproject.toml": "", "a.py": "from kit import area\n\narea(1)\n"})
    return "a.py", 3, kit / "kit.py"


def by_variable(project, kit):
    (kit / "go.mod").write_text("module kit\n\ngo 1.21\n")
    (kit / "kit.go").write_text("package kit\n\nfunc Area(width int) {}\n")
    (project.home / "all.work").write_text(f"go 1.21\n\nuse {kit}\nuse {project.root}\n")
    project.env["GOWORK"] = str(project.home / "all.work")
    project.write(
        {"go.mod": "module app\n\ngo 1.21\n", "a.go": 'package app\nimport "kit"\nfunc A() { kit.Area(1) }\n'}
    )
    return "a.go", 3, kit / "kit.go"


def by_cargos_settings(project, kit):
    (kit / "Cargo.toml").write_text('[package]\nname = "kit"\nversion = "1.0.0"\n[lib]\npath = "lib.rs"\n')
    (kit / "lib.rs").write_text("pub fn area(_width: i32) {}\n")
    (project.home / "CARGO_HOME").mkdir()
    (project.home / "CARGO_HOME/config.toml").write_text(f'[patch.crates-io]\nkit = {{ path = "{kit}" }}\n')
    manifest = '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nkit = "1"\n'
    project.write({"Cargo.toml": manifest, "src/lib.rs": "pub fn run() {\n    kit::area(1);\n}\n"})
    return "src/lib.rs", 2, kit / "lib.rs"


def by_further_import(project, kit):
    (kit / "kit.ts").write_text("export function area(width: number) {}\n")
    (project.home / "near").mkdir()
    (project.home / "near/index.ts").write_text('export { area } from "../kit/kit";\n')
    settings = f'{{"compilerOptions": {{"types": [], "paths": {{"near": ["{project.home}/near"]}}}}}}'
    project.write({"tsconfig.json": settings, "a.ts": 'import { area } from "near";\narea(1);\n'})
    return "a.ts", 2, kit / "kit.ts"


ROUTES = {
    "ty": (install_servers.python, by_users_settings),
    "basedpyright": (install_servers.python, by_start_up_code),
    "gopls": (install_servers.gopls, by_variable),
    "rust-analyzer": (install_servers.rust, by_cargos_settings),
    "tsc": (install_servers.typescript_7, by_further_import),
    "typescript-language-server": (install_servers.typescript_language_server, by_further_import),
}


@pytest.mark.parametrize("server", ROUTES)
def test_change_to_what_a_server_has_found_by_itself_is_never_clean(project, server):
    install, route = ROUTES[server]
    use_server(project, server, install)
    (kit := project.home / "kit").mkdir()
    user, line, library = route(project, kit)
    project.run("trust", "--yes")
    agent = project.client()
    assert errors_in(agent.call("lsp", path=user)) == set()
    library.write_text(library.read_text().replace("(width", "(height, width").replace("(_width", "(_: i32, _width"))
    # The second time, the server has been started again.
    for reply in (agent.call("lsp"), agent.call("lsp"), agent.call("lsp", path=user)):
        assert errors_in(reply) == {(user, line)}, reply["text"]


def test_server_that_reads_the_folder_around_the_workspace_is_never_behind(project):
    use_server(project, "ty", install_servers.python)
    (settings := project.home / "XDG_CONFIG_HOME/ty").mkdir()
    (settings / "ty.toml").write_text(f'[environment]\nextra-paths = ["{project.root.parent}"]\n')
    user, line, library = with_python(project, project.root.parent)
    agent = project.client()
    assert errors_in(agent.call("lsp", path=user)) == set()
    library.write_text(AREA.replace("(width", "(height, width"))
    assert errors_in(agent.call("lsp", path=user)) == {(user, line)}
    assert f"in {project.root.parent}, are not counted" in agent.call("lsp")["text"]


def test_server_that_starts_after_the_change_does_not_call_it_old(project):
    use_server(project, "ty", install_servers.python)
    (kit := project.home / "kit").mkdir()
    user, line, library = by_users_settings(project, kit)
    agent = project.client()
    agent.call("write", path="notes.md", content="One\n")
    library.write_text(AREA.replace("(width", "(height, width"))
    project.write({"b.py": "size = 1\n"})
    assert errors_in(agent.call("lsp")) == {(user, line)}
