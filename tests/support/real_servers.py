"""Setting a project up for one of the installed language servers."""

from support.servers import switch_on

# None of the servers may go to the network.
OFFLINE = {
    "GOPROXY": "off",
    "GOTOOLCHAIN": "local",
    "CARGO_NET_OFFLINE": "true",
    "npm_config_offline": "true",
}
SETTINGS = """
[lsp]
prefer = ["{server}"]
timeout_seconds = 120
edit_wait_seconds = 30
servers.jdtls.options.settings.java.import = {{gradle.enabled = false, maven.offline.enabled = true}}
"""


def use_server(project, server, install, settings=""):
    switch_on(project, *install())
    scratch = {name: str(project.home / name) for name in ("CARGO_HOME", "GOPATH", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")}
    project.env |= OFFLINE | scratch
    (telemetry := project.home / "XDG_CONFIG_HOME/go/telemetry").mkdir(parents=True)
    (telemetry / "mode").write_text("off")
    # Without a recent list of Gradle's versions, jdtls would fetch one.
    (gradle := project.home / "XDG_CACHE_HOME/tooling/gradle").mkdir(parents=True)
    (gradle / "versions.json").write_text("[]")
    project.configure(SETTINGS.format(server=server) + settings)
