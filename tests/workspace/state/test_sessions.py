"""Seen lines, and what one session's work means for another."""

import os

import pytest

TEN = "".join(f"line {number}\n" for number in range(1, 11))


def test_a_row_shown_to_one_client_cannot_be_edited_by_another(folder, agent):
    folder.write({"f.txt": TEN})
    patch = agent.patch("f.txt", "CUT 5")
    assert folder.client().refusal("edit", input=patch).reason == "unseen"
    assert folder.text("f.txt") == TEN


@pytest.mark.parametrize("hunk", ["CUT 3.=6", "INS.POST 6:\n+x", "INS.PRE 2:\n+x", "INS.HEAD:\n+x"])
def test_every_line_that_a_hunk_uses_must_have_been_shown(folder, agent, hunk):
    folder.write({"f.txt": TEN})
    tag = agent.call("read", path="f.txt", offset=3, limit=3)["tag"]
    assert agent.refusal("edit", input=f"[f.txt#{tag}]\n{hunk}").reason == "unseen"


def test_a_named_session_is_shared_by_connections_and_survives_the_daemon(project):
    project.write({"f.txt": TEN})
    patch = project.client(session="pi-1").patch("f.txt", "CUT 5")
    project.stop()
    later = project.client()
    assert later.refusal("edit", input=patch, session="pi-2").reason == "unseen"
    later.call("edit", input=patch, session="pi-1")


def test_restore_replaces_the_record_and_keeps_only_current_tags(folder, agent):
    folder.write({"a": TEN, "b": TEN, "c": TEN, "gone": TEN})
    shown = [agent.call("read", path=path, limit=2)["shown"][0] for path in ("a", "b", "gone")]
    forgotten = agent.patch("c", "CUT 1")
    folder.write({"b": "changed\n"})
    (folder.root / "gone").unlink()
    assert agent.call("restore", shown=shown)["restored"] == 1
    assert agent.refusal("edit", input=forgotten).reason == "unseen"
    assert agent.refusal("write", path="b", content="x").reason == "stale"
    assert agent.refusal("edit", input=f"[a#{shown[0]['tag']}]\nCUT 9").reason == "unseen"
    agent.call("edit", input=f"[a#{shown[0]['tag']}]\nCUT 2")


def test_an_edits_shown_field_restores_all_that_stayed_seen(folder, agent):
    folder.write({"f.txt": TEN})
    reply = agent.edit("f.txt", "SWAP 10:", "+x")
    resumed = folder.client()
    resumed.call("restore", shown=reply["shown"])
    resumed.call("edit", input=f"[f.txt#{reply['files'][0]['tag']}]\nCUT 1")


def test_anothers_edit_makes_a_tag_stale_and_the_retry_is_ready_to_send(folder, agent):
    folder.write({"f.txt": TEN})
    patch = agent.patch("f.txt", "SWAP 8:", "+mine")
    folder.client(session="other").edit("f.txt", "INS.HEAD:", "+theirs")
    refusal = agent.refusal("edit", input=patch)
    assert (refusal.reason, refusal.data["changedBy"]) == ("stale", "session")
    assert "another session, other" in refusal.message
    assert "\n1:theirs\n" in refusal.message
    assert refusal.data["retry"] == f"[f.txt#{refusal.data['tag']}]\nSWAP 9:\n+mine"
    agent.call("edit", input=refusal.data["retry"])
    assert folder.text("f.txt") == "theirs\n" + TEN.replace("line 8", "mine")


def test_our_own_commits_map_even_look_alike_lines(folder, agent):
    folder.write({"f.txt": "same\n" * 6})
    patch = agent.patch("f.txt", "SWAP 4:", "+mine")
    other = folder.client()
    other.edit("f.txt", "INS.HEAD:", "+same", "+same")
    other.edit("f.txt", "CUT 1")
    agent.call("edit", input=patch, rebase=True)
    assert folder.text("f.txt") == "same\n" * 4 + "mine\n" + "same\n" * 2


def test_an_outside_change_maps_unique_lines(folder, agent):
    folder.write({"f.txt": TEN})
    patch = agent.patch("f.txt", "CUT 2", "INS.POST 7:", "+mine")
    folder.write({"f.txt": "top\n" + TEN.replace("line 5\n", "five\n5\n")})
    agent.call("edit", input=patch, rebase=True)
    assert (
        folder.text("f.txt") == "top\nline 1\nline 3\nline 4\nfive\n5\nline 6\nline 7\nmine\nline 8\nline 9\nline 10\n"
    )


