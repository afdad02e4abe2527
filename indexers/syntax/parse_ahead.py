"""Parsing a file that has been read, so that the edit which follows finds its tree."""

import threading
from collections import deque
from contextlib import suppress

from .parsed import Unparsed
from .parsers import Parsers, TextToParse
from .questions import has_error

_MAX_WAITING = 4
# A larger file's tree would push most others out, for an edit that may never come.
_MAX_BYTES = 400_000
_IDLE_SECONDS = 30


class ParseAhead:
    """A queue of the latest reads, and the thread that hands them to a worker one at a time."""

    def __init__(self, parsers: Parsers) -> None:
        self._parsers = parsers
        self._waiting: deque[TextToParse] = deque(maxlen=_MAX_WAITING)
        self._has_work = threading.Condition(threading.Lock())
        self._working = False

    def add(self, text: TextToParse) -> None:
        if len(text.document.data) > _MAX_BYTES:
            return
        with self._has_work:
            self._waiting.append(text)
            self._has_work.notify()
            if not self._working:
                threading.Thread(target=self._work, name="parse ahead", daemon=True).start()
                self._working = True

    def _work(self) -> None:
        while True:
            with self._has_work:
                if not self._has_work.wait_for(lambda: self._waiting, _IDLE_SECONDS):
                    self._working = False
                    return
                text = self._waiting.pop()
            with suppress(Unparsed):
                self._parsers.ask(has_error, [text])
            del text
