"""Asking the person at the terminal."""

import sys

from ..client.link import Unavailable


def agrees(question: str, outcome_without: str) -> bool:
    # What the question is about must be out first, also in a pipe.
    sys.stdout.flush()
    if not sys.stdin.isatty():
        raise Unavailable(f"{outcome_without}, as there is no terminal to ask on. Pass --yes to agree.")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
