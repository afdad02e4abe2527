"""The parser processes, as the server sees them. It keeps no tree itself, and never repeats a worker's job."""

import logging
import threading
import time
import zlib
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

from ...base.system.workers.pool import WorkerPool
from ...base.system.workers.worker import Setup, Worker, WorkerFailed
from ...hashline.document import Document
from ...hashline.splice import Splice
from ...workspace.syntax import OnSlow, carry_on
from ..languages.grammars import Grammar
from . import questions
from .cache import TreeCache
from .parsed import RowSplices, Unparsed
from .questions import TreeKey, has_error

T = TypeVar("T")

MAX_TEXT_BYTES = 4 * 2**20
SETUP = Setup(max_seconds=3, max_bytes=2**30, modules=("tree_sitter", questions.__name__))
MAX_WORKERS = 6
# Long enough for a model to think between a read and its edit.
_IDLE_SECONDS = 300
# About what it costs to start another worker.
_TIMEOUT_SECONDS = 0.05
_MAX_FAILURES = 4096


class TextToParse(NamedTuple):
    """A document under one grammar."""

    document: Document
    grammar: Grammar

    @property
    def key(self) -> TreeKey:
        return TreeKey(self.document.tag, self.grammar)


class Origin(NamedTuple):
    """The text that another was edited from, and how."""

    text: TextToParse
    splices: Sequence[Splice]


class _Call(NamedTuple):
    """A question for a worker, and the trees that it is about."""

    question: Callable[..., object]
    keys: tuple[TreeKey, ...]
    arguments: Sequence[object]
    # The trees that must not be dropped to make room.
    needed: Sequence[TreeKey]
    on_slow: OnSlow
    keep_trees: bool = True


class _Spent(threading.local):
    """The processor time that workers have used for a thread."""

    seconds = 0.0


