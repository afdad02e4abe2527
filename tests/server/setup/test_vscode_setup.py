"""`pillion setup vscode` with no editor, and with faulty ones. tests/real/vscode has the real one."""

import json
import os
import shlex
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pillion.server.version import VERSION
from support.client import PILLION
from support.home import Home

PACKAGE = ".local/share/pillion/pillion.vsix"
# It has the extension while a file beside it says so, and notes each change that it is asked for.
WORKING = f"""case $1 in
--list-extensions) echo other.pillion@1.0.0; [ ! -s "$0.has" ] || echo pillion.pillion@{VERSION} ;;
--install-extension) echo yes > "$0.has"; echo install >> "$0.log" ;;
--uninstall-extension) : > "$0.has"; echo uninstall >> "$0.log" ;;
esac"""


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "a home")


@pytest.fixture
def programs(tmp_path):
    (tmp_path / "bin").mkdir()
    return tmp_path / "bin"


def add_editor(program, script):
    program.write_text(script if script.startswith("#!") else f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


def asked(program):
    return Path(f"{program}.log").read_text().split()


def test_with_no_editor_the_package_is_kept_for_installing_by_hand(home, programs):
    # Found on PATH by its bare name, which the editor's PATH may lack.
    (programs / "pillion").symlink_to(PILLION)
    said = home.setup("vscode", PATH=str(programs)).stdout
    assert str(home / PACKAGE) in said
    assert "Install from VSIX" in said

    with zipfile.ZipFile(home / PACKAGE) as package:
        assert json.loads(package.read("extension/installed.json")) == {"command": str(programs / "pillion")}
        names = package.namelist()
        assert "extension/" + json.loads(package.read("extension/package.json"))["main"] in names
        manifest = ElementTree.fromstring(package.read("extension.vsixmanifest"))
        types = ElementTree.fromstring(package.read("[Content_Types].xml"))
    identity = {"Language": "en-US", "Id": "pillion", "Publisher": "pillion", "Version": VERSION}
    assert [each.attrib for each in manifest.iterfind(".//{*}Identity")] == [identity]
    assert {asset.get("Path") for asset in manifest.iterfind(".//{*}Asset")} <= set(names)
    assert {os.path.splitext(name)[1] for name in names} == {".xml", *(each.get("Extension") for each in types)}

    files = home.files()
    assert "already" in home.setup("vscode", PATH=str(programs)).stdout
    assert home.files() == files
    home.setup("vscode", "--remove", PATH=str(programs))
    assert home.files() == {}


def test_print_and_the_offer_run_no_editor(home, programs):
    add_editor(programs / "codium", 'echo ran > "$0.log"')
    printed = json.loads(home.setup("vscode", "--print", PATH=str(programs)).stdout)
    assert printed["command"] == PILLION
    assert list(map(shlex.split, printed["run"])) == [["codium", "--install-extension", str(home / PACKAGE), "--force"]]
    assert "pillion setup vscode" in home.setup(PATH=str(programs)).stdout
    assert home.files() == {}
    assert not (programs / "codium.log").exists()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (r"printf 'Error: disk \377full\n    at install (main.js:1)\n' >&2; exit 3", "disk \ufffdfull"),
        ("echo 'Only available in a terminal of the editor.'", "Only available"),
        ("#!/no/such/shell\n", "could not be run"),
    ],
    ids=["fails", "claims success", "cannot start"],
)
def test_a_faulty_editor_is_named_holds_up_no_other_and_is_tried_again(home, programs, script, cause):
    add_editor(programs / "code", script)
    add_editor(programs / "cursor", WORKING)
    said = home.setup("vscode", PATH=str(programs), code=1).stderr
    assert all(part in said for part in ("`code", cause, str(home / PACKAGE)))
    assert "main.js" not in said
    assert asked(programs / "cursor") == ["install"]

    add_editor(programs / "code", WORKING)
    # It has this version, but not from this package.
    (programs / "code.has").write_text("yes")
    home.setup("vscode", PATH=str(programs))
    assert asked(programs / "code") == asked(programs / "cursor") == ["install"]


def test_an_extension_that_the_person_uninstalled_is_installed_again(home, programs):
    add_editor(programs / "code", WORKING)
    home.setup("vscode", PATH=str(programs))
    (programs / "code.has").unlink()
    assert "already" not in home.setup("vscode", PATH=str(programs)).stdout
    assert asked(programs / "code") == ["install", "install"]


def test_removing_names_an_editor_that_has_left_the_path(home, programs):
    for name in "code-insiders", "cursor":
        add_editor(programs / name, WORKING)
    home.setup("vscode", PATH=str(programs))
    (programs / "code-insiders").unlink()
    assert "code-insiders" in home.setup("--remove", PATH=str(programs), code=1).stderr
    assert asked(programs / "cursor") == ["install", "uninstall"]
    assert home.files() == {}
