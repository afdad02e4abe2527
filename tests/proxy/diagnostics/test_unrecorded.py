"""Changes of which nobody has the earlier text: installed packages, and ignored sources. The server is ty."""

import shutil
import venv

import pytest

from support.gated import checks

AREA = "def area(width: int) -> int:\n    return width\n"
WIDER = AREA.replace("int)", "int, height: int)")
OLD = "import never_installed\n\nprint(older)\n"


def dated(reply):
    return {(item["path"], item["line"], item["new"]) for item in reply["diagnostics"]["items"]}


def install(packages, name, version, module, text, needs=()):
    """As pip leaves it."""
    uninstall(packages, name, module)
    (packages / module).mkdir()
    (packages / module / "__init__.py").write_text(text)
    (info := packages / f"{name}-{version}.dist-info").mkdir()
    (info / "RECORD").write_text(f"{module}/__init__.py,,\n{info.name}/RECORD,,\n")
    (info / "METADATA").write_text(f"Name: {name}\n" + "".join(f"Requires-Dist: {each}\n" for each in needs))


def uninstall(packages, name, module):
    for each in (*packages.glob(f"{name}-*"), *packages.glob(module)):
        shutil.rmtree(each)


def shop(toys, folder=""):
    venv.create(toys.root / folder / ".venv", symlinks=True)
    packages = next((toys.root / folder).glob(".venv/lib/*/site-packages"))
    install(packages, "Py_Core", 1, "core", AREA)
    install(packages, "PyKit", 1, "kit", "from core import area as area\n", ["py-core>=1", "tool; extra == 'test'"])
    install(packages, "tool", 1, "tool", "")
    files = {"pyproject.toml": "", "main.py": "from kit import area\n\narea(1)\n", "old.py": OLD}
    toys.write({".gitignore": ".venv\ngenerated\n", **{f"{folder}{name}": text for name, text in files.items()}})
    toys.git("add", "--all")
    toys.git("commit", "--quiet", "--message", "Start")
    return packages


def run_after_removing(module):
    module.unlink()
    (module.parent / "__pycache__").mkdir()


BREAKING = {
    "upgraded": (lambda packages: install(packages, "PyKit", 2, "kit", WIDER), 3),
    "its dependency upgraded": (lambda packages: install(packages, "Py_Core", 2, "core", WIDER), 3),
    "edited": (lambda packages: (packages / "core/__init__.py").write_text(WIDER), 3),
    "a file removed, and then run": (lambda packages: run_after_removing(packages / "kit/__init__.py"), 1),
    "removed": (lambda packages: uninstall(packages, "PyKit", "kit"), 1),
    "environment removed": (lambda packages: shutil.rmtree(packages.parents[2]), 1),
}


@pytest.mark.parametrize("case", BREAKING)
def test_package_that_breaks_the_project_with_no_file_changed_is_never_clean(own_toys, case):
    own_toys.settings(checks(test=["true"]))
    packages, (change, line) = shop(own_toys), BREAKING[case]
    agent = own_toys.client(session="s")
    agent.call("lsp", path="main.py")
    assert agent.call("structuralGate")["verdict"] == "passed"
    change(packages)
    reply = agent.call("lsp")
    assert (reply["diagnostics"]["state"], ("main.py", line, None) in dated(reply)) == ("unconfirmed", True)
    assert agent.call("structuralGate")["verdict"] == "unverified"


@pytest.mark.parametrize("how", ["renamed", "linked"])
def test_environment_that_is_exchanged_for_an_older_one_is_never_clean(own_toys, how):
    own_toys.settings(checks(test=["true"]))
    packages, used, spare = shop(own_toys), own_toys.root / ".venv", own_toys.home / "spare"
    shutil.copytree(used, spare, symlinks=True)
    (spare / packages.relative_to(used) / "core/__init__.py").write_text(WIDER)
    agent = own_toys.client(session="s")
    agent.call("lsp", path="main.py")
    assert agent.call("structuralGate")["verdict"] == "passed"
    used.rename(own_toys.home / "former")
    spare.rename(used) if how == "renamed" else used.symlink_to(spare)
    assert ("main.py", 3, None) in dated(agent.call("lsp"))
    verdict = agent.call("structuralGate")
    assert (verdict["verdict"], verdict["reused"]) == ("unverified", [])


def test_file_is_judged_by_a_package_as_the_shell_has_left_it(own_toys):
    packages, agent = shop(own_toys), own_toys.client()
    assert agent.call("lsp", path="main.py")["diagnostics"]["items"] == []
    (packages / "core/__init__.py").write_text(WIDER)
    assert [item["line"] for item in agent.call("lsp", path="main.py")["diagnostics"]["items"]] == [3]


