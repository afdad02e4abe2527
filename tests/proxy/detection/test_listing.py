"""A listing that keeps its folders, against a plain walk."""

import os
import random
import shutil

from pillion.proxy.detection import listing
from pillion.proxy.detection.listing import Listing


def walked(top):
    found = {"": os.stat(top).st_ctime}
    for folder, folders, names in os.walk(top):
        for path in (f"{folder}/{name}" for name in folders + names):
            if os.path.islink(path) or os.path.isdir(path) or path.endswith(".py"):
                found[os.path.relpath(path, top)] = os.lstat(path).st_ctime
    return found


def change(chance, top, spare):
    folders = [folder for folder, _, _ in os.walk(top)]
    path = f"{chance.choice(folders)}/{chance.choice('abc')}{chance.choice(['', '.py', '.txt'])}"
    if os.path.isdir(path) and not os.path.islink(path):
        # An older folder takes its place, so nothing below it has a new time.
        os.rename(path, f"{spare}.new")
        if os.path.exists(spare):
            os.rename(spare, path)
        os.rename(f"{spare}.new", spare)
    elif os.path.lexists(path):
        os.unlink(path)
    else:
        chance.choice([os.mkdir, os.mkdir, os.mknod, lambda path: os.symlink(top, path)])(path)


def test_listing_equals_a_walk_after_each_of_many_changes(tmp_path, monkeypatch):
    # Every folder counts as settled. So that this is true, each look waits for the clock's next tick.
    monkeypatch.setattr(listing, "MAX_SETTLING_SECONDS", -1)
    monkeypatch.setattr(listing, "_FOLDERS_PER_BATCH", 3)
    chance, top, clock = random.Random(1), tmp_path / "top", tmp_path / "clock"
    top.mkdir()
    for step in range(60):
        for _ in range(4):
            change(chance, str(top), str(tmp_path / "spare"))
        if step == 40:
            shutil.rmtree(top)
            top.mkdir()
        expected = walked(top)
        clock.touch()
        while clock.stat().st_ctime <= max(expected.values()):
            clock.touch()
        since = chance.choice([0, *expected.values()])
        found = Listing(str(top), (".py",))
        assert dict(found.changes(since)) == {path: time for path, time in expected.items() if time >= since}
        assert set(found.links) == {path for path in expected if path and (top / path).is_symlink()}


def test_listing_says_when_it_has_stopped_short(tmp_path):
    (tmp_path / "a/b/c").mkdir(parents=True)
    assert [Listing(str(tmp_path), (), max_entries=limit).is_whole for limit in (2, 3)] == [False, True]
