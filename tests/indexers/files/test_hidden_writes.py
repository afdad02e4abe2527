"""Writes that a watch on the file's folder does not report, or that leave the file's times as they were."""

import mmap
import os
import shutil
import subprocess
import tempfile
from contextlib import closing

import pytest

from pillion.base.kernel.stamps import is_unsettled, stamp_of
from pillion.base.system.watching.inotify import FileWatches
from pillion.hashline.document import tag_of
from pillion.indexers.files import watcher
from pillion.indexers.files.file_list import FileList
from pillion.workspace.settings.search import SearchSettings
from support.client import PILLION, wait_until
from support.gated import Gated


def holding(agent, pattern):
    return [file["path"] for file in agent.call("grep", pattern=pattern, output="files")["files"]]


def indexed(agent):
    wait_until(lambda: agent.call("status", wait=True)["index"]["pending"] == 0)


def append(path, text):
    with open(path, "a") as file:
        file.write(text)


def mapped(path):
    """With its page dirty already, so that no later write changes the file's times."""
    with open(path, "r+b") as file:
        memory = mmap.mmap(file.fileno(), 0)
    memory[0] = memory[0]
    wait_until(lambda: not is_unsettled(os.stat(path)))
    return memory


@pytest.mark.parametrize("place", ["ignored", "outside"])
def test_grep_finds_a_write_through_a_hard_link(folder, agent, tmp_path, place):
    folder.write({".gitignore": "build/\n", "a.txt": "alpha\n", "build/other": ""})
    link = (folder.root / "build" if place == "ignored" else tmp_path) / "a.txt"
    for word in ("bravo", "delta"):
        indexed(agent)
        os.link(folder.root / "a.txt", link)
        append(link, f"{word}\n")
        link.unlink()
        assert holding(agent, word) == ["a.txt"]
        # A file that takes the name has to be watched in its turn.
        folder.write({"new": "alpha\n"})
        os.replace(folder.root / "new", folder.root / "a.txt")


def test_a_write_just_before_a_file_gets_its_watch_shows_in_its_stamp(tmp_path, monkeypatch):
    root, settings = tmp_path / "work", SearchSettings()
    root.mkdir()
    (root / "a.txt").write_text("alpha\n")
    watch = FileWatches.watch

    def write_and_watch(watches, folder, paths):
        if not paths:
            return
        os.link(folder + paths[0], tmp_path / "link")
        append(tmp_path / "link", "bravo\n")
        os.unlink(tmp_path / "link")
        watch(watches, folder, paths)

    monkeypatch.setattr(FileWatches, "watch", write_and_watch)
    with closing(FileList(str(root), lambda: settings)) as files:
        files.start()
        files.catch_up()
        assert (root / "a.txt").read_text() == "alpha\nbravo\n"
        assert files.tree.stamp("a.txt") == stamp_of(os.lstat(root / "a.txt"))


@pytest.mark.parametrize("max_watches", [3, 5])
def test_a_write_through_a_hard_link_shows_at_once_past_the_limit_on_watches(project, tmp_path, max_watches):
    project.configure(f"[search]\nmax_watches = {max_watches}")
    paths = ["a.txt", "one/b.txt", "one/c.txt", "two/d.txt"]
    project.write(dict.fromkeys(paths, "alpha\n"))
    agent = project.client()
    indexed(agent)
    status = agent.call("status")
    assert (status["index"]["freshness"], status["usage"]["watches"]["used"]) == ("inotify", max_watches)
    assert "max_watches" in status["text"]
    project.write({"two/late.txt": "alpha\n"})
    for number, path in enumerate([*paths, "two/late.txt"]):
        indexed(agent)
        os.link(project.root / path, tmp_path / "link")
        append(tmp_path / "link", f"bravo{number}\n")
        os.unlink(tmp_path / "link")
        assert holding(agent, f"bravo{number}") == [path]


def test_the_watches_of_files_that_are_no_longer_listed_do_not_pile_up(tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "_SPARE_WATCHES", 5)
    root, settings = tmp_path / "work", SearchSettings()
    root.mkdir()
    (root / "kept").write_text("")
    with closing(FileList(str(root), lambda: settings)) as files:
        files.start()
        for number in range(30):
            (root / "passing").write_text("")
            files.catch_up()
            (root / "passing").rename(tmp_path / str(number))
        files.catch_up()
        assert files.watches <= 10
        before = files.tree.stamp("kept")
        os.link(root / "kept", tmp_path / "link")
        append(tmp_path / "link", "more")
        files.catch_up()
        assert files.tree.stamp("kept") != before


