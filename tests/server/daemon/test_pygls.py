"""The daemon is a pygls server: its methods are features, and requests reach them through pygls."""

import json

import pytest

from pillion.base.jsonrpc import encode
from pillion.handlers.tools.table import TOOLS
from pillion.proxy.forwarding.forwarding import METHODS
from pillion.server.client.address import Address
from pillion.server.client.link import dial
from support.client import Failure, wait_until

# In the daemon, this records what is registered with `server.feature` and what pygls then calls. It also adds a
# feature that tells of both, and of how many futures pygls holds for the connection.
SPY = """
import sys
if any(word.endswith("daemon_main") for word in sys.orig_argv):
    from pygls.protocol import JsonRPCProtocol
    from pygls.server import JsonRPCServer

    register, get_handler = JsonRPCServer.feature, JsonRPCProtocol._get_handler
    registered, routed = set(), []

    def feature(server, method, options=None):
        if method == "initialize":
            protocol = server.protocol
            register(server, "spy")(lambda _: {
                "registered": list(registered & protocol.fm.features.keys()),
                "routed": routed,
                "futures": len(protocol._request_futures) + len(protocol._result_types),
            })
        registered.add(method)
        return register(server, method, options)

    def spied_handler(protocol, method):
        handler = get_handler(protocol, method)
        if handler is protocol.fm.features.get(method):
            routed.append(method)
        return handler

    JsonRPCServer.feature, JsonRPCProtocol._get_handler = feature, spied_handler
"""


@pytest.fixture
def spied(project, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SPY)
    project.env["PYTHONPATH"] = str(tmp_path)
    return project


def test_every_tool_and_forwarded_method_is_a_feature_that_pygls_routes_to(spied):
    client = spied.client(options={"forward": True})
    tools = [tool.method for tool in TOOLS]
    assert {*tools, *METHODS} <= set(client.request("spy")["registered"])
    for method in tools:
        assert client.start(method, {"noSuchField": 1}).exception(60).code == -32602
    for method in METHODS:
        failure = client.start(method, {}).exception(60)
        assert failure is None or failure.code != -32601
    assert client.call("status")["clients"] == 1
    routed = client.request("spy")["routed"]
    assert routed == ["pillion/attach", "initialize", "spy", *tools, *METHODS, "pillion/status", "spy"]

    plain = spied.client(options={"forward": False})
    assert not METHODS & set(plain.request("spy")["registered"])
    with pytest.raises(Failure) as refused:
        plain.request("workspace/executeCommand", {"command": "x"})
    assert refused.value.code == -32601


def test_pygls_keeps_nothing_of_a_message_that_is_done(spied):
    spied.write({"f.txt": "a\n"})
    editor = spied.editor()
    for number in range(5):
        editor.open("f.txt", f"{number}\n")
        editor.edit("f.txt", "SWAP 1:", "+b")
        editor.refusal("read", path="missing.txt")
        editor.notify("$/cancelRequest", {"id": editor.start("pillion/status").id})
        editor.notify("$/setTrace", {"value": "off"})
        editor.notify("initialized", {})
        editor.notify("textDocument/didClose", {"textDocument": {"uri": editor.uri("f.txt")}})
    editor.call("read", path="f.txt")
    # A cancelled request may still be on its way out.
    wait_until(lambda: editor.request("spy")["futures"] == 0)


def test_a_response_with_the_id_of_the_clients_own_request_does_not_answer_it(project, monkeypatch):
    project.write({"f.txt": "a\n"})
    project.client()
    monkeypatch.setenv("PILLION_HOME", str(project.home))
    request = {"jsonrpc": "2.0", "id": "r", "method": "pillion/read", "params": {"path": "f.txt"}}
    # The relay drops such a response, so it is sent to the daemon itself.
    link = dial(Address(str(project.root)))
    with link.socket:
        link.send(encode(request) + encode({"jsonrpc": "2.0", "id": "r", "result": "stray"}))
        assert json.loads(link.receive())["result"]["lineCount"] == 1
