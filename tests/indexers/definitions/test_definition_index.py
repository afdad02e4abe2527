"""The index as a cache: when it is built, what it keeps, and what it survives."""

import random
import sqlite3
from contextlib import closing
from unittest.mock import Mock

import psutil
import pytest

from pillion.indexers.definitions import definition_index
from pillion.indexers.definitions.database import Database
from pillion.indexers.definitions.definition_index import DefinitionIndex
from pillion.indexers.files.file_list import FileList
from pillion.indexers.languages.registry import built_in_grammars
from pillion.workspace.settings.files import Settings
from support.client import wait_until
from support.project import Project

WORDS = ["apple", "brook", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet", "jetty"]
FILES = {f"m{n}.py": f"def {word}_maker():\n    return '{word} {n}'\n" for n, word in enumerate(WORDS)}


def stored(project):
    return list(project.home.glob("cache/*/definitions.sqlite"))


def answers(agent, query="making a cedar"):
    result = agent.call("explore", query=query)
    assert result["complete"]
    return result["results"]


def workers_of(agent):
    children = psutil.Process(agent.call("status")["pid"]).children()
    return [each for each in children if each.is_running() and "definitions.extraction" in " ".join(each.cmdline())]


def has_loaded_stemmer(agent):
    return any("Stemmer" in each.path for each in psutil.Process(agent.call("status")["pid"]).memory_maps())


def test_nothing_is_built_until_it_is_wanted(project):
    project.write(FILES)
    agent = project.client()
    agent.call("grep", pattern="cedar")
    agent.call("outline", path="m2.py")
    assert ("definitions" in agent.call("status", wait=True)["index"], stored(project)) == (False, [])
    assert not has_loaded_stemmer(agent)
    assert (answers(agent)[0]["name"], has_loaded_stemmer(agent)) == ("cedar_maker", True)
    assert agent.call("status")["index"]["definitions"]["files"] == len(FILES)


def test_a_restart_reads_only_what_changed_meanwhile(project):
    project.write(FILES)
    project.client().call("status", wait=True)
    before = answers(project.client())
    project.stop()
    agent = project.client()
    assert (answers(agent), workers_of(agent)) == (before, [])
    project.stop()
    project.write({"m2.py": FILES["m2.py"].replace("cedar", "birch"), "new.py": "def cedar_feller(): ...\n"})
    (project.root / "m3.py").unlink()
    agent = project.client()
    assert [each["name"] for each in answers(agent, "cedar delta")] == ["cedar_feller"]


def test_an_index_that_has_seen_many_changes_is_as_small_as_a_new_one_and_answers_alike(project):
    chance, names = random.Random(5), [f"m{n}.{ending}" for n in range(4) for ending in ("py", "md", "json")]
    project.write(FILES)
    for _ in range(2):
        agent = project.client()
        for _ in range(12):
            for name in chance.sample(names, 5):
                word, other = chance.sample(WORDS, 2)
                project.write({name: f"def {word}_maker():\n    return {other}_maker()\n"})
            (project.root / chance.choice(names)).unlink(missing_ok=True)
            assert agent.call("explore")["complete"]
        before = [agent.call("explore", query=query)["text"] for query in ("", "cedar_maker")]
        project.stop()
    with closing(sqlite3.connect(*stored(project))) as database:
        assert database.execute("SELECT max(id) FROM files").fetchone()[0] <= len({*FILES, *names})
    stored(project)[0].unlink()
    agent = project.client()
    assert [agent.call("explore", query=query)["text"] for query in ("", "cedar_maker")] == before


def garbled_entries(path):
    with sqlite3.connect(path) as database:
        database.execute("UPDATE contents SET words = x'00ff', outline = 7")
    database.close()


DAMAGES = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "noise": lambda path: path.write_bytes(random.Random(1).randbytes(50_000)),
    "zeroed": lambda path: path.write_bytes(path.read_bytes()[:12288].ljust(path.stat().st_size, b"\0")),
    "schema": lambda path: path.write_bytes(
        path.read_bytes().replace(b"CREATE TABLE keys", b"CREATE \xff\xffBLE keys")
    ),
    "entries": garbled_entries,
}


def test_a_damaged_index_is_rebuilt(project):
    project.write(FILES)
    project.client().call("status", wait=True)
    before = answers(project.client())
    for name, damage in DAMAGES.items():
        project.stop()
        damage(*stored(project))
        assert answers(project.client()) == before, name


