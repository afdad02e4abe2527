"""Whatever one client sends, it gets a clear error and the server goes on."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillion.base.jsonrpc import Frames, frame
from support.client import PILLION, wait_until

READ = {"jsonrpc": "2.0", "id": "r", "method": "pillion/read", "params": {"path": "f.txt"}}


@pytest.mark.parametrize(
    ("data", "code", "request_id"),
    [
        (frame(b"{broken"), -32700, None),
        (frame(b'"\xff"'), -32700, None),
        (frame(b"[" * 100_000), -32700, None),
        (frame(b""), -32700, None),
        (frame(b"[]"), -32600, None),
        (frame(b'{"jsonrpc": "2.0", "id": [], "method": "x"}'), -32600, None),
        (frame(b'{"jsonrpc": "2.0", "id": "x", "method": 5}'), -32600, "x"),
        (frame(b'{"id": "x", "method": "pillion/tools"}'), -32600, "x"),
        (frame(b'{"jsonrpc": "2.0", "id": "x", "method": "pillion/nope"}'), -32601, "x"),
        (frame(b'{"jsonrpc": "2.0", "id": "x", "method": "textDocument/didOpen"}'), -32601, "x"),
        (frame(b'{"jsonrpc": "2.0", "id": "x", "method": "pillion/attach", "params": 1}'), -32601, "x"),
        (frame(b'{"jsonrpc": "2.0", "id": "x", "method": "initialize", "params": [1]}'), -32600, "x"),
        (b"Content-Length: many\r\n\r\n{}", -32700, None),
        (b"Content-Length: -1\r\n\r\n{}", -32700, None),
        (b"Content-Type: text\r\n\r\n{}", -32700, None),
        (b"hello\r\n\r\n", -32700, None),
        (b"x" * 5000, -32700, None),
        (b'Content-Length: 999999999999\r\n\r\n{"jsonrpc": "2.0", "id": "big", "method"', -32803, "big"),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_a_bad_message_gets_an_error_and_the_next_one_an_answer(folder, agent, data, code, request_id):
    folder.write({"f.txt": "a\n"})
    agent.send_bytes(data)
    reply = agent.stray_replies.get(timeout=60)
    assert (reply["error"]["code"], reply["id"]) == (code, request_id)
    assert agent.call("read", path="f.txt")["lineCount"] == 1


def test_headers_may_be_lower_case_and_have_other_fields(folder, agent):
    folder.write({"f.txt": "a\n"})
    body = json.dumps(READ).encode()
    agent.send_bytes(b"content-type: a/b; charset=utf-8\r\ncontent-length:%d\r\n\r\n%b" % (len(body), body))
    assert agent.stray_replies.get(timeout=60)["result"]["lineCount"] == 1


@given(st.binary(max_size=40), st.lists(st.binary(max_size=30), max_size=4), st.integers(1, 50))
def test_frames_survive_any_junk_before_them_and_any_chunking(junk, bodies, size):
    stream = b"!" + junk + b"".join(map(frame, bodies))
    frames = Frames()
    parts = [part for start in range(0, len(stream), size) for part in frames.feed(stream[start : start + size])]
    assert [part for part in parts if isinstance(part, bytes)] == bodies


@pytest.mark.parametrize(
    ("method", "params", "named"),
    [
        ("read", None, "`path` is required"),
        ("write", {"path": None, "content": ""}, "`path` must be a string, not null"),
        ("read", {"path": 5}, "`path` must be a string"),
        ("read", {"path": ""}, "`path` must name a file"),
        ("read", {"path": "a\0b"}, "`path` must name a file"),
        ("read", {"path": "\ud800"}, "`path` holds a lone surrogate"),
        ("read", {"path": "f", "offset": "2"}, "`offset` must be a whole number"),
        ("read", {"path": "f", "offset": True}, "`offset` must be a whole number"),
        ("read", {"path": "f", "limit": 0}, "`limit` must be at least 1"),
        ("read", {"path": "f", "jsonrpc": "2.0"}, "unknown field 'jsonrpc'"),
        ("read", {"path": "f", "session": ""}, "`session`"),
        ("read", ["f"], "must be an object"),
        ("edit", {"input": "x", "dry_run": True}, "unknown field 'dry_run'"),
        ("edit", {"input": "x", "dryRun": "yes"}, "`dryRun` must be true or false"),
        ("undo", {"id": 10**30}, "`id` is too large"),
        ("restore", {"shown": "all"}, "`shown` must be a list"),
        ("restore", {"shown": [{"path": "f", "ranges": []}]}, "`shown.tag` is required"),
        ("restore", {"shown": [{"path": "f", "tag": "T", "ranges": [[1]]}]}, "ranges"),
    ],
)
def test_wrong_params_name_the_field(agent, method, params, named):
    failure = agent.start(f"pillion/{method}", params).exception(60)
    assert (failure.code, named in failure.message) == (-32602, True), failure.message


def test_requests_before_initialize_and_after_shutdown_are_answered(folder):
    client = folder.client(initialize=False)
    assert client.refusal("tools").code == -32002
    assert client.start("initialize", {"rootUri": "https://example.invalid/"}).exception(60).code == -32602
    assert (
        client.start("initialize", {"capabilities": {"general": {"positionEncodings": 5}}}).exception(60).code == -32602
    )
    client.request("initialize", {"workspaceFolders": [{"uri": folder.root.as_uri(), "name": "w"}]})
    assert client.request("shutdown") is None
    assert client.refusal("tools").code == -32600
    client.notify("exit")
    assert client.process.wait(60) == 0


def test_a_change_that_cannot_be_understood_drops_the_buffer_and_says_so(folder, agent):
    folder.write({"f.txt": "disk\n"})
    editor = folder.editor()
    editor.open("f.txt", "typed\n")
    editor.notify("textDocument/didChange", {"textDocument": {"uri": editor.uri("f.txt")}, "contentChanges": 1})
    assert wait_until(lambda: editor.notifications)[0]["method"] == "window/showMessage"
    assert "1:disk" in agent.call("read", path="f.txt")["text"]


def test_one_connections_reads_and_changes_run_in_the_order_sent(agent):
    replies = [
        agent.start(*request)
        for number in range(30)
        for request in (("pillion/write", {"path": "f", "content": f"{number}"}), ("pillion/read", {"path": "f"}))
    ]
    assert [reply.result(60)["text"].split(":")[1] for reply in replies[1::2]] == list(map(str, range(30)))


def test_a_script_that_closes_its_input_still_gets_its_answers(folder):
    folder.write({"f.txt": "a\n"})
    initialize = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}
    done = folder.run("serve", input=b"".join(frame(json.dumps(each).encode()) for each in (initialize, READ)))
    assert (done.returncode, '"lineCount": 1' in done.stdout) == (0, True)


def test_a_client_that_stops_reading_or_vanishes_harms_no_other(project):
    project.write({"f.txt": ("x" * 20 + "\n") * 2000})
    agent = project.client()
    with subprocess.Popen([PILLION, "serve"], cwd=project.root, env=project.env, stdin=-1, stdout=-1) as deaf:
        requests = [{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {}}]
        requests += [READ | {"id": number} for number in range(1, 3000)]
        deaf.stdin.write(
            b"".join(frame(json.dumps(each).encode()) for each in requests) + b"Content-Length: 9\r\n\r\n{"
        )
        deaf.stdin.flush()
        agent.edit("f.txt", "SWAP 1:", "+y")
        assert agent.call("status")["clients"] == 2
        deaf.kill()
    wait_until(lambda: agent.call("status")["clients"] == 1)
    agent.edit("f.txt", "SWAP 1:", "+z")
