"""The server's record of the trees that each worker holds. A worker keeps a tree until it is told to drop it."""

import threading
from collections.abc import Callable, Collection
from typing import NamedTuple
from weakref import WeakKeyDictionary, ref

from ...base.system.workers.worker import Worker
from ...hashline.document import Document
from .questions import TreeFacts, TreeKey

# Every edit leaves a tree behind. Those of small files would pile up, and are quick to make again.
_MAX_TREES = 64


class _Held(NamedTuple):
    """A tree that a worker holds, and the document that it was made from."""

    facts: TreeFacts
    document: ref[Document]


class TreeCache:
    """Which trees each worker holds, and which it should drop. Safe to call from any thread."""

    def __init__(self, living: Callable[[], list[Worker]], max_workers: int) -> None:
        self.max_bytes_each = 16 * 2**20
        self.max_bytes = max_workers * self.max_bytes_each
        self._living = living
        self._lock = threading.Lock()
        # The tree that was used last comes last.
        self._held: WeakKeyDictionary[Worker, dict[TreeKey, _Held]] = WeakKeyDictionary()

    @property
    def size(self) -> int:
        workers = self._living()
        with self._lock:
            return sum(held.facts.size for worker in workers for held in self._held.get(worker, {}).values())

    def is_held(self, key: TreeKey) -> bool:
        return any(self.holds(worker, key) for worker in self._living())

    def holds(self, worker: Worker, key: TreeKey) -> bool:
        with self._lock:
            return key in self._held.get(worker, ())

    def use(self, worker: Worker, key: TreeKey, document: Document, new: TreeFacts | None = None) -> TreeFacts | None:
        """Marks a tree, which may be `new`, as the latest. None if the worker lacks it."""
        with self._lock:
            trees = self._held.setdefault(worker, {})
            old = trees.pop(key, None)
            if facts := new or (old and old.facts):
                trees[key] = _Held(facts, ref(document))
            return facts

    def take_surplus(self, worker: Worker, needed: Collection[TreeKey]) -> list[TreeKey]:
        """Forgets, and returns, the trees that the worker should drop before it makes another."""
        surplus: list[TreeKey] = []
        with self._lock:
            trees = self._held.setdefault(worker, {})
            room = self.max_bytes_each
            for count, (key, held) in enumerate(reversed(trees.items()), 1):
                if held.facts.size > self.max_bytes_each:
                    # Too large to keep, but a patch of many hunks should not parse it for each.
                    is_kept = held.document() is not None
                else:
                    room -= held.facts.size
                    is_kept = room >= 0 and count < _MAX_TREES
                if not is_kept and key not in needed:
                    surplus.append(key)
            for key in surplus:
                del trees[key]
        return surplus
