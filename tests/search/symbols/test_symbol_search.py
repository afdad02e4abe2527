import threading
from contextlib import ExitStack

import pytest

from pillion.search.symbols.symbols import definitions
from pillion.server.daemon.wiring import build_services
from pillion.workspace.call import Call
from pillion.workspace.view.paths import Paths
from support.client import wait_until
from support.project import Project

FILES = {
    "app/users.py": "class UserService:\n    def load_user(self):\n        pass\n\ndef load_user_list(): ...\n",
    "app/main.py": "from users import UserService\nUserService().load_user()\n",
    "web/api.ts": "export const loadUser = async () => {\n};\nexport enum Colour {\n  Crimson,\n}\n",
    "lib/pages.h": "int copy_page_range(void);\n",
    "lib/pages.c": "static int\ncopy_page_range(void)\n{\n}\n",
    "lib/Shop.java": "class Shop {\n  Result checkOut(int a) {\n  }\n}\n",
    "bin/deploy": "#!/bin/sh\nroll_out() {\n  :\n}\n",
    "README.md": "# Getting started\n",
    "notes.txt": "def load_user(): is only prose\n",
}


def search(agent, query, **params):
    return [(each["path"], each["qualifiedName"]) for each in agent.call("outline", query=query, **params)["symbols"]]


def test_exact_names_come_first(folder, agent):
    folder.write(FILES)
    assert search(agent, "load_user") == [
        ("app/users.py", "UserService.load_user"),
        ("web/api.ts", "loadUser"),
        ("app/users.py", "load_user_list"),
    ]
    assert search(agent, "loadUser")[0] == ("web/api.ts", "loadUser")
    assert search(agent, "load_user", constraints="*.ts") == [("web/api.ts", "loadUser")]


@pytest.mark.parametrize(
    ("query", "path", "name"),
    [
        ("copy_page_range", "lib/pages.c", "copy_page_range"),
        ("page range", "lib/pages.c", "copy_page_range"),
        ("copy_pgae_range", "lib/pages.c", "copy_page_range"),
        ("UsrSvc", "app/users.py", "UserService"),
        ("userservice", "app/users.py", "UserService"),
        ("UserService.load", "app/users.py", "UserService.load_user"),
        ("Shop::checkOut", "lib/Shop.java", "Shop.checkOut"),
        ("Crimson", "web/api.ts", "Colour.Crimson"),
        ("roll_out", "bin/deploy", "roll_out"),
        ("getting started", "README.md", "Getting started"),
    ],
)
def test_the_best_match(folder, agent, query, path, name):
    folder.write(FILES)
    assert search(agent, query)[0] == (path, name)


@pytest.mark.parametrize("query", ["zebra_crossing", "(", "a.*b[", "::", "é😀", "\\", "NAME"])
def test_no_match_is_said_plainly(folder, agent, query):
    folder.write(FILES)
    result = agent.call("outline", query=query)
    assert result["symbols"] == []


def test_a_hit_can_be_edited_without_a_read(folder, agent):
    folder.write(FILES)
    header, row = agent.call("outline", query="checkOut")["text"].split("\n")
    assert row == "2:  Result checkOut(int a) { [Shop.checkOut, to 3]"
    agent.call("edit", input=f"{header}\nINS.AFTER.BLOCK 2:\n+  int n;")
    assert folder.text("lib/Shop.java").endswith("  }\n  int n;\n}\n")


def test_unsaved_buffers_stand_in_for_the_disk(folder, agent):
    folder.write({"a.py": "def saved_name(): ...\n"})
    editor = folder.editor()
    editor.open("a.py")
    editor.type("a.py", "saved_name", "typed_thing")
    assert search(agent, "saved_name") == []
    assert search(agent, "typed_thing") == [("a.py", "typed_thing")]


def test_a_limit_that_leaves_hits_out_is_said(folder, agent):
    folder.write({f"m{number}.py": "def run(): ...\n" for number in range(40)})
    result = agent.call("outline", query="run", limit=5)
    assert (len(result["symbols"]), result["complete"]) == (5, False)
    assert agent.call("outline", query="run", limit=50)["complete"]


