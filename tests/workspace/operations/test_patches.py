"""CREATE, retry, unified diffs and atomic batches."""

import json
import os
import random
import subprocess

import pytest

from support.local import lay_out, tree_of

TEN = "".join(f"line {number}\n" for number in range(1, 11))


def test_a_patch_creates_files_in_its_transaction(folder, agent):
    folder.write({"a.txt": "a\n"})
    creations = "[new/b.txt]\nCREATE:\n+[x]\n+\n+CREATE:\n\n[new/empty]\nCREATE"
    assert agent.refusal("edit", input=f"{creations}\n{agent.patch('a.txt', 'CUT 2')}").reason == "bad_range"
    assert folder.tree() == {"a.txt": b"a\n"}
    reply = agent.call("edit", input=f"{creations}\n{agent.patch('a.txt', 'SWAP 1:', '+A')}")
    assert folder.tree() == {"a.txt": b"A\n", "new/b.txt": b"[x]\n\nCREATE:\n", "new/empty": b""}
    assert [each["kind"] for each in reply["files"]] == ["changed", "created", "created"]
    agent.call("undo")
    assert os.listdir(folder.root) == ["a.txt"]


def test_a_new_file_may_take_the_place_of_one_that_moves(folder, agent):
    folder.write({"run.txt": "old\n"})
    (folder.root / "run.txt").chmod(0o755)
    before = tree_of(folder.root)
    agent.call("edit", input=f"[run.txt]\nCREATE:\n+shim\n{agent.patch('run.txt', 'MOVE real.txt')}")
    assert (folder.text("run.txt"), tree_of(folder.root)["real.txt"]) == ("shim\n", before["run.txt"])
    agent.call("undo")
    assert tree_of(folder.root) == before


def test_a_bad_create_changes_nothing(folder, agent):
    folder.write({"a.txt": "a\n"})
    for patch, reason in [
        ("[a.txt]\nCREATE:\n+x", "conflict"),
        ("[b.txt]\nCREATE:\n+x\n[./b.txt]\nCREATE:\n+y", "conflict"),
        (agent.patch("a.txt", "CREATE:", "+x"), "malformed"),
        ("[b.txt]\nCREATE:\n+x\nCUT 1", "malformed"),
        ("[b.txt]\nCREATE:\nx", "malformed"),
        ("[b.txt]\nSWAP 1:\n+x", "malformed"),
        ("[b/]\nCREATE:\n+x", "malformed"),
        ("[b.txt]\nCREATE:\n+\0", "binary"),
    ]:
        assert agent.refusal("edit", input=patch).reason == reason, patch
    assert folder.tree() == {"a.txt": b"a\n"}


def test_retry_sends_the_refused_patch_again_once(folder, agent):
    folder.write({"a.txt": TEN})
    assert agent.refusal("edit", retry=True).reason == "not_found"
    tag = agent.call("read", path="a.txt", limit=1)["tag"]
    assert agent.refusal("edit", input=f"[a.txt#{tag}]\nCUT 9").reason == "unseen"
    assert folder.client().refusal("edit", retry=True).reason == "not_found"
    agent.call("edit", retry=True, dryRun=True)
    agent.call("edit", retry=True)
    assert agent.refusal("edit", retry=True).reason == "not_found"
    assert folder.text("a.txt") == TEN.replace("line 9\n", "")


def test_retry_after_a_stale_refusal_is_the_renumbered_patch_with_its_new_files(folder):
    folder.write({"a.txt": TEN})
    header = folder.run("read", "a.txt", "--session", "shell").stdout.partition("\n")[0]
    folder.write({"a.txt": f"first\n{TEN}"})
    assert folder.run("edit", f"{header}\nCUT 2\n[b.txt]\nCREATE:\n+b", "--session", "shell").returncode == 1
    assert "ambiguous" in folder.run("edit", "--retry").stderr
    assert folder.run("edit", "--retry", "--session", "shell").returncode == 0
    assert folder.tree() == {"a.txt": b"first\n" + TEN.replace("line 2\n", "").encode(), "b.txt": b"b\n"}