class Parsers:
    """The pool of parser processes, and the way to ask them about a text.

    Safe to call from any thread. Every method raises `Unparsed` for what is beyond the limits.

    `on_slow` is called now and then during a wait that is longer than an ordinary parse.
    """

    def __init__(self, root: str, setup: Setup = SETUP) -> None:
        self.pool = WorkerPool(
            root, setup, max_workers=MAX_WORKERS, idle_seconds=_IDLE_SECONDS, timeout=_TIMEOUT_SECONDS
        )
        self.cache = TreeCache(lambda: self.pool.workers, MAX_WORKERS)
        self._problems = {
            "time": f"parsing it takes over {setup.max_seconds:g} s",
            "memory": f"parsing it needs over {setup.max_bytes >> 20:,} MiB",
            "crash": "it crashes the parser, or exhausts its memory",
        }
        self._max_seconds = setup.max_seconds
        self._spent = _Spent()
        # Guards the two below.
        self._changed = threading.Condition(threading.Lock())
        self._under_way: set[Hashable] = set()
        # Why a text, a pair of them or one question about them was too much for a worker.
        self._failures = LRUCache[Hashable, str](_MAX_FAILURES)

    def thread_time(self) -> float:
        """As `time.thread_time`, with the work that the thread has handed out. A failure counts as the whole limit."""
        return time.thread_time() + self._spent.seconds

    def ask(
        self,
        question: Callable[..., T],
        texts: Sequence[TextToParse],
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
        for text in texts:
            check_parsable(text.document)
        keys = tuple(text.key for text in texts)
        needed = (*keys, origin.text.key) if origin else keys

        def work(worker: Worker) -> T:
            lacking = [text for text in texts if not self._has_tree(worker, text, afresh)]
            if len(texts) > 1:
                # It is known which text failed only if each is parsed in a call of its own.
                for text in lacking:
                    self._call(worker, _Call(has_error, (text.key,), (), needed, on_slow), text)
            call = _Call(question, keys, arguments, needed, on_slow, keep_trees)
            return self._call(worker, call, texts[0] if lacking and len(texts) == 1 else None, origin)

        with self._exclusive(keys, needed, on_slow):
            self._raise_if_failed(keys, (question, keys), *((key,) for key in keys))
            return self._in_worker(work, needed, on_slow)

    def run(self, function: Callable[..., T], tag: str, *arguments: object, on_slow: OnSlow = carry_on) -> T:
        """Calls a function that needs none of the kept trees. `tag` stands for the text among its arguments."""
        subject = function, tag

        def work(worker: Worker) -> T:
            with self._recording_failure(subject, worker):
                return worker.call(function, arguments, on_slow)

        with self._exclusive([subject], [subject], on_slow):
            self._raise_if_failed(subject)
            return self._in_worker(work, [], on_slow)

    def _has_tree(self, worker: Worker, text: TextToParse, afresh: bool) -> bool:
        facts = self.cache.use(worker, text.key, text.document)
        return facts is not None and not (afresh and facts.depends_on_history)

    def _call(self, worker: Worker, call: _Call, unparsed: TextToParse | None, origin: Origin | None = None) -> Any:
        """One exchange with a worker, which first parses the text that it lacks."""
        source, surplus = None, []
        if unparsed:
            source, surplus = rows_of(unparsed.document), self.cache.take_surplus(worker, call.needed)
            if origin and self.cache.holds(worker, origin.text.key):
                source = origin.text.key, row_splices_of(origin.splices, source)
        with self._recording_failure(call.keys, worker):
            request = call.question, call.keys, call.arguments, source, call.keep_trees, surplus
            answer = worker.call(questions.answer, request, call.on_slow)
        if answer is None:
            return self._call(worker, call, unparsed)
        self._spent.seconds += answer.seconds
        if unparsed and answer.made:
            self.cache.use(worker, unparsed.key, unparsed.document, answer.made)
        if isinstance(answer.refusal, Unparsed):
            raise self._remembered((call.question, call.keys), str(answer.refusal))
        if answer.refusal:
            raise answer.refusal
        return answer.result

    def _in_worker(self, work: Callable[[Worker], T], needed: Sequence[TreeKey], on_slow: OnSlow) -> T:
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
    def _recording_failure(self, subject: Hashable, worker: Worker) -> Generator[None]:
        """Remembers a failure of the call within as the subject's."""
        try:
            yield
        except WorkerFailed as failure:
            if failure.cause == "outside":
                raise
            self._spent.seconds += self._max_seconds
            raise self._remembered(subject, self._problems[failure.cause]) from None
        except MemoryError:
            raise
        except Exception as bug:  # A check of syntax may follow a commit, whose author must still get a reply.
            # It is no longer known which trees the worker holds.
            worker.kill()
            if isinstance(bug, RecursionError):
                raise self._remembered(subject, "it is nested too deeply") from None
            logging.exception("A parser failed")
            raise self._remembered(subject, f"Pillion has a bug, and parsing it raised {bug!r}") from None

    def _remembered(self, subject: Hashable, problem: str) -> Unparsed:
        with self._changed:
            self._failures[subject] = problem
        return Unparsed(problem)

    def _raise_if_failed(self, *subjects: Hashable) -> None:
        with self._changed:
            for subject in subjects:
                if problem := self._failures.get(subject):
                    raise Unparsed(problem)

    @contextmanager
    def _exclusive(self, subjects: Sequence[Hashable], awaited: Sequence[Hashable], on_slow: OnSlow) -> Generator[None]:
        """One question about a text at a time. Its askers share a parse, and a slow text takes up one worker."""
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: self._under_way.isdisjoint(awaited), _TIMEOUT_SECONDS):
                    self._under_way.update(subjects)
                    break
            on_slow()
        try:
            yield
        finally:
            with self._changed:
                self._under_way.difference_update(subjects)
                self._changed.notify_all()


def check_parsable(document: Document) -> None:
    if len(document.utf8) > MAX_TEXT_BYTES:
        raise Unparsed(f"it is over {MAX_TEXT_BYTES >> 20} MiB")


def rows_of(document: Document) -> bytes:
    """Several grammars need the final newline, and with it all rows are alike."""
    return document.utf8 if document.has_final_newline else document.utf8 + b"\n"


def row_splices_of(splices: Sequence[Splice], result: bytes) -> RowSplices:
    bodies = ("".join(f"{line}\n" for line in each.lines).encode(errors="surrogateescape") for each in splices)
    return RowSplices(
        [(each.start, each.removed, body) for each, body in zip(splices, bodies, strict=True)], zlib.crc32(result)
    )