def test_once_indexed_no_file_is_left_out_for_only_seeming_to_use_the_name(folder, agent):
    folder.write({f"use{number}.py": "def f():\n    return helper(1)\n" for number in range(400)})
    folder.write({"z.py": "if a: [helper] = b\n", "y.py": "class Big:\n    def my_helper_too(self): ...\n"})
    wait_until(lambda: agent.call("explore")["complete"])
    result = agent.call("outline", query="helper")
    assert ([each["path"] for each in result["symbols"]], result["complete"]) == (["z.py", "y.py"], True)


def test_files_that_the_index_lacks_are_parsed_to_the_same_effect(tmp_path):
    queries = ["load_user", "page range", "copy_pgae_range", "UsrSvc", "Shop::checkOut", "roll_out"]

    def hits(project):
        project.write(FILES)
        agent = project.client()
        agent.call("status", wait=True)
        if project.home.parent.name == "blocked":
            (next((project.home / "cache").iterdir()) / "definitions.lock").mkdir()
        else:
            agent.call("explore")
        found = [search(agent, query) for query in queries]
        indexed = agent.call("status")["index"]["definitions"]["files"]
        project.close()
        return found, indexed

    found, indexed = hits(Project(tmp_path / "free"))
    assert all(found) and indexed == len(FILES)
    assert hits(Project(tmp_path / "blocked")) == (found, 0)


def test_a_file_too_large_to_parse_is_named(folder, agent):
    folder.write({"big.py": "def hidden_here(): ...\n" + "# padding\n" * 450_000})
    result = agent.call("outline", query="hidden_here")
    assert result["skippedPaths"] == [{"path": "big.py", "reason": "unparsed"}]
    assert not result["complete"]


@pytest.mark.parametrize("is_indexed", [False, True])
def test_the_definitions_of_an_exact_name(project, monkeypatch, is_indexed):
    project.write(FILES | {"app/admin.py": "class Admin:\n    def load_user(self): ...\n"})
    # No line here looks like a definition.
    project.write({f"use{n}.py": "print(1 + rare)\n" for n in range(30)} | {"own.py": "if a: [rare] = b\n"})
    monkeypatch.setenv("PILLION_HOME", str(project.home))
    root = str(project.root)
    with ExitStack() as cleanup:
        services = build_services(root, list, lambda *_: None, cleanup)
        workspace, paths = services.workspace, Paths(root, root, lambda _: False)
        call = Call(workspace, "lsp", workspace.sessions.named("a"), paths, {}, threading.Event(), lambda *_: None)

        if is_indexed:
            services.search.wait_until_ready(call)
            services.search.exploring.index.want()
            wait_until(lambda: not services.search.exploring.index.backlog)

        def places(name):
            found = definitions(services.search, services.syntax, call, name)
            assert not found.unreached and not found.failed
            return sorted((hit.snapshot.path, hit.symbol.line, hit.symbol.column) for hit in found.hits)

        assert places("load_user") == [("app/admin.py", 2, 8), ("app/users.py", 2, 8)]
        assert places("Admin.load_user") == [("app/admin.py", 2, 8)]
        assert places("copy_page_range") == [("lib/pages.c", 2, 0)]
        assert places("rare") == [("own.py", 1, 7)]
        assert places("Load_User") == places("load") == []
        assert services.search.has_explored == is_indexed


def test_a_json_key_is_found_among_many_mentions(folder, agent):
    folder.write({f"m{n}.py": "# See the licence.\n" for n in range(30)} | {"p.json": '{\n  "licence": "MIT"\n}\n'})
    assert search(agent, "licence") == [("p.json", "licence")]


