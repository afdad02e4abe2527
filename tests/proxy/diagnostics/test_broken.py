"""What a session has broken, as `lsp diagnostics`, a change's reply and the gate tell it."""

import re
import venv

import pytest

from support.client import wait_until
from support.gated import checks
from support.notebooks import code as code_cell
from support.notebooks import notebook
from support.servers import settled

LIBRARY = "def area(width: int) -> int:\n    return width\n\n\nprint(older)\n"
MAIN = "from lib import area\n\narea(1)\n"


def dated(reply):
    return [(item["path"], item["line"], item["new"]) for item in reply["diagnostics"]["items"]]


def found(reply):
    return reply["diagnostics"]["state"], [(item["path"], item["line"]) for item in reply["diagnostics"]["items"]]


@pytest.fixture
def python(toys, agent):
    toys.write({"pyproject.toml": "", "lib.py": LIBRARY, "main.py": MAIN})
    toys.warm(agent, "lib.py")
    return toys


@pytest.fixture
def gated(own_toys):
    own_toys.settings(checks(test=["true"]))
    own_toys.write({"pyproject.toml": "", "lib.py": LIBRARY, "main.py": MAIN})
    own_toys.git("add", "--all")
    own_toys.git("commit", "--quiet", "--message", "Start")
    return own_toys


def test_broken_caller_comes_first_and_again_until_it_is_mended(python):
    python.write({"other.py": f"{MAIN}print(none_of_ours)\n".replace("area(1)", "print(area)")})
    agent = python.client()
    agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int")
    for _ in range(2):
        reply = agent.call("lsp")
        assert (reply["diagnostics"]["state"], dated(reply)) == ("fresh", [("main.py", 3, True), ("lib.py", 5, False)])
    assert reply["text"].index("main.py:3") < reply["text"].index("lib.py:5")
    assert dated(python.client().call("lsp")) == []
    agent.call("replace", path="main.py", old="(1)", new="(1, 2)")
    assert dated(agent.call("lsp")) == [("lib.py", 5, False)]


def test_whole_answer_finds_a_user_that_no_search_by_names_can(python):
    # Python takes the full-width letters for `lib` and `area`.
    python.write({"main.py": "from ｌib import ａrea\n\nａrea(1)\n", "other.py": "print(none_of_ours)\n"})
    agent = python.client()
    agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int")
    reply = agent.call("lsp")
    assert (reply["diagnostics"]["state"], dated(reply)) == ("fresh", [("main.py", 3, True), ("lib.py", 5, False)])


def test_every_caller_is_found_when_there_are_more_than_are_followed_by_name(python, agent):
    callers = {f"many/m{number}.py": MAIN for number in range(150)}
    python.write(callers | {f"many/quiet{number}.py": "" for number in range(1000)})
    agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int")
    reply = agent.call("lsp", limit=200)
    assert reply["diagnostics"]["state"] == "fresh"
    assert {path for path, _, is_new in dated(reply) if is_new} == {*callers, "main.py"}
    assert "1,152 checked files" in reply["text"]


def test_too_many_files_to_check_cast_doubt_on_a_change_that_others_can_see(python):
    python.write({f"many/m{number}.py": "" for number in range(10_001)})
    agent = python.client()
    agent.call("replace", path="lib.py", old="return width", new="return -width")
    assert agent.call("lsp")["diagnostics"]["state"] == "fresh"
    agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int = 1")
    diagnostics = agent.call("lsp")["diagnostics"]
    assert diagnostics["state"] == "unconfirmed" and "10,001 other files" in diagnostics["reason"]


# A diff says all that is to change, so no import follows its rename.
RENAME = "diff --git a/{0}lib.py b/{0}shapes.py\nrename from {0}lib.py\nrename to {0}shapes.py\n"


@pytest.mark.parametrize("is_moved", [True, False])
def test_import_of_a_module_that_has_gone_is_new(python, agent, is_moved):
    reply = (
        agent.call("apply", input=RENAME.format(f"{python.root.name}/")) if is_moved else agent.edit("lib.py", "REMOVE")
    )
    assert found(reply) == ("fresh", [("main.py", 1)])
    assert [each for each in dated(agent.call("lsp")) if each[2] is not False] == [("main.py", 1, True)]
    assert not list(python.home.glob("cache/*/replicas/*"))


