"""The real model, fetched as a user would fetch it."""

import sqlite3
import tomllib

import pytest

from support.client import wait_until

FILES = {
    "a.py": 'def purge(store):\n    """Erase obsolete records so that the storage stays small."""\n    store.sweep()\n',
    "b.py": 'def greet(user):\n    """Send a welcome letter to each new customer."""\n    user.notify()\n',
    "c.py": 'def draw(canvas):\n    """Paint a coloured circle in the middle of the screen."""\n    canvas.fill()\n',
}


def settled(agent, query):
    wait_until(lambda: agent.call("explore", query=query)["withoutVectors"] == 0, 120)
    return agent.call("explore", query=query)["results"]


def stored(project):
    database = sqlite3.connect(*project.home.glob("cache/*/vectors-*.sqlite"))
    rows = database.execute("SELECT rowid, key FROM texts").fetchall()
    database.close()
    return rows


@pytest.fixture
def modelled(project):
    project.write(FILES)
    project.configure("# Mine.\n[daemon]\nidle_seconds = 100\n")
    done = project.run("setup", "semantic")
    assert done.returncode == 0, done.stderr
    return project


def test_a_question_with_no_word_in_common_is_answered(modelled):
    agent = modelled.client()
    assert settled(agent, "deleting old data")[0]["name"] == "purge"
    assert settled(agent, "emailing clients")[0]["name"] == "greet"
    assert modelled.run("setup", "semantic", "--remove").returncode == 0
    assert (modelled.home / "config.toml").read_text().strip() == "# Mine.\n[daemon]\nidle_seconds = 100"
    assert agent.call("explore", query="deleting old data")["results"] == []


def test_vectors_follow_changes_are_kept_by_content_and_survive_damage(modelled):
    agent = modelled.client()
    settled(agent, "emailing clients")
    modelled.write({"c.py": 'def bake(oven):\n    """Heat the dough until the loaf is ready."""\n    oven.start()\n'})
    assert settled(agent, "cooking bread")[0]["name"] == "bake"
    before = stored(modelled)
    modelled.stop()
    modelled.write({"c.py": FILES["c.py"]})
    assert modelled.client().call("explore", query="rendering shapes")["withoutVectors"] == 0
    assert stored(modelled) == before
    modelled.stop()
    next(modelled.home.glob("cache/*/vectors-*.sqlite")).write_bytes(b"noise" * 1000)
    assert settled(modelled.client(), "rendering shapes")[0]["name"] == "draw"


def test_a_folder_is_taken_as_it_is_and_the_runtime_reports_to_nobody(modelled, tmp_path):
    folder = tomllib.loads((modelled.home / "config.toml").read_text())["semantic"]["model"]
    modelled.configure("")
    (home := tmp_path / "person").mkdir()
    # With its reports on, the runtime makes itself an identifier in the person's folders.
    modelled.env = {name: value for name, value in modelled.env.items() if not name.startswith(("XDG_", "HF_", "ORT_"))}
    modelled.env |= {"HOME": str(home), "HF_HUB_OFFLINE": "1"}
    assert modelled.run("setup", "semantic", "--model", folder).returncode == 0
    assert settled(modelled.client(), "deleting old data")[0]["name"] == "purge"
    assert list(home.rglob("*")) == []
    assert modelled.run("setup", "semantic").returncode == 1
