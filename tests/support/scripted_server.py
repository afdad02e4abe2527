"""A language server for a toy language, whose faults a test sets in `script.json`. It knows only its open files.

A line with BAD in it is an error, and `def NAME` defines a name. The script's keys:
  diagnostics  pull (the default), versioned, never, empty_first, lagging, or unversioned, which skips `quiet` texts
  faults       by method: hang, crash, garbage, error, modified_once, or hold until the test releases it
  answers      by method, with ROOT standing for the root's URI
  edits        what any command sends as `workspace/applyEdit`
  busy         report a task from the start until the release
  compiler     be rust-analyzer, with a check that finds nothing and lasts until the release
  requests     what it sends before each answer, as pairs of method and params
  notifications  the same, with no id
  stubborn     start a child, and outlive the input
"""

import json
import os
import re
import sys
import threading
import time
from urllib.parse import quote

FOLDER = os.path.join(os.environ["TOY_SCRIPTS"], os.path.basename(os.getcwd()))
texts, versions, retried = {}, {}, set()
writing = threading.Lock()


def script():
    try:
        with open(f"{FOLDER}/script.json") as file:
            return json.loads(file.read().replace("ROOT", "file://" + quote(os.getcwd())))
    except FileNotFoundError:
        return {}


def send(**message):
    body = json.dumps({"jsonrpc": "2.0"} | message).encode()
    with writing:
        os.write(1, b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


def receive():
    if not (header := sys.stdin.buffer.readline()):
        return None
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.partition(b":")[2])))
    with open(f"{FOLDER}/heard.log", "a") as log:
        log.write(json.dumps(message | {"pid": os.getpid()}) + "\n")
    return message


def await_release():
    while not os.path.exists(f"{FOLDER}/released"):
        time.sleep(0.01)


def after_release(**message):
    threading.Thread(target=lambda: (await_release(), send(**message)), daemon=True).start()


def found(pattern, uris=None):
    """Each match's URI, its first group's range in UTF-16, and that group."""
    for uri in uris or list(texts):
        for number, line in enumerate(texts[uri].split("\n")):
            for match in re.finditer(pattern, line):
                start, end = (
                    {"line": number, "character": len(line[:at].encode("utf-16-le")) // 2} for at in match.span(1)
                )
                yield uri, {"start": start, "end": end}, match[1]


def word_at(params):
    at = params["position"]
    for _, span, word in found(r"(\w+)", [params["textDocument"]["uri"]]):
        if (
            span["start"]["line"] == at["line"]
            and span["start"]["character"] <= at["character"] < span["end"]["character"]
        ):
            return word
    return "nothing_at_all"


def errors(uri):
    return [{"range": span, "severity": 1, "message": f"{word} is bad"} for _, span, word in found(r"(BAD\w*)", [uri])]


def take_text(uri, version, text):
    earlier = uri in texts and {"uri": uri, "version": versions[uri], "diagnostics": errors(uri)}
    texts[uri], versions[uri] = text, version
    mode, method = script().get("diagnostics"), "textDocument/publishDiagnostics"
    now = {"uri": uri, "version": version, "diagnostics": errors(uri)}
    if mode == "empty_first":
        send(method=method, params=now | {"diagnostics": []})
        after_release(method=method, params=now)
    elif mode == "unversioned" and "quiet" not in text:
        send(method=method, params={"uri": uri, "diagnostics": errors(uri)})
    elif mode in ("versioned", "lagging"):
        for params in (earlier, now, earlier) if mode == "lagging" and earlier else (now,):
            send(method=method, params=params)


def answer(method, params):
    name = method.removeprefix("textDocument/")
    if method == "initialize":
        pull = {"diagnosticProvider": {}} if script().get("diagnostics", "pull") == "pull" else {}
        return {"capabilities": {"renameProvider": True, "executeCommandProvider": {"commands": ["toy.fix"]}} | pull}
    if name == "diagnostic":
        return {"kind": "full", "items": errors(params["textDocument"]["uri"])}
    if name in ("definition", "references"):
        pattern = rf"{'def ' * (name == 'definition')}\b({word_at(params)})\b"
        return [{"uri": uri, "range": span} for uri, span, _ in found(pattern)]
    if name == "rename":
        changes = {}
        for uri, span, _ in found(rf"^[^#]*?\b({word_at(params)})\b"):
            changes.setdefault(uri, []).append({"range": span, "newText": params["newName"]})
        return {"changes": changes}
    if method == "workspace/executeCommand":
        for edit in script()["edits"]:
            send(id="edit", method="workspace/applyEdit", params={"edit": edit})
            receive()
    return None


def take_request(message):
    method, behaviour = message["method"], script()
    fault = behaviour.get("faults", {}).get(method)
    if fault == "crash":
        sys.exit("toy: out of marbles")
    if fault == "panic":
        sys.exit(
            "toy: out of marbles\nStack backtrace:\n" + "   1: main\n             at main.rs:1:1\n\tat Main.run\n" * 9
        )
    if fault == "garbage":
        os.write(1, b"Traceback, or some such\n")
    elif fault == "error":
        send(id=message["id"], error={"code": -32603, "message": "not today"})
    elif fault == "modified_once" and method not in retried:
        retried.add(method)
        send(id=message["id"], error={"code": -32801, "message": "content modified"})
    elif fault != "hang":
        if fault == "hold":
            await_release()
        for name, params in behaviour.get("requests", ()):
            send(id="own", method=name, params=params)
        for name, params in behaviour.get("notifications", ()):
            send(method=name, params=params)
        given = behaviour.get("answers", {})
        result = given[method] if method in given else answer(method, message.get("params"))
        if method == "initialize" and behaviour.get("busy"):
            send(method="$/progress", params={"token": 1, "value": {"kind": "begin", "title": "Indexing"}})
            after_release(method="$/progress", params={"token": 1, "value": {"kind": "end"}})
        send(id=message["id"], result=result)


def main():
    os.makedirs(FOLDER, exist_ok=True)
    stubborn = script().get("stubborn")
    if stubborn:
        with open(f"{FOLDER}/child", "w") as file:
            file.write(str(os.spawnlp(os.P_NOWAIT, "sleep", "sleep", "300")))
    while message := receive():
        method, params = message.get("method"), message.get("params")
        if method and "id" in message:
            take_request(message)
        elif method in ("textDocument/didOpen", "textDocument/didChange"):
            document = params["textDocument"]
            take_text(document["uri"], document["version"], params.get("contentChanges", [document])[0]["text"])
        elif method == "textDocument/didClose":
            del texts[params["textDocument"]["uri"]]
        elif method == "initialized" and script().get("compiler"):
            send(method="experimental/serverStatus", params={"health": "ok", "quiescent": True})
        elif method == "rust-analyzer/runFlycheck":
            send(method="$/progress", params={"token": "rust-analyzer/flycheck/0", "value": {"kind": "begin"}})
            after_release(method="$/progress", params={"token": "rust-analyzer/flycheck/0", "value": {"kind": "end"}})
        elif method == "exit" and not stubborn:
            return
    time.sleep(300 if stubborn else 0)


main()