def test_old_error_in_a_call_stays_old_when_its_module_moves(python):
    python.write({"main.py": MAIN.replace("(1)", "()")})
    agent = python.client()
    agent.edit("lib.py", "MOVE shapes.py")
    reply = agent.call("lsp")
    assert reply["diagnostics"]["state"] == "fresh"
    assert set(dated(reply)) == {("main.py", 3, False), ("shapes.py", 5, False)}


def test_module_of_an_editable_install_that_has_gone_is_new(toys, agent):
    venv.create(toys.root / ".venv", symlinks=True)
    (next(toys.root.glob(".venv/lib/*/site-packages")) / "kit.pth").write_text(f"{toys.root}/kits/one\n")
    toys.write({".gitignore": ".venv\n", "pyproject.toml": "", "kits/one/lib.py": LIBRARY, "main.py": MAIN})
    assert toys.warm(agent, "main.py") == {"state": "fresh", "items": []}
    assert found(agent.edit("kits/one/lib.py", "REMOVE")) == ("fresh", [("main.py", 1)])


def test_absolute_path_in_the_settings_does_not_show_the_earlier_state_todays_files(toys, agent):
    settings = f"[tool.ty.environment]\nextra-paths = ['{toys.root}/kits']\n"
    toys.write({"pyproject.toml": settings, "kits/lib.py": LIBRARY, "main.py": MAIN, "spare.py": "n = 1\n"})
    agent.call("replace", path="kits/lib.py", old="width: int", new="width: int, height: int")
    agent.call("apply", input=RENAME.format(f"{toys.root.name}/kits/").replace("kits/lib", "spare"))
    assert ("main.py", 3, True) in dated(agent.call("lsp"))


@pytest.mark.parametrize("place", ["../beside", ".generated"])
def test_earlier_state_has_what_its_settings_name_beside_the_sources(own_toys, place):
    settings = f"[tool.ty.environment]\nextra-paths = ['{place}']\n"
    own_toys.write({".gitignore": ".gen*\n", "pyproject.toml": settings, f"{place}/lib.py": LIBRARY, "main.py": MAIN})
    agent = own_toys.client()
    agent.call("replace", path="pyproject.toml", old=f"'{place}'", new="")
    assert dated(agent.call("lsp")) == [("main.py", 1, True)]


def test_editable_install_that_cannot_be_turned_to_the_earlier_state_hides_nothing(own_toys):
    own_toys.settings(prefer=["basedpyright"])
    venv.create(own_toys.root / ".venv", symlinks=True)
    (next(own_toys.root.glob(".venv/lib/*/site-packages")) / "kit.pth").write_text(f"{own_toys.root}/kits/one\n")
    files = {".gitignore": ".venv\n", "pyproject.toml": "", "kits/one/lib.py": LIBRARY, "main.py": MAIN}
    own_toys.write(files | {"spare.py": "n = 1\n"})
    own_toys.run("trust", "--yes")
    agent = own_toys.client()
    agent.call("replace", path="kits/one/lib.py", old="width: int", new="width: int, height: int")
    agent.call("apply", input=RENAME.format("").replace("lib", "spare"))
    assert ("main.py", 3, True) in dated(agent.call("lsp"))


@pytest.mark.parametrize("module", ["lib", "front"])
def test_error_from_generated_code_that_git_ignores_is_not_called_old(own_toys, module):
    own_toys.write({".gitignore": "lib.py\n", "pyproject.toml": "", "lib.py": LIBRARY, "old.py": "print(unrelated)\n"})
    own_toys.write({"front.py": "from lib import area\n", "main.py": MAIN.replace("lib", module)})
    agent = own_toys.client()
    agent.call("replace", path="main.py", old="area(1)", new="area(1)\nsize = 2")
    own_toys.write({"lib.py": LIBRARY.replace("width: int", "width: int, height: int")})
    reply = agent.call("lsp")
    assert (reply["diagnostics"]["state"], dated(reply)) == ("unconfirmed", [("main.py", 3, None)])


