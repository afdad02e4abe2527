import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from pillion.base.system.files import write_at
from pillion.workspace.commit.steps import replace_step
from pillion.workspace.commit.steps.file_steps import Content
from support.client import wait_until


def test_a_file_with_a_link_outside_the_workspace_becomes_a_copy(folder, agent, tmp_path):
    names = ["node_modules/p/index.js", "node_modules/q/index.js"]
    folder.write({names[0]: "old\n", "node_modules/q/other.js": ""})
    (folder.root / names[0]).chmod(0o755)
    for link in (store := tmp_path / "stored", folder.root / names[1]):
        os.link(folder.root / names[0], link)
    # Even a writer that holds the store's file open is no reason to write in place.
    with open(store, "ab"):
        agent.call("edit", input="\n".join(agent.patch(name, "SWAP 1:", f"+{name}") for name in names))
    assert [folder.text(name) for name in names] == [f"{name}\n" for name in names]
    assert (store.read_text(), store.stat().st_nlink) == ("old\n", 1)
    assert (folder.root / names[0]).stat().st_mode & 0o777 == 0o755
    agent.call("undo")
    assert [folder.text(name) for name in names] == ["old\n", "old\n"]


def test_links_inside_the_workspace_stay_linked_until_one_leaves(folder, agent, tmp_path):
    folder.write({"a": "one\n", ".gitignore": "build\n", "build/keep": ""})
    os.link(folder.root / "a", folder.root / "build/a")
    agent.edit("a", "SWAP 1:", "+two")
    assert folder.text("build/a") == "two\n"
    os.rename(folder.root / "build/a", tmp_path / "a")
    agent.edit("a", "SWAP 1:", "+three")
    assert (folder.text("a"), (tmp_path / "a").read_text()) == ("three\n", "two\n")


@pytest.mark.skipif(sys.platform != "linux", reason="needs leases")
def test_a_write_between_the_comparison_and_a_write_in_place_is_kept(tmp_path, monkeypatch):
    (file := tmp_path / "a").write_text("one\n")
    os.link(file, tmp_path / "b")
    appenders = []

    def write_after_another(descriptor, data, offset):
        appenders.append(subprocess.Popen(["sh", "-c", "echo theirs >> b"], cwd=tmp_path))
        waiting = re.compile(rf"BREAKER +WRITE {appenders[0].pid} ")
        wait_until(lambda: appenders[0].poll() == 0 or waiting.search(Path("/proc/locks").read_text()))
        return write_at(descriptor, data, offset)

    monkeypatch.setattr(replace_step, "write_at", write_after_another)
    contents = Content(b"one\n", None), Content(b"two\n", None)
    step = replace_step.Replace(str(file), str(tmp_path / "staged-0"), *contents, threading.Lock())
    step.stage()
    step.publish()
    assert (appenders[0].wait(), file.read_text()) == (0, "two\ntheirs\n")


def test_a_pnpm_store_within_the_workspace_does_not_change(folder, agent):
    folder.write({".pnpm-store/ab": "one\n"})
    os.link(folder.root / ".pnpm-store/ab", folder.root / "index.js")
    agent.edit("index.js", "SWAP 1:", "+two")
    assert folder.tree() == {".pnpm-store/ab": b"one\n", "index.js": b"two\n"}
