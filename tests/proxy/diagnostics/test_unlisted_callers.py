"""A caller that git tracks and search does not list never makes for a clean answer."""

import pytest

from support.gated import checks


@pytest.mark.slow
@pytest.mark.parametrize("is_sparse", [False, True])
def test_neither_diagnostics_nor_the_gate_overlook_it(own_toys, is_sparse):
    own_toys.settings(checks(test=["true"]))
    library = "def area(width: int) -> int:\n    return width\n"
    own_toys.write({"pyproject.toml": "", "lib.py": library, "out/main.py": "from lib import area\n\narea(1)\n"})
    own_toys.write({} if is_sparse else {".ignore": "out/\n"})
    own_toys.git("add", "--all")
    own_toys.git("commit", "--quiet", "--message", "Start")
    if is_sparse:
        own_toys.git("sparse-checkout", "set", "other")
    agent = own_toys.client(session="s")
    agent.call("replace", path="lib.py", old="width: int", new="width: int, height: int")
    found = agent.call("lsp")["diagnostics"]
    expected = ("unconfirmed", [], "unverified") if is_sparse else ("fresh", ["out/main.py"], "failed")
    verdict = agent.call("structuralGate")["verdict"]
    assert (found["state"], [item["path"] for item in found["items"]], verdict) == expected
