import re

import pytest

SOURCE = "def f(x):\n    return call(x)\n\n\ndef g(x):\n    return call(-x)\n"


@pytest.fixture(autouse=True)
def many(folder):
    folder.write({f"some/long/folder/module_{number}.py": SOURCE for number in range(139)})


def printed_rows(reply):
    sections = re.findall(r"^\[(.*)#\w{16}\]\n((?:(?!\[.*#\w{16}\]).*\n)*)", reply["text"], re.MULTILINE)
    return {(path, int(number)) for path, rows in sections for number in re.findall(r"^(\d+):", rows, re.MULTILINE)}


def test_a_change_that_breaks_many_files_says_so_first_and_briefly(folder, agent):
    params = {"old": "call(", "new": "call((", "constraints": "*.py", "all": True}
    before = folder.tree()
    refusal = agent.refusal("replace", **params, strict=True)
    assert (refusal.reason, len(refusal.data["warnings"]), len(refusal.message) < 4000) == ("syntax", 139, True)
    assert folder.tree() == before

    dry_run, reply, undo = (
        agent.call("replace", **params, dryRun=True),
        agent.call("replace", **params),
        agent.call("undo"),
    )
    rows = reply["text"].split("\n")
    assert ("278 places" in rows[0], "139 files" in rows[1], rows[2][:8]) == (True, True, "Warning:")
    assert [len(each["text"]) <= 4000 and each["diff"].count("diff --git") for each in (dry_run, reply, undo)] == [
        139
    ] * 3
    for each in (reply, undo):
        seen = {
            (e["path"], line) for e in each["shown"] for first, last in e["ranges"] for line in range(first, last + 1)
        }
        assert len({path for path, _ in printed_rows(each)}) > 2
        assert each is undo or seen == printed_rows(each)


def test_one_long_change_is_brief_too_and_gives_its_tag(folder, agent):
    reply = agent.edit("some/long/folder/module_0.py", "INS.HEAD:", *[f"+value_{n} = {'1' * 60}" for n in range(150)])
    assert len(reply["text"]) <= 4000 and reply["files"][0]["tag"] in reply["text"]
    assert 20 < len(printed_rows(reply)) < 150


def test_a_move_of_many_files_is_brief(agent):
    reply = agent.call("move", source="some", target="other")
    assert len(reply["text"]) <= 4000 and len(reply["files"]) == 139


@pytest.mark.parametrize("where", [{"path": "a.txt"}, {"constraints": "*"}])
def test_one_wrong_letter_gets_the_nearest_text(folder, agent, where):
    folder.write({"a.txt": "retry = 1\nif ready:\n    retry_limit = 30\n"})
    for old, lines in [("retry_limet = 30", [[3, 3]]), ("if reedy:\n    retry_limit", [[2, 3]])]:
        assert agent.refusal("replace", old=old, new="", **where).data["shown"][0]["ranges"] == lines
    assert "shown" not in agent.refusal("replace", old="nothing like it", new="", **where).data
