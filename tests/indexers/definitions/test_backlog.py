from pillion.indexers.definitions.backlog import Backlog

SIZES = {"huge": 2**22, "vast": 2**22, "small": 1}


def waiting():
    backlog = Backlog(SIZES.__getitem__)
    backlog.add(SIZES)
    backlog.hurry(SIZES)
    return backlog


def test_huge_files_are_read_one_at_a_time():
    backlog = waiting()
    assert (backlog.take(), backlog.take()) == (["huge"], ["small"])
    backlog.finish(["huge"], is_stored=True)
    assert backlog.take() == ["vast"]


def test_a_change_during_a_read_is_due_only_for_later_requests():
    backlog = waiting()
    before, batch = backlog.now, backlog.take()
    backlog.add(batch)
    backlog.finish(batch, is_stored=True)
    assert ("huge" in backlog.due(before), "huge" in backlog.due(backlog.now)) == (False, True)
