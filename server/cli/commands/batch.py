"""`pillion batch`. A failed request stops nothing, and makes the command exit with 1 at the end."""

import argparse
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ....base.jsonrpc import INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR, Message, WireError, server_failed
from ....handlers.tools.table import TOOLS
from ...client.link import Link, Unavailable
from ..calling import ProgressBar, add_session, open_link, send, text_chunks

_METHODS = {name: tool.method for tool in TOOLS for name in (tool.method, tool.name, tool.command)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="Default: standard input.")
    add_session(parser)


def run(arguments: argparse.Namespace) -> int:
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