def test_packages_of_an_interpreter_with_no_environment_are_followed(own_toys):
    # As conda or pyenv lays one out.
    prefix = own_toys.home / "prefix"
    venv.create(prefix)
    (prefix / "pyvenv.cfg").unlink()
    install(packages := next(prefix.glob("lib/*/site-packages")), "PyKit", 1, "kit", AREA)
    own_toys.env["PATH"] = f"{prefix}/bin:{own_toys.env['PATH']}"
    own_toys.write({"pyproject.toml": "", "main.py": "from kit import area\n\narea(1)\n"})
    agent = own_toys.client(session="s")
    assert agent.call("lsp", path="main.py")["diagnostics"]["items"] == []
    install(packages, "PyKit", 2, "kit", WIDER)
    assert dated(agent.call("lsp")) == {("main.py", 3, None)}


def test_removed_package_is_noticed_without_gates_in_a_nested_project_and_after_a_restart(own_toys):
    packages = shop(own_toys, "services/api/")
    own_toys.client(session="s").call("event", name="session_start")
    own_toys.close_clients()
    own_toys.run("stop")
    uninstall(packages, "PyKit", "kit")
    reply = own_toys.client(session="s").call("lsp")
    assert ("services/api/main.py", 1, None) in dated(reply) and "kit" in reply["diagnostics"]["reason"]


def test_unrelated_and_newly_used_packages_leave_old_errors_old(own_toys):
    own_toys.settings(checks(test=["true"]))
    packages = shop(own_toys)
    agent = own_toys.client(session="s")
    agent.call("specGate", objective="Use more")
    install(packages, "more", 1, "more", AREA, ["PyKit"])
    install(packages, "tool", 2, "tool", "")
    (packages / "kit/__pycache__").mkdir()
    # As uv does for another environment.
    (own_toys.home / "linked.py").hardlink_to(packages / "kit/__init__.py")
    agent.call("replace", path="old.py", old="print(older)", new="print(older)\nimport more\n\nmore.area(1)")
    reply = agent.call("lsp")
    assert (reply["diagnostics"]["state"], dated(reply)) == ("fresh", {("old.py", 1, False), ("old.py", 3, False)})
    uninstall(packages, "tool", "tool")
    assert agent.call("structuralGate")["verdict"] == "passed"


def test_unrelated_package_in_an_environment_that_git_does_not_ignore_is_no_change(own_toys):
    packages = shop(own_toys)
    own_toys.write({".gitignore": ""})
    (own_toys.root / ".venv/.gitignore").unlink(missing_ok=True)
    agent = own_toys.client(session="s")
    agent.call("replace", path="main.py", old="(1)", new="(2)")
    install(packages, "more", 1, "more", OLD)
    assert agent.call("lsp")["diagnostics"] == {"state": "fresh", "items": []}


@pytest.mark.parametrize("change", ["removed", "edited", "generated"])
def test_check_is_run_again_after_a_change_that_git_ignores_even_with_servers_off(own_toys, change):
    tool, generated = shop(own_toys) / "tool/__init__.py", own_toys.root / "generated/lib.py"
    own_toys.write({"generated/lib.py": ""})
    test = ["sh", "-c", 'test -f "$0" && ! test -s "$0" && ! test -s "$1"', str(tool), str(generated)]
    own_toys.settings(checks(test=test, then_build=["touch", "generated/built.py"]))
    own_toys.env["PILLION_LSP"] = "off"
    agent = own_toys.client(session="s")
    agent.call("write", path="notes.md", content="One\n")
    first = agent.call("structuralGate")
    (tool.parent / "__pycache__").mkdir()
    assert (first["verdict"], agent.call("structuralGate")["receipts"]) == ("passed", first["receipts"])
    if change == "removed":
        uninstall(tool.parents[1], "tool", "tool")
    else:
        (tool if change == "edited" else generated).write_text(AREA)
    assert agent.call("structuralGate")["verdict"] == "failed"


# By case: the folder, the import, and the settings.
LEADS = {
    "import": ("build", "from build.lib import area", ""),
    "setting": (".gen", "from lib import area", '[tool.ty.environment]\nextra-paths = [".gen"]\n'),
    "none": ("build", "from kept import area", '[build-system]\n[tool.ty.src]\nexclude = ["build"]\n'),
}


@pytest.mark.parametrize("case", LEADS)
def test_folder_of_output_casts_doubt_only_if_the_project_leads_to_it(own_toys, case):
    folder, line, settings = LEADS[case]
    own_toys.settings(checks(test=["true"]))
    files = {".gitignore": folder, "pyproject.toml": settings, f"{folder}/lib.py": AREA, "kept.py": AREA}
    own_toys.write(files | {"main.py": f"{line}\n\narea(1)\nprint(older)\n"})
    agent = own_toys.client(session="s")
    agent.call("replace", path="main.py", old="(1)", new="(2)")
    assert dated(agent.call("lsp")) == {("main.py", 4, False)}
    own_toys.write({f"{folder}/lib.py": WIDER})
    doubted = {("main.py", 3, None), ("main.py", 4, None)}, "unverified"
    found = dated(agent.call("lsp")), agent.call("structuralGate")["verdict"]
    assert found == (({("main.py", 4, False)}, "passed") if case == "none" else doubted)


