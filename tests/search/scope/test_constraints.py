import pytest

FILES = [
    "a.py", "b.ts", "c.tsx", "src/d.py", "src/deep/e.rs", "src/schema.rs", "lib/src/f.py", "lib/my_schema.rs",
    "[id].ts",
]  # fmt: skip


def found(agent, query, **params):
    return [file["path"] for file in agent.call("find", query=query, **params)["files"]]


def searched(agent, constraints, **params):
    result = agent.call("grep", pattern="hit", constraints=constraints, output="files", **params)
    return " ".join(file["path"] for file in result["files"])


def test_the_syntax(folder, agent):
    folder.write(dict.fromkeys([*FILES, "two words/g.md"], "hit\n"))
    expected = {
        "*.py": "a.py lib/src/f.py src/d.py",
        "*.{ts,tsx}": "[id].ts b.ts c.tsx",
        "*.tsx *.rs !lib/": "c.tsx src/deep/e.rs src/schema.rs",
        "src/": "lib/src/f.py src/d.py src/deep/e.rs src/schema.rs",
        "/src/ *.py": "lib/src/f.py src/d.py",
        "/lib/ *.rs": "lib/my_schema.rs",
        "a.py src/deep/ c.tsx": "a.py c.tsx src/deep/e.rs",
        "*.{tsx} src/**/*.py": "c.tsx src/d.py",
        "/lib/*.rs": "lib/my_schema.rs",
        "./src *.py": "src/d.py",
        "deep/ lib/src": "lib/src/f.py src/deep/e.rs",
        "src/**/*.rs": "src/deep/e.rs src/schema.rs",
        "src/*.rs": "src/schema.rs",
        "**/src/?.py": "lib/src/f.py src/d.py",
        "{src,lib}/*.rs": "lib/my_schema.rs src/schema.rs",
        "schema.rs": "src/schema.rs",
        "[id].ts a.py": "[id].ts a.py",
        "!*.py !*.ts* !src/ !*.md": "lib/my_schema.rs",
        "!schema.rs !deep *.rs": "lib/my_schema.rs",
        f"{folder.root}/src/d.py": "src/d.py",
        r"two\ words/": "two words/g.md",
        ". *.md": "two words/g.md",
    }
    for wait in (False, True):
        agent.call("status", wait=wait)
        assert {constraints: searched(agent, constraints) for constraints in expected} == expected
    assert searched(agent, ["two words", "*.md"]) == "two words/g.md"


def test_search_covers_the_clients_folder_and_what_it_names(folder):
    folder.write(dict.fromkeys(FILES, "hit\n"))
    inner = folder.client(folder="src")
    assert searched(inner, "") == "d.py deep/e.rs schema.rs"
    assert searched(inner, "src/") == ""
    assert searched(inner, "../lib/ *.py") == "../lib/src/f.py"


def test_a_named_path_is_searched_even_if_ignored(folder, agent):
    folder.write({".gitignore": "gen/\n*.log\n", **dict.fromkeys(["gen/api.py", "gen/x/b.c", "src/c.log"], "hit\n")})
    assert searched(agent, "") == searched(agent, "*.py") == searched(agent, "src/") == ""
    assert searched(agent, "gen/api.py") == searched(agent, "gen/**/*.py") == "gen/api.py"
    assert searched(agent, "gen/") == "gen/api.py gen/x/b.c"
    assert searched(agent, "src/c.log") == "src/c.log"
    assert searched(agent, "!*.c", includeIgnored=True) == "gen/api.py src/c.log"
    assert found(agent, "api", includeIgnored=True) == ["gen/api.py"]
    assert found(agent, "gen/api.py") == ["gen/api.py"]
    assert found(folder.client(folder="src"), "../gen/api.py") == ["../gen/api.py"]
    assert searched(folder.client(folder="gen"), "") == "api.py x/b.c"


@pytest.mark.parametrize(
    ("tool", "params"), [("grep", {"pattern": "hit", "constraints": "*.go"}), ("find", {"query": "a *.go"})]
)
def test_a_filter_that_excluded_every_file_says_so(folder, agent, tool, params):
    folder.write({"a.py": "hit\n", "b.py": ""})
    assert "the constraints excluded all 2 files" in agent.call(tool, **params)["text"]


def test_symlinks_lead_nowhere_outside(folder, agent, tmp_path):
    (tmp_path / "secret.txt").write_text("hit\n")
    folder.write({"real/a.txt": "hit\n"})
    for name, target in {"out": tmp_path, "out.txt": tmp_path / "secret.txt", "in.txt": "real/a.txt"}.items():
        (folder.root / name).symlink_to(target)
    assert searched(agent, "", includeIgnored=True) == searched(agent, "in.txt") == "real/a.txt"
    for constraints in ("out/", "out.txt", "out/*.txt", str(tmp_path)):
        assert agent.refusal("grep", pattern="hit", constraints=constraints).reason == "outside_workspace"


def test_a_path_that_exists_means_only_itself_and_is_never_skipped_in_silence(folder, agent):
    folder.write({"src/a.py": "hit\n", "vendor/src/a.py": "hit\n", "late.log": "hit\n\0\1\2"})
    result = agent.call("grep", pattern="hit", constraints="src/a.py late.log", output="files")
    assert result["files"] == [{"path": "src/a.py"}]
    assert result["skippedPaths"] == [{"path": "late.log", "reason": "nul_bytes"}] and "late.log" in result["text"]


