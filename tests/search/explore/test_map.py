"""The map that no query gives."""

FILES = {
    "app/core/money.py": "class Money: ...\n\ndef seldom(): ...\n",
    "app/core/paths.py": "class Path: ...\n",
    "app/web/views.py": "def index_page(): ...\n",
    "app/web/forms.py": "def clean_form(): ...\n",
    "docs/a.md": "# One\n\nTwo\n",
    **{
        f"app/jobs/j{n}.py": "from app.core.money import Money\nfrom pathlib import Path\nMoney(Path())\n"
        for n in range(5)
    },
}


def test_parts_have_their_sizes_and_the_most_used_signature_comes_first(project):
    project.write(FILES)
    result = project.client().call("explore")
    assert {each["path"]: (each["files"], each["lines"]) for each in result["parts"]} == {
        "app/jobs/": (5, 15),
        "app/core/": (2, 4),
        "app/web/": (2, 2),
        "docs/": (1, 3),
    }
    scores = {each["name"]: each["score"] for each in result["results"]}
    # The `Path` that the jobs import is a library's.
    assert (next(iter(scores)), scores["Money"], scores["Path"]) == ("Money", 5, 0)
    assert "1:class Money: ..." in result["text"]


def test_a_folder_alone(folder, agent):
    folder.write(FILES)
    result = agent.call("explore", constraints="app/web/")
    assert [each["path"] for each in result["parts"]] == ["app/web/"]
    assert {each["name"] for each in result["results"]} == {"index_page", "clean_form"}


def test_what_the_session_has_touched_is_favoured(project):
    project.write(FILES)
    reader, other = project.client(), project.client()
    reader.call("read", path="app/web/forms.py")
    assert [each["name"] for each in reader.call("explore", limit=1)["results"]] == ["clean_form"]
    assert [each["name"] for each in other.call("explore", limit=1)["results"]] == ["Money"]


def test_a_client_that_asks_for_itself_makes_nothing_seen(folder, agent):
    folder.write(FILES)
    header = next(line for line in folder.client().call("explore")["text"].split("\n") if "money.py#" in line)
    assert header in agent.call("explore", housekeeping=True)["text"]
    assert agent.refusal("edit", input=f"{header}\nCUT 1").reason == "unseen"


def test_an_empty_folder(agent):
    result = agent.call("explore")
    assert (result["parts"], result["results"], result["complete"]) == ([], [], True)


def test_no_count_tells_what_hidden_files_use(project):
    project.write(FILES)
    access = [{"source": "a rule", "hidden": [f"{project.root}/app/jobs/"], "readOnly": []}]
    assert {each["score"] for each in project.client().call("explore", access=access)["results"]} == {0}
