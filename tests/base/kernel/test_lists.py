"""The kernel's loops over files, against plain Python."""

import os
import random
from array import array

from pillion.base.kernel.lists import SLOTS, Hashes, MaskLinks, add_scores, mask_at, mask_where, positions_in
from pillion.base.kernel.stamps import IS_HARD_LINKED, IS_LISTED, stamp_of, stamps_and_states


def test_masks_keep_their_positions():
    chance = random.Random(0)
    for size in (0, 1, 7, 8, 63, 64, 65, 128, 1000):
        flags = [chance.random() < 0.3 for _ in range(size)] + [True]
        positions = [at for at, flag in enumerate(flags) if flag]
        assert mask_where(flags) == mask_at(positions) == sum(1 << at for at in positions)
        assert list(positions_in(mask_at(positions))) == positions
    assert (mask_where([]), mask_at([]), list(positions_in(0))) == (0, 0, [])


def test_links_lead_from_one_mask_to_another():
    chance = random.Random(0)
    pairs = [(chance.randrange(100), chance.randrange(300)) for _ in range(200)]
    links = MaskLinks(*zip(*pairs, strict=True))
    for size in (0, 5, 100, 400):
        chosen = set(chance.sample(range(size), size // 3))
        assert links.followed(mask_at(list(chosen))) == mask_at([end for start, end in pairs if start in chosen])
    assert MaskLinks([], []).followed(5) == 0


def test_every_place_of_a_hash_is_found():
    hashes = [hash(str(number % 700)) for number in range(2000)]
    wanted = [hash(str(number)) for number in range(0, 1400, 7)]
    found = Hashes(array("q", hashes)).positions_of(wanted)
    assert sorted(found) == [at for at, each in enumerate(hashes) if each in wanted]
    assert not Hashes(array("q")).positions_of(wanted)


def test_scores_are_added_for_the_owners_that_have_a_prior():
    rows = [(0, 1), (0, 3), (1, 2), (2, 15), (9, 0)]
    text = ",".join(str(owner * SLOTS + slot) for owner, slot in rows).encode()
    scores = array("d", [0.5] * 6)
    assert add_scores(text, array("d", [1, 0, 0.2]), [*range(SLOTS), *[10] * SLOTS], scores) == 2
    assert list(scores) == [4.5, 0.5, 15.5, 20.5, 0.5, 10.5]


def test_stamps_are_those_that_the_first_release_stored(tmp_path):
    names = ["a", "é", "old", "link", "twin", "folder", "gone"]
    for name in names[:3]:
        (tmp_path / name).write_text(name)
    os.utime(tmp_path / "old", ns=(0, -(10**18)))
    (tmp_path / "link").symlink_to("gone")
    (tmp_path / "twin").hardlink_to(tmp_path / "a")
    (tmp_path / "folder").mkdir()
    statuses = [os.lstat(tmp_path / name) for name in names[:5]]
    stored = [
        hash((each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns)) % 2**36 << 27 | each.st_size
        for each in statuses
    ]
    stamps, states = stamps_and_states(str(tmp_path), names)
    assert list(stamps) == [*stored, 0, 0] and list(map(stamp_of, statuses)) == stored
    assert [state & (IS_LISTED | IS_HARD_LINKED) for state in states] == [3, 1, 1, 1, 3, 0, 0]