@pytest.mark.parametrize(
    ("before", "after", "hunk"),
    [
        ("def a():\n  go()\ndef b():\n  go()\n", "def c():\n  go()\ndef a():\n  go()\ndef b():\n  go()\n", "SWAP 2:"),
        ("def a():\n  go()\ndef b():\n  go()\n", "def b():\n  go()\n", "SWAP 2:"),
        ("a\nb\nc\n", "a\nB\nc\n", "SWAP 2:"),
        ("a\nb\nc\n", "a\nb\nbetween\nc\n", "SWAP 2.=3:"),
        ("def a():\n  one()\n", "def a():\n  one()\n  two()\n", "SWAP.BLOCK 1:"),
    ],
)
def test_look_alike_or_changed_lines_never_map(folder, agent, before, after, hunk):
    folder.write({"f.py": before})
    patch = agent.patch("f.py", hunk, "+mine")
    folder.write({"f.py": after})
    refusal = agent.refusal("edit", input=patch, rebase=True)
    assert (refusal.reason, "retry" in refusal.data, folder.text("f.py")) == ("stale", False, after)


def test_lines_that_were_never_seen_do_not_map(folder, agent):
    folder.write({"f.txt": TEN})
    tag = agent.call("read", path="f.txt", limit=2)["tag"]
    folder.write({"f.txt": "top\n" + TEN})
    assert "retry" not in agent.refusal("edit", input=f"[f.txt#{tag}]\nCUT 9", rebase=True).data


def test_a_formatter_after_our_write_is_shown_in_the_refusal(folder, agent):
    tag = agent.call("write", path="f.py", content="x=1\n" + TEN.replace("line", "#"))["files"][0]["tag"]
    folder.write({"f.py": folder.text("f.py").replace("x=1", "x = 1")})
    refusal = agent.refusal("edit", input=f"[f.py#{tag}]\nCUT 11")
    assert (refusal.reason, refusal.data["changedBy"]) == ("stale", "disk")
    assert "\n-x=1\n1:x = 1\n" in refusal.message


def test_a_change_that_keeps_size_and_time_is_noticed(folder, agent):
    folder.write({"f.txt": "a\n"})
    status = (folder.root / "f.txt").stat()
    patch = agent.patch("f.txt", "CUT 1")
    folder.write({"f.txt": "b\n"})
    os.utime(folder.root / "f.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert agent.refusal("edit", input=patch).reason == "stale"


def test_a_unique_line_under_another_heading_never_maps(folder, agent):
    folder.write({"f.py": "def can_read():\n    return True\n"})
    patch = agent.patch("f.py", "SWAP 2:", "+    return False")
    folder.write({"f.py": "def can_read():\n    return check()\ndef is_public():\n    return True\n"})
    assert "retry" not in agent.refusal("edit", input=patch, rebase=True).data
    folder.write({"f.py": "def can_read(user):\n    log()\n    return True\n"})
    agent.call("edit", input=patch, rebase=True)
    assert folder.text("f.py") == "def can_read(user):\n    log()\n    return False\n"


def test_a_patch_that_is_sent_twice_is_not_applied_twice(folder, agent):
    folder.write({"f.txt": TEN})
    patch = agent.patch("f.txt", "INS.POST 3:", "+once")
    agent.call("edit", input=patch)
    refusal = agent.refusal("edit", input=patch, rebase=True)
    assert ("already applied" in refusal.message, folder.text("f.txt").count("once")) == (True, 1)


def test_a_refusal_shows_the_hunks_own_rows_however_much_else_changed(folder, agent):
    lines = [f"line {number} {'x' * 40}\n" for number in range(1, 3001)]
    folder.write({"f.txt": "".join(lines)})
    tag = agent.call("read", path="f.txt", offset=2950)["tag"]
    folder.write({"f.txt": "".join("changed\n" if index % 10 == 0 else line for index, line in enumerate(lines))})
    message = agent.refusal("edit", input=f"[f.txt#{tag}]\nCUT 2951").message
    assert ("\n2951:changed\n" in message, "more changes" in message, len(message) < 10_000) == (True, True, True)


def test_authorship_reaches_through_long_histories_and_moves(folder, agent):
    folder.write({"f.txt": TEN, "other.txt": "other\n"})
    patch = agent.patch("f.txt", "CUT 10")
    other = folder.client(session="busy")
    for number in range(70):
        other.edit("f.txt", "INS.HEAD:", f"+{number}")
    refusal = agent.refusal("edit", input=patch)
    assert (refusal.data["changedBy"], refusal.data["retry"].endswith("CUT 80")) == ("session", True)
    other.edit("f.txt", "REMOVE")
    other.edit("other.txt", "MOVE f.txt")
    refusal = agent.refusal("edit", input=patch)
    assert (refusal.data["changedBy"], "retry" in refusal.data) == ("session", False)


def test_a_busy_file_neither_fills_the_memory_nor_loses_its_old_revisions(project):
    def kept_after(edits):
        for count in edits:
            busy.edit("f.py", "SWAP 2:", f"+b = {count}")
        usage = busy.call("status")["usage"]
        return usage["revisionBytes"]["used"], usage["syntaxTreeBytes"]["used"]

    project.write({"f.py": "a = 0\nb = 0\n"})
    busy, slow_agent = project.client(), project.client()
    patch = slow_agent.patch("f.py", "SWAP 1:", "+a = 1")
    assert kept_after(range(100, 170)) == kept_after(range(170, 190))
    slow_agent.call("edit", input=patch, rebase=True)
    assert project.text("f.py") == "a = 1\nb = 189\n"
