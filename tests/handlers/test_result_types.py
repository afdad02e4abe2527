"""The types of results: each tool has one, its command loads none, and a reply that departs from it is caught."""

import subprocess
import sys

import pytest

from pillion.handlers.dispatch import result_type_of
from pillion.handlers.results.shapes import fields_of, objects_in, options_of
from pillion.handlers.tools.table import TOOLS
from support.result_types import Mismatch, fields_met

FOUND = {"text": "a.py", "files": [{"path": "a.py", "positions": [0]}], "line": None, "cursor": None}
SHOWN = {"path": "a.py", "tag": "0", "ranges": [[1, 2]]}


def test_every_result_has_text_and_every_part_of_it_is_described():
    for tool in TOOLS:
        kind = result_type_of(tool)
        assert all("text" in option.__required_keys__ for option in options_of(kind)), tool.name
        for each in objects_in(kind):
            assert each.__doc__ and all(field.description for field in fields_of(each)), each


def test_a_tool_command_loads_no_result_type():
    # The last tool's command loads every declaration.
    code = (
        "import atexit, sys; from pillion.server.cli.main import run_words; "
        f"atexit.register(lambda: print(*sys.modules)); run_words([{TOOLS[-1].command!r}, '--help'])"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "pillion.handlers.tools.server" in loaded
    assert "pillion.handlers.results" not in loaded


def test_a_reply_of_the_declared_type_is_taken_with_what_any_result_may_have():
    met = fields_met("pillion/find", FOUND | {"shown": [SHOWN]})
    assert {("pillion/find", "cursor"), ("FoundFileFields", "positions"), ("ShownFields", "tag")} <= met


@pytest.mark.parametrize(
    "change",
    [
        {"colour": "red"},
        {"line": "1"},
        {"line": True},
        {"files": None},
        {"files": [{"path": "a.py"}]},
        {"files": [{"path": "a.py", "positions": [0.5]}]},
        {"shown": [SHOWN | {"ranges": [[1]]}]},
        {"diagnostics": {"state": "stale", "items": []}},
    ],
)
def test_a_reply_that_departs_from_its_type_is_caught(change):
    with pytest.raises(Mismatch):
        fields_met("pillion/find", FOUND | change)
