import pytest

TEN = "".join(f"line {number}\n" for number in range(1, 11))


def test_write_creates_folders_and_counts_as_seen(folder, agent):
    tag = agent.call("write", path="a/b/f.txt", content="1:kept as given\r\ntwo")["files"][0]["tag"]
    agent.call("edit", input=f"[a/b/f.txt#{tag}]\nSWAP 2:\n+2")
    assert folder.tree() == {"a/b/f.txt": b"1:kept as given\r\n2"}


def test_writing_the_same_content_commits_nothing(folder, agent):
    folder.write({"f.txt": TEN})
    assert agent.call("write", path="f.txt", content=TEN)["commit"] is None


def test_anothers_change_makes_write_stale_until_the_file_is_read_whole(folder, agent):
    folder.write({"f.txt": TEN})
    agent.call("read", path="f.txt")
    folder.write({"f.txt": TEN + "theirs\n"})
    assert agent.refusal("write", path="f.txt", content="x\n").reason == "stale"
    header = agent.call("grep", pattern="line 1", word=True)["text"].split("\n")[0]
    assert agent.refusal("write", path="f.txt", content="x\n").reason == "stale"
    agent.call("edit", input=f"{header}\nSWAP 1:\n+an edit teaches nothing about the rest")
    assert agent.refusal("write", path="f.txt", content="x\n").reason == "stale"
    agent.call("read", path="f.txt", limit=6)
    agent.call("read", path="f.txt", offset=7)
    agent.call("write", path="f.txt", content="x\n")


def test_a_sessions_own_edits_do_not_make_write_stale(folder, agent):
    folder.write({"f.txt": TEN})
    agent.edit("f.txt", "INS.HEAD:", "+moves everything")
    agent.call("write", path="f.txt", content="x\n")
    assert folder.text("f.txt") == "x\n"


def test_force_overwrites_and_undo_brings_the_bytes_back(folder, agent):
    folder.write({"f.txt": TEN, "image": b"\0\1\2"})
    agent.call("read", path="f.txt")
    folder.write({"f.txt": "theirs\n"})
    for path in ("f.txt", "image"):
        agent.call("write", path=path, content="x\n", force=True)
    assert folder.tree() == {"f.txt": b"x\n", "image": b"x\n"}
    agent.call("undo")
    agent.call("undo")
    assert folder.tree() == {"f.txt": b"theirs\n", "image": b"\0\1\2"}


def test_a_utf_16_file_stays_utf_16(folder, agent):
    folder.write({"f.txt": "\ufeffa\r\n".encode("utf-16-le")})
    agent.call("read", path="f.txt")
    agent.call("write", path="f.txt", content="é\r\n")
    assert folder.bytes("f.txt") == "\ufeffé\r\n".encode("utf-16-le")


@pytest.mark.parametrize("before", [b"\xef\xbb\xbfa\r\nb\r\nc", b"caf\xe9\nb\r\nc\n"])
def test_a_copied_read_loses_its_prefixes_and_keeps_the_files_form(folder, agent, before):
    folder.write({"f.txt": before})
    copied = agent.call("read", path="f.txt")["text"]
    agent.call("write", path="f.txt", content=copied.replace("2:b", "2:B") + "\n")
    assert folder.bytes("f.txt") == before.replace(b"\nb", b"\nB")


def test_any_other_copied_read_is_refused(folder, agent):
    files = {"f.txt": TEN.encode(), "other.txt": TEN.encode(), "wide.txt": b"x" * 20_000 + b"\n"}
    folder.write(files)
    whole = agent.call("read", path="f.txt")["text"]
    for path, content, reason in [
        ("f.txt", agent.call("read", path="f.txt", limit=3)["text"], "malformed"),
        ("f.txt", agent.call("read", path="f.txt", offset=3)["text"], "malformed"),
        ("f.txt", whole.replace("4:line 4\n", ""), "malformed"),
        ("f.txt", "[f.txt#0000000000000000]\n1:x", "stale"),
        ("other.txt", whole, "malformed"),
        ("new.txt", whole, "malformed"),
        ("wide.txt", agent.call("read", path="wide.txt")["text"], "malformed"),
    ]:
        assert agent.refusal("write", path=path, content=content).reason == reason
    assert folder.tree() == files


def test_a_file_in_a_folders_place_is_an_io_refusal(folder, agent):
    folder.write({"f.txt": "a\n"})
    assert agent.refusal("write", path="f.txt/new/g.txt", content="x").reason == "io"
    assert folder.tree() == {"f.txt": b"a\n"}


def test_a_partial_copied_read_without_its_notice_drops_no_unseen_line(folder, agent):
    folder.write({"f.txt": TEN})
    partial = agent.call("read", path="f.txt", limit=3)["text"].rpartition("\n")[0]
    assert (agent.refusal("write", path="f.txt", content=partial).reason, folder.text("f.txt")) == ("unseen", TEN)


def test_write_stays_stale_after_a_restore_and_after_anothers_move(folder, agent):
    folder.write({"a": TEN, "b": TEN})
    for path in "ab":
        agent.call("read", path=path)
    folder.write({"a": "theirs\n"})
    folder.client().edit("b", "MOVE c")
    agent.call("restore", shown=[])
    assert [agent.refusal("write", path=path, content="x").reason for path in "ab"] == ["stale", "stale"]


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        ("\ufeffa\r\nb\r\n", "a\nB\nc\n", "\ufeffa\r\nB\r\nc\r\n"),
        ("\ufeffa\n", "\ufeffb", "\ufeffb"),
        ("a\r\nb\nc\r\n", "a\nb\nC", "a\r\nb\nC"),
        ("a\r\n", "\ufeffb\n", "\ufeffb\r\n"),
        ("a\r\n", "its\nown\r\n", "its\nown\r\n"),
        ("\ufeffa\r\n", "a\n", "\ufeffa\r\n"),
        ("a\r\n", "", ""),
    ],
)
def test_read_then_write_keeps_the_bom_and_the_line_ends(folder, agent, before, content, after):
    folder.write({"f.txt": before})
    agent.call("read", path="f.txt")
    agent.call("write", path="f.txt", content=content)
    assert folder.text("f.txt") == after


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le"])
def test_force_writes_the_bytes_as_given_and_says_what_that_drops(folder, agent, codec):
    folder.write({"f.txt": "\ufeffa\r\n".encode(codec)})
    assert "lost its BOM and CR line ends" in agent.call("write", path="f.txt", content="b\n", force=True)["text"]
    assert folder.bytes("f.txt") == b"b\n"


def test_force_writes_content_that_starts_with_a_header(folder):
    patch = "[src/app.py#0123456789ABCDEF]\nCUT 1\n"
    assert folder.run("write", "fix.patch", input=patch).returncode == 1
    assert folder.run("write", "--force", "fix.patch", input=patch).returncode == 0
    assert folder.text("fix.patch") == patch
