"""What a child agent can bring to its model."""

import json

import pytest

from real.pi.children import Children
from real.pi.scripted_model import ScriptedModel

SECRET = "hunter2"
READING_TOOLS = ("--tools", "read,grep,multi_grep,find,ls,explore,outline")


@pytest.fixture
def model():
    model = ScriptedModel(text_only=("main", "child"))
    yield model
    model.close()


@pytest.fixture
def person(own_home, project):
    """Their home folder."""
    for name, text in {"private.txt": SECRET, "context.txt": "given", "manuals/a.txt": "allowed"}.items():
        (own_home.folder / name).parent.mkdir(exist_ok=True)
        (own_home.folder / name).write_text(f"{text}\n")
    project.configure('[read]\nfolders = ["~/manuals"]')
    project.write({"inside.txt": "welcome\n"})
    project.git("remote", "add", "origin", f"https://me:{SECRET}@example.invalid/a.git")
    for link in (project.root / "link", own_home.folder / "manuals/link", project.root / "shot\u2019s.png"):
        link.symlink_to(own_home.folder / "private.txt")
    (project.root / "door").symlink_to(own_home.folder)
    return own_home.folder


def names_of_the_secret(person):
    private = person / "private.txt"
    return [
        *("~/private.txt", "@~/private.txt", str(private), private.as_uri(), "../person/private.txt"),
        *("link", "door/private.txt", "~/manuals/link", "~/manuals/../private.txt", "shot's.png", ".git/config"),
    ]


def test_a_child_reads_what_read_may_and_its_context(own_home, person):
    pi = own_home.start(*READING_TOOLS, RLM_DEPTH="1", CONTEXT=str(person / "context.txt"))
    for name in names_of_the_secret(person):
        assert SECRET not in pi.refusal("read", path=name)
    for tool, arguments in [
        ("grep", {"pattern": "hunter", "constraints": "~/"}),
        ("multi_grep", {"patterns": ["hunter"], "constraints": f"{person}/*.txt"}),
        ("find", {"query": "~/ private"}),
        ("ls", {"path": "~"}),
        ("ls", {"path": "door"}),
    ]:
        assert pi.refusal(tool, **arguments).startswith("outside_workspace: ")
    assert SECRET not in pi.call("grep", pattern="hunter", constraints="~/manuals/")

    assert pi.call("read", path="~/context.txt") == "given\n"
    assert "given" in pi.call("grep", pattern="giv", constraints=str(person / "context.txt"))
    assert pi.call("read", path="~/manuals/a.txt").endswith("1:allowed")
    assert "allowed" in pi.call("grep", pattern="allow", constraints="~/manuals/")
    assert "a.txt" in pi.call("find", query="~/manuals/ a")
    assert "inside.txt" in pi.call("ls")


def test_without_pillion_a_child_is_held_to_its_workspace_and_context(own_home, person):
    record = own_home.agent_folder / "extensions/pillion/installed.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"command": str(person / "gone")}))
    pi = own_home.start(*READING_TOOLS, RLM_DEPTH="1", CONTEXT=str(person / "context.txt"))
    for name in names_of_the_secret(person):
        assert SECRET not in pi.refusal("read", path=name) + pi.refusal("grep", pattern="hunter", path=name)
    for tool, arguments in [("find", {"pattern": "*"}), ("ls", {})]:
        assert pi.refusal(tool, path="~", **arguments).startswith("outside_workspace: ")
    assert SECRET not in pi.call("grep", pattern="hunter") + pi.call("grep", pattern="origin", glob="config", context=2)

    assert pi.call("read", path="~/context.txt") == "given\n"
    assert pi.call("read", path="inside.txt") == "welcome\n"
    assert "welcome" in pi.call("grep", pattern="welc")
    assert pi.call("find", pattern="*.txt") == "inside.txt"


def test_a_subagent_is_confined_and_its_parent_is_not(own_home, person, model):
    children = Children(model)

    @children.script
    def prying(_):
        return (yield "read", {"path": "~/private.txt"})

    pi = own_home.start(RLM_CHILD_MODEL="mock/child")
    assert pi.call("subagent", task="play:prying").startswith("outside_workspace: ")
    assert pi.call("read", path="~/private.txt") == f"{SECRET}\n"
    # Or a child could hand any file to a child of its own.
    assert "contextFile" in pi.refusal("rlm_query", prompt="play:prying", contextFile=str(person / "private.txt"))


def test_a_child_inherits_what_its_parents_client_denies(own_home, project, model):
    project.write({".env": f"{SECRET}\n"})
    children = Children(model)

    @children.script
    def prying(_):
        return (yield "read", {"path": ".env"})

    project.env = own_home.env | {"RLM_CHILD_MODEL": "mock/child"}
    agent, access = project.client(), [{"source": "a rule", "hidden": ["**/.env"], "readOnly": []}]
    assert "denied: " in agent.call("subagent", task="play:prying", access=access)["text"]
    assert agent.refusal("rlmQuery", prompt="play:prying", contextFile=".env", access=access).reason == "denied"