@pytest.mark.parametrize(("wanted", "state"), [("'lib==2'", "unconfirmed"), ("'lib==1', 'more'", "fresh")])
def test_error_from_an_upgraded_package_is_not_called_old(own_toys, wanted, state):
    venv.create(own_toys.root / ".venv", symlinks=True)
    packages = next(own_toys.root.glob(".venv/lib/*/site-packages"))
    manifest = "[project]\nname = 'app'\ndependencies = ['lib==1']\n"
    files = {".gitignore": ".venv\n", "pyproject.toml": manifest, "main.py": MAIN, "old.py": "print(older)\n"}
    own_toys.write(files | {packages / "lib.py": LIBRARY})
    agent = own_toys.client()
    agent.call("replace", path="pyproject.toml", old="'lib==1'", new=wanted)
    upgraded = {packages / "lib.py": LIBRARY.replace("int)", "int, height: int)"), packages / "lib-2.dist-info/x": ""}
    own_toys.write(upgraded if state == "unconfirmed" else {packages / "more.py": ""})
    reply = agent.call("lsp")
    assert (reply["diagnostics"]["state"], ("main.py", 3, None) in dated(reply)) == (state, state == "unconfirmed")


@pytest.mark.parametrize("is_upgrade", [True, False])
def test_error_from_a_package_that_only_the_lock_file_upgrades_is_not_called_old(gated, is_upgrade):
    venv.create(gated.root / ".venv", symlinks=True)
    packages = next(gated.root.glob(".venv/lib/*/site-packages"))
    lock = '[[package]]\nname = "kit"\nversion = "1"\n'
    files = {".gitignore": ".venv\n", "uv.lock": lock, "main.py": MAIN.replace("lib", "kit")}
    gated.write(files | {packages / "kit.py": LIBRARY})
    agent = gated.client(session="s")
    agent.call("specGate", objective="Upgrade")
    if is_upgrade:
        upgraded = LIBRARY.replace("int)", "int, height: int)")
        gated.write({"uv.lock": lock.replace("1", "2"), packages / "kit.py": upgraded})
        gated.write({packages / "kit-2.dist-info/x": ""})
    else:
        gated.write({"uv.lock": lock + lock.replace("kit", "more"), packages / "more-1.dist-info/x": ""})
    assert (("main.py", 3, None) in dated(agent.call("lsp"))) == is_upgrade
    assert agent.call("structuralGate")["verdict"] == ("unverified" if is_upgrade else "passed")


def test_change_of_settings_alone_is_not_passed_when_the_server_fails(own_toys):
    own_toys.settings(checks(test=["true"]))
    own_toys.write({"toy.project": "one\n"})
    own_toys.script.set(faults={"initialize": "crash"})
    agent = own_toys.client(session="s")
    agent.call("replace", path="toy.project", old="one", new="two")
    assert agent.call("structuralGate")["verdict"] == "unverified"


def test_silence_about_the_earlier_text_leaves_an_error_perhaps_new(toys, agent):
    toys.write({"a.toy": "BAD\nquiet\n"})
    toys.script.set(diagnostics="unversioned")
    agent.edit("a.toy", "SWAP 2:", "+BAD_TOO")
    assert dated(agent.call("lsp")) == [("a.toy", 2, True), ("a.toy", 1, None)]


def test_new_module_that_hides_another_brings_a_new_error(python, agent):
    python.write({"deep/__init__.py": "", "tool.py": "import lib\n\nlib.area(1)\n"})
    reply = agent.call("write", path="lib/__init__.py", content="")
    assert found(reply) == ("fresh", [("main.py", 1), ("tool.py", 3)])


def test_change_of_the_projects_settings_is_judged_against_the_earlier_ones(python, agent):
    python.write({"typed.py": "import tomllib\n", "pyproject.toml": "[tool.ty.environment]\npython-version = '3.12'\n"})
    agent.call("replace", path="pyproject.toml", old="3.12", new="3.10")
    assert dated(agent.call("lsp")) == [("typed.py", 1, True)]


def test_error_that_is_renamed_stays_old(python):
    python.write({"main.py": MAIN.replace("(1)", "()")})
    agent = python.client()
    assert found(agent.call("lsp", action="rename", symbol="area", newName="surface")) == ("fresh", [])
    assert set(dated(agent.call("lsp"))) == {("main.py", 3, False), ("lib.py", 5, False)}
    # One undefined name in the place of another is no rename.
    assert found(agent.call("replace", path="lib.py", old="older", new="newer")) == ("fresh", [("lib.py", 5)])


def test_module_that_is_passed_on_whole_is_followed(python, agent):
    shape = "from typing import Protocol\nclass Shape(Protocol):\n    def area(self, width: int) -> int: ...\n"
    python.write({"shape.py": shape, "main.py": "import lib\nfrom shape import Shape\nkept: Shape = lib\n"})
    reply = agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int")
    assert found(reply) == ("fresh", [("main.py", 3)])


