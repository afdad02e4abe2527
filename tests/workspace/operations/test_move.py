"""With no language server. `tests/real/servers/test_moves.py` has those."""

import os
import stat

import pytest

from support.local import tree_of


def leftovers(reply):
    return [(each["path"], each["line"]) for each in reply["references"]["leftovers"]]


def test_a_folder_moves_whole_in_one_commit_and_comes_back(folder, agent):
    folder.write({"a/kit/x.txt": "x\r\n", "a/kit/deep/blob": b"\0\1", "a/kit/out.log": "", ".gitignore": "*.log\n"})
    (folder.root / "a/kit/link").symlink_to("x.txt")
    (folder.root / "a/kit/x.txt").chmod(0o751)
    (folder.root / "a/kit/deep").chmod(0o700)
    before = tree_of(folder.root)
    assert agent.call("move", source="a/kit", target="b/c/tools", dryRun=True)["commit"] is None
    assert tree_of(folder.root) == before

    reply = agent.call("move", source="a/kit/", target="b/c/tools")
    assert tree_of(folder.root) == {path.replace("a/kit", "b/c/tools"): each for path, each in before.items()}
    assert ({each["kind"] for each in reply["files"]}, reply["warnings"]) == ({"moved"}, [])
    assert stat.S_IMODE((folder.root / "b/c/tools/deep").stat().st_mode) == 0o700
    agent.call("undo")
    assert tree_of(folder.root) == before


def test_empty_folders_move_and_come_back_too(folder, agent):
    folder.write({"kit/x.txt": "x\n"})
    (folder.root / "kit/empty/inner").mkdir(parents=True, mode=0o700)
    before = tree_of(folder.root)
    agent.call("move", source="kit", target="box")
    assert sorted(tree_of(folder.root)) == ["box/empty/inner", "box/x.txt"]
    agent.call("undo")
    assert tree_of(folder.root) == before


@pytest.mark.parametrize(("target", "path"), [("lib", "lib/x.txt"), ("new/", "new/x.txt"), ("lib/y.txt", "lib/y.txt")])
def test_a_target_that_is_a_folder_takes_the_file_in(folder, agent, target, path):
    folder.write({"x.txt": "x\n", "lib/other": ""})
    assert agent.call("move", source="x.txt", target=target)["files"][0]["path"] == path


def test_a_bad_move_changes_nothing_and_names_its_cause(folder, agent):
    folder.write({"kit/x.txt": "x\n", "y.txt": "y\n", "lib/kit/z": "", "vendor/dep/.git/HEAD": "", "open/a.txt": "a\n"})
    (folder.root / "link").symlink_to("y.txt")
    editor = folder.editor()
    editor.open("open/a.txt")
    editor.type("open/a.txt", "a", "b")
    before = tree_of(folder.root)
    for source, target, reason, cause in [
        ("kit", "kit/inner", "conflict", "into itself"),
        ("kit/x.txt", "y.txt", "conflict", "already exists"),
        ("kit", "y.txt", "conflict", "already exists"),
        ("kit", "lib", "conflict", "lib/kit already exists"),
        ("kit/x.txt", "y.txt/x.txt", "io", "y.txt"),
        ("y.txt", ".", "no_op", "already"),
        ("missing", "b", "not_found", "missing"),
        ("link", "b", "blocked", "symlink"),
        ("vendor", "b", "blocked", "repository"),
        ("open", "b", "conflict", "unsaved"),
        ("y.txt", str(folder.home / "y.txt"), "outside_workspace", "outside"),
        ("y.txt:1-2", "b", "ambiguous", "lines"),
    ]:
        refusal = agent.refusal("move", source=source, target=target)
        assert (refusal.reason, cause in refusal.message) == (reason, True), (source, target, refusal.message)
    assert tree_of(folder.root) == before


def test_a_relative_link_that_now_leads_elsewhere_is_a_warning(folder, agent):
    folder.write({"kit/x.txt": "x\n", "y.txt": ""})
    (folder.root / "kit/up").symlink_to("../y.txt")
    assert agent.call("move", source="kit", target="box")["warnings"] == []
    assert "deep/box/up" in agent.call("move", source="box", target="deep/box")["warnings"][0]


