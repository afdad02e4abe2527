"""Installing, settings, a server that dies, and the person's other language servers."""

import os
import re
import shutil
import signal

import pytest

from support.client import PILLION, wait_until
from support.neovim import PLUGIN

newest_only = pytest.mark.parametrize("program", ["newest"], indirect=True)

# A language server inside Neovim, which records what it is told.
OTHER_SERVER = """told, attached = {}, 0
vim.api.nvim_create_autocmd('LspAttach', {callback = function() attached = attached + 1 end})
vim.lsp.start({name = 'other', cmd = function()
  return {
    request = function(_, _, answer) answer(nil, {capabilities = {textDocumentSync = 1}}); return true, 1 end,
    notify = function(method, params) table.insert(told, {method, params}); return true end,
    is_closing = function() return false end,
    terminate = function() end,
  }
end})"""


def health(neovim):
    neovim.command("checkhealth pillion")
    neovim.until("vim.bo.filetype == 'checkhealth'")
    return "\n".join(neovim.lines())


def test_a_missing_program_is_named_once_and_can_be_set_later(folder, agent, start_neovim):
    folder.write({"a.txt": "a\n", "b.txt": "b\n"})
    neovim = start_neovim(folder, "a.txt", init="vim.env.PATH = '/nonexistent'")
    neovim.wait_notice("not installed")
    neovim.keys(":edit b.txt<CR>A!<Esc>:")
    neovim.keys("<Esc>")
    assert neovim.notices == ["Pillion: `pillion` is not installed. See :help pillion-install."]
    neovim.command("Pillion history")
    assert "not installed" in neovim.listed()[0]
    neovim.keys("<Esc>")
    assert re.search("ERROR `pillion` is not installed", health(neovim))

    neovim.lua("require('pillion').setup({command = ...}); vim.cmd('bwipeout | Pillion restart')", PILLION)
    neovim.wait_shared()
    assert "1:b!" in agent.call("read", path="b.txt")["text"]


def test_the_copy_from_pillion_setup_finds_a_program_that_is_not_on_path(folder, agent, start_neovim, tmp_path):
    folder.env = folder.env | {"XDG_DATA_HOME": str(tmp_path / "data"), "PATH": os.defpath}
    assert folder.run("setup", "neovim").returncode == 0
    copy = tmp_path / "data/nvim/site/pack/pillion/start/pillion"
    neovim = start_neovim(folder, "a.txt", init="vim.env.PATH = '/nonexistent'", plugin=copy)
    neovim.wait_shared()
    neovim.keys("ityped<Esc>:help pillion-install<CR>")
    assert "1:typed" in agent.call("read", path="a.txt")["text"]
    assert neovim.value("vim.bo.buftype") == "help"


@newest_only
def test_a_killed_daemon_is_replaced_and_gets_the_unsaved_text(project, start_neovim):
    project.write({"a.txt": "a\n", "clean.txt": "old\n"})
    neovim = start_neovim(project, "clean.txt")
    neovim.open("a.txt")
    neovim.keys("A1<Esc>")
    pid = project.client().call("status")["pid"]
    project.write({"clean.txt": "missed\n"})
    os.kill(pid, signal.SIGKILL)
    neovim.keys("A2<Esc>")

    neovim.wait_lines(["missed"], 1)
    neovim.wait_shared()
    project.client().edit("a.txt", "INS.TAIL:", "+b")
    assert (neovim.lines(), project.text("a.txt"), neovim.notices) == (["a12", "b"], "a\n", [])
    assert not neovim.quit()


def test_restarts_are_bounded(folder, start_neovim, tmp_path):
    starts = tmp_path / "starts"
    init = f"vim.g.pillion = {{command = {{'sh', '-c', 'echo >> {starts}; exit 3'}}}}"
    neovim = start_neovim(folder, "a.txt", init=init)
    neovim.wait_notice("keeps stopping")
    neovim.keys("itext<Esc>:edit b.txt<CR>:Pillion status<CR>")
    assert neovim.value("require('pillion').status()") == "pillion: stopped"
    neovim.wait_notice("exited with 3")
    assert len(starts.read_text()) == 5


def test_a_server_that_kept_stopping_is_tried_again(folder, agent, start_neovim, tmp_path):
    folder.write({"a.txt": "a\n"})
    script = f'test -e {tmp_path}/mended && exec {PILLION} "$@"'
    init = f"vim.g.pillion = {{command = {{'sh', '-c', '{script}', 'sh'}}}}"
    neovim = start_neovim(folder, init=init)
    neovim.lua("require('pillion.connection').RETRY_MS = 50")
    neovim.keys(":edit a.txt<CR>A1<Esc>")
    neovim.wait_notice("keeps stopping")
    (tmp_path / "mended").touch()
    wait_until(lambda: "1:a1" in agent.call("read", path="a.txt")["text"])
    assert len(neovim.notices) == 1


