import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from pillion.base.errors import Refusal
from pillion.workspace.state.migrations import FORMAT, STEPS, format_of
from pillion.workspace.state.store import Store

FORMAT_1 = (Path(__file__).parents[2] / "data" / "format-1" / "state.sql").read_text()


def stored(folder, script=""):
    with closing(sqlite3.connect(folder / "state.sqlite3")) as database:
        database.executescript(script)
        return format_of(database), list(database.iterdump())


def test_those_who_open_an_old_file_at_once_take_each_step_once(tmp_path):
    stored(tmp_path, f"{FORMAT_1}PRAGMA user_version = 1;")
    together = threading.Barrier(8)

    def open_store(_):
        together.wait()
        with closing(Store(str(tmp_path))) as store:
            return store.query("SELECT count(*), count(new_mode) FROM changes")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(open_store, range(8))) == [[(2, 0)]] * 8
    assert stored(tmp_path)[0] == FORMAT


def test_a_step_that_fails_leaves_the_old_format_whole(tmp_path, monkeypatch):
    before = stored(tmp_path, f"{FORMAT_1}PRAGMA user_version = 1;")
    monkeypatch.setitem(STEPS, 2, [*STEPS[2], lambda database: database.execute("DROP TABLE missing")])
    with pytest.raises(Refusal) as refusal:
        Store(str(tmp_path))
    assert (refusal.value.reason, stored(tmp_path)) == ("io", before)


def test_an_old_file_that_lacks_a_steps_table_opens(tmp_path):
    stored(tmp_path, "CREATE TABLE facts (text TEXT); PRAGMA user_version = 1;")
    Store(str(tmp_path)).close()
    assert stored(tmp_path)[0] == FORMAT
