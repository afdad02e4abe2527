"""Unsaved buffers as part of the view."""

import threading
import time

import pytest

from support.client import wait_until

LINES = "".join(f"line {number}\n" for number in range(1, 31))


def unsaved(folder, disk="v=1\n", old="1", new="2", path="f.txt", **options):
    folder.write({path: disk})
    editor = folder.editor(**options)
    editor.open(path)
    editor.type(path, old, new)
    return editor


@pytest.mark.parametrize("plugin", [False, True])
def test_read_grep_and_edit_use_the_buffer_and_leave_the_disk(folder, agent, plugin):
    editor = unsaved(folder, plugin=plugin)
    read = agent.call("read", path="f.txt")
    assert ("1:v=2" in read["text"], "unsaved changes in Scribe" in read["text"], read["unsaved"]) == (True,) * 3
    assert agent.call("grep", pattern="v=1")["matches"] == []
    assert [match["text"] for match in agent.call("grep", pattern="v=")["matches"]] == ["v=2"]
    reply = agent.edit("f.txt", "SWAP 1:", "+v=3")
    assert (editor.texts["f.txt"], folder.text("f.txt"), reply["files"][0]["unsaved"]) == ("v=3\n", "v=1\n", True)
    agent.call("undo")
    assert (editor.texts["f.txt"], folder.text("f.txt")) == ("v=2\n", "v=1\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_are_right_in_every_encoding(folder, agent, encoding):
    editor = unsaved(folder, "a\fb\u2028c\r\né🐍 old 🐍", "old", "new", encoding=encoding)
    assert editor.capabilities["positionEncoding"] == encoding
    assert "\n1:a\fb\u2028c\n2:é🐍 new 🐍\n" in agent.call("read", path="f.txt")["text"]
    agent.edit("f.txt", "INS.TAIL:", "+end")
    assert editor.texts["f.txt"] == "a\fb\u2028c\r\né🐍 new 🐍\r\nend"


def test_rows_from_disk_and_from_a_buffer_with_the_same_text_add_up(folder, agent):
    folder.write({"f.txt": LINES})
    tag = agent.call("read", path="f.txt", limit=3)["tag"]
    folder.editor().open("f.txt", LINES.replace("\n", "\r\n"))
    agent.call("read", path="f.txt", offset=20, limit=3)
    agent.call("edit", input=f"[f.txt#{tag}]\nINS.POST 21:\n+x\nCUT 2")
    assert folder.text("f.txt") == LINES.replace("line 2\n", "").replace("line 22", "x\nline 22")


def test_a_clean_buffer_leaves_the_disk_as_the_truth_and_plugins_hear_at_once(folder, agent):
    folder.write({"f.txt": "a\nb\n"})
    editor = folder.editor(plugin=True)
    editor.open("f.txt")
    reply = agent.edit("f.txt", "SWAP 2:", "+B", "+C")
    assert folder.text("f.txt") == "a\nB\nC\n"
    (told,) = wait_until(lambda: editor.notifications)
    assert (told["method"], told["params"]["id"]) == ("pillion/didCommit", reply["commit"])
    (file,) = told["params"]["files"]
    assert (file["uri"], file["unsaved"], file["changed"]) == (editor.uri("f.txt"), False, [[2, 3]])


def test_an_editor_that_reloads_late_is_still_clean(folder, agent):
    folder.write({"f.txt": "1\n"})
    editor = folder.editor()
    editor.open("f.txt")
    for value in "23":
        agent.edit("f.txt", "SWAP 1:", f"+{value}")
    editor.type("f.txt", "1", "2")
    agent.edit("f.txt", "SWAP 1:", "+4")
    editor.reload("f.txt")
    editor.type("f.txt", "4", "5")
    agent.edit("f.txt", "SWAP 1:", "+6")
    assert (editor.texts["f.txt"], folder.text("f.txt")) == ("6\n", "4\n")


@pytest.mark.parametrize(
    ("disk", "loaded"),
    [
        (b"", "\n"),
        (b"a", "a\n"),
        (b"\xef\xbb\xbfa\r\n", "a\n"),
        (b"caf\xe9\n", "café\n"),
        (b"caf\xe9\n", "caf\ufffd\n"),
    ],
)
def test_the_ways_in_which_editors_load_a_file_are_not_changes(folder, agent, disk, loaded):
    folder.write({"f.txt": disk})
    folder.editor().open("f.txt", loaded)
    assert not agent.call("read", path="f.txt")["unsaved"]


def test_typing_back_to_the_saved_text_saving_closing_and_leaving_all_release_the_file(folder, agent):
    editor = unsaved(folder)

    def is_unsaved():
        return agent.call("read", path="f.txt")["unsaved"]

    editor.type("f.txt", "2", "1")
    assert not is_unsaved()
    editor.type("f.txt", "1", "3")
    editor.save("f.txt")
    assert not is_unsaved()
    editor.type("f.txt", "3", "4")
    editor.close_buffer("f.txt")
    assert not is_unsaved()
    editor.open("f.txt", "restored after a crash\n")
    assert is_unsaved()
    editor.process.kill()
    wait_until(lambda: not is_unsaved())


def test_a_new_file_that_was_never_saved_is_in_the_view(folder, agent):
    editor = folder.editor()
    editor.open("new.txt", "")
    assert agent.refusal("read", path="new.txt").reason == "not_found"
    editor.type("new.txt", "", "draft\n")
    agent.edit("new.txt", "INS.TAIL:", "+more")
    assert (editor.texts["new.txt"], folder.tree()) == ("draft\nmore\n", {})


def test_a_stale_refusal_names_the_editor(folder, agent):
    editor = unsaved(folder)
    patch = agent.patch("f.txt", "CUT 1")
    editor.type("f.txt", "2", "3")
    for _ in range(2):
        refusal = agent.refusal("edit", input=patch)
        assert (refusal.reason, refusal.data["changedBy"], "Scribe" in refusal.message) == ("stale", "editor", True)
        editor.save("f.txt")


def test_when_buffer_and_disk_both_changed_reads_say_so_and_edits_conflict(folder, agent):
    editor = unsaved(folder)
    folder.write({"f.txt": "v=9\n"})
    assert "also changed on disk" in agent.call("read", path="f.txt")["text"]
    assert agent.refusal("edit", input=agent.patch("f.txt", "CUT 1")).reason == "conflict"
    assert (editor.texts["f.txt"], folder.text("f.txt")) == ("v=2\n", "v=9\n")


def test_two_editors_both_get_an_edit_unless_their_text_differs(folder, agent):
    first = unsaved(folder)
    second = folder.editor(name="Quill")
    second.open("f.txt", "v=2\r\n")
    agent.edit("f.txt", "INS.TAIL:", "+w")
    assert (first.texts["f.txt"], second.texts["f.txt"]) == ("v=2\nw\n", "v=2\r\nw\r\n")
    second.type("f.txt", "w", "x")
    refusal = agent.refusal("edit", input=agent.patch("f.txt", "CUT 1"))
    assert (refusal.reason, "Quill and Scribe" in refusal.message) == ("conflict", True)


def test_unsaved_text_is_not_removed_moved_or_overwritten_unseen(folder, agent):
    editor = unsaved(folder, LINES, "line 30", "typed")
    tag = agent.call("read", path="f.txt", limit=1)["tag"]
    for operation in ("REMOVE", "MOVE g.txt"):
        assert agent.refusal("edit", input=f"[f.txt#{tag}]\n{operation}").reason == "conflict"
    assert agent.refusal("write", path="f.txt", content="x\n", force=True).reason == "conflict"
    agent.call("read", path="f.txt")
    agent.call("write", path="f.txt", content="x\n")
    assert (editor.texts["f.txt"], folder.tree()) == ("x\n", {"f.txt": LINES.encode()})


def three_file_patch(folder, agent):
    """One file on disk and two in an editor, whose answer about the second is the test's."""
    folder.write({"disk.txt": "d\n", "second.txt": "s=1\n"})
    editor = unsaved(folder)
    editor.open("second.txt", "s=2\n")
    return editor, "\n".join(agent.patch(path, "SWAP 1:", "+agent") for path in ("disk.txt", "f.txt", "second.txt"))


def on_second(editor, behaviour):
    def handle(params):
        is_second = params["edit"]["documentChanges"][0]["textDocument"]["uri"].endswith("second.txt")
        return behaviour(params) if is_second else editor.apply_edit(params)

    editor.handlers["workspace/applyEdit"] = handle


def test_a_keystroke_that_comes_first_wins_and_the_whole_commit_is_taken_back(folder, agent):
    editor, patch = three_file_patch(folder, agent)
    on_second(editor, lambda params: editor.type("second.txt", "2", "23") or editor.apply_edit(params))
    refusal = agent.refusal("edit", input=patch)
    assert (refusal.reason, "uncertain" in refusal.data) == ("conflict", False)
    assert editor.texts == {"f.txt": "v=2\n", "second.txt": "s=23\n"}
    assert folder.tree() == {"disk.txt": b"d\n", "f.txt": b"v=1\n", "second.txt": b"s=1\n"}


def test_a_revert_that_typing_overtakes_is_reported_as_uncertain(folder, agent):
    editor, patch = three_file_patch(folder, agent)
    on_second(editor, lambda _: editor.type("f.txt", "agent", "agent!") or {"applied": False})
    assert agent.refusal("edit", input=patch).data["uncertain"] == ["f.txt"]
    assert editor.texts["f.txt"] == "agent!\n"


@pytest.mark.parametrize("fault", ["silent", "claims success"])
def test_an_edit_that_never_shows_in_the_buffer_is_uncertain_and_delays_no_read(folder, agent, fault):
    editor, patch = three_file_patch(folder, agent)
    asked, released = threading.Event(), threading.Event()
    on_second(editor, lambda _: asked.set() or (fault == "silent" and released.wait(60)) or {"applied": True})
    reader = folder.client()
    edit = agent.start("pillion/edit", {"input": patch})
    assert asked.wait(60)
    assert "1:d" in reader.call("read", path="disk.txt")["text"]
    assert not edit.done()
    refusal = edit.exception(60)
    released.set()
    assert (refusal.reason, refusal.data["uncertain"]) == ("conflict", ["second.txt"])
    assert (editor.texts["f.txt"], folder.text("disk.txt")) == ("v=2\n", "d\n")


def test_an_editor_that_dies_mid_edit_changes_nothing_on_disk(folder, agent):
    editor, patch = three_file_patch(folder, agent)
    on_second(editor, lambda _: editor.process.kill())
    assert agent.refusal("edit", input=patch).reason == "conflict"
    assert folder.text("disk.txt") == "d\n"


def test_the_answer_may_come_before_the_change(folder, agent):
    editor = unsaved(folder)

    def answer_first(params):
        threading.Timer(0.05, editor.apply_edit, [params]).start()
        return {"applied": True}

    editor.handlers["workspace/applyEdit"] = answer_first
    tag = agent.edit("f.txt", "SWAP 1:", "+v=3")["files"][0]["tag"]
    assert agent.call("read", path="f.txt")["tag"] == tag


def test_a_client_that_takes_no_edits_is_a_conflict(folder, agent):
    del unsaved(folder).handlers["workspace/applyEdit"]
    assert agent.refusal("edit", input=agent.patch("f.txt", "CUT 1")).reason == "conflict"


def test_a_plugins_flush_delivers_keystrokes_that_it_had_held_back(folder, agent):
    folder.write({"f.txt": "v=1\n"})
    editor = folder.editor(plugin=True)
    editor.open("f.txt")
    patch = agent.patch("f.txt", "CUT 1")
    editor.handlers["pillion/flush"] = lambda _: editor.splice("f.txt", [(0, 0, "held ")]) or editor.flush(_)
    assert agent.refusal("edit", input=patch).reason == "stale"


def test_a_suspended_plugin_is_named_and_asked_only_once(project):
    editor = unsaved(project, plugin=True)
    asked, resumed = [], threading.Event()
    editor.handlers["pillion/flush"] = lambda _: asked.append(1) or (resumed.wait(60) and editor.flush(_))
    agent = project.client()
    for _ in range(3):
        assert "1:v=2\n[Note: Scribe is not answering" in agent.call("read", path="f.txt")["text"]
    refusal = agent.refusal("edit", input=agent.patch("f.txt", "CUT 1"))
    assert (refusal.reason, "uncertain" in refusal.data, asked) == ("conflict", False, [1])
    resumed.set()
    wait_until(lambda: "not answering" not in agent.call("read", path="f.txt")["text"])


def test_undo_after_a_save_goes_to_the_disk(folder, agent):
    editor = unsaved(folder, "v=1\r\n")
    agent.edit("f.txt", "SWAP 1:", "+v=3")
    editor.save("f.txt")
    agent.call("undo")
    assert folder.text("f.txt") == "v=2\r\n"


def test_a_standalone_server_shares_no_buffers(folder):
    unsaved(folder)
    assert "1:v=1" in folder.client("--standalone").call("read", path="f.txt")["text"]


def test_cutting_down_to_an_empty_last_line_gives_the_buffer_what_the_tag_says(folder, agent):
    editor = unsaved(folder, "v=1\n\nb")
    tag = agent.edit("f.txt", "CUT 3")["files"][0]["tag"]
    assert (editor.texts["f.txt"], agent.call("read", path="f.txt")["tag"]) == ("v=2\n", tag)
    agent.call("undo")
    assert editor.texts["f.txt"] == "v=2\n\nb"


def test_a_legacy_encoding_hides_no_typing_and_survives_undo(project):
    project.write({"pillion.toml": '[encoding]\n"*.ru" = "cp1251"', "f.ru": "привет мир\n".encode("cp1251")})
    editor, agent = project.editor(), project.client()
    editor.open("f.ru", "привет мир\n")
    (project.root / "f.ru").touch()
    editor.type("f.ru", "мир", "всем")
    agent.edit("f.ru", "SWAP 1:", "+hello")
    editor.save("f.ru")
    agent.call("undo")
    assert project.bytes("f.ru") == "привет всем\n".encode("cp1251")


def test_a_keystroke_in_the_same_notification_as_the_edit_loses_neither(folder, agent):
    editor = unsaved(folder)
    editor.handlers["workspace/applyEdit"] = lambda _: editor.splice("f.txt", [(2, 3, "3"), (0, 0, "k")]) or {}
    assert agent.edit("f.txt", "SWAP 1:", "+v=3")["commit"]
    assert "1:kv=3" in agent.call("read", path="f.txt")["text"]


def test_an_editor_that_is_only_busy_gets_its_edit(folder, agent):
    folder.write({"f.txt": "a\nb\n"})
    editor = folder.editor(plugin=True)
    editor.open("f.txt")
    editor.type("f.txt", "a", "typed")
    patch = agent.patch("f.txt", "SWAP 2:", "+edited")
    editor.handlers["pillion/flush"] = lambda params: time.sleep(0.8) or editor.flush(params)
    agent.call("edit", input=patch)
    assert editor.texts["f.txt"] == "typed\nedited\n"
