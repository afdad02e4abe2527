"""Rules for the source that no linter knows."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
FOLDERS = "base", "hashline", "workspace", "indexers", "search", "proxy", "workflow", "handlers", "server"
UNGUARDED = re.compile(r"(?<!\\)(?<!\|\(\?!\))\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_a_group_with_a_possessive_repeat_ends_with_a_branch_that_fails():
    """Before Python 3.11.5, as in Debian 12, a round that fails halfway otherwise keeps what it has consumed."""
    assert UNGUARDED.search("(?:ab?c)*+") and re.match("(?:ab?c|(?!))*+", "aca")[0] == "ac"
    files = [path for folder in FOLDERS for path in (CHECKOUT / folder).rglob("*.py")]
    assert [str(path) for path in files if UNGUARDED.search(path.read_text())] == []
