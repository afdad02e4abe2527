"""A command that is hard to parse does not slip past an approval boundary."""

import shlex

import pytest


def nested(script, depth):
    return nested(f"sh -c {shlex.quote(script)}", depth - 1) if depth else script


@pytest.mark.parametrize(
    ("command", "boundary"),
    [
        (nested("git push", 6), "publish"),
        ("eval git push", "publish"),
        ("bash -ce 'git push' name", "publish"),
        (f"rm -rf {'build ' * 1000}/srv", "destroy"),
        # Bash runs each of these, and the grammar does not know them.
        ("ls !(a|b) <<E; git push\nx\nE", "publish"),
        ("ls !(a|b) <<E; if A=1 sh -c 'npm publish'; then :; fi\nx\nE", "publish"),
        ("ls !(a|b) <<E; ls\nx\nE", None),
    ],
    ids=range(7),
)
def test_a_boundary_is_found_wherever_it_stands(agent, command, boundary):
    assert agent.call("boundary", command=command)["boundary"] == boundary


def test_a_command_beyond_the_limits_is_refused(agent):
    assert agent.refusal("boundary", command="eval " * 20_000 + "git push").reason == "too_large"