_MOUNTS = """
set -e
trap '"$0" stop >/dev/null' EXIT
holding() { "$0" grep --output files "$1" | grep -o '[a-z/]*\\.txt' | xargs; }
"$0" status --wait >/dev/null
mount --bind ../elsewhere over;        holding bravo; holding covered
echo delta >> ../elsewhere/b.txt;      holding delta
mkdir twin; mount --bind src twin;     holding alpha
echo gamma > src/new.txt;              holding gamma
umount twin; echo kappa > src/new.txt; holding kappa
umount over;                           holding covered
mount --bind ../elsewhere/b.txt src/a.txt
holding delta
echo omega >> ../elsewhere/b.txt;      holding omega
"""


def test_grep_follows_mounts(project):
    namespace = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*namespace, "true"]).returncode:
        pytest.skip("this system gives no mount namespace")
    project.write({"src/a.txt": "alpha\n", "over/c.txt": "covered\n", "../elsewhere/b.txt": "bravo\n"})
    # With a long path the socket would go to the folder of the real root, whose id the user has in there.
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        command, env = [*namespace, "sh", "-c", _MOUNTS, PILLION], project.env | {"PILLION_HOME": home}
        done = subprocess.run(command, cwd=project.root, env=env, text=True, stdout=subprocess.PIPE)
    assert done.stdout.splitlines() == [
        *("over/b.txt", "", "over/b.txt"),
        *("src/a.txt twin/a.txt", "src/new.txt twin/new.txt", "src/new.txt"),
        *("over/c.txt", "src/a.txt", "src/a.txt"),
    ]


def test_grep_finds_a_write_through_a_map_once_it_is_closed(folder, agent):
    folder.write({"a.txt": "alpha\n"})
    with mapped(folder.root / "a.txt") as memory:
        indexed(agent)
        memory[:5] = b"bravo"
    assert holding(agent, "bravo") == ["a.txt"]


def test_grep_finds_writes_through_a_map_that_stays_open(folder, agent):
    folder.write({"a.txt": "alpha\n"})
    with mapped(folder.root / "a.txt") as memory:
        indexed(agent)
        memory[:5] = b"bravo"
        wait_until(lambda: holding(agent, "bravo"))
        for word in ("delta", "omega"):
            indexed(agent)
            memory[:5] = word.encode()
            assert holding(agent, word) == ["a.txt"]


def test_a_hit_has_its_new_tag_after_a_write_that_kept_the_stamp(folder, agent):
    folder.write({"a.txt": "alpha one\n"})
    with mapped(folder.root / "a.txt") as memory:
        indexed(agent)
        assert agent.call("grep", pattern="one")["shown"][0]["tag"] == tag_of(b"alpha one\n")
        memory[:5] = b"bravo"
    indexed(agent)
    assert agent.call("grep", pattern="one")["shown"][0]["tag"] == tag_of(b"bravo one\n")


def test_replace_and_rescan_find_a_write_through_a_map_that_is_still_open(folder, agent):
    folder.write({"a.txt": "alpha\n"})
    with mapped(folder.root / "a.txt") as memory:
        indexed(agent)
        memory[:5] = b"bravo"
        assert (
            "+delta" in agent.call("replace", old="bravo", new="delta", constraints="*", all=True, dryRun=True)["diff"]
        )
        indexed(agent)
        memory[:5] = b"omega"
        assert agent.call("rescan")["changed"] == 1
        assert holding(agent, "omega") == ["a.txt"]


def test_rescan_does_not_count_the_writes_that_were_just_noticed(folder, agent):
    indexed(agent)
    folder.write({f"{number}.txt": "alpha\n" for number in range(5)})
    assert agent.call("rescan")["changed"] == 0


def passes(agent):
    return agent.call("structuralGate")["verdict"] == "passed"


@pytest.mark.parametrize("closes", [True, False])
def test_a_write_through_a_map_lapses_the_receipt(tmp_path, closes):
    with closing(Gated(tmp_path)) as project, mapped(project.root / "app.py") as memory:
        agent = project.client(session="s")
        agent.edit("notes.md", "SWAP 1:", "+two")
        assert passes(agent)
        memory[memory.find(b"2")] = ord("3")
        if closes:
            memory.close()
        assert not passes(agent)


@pytest.mark.skipif(not os.path.isdir("/dev/shm"), reason="needs a file system in memory")
def test_a_map_that_came_and_went_in_memory_lapses_the_receipt():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as base, closing(Gated(base)) as project:
        agent = project.client(session="s")
        agent.edit("notes.md", "SWAP 1:", "+two")
        assert passes(agent)
        with mapped(project.root / "app.py") as memory:
            memory[memory.find(b"2")] = ord("3")
        assert not passes(agent)
