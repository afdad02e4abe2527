"""A change that plans without the lock, among others that never pause."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from pillion.base.errors import Cancelled, Refusal
from pillion.workspace.commit.change import Change
from pillion.workspace.commit.reservations import Reservations
from pillion.workspace.operations.planning import carry_out
from support.client import TIMEOUT_SECONDS
from support.local import Local


@pytest.fixture
def local(tmp_path, monkeypatch):
    local = Local(tmp_path, monkeypatch)
    for name in ("hot", "cold"):
        (local.root / name).write_text("")
    return local


def appending(path, data):
    def plan(pending):
        snapshot = pending.load_entry(path)
        pending.add([Change(snapshot, snapshot.data + data, exact=False)])

    return plan


def overtaken_each_time(local, pool, edits):
    def plan(pending):
        pending.transaction.release_lock()
        pool.submit(carry_out, local.call(), appending("cold", b"+")).result(TIMEOUT_SECONDS)
        edits.append(pool.submit(carry_out, local.call(), appending("hot", b"+")))
        wait(edits, 0.2 if edits[1:] else TIMEOUT_SECONDS)

    return plan


def test_it_ends_at_its_second_attempt_and_only_edits_of_its_files_wait(local):
    with ThreadPoolExecutor(2) as pool:
        carry_out(local.call(), appending("hot", b"slow"), overtaken_each_time(local, pool, edits := []))
    assert [bool(each.result().commit) for each in edits] == [True, True]
    assert [(local.root / name).read_text() for name in ("hot", "cold")] == ["+slow+", "++"]


def test_its_files_are_free_again_if_it_is_refused(local):
    def refuse_the_second(_):
        if edits[1:]:
            raise Refusal("blocked", "No.")

    with ThreadPoolExecutor(2) as pool, pytest.raises(Refusal):
        plans = appending("hot", b"slow"), overtaken_each_time(local, pool, edits := []), refuse_the_second
        carry_out(local.call(), *plans)
    assert (local.root / "hot").read_text() == "++"


def test_an_edit_that_waits_can_be_cancelled(local):
    local.workspace.reservations.add("a move", ["hot"])

    def check_cancelled():
        if not local.workspace.commit_lock.is_held_here:
            raise Cancelled

    call = local.call()
    call.check_cancelled = check_cancelled
    with pytest.raises(Cancelled):
        carry_out(call, appending("hot", b"+"))
    assert (local.root / "hot").read_text() == ""


def test_of_two_that_need_the_same_file_the_older_goes_first():
    reservations = Reservations()
    for request in ("older", "younger", "older"):
        reservations.add(request, ["a"])
    assert [reservations.allow(each, {"a"}) for each in ("older", "younger", "other")] == [True, False, False]
    reservations.release("older")
    assert [reservations.allow(each, {"a"}) for each in ("younger", "other")] == [True, False]
