"""`pillion batch`. Unless it is atomic, a failed request stops nothing, and the command then exits with 1."""

import argparse
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ....base.jsonrpc import INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR, Message, WireError, server_failed
from ....handlers.tools.table import TOOLS
from ...client.link import Link, Unavailable
from ..calling import ProgressBar, add_session, call, open_link, send, text_chunks

_METHODS = {name: tool.method for tool in TOOLS for name in (tool.method, tool.name, tool.command)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="Default: standard input.")
    explanation = (
        "Commit all requests as one change, or none, and print one reply. For edit, apply, write, replace, move."
    )
    parser.add_argument("--atomic", action="store_true", help=explanation)
    parser.add_argument("--dry-run", action="store_true", help="As --atomic, but change nothing.")
    add_session(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.atomic or arguments.dry_run:
        reply = _answer_all(arguments)
        print(json.dumps({key: reply[key] for key in ("result", "error") if key in reply}))
        return int("error" in reply)
    link, bar, failed = open_link(), ProgressBar(), False
    # Standard input may be a program that waits for each reply, so only a file is counted ahead.
    lines = _lines(text_chunks(arguments.file, errors="surrogateescape"))
    lines = lines if arguments.file == "-" else list(lines)
    try:
        for done, (number, line) in enumerate(lines, 1):
            try:
                reply = _answer(link, number, line, arguments.session)
            except Unavailable as error:
                print(json.dumps({"error": server_failed(str(error)).reply["error"]}))
                raise Unavailable(f"The daemon went away at line {number}. Later lines were not run.") from None
            failed |= "error" in reply
            bar.clear()
            print(json.dumps(reply), flush=True)
            bar.show("Requests", done, len(lines) if isinstance(lines, list) else None)
    finally:
        bar.close()
    return int(failed)


def _answer_all(arguments: argparse.Namespace) -> Message:
    try:
        given = [_request(*line) for line in _lines(text_chunks(arguments.file, errors="surrogateescape"))]
    except WireError as error:
        return error.reply
    requests: list[Message] = [{"method": each.get("method"), "params": each.get("params") or {}} for each in given]
    return call("pillion/batch", {"requests": requests, "dryRun": arguments.dry_run, "session": arguments.session})


def _lines(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    number, unfinished = 0, list[str]()
    for chunk in chunks:
        *ends, rest = re.split(r"\r\n?|\n", chunk)
        for end in ends:
            number += 1
            if (line := "".join([*unfinished, end])).strip():
                yield number, line
            unfinished.clear()
        unfinished.append(rest)
    if (line := "".join(unfinished)).strip():
        yield number + 1, line


def _answer(link: Link, number: int, line: str, session: str) -> Message:
    request: Message = {}
    try:
        request = _request(number, line)
        name = request.get("method")
        if not isinstance(name, str) or name not in _METHODS:
            raise WireError(METHOD_NOT_FOUND, f"Line {number}: `method` must name a tool, not {name!r}.")
        params: Any = request.get("params") or {}
        if hasattr(params, "keys"):
            params.setdefault("session", session)
        response = send(link, _METHODS[name], params)
    except WireError as error:
        response = error.reply
    echo = {"id": request["id"]} if "id" in request else {}
    return echo | {key: response[key] for key in ("result", "error") if key in response}


def _request(number: int, line: str) -> Message:
    try:
        request: Any = json.loads(line.encode())
    except UnicodeEncodeError:
        raise WireError(PARSE_ERROR, f"Line {number} is not UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise WireError(PARSE_ERROR, f"Line {number} is not valid JSON: {getattr(error, 'msg', error)}.") from None
    if not isinstance(request, dict) or not {"jsonrpc", "id", "method", "params"}.issuperset(request):  # pyright: ignore[reportUnknownArgumentType]
        raise WireError(INVALID_REQUEST, f"Line {number} must be an object with `method` and `params`.")
    return request  # pyright: ignore[reportUnknownVariableType]
