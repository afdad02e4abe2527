"""The trees of recent revisions, and the thread that parses ahead of an edit."""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from weakref import WeakKeyDictionary

from ...hashline._document import Document
from ._grammars import MARKDOWN, Grammar, grammar_for
from ._parsed import Parsed, Unparsed, parse

_Key = tuple[str, Grammar]
_MOST_WAITING = 4
# Every edit leaves a tree behind. Those of small files would pile up, and are quick to make again.
_MOST_TREES = 64
# A larger file's tree would push most others out, for an edit that may never come.
_MOST_BYTES_AHEAD = 400_000
_IDLE_SECONDS = 30


class TreeCache:
    MOST_BYTES = 16 * 2**20

    def __init__(self) -> None:
        # Guards every field. It is never held during a parse.
        self._lock = threading.Lock()
        self._trees: OrderedDict[_Key, Parsed] = OrderedDict()
        self.size = 0
        # A tree that is too large to keep, or a failure, lasts as long as the request's document does.
        self._in_use: WeakKeyDictionary[Document, dict[Grammar, Future[Parsed]]] = WeakKeyDictionary()
        self._under_way: dict[_Key, Future[Parsed]] = {}
        self._waiting: deque[tuple[str, Document]] = deque(maxlen=_MOST_WAITING)
        self._has_work = threading.Condition(self._lock)
        self._working = False

    def get(self, grammar: Grammar, document: Document, make: Callable[[], Parsed] | None = None) -> Parsed:
        """Threads that want the same tree share one parse. Raises `Unparsed`."""
        key = document.tag, grammar
        with self._lock:
            if parsed := self._trees.get(key):
                self._trees.move_to_end(key)
                return parsed
            shared = self._in_use.get(document, {}).get(grammar) or self._under_way.get(key)
            future = shared or self._under_way.setdefault(key, Future())
            self._in_use.setdefault(document, {})[grammar] = future
        if not shared:
            self._fill(key, future, make or (lambda: parse(grammar, document)))
        if error := future.exception():
            # A new exception, because the traceback of a kept one would keep the document alive.
            raise Unparsed(str(error))
        return future.result()

    def peek(self, grammar: Grammar, document: Document) -> Parsed | None:
        return self._trees.get((document.tag, grammar))

    def if_started(self, grammar: Grammar, document: Document) -> Parsed | None:
        """The tree, unless that would take a parse of its own."""
        key = document.tag, grammar
        with self._lock:
            started = key in self._trees or key in self._under_way or grammar in self._in_use.get(document, ())
        return self.get(grammar, document) if started else None

    def keep(self, tag: str, parsed: Parsed) -> None:
        key = tag, parsed.grammar
        # Freeing a tree takes a while, so that happens after the lock is released.
        dropped: list[Parsed] = []
        with self._lock:
            if key in self._trees:
                dropped.append(self._trees.pop(key))
                self.size -= dropped[-1].size
            if parsed.size <= self.MOST_BYTES:
                self._trees[key] = parsed
                self.size += parsed.size
            while self.size > self.MOST_BYTES or len(self._trees) > _MOST_TREES:
                dropped.append(self._trees.popitem(last=False)[1])
                self.size -= dropped[-1].size

    def parse_ahead(self, path: str, document: Document) -> None:
        if len(document.data) > _MOST_BYTES_AHEAD:
            return
        with self._lock:
            self._waiting.append((path, document))
            self._has_work.notify()
            if not self._working:
                threading.Thread(target=self._work, name="parse ahead", daemon=True).start()
                self._working = True

    def _fill(self, key: _Key, future: Future[Parsed], make: Callable[[], Parsed]) -> None:
        problem = "the parser failed"
        try:
            parsed = make()
            self.keep(key[0], parsed)
            future.set_result(parsed)
        except Unparsed as error:
            problem = str(error)
        finally:
            if not future.done():
                future.set_exception(Unparsed(problem))
            with self._lock:
                del self._under_way[key]

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._has_work.wait_for(lambda: self._waiting, _IDLE_SECONDS):
                    self._working = False
                    return
                path, document = self._waiting.pop()
            if (grammar := grammar_for(path, document)) and grammar is not MARKDOWN:
                with suppress(Unparsed):
                    self.get(grammar, document)
            del document
