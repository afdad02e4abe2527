"""What real servers send is understood, and a wrong shape is named by its field."""

from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pillion.base.uris import path_from_uri
from pillion.proxy.replies import diagnostics, edits, messages, navigation
from pillion.proxy.replies.capabilities import Capabilities, parse_capabilities
from pillion.proxy.replies.fields import BadField
from pillion.proxy.replies.notifications import NOTIFICATION_PARSERS, PUBLISH_DIAGNOSTICS

URI = "file:///a.py"
SPAN = {"start": {"line": 1, "character": 2}, "end": {"line": 3, "character": 4}}
LOCATION = {"uri": URI, "range": SPAN}
LINK = {"targetUri": URI, "targetSelectionRange": SPAN}
EDIT = {"range": SPAN, "newText": "x"}
DIAGNOSTIC = {"range": SPAN, "message": "m", "severity": 2, "code": 7}
ITEM = {"name": "f", "uri": URI, "selectionRange": SPAN}
STEPS = [
    {"textDocument": {"uri": URI, "version": 1}, "edits": [EDIT]},
    {"kind": "create", "uri": URI, "options": {"overwrite": True}},
    {"kind": "rename", "oldUri": URI, "newUri": URI},
    {"kind": "delete", "uri": URI},
]
TS_PLACE = {"line": 2, "offset": 3}

parse_locations = partial(navigation.parse_locations, path_from_uri)
parse_calls = partial(navigation.parse_calls, path_from_uri)
SAMPLES = [
    (parse_locations, [LOCATION, LOCATION, LINK]),
    (parse_calls, [{"from": ITEM, "fromRanges": [SPAN]}, {"to": ITEM}]),
    (navigation.parse_hover, {"contents": ["a", {"value": "b"}]}),
    (navigation.linked_uris, [LOCATION, LINK]),
    (edits.parse_workspace_edit, {"documentChanges": STEPS}),
    (edits.parse_apply_edit, {"edit": {"changes": {URI: [EDIT]}}}),
    (edits.parse_offers, [{"title": "t", "kind": "quickfix"}]),
    (edits.parse_code_action, {"edit": {"changes": {}}, "command": {"command": "c", "arguments": [1]}}),
    (diagnostics.parse_pulled, {"items": [DIAGNOSTIC]}),
    (diagnostics.parse_tsserver, {"body": [{"start": TS_PLACE, "end": TS_PLACE, "category": "error", "text": "m"}]}),
    (partial(diagnostics.parse_tokens, types=["comment"]), {"data": [1, 0, 4, 0, 0]}),
    (parse_capabilities, {"capabilities": {"positionEncoding": "utf-8"}, "serverInfo": {"version": "1"}}),
    (messages.parse_sections, {"items": [{"section": "python"}]}),
    (messages.parse_registrations, {"registrations": [{"method": "m"}]}),
    (NOTIFICATION_PARSERS[PUBLISH_DIAGNOSTICS], {"uri": URI, "version": 1, "diagnostics": [DIAGNOSTIC]}),
    (NOTIFICATION_PARSERS["$/progress"], {"token": 1, "value": {"kind": "begin", "title": "t"}}),
    (NOTIFICATION_PARSERS["experimental/serverStatus"], {"health": "ok", "quiescent": True, "message": "m"}),
]
ODD_VALUES = [None, True, -1, 1.5, float("inf"), float("nan"), "", "x", "file://[", "\ud800", [], [7], {}, {"a": 1}]


def damaged(value):
    """Each copy of the value in which one part is missing, or is something else."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key, item in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: each} for each in damaged(item))
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from ([*value[:number], each, *value[number + 1 :]] for each in damaged(item))


@pytest.mark.parametrize(("parse", "sample"), SAMPLES)
def test_any_damage_is_tolerated_or_raises_bad_field(parse, sample):
    assert parse(sample)
    for value in damaged(sample):
        try:
            parse(value)
        except BadField as error:
            assert error.describe("result").startswith("`result")


@pytest.mark.parametrize(
    ("parse", "value", "path"),
    [
        (
            parse_locations,
            [LOCATION, {"uri": URI, "range": {"start": {"line": 1}}}],
            [1, "range", "start", "character"],
        ),
        (parse_calls, [{"to": ITEM | {"uri": "file://["}}], [0, "to", "uri"]),
        (edits.parse_workspace_edit, {"changes": {URI: [{"range": SPAN}]}}, ["changes", URI, 0, "newText"]),
        (edits.parse_workspace_edit, {"documentChanges": [{"kind": "copy"}]}, ["documentChanges", 0, "kind"]),
        (diagnostics.parse_pulled, {"kind": "unchanged"}, ["items"]),
        (partial(diagnostics.parse_tokens, types=[]), {"data": [0] * 5}, ["data", 3]),
        (parse_capabilities, {"capabilities": {"positionEncoding": "utf-7"}}, ["capabilities", "positionEncoding"]),
    ],
)
def test_error_names_the_field(parse, value, path):
    with pytest.raises(BadField) as caught:
        parse(value)
    assert caught.value.path == path


def test_each_shape_of_a_location_means_the_same():
    expected = (navigation.Location("/a.py", 2, 2),)
    assert [parse_locations(each) for each in (LOCATION, [LOCATION | {"x": 1}], LINK, [LINK])] == [expected] * 4
    assert parse_locations(None) == parse_locations([]) == ()


@settings(max_examples=50)
@given(st.lists(st.tuples(st.sampled_from([URI, "file:///b", "jar://c"]), st.sampled_from([-1, 0, 3, 2.0, "4"]))))
def test_many_locations_equal_each_by_itself(places):
    items = [{"uri": uri, "range": {"start": {"line": n, "character": n}}} for uri, n in places]
    assert list(parse_locations(items)) == [parse_locations(item)[0] for item in items]


def test_nulls_and_empty_tables_are_tolerated():
    nulls = dict.fromkeys(["positionEncoding", "executeCommandProvider", "semanticTokensProvider"])
    assert parse_capabilities({"capabilities": nulls, "serverInfo": None}) == Capabilities()
    assert parse_capabilities({"capabilities": [], "offsetEncoding": "utf-8"}).encoding == "utf-8"
    assert parse_capabilities({"capabilities": {"diagnosticProvider": {}}}).pulls_diagnostics
    assert edits.parse_workspace_edit({"documentChanges": None, "changes": []}).steps == ()
    assert edits.parse_offers([{"disabled": {"reason": "no"}}, {"title": "a\nb", "kind": None}])[0][:2] == ("a b", "")
    unrated, hint = diagnostics.parse_pulled(
        {"items": [DIAGNOSTIC | {"severity": None}, {"range": SPAN, "severity": 4}]}
    )
    assert (unrated[:5], hint.severity) == ((2, 4, "error", "7", "m"), None)


def test_bad_item_in_a_push_is_kept_as_that_files_problem():
    published = NOTIFICATION_PARSERS[PUBLISH_DIAGNOSTICS]({"uri": URI, "diagnostics": [DIAGNOSTIC, {"range": SPAN}]})
    assert published.items == () and "params.diagnostics[1].message" in published.problem
