"""A daemon's response as what a model is shown. No I/O."""

from typing import NamedTuple

from mcp import types

from ...base.jsonrpc import INVALID_PARAMS, Message
from ...base.wording import printable
from ...workspace.short_reply import fits_short_reply, shortened
from .session import Declaration


class Reply(NamedTuple):
    """A call's outcome."""

    text: str
    has_failed: bool = True
    image: Message | None = None

    def as_result(self, *, marks_failure: bool) -> types.CallToolResult:
        # The daemon has fitted its own text. This is for a message that repeats a long argument.
        text = printable(self.text)
        content: list[types.ContentBlock] = [
            types.TextContent(type="text", text=text if fits_short_reply(text) else shortened(text)[0])
        ]
        if self.image:
            content.append(types.ImageContent(type="image", data=self.image["data"], mime_type=self.image["mimeType"]))
        # No structured content: some clients would show it to the model in place of the rows.
        return types.CallToolResult(content=content, is_error=self.has_failed and marks_failure)


def reply_to(tool: Declaration, response: Message) -> Reply:
    if "error" in response:
        return Reply(_explained(tool, response["error"]))
    return Reply(response["result"]["text"], has_failed=False, image=response["result"].get("image"))


def usage_of(tool: Declaration) -> str:
    schema = tool["schema"]
    names = [f"{name} (required)" if name in schema["required"] else name for name in schema["properties"]]
    return f"{tool['name']} takes: {', '.join(names) or 'no arguments'}."


def _explained(tool: Declaration, error: Message) -> str:
    if error["code"] == INVALID_PARAMS:
        return f"{error['message']} {usage_of(tool)}"
    data: Message = error.get("data", {})
    text = f"{data['reason']}: {error['message']}" if "reason" in data else error["message"]
    uncertain = f"\ndata.uncertain: {', '.join(data['uncertain'])}" if data.get("uncertain") else ""
    retry = f"\ndata.retry:\n{data['retry']}" if data.get("retry") else ""
    # A patch with a piece cut out could still apply, so it comes whole or not at all.
    options = uncertain + retry, "\nThe renumbered patch is too long to show. `rebase` applies it." if retry else "", ""
    return next((text + each for each in options if fits_short_reply(printable(text + each))), text)
