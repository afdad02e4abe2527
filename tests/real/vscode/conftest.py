import os
import secrets
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import install_vscode
from pillion.server.setup import vsix
from real.vscode.workbench import CHROMIUM_FLAGS, CodeServer, Window
from support.client import PILLION
from support.project import Project


@pytest.fixture(scope="package")
def repository(tmp_path_factory):
    repository = Project(tmp_path_factory.mktemp("vscode"))
    yield repository
    repository.close()


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=install_vscode.chromium(), args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def open_window(repository, browser, tmp_path_factory):
    """Each window has a browser profile of its own, and so starts untrusted."""
    path = f"{Path(PILLION).parent}{os.pathsep}{os.environ['PATH']}"
    with closing(CodeServer(tmp_path_factory.mktemp("code-server"), repository.env, path)) as server:
        server.install(vsix.extension_files())
        server.start()
        yield lambda **options: Window(browser, server, **options)


@pytest.fixture(scope="package")
def shared_window(repository, open_window):
    window = open_window(folder=repository.root)
    window.trust()
    yield window
    window.close()


@pytest.fixture
def window(shared_window, tmp_path):
    shared_window.wait_until_connected()
    yield shared_window
    shared_window.page.screenshot(path=tmp_path / "window.png")
    shared_window.close_editors()
    if shared_window.notifications.count():
        shared_window.run("Notifications: Clear All Notifications")


@pytest.fixture
def folder(repository):
    """A fresh folder in the repository that `window` shows."""
    folder = repository.subfolder(secrets.token_hex(3))
    yield folder
    folder.close_clients()


@pytest.fixture
def agent(folder):
    return folder.client(session="agent")