def test_what_was_skipped_is_named_if_it_may_hold_code(folder, agent):
    folder.write(
        {
            "nul.js": "function café() {}\n// \0\n",
            "latin.py": "def café(): ...\n".encode("latin-1"),
            "inner/a.py": "def café(): ...\n",
            "lib.pl": "sub café {}\n",
            "tool": "#!/usr/bin/env perl\nsub café {}\n",
            "other.pl": "sub tea {}\n",
            "notes.txt": "def café(): \0\n",
        }
    )
    folder.git("init", "--quiet", "inner")
    result = agent.call("outline", query="café")
    assert {each["path"]: each["reason"] for each in result["skippedPaths"]} == {
        "nul.js": "nul_bytes",
        "latin.py": "undecodable",
        "inner/": "nested_repository",
        "lib.pl": "unparsed",
        "tool": "unparsed",
    }
    assert (result["complete"], "lib.pl" in result["text"]) == (False, True)


def test_a_method_in_ruby_comes_before_a_heading(folder, agent):
    folder.write({"README.md": "# halt\n", "base.rb": "class Base\n  def halt(code)\n  end\nend\n"})
    assert search(agent, "halt") == [("base.rb", "Base::halt"), ("README.md", "halt")]


def test_files_with_no_grammar_are_searched_by_text_and_make_the_answer_incomplete(folder, agent):
    folder.write(
        {
            "a.pl": "halt();\nsub halt {\n}\n",
            "b.pl": "halt();\n",
            "c.unheard": "\n\nproc halt\n",
            "d.unheard": "a grinding halt\n",
            "e.txt": "let halt mean stop\n",
        }
    )
    result = agent.call("outline", query="halt")
    found = [(each["path"], each["line"], each["kind"]) for each in result["symbols"]]
    assert found == [("a.pl", 2, "text"), ("c.unheard", 3, "text"), ("b.pl", 1, "text")]
    assert (result["complete"], len(result["skippedPaths"])) == (False, 3)


def test_a_script_is_searched_whatever_its_suffix(folder, agent):
    folder.write({"form.cgi": "#!/usr/bin/python3\ndef submit(): ...\n"})
    assert search(agent, "submit") == [("form.cgi", "submit")]


@pytest.mark.parametrize(
    ("path", "text", "complete"),
    [
        ("a.rs", "cfg_if! {\n    if #[cfg(unix)] {\n        pub fn open_pipe() {}\n    }\n}\n", False),
        ("a.rs", "mod m {\n    make!(open_pipe);\n}\n", False),
        ("a.rs", "macro_rules! m {\n    () => { fn open_pipe() {} };\n}\n", False),
        ("a.rs", "fn f() {\n    assert!(open_pipe());\n}\n", True),
        ("a.c", "static DEVICE_ATTR(open_pipe, 0644, a, b);\n", False),
        ("a.c", "void f(void) {\n    BUG_ON(open_pipe);\n}\nEXPORT_SYMBOL(open_pipe);\n", True),
    ],
)
def test_a_macro_may_define_a_name_that_it_is_given(folder, agent, path, text, complete):
    folder.write({path: text})
    for params in ({"query": "open_pipe"}, {"query": "open_pipe", "path": path}, {"path": path}):
        assert agent.call("outline", **params)["complete"] == complete


def test_the_patterns_that_a_name_leads_to_may_be_longer_than_a_clients(folder, agent):
    folder.write({"a.py": "def internationalisation(): ...\n"})
    assert search(agent, "internationalization") == [("a.py", "internationalisation")]


def test_a_syntax_error_may_hide_a_second_definition(folder, agent):
    folder.write({"a.py": "def g(): ...\ndef f():\n    a = (1,\n\ndef g():\n    pass\n"})
    result = agent.call("outline", query="g")
    assert (len(result["symbols"]), result["complete"]) == (1, False)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("z.zig", "const Widget = struct {\n"),
        ("z.c", "struct Widget {\n int x;\n"),
        ("z.py", "class Widget\n"),
        ("z.js", "class Widget {{\n"),
    ],
)
def test_a_short_syntax_error_that_swallows_a_definition_is_named(folder, agent, path, text):
    folder.write({path: text})
    result = agent.call("outline", query="Widget")
    assert (result["complete"], path in result["text"]) == (False, True)
    assert not agent.call("outline", path=path)["complete"]