def test_generated_code_that_git_ignores_is_a_dependent(python, agent):
    python.write({".gitignore": "gen/\n", "gen/use.py": MAIN, "main.py": ""})
    reply = agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int")
    assert found(reply)[0] == "unconfirmed" or found(reply)[1] == [("gen/use.py", 3)]


def test_dependent_that_no_server_or_search_can_read_is_owned_up_to(python, agent):
    python.write({"book.ipynb": '{"source": ["from lib import area\\n"]}', "main.py": ""})
    reply = agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int")["diagnostics"]
    assert reply["state"] == "unconfirmed" and "book.ipynb" in reply["reason"]
    (python.root / "book.ipynb").unlink()
    python.write({"odd.py": "# \0\n"})
    reply = agent.call("lsp")["diagnostics"]
    assert reply["state"] == "unconfirmed" and "odd.py" in reply["reason"]
    references = agent.call("lsp", action="references", path="lib.py", line=1, symbol="area")
    assert not references["complete"] and references["skippedPaths"] == [{"path": "odd.py", "reason": "nul_bytes"}]


def test_folder(python, agent):
    python.write({"pkg/a.py": "print(one)\n", "pkg/deep/b.py": "\nprint(two)\n", "pkg/notes.txt": "", "none/x.txt": ""})
    assert found(agent.call("lsp", path="pkg")) == ("fresh", [("pkg/a.py", 1), ("pkg/deep/b.py", 2)])
    assert ("lib.py", 5) in found(agent.call("lsp", path="."))[1]
    assert agent.refusal("lsp", path="none").reason == "no_server"
    python.write({"pkg/odd.py": "\0"})
    assert found(agent.call("lsp", path="pkg"))[0] == "unconfirmed"


def test_file_behind_two_links_in_a_row_is_followed(python, agent):
    python.write(
        {"deep/real.py": "def quince(): ...\n", "near/keep.py": "", "user.py": "import far.alias as a\na.quince()\n"}
    )
    (python.root / "near/alias.py").symlink_to("../deep/real.py")
    (python.root / "far").symlink_to("near")
    assert python.warm(agent, "user.py") == {"state": "fresh", "items": []}
    assert found(agent.call("replace", path="deep/real.py", old="()", new="(size)")) == ("fresh", [("user.py", 2)])


def test_promised_diagnostics_outlive_the_daemon(own_toys):
    own_toys.script.set(faults={"initialize": "hold"})
    assert own_toys.client(session="s").edit("a.toy", "SWAP 2:", "+BAD")["diagnostics"]["state"] == "pending"
    own_toys.stop()
    own_toys.script.release()
    agent = own_toys.client(session="s")
    late = wait_until(lambda: (reply := agent.call("read", path="a.toy")).get("diagnostics") and reply)
    assert found(late) == ("fresh", [("a.toy", 2)])
    assert "diagnostics" not in agent.call("read", path="a.toy")


def test_gate_fails_on_a_move_made_before_the_server_ran_and_on_one_by_the_shell(gated):
    agent = gated.client(session="tool")
    reply = agent.call("apply", input=RENAME.format(""))
    assert reply["diagnostics"]["state"] == "pending"
    assert [item["path"] for item in settled(agent, reply)["items"]] == ["main.py"]
    assert [each["what"][:22] for each in agent.call("structuralGate")["unmet"]] == ["new error at main.py:1"]
    agent.call("undo")
    assert agent.call("structuralGate")["verdict"] == "passed"
    (gated.root / "lib.py").rename(gated.root / "shapes.py")
    assert [each["what"][:22] for each in agent.call("structuralGate")["unmet"]] == ["new error at main.py:1"]


def test_old_errors_of_a_new_links_target_stay_old(gated):
    agent = gated.client(session="s")
    agent.call("specGate", objective="Add a name")
    (gated.root / "alias.py").symlink_to("lib.py")
    assert dated(agent.call("lsp")) == []
    assert agent.call("structuralGate")["verdict"] == "passed"


def test_gate_that_is_the_first_request_compares_with_the_last_commit(gated):
    gated.write({"lib.py": f"# Remark\n{LIBRARY}"})
    assert gated.client(session="one").call("structuralGate")["verdict"] == "passed"
    (gated.root / "lib.py").unlink()
    verdict = gated.client(session="two").call("structuralGate")
    assert verdict["verdict"] == "unverified" and "main.py:1" in verdict["doubts"][0]


