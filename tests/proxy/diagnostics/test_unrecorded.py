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


BREAKING = {
    "upgraded": (lambda packages: install(packages, "PyKit", 2, "kit", WIDER), 3),
    "its dependency upgraded": (lambda packages: install(packages, "Py_Core", 2, "core", WIDER), 3),
    "removed": (lambda packages: uninstall(packages, "PyKit", "kit"), 1),
    "environment removed": (lambda packages: shutil.rmtree(packages.parents[2]), 1),
}


@pytest.mark.parametrize("case", BREAKING)
def test_package_that_breaks_the_project_with_no_file_changed_is_never_clean(own_toys, case):
    own_toys.settings(checks(test=["true"]))
    packages, (change, line) = shop(own_toys), BREAKING[case]
    agent = own_toys.client(session="s")
    assert agent.call("structuralGate")["verdict"] == "passed"
    change(packages)
    reply = agent.call("lsp")
    assert (reply["diagnostics"]["state"], ("main.py", line, None) in dated(reply)) == ("unconfirmed", True)
    assert agent.call("structuralGate")["verdict"] == "unverified"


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


def test_check_is_run_again_once_a_package_has_gone(own_toys):
    packages = shop(own_toys)
    own_toys.settings(checks(test=["test", "-d", str(packages / "tool")]))
    agent = own_toys.client(session="s")
    agent.call("write", path="notes.md", content="One\n")
    first = agent.call("structuralGate")
    (packages / "kit/__pycache__").mkdir()
    assert (first["verdict"], agent.call("structuralGate")["receipts"]) == ("passed", first["receipts"])
    uninstall(packages, "tool", "tool")
    assert agent.call("structuralGate")["verdict"] == "failed"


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
