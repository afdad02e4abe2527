import codecs
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from real.vscode.workbench import wait_for_unsaved
from support.client import Failure, wait_until


def type_at_end(window, text):
    window.press("Control+End")
    window.type(text)


def test_the_story(window, folder, agent):
    on_disk = "retries = 3\n"
    folder.write({"story.py": on_disk})
    window.open(folder.root / "story.py")

    # Another session waits for keys to arrive, so that the agent is shown only what it asks for.
    onlooker = folder.client()

    # A person types without saving.
    type_at_end(window, "timeout = 30")
    wait_for_unsaved(onlooker, "story.py", "2:timeout = 30")

    # The agent greps and finds that text.
    found = agent.call("grep", pattern="timeout")
    assert [(hit["path"], hit["line"], hit["text"]) for hit in found["matches"]] == [("story.py", 2, "timeout = 30")]
    header = re.search(r"\[story\.py#\w+\]", found["text"])[0]

    # It edits. The buffer changes and the disk does not.
    edited = agent.call("edit", input=f"{header}\nSWAP 2:\n+timeout = 60\n+backoff = 2")
    expect(window.status).to_contain_text("agent · edit · story.py")
    window.expect_lines("retries = 3", "timeout = 60", "backoff = 2")
    window.expect_unsaved()
    assert edited["files"][0]["unsaved"]
    assert folder.text("story.py") == on_disk
    wait_until(lambda: window.highlighted() == [2, 3])

    # One undo reverts it, and nothing that the person typed.
    window.press("Control+z")
    window.expect_lines("retries = 3", "timeout = 30")
    wait_until(lambda: window.highlighted() == [])

    # When the person types first, the agent's edit is refused and no keystroke is lost.
    wait_for_unsaved(onlooker, "story.py", "2:timeout = 30")
    patch = agent.patch("story.py", "SWAP 2:", "+timeout = 90")
    type_at_end(window, "\njitter = 1")
    wait_for_unsaved(onlooker, "story.py", "3:jitter = 1")
    refusal = agent.refusal("edit", input=patch)
    assert (refusal.reason, refusal.data["changedBy"]) == ("stale", "editor")
    assert "VS Code" in refusal.message
    window.expect_lines("retries = 3", "timeout = 30", "jitter = 1")
    assert folder.text("story.py") == on_disk


def test_an_edit_with_several_hunks_is_one_undo_step_between_keystrokes(window, folder, agent):
    folder.write({"steps.txt": "one\ntwo\nthree\nfour\nfive"})
    window.open(folder.root / "steps.txt")
    type_at_end(window, "abc")
    wait_for_unsaved(agent, "steps.txt", "fiveabc")
    agent.edit("steps.txt", "SWAP 1:", "+ONE", "CUT 3", "SWAP 5:", "+FIVEabc")
    window.expect_lines("ONE", "two", "four", "FIVEabc")
    wait_until(lambda: window.highlighted() == [1, 3, 4])
    window.type("def")
    window.expect_lines("ONE", "two", "four", "FIVEabcdef")

    window.press("Control+z")
    window.expect_lines("ONE", "two", "four", "FIVEabc")
    window.press("Control+z")
    window.expect_lines("one", "two", "three", "four", "fiveabc")


@pytest.fixture
def slow_workers(window):
    """Widens the moment in which VS Code waits for a web worker between checking a version and editing."""
    window.page.evaluate("""() => {
        const post = (window.promptPost = Worker.prototype.postMessage);
        Worker.prototype.postMessage = function (...message) { setTimeout(() => post.apply(this, message), 50); };
    }""")
    yield
    window.page.evaluate("() => { Worker.prototype.postMessage = window.promptPost; }")


