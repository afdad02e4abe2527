"""What Pi's JSON events say of a running child: its cost, what it is doing, and its last word."""

import json
import math
from collections.abc import Callable
from typing import Any

from ....base.wording import one_line

_MAX_ACTIVITY_CHARACTERS = 120
# The extension books a child's children under this kind, and those are counted as jobs of their own.
_DELEGATED = "subagent"


class PiEvents:
    """Reads a child's stream of JSON events, and keeps its totals and its report.

    `say` is given the assistant's text as it comes, with a line end after each message.
    """

    def __init__(self, say: Callable[[str], object] = lambda _: None) -> None:
        self._say = say
        # How the text of the message under way ends, so far.
        self._said = ""
        self.model: str | None = None
        self.dollars = 0.0
        self.input_tokens = self.output_tokens = self.tool_calls = 0
        self.activity = "starting"
        self.report = ""
        # Why its last message is no report.
        self.problem: str | None = "Pi ended without an answer"
        self._pending = bytearray()

    @property
    def has_answered(self) -> bool:
        return self.problem is None

    @property
    def progress(self) -> dict[str, object]:
        """As a job's fields."""
        names = "model", "dollars", "input_tokens", "output_tokens", "tool_calls", "activity"
        return {name: getattr(self, name) for name in names}

    def feed(self, chunk: bytes) -> None:
        self._pending += chunk
        if b"\n" not in chunk:
            return
        *lines, self._pending = self._pending.split(b"\n")
        for line in lines:
            try:
                self._take(json.loads(line))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                continue  # A wrapper around `pi` may print lines of its own.

    def finish(self) -> None:
        """The stream has ended, perhaps in the middle of a line or of a message."""
        self.feed(b"\n")
        self._end_line()

    def _pass_on(self, text: str) -> None:
        if text:
            self._said = text[-1]
            self._say(text)

    def _end_line(self) -> None:
        if self._said not in ("", "\n"):
            self._say("\n")
        self._said = ""

    def _take(self, event: Any) -> None:
        match event:
            case {"type": "turn_start"}:
                self.activity, self.problem = "thinking", "Pi ended without an answer"
            case {"type": "message_update", "assistantMessageEvent": {"type": "text_delta", "delta": str(text)}}:
                self._pass_on(text)
            case {"type": "message_end", "message": {"role": "assistant"}}:
                self._take_message(event["message"])
            case {"type": "message_end", "message": {"usage": {"cost": _}}} | {
                "type": "compaction_end",
                "result": {"usage": {"cost": _}},
            }:
                self._count((event.get("message") or event["result"])["usage"])
            case {"type": "entry_appended", "entry": {"type": "usage"}} if event["entry"]["kind"] != _DELEGATED:
                self._count(event["entry"]["usage"])
            case {"type": "tool_execution_start"}:
                self.tool_calls += 1
                self.activity = _described(event["toolName"], event.get("args"))
            case _:
                pass

    def _take_message(self, message: Any) -> None:
        text = "\n".join(block["text"] for block in message["content"] if block["type"] == "text")
        if not self._said:
            self._pass_on(text)
        self._end_line()
        self._count(message["usage"])
        self.model = f"{message['provider']}/{message['model']}"
        self.report = text if text.strip() else self.report
        if message["stopReason"] in ("error", "aborted"):
            self.problem = f"{self.model} gave an error: {' '.join(message.get('errorMessage', 'aborted').split())}"
        elif message["stopReason"] == "length":
            self.problem = f"{self.model} reached its output limit, so the report is cut short"
        elif message["stopReason"] == "stop":
            self.problem = None if text.strip() else f"{self.model} ended with an empty message"

    def _count(self, usage: Any) -> None:
        if not math.isfinite(dollars := usage["cost"]["total"]):
            raise ValueError(dollars)
        self.dollars += dollars
        self.input_tokens += usage["input"] + usage["cacheRead"] + usage["cacheWrite"]
        self.output_tokens += usage["output"]


def _described(tool: str, arguments: Any) -> str:
    values: list[object] = list(arguments.values()) if hasattr(arguments, "values") else []
    return one_line(f"{tool} {next((each for each in values if isinstance(each, str)), '')}", _MAX_ACTIVITY_CHARACTERS)
