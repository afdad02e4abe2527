from playwright.sync_api import expect


def commit_row(window, number):
    return window.rows("Commits").filter(has_text=f"#{number} ")


def press_undo(row):
    row.hover()
    row.get_by_role("button", name="Undo Commit").click()


def test_the_view_lists_commits_with_their_diff_and_undo(window, folder, agent):
    folder.write({"view.txt": "a\nb\n"})
    window.show_commits()
    first = agent.edit("view.txt", "SWAP 2:", "+B")["commit"]
    second = agent.edit("view.txt", "INS.TAIL:", "+c")["commit"]
    expect(window.rows("Commits").first).to_contain_text(f"#{second} view.txt")
    expect(commit_row(window, first)).to_contain_text("agent · edit")

    commit_row(window, first).click()
    expect(window.tab).to_contain_text(f"view.txt (commit {first} by agent)")
    window.expect_lines("a", "b", "", within=window.editor.locator(".editor.original"))
    window.expect_lines("a", "B", "", within=window.editor.locator(".editor.modified"))

    press_undo(commit_row(window, first))
    expect(window.notifications).to_contain_text(f"Cannot undo commit {first}")
    assert folder.text("view.txt") == "a\nB\nc\n"

    press_undo(commit_row(window, second))
    expect(window.rows("Commits").first).to_contain_text(f"vscode · undo of {second}")
    expect(commit_row(window, second)).to_contain_text("undone")
    assert folder.text("view.txt") == "a\nB\n"


def test_a_commit_of_several_files_is_shown_and_undone_from_the_palette(window, folder):
    before = {"kept.txt": b"a\n", "gone.txt": b"x\n"}
    folder.write(before)
    agent = folder.client(session="$(bug) agent")
    patch = "\n".join([agent.patch("kept.txt", "SWAP 1:", "+b"), agent.patch("gone.txt", "REMOVE")])
    commit = agent.call("edit", input=patch)["commit"]
    choice = window.choices.filter(has_text=f"#{commit} 2 files")

    window.run("Pillion: Show Diff of Commit")
    expect(choice).to_contain_text("$(bug) agent")
    choice.click()
    expect(window.tab).to_contain_text(f"commit {commit}.diff")
    for row in ("deleted file mode", "-x", "+b"):
        expect(window.editor).to_contain_text(row)

    window.show_commits()
    commit_row(window, commit).click()
    expect(window.rows("Commits").filter(has_text="gone.txt")).to_contain_text("removed")

    window.run("Pillion: Undo Commit")
    choice.click()
    expect(commit_row(window, commit)).to_contain_text("undone")
    assert folder.tree() == before


def test_a_sessions_changes_are_one_review_with_a_revert_for_each_file(window, folder):
    folder.write({"first.txt": "apple\n", "gone.txt": "fig\n"})
    agent = folder.client(session="reviewed")
    agent.edit("first.txt", "SWAP 1:", "+pear")
    agent.edit("first.txt", "SWAP 1:", "+plum")
    agent.edit("gone.txt", "REMOVE")
    agent.call("write", path="made.txt", content="kiwi\n")
    folder.client(session="other").call("write", path="other.txt", content="")

    window.run_and_pick("Pillion: Review Session", window.choices.filter(has_text="reviewed"))
    expect(window.tab).to_contain_text("Review of reviewed")
    for text in ("apple", "plum", "fig", "kiwi"):
        expect(window.page.locator(".multiDiffEditor")).to_contain_text(text)
    expect(window.rows("Review")).to_have_count(3)

    row = window.rows("Review").filter(has_text="first.txt")
    row.hover()
    row.get_by_role("button", name="Revert File").click()
    expect(window.rows("Review")).to_have_count(2)
    assert folder.tree() == {"first.txt": b"apple\n", "made.txt": b"kiwi\n", "other.txt": b""}