def test_appending_needs_no_seen_line_but_the_current_tag(folder, agent):
    folder.write({"a.txt": TEN})
    tag = agent.call("read", path="a.txt", limit=1)["tag"]
    agent.call("edit", input=f"[a.txt#{tag}]\nINS.TAIL:\n+end")
    assert agent.refusal("edit", input=f"[a.txt#{tag}]\nINS.TAIL:\n+end").reason == "stale"
    assert folder.text("a.txt") == f"{TEN}end\n"


def random_tree(chance, old=None):
    def content():
        if chance.random() < 0.15:
            return b"\0" + random.Random(1).randbytes(900) + chance.randbytes(3)
        rows = [
            chance.choice([b"a\n", b"b\n", b"\n", b"-- x\n", b"++ y\n", b"c\r\n", "é\n".encode()]) for _ in range(30)
        ]
        return b"".join(rows)[: chance.choice([None, None, None, 0])] + chance.choice([b"", b"end"])

    tree = {}
    for name in ["a.txt", "with space.txt", 'é "q".txt', "d/x:1", "d/e/y"]:
        data, mode = (old or {}).get(name) or (content(), 0o644)
        if old and mode < 0o1000:
            rows = data.split(b"\n")
            rows[(at := chance.randrange(len(rows))) : at + chance.randrange(3)] = [b"new"] * chance.randrange(3)
            data = chance.choice([data, b"\n".join(rows), b"\n".join(rows), content()])
        else:
            data = content()
        if chance.random() < 0.85:
            entry = (b"a.txt", 0o120000) if chance.random() < 0.1 else (data, chance.choice([0o644, 0o644, 0o755]))
            tree[f"{name}2" if old and chance.random() < 0.2 else name] = entry
    return tree


def test_gits_diff_and_ours_lead_to_the_same_tree_as_git(project, tmp_path):
    agent, chance = project.client(), random.Random(17)
    repository = tmp_path / "repository"

    def git_tree(tree):
        lay_out(repository, tree)
        project.git("--work-tree", repository, "add", "--all")
        return project.git("write-tree").decode().strip()

    def files():
        return {path: entry for path, entry in tree_of(project.root).items() if entry}

    old = {}
    for _ in range(25):
        new = random_tree(chance, old)
        options = chance.choice([["-M"], ["-C", "-C"], ["--no-renames"], ["-U1"], ["-U0"]])
        diff = project.git("diff", "--binary", *options, git_tree(old), git_tree(new)).decode()
        ours = agent.call("apply", input=diff, dryRun=True)["diff"]
        for text in (diff, ours):
            commit = agent.call("apply", input=text)["commit"]
            assert files() == new, text
            if text is diff:
                agent.call("undo", id=commit)
                assert files() == old
        old = new


def test_a_copy_is_of_the_file_as_its_commit_found_it(project):
    def commit(files):
        project.write(files)
        project.git("add", "--all")
        project.git("commit", "--message", "A change")

    text = "".join(f"{number}\n" for number in range(40))
    first, second = text.replace("\n5\n", "\nfive\n"), text.replace("\n30\n", "\nthirty\n")
    commit({"a": text})
    commit({"a": first, "b": second})
    commit({"a": first + "end\n", "c": first})
    expected = project.tree()
    for command in (["format-patch", "--stdout"], ["log", "--reverse", "--patch"]):
        diff = project.git(*command, "-C", "-2").decode()
        assert diff.count("copy from a") == 2
        project.git("reset", "--hard", "HEAD~2")
        project.client().call("apply", input=diff)
        assert project.tree() == expected
        project.git("reset", "--hard", "ORIG_HEAD")


def diff_u(folder, old, new):
    folder.write({"a.txt.orig": old, "a.txt": new})
    diff = subprocess.run(["diff", "-u", "a.txt.orig", "a.txt"], cwd=folder.root, capture_output=True).stdout.decode()
    (folder.root / "a.txt.orig").rename(folder.root / "a.txt")
    return diff


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: f"top\n{text}"]
)
@pytest.mark.parametrize(
    "sent", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: f"Why\n\n{text}-- \n2\n"]
)
def test_a_plain_diff_fits_however_it_and_the_file_were_saved(folder, saved, sent):
    diff = diff_u(folder, TEN, new := TEN.replace("line 2\n", "two\n2\n"))
    folder.write({"a.txt": saved(TEN)})
    assert folder.run("apply", input=sent(diff)).returncode == 0
    assert folder.tree() == {"a.txt": saved(new).encode()}


