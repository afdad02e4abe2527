"""A wrong shape is the server's fault, and an exception in Pillion's code is Pillion's."""

import pytest

REFERENCES = {"action": "references", "path": "a.toy", "line": 1, "symbol": "apple"}
BUGS = """
import sys

if any("pillion" in word for word in sys.orig_argv[1:]) and "scripted_server" not in str(sys.orig_argv):
    from pillion.proxy.{module} import {owner} as owner

    def bug(*_):
        raise KeyError("planted")

    assert hasattr(owner, "{name}")
    owner.{name} = bug
"""


def plant_bug(toys, module, owner, name):
    folder = toys.home.parent / "bugs"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(BUGS.format(module=module, owner=owner, name=name))
    toys.env = toys.env | {"PYTHONPATH": str(folder)}


def take_log(toys):
    """Emptied, since a project does not close with a traceback in its log."""
    toys.stop()
    (log,) = toys.home.glob("state/*/daemon.log")
    text = log.read_text()
    log.write_text("")
    return text


def test_wrong_shape_names_the_server_the_method_and_the_field(toys, agent):
    toys.script.set(answers={"textDocument/references": [{"uri": "ROOT/a.toy", "range": {"start": {"line": None}}}]})
    refusal = agent.refusal("lsp", **REFERENCES)
    assert refusal.reason == "server_failed" and refusal.message.startswith("toy ")
    assert "textDocument/references" in refusal.message and "`result[0].range.start.line`" in refusal.message


def test_wrong_shape_at_the_start_names_the_field(toys, agent):
    toys.script.set(answers={"initialize": {"capabilities": 7}})
    diagnostics = toys.warm(agent)
    assert diagnostics["state"] == "failed" and "`result.capabilities`" in diagnostics["reason"]


@pytest.mark.parametrize(
    ("place", "params"),
    [
        (("replies", "navigation", "_at"), REFERENCES),
        (("refactor", "edit_plan", "replace_spans"), REFERENCES | {"action": "rename", "newName": "pear"}),
    ],
)
def test_our_bug_over_a_good_reply_is_an_internal_error(own_toys, place, params):
    plant_bug(own_toys, *place)
    failure = own_toys.client().start("pillion/lsp", params).exception(60)
    assert failure.code == -32603 and "Pillion has a bug" in failure.message and "planted" in failure.message
    assert "planted" in take_log(own_toys)


def test_our_bug_over_a_good_notification_is_called_ours(own_toys):
    plant_bug(own_toys, "client.signals", "Signals", "_take_progress")
    own_toys.script.set(busy=True)
    diagnostics = own_toys.warm(own_toys.client())
    assert diagnostics["state"] == "failed" and "Pillion has a bug: KeyError('planted')" in diagnostics["reason"]
    assert "planted" in take_log(own_toys)
