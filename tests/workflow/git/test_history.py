"""The `git` tool."""

import pytest

from support.gated import GOOD


@pytest.fixture
def reader(own_gated):
    own_gated.write({"app.py": f"{GOOD}# café\n", "keys.env": "SECRET=1\n"})
    own_gated.commit()
    own_gated.write({"notes.md": "two\n", "keys.env": "SECRET=2\n", "new.txt": ""})
    return own_gated.client()


def test_log_show_diff_and_blame(own_gated, reader):
    def text(action, **params):
        return reader.call("git", action=action, **params)["text"]

    assert [
        len(text("log", **params).split("\n")) for params in ({}, {"path": "notes.md"}, {"revision": "HEAD~.."})
    ] == [2, 1, 1]
    assert "+# café" in text("show")
    assert "+def double(n):" in text("show", revision="HEAD~", path="app.py")
    assert ("-one\n+two" in text("diff"), "new.txt" in text("diff"), "café" in text("diff")) == (True, True, False)
    assert ("+two" in (compared := text("diff", revision="HEAD~...HEAD")), "café" in compared) == (False, True)
    page = reader.call("git", action="blame", path="app.py", offset=2, limit=1)
    assert ("return 2 * n" in page["text"], page["nextOffset"]) == (True, 3)
    assert reader.call("git", limit=1)["nextOffset"] == 2
    assert own_gated.run("git", "blame", "app.py", "--offset", "3").stdout.endswith("# café\n")


def test_it_shows_nothing_that_may_not_be_read_and_runs_and_writes_nothing(own_gated, reader, tmp_path):
    own_gated.configure('[access]\ndeny = ["*.env"]\n')
    own_gated.write({".git/info/attributes": "* diff=own\n"})
    for key in ("diff.external", "diff.own.textconv", "core.pager"):
        own_gated.git("config", key, f"touch {tmp_path}/ran; cat")
    own_gated.git("config", "blame.ignoreRevsFile", "keys.env")
    for params in ({"action": "show"}, {"action": "diff"}, {"action": "blame", "path": "app.py"}):
        text = reader.call("git", **params)["text"]
        assert ("SECRET" in text, "café" in text or "+two" in text) == (False, True)
    for path, reason in ("keys.env", "denied"), ("../elsewhere", "outside_workspace"), ("missing", "io"):
        assert reader.refusal("git", action="blame", path=path).reason == reason
    for revision in (f"--output={tmp_path}/ran", "HEAD:keys.env", "HEAD..--all", "a\0"):
        assert reader.refusal("git", action="diff", revision=revision).reason == "not_found"
    assert not (tmp_path / "ran").exists()
