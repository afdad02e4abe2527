"""Folds over the log, against a plain list."""

import random
from collections import Counter

from pillion.workspace.state import events as event_log
from pillion.workspace.state.events import EventLog, Fold
from pillion.workspace.state.store import Store


def count(state, event):
    state[event.name] = state.get(event.name, 0) + event.data["n"]


ALL, OWN, ASKED = (Fold(per, None, count, per) for per in ("workspace", "session", "question"))


def open_log(folder):
    log = EventLog(Store(str(folder)))
    log.folds += ALL, OWN, ASKED
    return log


def totals(events):
    counts = Counter()
    for _, name, n in events:
        counts[name] += n
    return counts


def test_compaction_preserves_every_fold_for_two_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(event_log, "MAX_EVENTS", 300)
    monkeypatch.setattr(event_log, "_PAGE", 40)
    chance, logs, events, questions = random.Random(7), [open_log(tmp_path), open_log(tmp_path)], [], [0]
    logs[0].ask(ASKED, {}, 0)
    page_sizes, decoded = set(), EventLog._decoded
    monkeypatch.setattr(EventLog, "_decoded", lambda log, rows: page_sizes.add(len(rows)) or decoded(log, rows))
    for _ in range(60):
        log = chance.choice(logs)
        for _ in range(chance.randrange(200)):
            events.append(event := (chance.choice("abc"), chance.choice("xy"), chance.randrange(1, 9)))
            log.add(*event[:2], n=event[2])
        log.store()
        chance.choice(logs).compact()
        if chance.random() < 0.2:
            questions.append(log.last_id())
            log.ask(ASKED, {}, questions[-1])
            log, session, since = chance.choice(logs), chance.choice("abc"), chance.choice(questions)
            assert log.state(ALL) == totals(events)
            assert log.state(OWN, session) == totals(each for each in events if each[0] == session)
            assert log.ask(ASKED, {}, since) == totals(events[since:])
    assert len(logs[0]) <= 300 < len(events) / 10
    assert max(page_sizes) == 40


def test_a_corrupt_event_is_skipped_and_counted(tmp_path):
    log = open_log(tmp_path)
    for n in (1, 2, 4):
        log.add("a", "x", n=n)
    log.store()
    with Store(str(tmp_path)).transaction() as database:
        database.execute("UPDATE events SET data = '{\"n' WHERE id = 2")
    assert (log.state(ALL), log.damaged) == ({"x": 5}, {2})