def test_an_agent_in_the_outer_repository_sees_unsaved_text_of_a_nested_one(folder, agent, neovim):
    nested = folder.subfolder("vendor")
    nested.git("init", "--quiet")
    folder.write({"a.txt": "a\n", "vendor/b.txt": "b\n"})
    neovim.lua("commits = 0")
    neovim.command("autocmd User PillionCommit lua commits = commits + 1")
    try:
        neovim.open("a.txt")
        neovim.open("vendor/b.txt")
        neovim.keys("A1<Esc>")
        wait_until(lambda: "1:b1" in agent.call("read", path="vendor/b.txt")["text"])
        agent.edit("vendor/b.txt", "INS.TAIL:", "+outer")
        nested.client().edit("b.txt", "INS.TAIL:", "+inner")
        assert (neovim.lines(), nested.text("b.txt")) == (["b1", "outer", "inner"], "b\n")
        neovim.until("commits >= 2")
        assert neovim.value("commits") == 2
    finally:
        assert not neovim.quit()
        nested.stop()


def test_neovims_own_lsp_client_is_served_in_a_folder_that_it_adds(folder, project, neovim):
    project.env = folder.env
    project.write({"b.txt": "b\n"})
    neovim.lua("require('pillion').setup({root = function() end})")
    neovim.keys(f":edit {project.root}/b.txt<CR>A1<Esc>")
    neovim.lua("client = vim.lsp.start({name = 'plain', cmd = {..., 'serve'}, root_dir = vim.fn.getcwd()})", PILLION)
    neovim.until("#vim.lsp.get_clients({bufnr = 0}) == 1")
    neovim.lua("vim.lsp.buf.add_workspace_folder(...)", str(project.root))
    agent = project.client()
    wait_until(lambda: "1:b1" in agent.call("read", path="b.txt")["text"])
    agent.edit("b.txt", "INS.HEAD:", "+a")
    assert (neovim.lines(), project.text("b.txt")) == (["a", "b1"], "b\n")


def test_other_language_servers_notice_only_the_changes(folder, agent, neovim):
    folder.write({"a.txt": "a\n"})
    neovim.open("a.txt")
    neovim.lua(OTHER_SERVER)
    neovim.keys("A!<Esc>")
    agent.edit("a.txt", "INS.TAIL:", "+b")
    wait_until(lambda: neovim.value("told[#told][2]").get("contentChanges") == [{"text": "a!\nb\n"}])
    assert neovim.value("{attached, #vim.lsp.get_clients()}") == [1, 1]

    neovim.lua("vim.cmd.write(); told = {}")
    agent.edit("a.txt", "MOVE b.txt")
    neovim.until("vim.fn.expand('%:t') == 'b.txt'")
    told = [(method, params["textDocument"]["uri"].rpartition("/")[2]) for method, params in neovim.value("told")]
    assert told == [("textDocument/didClose", "a.txt"), ("textDocument/didOpen", "b.txt")]


def test_only_files_are_shared_and_the_root_setting_can_decline(folder, shared_project, agent, start_neovim):
    folder.write({"private.txt": "a\n", "open.txt": "a\n"})
    init = "vim.g.pillion = {root = function(path, root) return not path:find('private') and root or nil end}"
    neovim = start_neovim(folder, init=init)
    for command in ("edit private.txt", "help", f"edit {shared_project.root}/.git/HEAD", "edit scheme://a", "enew"):
        neovim.keys(f":{command}<CR>:")
        neovim.keys("<Esc>")
        assert neovim.value("require('pillion').status()") == "", command
    assert neovim.value("next(require('pillion.sharing').connections)") is None
    neovim.open("open.txt")


def test_wrong_settings_and_commands_are_named(folder, start_neovim):
    neovim = start_neovim(folder, "a.txt", init="vim.g.pillion = {comand = 'x', highlight_ms = -1}")
    neovim.wait_shared()
    neovim.command("Pillion nonsense")
    neovim.command("Pillion undo last")
    for words in ("No setting `comand`", "`highlight_ms` must be", "no subcommand `nonsense`", "`last` is not the id"):
        assert sum(words in notice for notice in neovim.notices) == 1
    assert neovim.value("vim.fn.getcompletion('Pillion h', 'cmdline')") == ["history"]


def test_checkhealth_shows_the_server(folder, agent, neovim):
    neovim.open("a.txt")
    report = health(neovim)
    assert "sharing 1 buffer\n" in report and f"pid {agent.call('status')['pid']}" in report
    assert "ERROR" not in report and "WARNING" not in report


@newest_only
def test_help_has_every_tag_that_the_plugin_points_to(neovim, tmp_path):
    shutil.copytree(PLUGIN / "doc", tmp_path / "doc")
    neovim.command(f"helptags {tmp_path / 'doc'}")
    tags = (tmp_path / "doc" / "tags").read_text()
    assert tags == (PLUGIN / "doc" / "tags").read_text()
    sources = "".join(path.read_text() for path in PLUGIN.rglob("*.lua"))
    wanted = re.findall(r":help (pillion[\w-]*)", sources)
    wanted += [f":Pillion-{name}" for name in neovim.value("vim.fn.getcompletion('Pillion ', 'cmdline')")]
    assert set(wanted) <= {line.split("\t")[0] for line in tags.splitlines()}
