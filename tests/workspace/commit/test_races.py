"""No acknowledged work is lost, whoever else is writing."""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.client import Failure


def add_lines(client, name, count, rng):
    """Insert `count` unique lines at random places, trying again after each refusal."""
    added = []
    while len(added) < count:
        read = client.call("read", path="f.txt", limit=20)
        line, anchor = f"{name}-{len(added)}", rng.randint(1, min(20, read["lineCount"]))
        try:
            client.call("edit", input=f"[f.txt#{read['tag']}]\nINS.POST {anchor}:\n+{line}", rebase=rng.random() < 0.9)
            added.append(line)
        except Failure as refusal:
            assert refusal.reason == "stale", refusal
    return added


@pytest.mark.parametrize("standalone", [0, 1])
def test_eight_clients_racing_for_1000_edits_lose_none(project, standalone):
    project.write({"f.txt": "start\n"})
    clients = [project.client("--standalone") if index < standalone else project.client() for index in range(8)]
    with ThreadPoolExecutor(8) as pool:
        added = pool.map(lambda index: add_lines(clients[index], index, 125, random.Random(index)), range(8))
        acknowledged = [line for lines in added for line in lines]
    assert sorted(project.text("f.txt").split()) == sorted(["start", *acknowledged])
    assert (len(acknowledged), list(project.tree())) == (1000, ["f.txt"])


APPENDER = """
import sys, time
for number in range(600):
    with open(sys.argv[1], "a") as file:
        file.write(f"outside-{number}\\n")
    time.sleep(0.002)
"""


def test_another_programs_appends_are_never_erased(folder, agent):
    folder.write({"f.txt": "start\n"})
    appender = subprocess.Popen([sys.executable, "-c", APPENDER, folder.root / "f.txt"])
    acknowledged = []
    while appender.poll() is None:
        acknowledged += add_lines(agent, len(acknowledged), 1, random.Random(len(acknowledged)))
    outside = [f"outside-{number}" for number in range(600)]
    assert sorted(folder.text("f.txt").split()) == sorted(["start", *acknowledged, *outside])


def text(lines):
    return "".join(f"{line}\n" for line in lines)


class Model:
    """The rules of the view for one file and one editor, in a few lines."""

    def __init__(self, lines):
        self.disk, self.buffer, self.matched = list(lines), list(lines), list(lines)

    @property
    def unsaved(self):
        return self.buffer not in (self.disk, self.matched)

    @property
    def view(self):
        return self.buffer if self.unsaved else self.disk

    @property
    def conflict(self):
        return self.unsaved and self.disk != self.matched


@pytest.mark.parametrize("seed", range(4))
def test_agents_an_editor_saves_and_outside_writes_agree_with_a_model(folder, seed):
    rng = random.Random(seed)
    model = Model([f"first-{number}" for number in range(5)])
    folder.write({"f.txt": text(model.disk)})
    editor = folder.editor(plugin=seed % 2 == 1, encoding=["utf-8", "utf-16", "utf-32"][seed % 3])
    editor.open("f.txt")
    agents = {folder.client(): None for _ in range(2)}
    outcomes = set()
    for step in range(250):
        word, agent = f"🐍{step}", rng.choice(list(agents))
        action = rng.choices(["read", "edit", "type", "save", "reload", "outside"], [4, 6, 2, 1, 2, 1])[0]
        if action == "read" or (action == "edit" and agents[agent] is None):
            read = agent.call("read", path="f.txt")
            rows = [row.partition(":")[2] for row in read["text"].split("\n") if row[0].isdigit()]
            assert (rows, read["unsaved"]) == (model.view, model.unsaved)
            agents[agent] = read["tag"], rows
        elif action == "edit":
            (tag, rows), rebase = agents[agent], rng.random() < 0.5
            target = rng.choice(rows)
            fits = rows == model.view or (rebase and target in model.view)
            expected = "conflict" if model.conflict else "applied" if fits else "stale"
            try:
                agent.call("edit", input=f"[f.txt#{tag}]\nSWAP {rows.index(target) + 1}:\n+{word}", rebase=rebase)
                outcome = "applied"
            except Failure as refusal:
                outcome = refusal.reason
            assert outcome == expected
            outcomes.add((outcome, model.unsaved))
            if outcome == "applied":
                model.view[model.view.index(target)] = word
        elif action == "type":
            index = rng.randrange(len(model.buffer))
            editor.splice("f.txt", [(len(text(model.buffer[:index])),) * 2 + (f"{word}\n",)])
            editor.sync()
            model.buffer.insert(index, word)
        elif action == "save":
            editor.save("f.txt")
            model.disk, model.matched = list(model.buffer), list(model.buffer)
        elif action == "reload":
            editor.reload("f.txt")
            model.buffer, model.matched = list(model.disk), list(model.disk)
        else:
            model.disk.insert(rng.randrange(len(model.disk)), word)
            folder.write({"next": text(model.disk)})
            os.replace(folder.root / "next", folder.root / "f.txt")
        assert (editor.texts["f.txt"], folder.text("f.txt")) == (text(model.buffer), text(model.disk))
    assert outcomes >= {("applied", True), ("applied", False), ("stale", False), ("conflict", True)}
