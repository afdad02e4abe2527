import json
import os
import re
import signal

import pytest
from playwright.sync_api import expect

from real.vscode.workbench import wait_for_unsaved
from support.client import PILLION, wait_until
from support.project import Project


def test_unsaved_text_is_shared_again_after_the_daemon_is_killed(window, folder, agent):
    folder.write({"crash.txt": "a\n"})
    window.open(folder.root / "crash.txt")
    window.type("x")
    wait_for_unsaved(agent, "crash.txt", "1:xa")
    killed = agent.call("status")["pid"]

    os.kill(killed, signal.SIGKILL)
    window.type("y")
    agent.process.wait()
    agent = folder.client()
    wait_for_unsaved(agent, "crash.txt", "1:xya")
    agent.edit("crash.txt", "INS.TAIL:", "+b")
    window.expect_lines("xya", "b", "")

    window.run("Pillion: Check Health")
    expect(window.editor).to_contain_text(f"pid {agent.call('status')['pid']}")
    assert agent.call("status")["pid"] != killed
    expect(window.notifications).to_have_count(0)


def test_help_opens_the_packaged_page(window):
    window.run("Pillion: Help")
    expect(window.tab).to_contain_text("README.md")
    expect(window.page.frame_locator("iframe.webview").frame_locator("iframe").locator("h1")).to_have_text("Pillion")


def test_unsaved_text_that_hot_exit_restores_is_shared(window, folder, agent):
    folder.write({"behind.txt": "a\n", "front.txt": "b\n"})
    for name in ("behind.txt", "front.txt"):
        window.open(folder.root / name)
        window.type("x")
        wait_for_unsaved(agent, name, "1:x")
        window.wait_for_backup(folder.root / name)

    window.page.goto("about:blank")
    wait_until(lambda: not agent.call("read", path="behind.txt")["unsaved"])
    window.page.go_back()
    wait_for_unsaved(agent, "behind.txt", "1:xa")
    agent.edit("behind.txt", "INS.TAIL:", "+c")
    window.open(folder.root / "behind.txt")
    window.expect_lines("xa", "c", "")
    assert folder.text("behind.txt") == "a\n"


def test_an_unsaved_notebook_is_not_written_over(window, folder, agent):
    cell = {"cell_type": "code", "source": ["one"], "metadata": {}, "outputs": [], "execution_count": None}
    folder.write({"book.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 2})})
    window.choose_file(folder.root / "book.ipynb")
    window.page.locator(".notebookOverlay .view-line", has_text="one").click()
    window.type("x")
    wait_until(lambda: "unsaved changes in VS Code" in agent.call("read", path="book.ipynb")["text"])
    assert agent.refusal("write", path="book.ipynb", content="{}").reason == "conflict"
    window.close_editors()
    wait_until(lambda: "unsaved" not in agent.call("read", path="book.ipynb")["text"])


@pytest.fixture
def repositories(repository, tmp_path):
    """Four more, under the Pillion home that code-server was started with."""
    projects = [Project(tmp_path / name) for name in ("first", "second", "second/work/vendor", "outside")]
    for project in projects:
        project.env, project.home = repository.env, repository.home
    yield projects
    for project in projects:
        project.stop()


@pytest.mark.timeout(600)
def test_a_multi_root_workspace_from_restricted_mode_to_working(open_window, repositories, tmp_path):
    first, second, nested, outside = repositories
    first.write({"api/a.txt": "a\n", "web/w.txt": "w\n", "above.txt": "up\n"})
    second.write({"s.txt": "s\n"})
    nested.write({"n.txt": "n\n"})
    outside.write({"o.txt": "o\n"})
    runs, program = tmp_path / "runs", tmp_path / "its-own-pillion"

    def install(script):
        staged = tmp_path / "staged"
        staged.write_text(f'#!/bin/sh\necho "$PWD" >> "{runs}"\n{script}\n')
        staged.chmod(0o755)
        staged.replace(program)

    workspace = tmp_path / "all.code-workspace"
    folders = [{"path": str(path)} for path in (first.root / "api", first.root / "web", second.root)]
    workspace.write_text(json.dumps({"folders": folders, "settings": {"pillion.path": str(program)}}))
    install("exit 1")
    window = open_window(workspace=workspace)
    try:
        # Untrusted: neither the workspace's program nor ours is run.
        expect(window.status).to_contain_text("restricted")
        window.page.get_by_role("treeitem", name="a.txt").dblclick()
        window.wait_for_editor("a.txt")
        window.run("Pillion: Copy Hashline Reference")
        expect(window.notifications).to_contain_text("Trust this workspace")
        assert not runs.exists()
        assert first.client().call("status")["clients"] == 1
        window.run("Notifications: Clear All Notifications")

        # A missing program is said once, not once for each folder.
        program.unlink()
        window.trust()
        expect(window.status).to_contain_text("not installed")
        expect(window.notifications).to_have_text([re.compile(f'Pillion is not installed: "{program}" does not exist')])

        # One that keeps dying is started a bounded number of times.
        install("echo 'No module named pillion' >&2; exit 3")
        window.page.get_by_role("button", name="Try Again").click()
        expect(window.notifications.filter(has_text="stopped 6 times")).to_have_count(3)
        expect(window.notifications.first).to_contain_text("No module named pillion")
        expect(window.status).to_contain_text("stopped")
        assert runs.read_text().splitlines().count(str(second.root)) == 6
        window.run("Notifications: Clear All Notifications")

        # It is tried again by itself, though seldom.
        install(f'exec "{PILLION}" "$@"')
        wait_until(lambda: runs.read_text().splitlines().count(str(second.root)) == 7)
        window.run("Pillion: Restart")
        window.wait_until_connected()
        # Two folders of one repository, a file above both, another repository, and one inside that.
        for project, path in [(first, "web/w.txt"), (first, "above.txt"), (second, "s.txt"), (nested, "n.txt")]:
            agent, on_disk = project.client(session="agent"), project.text(path)
            window.open(project.root / path)
            window.type("x")
            wait_for_unsaved(agent, path, "1:x")
            agent.edit(path, "INS.TAIL:", "+added")
            window.expect_lines(f"x{on_disk.strip()}", "added", "")
            assert project.text(path) == on_disk

        window.show_commits()
        expect(window.rows("Commits")).to_have_count(4)

        # Search covers the folders that were opened, and not the rest of their repositories.
        window.run("Pillion: Grep")
        expect(window.picker).to_contain_text("Grep (literal)")
        window.type("added")
        expect(window.choices).to_contain_text(["web/w.txt:2", "work/s.txt:2", "Skipped: 1 nested"])
        expect(window.choices).to_have_count(3)
        window.press("Escape")

        # A repository elsewhere is served from the first change on.
        window.open(outside.root / "o.txt")
        assert str(outside.root) not in runs.read_text()
        window.type("x")
        wait_for_unsaved(outside.client(session="agent"), "o.txt", "1:xo")
    finally:
        window.page.screenshot(path=tmp_path / "window.png")
        window.close()