def test_a_diff_that_does_not_fit_changes_nothing_and_says_where(folder, agent):
    good, appended = diff_u(folder, TEN, TEN.replace("line 5", "five")), diff_u(folder, TEN, f"{TEN}more\n")
    other = "--- /dev/null\n+++ b/b.txt\n@@ -0,0 +1 @@\n+b\n"
    for text, diff, reason, cause in [
        (TEN.replace("line 4", "four"), good, "stale", "line 4 is 'four'"),
        (f"x\n{TEN}{TEN}", good, "ambiguous", "lines 3 and 13"),
        (f"{TEN}more\n", appended, "stale", "already"),
        (TEN, good.removesuffix(" line 8\n"), "malformed", "counts"),
        (TEN, f"{good}+extra\n", "malformed", "counts"),
        (TEN, good.replace("a.txt", "missing.txt"), "not_found", "missing.txt"),
        (TEN, other.replace("b.txt", "a.txt"), "conflict", "already exists"),
        (TEN, "--- a/a.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-line 1\n", "stale", "removes"),
        (TEN, "diff --git a/../x b/../x\nnew file mode 100644\n", "outside_workspace", "outside"),
        (TEN, "diff --git a/x b/x\nindex 1..2 100644\nBinary files a/x and b/x differ\n", "malformed", "--binary"),
        (TEN, f"{good}[a.txt#0123456789ABCDEF]\nCUT 1\n", "malformed", "line"),
    ]:
        folder.write({"a.txt": text})
        refusal = agent.refusal("apply", input=other + diff)
        assert (refusal.reason, cause in refusal.message) == (reason, True), refusal.message
        assert folder.tree() == {"a.txt": text.encode()}


def test_a_series_of_diffs_and_a_patch_are_one_commit(folder, agent):
    second = diff_u(folder, TEN.replace("line 1\n", "1\n"), last := TEN.replace("line 1\n", "one\n"))
    first = diff_u(folder, TEN, TEN.replace("line 1\n", "1\n"))
    folder.write({"1.diff": first, "2.diff": second, "3.patch": "[b.txt]\nCREATE:\n+b\n"})
    reply = json.loads(folder.run("apply", "1.diff", "2.diff", "3.patch", "--json").stdout)
    assert (folder.text("a.txt"), [each["path"] for each in reply["files"]]) == (last, ["a.txt", "b.txt"])


def atomic(folder, *requests):
    lines = [json.dumps({"method": method, "params": params}) for method, params in requests]
    done = folder.run("batch", "--atomic", input="\n".join(lines))
    (reply,) = map(json.loads, done.stdout.splitlines())
    assert done.returncode == ("error" in reply)
    return reply


def test_an_atomic_batch_builds_on_itself_and_is_one_commit_or_none(folder, agent):
    folder.write({"kit/a.txt": "apple\n"})
    requests = [
        ("write", {"path": "kit/b.txt", "content": "apple pie\n"}),
        ("pillion/replace", {"old": "apple", "new": "pear", "constraints": "*.txt", "all": True}),
        ("move", {"source": "kit", "target": "box"}),
        ("edit", {"input": "[c.txt]\nCREATE:\n+pear"}),
        ("replace", {"old": "pear", "new": "plum", "path": "box/a.txt"}),
    ]
    error = atomic(folder, *requests, ("replace", {"old": "pie\npie", "new": "x", "constraints": "*"}))["error"]
    assert (error["data"]["reason"], error["data"]["request"]) == ("not_found", 6)
    for bad in [("grep", {"pattern": "x"}), ("write", {"path": "x"}), ("write", {"path": "kit/a.txt", "content": ""})]:
        assert "error" in atomic(folder, *requests[:2], bad)
    assert folder.tree() == {"kit/a.txt": b"apple\n"}

    result = atomic(folder, *requests)["result"]
    assert folder.tree() == {"box/a.txt": b"plum\n", "box/b.txt": b"pear pie\n", "c.txt": b"pear\n"}
    assert sorted(each["kind"] for each in result["files"]) == ["created", "created", "moved"]
    agent.call("undo", id=result["commit"])
    assert (folder.tree(), os.listdir(folder.root)) == ({"kit/a.txt": b"apple\n"}, ["kit"])


def test_the_help_of_undo_says_what_a_shell_must_give(folder):
    assert folder.run("undo").returncode == 1
    assert "give the ID" in " ".join(folder.run("undo", "--help").stdout.split())


