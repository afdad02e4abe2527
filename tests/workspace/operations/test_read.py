import os
import socket

import pytest


def test_a_long_file_stops_at_2000_lines_and_says_how_to_go_on(folder, agent):
    folder.write({"f.txt": "x\n" * 2500})
    read = agent.call("read", path="f.txt")
    assert read["text"].endswith("\n2000:x\n[Showing lines 1-2000 of 2500. Use offset=2001 to continue.]")
    assert (read["lineCount"], read["shown"]) == (2500, [{"path": "f.txt", "tag": read["tag"], "ranges": [[1, 2000]]}])
    assert agent.call("read", path="f.txt", offset=2001)["text"].endswith("\n2500:x")


def test_a_wide_file_stops_at_50_kib(folder, agent):
    folder.write({"f.txt": ("é" * 500 + "\n") * 100})
    read = agent.call("read", path="f.txt")
    assert 49 * 1024 < len(read["text"].encode()) < 51 * 1024
    assert read["shown"][0]["ranges"] == [[1, 51]]
    assert "offset=52" in read["text"]


def test_an_offset_past_the_end_is_a_bad_range(folder, agent):
    folder.write({"f.txt": "a\n"})
    assert agent.refusal("read", path="f.txt", offset=2).reason == "bad_range"


@pytest.mark.parametrize(
    "data",
    [b"a\nb\n", b"a\r\nb\r\n", b"a\rb\r", b"\xef\xbb\xbfa\nb\r\n", "\ufeffa\r\nb\r\n".encode("utf-16-be")],
)
def test_the_tag_and_rows_ignore_how_a_file_was_saved(folder, agent, data):
    folder.write({"f.txt": data})
    assert agent.call("read", path="f.txt")["text"] == "[f.txt#911169DDAAF146AF]\n1:a\n2:b"


def test_other_bytes_show_as_replacement_characters_until_a_codec_is_named(project):
    project.write({"old/f.txt": b"caf\xe9\nn = 1\n"})
    agent = project.client()
    text = agent.call("read", path="old/f.txt")["text"]
    assert "1:caf\ufffd\n" in text
    assert "`encoding` setting" in text
    assert agent.refusal("edit", input=agent.patch("old/f.txt", "SWAP 2:", "+né")).reason == "encoding"

    project.write({"pillion.toml": '\ufeff[encoding]\r\n"old/*.txt" = "latin-1"\r\n'})
    assert agent.call("read", path="old/f.txt")["text"].endswith("1:café\n2:n = 1")
    agent.edit("old/f.txt", "SWAP 2:", "+né")
    assert project.bytes("old/f.txt") == b"caf\xe9\nn\xe9\n"
    refusal = agent.refusal("edit", input=agent.patch("old/f.txt", "SWAP 2:", "+🐍"))
    assert (refusal.reason, "U+1F40D" in refusal.message) == ("encoding", True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[encoding", "line 1|end of document"),
        ('[encoding]\n"*.txt" = "klingon"', "klingon"),
        ("[demon]", "demon"),
        ('[daemon]\nidle_seconds = "long"', "idle_seconds"),
        ('[read]\nfolders = ["/"]', "user's config.toml"),
    ],
)
def test_broken_settings_are_reported_and_can_be_mended(project, settings, cause):
    project.write({"pillion.toml": settings})
    agent = project.client()
    note = agent.call("read", path="pillion.toml")["text"].split("\n")[-1]
    assert "pillion.toml is ignored" in note
    assert any(words in note for words in cause.split("|"))
    agent.call("write", path="pillion.toml", content="# Nothing.\n")
    assert "ignored" not in agent.call("read", path="pillion.toml")["text"]


def test_what_is_not_a_text_file_is_refused_by_name(folder, agent, monkeypatch):
    folder.write({"image.png": b"\x89PNG\0\0", "cut.txt": b"\xff\xfea\0b", "sub/f": ""})
    os.mkfifo(folder.root / "pipe")
    (folder.root / "loop").symlink_to("loop")
    with open(folder.root / "huge", "wb") as huge:
        huge.truncate(64 * 2**20 + 1)
    monkeypatch.chdir(folder.root)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    expected = {
        "image.png": ("binary", "NUL"),
        "cut.txt": ("binary", "utf-16"),
        "pipe": ("io", "FIFO"),
        "socket": ("io", "socket"),
        "sub": ("io", "folder"),
        "loop": ("io", "symbolic links"),
        "huge": ("too_large", "64 MiB"),
        "n" * 300: ("io", "too long"),
    }
    for path, (reason, cause) in expected.items():
        for tool, params in (
            ("read", {"path": path}),
            ("write", {"path": path, "content": "x"}),
            ("edit", {"input": f"[{path}#0123456789ABCDEF]\nCUT 1"}),
        ):
            if (tool, path) == ("read", "sub"):
                continue
            refusal = agent.refusal(tool, **params)
            assert (refusal.reason, path in refusal.message, cause in refusal.message) == (reason, True, True), refusal
    assert agent.refusal("read", path="missing").reason == "not_found"
    assert agent.refusal("read", path="image.png/inside").reason == "not_found"


@pytest.mark.parametrize(("raw", "name"), [(b"caf\xe9.txt", r"caf\xE9.txt"), (b"a\nb.txt", r"a\x0Ab.txt")])
def test_an_unprintable_file_name_is_escaped_and_can_be_edited(folder, agent, raw, name):
    folder.write({os.fsdecode(raw): "a\n"})
    assert agent.call("read", path=os.fsdecode(raw))["text"].startswith(f"[{name}#")
    assert agent.edit(name, "SWAP 1:", "+b")["files"][0]["path"] == name
    assert folder.tree() == {os.fsdecode(raw): b"b\n"}
    assert name in agent.call("history", limit=1)["text"]


def test_paths_resolve_against_the_clients_folder_and_print_relative_to_it(folder):
    folder.write({"top.txt": "a\n", "sub/[a]#b c.txt": "b\n"})
    agent = folder.client(folder="sub")
    assert agent.call("read", path=str(folder.root / "top.txt"))["text"].startswith("[../top.txt#")
    agent.edit("./[a]#b c.txt", "SWAP 1:", "+c")
    assert folder.text("sub/[a]#b c.txt") == "c\n"


def test_nothing_outside_the_workspace_or_inside_git_is_read_or_changed(project):
    outside = project.root.parent / "work-other"
    outside.mkdir()
    (outside / "secret").write_text("s\n")
    (project.root / "link").symlink_to(outside / "secret")
    (project.root / "dangling").symlink_to(outside / "new")
    (project.root / "door").symlink_to(outside)
    project.write({"f.txt": "a\n"})
    agent = project.client()
    for path in (
        "../work-other/secret",
        str(outside / "secret"),
        "link",
        "dangling",
        "door/new",
        ".git/config",
        "a/.jj/x",
    ):
        assert agent.refusal("read", path=path).reason == "outside_workspace"
        assert agent.refusal("write", path=path, content="x", force=True).reason == "outside_workspace"
        assert agent.refusal("edit", input=agent.patch("f.txt", f"MOVE {path}")).reason == "outside_workspace"

    project.configure(f'[read]\nfolders = ["{outside}"]')
    assert agent.refusal("edit", input=agent.patch(str(outside / "secret"), "CUT 1")).reason == "outside_workspace"
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"secret": "s\n"}
