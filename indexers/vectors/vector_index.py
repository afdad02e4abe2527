"""Keeping vectors for the indexed files, under one model. They lag behind the files, and nothing waits for them."""

import hashlib
import logging
import os
import sqlite3
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, suppress
from glob import escape, glob

import numpy as np
from numpy.typing import NDArray

from ...base.errors import Cancelled, Refusal
from ...base.system.workers.pool import WorkerPool
from ...base.system.workers.worker import Setup, WorkerFailed
from ...hashline.document import Document
from ..definitions.definition_index import DefinitionIndex, IndexedFile, Rebuilding
from ..definitions.reader import Reader
from ..definitions.roles import ROLES
from ..definitions.tokens import stem_of
from .model import ModelProblem, as_bytes, embed
from .store import DIGEST_BYTES, VectorStore
from .texts import text_of

Vectors = NDArray[np.float32]

_CHUNK_TOKENS, _QUERY_TOKENS = 96, 192
# Of a generated file, the start says as much as the rest.
_MAX_CHUNKS = 400
_SETUP = Setup(max_seconds=20)
_IDLE_SECONDS = 300


class VectorIndex:
    """The store, the thread that fills it, and the workers that run the model. `label` stands for the model's files."""

    def __init__(
        self, index: DefinitionIndex, cache: str, folder: str, label: str, load: Callable[[str], Document | None]
    ) -> None:
        self.problem: str | None = None
        self._index, self._folder, self._load = index, folder, load
        self._path = os.path.join(cache, f"vectors-{hashlib.sha256(label.encode()).hexdigest()[:12]}.sqlite")
        self._for_queries = WorkerPool(index.root, _SETUP, max_workers=1, idle_seconds=_IDLE_SECONDS)
        self._for_chunks = WorkerPool(index.root, _SETUP._replace(niceness=19), max_workers=1, idle_seconds=30)
        self._lock = threading.Lock()
        self._store: VectorStore | None = None
        # By key. A text that gets no vectors has an empty one.
        self._means: dict[str, bytes] = {}
        self._asked_for: list[IndexedFile] = []
        self._due = threading.Event()
        self._thread = threading.Thread(target=self._run, name="vectors", daemon=True)
        with self._opened():
            self._thread.start()

    def stop(self) -> None:
        """It does not wait for the thread, which may be waiting for the definition index."""
        self._for_queries.close()
        self._for_chunks.close()
        self._due.set()

    def close(self) -> None:
        self.stop()
        if self._thread.is_alive():
            self._thread.join()
        with self._lock:
            if self._store:
                self._store.close()

    def of_query(self, text: str, waiting: Callable[[], None]) -> Vectors:
        """Raises `ModelProblem`."""
        return _unit(self._embed(self._for_queries, [text], _QUERY_TOKENS, waiting)[0], 1)[0]

    def means(self, files: Sequence[IndexedFile]) -> tuple[list[IndexedFile], Vectors, int]:
        """The files that have vectors, the mean of each, and how many still wait for theirs."""
        wanted = [file for file in files if _has_text(file)]
        means = list(map(self._means.get, map(_key_of, wanted)))
        if lacking := means.count(None):
            self._asked_for = [file for file, mean in zip(wanted, means, strict=True) if mean is None]
            self._due.set()
        ready = [file for file, mean in zip(wanted, means, strict=True) if mean]
        return ready, _unit(b"".join(filter(None, means)), len(ready)), lacking

    def of_chunks(self, file: IndexedFile, dimensions: int) -> Vectors | None:
        with self._opened() as store:
            if store and (data := store.vectors(_key_of(file))) and not len(data) % dimensions:
                return _unit(data, len(data) // dimensions)
        return None

    @contextmanager
    def _opened(self) -> Generator[VectorStore | None]:
        """A damaged store is begun again."""
        with self._lock:
            if self._store is None and not self._open():
                self._open()
            try:
                yield self._store
            except sqlite3.Error as error:
                self._drop(error)

    def _open(self) -> bool:
        try:
            for other in glob(os.path.join(escape(os.path.dirname(self._path)), "vectors-*")):
                if not other.startswith(self._path):
                    os.unlink(other)
            self._store = VectorStore(self._path)
            self._store.prepare()
            self._means = self._store.means()
        except (OSError, sqlite3.Error) as error:
            self._drop(error)
        return self._store is not None

    def _drop(self, error: Exception) -> None:
        logging.warning("The stored vectors failed: %s", error)
        if self._store:
            self._store.delete()
        self._store, self._means = None, {}

    def _run(self) -> None:
        with suppress(Cancelled):
            while self._due.wait() and not self._for_chunks.is_closed:
                self._due.clear()
                try:
                    self._catch_up()
                except ModelProblem as problem:
                    self.problem = str(problem)
                    return

    def _catch_up(self) -> None:
        """With the files that the latest query lacked. The next query begins another round."""
        for file in sorted(self._asked_for, key=lambda each: (ROLES.index(each.role), each.path)):
            self._raise_if_closed()
            if _key_of(file) not in self._means:
                with suppress(Rebuilding, Refusal):
                    self._add(file)
            if self._store is None or self._due.is_set():
                return
        with self._index.reading():
            needed = set(map(_key_of, self._index.files.values()))
        with self._opened() as store:
            for key in store.drop_oldest(needed) if store else ():
                self._means.pop(key, None)

    def _add(self, file: IndexedFile) -> None:
        document = self._load(file.path)
        with self._index.reading() as database:
            if not document or document.tag != file.row.tag or not self._index.holds(file):
                return
            reader = Reader(database, [file], ())
            words, symbols = reader.words(file), reader.outline(file).whole.symbols
        chunks = map(words.chunk, range(min(words.count, _MAX_CHUNKS)))
        texts = [text_of(file.path, document.lines, chunk, symbols) for chunk in chunks]
        digests = [hashlib.blake2b(text.encode(), digest_size=DIGEST_BYTES).digest() for text in texts]
        known: dict[bytes, bytes] = {}
        with self._opened() as store:
            known |= store.latest_of(file.path) if store and any(texts) else {}
        new = {digest: text for digest, text in zip(digests, texts, strict=True) if text and digest not in known}
        if new:
            vectors = self._embed(self._for_chunks, list(new.values()), _CHUNK_TOKENS, self._raise_if_closed)
            known |= dict(zip(new, vectors, strict=True))
        nothing = bytes(len(next(iter(known.values()), b"")))
        vectors = [known.get(digest, nothing) for digest in digests]
        mean = as_bytes(_unit(b"".join(vectors), len(vectors)).sum(axis=0)) if any(texts) else b""
        with self._opened() as store:
            if store:
                store.add(_key_of(file), file.path, mean, digests if mean else (), vectors)
                self._means[_key_of(file)] = mean

    def _embed(
        self, pool: WorkerPool, texts: Sequence[str], max_tokens: int, waiting: Callable[[], None]
    ) -> list[bytes]:
        """A worker that somebody else ended says nothing about the model, so another gets a try."""
        problem = ""
        for _ in range(2):
            try:
                with pool.borrowed(waiting) as worker:
                    return worker.call(embed, (self._folder, texts, max_tokens), waiting)
            except WorkerFailed as failure:
                self._raise_if_closed()
                problem = str(failure)
        raise ModelProblem(f"the model's process failed, because {problem}")

    def _raise_if_closed(self) -> None:
        if self._for_chunks.is_closed:
            raise Cancelled


def _has_text(file: IndexedFile) -> bool:
    return bool(file.row.tag and file.row.lines) and file.role != "data"


def _key_of(file: IndexedFile) -> str:
    """All that the model is shown depends on these."""
    return f"{file.row.tag} {stem_of(file.path)!a}"


def _unit(data: bytes, count: int) -> Vectors:
    vectors = np.frombuffer(data, np.int8).reshape(count, -1 if count else 0).astype(np.float32)
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1)[:, None]
