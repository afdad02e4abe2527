"""Files as people really have them."""

import hashlib
import random

import pytest

from support.client import wait_until
from support.project import Project

# The file; then its bytes after `A!` on line 1, an agent's swap of line 2, and :write.
SAVED = {
    "crlf.txt": (b"a\r\nb\r\nc\r\n", b"a!\r\nB\r\nc\r\n"),
    "mixed.txt": (b"a\nb\r\nc\n", b"a!\nB\r\nc\n"),
    "lone-cr.txt": (b"a\nb\rc\nd\n", b"a!\nB\rc\nd\n"),
    "bom.txt": (b"\xef\xbb\xbfa\nb\n", b"\xef\xbb\xbfa!\nB\n"),
    "utf16.txt": (b"\xff\xfe" + "é\nb\n".encode("utf-16-le"), b"\xff\xfe" + "é!\nB\n".encode("utf-16-le")),
    "latin1.txt": (b"caf\xe9\nb\n", b"caf\xe9!\nB\n"),
    "astral.txt": ("😀\f\u2028\nb\n".encode(), "😀\f\u2028!\nB\n".encode()),
    "unended.txt": (b"a\nb", b"a!\nB"),
    "no filetype #%é": (b"a\nb\n", b"a!\nB\n"),
}


def test_an_unsaved_edit_keeps_every_other_byte(folder, agent, neovim):
    folder.write({name: before for name, (before, _) in SAVED.items()})
    neovim.command("set nofixendofline")
    for name in SAVED:
        neovim.open(name)
        assert not agent.call("read", path=name)["unsaved"], name
        neovim.keys("A!<Esc>")
        assert agent.edit(name, "SWAP 2:", "+B")["files"][0]["unsaved"], name
        neovim.command("write")
    assert folder.tree() == {name: after for name, (_, after) in SAVED.items()}


def test_a_clean_buffer_reloads_and_saves_as_it_was(folder, agent, neovim):
    folder.write({name: before for name, (before, _) in SAVED.items()})
    neovim.command("set nofixendofline")
    for name in SAVED:
        neovim.open(name)
        assert not agent.edit(name, "SWAP 2:", "+B")["files"][0]["unsaved"], name
        neovim.until("vim.fn.getline(2):sub(1, 1) == 'B'")
        neovim.keys("ggA!<Esc>")
        agent.edit(name, "INS.HEAD:", "+head")
        neovim.keys("u:w<CR>")
    assert folder.tree() == {name: after for name, (_, after) in SAVED.items()}


def test_bytes_that_are_not_utf8_in_a_buffer_survive(folder, agent, neovim):
    folder.write({"a.txt": b"caf\xe9 \xc3\xa9\nb\n"})
    neovim.command("edit ++enc=utf-8 ++bad=keep a.txt")
    neovim.wait_shared()
    neovim.keys("GA!<Esc>")
    assert "1:caf\ufffd é\n2:b!" in agent.call("read", path="a.txt")["text"]
    agent.edit("a.txt", "SWAP 2:", "+B")
    neovim.command("write")
    assert folder.bytes("a.txt") == b"caf\xe9 \xc3\xa9\nB\n"


KEYS = [
    *("dd", "Gdd", "ggdG", "u", "<C-r>", "J", "yyp", "x", "o<Esc>", "Go<Esc>", "Onew<Esc>", "GAé😀<CR>z<Esc>"),
    *("i<C-v><CR><Esc>", "A<C-v><CR><Esc>", ":set ff=dos<CR>", ":set ff=unix<CR>", ":set eol!<CR>"),
    *(":set fixeol!<CR>", ":sort<CR>"),
]


