from support.client import wait_until


def test_history_shows_diffs_follows_new_commits_and_undoes(folder, neovim):
    name = folder.root.name
    folder.write({"a.txt": "a\n", "b.txt": "b\n"})
    agent = folder.client(session="walrus")
    first = agent.edit("a.txt", "SWAP 1:", "+A")["commit"]
    neovim.open("a.txt")

    neovim.keys(f":Pillion history<CR>{name}")
    wait_until(lambda: neovim.picker()[2]["lines"][-2:] == ["-a", "+A"] and len(neovim.listed()) == 1)
    number, _, *rest = neovim.listed()[0].split()
    assert [number, *rest] == [str(first), "walrus", "edit", f"{name}/a.txt"]

    agent.edit("b.txt", "REMOVE")
    wait_until(lambda: neovim.listed()[0].endswith("b.txt (removed)"))
    assert (neovim.picker()[1]["cursor"], neovim.mode) == (2, "i")

    neovim.keys("<C-z>")
    wait_until(lambda: "undone by" in neovim.listed()[-1])
    assert (folder.text("a.txt"), neovim.lines(1)) == ("a\n", ["a"])
    assert neovim.listed()[0].split()[2:6] == ["neovim", "undo", "of", str(first)]

    neovim.keys("<Up><CR>")
    neovim.until("vim.bo.filetype == 'diff'")
    assert (neovim.lines()[-1], neovim.mode) == ("-b", "n")
    neovim.keys("uq")
    wait_until(lambda: folder.tree() == {"a.txt": b"a\n", "b.txt": b"b\n"})
    assert neovim.value("#vim.api.nvim_list_wins()") == 1


def test_undo_walks_back_but_never_discards_typing(folder, agent, neovim):
    folder.write({"a.txt": "a\n"})
    neovim.open("a.txt")
    neovim.keys("A!<Esc>")
    agent.edit("a.txt", "INS.TAIL:", "+b")
    agent.edit("a.txt", "INS.TAIL:", "+c")
    neovim.command("Pillion undo")
    neovim.wait_notice("Undid commit")
    assert neovim.lines() == ["a!", "b"]

    neovim.keys("GA?<Esc>:Pillion undo<CR>")
    neovim.wait_notice("never discards later work")
    assert neovim.lines() == ["a!", "b?"]
    neovim.keys("x:Pillion undo<CR>")
    neovim.wait_lines(["a!"])


def test_a_commit_that_was_restored_is_the_next_to_be_undone(folder, agent, neovim):
    folder.write({"a.txt": "a\n", "b.txt": "b\n"})
    neovim.open("a.txt")
    agent.edit("b.txt", "SWAP 1:", "+B")
    agent.edit("a.txt", "SWAP 1:", "+A")
    neovim.command("Pillion undo")
    neovim.command(neovim.wait_notice("restores it").split("`")[1])
    assert folder.tree() == {"a.txt": b"A\n", "b.txt": b"B\n"}
    neovim.command("Pillion undo")
    assert folder.tree() == {"a.txt": b"a\n", "b.txt": b"B\n"}


def test_a_sessions_changes_are_one_review_with_a_revert_for_each_file(folder, neovim):
    folder.write({"a.txt": "a\n", "b.txt": "1\n2\n"})
    agent = folder.client(session=f"100% {folder.root.name}")
    agent.edit("a.txt", "SWAP 1:", "+first")
    agent.edit("a.txt", "SWAP 1:", "+A")
    agent.edit("b.txt", "INS.TAIL:", "+3")
    neovim.open("a.txt")

    def changed_rows():
        return [row for row in neovim.lines() if row[:1] in "+-" and row[:3] not in ("+++", "---")]

    neovim.command("Pillion diff")
    assert (neovim.value("vim.bo.filetype"), changed_rows()) == ("diff", ["-a", "+A", "+3"])
    neovim.keys("/^+A<CR>r")
    wait_until(lambda: changed_rows() == ["+3"])
    assert folder.tree() == {"a.txt": b"a\n", "b.txt": b"1\n2\n3\n"}
    neovim.keys("G<CR>")
    neovim.wait_lines(["1", "2", "3"])
    assert neovim.value("vim.fn.line('.')") == 3
    neovim.keys(":close<CR>q")
    neovim.wait_lines(["a"])
