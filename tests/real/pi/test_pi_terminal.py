"""What a person sees, in a real terminal."""

import re
import textwrap

from real.shop import SHOP

SOURCE = "def total(items):\n\tresult = 0\n\tfor item in items:\n\t\tresult += item\n\treturn result\n"


def test_results_are_compact_and_diffs_are_coloured(terminal, folder):
    folder.write({"app.txt": SOURCE, "notes.txt": "draft\n" + "a \x1b[2J\u202ewide row " * 30 + "\n"})
    editor = folder.editor()
    editor.open("notes.txt")
    editor.type("notes.txt", "draft", "typed")

    app, notes = terminal.header("app.txt"), terminal.header("notes.txt")
    terminal.use("edit", input=f"{app}\nSWAP 4:\n+\t\tresult += item.price\n{notes}\nINS.HEAD:\n+title")
    terminal.use("edit", input=f"{app}\nCUT 4")
    terminal.use("write", path="long.txt", content="".join(f"row {number}\n" for number in range(1, 41)))
    terminal.use("read", path="long.txt", offset=5, limit=3)
    terminal.use("undo")
    terminal.use("multi_grep", patterns=["price", "typed"], word=True)
    terminal.request.say("All done.")

    expected = """
        read app.txt
        5 lines

        read notes.txt
        2 lines, unsaved in an editor

        edit app.txt, notes.txt
        app.txt
         1 def total(items):
         2    result = 0
         3    for item in items:
        -4       result += item
        +4       result += item.price
         5    return result
        notes.txt
        +1 title
         2 typed
         3 a \\x1B[2J\\u202Ewide row a \\x1B[2J\\u202Ewide row a \\x1B[2J\\u202Ewide row a …
        [Note: notes.txt was changed in Scribe and is unsaved; the disk is untouched.]

        edit app.txt
        stale: app.txt is stale: since tag
    """
    expected_later = ["+ 6 row 6\n… 34 more rows, ctrl+o to expand", "3 of 40 lines", "undo\nlong.txt\n- 1 row 1"]
    expected_later.append("multi_grep price | typed word\n")

    def check(screen):
        plain = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^ ", "", screen))
        assert [part for part in (textwrap.dedent(expected).strip(), *expected_later) if part not in plain] == [], plain

    check(screen := terminal.screen("All done."))
    assert "Warning" not in screen
    terminal.screen(" files · ")
    colours = dict(map(reversed, re.findall(r"(\x1b\[[\d;]+m)([-+]4) ", terminal.screen("All done.", "-e"))))
    assert colours["-4"] != colours["+4"]

    terminal.enter("/reload")
    check(terminal.screen("Reloaded"))
    terminal.press("C-o")
    terminal.screen("+40 row 40")


def test_explore_is_drawn_as_what_it_found(own_home, open_terminal, project):
    project.write(SHOP)
    terminal = open_terminal(own_home)
    terminal.use("explore", query="retry_upload")
    terminal.use("explore", query="where is a failed\nupload sent again", limit=1)
    terminal.use("explore")
    terminal.use("explore", query="xylophones")
    terminal.request.say("All done.")

    expected = """
        explore retry_upload
        retry_upload shop/uploads.py:4
        3 calls (1 unsure), 1 callee, 1 test
        explore where is a failed upload sent again limit=1
        retry_upload shop/uploads.py:4
        explore
        shop/ 4 files, 15 lines
        tests/ 1 file, 5 lines
        explore xylophones
        None of its words
    """
    screen = terminal.screen("All done.")
    assert " ".join(expected.split()) in " ".join(screen.split()), screen
    terminal.press("C-o")
    terminal.screen("return transmit(blob)")