def test_gate_does_not_pass_what_its_server_left_unchecked(gated):
    gated.write({"pyproject.toml": "[tool.ty.src]\nexclude = ['main.py']\n"})
    agent = gated.client(session="s")
    agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int")
    verdict = agent.call("structuralGate")
    assert verdict["verdict"] == "unverified" and "main.py" in verdict["doubts"][0]


def test_error_of_a_moved_file_stays_old_though_it_holds_the_files_old_name(python, agent):
    python.write({"tls_.py": "from absent.tls_ import wrap\n", "user.py": "from tls_ import wrap\n"})
    agent.call("move", source="tls_.py", target="secure.py")
    assert dated(agent.call("lsp")) == [("secure.py", 1, False)]


def test_older_errors_do_not_bury_the_new(python):
    python.write({"lib.py": LIBRARY + "print(older)\n" * 40})
    agent = python.client()
    agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int")
    reply = agent.call("lsp")
    assert (len(dated(reply)), reply["text"].count("`older`"), "main.py:3" in reply["text"]) == (42, 0, True)


def test_full_check_does_not_queue_behind_the_check_of_the_last_edit(toys, agent):
    toys.settings(edit_wait_seconds=0, timeout_seconds=600)
    toys.warm(agent)
    asked = len(toys.script.heard("textDocument/diagnostic"))
    toys.script.set(faults={"textDocument/diagnostic": "hang"})
    assert agent.edit("a.toy", "SWAP 2:", "+BAD")["diagnostics"]["state"] == "pending"
    wait_until(lambda: len(toys.script.heard("textDocument/diagnostic")) > asked)
    toys.script.set()
    assert dated(agent.call("lsp")) == [("a.toy", 2, True)]


@pytest.mark.parametrize(
    ("settings", "verdict"), [({}, "unverified"), ({"disable": ["zls"]}, "passed"), ({"enabled": False}, "passed")]
)
def test_gate_never_calls_code_clean_that_no_server_examined(own_toys, settings, verdict):
    own_toys.settings(checks(test=["true"]), **settings)
    agent = own_toys.client(session="s")
    agent.call("write", path="main.zig", content="const a = 1;\n")
    result = agent.call("structuralGate")
    (reason,) = result["doubts"] if verdict == "unverified" else result["unexamined"]
    assert (result["verdict"], result["mayStop"], "main.zig" in reason) == (verdict, True, True)
    assert not result["text"].startswith("Verdict: passed.")


def test_a_move_waits_for_its_server_to_start_and_has_all_its_dependents_checked(toys):
    toys.write({"pyproject.toml": "", "wren.py": "A = 1\n", "hub.py": "from wren import A as A\n"})
    toys.write({f"user{n}.py": "from hub import A\n" for n in range(60)})
    diagnostics = toys.client().call("move", source="wren.py", target="bird.py")["diagnostics"]
    assert diagnostics == {"state": "fresh", "items": []}


def test_changed_code_that_no_server_checks_is_named_by_the_reply_the_session_and_the_gate(gated):
    code = {
        "n.ipynb": notebook(code_cell("area(1)")),
        "app.html": "<script>area(1)</script>\n",
        "tool": "#!/usr/bin/env python3\narea(1)\n",
    }
    prose = {"page.html": '<script src="a.js"></script><style>p {}</style>area(1)\n', "NOTES": "area(1)\n"}
    gated.write(code | prose)
    agent = gated.client()
    gated.warm(agent, "lib.py")

    def named(text):
        return {name for name in code | prose if re.search(rf"\b{name}\b", text)}

    assert named(agent.call("replace", path="n.ipynb", old="area(1)", new="area(2)")["text"]) == {"n.ipynb"}
    reply = agent.call("replace", old="area(1)", new="area(2)", all=True, constraints="*")["diagnostics"]
    assert (reply["state"], named(reply["reason"])) == ("unconfirmed", {"app.html", "tool"})
    reply = agent.call("lsp")["diagnostics"]
    assert (reply["state"], named(reply["reason"])) == ("unconfirmed", set(code))
    verdict = agent.call("structuralGate")
    assert (verdict["verdict"], named(str(verdict["unexamined"]))) == ("passed", set(code))
