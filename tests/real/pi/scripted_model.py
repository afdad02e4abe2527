"""A model provider on loopback that streams chat completions, with the test in the model's place.

Take each request with `next_request` and answer it, or put a function in `responders` to answer
every request for one model, as suits child agents that run at their own pace.
"""

import itertools
import json
import queue
import threading
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.client import TIMEOUT_SECONDS

PROVIDER = "mock"
TOKENS_PER_ANSWER = {"prompt_tokens": 1000, "completion_tokens": 100}
DOLLARS_PER_MILLION_TOKENS = {"input": 1, "output": 10, "cacheRead": 0, "cacheWrite": 0}
DOLLARS_PER_ANSWER = 0.002

_call_ids = itertools.count(1)


class Request:
    def __init__(self, body):
        self.model = body["model"]
        self.messages = body["messages"]
        self.tools = {tool["function"]["name"]: tool["function"] for tool in body.get("tools", ())}
        self.answer = Future()

    def text(self, *roles):
        return "\n".join(_text(message) for message in self.messages if message["role"] in roles)

    @property
    def system_prompt(self):
        return self.text("system", "developer")

    @property
    def last_text(self):
        return next(_text(message) for message in reversed(self.messages) if message["role"] in ("user", "tool"))

    @property
    def images(self):
        parts = (part for each in self.messages if isinstance(each["content"], list) for part in each["content"])
        return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]

    def result_of(self, call_id):
        return next(_text(message) for message in self.messages if message.get("tool_call_id") == call_id)

    def say(self, text):
        self.answer.set_result((200, _stream({"content": text}, "stop")))

    def call(self, *calls):
        """Each call is a tool's name and its arguments. Returns their ids."""
        tool_calls = [
            {
                "index": index,
                "id": f"call_{next(_call_ids)}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(calls)
        ]
        self.answer.set_result((200, _stream({"tool_calls": tool_calls}, "tool_calls")))
        return [each["id"] for each in tool_calls]

    def fail(self, message, status=400):
        self.answer.set_result((status, json.dumps({"error": {"message": message}})))


class ScriptedModel:
    def __init__(self, text_only=("main",), seeing=("eyes", "other-eyes")):
        self.inputs = dict.fromkeys(text_only, ("text",)) | dict.fromkeys(seeing, ("text", "image"))
        self.responders = {}
        self.requests = []
        self._unanswered = defaultdict(queue.Queue, {name: queue.Queue() for name in self.inputs})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.take = self._take
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def models_json(self):
        """What Pi needs in its agent folder to reach this server."""
        provider = {
            "baseUrl": f"http://127.0.0.1:{self._server.server_port}/v1",
            "api": "openai-completions",
            "apiKey": "none",
            "models": [
                {"id": name, "input": kinds, "cost": DOLLARS_PER_MILLION_TOKENS} for name, kinds in self.inputs.items()
            ],
        }
        return json.dumps({"providers": {PROVIDER: provider}})

    def next_request(self, model="main"):
        return self._unanswered[model].get(timeout=TIMEOUT_SECONDS)

    def close(self):
        for request in self.requests:
            if not request.answer.done():
                request.fail("the test has ended")
        self._server.shutdown()
        self._server.server_close()

    def _take(self, request):
        self.requests.append(request)
        self.responders.get(request.model, self._unanswered[request.model].put)(request)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.take(request)
        status, body = request.answer.result()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/event-stream" if status == 200 else "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _stream(delta, finish_reason):
    chunks = [
        {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}], "usage": TOKENS_PER_ANSWER},
    ]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def _text(message):
    content = message["content"] or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