@pytest.mark.parametrize("is_removed", [True, False])
def test_generated_code_that_alone_has_changed_is_never_clean(own_toys, is_removed):
    own_toys.settings(checks(test=["true"]))
    files = {".gitignore": "generated\n", "pyproject.toml": "", "generated/lib.py": AREA, "old.py": OLD}
    own_toys.write(files | {"main.py": "from generated.lib import area\n\narea(1)\n"})
    agent = own_toys.client(session="s")
    agent.call("specGate", objective="Generate")
    if is_removed:
        shutil.rmtree(own_toys.root / "generated")
    else:
        own_toys.write({"generated/lib.py": WIDER})
    assert dated(agent.call("lsp")) == {("main.py", 1 if is_removed else 3, None)}
    assert agent.call("structuralGate")["verdict"] == "unverified"


@pytest.mark.parametrize("is_imported", [True, False])
def test_editable_install_outside_the_workspace_is_a_package(own_toys, is_imported):
    own_toys.settings(checks(test=["true"]))
    packages, sibling = shop(own_toys), own_toys.home / "sibling"
    shutil.copytree(packages / "core", sibling / "spare")
    (packages / "core").rename(sibling / "core")
    (packages / "core.pth").write_text(f"{sibling}\n")
    agent = own_toys.client(session="s")
    reply = agent.call("lsp", path="main.py")
    assert (reply["diagnostics"]["items"], agent.call("structuralGate")["verdict"]) == ([], "passed")
    (sibling / ("core" if is_imported else "spare") / "__init__.py").write_text(WIDER)
    assert (agent.call("check")["checks"][0]["receipt"] is None) == is_imported
    reply = agent.call("lsp")
    assert (("main.py", 3, None) in dated(reply), str(sibling) in reply["text"]) == (is_imported, is_imported)
    assert agent.call("structuralGate")["verdict"] == ("unverified" if is_imported else "passed")


@pytest.mark.parametrize("route", ["ignored link", "untracked link", "turned link", "quoted path"])
def test_receipt_and_server_follow_a_way_out_that_git_does_not_know(own_toys, route):
    own_toys.settings(checks(test=["true"]))
    first, second, link = own_toys.root.parent / "first", own_toys.root.parent / "second", own_toys.root / "libs/kit"
    for folder, text in ((first, AREA), (second, WIDER)):
        folder.mkdir()
        (folder / "lib.py").write_text(text)
    own_toys.write({".gitignore": "" if route == "untracked link" else "kit\n", "libs/notes.md": ""})
    if route == "quoted path":
        own_toys.write({"main.py": 'import sys\n\nsys.path.append("../first")\n'})
    else:
        own_toys.write({"main.py": "from libs.kit.lib import area\n\narea(1)\n"})
        link.symlink_to(first)
    agent = own_toys.client(session="s")
    assert agent.call("lsp", path="main.py")["diagnostics"]["items"] == []
    agent.call("check", name="test")
    assert agent.call("check")["checks"][0]["receipt"]
    if route == "turned link":
        link.unlink()
        link.symlink_to(second)
    else:
        (first / "lib.py").write_text(WIDER)
    assert agent.call("check")["checks"][0]["receipt"] is None
    assert dated(agent.call("lsp")) == (set() if route == "quoted path" else {("main.py", 3, None)})


def test_doubt_passes_to_a_project_that_imports_the_sources(own_toys):
    settings = '[tool.ty.environment]\nextra-paths = ["../base"]\n'
    files = {"app/pyproject.toml": settings, "app/run.py": "from shapes import area\n\narea(1)\n"}
    files |= {"base/pyproject.toml": "", "base/shapes.py": "from out.lib import area as area\n"}
    own_toys.write(files | {".gitignore": "out\n", "base/out/lib.py": AREA, "apart/pyproject.toml": ""})
    own_toys.write({"apart/old.py": OLD})
    agent = own_toys.client(session="s")
    assert agent.call("lsp", path="app/run.py")["diagnostics"]["items"] == []
    own_toys.write({"base/out/lib.py": WIDER})
    assert [each["line"] for each in agent.call("lsp", path="app/run.py")["diagnostics"]["items"]] == [3]
    assert dated(agent.call("lsp")) == {("app/run.py", 3, None)}


def test_replies_say_what_they_set_aside_and_what_they_do_not_see(own_toys):
    own_toys.settings(checks(test=["true"]))
    shop(own_toys)
    agent = own_toys.client(session="s")
    agent.call("lsp", path="main.py")
    edits = [agent.call("replace", path="main.py", old=f"({n})", new=f"({n + 1})") for n in (1, 2)]
    assert ["what a shell has edited" in each["text"] for each in edits] == [True, False]
    # Both are in a file that the session has not changed.
    assert "2 errors set aside as older" in agent.call("lsp")["text"]
    verdict = agent.call("structuralGate")
    assert (verdict["verdict"], "2 errors set aside as older" in verdict["text"]) == ("passed", True)
