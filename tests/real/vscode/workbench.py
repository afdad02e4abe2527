"""code-server with the packaged extension, and a person at one of its windows."""

import json
import os
import re
import signal
import subprocess
from contextlib import suppress
from urllib.parse import quote, urlencode

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

import install_vscode
from pillion.server.setup import vsix
from support.client import TIMEOUT_SECONDS, wait_until

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SETTINGS = {
    "files.autoSave": "off",
    "files.watcherExclude": {"**/unwatched/**": True},
    "pillion.highlightSeconds": 600,
    # What is typed is what the file holds.
    "editor.autoClosingBrackets": "never",
    "editor.autoClosingQuotes": "never",
    "editor.autoIndent": "none",
    "editor.quickSuggestions": {"other": False},
    "editor.suggestOnTriggerCharacters": False,
    # Nothing else asks for attention, or for the network.
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.occurrencesHighlight": "off",
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "remote.autoForwardPorts": False,
    "security.workspace.trust.startupPrompt": "never",
    "workbench.colorTheme": "Dark Modern",
    "workbench.enableExperiments": False,
    "workbench.hover.delay": 600_000,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
_VISIBLE_LINES = """editor => [...editor.querySelectorAll(".view-lines:not(.line-delete) > .view-line")]
    .sort((a, b) => a.offsetTop - b.offsetTop)
    .map(line => line.textContent.replaceAll("\\u00a0", " "))"""
_HIGHLIGHTED_LINES = """editor => [...editor.querySelectorAll(".view-overlays > :has([class*=TextEditorDecoration])")]
    .map(row => Math.round(row.offsetTop / row.offsetHeight) + 1)
    .sort((a, b) => a - b)"""

expect.set_options(timeout=TIMEOUT_SECONDS * 1000)


def wait_for_unsaved(agent, path, text):
    """A key takes a moment to travel from the browser to the machine that the agent is on."""
    wait_until(lambda: (read := agent.call("read", path=path))["unsaved"] and text in read["text"])


class CodeServer:
    def __init__(self, base, env, path):
        data, self.extensions = base / "data", base / "extensions"
        self.user_data = data / "User"
        self.user_data.mkdir(parents=True)
        (self.user_data / "settings.json").write_text(json.dumps(SETTINGS))
        (base / "config.yaml").write_text("auth: none\n")
        folders = ["--config", base / "config.yaml", "--user-data-dir", data, "--extensions-dir", self.extensions]
        self.command = [*install_vscode.code_server(), *folders]
        self.env = {name: value for name, value in env.items() if not name.startswith(("VSCODE_", "CODE_SERVER_"))} | {
            "EXTENSIONS_GALLERY": "{}",
            "HOME": str(base),
            "XDG_DATA_HOME": str(base),
            # A login shell would set a PATH of its own.
            "VSCODE_CLI": "1",
            "PATH": str(path),
        }
        self._base = base
        self._process = None

    def run(self, *words):
        return subprocess.check_output([*self.command, *words], env=self.env, text=True, timeout=TIMEOUT_SECONDS)

    def install(self, files):
        package = self._base / "pillion.vsix"
        package.write_bytes(vsix.packed(files))
        self.run("--install-extension", package)

    def start(self):
        quiet = ["--disable-telemetry", "--disable-update-check", "--disable-getting-started-override"]
        log = self._base / "code-server.log"
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [*self.command, "--bind-addr", "127.0.0.1:0", *quiet],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            self.url = wait_until(lambda: re.search(r"listening on (http://\S+)", log.read_text()))[1]
        except AssertionError:
            raise AssertionError(log.read_text()) from None

    def close(self):
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class Window:
    """It sees the page and nothing else, so what it reports does not come from Pillion."""

    def __init__(self, browser, server, viewport=(1280, 800), scale=1, **opened):
        width, height = viewport
        self._context = browser.new_context(
            viewport={"width": width, "height": height},
            device_scale_factor=scale,
            locale="en-US",
            permissions=["clipboard-read", "clipboard-write"],
        )
        self._context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        self._backups = server.user_data / "Backups"
        self.page = page = self._context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        self.press, self.type = page.keyboard.press, page.keyboard.type
        self.status = page.locator('[id="pillion.pillion.status"]')
        self.editor = page.locator(".editor-group-container.active .editor-instance")
        self.tab = page.locator(".editor-group-container.active .tab.active")
        self.notifications = page.locator(".notification-list-item-message")
        self.picker = page.locator(".quick-input-widget")
        self.choices = self.picker.locator(".monaco-list-row")
        page.goto(f"{server.url}?{urlencode(opened)}")
        expect(self.status).to_be_visible()

    def trust(self):
        self.status.click()
        self.page.locator(".workspace-trust-editor").get_by_role("button", name="Trust", exact=True).click()
        expect(self.status).not_to_contain_text("restricted")
        self.run("View: Close All Editors")
        expect(self.page.locator(".workspace-trust-editor")).to_have_count(0)

    def wait_until_connected(self):
        expect(self.status.locator(".codicon-check, .codicon-edit")).to_be_visible()

    def run(self, title):
        self._choose(f">{title}", self.choices.filter(has=self.page.get_by_text(title, exact=True)))

    def run_and_pick(self, title, choice):
        """The command's own picker closes, as the palette does, when something else takes the focus."""

        def is_picked():
            self.run(title)
            with suppress(PlaywrightTimeout):
                choice.click(timeout=15_000)
                return True

        wait_until(is_picked)

    def open(self, path):
        self.choose_file(path)
        self.wait_for_editor(path.name)

    def choose_file(self, path):
        self._choose(str(path), self.choices.filter(has_text=path.name))

    def show_commits(self):
        self.status.click()
        expect(self.page.locator(".sidebar:focus-within")).to_contain_text("Commits")

    def _choose(self, query, choice):
        """The palette closes when a view or an editor that was slow to open takes the focus."""

        def is_offered():
            if not self.picker.is_visible():
                self.press("F1")
            with suppress(PlaywrightTimeout):
                self.picker.locator("input[type=text]").fill(query, timeout=5000)
                choice.first.wait_for(timeout=5000)
                return True

        wait_until(is_offered)
        choice.first.click()

    def wait_for_editor(self, name):
        """A tab gets its name before the editor gets its text, and a key that comes between is lost."""
        expect(self.tab).to_contain_text(name)
        expect(self.picker).to_be_hidden()
        expect(self.editor.locator(f'.monaco-editor.focused[data-uri$="/{quote(name)}"]:focus-within')).to_be_visible()

    def lines(self, within=None):
        return (within or self.editor).evaluate(_VISIBLE_LINES)

    def expect_lines(self, *lines, within=None):
        with suppress(AssertionError):
            wait_until(lambda: self.lines(within) == list(lines))
        assert (shown := self.lines(within)) == list(lines), shown

    def expect_unsaved(self, unsaved=True):
        dirty = re.compile(r"\bdirty\b")
        expect(self.tab).to_have_class(dirty) if unsaved else expect(self.tab).not_to_have_class(dirty)

    def expect_cursor(self, line, column):
        expect(self.page.locator('[id="status.editor.selection"]')).to_have_text(f"Ln {line}, Col {column}")

    def save(self):
        self.press("Control+s")
        self.expect_unsaved(False)

    def wait_for_backup(self, path):
        """Hot exit's copy of an unsaved file, which starts with its URI."""

        def exists():
            with suppress(FileNotFoundError):
                return any(bytes(path) in backup.read_bytes() for backup in self._backups.glob("*/*/*"))

        wait_until(exists)

    def highlighted(self):
        """The numbers of the lines with a mark across them."""
        return self.editor.evaluate(_HIGHLIGHTED_LINES)

    def rows(self, view):
        pane = self.page.locator(".pane", has=self.page.locator(".pane-header", has_text=view))
        return pane.locator(".monaco-list-row")

    def close_editors(self):
        self.press("Escape")
        tabs = self.page.locator(".tabs-container .tab")
        while count := tabs.count():
            self.run("View: Revert and Close Editor")
            expect(tabs).to_have_count(count - 1)

    def close(self):
        self._context.close()
