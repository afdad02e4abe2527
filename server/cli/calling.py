"""What the commands that call tools share: the session, the request, its progress bar and its output."""

import argparse
import codecs
import json
import os
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ...base.jsonrpc import INVALID_PARAMS, Message
from ...base.spelling import RESEND_ADVICE, RETRY_ADVICE, SHARED_SESSION
from ..client.link import LOST_IN_FLIGHT, Link, Suspended, Unavailable, connect, real_folder
from .terminal import painted, print_painted, unguarded_stderr, visible


def add_session(parser: argparse.ArgumentParser) -> None:
    default = os.environ.get("PILLION_SESSION") or SHARED_SESSION
    explanation = "Whose seen lines and commits these are. Default: $PILLION_SESSION, else `cli`."
    parser.add_argument("--session", default=default, metavar="NAME", help=explanation)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the whole result as JSON.")


def open_link() -> Link:
    return connect(real_folder(), "cli")


def send(link: Link, method: str, params: object, bar: "ProgressBar | None" = None) -> Message:
    try:
        return link.request(method, params, bar and bar.take_notification)
    except Suspended as error:
        raise Unavailable(error.in_flight) from None
    except OSError:
        raise Unavailable(LOST_IN_FLIGHT) from None


def call(method: str, params: Message) -> Message:
    """One request, with a progress bar if it takes several steps and a person is watching."""
    bar = ProgressBar()
    try:
        return send(open_link(), method, params | ({"workDoneToken": 1} if bar.is_visible else {}), bar)
    finally:
        bar.close()


def report_error(error: Message, as_json: bool, *, has_rebase: bool = False) -> int:
    if as_json:
        print(json.dumps({"error": error}))
    else:
        reason = error.get("data", {}).get("reason")
        print(f"pillion: {f'{reason}: ' if reason else ''}{_with_flags(error, has_rebase)}", file=sys.stderr)
    return 2 if error["code"] == INVALID_PARAMS else 1


def _with_flags(error: Message, has_rebase: bool) -> str:
    """The message, with its advice for a stale patch as a person would type it."""
    flags = {
        RETRY_ADVICE: "run `pillion edit --retry` in this session",
        RESEND_ADVICE: "send it again with `--rebase`" if has_rebase else "send the one that `--json` prints",
    }
    for advice, typed in flags.items() if "retry" in error.get("data", {}) else ():
        before, found, after = error["message"].rpartition(f"{advice}.")
        if found:
            return f"{before}{typed}.{after}"
    return error["message"]


def print_text(text: str) -> None:
    # With its line end, so that a CR before that is left alone.
    print_painted(painted(None, f"{text}\n")[:-1])


def text_chunks(name: str, errors: str = "strict", *, keeps_bom: bool = False) -> Iterator[str]:
    """The text of a file, or of standard input for `-`, as it arrives. Only UTF-8's BOM can be kept."""
    import webencodings

    try:
        with open(0 if name == "-" else name, "rb", buffering=0, closefd=name != "-") as file:
            chunks = iter(lambda: file.read(1 << 16), b"")
            head = b""
            while keeps_bom and len(head) < len(codecs.BOM_UTF8) and (chunk := next(chunks, b"")):
                head += chunk
            if head.startswith(codecs.BOM_UTF8):
                yield "\ufeff"
            yield from map(str, webencodings.iter_decode(chain([head], chunks), "utf-8", errors=errors)[0])
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8, nor UTF-16 with a BOM"
        raise Unavailable(f"Cannot read {'standard input' if name == '-' else name}: {cause}.") from None


class ProgressBar:
    """A progress bar on standard error, drawn only on a terminal."""

    def __init__(self) -> None:
        self.is_visible = sys.stderr.isatty()
        self._bar: Any = None

    def take_notification(self, message: Message) -> None:
        title, _, counts = message["params"].get("value", {}).get("message", "").rpartition(" ")
        done, _, total = counts.partition("/")
        if total.isdigit() and int(total) > 1:
            self.show(title, int(done), int(total))

    def show(self, title: str, done: int, total: int | None) -> None:
        if not self.is_visible:
            return
        title = visible(title)
        if self._bar is None or (self._bar.desc, self._bar.total) != (title, total):
            from tqdm import tqdm

            self.close()
            self._bar = tqdm(
                desc=title, total=total, initial=done, unit="", leave=False, miniters=1, file=unguarded_stderr()
            )
        self._bar.update(done - self._bar.n)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