def test_links_follow_and_what_else_names_the_old_path_is_listed(folder, agent):
    folder.write(
        {
            "manual/guide/zebra.md": "[up](../intro.md)\n[gone](../never.md)\n[web](https://example.org/intro.md)\n",
            "manual/intro.md": "A zebra.\n[a](guide/zebra.md#top)\n[b](other/zebra.md)\n[c]: ./guide/zebra.md\n"
            "```\n[d](guide/zebra.md)\n```\n",
            "manual/other/zebra.md": "",
            "book.toml": 'pages = ["manual/guide/zebra.md"]\nanimal = "zebra"\n',
            "show.js": 'read("./manual/guide/zebra.md")\n',
        }
    )
    reply = agent.call("move", source="manual/guide/zebra.md", target="zoo/")
    links = ["[a](../zoo/zebra.md#top)", "[b](other/zebra.md)", "[c]: ../zoo/zebra.md"]
    assert folder.text("manual/intro.md").split("\n")[1:4] == links
    assert folder.text("zoo/zebra.md").startswith("[up](../manual/intro.md)\n[gone](../never.md)\n")
    lines = [("book.toml", 1), ("manual/intro.md", 6), ("show.js", 1)]
    assert leftovers(reply) == lines
    seen = {(each["path"], first) for each in reply["shown"] for first, _ in each["ranges"]}
    assert seen >= set(lines)
    assert reply["text"].count("Moved") == 1
    assert not os.path.exists(folder.root / "manual/guide")


def test_with_no_server_the_reply_never_says_that_imports_were_updated(folder, agent):
    folder.write({"src/okapi.ts": "export const a = 1\n", "src/main.ts": 'import { a } from "./okapi.js"\n'})
    for reply in (
        agent.call("move", source="src/okapi.ts", target="lib/", dryRun=True),
        agent.edit("src/okapi.ts", "MOVE o.ts"),
    ):
        references = reply["references"]
        assert (references["updated"], references["complete"], len(references["doubts"])) == ([], False, 1)
        assert leftovers(reply) == [("src/main.ts", 1)] and "No import was updated" in reply["text"]


def test_the_command_moves_and_keeps_the_shells_own_folder(folder):
    folder.write({"here/x.txt": "x\n"})
    assert folder.run("move", "x.txt", "../there/", folder="here").returncode == 0
    assert (folder.tree(), (folder.root / "here").is_dir()) == ({"there/x.txt": b"x\n"}, True)


def test_an_alias_of_the_old_path_is_listed_unless_it_means_another_projects_folder(folder, agent):
    user = 'import { a } from "@/gnu/a"\n'
    files = {"src/gnu/a.ts": "", "src/main.ts": user, "src/lib/b.ts": user}
    folder.write({f"{app}/{path}": text for app in ("one", "two") for path, text in files.items()})
    reply = agent.call("move", source="one/src/gnu", target="one/src/lib/")
    assert leftovers(reply) == [("one/src/lib/b.ts", 1), ("one/src/main.ts", 1)]


def test_an_empty_folder_does_not_keep_the_old_path_alive(folder, agent):
    folder.write({"kit/.env": "", "kit/x.txt": "", ".gitignore": "/kit/.env\n"})
    (folder.root / "kit/empty").mkdir()
    assert leftovers(agent.call("move", source="kit", target="box")) == [(".gitignore", 1)]


def test_a_symlink_that_a_move_leaves_dangling_is_named(folder, agent):
    folder.write({"kit/x.txt": "", "kitchen/y.txt": ""})
    links = {"near": "kit/x.txt", "kitchen/up": "../kit", "kit/whole": folder.root / "kit/x.txt", "fine": "kitchen"}
    for name, target in links.items():
        (folder.root / name).symlink_to(target)
    warnings = agent.call("move", source="kit", target="box")["warnings"]
    assert [each.split()[0] for each in warnings] == ["box/whole", "kitchen/up", "near"]


