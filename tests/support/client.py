"""A small blocking LSP client for `pillion serve`, which can also send what no real client would."""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

PILLION = str(Path(sys.executable).with_name("pillion"))
TIMEOUT_SECONDS = 60


def wait_until(condition, patience=TIMEOUT_SECONDS):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


class Failure(Exception):
    """An error reply."""

    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]
        self.message = error["message"]
        self.data = error.get("data") or {}
        self.reason = self.data.get("reason")


class Client:
    def __init__(self, folder, env, *flags, initialize=True, options=None, capabilities=None, name="agent", folders=()):
        self.folder = Path(folder)
        self.process = subprocess.Popen(
            [PILLION, "serve", *flags], cwd=folder, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        # The server's requests, by method. A handler's return value is the answer.
        self.handlers = {}
        self.notifications = []
        self.stray_replies = queue.Queue()
        self._waiting = {}
        self._ids = itertools.count(1)
        self._writing = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        if initialize:
            params = {
                "processId": os.getpid(),
                "rootUri": self.folder.as_uri(),
                "workspaceFolders": [{"uri": each.as_uri(), "name": each.name} for each in folders] or None,
                "capabilities": capabilities or {},
                "clientInfo": {"name": name},
                "initializationOptions": options,
            }
            self.capabilities = self.request("initialize", params)["capabilities"]
            self.notify("initialized", {})

    def call(self, tool, /, **params):
        return self.request(f"pillion/{tool}", params)

    def refusal(self, tool, /, **params):
        try:
            result = self.call(tool, **params)
        except Failure as failure:
            return failure
        raise AssertionError(f"{tool} was not refused: {result['text']}")

    def patch(self, path, *rows):
        """Read the file, and give a patch for its current tag."""
        return "\n".join([f"[{path}#{self.call('read', path=path)['tag']}]", *rows])

    def edit(self, path, *rows, **params):
        return self.call("edit", input=self.patch(path, *rows), **params)

    def request(self, method, params=None):
        return self.start(method, params).result(TIMEOUT_SECONDS)

    def start(self, method, params=None):
        """A future for the result, with the request's `id` on it."""
        future = Future()
        future.id = next(self._ids)
        self._waiting[future.id] = future
        self.send({"id": future.id, "method": method} | ({} if params is None else {"params": params}))
        return future

    def notify(self, method, params=None):
        self.send({"method": method, "params": params})

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.send_bytes(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def send_bytes(self, data):
        with self._writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def close(self):
        with suppress(OSError):
            self.process.stdin.close()
        try:
            return self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.process.kill()
            self._reader.join(TIMEOUT_SECONDS)
            self.process.stdout.close()

    def _read(self):
        stream = self.process.stdout
        while header := stream.readline():
            while stream.readline().strip():
                pass
            self._take(json.loads(stream.read(int(header.partition(b":")[2]))))
        for future in list(self._waiting.values()):
            future.set_exception(ConnectionError("the server closed its output"))

    def _take(self, message):
        if "method" not in message:
            if (future := self._waiting.pop(message["id"], None)) is None:
                self.stray_replies.put(message)
            elif "error" in message:
                future.set_exception(Failure(message["error"]))
            else:
                future.set_result(message["result"])
        elif "id" not in message:
            self.notifications.append(message)
        elif handler := self.handlers.get(message["method"]):
            threading.Thread(target=self._answer, args=(handler, message), daemon=True).start()
        else:
            self.send({"id": message["id"], "error": {"code": -32601, "message": "not supported"}})

    def _answer(self, handler, request):
        result = handler(request.get("params"))
        with suppress(OSError, ValueError):
            self.send({"id": request["id"], "result": result})
