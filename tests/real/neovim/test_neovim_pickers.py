"""Find and grep, in a repository of their own so that the lists are known."""

import os

import pytest

from support.client import wait_until
from support.project import Project

FILES = {
    "src/cart.py": "class Cart:\n    é = '😀'; total = 0\n",
    "src/checkout.py": "import cart\n\nprint(cart.total)\n",
    "docs/über $HOME #1 [x].md": "The total, a|b.\n",
    os.fsdecode(b"docs/caf\xe9.md"): "espresso\n",
    "many.txt": "".join(f"row {number}\n" for number in range(1, 1501)),
    "wide.txt": "é" * 3000 + "needle" + "z" * 3000 + "\n",
}
LIT = """vim.iter(vim.api.nvim_buf_get_extmarks(..., -1, 0, -1, {details = true})):map(function(mark)
  return mark[4].hl_group == 'PillionMatch'
    and vim.api.nvim_buf_get_text(buffer, mark[2], mark[3], mark[2], mark[4].end_col, {})[1] or nil
end):totable()"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pickers"))
    project.write(FILES | {".git/info/exclude": "*.log\n", "secret.log": "hush\n"})
    yield project
    project.close()


@pytest.fixture
def agent(folder):
    return folder.client()


def lit(neovim):
    return neovim.lua(f"local buffer = ...; return {LIT}", neovim.picker()[1]["buffer"])


def place(neovim):
    return neovim.value("vim.fn.expand('%')"), neovim.cursor, neovim.mode


def wait_listed(neovim, rows):
    wait_until(lambda: sorted(neovim.listed()) == rows)


def test_find_follows_typing_and_opens_at_a_line(neovim):
    neovim.keys(":Pillion find<CR>")
    wait_until(lambda: len(neovim.listed()) == len(FILES))
    neovim.keys("checkout")
    wait_listed(neovim, ["src/checkout.py"])
    assert "".join(lit(neovim)) == "checkout"
    assert neovim.picker()[2]["lines"] == FILES["src/checkout.py"].splitlines()

    neovim.keys(":3<CR>")
    assert place(neovim) == ("src/checkout.py", (3, 0), "n")
    assert neovim.value("#vim.api.nvim_list_wins()") == 1
    neovim.wait_shared()


def test_a_quick_typist_gets_what_was_typed_and_loses_no_key(neovim):
    neovim.keys(":Pillion grep<CR>total = 0<CR>cwsum<Esc>")
    assert neovim.lines() == ["class Cart:", "    é = '😀'; sum = 0"]


def test_odd_names_open(neovim):
    neovim.keys(":Pillion find über<CR>")
    wait_until(lambda: "".join(lit(neovim)) == "über")
    neovim.keys("<C-v>")
    assert (neovim.lines(), neovim.value("#vim.api.nvim_list_wins()")) == (["The total, a|b."], 2)
    neovim.keys(":Pillion grep espresso<CR><CR>:Pillion copy<CR>")
    assert neovim.lines() == ["espresso"]
    assert neovim.value("vim.fn.getreg('\"')").startswith("[docs/caf\\xE9.md#")


def test_grep_sees_unsaved_text_and_follows_an_agents_edit(agent, neovim):
    neovim.open("src/checkout.py")
    neovim.keys("ototal()<Esc>:Pillion grep total -- *.py<CR>")
    cart = "src/cart.py:2  é = '😀'; total = 0"
    wait_listed(neovim, [cart, "src/checkout.py:2  total()", "src/checkout.py:4  print(cart.total)"])
    assert lit(neovim) == ["total"] * 3

    agent.edit("src/checkout.py", "CUT 4")
    wait_listed(neovim, [cart, "src/checkout.py:2  total()"])
    neovim.keys(" !cart.py")
    wait_listed(neovim, ["src/checkout.py:2  total()"])
    preview = neovim.picker()[2]
    assert (preview["title"], preview["cursor"], preview["lines"][1]) == ("src/checkout.py [+]", 2, "total()")

    neovim.keys("<Esc>")
    assert place(neovim) == ("src/checkout.py", (2, 6), "n")


def test_modes_and_what_the_server_says_of_a_bad_or_fruitless_pattern(agent, neovim):
    neovim.keys(":Pillion grep<CR>espresso|class")
    wait_until(lambda: "\n".join(neovim.listed()) == agent.call("grep", pattern="espresso|class")["text"])
    neovim.keys("<CR><S-Tab>")
    wait_until(lambda: sorted(lit(neovim)) == ["class", "espresso"])
    assert neovim.picker()[0]["title"] == "Grep · regex"
    neovim.keys("(")
    refusal = agent.refusal("grep", pattern="espresso|class(", mode="regex")
    wait_until(lambda: "\n".join(neovim.listed()) == refusal.message)


@pytest.mark.parametrize("command", ["find secret *.log", "grep hush -- *.log"])
def test_an_empty_list_names_the_key_for_ignored_files(neovim, command):
    neovim.keys(f":Pillion {command}<CR>")
    assert "Ignored files count only with ^G" in neovim.listed()[0]
    neovim.keys("<C-g>")
    assert neovim.listed()[0].startswith("secret.log")
    assert neovim.picker()[0]["title"].endswith("ignored files too")
    neovim.keys("<C-q><CR>")
    assert neovim.lines() == ["hush"]


def test_the_list_pages_and_quickfix_gets_every_page(neovim):
    neovim.keys(":Pillion grep row<CR>")
    wait_until(lambda: neovim.picker()[0]["footer"] == "1/100+")
    neovim.keys("<C-n>" * 101)
    assert neovim.picker()[0]["footer"] == "102/200+"
    neovim.keys("<C-q>")
    assert neovim.value("vim.tbl_map(function(e) return e.lnum end, vim.fn.getqflist())") == list(range(1, 1501))
    neovim.keys("G<CR>")
    assert place(neovim) == ("many.txt", (1500, 0), "n")


def test_a_match_far_into_a_long_line_is_shown_and_reached(neovim):
    neovim.keys(":Pillion grep needle<CR>")
    wait_until(lambda: lit(neovim) == ["needle"])
    assert neovim.listed()[0].index("needle") < 60
    neovim.keys("<CR>")
    assert place(neovim) == ("wide.txt", (1, 6000), "n")
    neovim.keys("0:Pillion grep needle<CR><C-q><CR>")
    assert place(neovim) == ("wide.txt", (1, 6000), "n")


def test_a_search_that_ran_out_of_time_says_so_and_goes_on(project, start_neovim):
    # A file that needs decoding is a step of its own, after which the time is looked at.
    project.write({"first.txt": "a1b2\r\n", "last.txt": "a1b2c3\n"})
    project.configure("[search]\ntime_limit_seconds = 0.000001")
    neovim = start_neovim(project)
    neovim.keys(r":Pillion grep<CR><S-Tab>^(\pL\d){3}")
    wait_until(lambda: neovim.picker()[0]["footer"] == "out of time · 0+")
    assert neovim.listed() == ["No matches so far. ^N searches on."]
    neovim.keys("<C-n>")
    assert (neovim.picker()[0]["footer"], neovim.listed()) == ("1/1", ["last.txt:1  a1b2c3"])


def test_a_file_that_was_not_searched_is_counted(folder, neovim):
    with open(folder.root / "huge.txt", "wb") as huge:
        huge.write(b"text\n" * 4096)
        huge.truncate(65 * 2**20)
    try:
        neovim.keys(":Pillion grep espresso<CR>")
        assert neovim.picker()[0]["footer"] == "skipped 1 too large · 1/1"
        neovim.keys("<C-q>")
        assert neovim.value("vim.w.quickfix_title") == "Pillion grep espresso (skipped 1 too large)"
    finally:
        os.unlink(huge.name)


def test_the_picker_survives_a_tiny_screen_and_closes_when_left(neovim):
    neovim.keys(":Pillion find cart.py<CR>")
    neovim.nvim.ui_try_resize(20, 8)
    neovim.until("vim.o.lines == 8")
    assert neovim.listed()[0] == "src/cart.py"
    neovim.keys("<C-\\><C-n><C-w>p")
    neovim.until("#vim.api.nvim_list_wins() == 1")