def test_no_keystroke_is_lost_while_an_agent_rewrites_the_same_line(window, folder, agent, slow_workers):
    folder.write({"race.txt": "|0\n"})
    window.open(folder.root / "race.txt")
    window.type("<")
    wait_for_unsaved(agent, "race.txt", "<|0")
    typing_is_over = threading.Event()
    applied, refused = [0], []

    def keep_editing():
        for count in itertools.count(1):
            if typing_is_over.is_set():
                return
            read = agent.call("read", path="race.txt")
            typed = re.search(r"^1:(.*)\|", read["text"], re.MULTILINE)[1]
            try:
                agent.call("edit", input=f"[race.txt#{read['tag']}]\nSWAP 1:\n+{typed}|{count}")
                applied.append(count)
            except Failure as failure:
                assert failure.reason in ("stale", "conflict") and "uncertain" not in failure.data, failure.message
                refused.append(count)

    keys = "abcdefghijklmnopqrstuvwxyz" * 3
    with ThreadPoolExecutor() as pool:
        editing = pool.submit(keep_editing)
        try:
            for burst, delay in zip(re.findall("......", keys), itertools.cycle([10, 45, 80])):
                window.type(burst, delay=delay)
                so_far = len(applied)
                wait_until(lambda so_far=so_far: len(applied) > so_far or editing.done())
        finally:
            typing_is_over.set()
        editing.result()

    window.expect_lines(f"<{keys}|{applied[-1]}", "")
    assert refused, "the two never met"
    assert folder.text("race.txt") == "|0\n"


def test_a_clean_buffer_reloads_without_a_focus_event(window, folder, agent):
    folder.write({"clean.txt": "a\nb\nc\n"})
    window.open(folder.root / "clean.txt")
    window.expect_lines("a", "b", "c", "")

    assert not agent.edit("clean.txt", "SWAP 2:", "+B")["files"][0]["unsaved"]
    assert folder.text("clean.txt") == "a\nB\nc\n"
    window.expect_lines("a", "B", "c", "")
    wait_until(lambda: window.highlighted() == [2])
    window.expect_unsaved(False)
    assert not agent.call("read", path="clean.txt")["unsaved"]
    window.press("Control+z")
    window.expect_lines("a", "b", "c", "")


def test_a_file_that_the_workspace_does_not_watch_reloads_too(window, folder, agent):
    folder.write({"unwatched/hidden.txt": "a\n"})
    window.open(folder.root / "unwatched/hidden.txt")
    window.expect_lines("a", "")
    agent.edit("unwatched/hidden.txt", "SWAP 1:", "+b")

    # Nothing shows when a new watcher is in place, so the file is touched until it is.
    def has_reloaded():
        (folder.root / "unwatched/hidden.txt").touch()
        return window.lines() == ["b", ""]

    wait_until(has_reloaded)
    agent.edit("unwatched/hidden.txt", "SWAP 1:", "+c")
    window.expect_lines("c", "")


def test_a_buffer_counts_only_while_it_is_unsaved(window, folder, agent):
    folder.write({"flag.txt": "a\n"})
    window.open(folder.root / "flag.txt")
    window.type("x")
    wait_for_unsaved(agent, "flag.txt", "1:xa")

    # The text equals the disk's again, yet the editor would not reload it. Only the flag can tell.
    window.press("Backspace")
    wait_for_unsaved(agent, "flag.txt", "1:a")
    agent.edit("flag.txt", "SWAP 1:", "+b")
    window.expect_lines("b", "")
    assert folder.text("flag.txt") == "a\n"

    window.save()
    wait_until(lambda: not agent.call("read", path="flag.txt")["unsaved"])
    agent.edit("flag.txt", "SWAP 1:", "+c")
    assert folder.text("flag.txt") == "c\n"
    window.expect_lines("c", "")


