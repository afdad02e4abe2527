"""What the index and a search do with memory, and without it."""

import gc
import threading
import weakref
from concurrent.futures import Future
from contextlib import closing
from types import SimpleNamespace

import pytest

from pillion.base.kernel.blocks import Signer
from pillion.indexers.content import threads
from pillion.indexers.languages.registry import built_in_grammars
from pillion.indexers.syntax.trees import SyntaxTrees
from pillion.search.grep.search_pass import SearchPass
from pillion.search.query.query import compile_query
from pillion.search.scope.constraints import Constraints
from pillion.search.search import Search
from pillion.workspace.call import Call
from pillion.workspace.state.sessions import private_session
from pillion.workspace.view.paths import Paths
from pillion.workspace.workspace import Workspace
from support.client import wait_until


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("PILLION_HOME", str(tmp_path / "home"))
    (tmp_path / "work").mkdir()
    return tmp_path.resolve() / "work"


@pytest.fixture
def call(root):
    with closing(SyntaxTrees(str(root))) as syntax, closing(Workspace(str(root), syntax)) as workspace:
        paths = Paths(str(root), str(root), lambda _: False)
        yield Call(workspace, "grep", private_session(), paths, {}, threading.Event(), print)


@pytest.fixture
def search(call):
    with closing(Search(call.workspace, built_in_grammars, "", print)) as search:
        search.wait_until_ready(call)
        yield search


def test_the_list_of_ignored_files_is_freed_without_a_collection(root, call, search):
    (root / ".ignore").write_text("*.txt\n")
    (root / "a.txt").write_text("alpha\n")
    query = compile_query(["alpha"], "", regex=False, case="smart", word=False)
    gc.disable()
    try:
        scope = search.scope(call, Constraints(), include_ignored=True)
        assert list(SearchPass(call, search.workers, scope, query).counts(1)) == [("a.txt", 1)]
        table = weakref.ref(scope.own_part.table)
        del scope
        assert table() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(("share", "most_ahead"), [(0, 9), (0.1, 9), (0.6, 2), (3, 1)])
def test_fewer_items_are_started_ahead_if_they_are_large(monkeypatch, share, most_ahead):
    monkeypatch.setattr(threads, "THREADS", 8)
    started = []
    executor = SimpleNamespace(submit=lambda _, item: started.append(item) or Future())
    seen = [(item, len(started) - item) for item, _ in threads.in_order(executor, str, range(30), lambda _: share)]
    assert seen == [(item, min(most_ahead, 30 - item)) for item in range(30)]


def test_the_index_outlives_a_lack_of_memory(root, call, search, monkeypatch):
    def fail(*_):
        raise MemoryError

    with monkeypatch.context() as patched:
        patched.setattr(Signer, "sign_files", fail)
        (root / "a.txt").write_text("alpha\n")
        assert search.matching_files(call, "alpha").paths == ["a.txt"]
        assert "memory" in wait_until(lambda: search.index.idle.is_set() and search.index.problem)
        assert search.matching_files(call, "alpha").paths == ["a.txt"]
    (root / "b.txt").write_text("bravo\n")
    wait_until(lambda: search.wait_until_ready(call) or not (search.index.pending or search.index.problem))
    assert search.matching_files(call, "alpha").paths == ["a.txt"]
