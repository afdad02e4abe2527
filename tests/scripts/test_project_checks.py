"""The project's own scripts."""

import subprocess
import sys
from pathlib import Path

import check_layers
import write_reference

SCRIPTS = Path(__file__).parents[2] / "scripts"


def test_the_demo_runs():
    done = subprocess.run([sys.executable, SCRIPTS / "demo.py"], capture_output=True, text=True)
    assert (done.returncode, "Refused, stale" in done.stdout) == (0, True), done.stderr


def test_the_reference_matches_the_tool_table():
    assert write_reference.PAGE.read_text(encoding="utf-8") == write_reference.current_page(), "run `make docs`"


def test_the_layer_check_finds_upward_imports(tmp_path):
    sources = {
        "hashline/_a.py": "import re\nimport os\n",
        "workspace/_b.py": "from ..hashline._a import x\ndef f():\n    from .. import server\n",
        "handlers/tools/_c.py": "from ._tool import Tool\nfrom ...search._d import y\n",
    }
    for path, source in sources.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(source)
    places = [violation.split(": ")[0] for violation in check_layers.violations(tmp_path)]
    assert places == ["hashline/_a.py:2", "workspace/_b.py:3", "handlers/tools/_c.py:2"]
