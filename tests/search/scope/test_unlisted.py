"""Files that git tracks and the list lacks are searched or named."""

from pillion.search.scope import scope


def commit(project, files):
    project.write(files)
    project.git("add", "--all", "--force")
    project.git("commit", "-m", "Add")


def gaps(agent, constraints="", **params):
    result = agent.call("grep", pattern="area", constraints=constraints, **params)
    return {each["path"]: each["reason"] for each in result["skippedPaths"]}


def absent(agent, **check):
    agent.call("specGate", objective="Go", acceptanceCriteria=[{"text": "Gone", "check": check | {"present": False}}])
    return agent.call("structuralGate")["verdict"] == "passed"


def test_what_an_ignore_file_hides_is_named_unless_it_is_searched_or_not_asked_for(project):
    commit(project, {"gen/use.py": "def area(): ...\n", "gen/deep/b.py": "", "a.lock": "", "a.py": "x = 1\n"})
    agent = project.client()
    assert gaps(agent) == {}
    project.write({".ignore": "gen/\n*.lock\nbuild/\n", "build/untracked.py": ""})
    assert gaps(agent) == {"a.lock": "ignored", "gen/": "ignored"}
    found = agent.call("grep", pattern="area")
    assert (found["searched"], found["skipped"]) == (2, {"ignored": 3})
    assert gaps(agent, "*.py") == gaps(agent, "!a.lock") == {"gen/": "ignored"}
    assert gaps(agent, "gen/") == gaps(agent, "a.lock") == gaps(agent, includeIgnored=True) == {}
    assert agent.call("replace", old="x = 1", new="x = 2", constraints="*.py", all=True)["skipped"] == {"ignored": 2}
    assert not agent.call("outline", query="area")["complete"]
    assert not absent(agent, type="symbol", name="area") and not absent(agent, type="grep", pattern="area")
    project.git("rm", "--cached", "-r", "gen")
    assert gaps(agent) == {"a.lock": "ignored"}
    assert agent.call("outline", query="area")["complete"]
    (project.root / ".ignore").unlink()
    assert gaps(agent) == {}


def test_find_names_what_is_hidden_when_it_has_only_a_near_match(project):
    commit(project, {".ignore": "gen/\n", "gen/user.py": "", "usher.py": ""})
    near, exact = (project.client().call("find", query=query)["text"] for query in ("user.py", "usher.py"))
    assert ("usher.py" in near, "gen/" in near, "gen/" in exact) == (True, True, False)


def test_a_move_follows_into_what_an_ignore_file_hides_or_names_it(project):
    commit(project, {".ignore": "gen/\n", "u.h": "int u;\n", "gen/g.c": '#include "../u.h"\n'})
    agent = project.client()
    assert agent.call("move", source="u.h", target="v.h")["references"]["updated"] == ["gen/g.c"]
    assert project.text("gen/g.c") == '#include "../v.h"\n'
    commit(project, {f"gen/{number}.txt": "" for number in range(scope._MAX_IGNORED_TO_SEARCH)})
    assert not agent.call("move", source="v.h", target="w.h")["references"]["complete"]


def test_many_places_are_named_by_their_folders(project):
    commit(project, {".ignore": "*.snap\n", "a.snap": "", **{f"t/{number}/a.snap": "" for number in range(30)}})
    found = project.client().call("grep", pattern="area")
    assert ([each["path"] for each in found["skippedPaths"]], found["skipped"]) == (["a.snap", "t/"], {"ignored": 31})


def test_what_a_sparse_checkout_leaves_out_is_named(project):
    commit(project, {"a/u.h": "int area;\n", "b/deep/use.c": '#include "../../a/u.h"\n', "docs/a.md": "", "local": ""})
    agent = project.client()
    project.git("update-index", "--skip-worktree", "local")
    assert gaps(agent) == {}
    project.git("sparse-checkout", "set", "a")
    assert gaps(agent) == {"b/": "sparse", "docs/": "sparse"}
    assert gaps(agent, "*.c") == gaps(agent, "b/deep/", includeIgnored=True) == {"b/": "sparse"}
    assert gaps(project.client(folder="a")) == {}
    assert not agent.call("move", source="a/u.h", target="a/v.h", dryRun=True)["references"]["complete"]
    project.git("sparse-checkout", "disable")
    assert gaps(agent) == {}