@pytest.mark.parametrize(
    ("files", "target", "lines"),
    [
        (
            {
                "src/Net/Curl/Ibis.php": "<?php\nnamespace App\\Net\\Curl;\nfinal class Ibis {}\n",
                "src/Net/Curl/Near.php": "<?php\nnamespace App\\Net\\Curl;\nIbis::run($Ibis);\nOther\\Ibis::run();\n",
                "src/Net/User.php": "<?php\nCurl\\Ibis::run();\nIbis::other();\n",
                "wiring.json": '["App\\\\Net\\\\Curl\\\\Ibis"]\n',
            },
            "src/Http/Runner.php",
            "src/Http/Runner.php:2 src/Http/Runner.php:3 src/Net/Curl/Near.php:3 src/Net/User.php:2 wiring.json:1",
        ),
        (
            {
                "app/net/Ibis.java": "package app.net;\nclass Ibis {}\n",
                "app/net/Near.java": "package app.net;\nclass Near extends Ibis {}\n",
                "app/net/Mended.java": "package app.net;\nimport app.http.Ibis;\nclass Mended extends Ibis {}\n",
            },
            "no-name/http/",
            "app/net/Near.java:2 no-name/http/Ibis.java:1",
        ),
    ],
)
def test_a_type_that_is_named_by_its_place_is_listed(folder, agent, files, target, lines):
    folder.write(files)
    reply = agent.call("move", source=next(iter(files)), target=target)
    assert [f"{path}:{line}" for path, line in leftovers(reply)] == lines.split()


def test_several_sources_go_into_a_folder_in_one_commit(folder, agent):
    folder.write({"a.h": "", "a.c": '#include "a.h"\n', "kit/x.txt": "", "b.c": '#include "a.h"\n'})
    before = tree_of(folder.root)
    for sources, target, reason in (
        (["a.h", "a.c"], "text", "conflict"),
        (["a.h", "a.c"], "b.c", "conflict"),
        (["a.h", "./gone.c"], "text/", "not_found"),
        (["kit", "kit/x.txt"], "text/", "overlap"),
    ):
        assert agent.refusal("move", sources=sources, target=target).reason == reason
    assert tree_of(folder.root) == before
    agent.call("move", sources=["a.h", "a.c", "kit", "./a.h"], target="text/")
    assert [folder.text(each) for each in ("text/a.c", "b.c")] == ['#include "a.h"\n', '#include "text/a.h"\n']
    assert folder.text("text/kit/x.txt") == ""
    agent.call("undo")
    assert tree_of(folder.root) == before


def test_a_bare_name_means_the_only_such_file(folder, agent):
    folder.write({"src/one.txt": "1", "src/two.txt": "", "docs/two.txt": "", "src/deep/keep": ""})
    assert agent.refusal("move", source="two.txt", target="src/deep/").reason == "ambiguous"
    assert agent.refusal("move", source="one.txt", target="new/").reason == "ambiguous"
    assert agent.refusal("move", source="./one.txt", target="docs/").reason == "not_found"
    folder.write({"done.txt": "", "docs/deep.txt": ""})
    assert agent.refusal("move", source="one.txt", target="done.txt").reason == "ambiguous"
    assert agent.refusal("move", source="deep", target="./new/").reason == "ambiguous"
    for source, target, path in (
        ("one.txt", "uno.txt", "src/uno.txt"),
        ("uno", "deep/", "src/deep/uno.txt"),
        ("uno.txt", "docs", "docs/uno.txt"),
    ):
        assert [each["path"] for each in agent.call("move", source=source, target=target)["files"]] == [path]


def test_the_command_takes_sources_as_mv_does(project):
    project.write({"a": "", "b": "", "c": ""})
    assert project.run("move", "a", "b", "c", "x/").returncode == 0
    assert project.run("move", "--target", "y/", "x/a", "x/b").returncode == 0
    assert project.run("move", "--source", "x/c", "d").returncode == 0
    assert [project.run("move", *words).returncode for words in (["d"], ["--source", "d", "y/a", "z/"])] == [2, 2]
    assert [project.text(each) for each in ("y/a", "y/b", "d")] == ["", "", ""]


