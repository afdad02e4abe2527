"""A symbol's edges, where a language server is running."""

import pytest

import install_servers
from support.real_servers import use_server

# Only the type of a list's items tells whose `save` this is.
CASES = {
    "ty": (
        install_servers.python,
        {
            "pyproject.toml": "",
            "a.py": "class Store:\n    def save(self):\n        flush()\nclass Draft:\n    def save(self): ...\n"
            "def flush(): ...\n",
            "b.py": "from a import Draft, Store\ndef f(stores: list[Store], drafts: list[Draft]):\n"
            "    stores[0].save()\n    drafts[0].save()\n",
        },
    ),
    "gopls": (
        install_servers.gopls,
        {
            "go.mod": "module example.test/a\n",
            "a.go": "package a\ntype Store struct{}\ntype Draft struct{}\nfunc (s Store) save() { flush() }\n"
            "func (d Draft) save() {}\nfunc flush() {}\n",
            "b.go": "package a\nfunc f(stores []Store, drafts []Draft) {\n\tstores[0].save()\n\tdrafts[0].save()\n}\n",
        },
    ),
}


@pytest.mark.parametrize("server", CASES)
def test_a_running_server_traces_what_names_cannot_and_none_is_started(project, server):
    install, files = CASES[server]
    project.write(files)
    use_server(project, server, install)
    agent, (_, defining, using) = project.client(), files
    alone = agent.call("explore", query="Store.save")
    assert (alone["callers"], alone["untraced"], agent.call("status")["servers"]) == ([], 2, [])
    agent.call("lsp", action="references", path=defining, symbol="flush")
    result = agent.call("explore", query="Store.save")
    assert result["callers"] == [{"path": using, "line": 3, "name": "f", "by": "server", "certain": True}]
    assert [(each["name"], each["by"]) for each in result["callees"]] == [("flush", "server")]
