"""The picker for explore."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from real.shop import SHOP, TRACEBACK, too_much_to_wait_for
from support.client import wait_until


@pytest.fixture
def shop(repository):
    """At the root, where its imports are resolved."""
    repository.write(SHOP | {"crash.txt": TRACEBACK})
    yield repository
    for name in ("shop", "tests", "bulk"):
        shutil.rmtree(repository.root / name, ignore_errors=True)
    (repository.root / "crash.txt").unlink()


def explore(window, command="Explore"):
    window.run(f"Pillion: {command}")
    expect(title(window)).to_contain_text("Explore")


def title(window):
    return window.picker.locator(".quick-input-title")


def ask(window, text):
    window.picker.locator("input[type=text]").fill(text)


def tabs(window):
    return window.page.locator(".tabs-container .tab")


def test_the_map_comes_first_and_a_question_is_opened(shop, window):
    explore(window)
    expect(window.choices.filter(has_text="retry_upload")).to_contain_text("shop/uploads.py:4")
    ask(window, "-- shop/wire.py")
    expect(window.choices).to_have_text([re.compile("transmit.*shop/wire.py:1")])
    ask(window, "xylophones quack")
    expect(window.choices.first).to_contain_text("None of its words")

    ask(window, "where is a failed upload sent again")
    window.press("Enter")
    window.wait_for_editor("uploads.py")
    window.expect_cursor(4, 1)
    expect(tabs(window)).to_have_count(1)


def test_the_word_at_the_cursor_gives_its_edges_and_a_preview_leaves_no_trace(shop, window):
    window.open(shop.root / "shop/sync.py")
    for key in ("Control+End", "ArrowUp", "Control+ArrowRight"):
        window.press(key)
    window.expect_cursor(5, 17)
    explore(window, "Explore at Cursor")
    described = [
        "symbol · shop/uploads.py:4",
        "caller · certain, by import · shop/sync.py:5",
        "caller · unsure, by name · shop/$(zap) %s.py:2",
        "callee · certain, by import · shop/wire.py:1",
        "test · certain, by import · tests/test_uploads.py:5",
    ]
    expect(window.choices.locator(".label-description")).to_contain_text(described)
    expect(window.tab).to_contain_text("uploads.py")
    for _ in range(3):
        window.press("ArrowDown")
    expect(window.tab).to_contain_text("wire.py")
    wait_until(lambda: window.highlighted() == [1])

    window.press("Escape")
    window.wait_for_editor("sync.py")
    window.expect_cursor(5, 17)
    expect(tabs(window)).to_have_count(1)

    explore(window, "Explore at Cursor")
    expect(window.tab).to_contain_text("uploads.py")
    window.editor.get_by_text("transmit").last.click()
    expect(window.picker).to_be_hidden()
    window.wait_for_editor("uploads.py")

    explore(window)
    ask(window, "retry_upload")
    expect(window.choices).to_have_count(len(described))
    expect(tabs(window)).to_have_count(2)
    window.picker.get_by_role("button", name="Keep Results").click()
    expect(window.rows("Results")).to_contain_text(described)
    window.rows("Results").nth(2).click()
    expect(window.tab).to_contain_text("$(zap) %s.py")


def test_a_selected_traceback_is_asked_about_as_it_stands(shop, window):
    window.open(shop.root / "crash.txt")
    window.press("Control+a")
    expect(window.page.locator('[id="status.editor.selection"]')).to_contain_text("selected")
    explore(window)
    expect(title(window)).to_contain_text("Explore 5 selected lines")
    expect(window.choices.first).to_have_text(re.compile("transmit.*shop/wire.py:1"))
    window.press("Enter")
    window.wait_for_editor("wire.py")


def test_the_list_follows_a_growing_index_and_keeps_its_active_row(shop, window):
    shop.write(too_much_to_wait_for())

    def to_go():
        return int(re.search(r"still indexing, (\d+) files? to go", title(window).inner_text())[1])

    explore(window)
    ask(window, "retry_upload")
    expect(window.choices.nth(1)).to_contain_text("caller · certain")
    window.press("ArrowDown")
    first = to_go()
    wait_until(lambda: to_go() < first)
    window.press("Enter")
    window.wait_for_editor("sync.py")
    window.expect_cursor(5, 1)