def test_folders_with_brackets_and_negated_links(folder, agent):
    folder.write({"app/[id]/page.tsx": "hit\n", "AGENTS.md": "hit\n"})
    (folder.root / "LINK.md").symlink_to("AGENTS.md")
    assert searched(agent, "app/[id]/*.tsx") == "app/[id]/page.tsx"
    assert searched(agent, "*.md !./LINK.md") == "AGENTS.md"


def test_a_nested_repository_is_mentioned_where_it_could_matter(folder, agent):
    folder.write({"inner/a.txt": "hit\n", "src/.git/x": "", "src/b.txt": "hit\n"})
    folder.git("init", "inner")
    everywhere = agent.call("grep", pattern="hit")
    assert everywhere["skippedPaths"] == [{"path": "inner/", "reason": "nested_repository"}]
    assert "inner/" in everywhere["text"]
    elsewhere = agent.call("grep", pattern="hit", constraints="src/", output="files")
    assert (elsewhere["files"], elsewhere["skipped"]) == ([{"path": "src/b.txt"}], {})
    assert searched(agent, "inner/") == "inner/a.txt"


def test_git_states_and_no_command_from_the_repositorys_config(project):
    project.write(dict.fromkeys(["clean", "edited", "staged"], "hit\n") | {".gitattributes": "* filter=a=b\n"})
    project.git("add", ".")
    project.git("commit", "-m", "first")
    project.write({"edited": "hit!", "staged": "hit 2\n", "new": "hit\n"})
    project.git("add", "staged")
    marker = project.home.parent / "ran"
    for key in ("core.fsmonitor", "filter.a=b.clean"):
        project.git("config", key, f"touch {marker}; cat")
    index = project.bytes(".git/index")
    agent = project.client()
    expected = {"git:modified": "edited staged", "git:staged": "staged", "git:untracked": "new"}
    expected |= {"!git:modified !git:untracked": "clean", "git:staged git:untracked": "new staged"}
    assert {constraints: searched(agent, constraints) for constraints in expected} == expected
    assert found(agent, "git:modified edtd") == ["edited"]
    assert not marker.exists() and project.bytes(".git/index") == index


def test_a_real_name_with_brackets_or_braces_matches_at_any_depth(folder, agent):
    page, rest, template = "src/app/[locale]/[id].tsx", "src/[[...slug]]/a.ts", "src/{{name}}/b.py"
    folder.write(dict.fromkeys([page, rest, template, "src/other.tsx"], "hit\n"))
    for constraint in ("[id].tsx", "**/[id].tsx", "[locale]/", "[locale]", "app/[locale]/[id].tsx", "**/[locale]/*"):
        assert searched(agent, constraint) == page, constraint
    assert searched(agent, "[[...slug]]/") == rest
    assert searched(agent, "{{name}}/") == searched(agent, "**/{{name}}/*.py") == template
    assert searched(agent, "*.tsx ![id].tsx") == searched(agent, "[mno]ther.tsx") == "src/other.tsx"


def test_a_nested_repository_that_is_named_keeps_its_ignore_rules(folder, agent):
    folder.write(dict.fromkeys(["inner/src/a.js", "inner/dist/b.js", "inner/deeper/c.js"], "hit\n"))
    folder.write({"inner/.gitignore": "dist/\n"})
    folder.git("init", "inner")
    folder.git("init", "inner/deeper")
    assert searched(agent, "inner/") == searched(agent, "inner/src/") == "inner/src/a.js"
    assert searched(agent, "inner/dist/") == "inner/dist/b.js"
    assert searched(agent, "inner/", includeIgnored=True) == "inner/deeper/c.js inner/dist/b.js inner/src/a.js"
    result = agent.call("replace", old="hit", new="miss", constraints="inner/", all=True)
    assert result["replacements"] == 1
    assert result["skippedPaths"] == [{"path": "inner/deeper/", "reason": "nested_repository"}]


def test_an_exclusion_is_never_refused(folder, agent, tmp_path):
    folder.write({"a.js": "hit\n", "node_modules/b.js": "hit\n"})
    (folder.root / "out").symlink_to(tmp_path)
    for constraints in ("!.git/**", "!./.git", "!.git/config", "!.jj/*", "!out/**", f"!{tmp_path}", "!../../../x/"):
        assert searched(agent, constraints) == "a.js node_modules/b.js", constraints
    assert searched(agent, "!{.git,node_modules}/**") == "a.js"
    assert agent.refusal("grep", pattern="hit", constraints=".git/**").reason == "outside_workspace"


def test_a_file_is_named_as_in_the_other_tools(folder, agent):
    folder.write(dict.fromkeys(["src/app.py", "lib/src/app.py", "types/a.ts", "lib/@types/b.ts"], "hit\n"))
    for name in ("@src/app.py", (folder.root / "src/app.py").as_uri()):
        assert searched(agent, name) == "src/app.py"
        assert agent.call("find", query=name)["files"][0]["path"] == "src/app.py"
    assert searched(agent, "@types/") == "lib/@types/b.ts"
    for where in ({"constraints": "src/app.py:1-20"}, {"path": "src/app.py:1-20"}):
        assert agent.refusal("replace", old="hit", new="miss", **where).reason == "ambiguous"
    agent.call("replace", old="hit", new="miss", path="@src/app.py")
    assert folder.bytes("src/app.py") == b"miss\n"