def test_lines_move_between_files_without_being_written_again(folder, agent):
    folder.write({"a.txt": TEN.replace("\n", "\r\n"), "b.txt": "b\n"})
    source = agent.patch("a.txt").split("\n")[0]
    taken = agent.patch("b.txt", "INS.TAIL:", f"<{source} 3.=4", "+between", f"<{source} 9", f"<{source} 1")
    agent.call("edit", input=f"{source}\nCUT 2.=9\nINS.TAIL:\n<2\n{taken}\n[c.txt]\nCREATE:\n<{source} 5-6")
    assert folder.tree() == {
        "a.txt": b"line 1\r\nline 10\r\nline 2\r\n",
        "b.txt": b"b\nline 3\nline 4\nbetween\nline 9\nline 1\n",
        "c.txt": b"line 5\nline 6\n",
    }


def test_only_lines_that_were_seen_and_are_untouched_are_copied(folder, agent):
    folder.write({"a.txt": TEN})
    source = agent.call("read", path="a.txt", limit=2)["text"].split("\n")[0]
    create = f"[b.txt]\nCREATE:\n<{source} "
    for lines, reason in [("9", "unseen"), ("0", "bad_range"), ("2.=1", "bad_range"), ("1.=11", "bad_range")]:
        assert agent.refusal("edit", input=create + lines).reason == reason
    for patch in (create, "[b.txt]\nCREATE:\n<1", f"{source}\nCUT 1\n<{source} 2", "[b.txt]\nCREATE:\n<[a.txt] 1"):
        assert agent.refusal("edit", input=patch).reason == "malformed"
    folder.write({"a.txt": "new\n" + TEN.replace("line 2", "changed")})
    assert agent.refusal("edit", input=create + "2").reason == "stale"
    agent.call("edit", input=create + "1")
    assert folder.text("b.txt") == "line 1\n"


def test_copies_cannot_fill_the_memory(folder, agent):
    folder.write({"a.txt": ("x" * 999 + "\n") * 40})
    patch = agent.patch("a.txt", "INS.TAIL:", *["<1.=40"] * 2000)
    assert agent.refusal("edit", input=patch).reason == "too_large"
    assert agent.refusal("edit", input=agent.patch("a.txt", "INS.TAIL:", *["<1"] * 2001)).reason == "too_large"


def test_a_copy_takes_nothing_from_a_hidden_file(folder, agent):
    folder.write({"a.txt": TEN})
    source = agent.patch("a.txt").split("\n")[0]
    access = [{"source": "a rule", "hidden": [f"{folder.root}/a.txt"], "readOnly": []}]
    for header in (source, f"[a.txt#{'0' * 16}]"):
        refusal = agent.refusal("edit", input=f"[b.txt]\nCREATE:\n<{header} 3", access=access)
        assert (refusal.reason, "line 3" in refusal.message) == ("denied", False)


def test_bytes_of_an_unknown_encoding_are_not_mangled_by_a_copy(folder, agent):
    files = {"a.txt": b"caf\xe9\nb\n", "b.txt": b"b\n"}
    folder.write(files)
    source = agent.patch("a.txt").split("\n")[0]
    for start in ("[c.txt]\nCREATE:", agent.patch("b.txt", "INS.TAIL:"), f"{source}\nCUT 1\nINS.TAIL:"):
        assert agent.refusal("edit", input=f"{start}\n<{source} 1").reason == "encoding"
    assert folder.tree() == files


@pytest.mark.parametrize(("session", "flag"), [("mine", "--retry"), ("cli", "--rebase")])
def test_a_stale_refusal_in_a_shell_names_the_flag_that_mends_it(folder, session, flag):
    folder.write({"a.txt": TEN})
    patch = folder.run("read", "a.txt", "--session", session).stdout.split("\n")[0] + "\nCUT 9\n"
    folder.write({"a.txt": "new\n" + TEN})
    refusal = folder.run("edit", patch, "--session", session).stderr
    assert (flag in refusal, "data.retry" in refusal) == (True, False)
    assert folder.run("edit", flag, *([patch] if flag == "--rebase" else []), "--session", session).returncode == 0
    assert folder.text("a.txt") == "new\n" + TEN.replace("line 9\n", "")
