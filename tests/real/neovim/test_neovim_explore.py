"""The picker for explore."""

import re

import pytest

from real.shop import SHOP, TRACEBACK, too_much_to_wait_for
from support.client import wait_until

EDGES = [
    "symbol retry_upload shop/uploads.py:4",
    "caller synchronize shop/sync.py:5 certain, by import",
    "caller ? guess shop/$(zap) %s.py:2 unsure, by name",
    "callee transmit shop/wire.py:1 certain, by import",
    "test test_again tests/test_uploads.py:5 certain, by import",
]


@pytest.fixture
def neovim(project, start_neovim):
    project.write(SHOP)
    return start_neovim(project)


def rows(neovim):
    return [" ".join(row.split()) for row in neovim.listed()]


def place(neovim):
    return neovim.value("vim.fn.expand('%')"), neovim.cursor[0], neovim.mode


def test_the_map_comes_first_and_a_question_is_previewed_and_opened(neovim):
    neovim.keys(":Pillion explore<CR>")
    assert rows(neovim)[0] == "retry_upload shop/uploads.py:4"
    neovim.keys("-- shop/wire.py")
    wait_until(lambda: rows(neovim) == ["transmit shop/wire.py:1"])
    neovim.keys("<C-u>xylophones quack")
    wait_until(lambda: rows(neovim)[0].startswith("None of its words"))

    neovim.keys("<C-u>where is a failed upload sent again")
    wait_until(lambda: rows(neovim)[0] == "retry_upload shop/uploads.py:4")
    preview = neovim.picker()[2]
    assert (preview["title"], preview["cursor"]) == ("shop/uploads.py", 4)
    neovim.keys("<CR>")
    assert place(neovim) == ("shop/uploads.py", 4, "n")


def test_the_word_under_the_cursor_gives_its_edges_with_unsaved_text(neovim):
    neovim.open("shop/sync.py")
    neovim.keys("G^:Pillion explore <lt>cword><CR>")
    assert rows(neovim) == EDGES
    neovim.keys("<C-n><C-n><CR>")
    assert place(neovim) == ("shop/$(zap) %s.py", 2, "n")

    neovim.wait_shared()
    neovim.keys("ggO<Esc>:Pillion explore retry_upload<CR><C-q>")
    listed = neovim.value("vim.tbl_map(function(e) return {e.lnum, e.text} end, vim.fn.getqflist())")
    assert (len(listed), listed[2]) == (len(EDGES), [3, "caller  guess  unsure, by name"])


def test_a_selection_is_asked_about_as_it_stands(neovim):
    neovim.lua("vim.api.nvim_buf_set_lines(0, 0, -1, true, ...)", TRACEBACK.splitlines())
    neovim.keys("ggVG:Pillion explore<CR>")
    assert (neovim.picker()[0]["title"], rows(neovim)[0]) == ("Explore · 5 lines", "transmit shop/wire.py:1")
    neovim.keys("<Esc>")
    neovim.keys("2G$viw:Pillion explore<CR>")
    assert rows(neovim)[0] == "symbol synchronize shop/sync.py:4"
    neovim.keys("<Esc>")

    # In a selection, ` -- ` starts no constraints, and a byte that is no UTF-8 does no harm.
    neovim.lua(r"vim.api.nvim_set_current_line('failed upload \255 -- sent again')")
    neovim.keys(":.Pillion explore<CR><CR>")
    assert place(neovim) == ("shop/uploads.py", 4, "n")


def test_the_list_follows_a_growing_index_and_keeps_its_selection(project, start_neovim):
    project.write(SHOP | too_much_to_wait_for())
    neovim = start_neovim(project)

    def to_go():
        return int(re.match(r"still indexing, (\d+) to go", neovim.picker()[0]["footer"])[1])

    neovim.keys(":Pillion explore retry_upload<CR>")
    wait_until(lambda: rows(neovim)[:3] == EDGES[:3])
    neovim.keys("<C-n>")
    first = to_go()
    wait_until(lambda: to_go() < first)
    neovim.keys("<CR>")
    assert place(neovim) == ("shop/sync.py", 5, "n")
