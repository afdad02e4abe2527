"""The commands `rlm_query`, `rlm_cost`, `rlm_sessions`, `rlm_cleanup` and `rlm_parse_json`, as ypi has them."""

import argparse
import errno
import json
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable
from typing import NoReturn

from ....base.jsonrpc import Message
from ...client.link import Unavailable
from ..calling import add_json, add_session, call, print_text, report_error
from ..main import exit_with, parser_for, run_words
from ..terminal import painted

_MAX_LOST_DAEMONS = 3
_TOTALS_DESCRIPTOR = 3


def rlm_query() -> NoReturn:
    exit_with(_query)


def rlm_cost() -> NoReturn:
    exit_with(_cost)


def rlm_parse_json() -> NoReturn:
    exit_with(_parse_json)


def rlm_sessions() -> NoReturn:
    def translated(words: list[str]) -> list[str]:
        return ["show", *words[1:]] if words[:1] == ["read"] else words

    _as_jobs(translated)


def rlm_cleanup() -> NoReturn:
    _as_jobs(lambda words: ["clean", *words])


def _as_jobs(translate: Callable[[list[str]], list[str]]) -> NoReturn:
    exit_with(lambda words: run_words(["jobs", *translate(words)]))


def _cost(words: list[str]) -> int:
    description = "Print what a tree of child agents has cost. Down a pipe, only the amount."
    parser = parser_for("rlm_cost", description, 'echo "So far: $(rlm_cost)"')
    parser.add_argument("job", nargs="?", metavar="ID", help="A job of the tree. Default: your own tree, or else all.")
    parser.add_argument("--id", help=argparse.SUPPRESS)
    add_session(parser)
    add_json(parser)
    arguments = parser.parse_args(words)
    job = arguments.job or arguments.id
    response = call("pillion/jobs", {"session": arguments.session, "action": "cost"} | ({"id": job} if job else {}))
    if "error" in response:
        return report_error(response["error"], arguments.json)
    result = response["result"]
    plain = result["text"] if sys.stdout.isatty() else f"${result['cost']:.6f}"
    print_text(json.dumps(result) if arguments.json else plain)
    return 0


def _parse_json(words: list[str]) -> int:
    from ....workflow.jobs.running.stream import PiEvents

    description = (
        "Print the assistant's text from Pi's JSON events as it comes. "
        "At the end, write {cost, tokens} to descriptor 3 if that is open."
    )
    parser = parser_for("rlm_parse_json", description, "pi --mode json 'Say hello' | rlm_parse_json 3> cost.json")
    parser.parse_args(words)

    def say(text: str) -> None:
        sys.stdout.buffer.write(painted(None, text).encode(errors="replace"))
        sys.stdout.buffer.flush()

    events = PiEvents(say)
    for line in sys.stdin.buffer:
        events.feed(line)
    events.finish()
    totals = {"cost": round(events.dollars, 8), "tokens": events.input_tokens + events.output_tokens}
    try:
        os.write(_TOTALS_DESCRIPTOR, f"{json.dumps(totals)}\n".encode())
    except OSError as error:
        if error.errno != errno.EBADF:
            raise
    return 0


def _query(words: list[str]) -> int:
    arguments = query_parser().parse_args(words)
    params: Message = {"session": arguments.session, "prompt": arguments.prompt, "fork": arguments.fork, "async": True}
    with tempfile.NamedTemporaryFile(prefix="pillion-context-") as context:
        # An agent's shell may hold an idle socket or a terminal there, which would never end.
        mode = os.fstat(0).st_mode
        if stat.S_ISFIFO(mode) or stat.S_ISREG(mode):
            shutil.copyfileobj(sys.stdin.buffer, context)
            context.flush()
        if context.tell():
            params["contextFile"] = context.name
        response = call("pillion/rlmQuery", params | ({} if arguments.detaches else {"waiter": os.getpid()}))
    if "error" in response:
        return _refused(response["error"], arguments.json)
    result, job = response["result"], response["result"]["job"]
    print(*(row for row in result["text"].split("\n") if row.startswith("[Note")), sep="\n", end="", file=sys.stderr)
    if arguments.detaches:
        print(
            json.dumps({"job_id": job["id"], "output": job["output"], "sentinel": job["sentinel"], "pid": job["pid"]})
        )
        return 0
    response = _wait(job["id"], arguments.session)
    if "error" in response:
        return _refused(response["error"], arguments.json)
    result = response["result"]
    if arguments.json:
        print(json.dumps(result))
    else:
        # Only the child's words go down a pipe.
        print_text(result["report"])
        print(*result["measured"], sep="\n", file=sys.stderr)
    return result["job"]["exitCode"]


def _wait(job_id: str, session: str) -> Message:
    """The job needs no daemon, so one that dies is only started again."""
    params = {"session": session, "action": "wait", "id": job_id}
    for _ in range(_MAX_LOST_DAEMONS):
        try:
            return call("pillion/jobs", params)
        except Unavailable:
            continue
    return call("pillion/jobs", params)


def _refused(error: Message, as_json: bool) -> int:
    code = report_error(error, as_json)
    return 124 if error.get("data", {}).get("limit") == "RLM_TIMEOUT" else code


def query_parser() -> argparse.ArgumentParser:
    description = "Hand a task to a child agent, and print its report. Piped input becomes its $CONTEXT file."
    parser = parser_for("rlm_query", description, "git diff | rlm_query 'Review this diff'")
    parser.add_argument("prompt", metavar="PROMPT", help="The whole task. Put `--` before one that starts with a dash.")
    explanation = "Print {job_id, output, sentinel, pid} at once. The sentinel file appears when the job has ended."
    parser.add_argument("--async", dest="detaches", action="store_true", help=explanation)
    parser.add_argument("--fork", action="store_true", help="Give the child the history of the Pi that calls.")
    add_session(parser)
    add_json(parser)
    return parser