def test_a_name_that_leaves_too_much_out_is_refused(folder, agent):
    folder.write({"top.txt": "", "shop/a.py": "def f(): ...\n", "shop/orders/cart.py": "", "shop/credentials.json": ""})
    before = tree_of(folder.root)
    for params in (
        {"source": "a", "target": "shop/b"},
        {"source": "a", "target": "shop.b"},
        {"sources": ["top.txt", "a.py"], "target": "orders/"},
        {"source": "a.py", "target": "cart.py", "symbols": ["f"]},
        {"source": "shop/a.py", "target": "cart.py", "symbols": ["f"]},
        {"sources": ["shop/orders"], "target": "new/"},
    ):
        assert agent.refusal("move", **params).reason == "ambiguous"
    assert agent.refusal("move", source="credentials", target="./plain.json").reason == "blocked"
    assert tree_of(folder.root) == before
    agent.call("move", source="shop/orders/", target="new/")
    agent.call("move", source="a", target="b.py")
    assert [folder.text(each) for each in ("new/cart.py", "shop/b.py")] == ["", "def f(): ...\n"]


def test_a_path_with_spaces_or_brackets_is_followed_in_links_and_listed_elsewhere(folder, agent):
    fenced = "- ```\r\n  [x](<my file.md>)\r\n  ```\r\n"
    links = '\ufeff{fenced}[a](<{0}my file.md#top>) [b]( {0}{1}.md "B")\r\n> ~~~\r\n> [x](b(1).md)\r\n> ~~~'
    folder.write({"d/my file.md": "", "d/b(1).md": "", "d/escaped.md": "[a](my%20file.md)\n"})
    folder.write({"d/all.md": links.format("", "b(1)", fenced=fenced), "run.js": 'read("./d/my file.md")\n'})
    reply = agent.call("move", sources=["d/my file.md", "d/b(1).md"], target="d/new/")
    assert (folder.root / "d/all.md").read_bytes().decode() == links.format("new/", "b%281%29", fenced=fenced)
    assert folder.text("d/escaped.md") == "[a](new/my%20file.md)\n"
    assert leftovers(reply) == [("d/all.md", 2), ("d/all.md", 6), ("run.js", 1)]


def test_a_link_to_an_ignored_file_that_stays_is_kept(folder, agent):
    folder.write(
        {".gitignore": "*.log\n", "kit/a": "", "kit/b": "", "kit/c.log": "", "a.md": "[a](kit/a) [c](kit/c.log)"}
    )
    agent.call("move", sources=["kit/a", "kit/b"], target="box/")
    assert folder.text("a.md") == "[a](box/a) [c](kit/c.log)"


def test_a_build_keeps_what_is_no_source_and_its_other_old_names_are_listed(folder, agent):
    builds = {
        "CMakeLists.txt": "check_include_file(\n  ibis.h HAVE)\ninstall(FILES {}ibis.h RENAME ibis.h)\n",
        "meson.build": "cc.has_header('ibis.h')\ninstall_headers('{}ibis.h')\n",
        "Makefile.am": "a_SOURCES = $(srcdir)/{}ibis.h\n",
    }
    folder.write({"ibis.h": "", **{path: text.format("") for path, text in builds.items()}})
    folder.write({"kit/CMakeLists.txt": "set(A ${TOP}/ibis.h)\nadd_subdirectory(heron)\n", "kit/heron/a.txt": ""})
    assert ("kit/CMakeLists.txt", 1) in leftovers(agent.call("move", source="ibis.h", target="compat/"))
    assert [folder.text(path) for path in builds] == [text.format("compat/") for text in builds.values()]
    assert leftovers(agent.call("move", source="kit/heron", target="kit/egret")) == [("kit/CMakeLists.txt", 2)]


def test_a_link_that_is_only_typed_so_far_follows_in_the_editor(folder, agent):
    folder.write({"a.txt": "", "b.txt": "", "notes.md": "later\n"})
    editor = folder.editor()
    editor.open("notes.md")
    editor.type("notes.md", "later", "[a](a.txt)")
    editor.sync()
    agent.call("move", sources=["a.txt", "b.txt"], target="box/")
    assert ("[a](box/a.txt)" in agent.call("read", path="notes.md")["text"], folder.text("notes.md")) == (
        True,
        "later\n",
    )
    agent.call("undo")
    assert "[a](a.txt)" in agent.call("read", path="notes.md")["text"]


def test_a_brief_reply_names_the_move_once(folder, agent):
    folder.write({"a.txt": "", **{f"far/{number}.txt": "" for number in range(100)}})
    text = agent.call("move", sources=["a.txt", "far"], target="box/")["text"]
    assert ("shows all of it" in text, text.count("Moved a.txt")) == (True, 1)
