"""What the daemon keeps for sessions that never come back for their diagnostics."""

from types import SimpleNamespace

from pillion.proxy.diagnostics.delivery import DiagnosticsDelivery
from pillion.workspace.commit.journal import MAX_COMMITS
from pillion.workspace.state.store import Store


def test_a_promise_is_forgotten_with_its_commit(tmp_path):
    store = Store(str(tmp_path))
    delivery = DiagnosticsDelivery(SimpleNamespace(workspace=SimpleNamespace(store=store)))
    delivery._pending_for = lambda _: [(None, SimpleNamespace(told=False))]
    for commit in range(1000, 4 * MAX_COMMITS, 1000):
        delivery._record_promise(SimpleNamespace(session=SimpleNamespace(name=f"left-{commit}")), commit)
    assert delivery._promised == dict(store.query("SELECT session, commit_id FROM promised_diagnostics"))
    assert len(delivery._promised) == MAX_COMMITS // 1000 + 1
    store.close()
