"""A real headless Neovim with the plugin on its runtimepath, driven by real keys."""

import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pynvim

from support.client import PILLION, TIMEOUT_SECONDS, wait_until

PLUGIN = Path(__file__).resolve().parents[2] / "editors" / "neovim"
_RECORD_NOTICES = "lua notices, show = {}, vim.notify; vim.notify = function(text) table.insert(notices, text) end"
_PANES = """(function()
  local panes = {}
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    local config = vim.api.nvim_win_get_config(window)
    if config.relative ~= "" then
      table.insert(panes, {
        row = config.row,
        buffer = vim.api.nvim_win_get_buf(window),
        title = vim.trim(config.title and config.title[1][1] or ""),
        footer = vim.trim(config.footer and config.footer[1][1] or ""),
        lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true),
        cursor = vim.api.nvim_win_get_cursor(window)[1],
      })
    end
  end
  table.sort(panes, function(a, b) return a.row < b.row end)
  return panes
end)()"""


def environment(project, xdg):
    folders = {f"XDG_{kind}_HOME": str(xdg / kind.lower()) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([str(Path(PILLION).parent), os.defpath])
    inherited = {name: value for name, value in project.env.items() if name not in ("DISPLAY", "TMUX", "NVIM")}
    return inherited | folders | {"PATH": path, "LANG": "C.UTF-8"}


class Neovim:
    def __init__(self, program, project, xdg, *arguments, init="", plugin=PLUGIN):
        self._batches = 0
        self._has_quit = False
        self._scratch = tempfile.TemporaryDirectory()
        address = os.path.join(self._scratch.name, "nvim")
        setup = [_RECORD_NOTICES, f"lua vim.opt.runtimepath:prepend([[{plugin}]])", f"lua {init or 'return'}"]
        command = [program, "--clean", "--headless", "-n", "--listen", address]
        self.process = subprocess.Popen(
            [*command, *(word for each in setup for word in ("--cmd", each)), *arguments],
            cwd=project.root,
            env=environment(project, xdg),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_until(lambda: _is_listening(address))
        self.nvim = pynvim.attach("socket", path=address)
        self.until("vim.v.vim_did_enter == 1")
        # Without a screen, Neovim skips the prompts that would stop a person.
        self.nvim.ui_attach(80, 24, ext_linegrid=True)

    def lua(self, code, *arguments):
        # While a prompt is up, Neovim would not answer at all.
        wait_until(lambda: not self.nvim.api.get_mode()["blocking"], patience=10)
        return self.nvim.exec_lua(code, *arguments)

    def value(self, expression):
        return self.lua(f"return {expression}")

    def until(self, expression):
        return wait_until(lambda: self.value(expression))

    def command(self, text):
        self.lua("vim.cmd(...)", text)

    def keys(self, keys):
        """Returns once Neovim has taken them."""
        self._batches += 1
        self.nvim.input(f"{keys}<Cmd>lua taken = {self._batches}<CR>")
        self.until(f"taken == {self._batches}")

    def open(self, path):
        self.lua("vim.cmd('edit ' .. vim.fn.fnameescape(...))", str(path))
        self.wait_shared()

    def wait_shared(self):
        self.until("require('pillion').status() == 'pillion'")
        # The server flushes an editor only once its first buffer has arrived, so make a round trip.
        ask = "local sharing = require('pillion.sharing'); return (sharing.ask(sharing.current_root(), 'status', {}))"
        assert self.lua(ask) is None

    def lines(self, buffer=0):
        return self.lua("return vim.api.nvim_buf_get_lines(..., 0, -1, true)", buffer)

    def wait_lines(self, lines, buffer=0):
        wait_until(lambda: self.lines(buffer) == lines)

    @property
    def modified(self):
        return self.value("vim.bo.modified")

    @property
    def cursor(self):
        return tuple(self.value("vim.api.nvim_win_get_cursor(0)"))

    @property
    def mode(self):
        return self.nvim.api.get_mode()["mode"]

    @property
    def notices(self):
        return list(self.value("notices"))

    def wait_notice(self, words):
        return wait_until(lambda: next((each for each in self.notices if words in each), None))

    def picker(self):
        """The picker's panes from the top, once it has its answer: each one's title, lines and cursor line."""
        return wait_until(lambda: (panes := self.value(_PANES)) and "…" not in panes[0]["footer"] and panes)

    def listed(self):
        return [line.strip() for line in self.picker()[1]["lines"]]

    def quit(self):
        """Returns the errors that the person would have seen."""
        if self._has_quit:
            return []
        self._has_quit = True
        try:
            messages = self.value("vim.api.nvim_exec2('messages', {output = true}).output")
            self.nvim.input("<C-\\><C-n>:qall!<CR>")
            self.process.wait(TIMEOUT_SECONDS)
            return [messages] if "rror" in messages or "stack traceback" in messages else []
        finally:
            self.process.kill()
            self.process.wait()
            self.nvim.close()
            self._scratch.cleanup()


def _is_listening(address):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(address) == 0