def test_the_servers_copy_is_always_what_write_would_store(folder, agent, neovim, tmp_path):
    """The oracle is Neovim's own :write, and for the agent's edits a list."""
    chance = random.Random(7)
    folder.write({"a.txt": "one\ntwo\nthree"})
    neovim.open("a.txt")

    def stored():
        neovim.command(f"set modified | silent write! ++ff=unix {tmp_path / 'oracle'}")
        return (tmp_path / "oracle").read_bytes().replace(b"\r\n", b"\n").replace(b"\r", b"\n")

    for step in range(120):
        keys = chance.choices(KEYS, k=chance.randint(1, 3))
        for each in keys:
            neovim.keys(each)
        text = stored()
        read = agent.call("read", path="a.txt")
        assert read["tag"] == hashlib.sha256(text).hexdigest()[:16].upper(), (step, keys, text, read["text"])
        lines, rows = text.decode().splitlines(), []
        if step % 2:
            continue
        for line in sorted(chance.sample(range(1, len(lines) + 1), min(len(lines), 2)), reverse=True):
            body = [f"agent {step} {line}"] * chance.randint(0, 2)
            rows += [f"SWAP {line}:" if body else f"CUT {line}", *(f"+{each}" for each in body)]
            lines[line - 1 : line] = body
        if not rows:
            lines, rows = ["first"], ["INS.HEAD:", "+first"]
        agent.call("edit", input="\n".join([f"[a.txt#{read['tag']}]", *rows]))
        assert stored().decode().rstrip("\n") == "\n".join(lines).rstrip("\n"), (step, text, rows)


def test_new_and_empty_files(folder, agent, neovim):
    folder.write({"empty.txt": ""})
    neovim.open("empty.txt")
    agent.edit("empty.txt", "INS.HEAD:", "+first")
    neovim.wait_lines(["first"])

    neovim.open("not/yet/there.txt")
    neovim.keys("idraft<Esc>")
    agent.edit("not/yet/there.txt", "INS.TAIL:", "+more")
    assert neovim.lines() == ["draft", "more"]
    assert not (folder.root / "not").exists()

    neovim.open("awaited.txt")
    agent.call("write", path="awaited.txt", content="here\n")
    neovim.wait_lines(["here"])
    agent.edit("awaited.txt", "SWAP 1:", "+again")
    neovim.wait_lines(["again"])
    assert not neovim.modified


def test_a_buffer_is_followed_to_its_new_name(folder, agent, neovim):
    folder.write({"old.txt": "a\n"})
    neovim.open("old.txt")
    neovim.keys("A1<Esc>:saveas new.txt<CR>A2<Esc>")
    assert not agent.call("read", path="old.txt")["unsaved"]
    agent.edit("new.txt", "INS.TAIL:", "+b")
    assert neovim.lines() == ["a12", "b"]

    neovim.keys(":enew<CR>iunnamed<Esc>:file named.txt<CR>")
    assert "1:unnamed" in agent.call("read", path="named.txt")["text"]


def test_a_file_opened_through_a_symlink_from_outside(folder, agent, neovim, tmp_path):
    folder.write({"real.txt": "a\n"})
    (tmp_path / "link.txt").symlink_to(folder.root / "real.txt")
    neovim.open(tmp_path / "link.txt")
    agent.edit("real.txt", "SWAP 1:", "+b")
    neovim.wait_lines(["b"])
    neovim.keys("A!<Esc>")
    agent.edit("real.txt", "INS.TAIL:", "+c")
    assert (neovim.lines(), folder.text("real.txt")) == (["b!", "c"], "b\n")


def test_a_removed_file_keeps_its_buffer(folder, agent, neovim):
    folder.write({"a.txt": "a\n"})
    neovim.open("a.txt")
    agent.edit("a.txt", "REMOVE")
    neovim.wait_notice("a.txt was removed")
    assert neovim.lines() == ["a"]
    assert agent.refusal("read", path="a.txt").reason == "not_found"

    agent.call("write", path="a.txt", content="back\n")
    neovim.wait_lines(["back"])


def test_news_never_raises_a_prompt_that_would_swallow_a_key(folder, agent, neovim):
    names = [letter * 100 for letter in "abc"]
    folder.write(dict.fromkeys([*names, "mine.txt"], "a\n"))
    neovim.command("set shortmess+=F")
    for name in [*names, "mine.txt"]:
        neovim.open(name)
    neovim.lua("vim.notify = show")
    neovim.keys("A")
    agent.call("edit", input="\n".join(agent.patch(name, "REMOVE") for name in names))
    neovim.until("select(2, vim.fn.execute('messages'):gsub('Pillion', '')) == 3")
    neovim.keys(" b")
    assert neovim.lines() == ["a b"]


