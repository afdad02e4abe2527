import os
import random
import stat

import pytest


@pytest.mark.parametrize(
    ("before", "rows", "after"),
    [
        (b"p\nq\r\nr\ns", ["SWAP 3:", "+x"], b"p\nq\r\nx\ns"),
        (b"p\nq\r\nr\ns", ["SWAP 2:", "+x", "+y"], b"p\nx\r\ny\r\nr\ns"),
        (b"p\r\nq", ["INS.TAIL:", "+x"], b"p\r\nq\r\nx"),
        (b"p\r\nq", ["CUT 2"], b"p"),
        (b"p\rq\n\nr\n", ["CUT 2"], b"p\r\r\nr\n"),
        (b"# caf\xe9\nn = 1\n", ["SWAP 2:", "+n = 2"], b"# caf\xe9\nn = 2\n"),
    ],
)
def test_endings_and_foreign_bytes_survive(folder, agent, before, rows, after):
    folder.write({"f.txt": before})
    agent.edit("f.txt", *rows)
    assert folder.bytes("f.txt") == after


def random_file(rng):
    """The codec, the BOM, and each line as (text, ending)."""
    codec = rng.choice(["utf-8", "utf-8", "utf-16-le", "utf-16-be"])
    words = ["a", " ", "\t", "\f", "\x85", "\u2028", "é", "🐍"] + ["\udce9", "\udcff"] * (codec == "utf-8")
    endings = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r"]])
    lines = [("x" + "".join(rng.choices(words, k=3)), rng.choice(endings)) for _ in range(rng.randint(3, 12))]
    if rng.random() < 0.3:
        lines[-1] = (lines[-1][0], "")
    return codec, "\ufeff" if codec != "utf-8" or rng.random() < 0.3 else "", lines


def test_random_edits_change_no_other_byte_and_their_diff_applies(project):
    agent, rng = project.client(), random.Random(7)
    for _ in range(150):
        codec, bom, lines = random_file(rng)
        before = (bom + "".join(text + end for text, end in lines)).encode(codec, "surrogateescape")
        expected, rows = [[line] for line in lines], []
        # The last line is left alone: whether it has an ending belongs to the file.
        for number in sorted(rng.sample(range(1, len(lines), 2), k=rng.randint(1, len(lines) // 2))):
            line, new = lines[number - 1], f"new {number}"
            hunk, expected[number - 1] = rng.choice(
                [
                    ([f"SWAP {number}:", f"+{new}"], [(new, line[1])]),
                    ([f"CUT {number}"], []),
                    ([f"INS.POST {number}:", f"+{new}"], [line, (new, line[1])]),
                ]
            )
            rows += hunk
        after = (bom + "".join(text + end for part in expected for text, end in part)).encode(codec, "surrogateescape")

        project.write({"f.txt": before})
        diff = agent.edit("f.txt", *rows)["diff"]
        assert project.tree() == {"f.txt": after}, (before, rows)
        agent.call("undo")
        assert project.bytes("f.txt") == before
        project.git("apply", "--whitespace=nowarn", input=diff.encode())
        assert project.bytes("f.txt") == after, diff


def test_mode_owner_and_extended_attributes_survive(folder, agent):
    folder.write({"run.sh": "a\n"})
    path = folder.root / "run.sh"
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o2751)
    os.setxattr(path, "user.origin", b"here")
    os.utime(path, (0, 0))
    before = path.stat()
    agent.edit("run.sh", "SWAP 1:", "+b")
    after = path.stat()
    assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (0o2751, before.st_uid, before.st_gid)
    assert os.getxattr(path, "user.origin") == b"here"
    assert after.st_mtime > 0


def test_hard_links_and_symlinks_show_the_edit(folder, agent):
    folder.write({"a": "a long line\n"})
    os.link(folder.root / "a", folder.root / "b")
    (folder.root / "c").symlink_to("a")
    agent.edit("a", "SWAP 1:", "+two")
    assert folder.text("b") == "two\n"
    agent.edit("c", "SWAP 1:", "+three")
    assert (folder.text("b"), (folder.root / "c").is_symlink()) == ("three\n", True)
    assert agent.refusal("edit", input=agent.patch("c", "REMOVE")).reason == "blocked"


def test_a_program_that_keeps_the_file_open_goes_on_writing_to_it(folder, agent):
    folder.write({"log": "a\n"})
    with open(folder.root / "log", "a") as log:
        agent.edit("log", "SWAP 1:", "+b")
        log.write("later\n")
    assert folder.tree() == {"log": b"b\nlater\n"}
