"""A model provider with the test in the model's place. It speaks Anthropic's, OpenAI's and Google's streams."""

import itertools
import json
import queue
import threading
from concurrent.futures import Future
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(strings_in, value)))
    return value if isinstance(value, str) else ""


def _events(*events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Request:
    """What an agent has sent to its model, which waits for `say` or `call`."""

    def __init__(self, body):
        self.body = body
        self.text = strings_in(body)
        self.answer = Future()

    def say(self, text, tokens=100):
        self.answer.set_result(self._stream(text, None, tokens))

    def call(self, name, arguments, tokens=100):
        self.answer.set_result(self._stream(None, (f"call_{next(_ids)}", name, arguments), tokens))


class AnthropicRequest(Request):
    @property
    def tools(self):
        return {tool["name"]: tool for tool in self.body.get("tools", ()) if not tool.get("defer_loading")}

    @property
    def news(self):
        """All that has come since the model last spoke."""
        return strings_in(
            list(itertools.takewhile(lambda each: each["role"] != "assistant", self.body["messages"][::-1]))
        )

    def _stream(self, text, call, tokens):
        if call:
            block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        usage = {"input_tokens": tokens, "output_tokens": 10}
        message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "content": [], "usage": usage}
        return _events(
            {"type": "message_start", "message": message | {"model": self.body["model"]}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        )


class OpenAiRequest(Request):
    @property
    def tools(self):
        listed = [*self.body.get("tools", ()), *(tool for each in self.body["input"] for tool in each.get("tools", ()))]
        return {tool.get("name", tool["type"]): tool for each in listed for tool in each.get("tools", [each])}

    @property
    def news(self):
        def is_news(item):
            return item.get("role") != "assistant" and not item.get("type", "").endswith("_call")

        return strings_in(list(itertools.takewhile(is_news, self.body["input"][::-1])))

    def _stream(self, text, call, tokens):
        if not call:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        else:
            namespace, _, name = call[1].rpartition(".")
            item = {"call_id": call[0], "name": name} | ({"namespace": namespace} if namespace else {})
            if isinstance(call[2], str):
                item |= {"type": "custom_tool_call", "input": call[2]}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(call[2])}
        usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
        response = {"id": f"resp_{next(_ids)}"}
        return _events(
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item | {"id": f"item_{next(_ids)}"}},
            {"type": "response.completed", "response": response | {"usage": usage}},
        )


class GoogleRequest(Request):
    @property
    def tools(self):
        groups = self.body.get("tools", ())
        return {tool["name"]: tool for group in groups for tool in group.get("functionDeclarations", ())}

    @property
    def news(self):
        return strings_in(list(itertools.takewhile(lambda each: each["role"] != "model", self.body["contents"][::-1])))

    def _stream(self, text, call, tokens):
        part = {"functionCall": {"name": call[1], "args": call[2]}} if call else {"text": text}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": tokens, "candidatesTokenCount": 10, "totalTokenCount": tokens + 10}
        return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


_KINDS = {"/v1/messages": AnthropicRequest, "/v1/responses": OpenAiRequest, ":streamGenerateContent": GoogleRequest}


class Model:
    """Serves on a socket that is listening already. Requests wait in `unanswered`."""

    def __init__(self, listener):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.unanswered = queue.Queue()
        self.requests = []
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket, self._server.model = listener, self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        for request in self.requests:
            request.answer.cancel()
        self._server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        kind = next((kind for ending, kind in _KINDS.items() if self.path.partition("?")[0].endswith(ending)), None)
        if kind is None:
            return self.send_error(404)
        request = kind(json.loads(body))
        self.server.model.requests.append(request)
        self.server.model.unanswered.put(request)
        with suppress(Exception):  # The test has ended, or the agent has.
            answer = request.answer.result()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(answer.encode())
        return None

    def log_message(self, *_):
        pass
