"""The parser processes, as the server sees them. It keeps no tree itself, and never repeats a worker's job."""

import logging
import threading
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from ...hashline._document import Document
from ...hashline._refusal import Refusal
from ...hashline._splice import LineMap
from ...workspace._syntax import OnSlow, carry_on
from .._worker import Setup, Worker, WorkerFailed
from .._worker_pool import WorkerPool
from . import _questions
from ._cache import TreeCache
from ._grammars import Grammar
from ._parsed import Unparsed
from ._questions import Key

T = TypeVar("T")

MAX_TEXT_BYTES = 4 * 2**20
SETUP = Setup(max_seconds=3, max_bytes=2**30, modules=("tree_sitter", _questions.__name__))
MAX_WORKERS = 6
# Long enough for a model to think between a read and its edit.
_IDLE_SECONDS = 300
# About what it costs to start another worker.
_PATIENCE_SECONDS = 0.05
_MAX_FAILURES = 4096


class Text(NamedTuple):
    """A document under one grammar."""

    document: Document
    grammar: Grammar

    @property
    def key(self) -> Key:
        return Key(self.document.tag, self.grammar)


class Origin(NamedTuple):
    """The text that another was edited from, and how."""

    text: Text
    line_map: LineMap


class Parsers:
    """Safe to call from any thread. Every method raises `Unparsed` for what is beyond the limits.

    `on_slow` is called now and then during a wait that is longer than an ordinary parse.
    """

    def __init__(self, root: str, setup: Setup = SETUP) -> None:
        self.pool = WorkerPool(root, setup, most=MAX_WORKERS, idle_seconds=_IDLE_SECONDS, patience=_PATIENCE_SECONDS)
        self.cache = TreeCache(lambda: self.pool.workers, MAX_WORKERS)
        self._problems = {
            "time": f"takes over {setup.max_seconds:g} s",
            "memory": f"needs over {setup.max_bytes >> 20:,} MiB",
            "crash": "crashes the parser, or exhausts its memory",
        }
        # Guards the two below.
        self._changed = threading.Condition(threading.Lock())
        self._under_way: set[Hashable] = set()
        # What ended a worker: a text's key if it was the parse, or else the question with its keys.
        self._failures = LRUCache[Hashable, str](_MAX_FAILURES)

    def ask(
        self,
        question: Callable[..., T],
        texts: Sequence[Text],
        *arguments: object,
        origin: Origin | None = None,
        afresh: bool = False,
        keep_trees: bool = True,
        on_slow: OnSlow = carry_on,
    ) -> T:
        """Calls `question` in a worker, with the trees of the texts and then the arguments.

        A lone text may have an `origin`, whose tree is reused if it is at hand. `afresh` asks for exactly the
        trees that a parse from nothing would give.
        """
        keys = [text.key for text in texts]
        needed = [*keys, origin.text.key] if origin else keys
        subject = question, *keys

        def work(worker: Worker) -> T:
            made: list[Key] = []
            for text, key in zip(texts, keys, strict=True):
                facts = self.cache.use(worker, key, text.document)
                if facts is None or (afresh and facts.depends_on_history):
                    self._parse(worker, text, origin, needed, on_slow)
                    made.append(key)
            drop = [] if keep_trees else made
            for key in drop:
                self.cache.forget(worker, key)
            with self._blaming(subject, "examining it"):
                return worker.call(_questions.answer, (question, keys, arguments, drop), on_slow)

        for text in texts:
            _check_size(text.document)
        with self._turn(keys, needed, on_slow):
            self._raise_if_failed(subject, *keys)
            return self._in_worker(work, needed, on_slow)

    def run(self, function: Callable[..., T], tag: str, *arguments: object, on_slow: OnSlow = carry_on) -> T:
        """Calls a function that needs none of the kept trees. `tag` stands for the text among its arguments."""
        subject = function, tag

        def work(worker: Worker) -> T:
            with self._blaming(subject, "parsing it"):
                return worker.call(function, arguments, on_slow)

        with self._turn([subject], [subject], on_slow):
            self._raise_if_failed(subject)
            return self._in_worker(work, [], on_slow)

    def _parse(self, worker: Worker, text: Text, origin: Origin | None, needed: Sequence[Key], on_slow: OnSlow) -> None:
        document = text.document
        # Several grammars need the final newline, and with it all rows are alike.
        source = document.utf8 if document.has_final_newline else document.utf8 + b"\n"
        change = (origin.text.key, origin.line_map) if origin and self.cache.holds(worker, origin.text.key) else None
        surplus = self.cache.take_surplus(worker, needed)
        with self._blaming(text.key, "parsing it"):
            facts = worker.call(_questions.make_tree, (text.key, source, change, surplus), on_slow)
        self.cache.use(worker, text.key, document, facts)

    def _in_worker(self, work: Callable[[Worker], T], needed: Sequence[Key], on_slow: OnSlow) -> T:
        """A worker that somebody else ended says nothing about the text, so another gets a try."""
        problem = ""
        for _ in range(2):
            try:
                with self.pool.borrowed(on_slow, lambda each: sum(self.cache.holds(each, k) for k in needed)) as worker:
                    return work(worker)
            except WorkerFailed as failure:
                problem = f"the parser process failed, because {failure}"
        raise Unparsed(problem)

    @contextmanager
    def _blaming(self, subject: Hashable, activity: str) -> Generator[None]:
        """Remembers a failure of the call within as the subject's."""
        try:
            yield
            return
        except WorkerFailed as failure:
            if failure.cause == "outside":
                raise
            problem = f"{activity} {self._problems[failure.cause]}"
        except RecursionError:
            problem = "it is nested too deeply"
        except (Unparsed, Refusal, MemoryError):
            raise
        except Exception as bug:  # A check of syntax may follow a commit, whose author must still get a reply.
            logging.exception("A parser failed")
            problem = f"Pillion has a bug: {activity} raised {bug!r}"
        with self._changed:
            self._failures[subject] = problem
        raise Unparsed(problem)

    def _raise_if_failed(self, *subjects: Hashable) -> None:
        with self._changed:
            for subject in subjects:
                if problem := self._failures.get(subject):
                    raise Unparsed(problem)

    @contextmanager
    def _turn(self, subjects: Sequence[Hashable], awaited: Sequence[Hashable], on_slow: OnSlow) -> Generator[None]:
        """One question about a text at a time. Its askers share a parse, and a slow text takes up one worker."""
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: self._under_way.isdisjoint(awaited), _PATIENCE_SECONDS):
                    self._under_way.update(subjects)
                    break
            on_slow()
        try:
            yield
        finally:
            with self._changed:
                self._under_way.difference_update(subjects)
                self._changed.notify_all()


def _check_size(document: Document) -> None:
    if len(document.utf8) > MAX_TEXT_BYTES:
        raise Unparsed(f"it is over {MAX_TEXT_BYTES >> 20} MiB")