@pytest.mark.parametrize(
    ("bom", "codec"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")], ids=["utf-8", "utf-16"]
)
def test_bom_crlf_and_astral_characters_survive(window, folder, agent, bom, codec):
    name = f"naïve #1 %20 {codec}.txt"
    folder.write({name: bom + "😀 café\r\nmood 😀\r\nlast 𝒳".encode(codec)})
    window.open(folder.root / name)
    window.press("End")
    window.type("!")
    wait_for_unsaved(agent, name, "1:😀 café!\n")

    # Both faces begin with the same surrogate.
    agent.edit(name, "SWAP 1:", "+¡😀 café!", "SWAP 2:", "+mood 😁", "INS.TAIL:", "+日本語")
    window.expect_lines("¡😀 café!", "mood 😁", "last 𝒳", "日本語")
    window.expect_cursor(1, 9)
    window.save()
    assert folder.bytes(name) == bom + "¡😀 café!\r\nmood 😁\r\nlast 𝒳\r\n日本語".encode(codec)


def test_a_hidden_tab_opened_through_a_symlink_takes_edits(window, folder, agent):
    folder.write({"real/target.txt": "a\n", "other.txt": "other\n"})
    (folder.root / "link").symlink_to("real")
    window.open(folder.root / "link" / "target.txt")
    window.type("x")
    window.open(folder.root / "other.txt")
    wait_for_unsaved(agent, "real/target.txt", "1:xa")

    agent.edit("real/target.txt", "INS.POST 1:", "+b")
    window.expect_lines("other", "")
    window.open(folder.root / "link" / "target.txt")
    window.expect_lines("xa", "b", "")
    window.press("Control+z")
    window.expect_lines("xa", "")

    window.close_editors()
    wait_until(lambda: not agent.call("read", path="real/target.txt")["unsaved"])


def test_a_file_is_removed_only_while_its_buffer_is_clean(window, folder, agent):
    folder.write({"doomed.txt": "a\n"})
    window.open(folder.root / "doomed.txt")
    window.type("x")
    wait_for_unsaved(agent, "doomed.txt", "1:xa")
    assert agent.refusal("edit", input=agent.patch("doomed.txt", "REMOVE")).reason == "conflict"

    window.save()
    wait_until(lambda: not agent.call("read", path="doomed.txt")["unsaved"])
    agent.edit("doomed.txt", "REMOVE")
    expect(window.tab.locator(".strikethrough")).to_be_visible()
    window.expect_lines("xa", "")
    assert agent.refusal("read", path="doomed.txt").reason == "not_found"


def test_a_moved_file_takes_its_tab_along(window, folder, agent):
    folder.write({"back.txt": "back\n", "fore.txt": "one\ntwo\n"})
    for name in ("back.txt", "fore.txt"):
        window.open(folder.root / name)
        window.run("View: Keep Editor")
    window.wait_for_editor("fore.txt")
    window.press("ArrowDown")
    window.expect_cursor(2, 1)
    names = window.page.locator(".tabs-container .tab .label-name")

    agent.edit("back.txt", "MOVE second.txt")
    expect(names).to_have_text(["fore.txt", "second.txt"])

    # The tab in front waits to be asked, and the keyboard stays with it.
    agent.edit("fore.txt", "MOVE sub/first.txt")
    expect(window.notifications).to_contain_text(f"fore.txt was moved to {folder.root.name}/sub/first.txt")
    window.press("ArrowRight")
    window.expect_cursor(2, 2)
    window.page.get_by_role("button", name="Follow", exact=True).click()
    expect(names).to_have_text(["first.txt", "second.txt"])
    window.wait_for_editor("first.txt")
    window.type("x")
    window.expect_lines("one", "txwo", "")
    window.save()
    assert folder.tree() == {"second.txt": b"back\n", "sub/first.txt": b"one\ntxwo\n"}


def test_copying_a_reference(window, folder, agent):
    folder.write({"copy.txt": "one\ntwo\nthree\nfour\n"})
    window.open(folder.root / "copy.txt")
    window.press("ArrowDown")
    window.type("2 ")
    for key in ("Home", "Shift+ArrowDown", "Shift+ArrowDown"):
        window.press(key)
    window.run("Pillion: Copy Hashline Reference")
    expect(window.page.locator(".statusbar")).to_contain_text("Copied a reference to 2 lines")

    header = f"[{folder.root.name}/copy.txt#{agent.call('read', path='copy.txt')['tag']}]"
    assert window.page.evaluate("navigator.clipboard.readText()") == f"{header}\n2:2 two\n3:three\n"
