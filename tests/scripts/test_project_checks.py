"""The project's own scripts."""

import os
import subprocess
import sys
from pathlib import Path

import write_languages
import write_reference

SCRIPTS = Path(__file__).parents[2] / "scripts"


def test_the_demo_tells_the_whole_story():
    environment = {name: value for name, value in os.environ.items() if name not in ("PILLION_LSP", "RLM_DEPTH")}
    done = subprocess.run([sys.executable, SCRIPTS / "demo.py"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert ("shop/cart.py:13: error" in done.stdout, "Left out:" in done.stdout) == (True, False)


def test_the_reference_matches_the_tool_table():
    assert write_reference.PAGE.read_text(encoding="utf-8") == write_reference.current_page(), "run `make docs`"


def test_the_manual_lists_the_languages_of_the_tables():
    for page, text in write_languages.current_pages():
        assert page.read_text(encoding="utf-8") == text, "run `make docs`"