def test_an_index_that_cannot_be_written_is_refused_with_its_cause(project):
    project.write(FILES)
    agent = project.client()
    agent.call("status", wait=True)
    (next((project.home / "cache").iterdir()) / "definitions.sqlite").mkdir()
    assert agent.refusal("explore", query="a cedar").reason == "io"


def test_a_fault_while_indexing_is_told_and_ends_no_thread(project, monkeypatch):
    project.write(FILES)
    settings = Settings()
    files = FileList(str(project.root), lambda: settings.search)
    files.start()
    files.catch_up()
    index = DefinitionIndex(files, str(project.home), lambda: settings, built_in_grammars, "test")
    with closing(files), closing(index):
        with monkeypatch.context() as patch:
            patch.setattr(Database, "write", Mock(side_effect=MemoryError("no room")))
            patch.setattr(definition_index, "_RETRY_SECONDS", 0)
            index.want()
            wait_until(lambda: index.problem)
        wait_until(lambda: index.want() or len(index.files) == len(FILES))
        assert index.problem is None


def test_a_second_server_keeps_an_index_of_its_own(project):
    project.write(FILES)
    first, second = project.client(), project.client("--standalone")
    assert answers(first) == answers(second)
    project.write({"m2.py": "def cedar_feller(): ...\n"})
    assert answers(second) == answers(first)


def test_killed_workers_lose_no_file(project):
    project.write({f"m{n}.py": "".join(f"def f{n}_{k}(a): g(a)\n" for k in range(600)) for n in range(60)})
    agent, watcher = project.client(), project.client()
    asked = agent.start("pillion/explore", {})
    wait_until(lambda: workers_of(watcher))
    for worker in workers_of(watcher):
        worker.kill()
    asked.result(60)
    wait_until(lambda: not agent.call("explore")["pending"])
    result = agent.call("explore")
    assert (result["complete"], result["parts"][0]["files"]) == (True, 60)


def test_a_large_tree_is_answered_from_what_is_ready_and_the_likeliest_files_come_first(project):
    filler = "".join(f"def filler_{number}(a, b): return g(a) + h(b)\n" for number in range(6000))
    project.write({f"a{n:03}.py": filler for n in range(140)} | {"z/payments.py": "def refund(): ...\n"})
    agent = project.client()
    first = agent.call("explore", query="refunding payments")
    assert (first["pending"] > 0, first["complete"], f"{141 - first['pending']} of 141" in first["text"]) == (
        True,
        False,
        True,
    )
    wait_until(lambda: agent.call("explore", query="refunding payments")["results"])
    assert agent.call("status")["index"]["definitions"]["pending"] > 70


def test_other_settings_give_other_entries(project):
    project.write({"a.txt": "привет мир\n".encode("cp1251"), "b.unheard": "def cedar(): ...\n"})
    agent = project.client()
    assert agent.call("explore", query="привет мир")["results"] == []
    project.configure('[encoding]\n"*.txt" = "cp1251"\n[languages.python]\nsuffixes = [".unheard"]\n')
    assert [each["path"] for each in answers(agent, "привет мир")] == ["a.txt"]
    assert agent.call("explore", query="cedar")["mode"] == "symbol"


@pytest.mark.parametrize("seed", range(2))
def test_after_any_changes_it_answers_as_a_fresh_index_does(project, tmp_path, seed):
    chance, agent = random.Random(seed), project.client()
    for _ in range(60):
        path = f"{chance.choice(['', 'p/', 'q/'])}{chance.choice(WORDS)}.py"
        if chance.random() < 0.25:
            (project.root / path).unlink(missing_ok=True)
        else:
            bodies = (f"def {'_'.join(chance.sample(WORDS, 2))}():\n    {chance.choice(WORDS)}()\n" for _ in range(3))
            project.write({path: "".join(bodies)})
        if chance.random() < 0.5:
            agent.call("explore", query="apple brook")
    fresh = Project(tmp_path / "fresh")
    fresh.write(project.tree())
    other = fresh.client()
    for query in (" ".join(chance.sample(WORDS, 3)) for _ in range(5)):
        assert answers(agent, query) == answers(other, query) != []
    fresh.close()
