"""`history` with a path: the two sides of an editor's diff."""

import codecs


def texts(agent, commit, path):
    reply = agent.call("history", id=commit, path=path)
    return reply["before"], reply["after"]


def test_each_file_of_a_commit_has_its_text_before_and_after(folder, agent):
    folder.write({"wide.txt": codecs.BOM_UTF16_LE + "é\r\n".encode("utf-16-le"), "latin.txt": b"\xe9\nb\n"})
    folder.write({"gone.txt": "x\n", "old.txt": "y\n"})
    sections = [
        agent.patch("wide.txt", "SWAP 1:", "+ü"),
        agent.patch("latin.txt", "SWAP 2:", "+c"),
        agent.patch("gone.txt", "REMOVE"),
        agent.patch("old.txt", "MOVE new.txt"),
    ]
    commit = agent.call("edit", input="\n".join(sections))["commit"]

    assert texts(agent, commit, "wide.txt") == ("é\r\n", "ü\r\n")
    assert texts(agent, commit, "latin.txt") == ("\ufffd\nb\n", "\ufffd\nc\n")
    assert texts(agent, commit, "gone.txt") == ("x\n", None)
    assert texts(agent, commit, "./new.txt") == ("y\n", "y\n")


def test_a_path_needs_a_commit_that_changed_it(agent):
    commit = agent.call("write", path="a.txt", content="a\n")["commit"]
    assert texts(agent, commit, "a.txt") == (None, "a\n")
    assert agent.refusal("history", id=commit, path="b.txt").reason == "not_found"
    assert agent.refusal("history", path="a.txt").code == -32602