def test_a_commit_reaches_autocommands_with_nil_for_what_it_lacks(folder, agent, neovim):
    folder.write({"a.txt": "a\n"})
    neovim.open("a.txt")
    neovim.lua("""vim.api.nvim_create_autocmd("User", { pattern = "PillionCommit", callback = function(event)
      local file = event.data.files[1]
      heard = { event.data.tool, file.kind, type(file.movedFrom) }
    end })""")
    agent.edit("a.txt", "SWAP 1:", "+A")
    assert neovim.until("heard") == ["edit", "changed", "nil"]


def test_a_moved_file_takes_its_buffer_along(folder, agent, neovim):
    folder.write({"a.txt": "a\n"})
    neovim.open("a.txt")
    neovim.keys("A1<Esc>:w<CR>")
    agent.edit("a.txt", "MOVE sub/b|%.txt")
    neovim.until("vim.api.nvim_buf_get_name(0):match('sub/b|%%.txt$')")
    agent.call("undo")
    neovim.until("vim.api.nvim_buf_get_name(0):match('/a.txt$')")

    neovim.keys(":earlier 1h<CR>")
    assert neovim.lines() == ["a"]
    agent.edit("a.txt", "INS.TAIL:", "+b")
    neovim.command("write")
    assert folder.tree() == {"a.txt": b"a\nb\n"}


@pytest.mark.parametrize("name", ["b\nenew", "~/b", "`b` $HOME <cword>"], ids=["newline", "tilde", "expansions"])
def test_the_name_that_a_file_is_moved_to_stays_text(folder, agent, neovim, name):
    folder.write({"a.txt": "a\n"})
    neovim.open("a.txt")
    agent.edit("a.txt", "MOVE ./" + name.replace("\n", "\\x0A"))
    assert folder.tree() == {name: b"a\n"}
    neovim.until("vim.fn.bufname(1) ~= 'a.txt'")
    assert neovim.value("vim.api.nvim_buf_get_name(0)") == f"{folder.root}/{name}"
    assert (neovim.lines(), neovim.notices) == (["a"], [])


@pytest.mark.parametrize("program", ["newest"], indirect=True)
def test_a_stray_file_starts_a_server_only_once_it_is_changed(folder, neovim, tmp_path):
    stray = Project(tmp_path, git=False)
    stray.env = folder.env
    try:
        stray.write({"a.txt": "a\n"})
        neovim.keys(f":edit {stray.root}/a.txt<CR>:<Esc>")
        assert neovim.value("next(require('pillion.sharing').connections)") is None
        neovim.keys("A!<Esc>")
        neovim.wait_shared()
        stray.client().edit("a.txt", "INS.TAIL:", "+b")
        assert neovim.lines() == ["a!", "b"]
        assert not neovim.quit()
    finally:
        stray.close()


@pytest.mark.parametrize("program", ["newest"], indirect=True)
def test_several_workspaces_in_one_neovim(folder, agent, start_neovim, tmp_path):
    plain = Project(tmp_path, git=False)
    try:
        folder.write({"a.txt": "repository\n"})
        plain.write({"deep/a.txt": "plain\n"})
        plain.env = folder.env
        neovim = start_neovim(plain, "deep/a.txt", folder.root / "a.txt")
        neovim.wait_shared()
        neovim.keys("A 1<Esc>:next<CR>A 2<Esc>")
        neovim.wait_shared()
        plain.client().edit("deep/a.txt", "INS.TAIL:", "+one")
        agent.edit("a.txt", "INS.TAIL:", "+two")
        assert (neovim.lines(1), neovim.lines(2)) == (["plain 1", "one"], ["repository 2", "two"])
        assert not neovim.quit()
        wait_until(lambda: not agent.call("read", path="a.txt")["unsaved"])
    finally:
        plain.close()
