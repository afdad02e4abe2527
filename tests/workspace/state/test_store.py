"""The state file, which several connections and processes share."""

import subprocess
import sys

from pillion.workspace.state.store import Store

COUNT = "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute('SELECT count(*) FROM t').fetchone()[0])"


def test_a_second_connection_does_not_cost_the_first_its_locks(tmp_path):
    first = Store(str(tmp_path))
    first.ensure("CREATE TABLE t (n)")
    Store(str(tmp_path)).close()
    for count in (1, 2):
        with first.transaction() as database:
            database.execute("INSERT INTO t VALUES (1)")
        # A process that finds no other lock deletes the write-ahead log as it leaves.
        assert subprocess.check_output([sys.executable, "-c", COUNT, first.path]) == b"%d\n" % count


def test_a_home_inside_the_workspace_is_no_part_of_it(project):
    project.env["PILLION_HOME"] = str(project.root / "home")
    project.write({"a.txt": "one\n"})
    assert project.client().call("status", wait=True)["index"]["files"] == 1
    assert project.git("status", "--porcelain") == b"?? a.txt\n"
