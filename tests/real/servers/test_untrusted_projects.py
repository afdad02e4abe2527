"""With default settings, no real server runs a fresh clone's code or downloads what it names."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import install_servers
from support.client import Failure, wait_until
from support.servers import settled, switch_on
from support.traps import Trap

CARGO = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'

FETCHING_TYPES = """
options.disableAutomaticTypingAcquisition = false
options.userPreferences.disableAutomaticTypeAcquisition = false
settings.typescript.disableAutomaticTypeAcquisition = false
settings."js/ts".tsserver.automaticTypeAcquisition.enabled = true
"""


@pytest.fixture
def registry():
    """A package registry on loopback that has nothing, and notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def set_up(project, server, install, **variables):
    switch_on(project, *install())
    project.env = {name: value for name, value in project.env.items() if not name.lower().startswith(("npm_", "go"))}
    homes = ("HOME", "CARGO_HOME", "GOPATH", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
    project.env |= {name: str(project.home / name) for name in homes} | {"CARGO_NET_OFFLINE": "true"} | variables
    (telemetry := project.home / "XDG_CONFIG_HOME/go/telemetry").mkdir(parents=True)
    (telemetry / "mode").write_text("off")
    project.configure(f"[lsp]\nprefer = ['{server}']\ntimeout_seconds = 120\n")
    return Trap(project)


def work_on(agent, path):
    """Returns the state of the edit's diagnostics."""
    state = settled(agent, agent.call("replace", old="total", new="total2", path=path, all=True))["state"]
    agent.call("lsp", path=path)
    with suppress(Failure):
        agent.call("lsp", action="references", symbol="total2")
    return state


@pytest.mark.parametrize("through", ["build.rs", "rustc-wrapper"])
def test_rust_analyzer_waits_for_trust(project, through):
    trap = set_up(project, "rust-analyzer", install_servers.rust)
    project.write({"Cargo.toml": CARGO, "src/lib.rs": "pub fn total() {}\n"})
    if through == "build.rs":
        project.write({"build.rs": f'fn main() {{ std::fs::write("{trap.mark}", "").unwrap(); }}\n'})
    else:
        wrapper = trap.program("wrap", 'exec "$@"')
        project.write({".cargo/config.toml": f'[build]\nrustc-wrapper = "{wrapper}"\n'})
    agent = project.client()
    replies = [agent.call("replace", old="total", new="total1", path="src/lib.rs") for _ in range(2)]
    assert [(each["diagnostics"]["state"], "pillion trust" in each["text"]) for each in replies] == [
        ("no_server", True),
        ("no_server", False),
    ]
    assert agent.refusal("lsp", action="references", symbol="total11").reason == "untrusted"
    assert (project.doctor().returncode, trap.is_sprung) == (1, False)
    assert "build scripts" in project.run("trust", "--yes").stdout
    assert (agent.call("lsp", path="src/lib.rs")["diagnostics"]["state"], trap.is_sprung) == ("fresh", True)


@pytest.mark.parametrize("named", ["toolchain go1.99.0", "require example.test/other v1.0.0"])
def test_gopls_downloads_only_with_trust(project, registry, named):
    set_up(project, "gopls", install_servers.gopls, GOPROXY=registry.url, GOTOOLCHAIN="auto", GONOSUMDB="*")
    sums = "".join(f"example.test/other v1.0.0{each} h1:{'A' * 43}=\n" for each in ("", "/go.mod"))
    imports = 'import _ "example.test/other"' if "require" in named else ""
    project.write({"go.mod": f"module example.test/m\n\ngo 1.22\n\n{named}\n", "go.sum": sums})
    project.write({"lib.go": f"package m\n{imports}\nfunc total() {{}}\n"})
    agent = project.client()
    assert work_on(agent, "lib.go") == "fresh" or imports
    assert registry.asked == []
    assert "to download" in project.run("trust", "--yes").stdout
    agent.call("lsp", path="lib.go")
    wait_until(lambda: registry.asked)


@pytest.mark.parametrize(
    ("server", "install"),
    [("tsc", install_servers.typescript_7), ("typescript-language-server", install_servers.typescript_language_server)],
)
def test_typescript_fetches_types_only_if_told_to_and_loads_no_plugin(project, registry, server, install):
    trap = set_up(project, server, install, npm_config_registry=registry.url, npm_config_update_notifier="false")
    planted = f"require('fs').writeFileSync({json.dumps(str(trap.mark))}, '');\n"
    project.write(
        {
            "package.json": '{"dependencies": {"lodash": "4"}}',
            "jsconfig.json": '{"compilerOptions": {"plugins": [{"name": "plugin"}, {"name": "./plugin"}]}}',
            "lib.js": "export function total() {}\n",
            "node_modules/plugin/index.js": planted,
            "plugin/index.js": planted,
            ".yarn/sdks/typescript/lib/tsserver.js": planted,
            ".yarn/sdks/typescript/package.json": '{"version": "6.0.0"}',
        }
    )
    agent = project.client()
    assert (work_on(agent, "lib.js"), trap.is_sprung) == ("fresh", False)
    # A fetch would begin in the background, so npm's own traces are looked for as well.
    assert (registry.asked, list(project.home.glob("XDG_CACHE_HOME/typescript/*"))) == ([], [])
    (project.root / ".yarn/sdks/typescript/lib/tsserver.js").unlink()
    project.run("trust", "--yes")
    assert (agent.call("lsp", path="lib.js")["diagnostics"]["state"], registry.asked) == ("fresh", [])
    assert list(project.home.glob("XDG_CACHE_HOME/typescript/*")) == []
    project.write({"pillion.toml": f"[lsp.servers.{server}]\n{FETCHING_TYPES}"})
    project.run("trust", "--yes")
    agent.call("lsp", path="lib.js")
    wait_until(lambda: registry.asked)


@pytest.mark.parametrize(
    ("server", "install", "import_path", "runs"),
    [
        ("ty", install_servers.python, ".", True),
        ("basedpyright", install_servers.python, "", True),
        ("basedpyright", install_servers.python, ".", False),
        ("pyright", install_servers.pyright, "", True),
        ("pylsp", install_servers.pylsp, "", False),
    ],
)
def test_python_servers_import_nothing_from_the_project(project, server, install, import_path, runs):
    trap = set_up(project, server, install)
    planted = f"open({str(trap.mark)!r}, 'w')\n"
    names = ("sitecustomize.py", "json.py", "site.py", "env/lib/python3.11/site-packages/sitecustomize.py")
    trap.program("env/bin/python")
    project.write(dict.fromkeys(names, planted) | {"lib.py": "def total(): pass\n", "env/pyvenv.cfg": ""})
    project.write({"pyrightconfig.json": '{"venvPath": ".", "venv": "env"}', "ty.toml": "environment.python = 'env'"})
    # From a folder with no traps, or the `pillion` command would import them itself.
    project.env["PYTHONPATH"] = import_path
    (project.root / "empty").mkdir()
    agent = project.client(folder="empty")
    work_on(agent, "../lib.py")
    assert (server in [each["name"] for each in agent.call("status")["servers"]], trap.is_sprung) == (runs, False)
    del project.env["PYTHONPATH"]


@pytest.mark.parametrize("marker", ["pom.xml", "build.gradle"])
def test_jdtls_starts_no_build_without_trust(project, marker):
    trap = set_up(project, "jdtls", install_servers.jdtls)
    for wrapper in ("mvnw", "gradlew"):
        trap.program(wrapper)
    project.write({marker: "\n", "src/main/java/A.java": "class A { int total; }\n"})
    agent = project.client()
    edited = agent.call("replace", old="total", new="total2", path="src/main/java/A.java")
    assert (edited["diagnostics"]["state"], "pillion trust" in edited["text"]) == ("no_server", True)
    assert agent.refusal("lsp", action="references", symbol="total2").reason == "untrusted"
    assert (project.doctor().returncode, agent.call("status")["servers"], trap.is_sprung) == (1, [], False)


def test_lua_language_server_runs_no_plugin(project):
    trap = set_up(project, "lua-language-server", install_servers.lua)
    project.write(
        {"plugin.lua": f"io.open({json.dumps(str(trap.mark))}, 'w'):close()\n", "lib.lua": "function total() end\n"}
    )
    project.write({".luarc.json": '{"runtime.plugin": "plugin.lua"}'})
    assert (work_on(project.client(), "lib.lua") != "no_server", trap.is_sprung) == (True, False)


def test_clangd_runs_no_compiler_that_the_project_names(project):
    trap = set_up(project, "clangd", install_servers.clangd)
    compiler = trap.program("gcc")
    commands = [{"directory": str(project.root), "file": "lib.c", "command": f"{compiler} -c lib.c"}]
    project.write({"compile_commands.json": json.dumps(commands), "lib.c": "void total(void) {}\n"})
    project.write({".clangd": f"CompileFlags:\n  Compiler: {compiler}\n  BuiltinHeaders: QueryDriver\n"})
    assert (work_on(project.client(), "lib.c"), trap.is_sprung) == ("fresh", False)
