import os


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


def test_a_pnpm_store_within_the_workspace_does_not_change(folder, agent):
    folder.write({".pnpm-store/ab": "one\n"})
    os.link(folder.root / ".pnpm-store/ab", folder.root / "index.js")
    agent.edit("index.js", "SWAP 1:", "+two")
    assert folder.tree() == {".pnpm-store/ab": b"one\n", "index.js": b"two\n"}
