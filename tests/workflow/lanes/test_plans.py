"""Planning, against a slow oracle."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pillion.workflow.checks.globs import Globs
from pillion.workflow.lanes.planning.items import Item
from pillion.workflow.lanes.planning.plan import plan

PARTS = ["a", "b", "*", "**", "a*", "?", "[ab]", "{a,b}"]
NAMES = ["a.py", "b.md", "*.py", "*.md", "a.*", "*", "a"]
PATHS = [
    "/".join([*folders, name])
    for depth in range(4)
    for folders in itertools.product(("a", "b"), repeat=depth)
    for name in ("a.py", "b.py", "a.md", "b.md", "a")
]
globs = st.builds(
    lambda parts, name: "/".join([*parts, name]), st.lists(st.sampled_from(PARTS), max_size=2), st.sampled_from(NAMES)
)


def planned(items, max_lanes=None):
    return plan(items, max_lanes, "/nowhere", lambda: None)


@pytest.mark.parametrize(
    ("one", "other", "conflicts"),
    [
        ({"files": ["src/a.py"]}, {"files": ["./src/a.py"]}, True),
        ({"files": ["src"]}, {"files": ["src/deep/a.py"]}, True),
        ({"files": ["src/**/*.py"]}, {"files": ["*/test_*"]}, True),
        ({"files": ["*.py"]}, {"files": ["src/"]}, True),
        ({"domains": ["Schema"]}, {"domains": ["schema"], "files": ["a"]}, True),
        ({}, {"files": ["a"]}, True),
        ({"files": ["src"]}, {"files": ["src2"]}, False),
        ({"files": ["*.py"]}, {"files": ["*.md"]}, False),
        ({"files": ["a"], "write": False}, {"files": ["a"]}, False),
    ],
)
def test_writers_that_could_meet_share_a_serial_lane(folder, one, other, conflicts):
    result = folder.client().call("parallelWorkPlan", items=[{"id": "one", **one}, {"id": "other", **other}])
    expected = [(["one", "other"], True)] if conflicts else [(["one"], False), (["other"], False)]
    assert [(each["items"], each["serial"]) for each in result["lanes"]] == expected
    assert len(result["conflicts"]) == conflicts


@pytest.mark.parametrize(
    ("items", "said"),
    [
        ([{"id": "a", "dependsOn": ["b"]}, {"id": "b", "dependsOn": ["a"]}], "cycle"),
        ([{"id": "a", "dependsOn": ["a"]}], "a needs a"),
        ([{"id": "a", "dependsOn": ["z"]}], "'z'"),
        ([{"id": "a"}, {"id": "a"}], "`id`"),
        ([{"id": "a", "files": ["/etc"]}], "outside"),
        ([{"id": "a", "files": ["!x"]}], "`!`"),
        ([], "empty"),
    ],
)
def test_a_plan_that_cannot_be_followed_is_refused(folder, items, said):
    assert said in folder.client().refusal("parallelWorkPlan", items=items).message


@settings(max_examples=300)
@given(globs, globs)
def test_globs_that_share_a_path_always_conflict(one, other):
    first, second = Globs([one]), Globs([other])
    if any(path in first and path in second for path in PATHS):
        assert planned([Item("one", files=[one]), Item("other", files=[other])]).conflict_count == 1


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 12), st.sets(st.integers(0, 11), max_size=2)), min_size=1, max_size=12),
    st.integers(1, 12),
)
def test_every_plan_can_be_followed(rows, max_lanes):
    items = [
        Item(str(n), files=[f"f{file}"], depends_on=[str(m) for m in needs if m < n])
        for n, (file, needs) in enumerate(rows)
    ]
    result = planned(items, max_lanes)
    wave = {name: n for n, names in enumerate(result.waves) for name in names}
    place = {item.id: (lane, n) for lane in result.lanes for n, item in enumerate(lane.items)}
    assert (len(result.lanes) <= max_lanes, sum(len(lane.items) for lane in result.lanes)) == (True, len(items))
    for item in items:
        lane, position = place[item.id]
        assert all(place[other.id][0] is lane for other in items if other.files == item.files)
        for earlier, its_position in map(place.get, item.depends_on):
            assert its_position < position if earlier is lane else earlier.id in lane.depends_on
            assert earlier is lane or wave[earlier.id] < wave[lane.id]
