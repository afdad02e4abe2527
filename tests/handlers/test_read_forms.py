"""read beyond one whole file."""

import base64

PYTHON = (
    "import os\n\n\nclass A:\n    # Why.\n    def f(self):\n        x = 1\n        return x\n\n    def g(self): ...\n"
)
JAVA = """class Node {
    /**
     * Gets it.
     */
    @Pure
    String attr(String key) {
        return key;
    }

    /** Sets it. */
    Node attr(String key, String value) {
        return this;
    }
}
"""
PNG = b"\x89PNG\r\n\x1a\n\0\0"


def ranges(agent, **params):
    return agent.call("read", **params)["shown"][0]["ranges"]


def test_one_line_shows_the_definition_around_it_or_its_neighbours(folder, agent):
    folder.write({"a.py": PYTHON, "long.py": "def f():\n" + "    x = 1\n" * 400, "a.txt": "x\n" * 100})
    assert ranges(agent, path="a.py:7:9") == [[5, 8]]
    assert ranges(agent, path="a.py:7", limit=2) == [[7, 8]]
    assert ranges(agent, path="long.py:200") == [[175, 225]]
    assert ranges(agent, path="a.txt:90") == [[65, 100]]
    assert agent.refusal("read", path="a.py:99").reason == "bad_range"


def test_a_negative_offset_counts_from_the_end(folder, agent):
    folder.write({"a.txt": "x\n" * 10, "empty": ""})
    assert ranges(agent, path="a.txt", offset=-3) == [[8, 10]]
    assert ranges(agent, path="a.txt", offset=-3, limit=1) == [[8, 8]]
    assert ranges(agent, path="a.txt", offset=-99) == [[1, 10]]
    assert folder.run("read", "empty", "--offset", "-1").returncode == 0


def test_overloads_come_together_with_their_comments_and_a_cut_says_that_it_left_one(folder, agent):
    folder.write({"Node.java": JAVA, "Long.java": JAVA.replace("return key;", "key += 1;\n" * 200)})
    assert ranges(agent, path="Node.java", symbol="attr") == [[2, 8], [10, 13]]
    assert ranges(agent, path="Node.java", symbol="attr", offset=3) == [[3, 8]]
    assert agent.refusal("read", path="Long.java", symbol="attr").reason == "ambiguous"
    assert "lines 2-4" in agent.edit("Node.java", "CUT.BLOCK 6", dryRun=True)["text"]
    assert "comment" not in agent.edit("Node.java", "CUT 2.=4", "CUT.BLOCK 6")["text"]


def test_a_folder_lists_its_entries_with_counts(folder, agent):
    folder.write(
        {"d/a.txt": "1\n2\n", "d/sub/x": "", "d/sub/y/z": "", "d/p.png": PNG, "d/o.log": "", ".gitignore": "*.log"}
    )
    reply = agent.call("read", path="d")
    entries = [{"name": "sub/", "files": 2}, {"name": "a.txt", "bytes": 4, "lines": 2}, {"name": "p.png", "bytes": 10}]
    assert (reply["entries"], reply["fileCount"]) == (entries, 4)
    page = agent.call("read", path="d/", limit=1, offset=2)
    assert (page["entries"], "offset=3" in page["text"]) == (entries[1:2], True)
    assert [each["name"] for each in agent.call("read", path=".")["entries"]] == ["d/", ".gitignore"]


def test_several_paths_share_the_room_and_one_failure_stops_no_other(folder, agent):
    folder.write({"big.txt": "x\n" * 5000, "wide.txt": f"{'y' * 999}\n" * 99, "a.py": PYTHON, "p.png": PNG})
    reply = agent.call("read", paths=["big.txt", "wide.txt", "nope", "p.png", "a.py:7"])
    shown = {each["path"]: each["ranges"] for each in reply["shown"]}
    assert (shown["big.txt"], shown["a.py"], shown["wide.txt"][0][1] > 5) == ([[1, 400]], [[5, 8]], True)
    assert [(each["path"], each["reason"]) for each in reply["failures"]] == [("nope", "not_found")]
    assert agent.refusal("read", paths=["nope", "never"]).reason == "not_found"
    assert folder.run("read", "a.py:1-1", "big.txt:2-2").stdout.splitlines()[1::2] == ["1:import os", "2:x"]


def test_an_image_comes_as_one_up_to_its_limit(folder, agent):
    folder.write({"p.dat": PNG, "huge.png": PNG + bytes(4_000_000)})
    assert agent.call("read", path="p.dat")["image"] == {
        "mimeType": "image/png",
        "data": base64.b64encode(PNG).decode(),
    }
    assert agent.refusal("read", path="huge.png").reason == "too_large"


def test_a_missing_file_names_the_nearest(folder, agent):
    folder.write(dict.fromkeys(["site/builders/html/__init__.py", "site/builders/text.py", "site/config.py"], ""))
    assert agent.refusal("read", path="site/builder/html.py").data["near"][0] == "site/builders/html/__init__.py"
    assert agent.refusal("read", path="text.py").data["near"] == ["site/builders/text.py"]
    assert agent.refusal("read", path="site/confg.py").data["near"][0] == "site/config.py"
    assert "near" not in agent.refusal("read", path="unheard/of.rs").data
