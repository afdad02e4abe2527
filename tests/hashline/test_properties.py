"""The fast paths against slow oracles."""

import contextlib
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from pillion.base.errors import Refusal
from pillion.hashline.document import Document
from pillion.hashline.patch import format_patch, parse_patch
from pillion.hashline.ranges import Ranges
from pillion.hashline.spans import TextSpan, replace_spans
from pillion.hashline.splice import LineMap, Splice, splices_between, splices_between_texts
from pillion.workspace.view.buffer_text import BufferText, edits_between
from pillion.workspace.view.positions import Position, TextEdit

WORDS = st.sampled_from(["", "a", "b", "é🐍", "\f", "\u2028"])
TEXTS = st.lists(st.sampled_from(["a", "b", "é", "🐍", "\f", "\n", "\n", "\r\n", "\r"]), max_size=14).map("".join)
SPANS = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=5)
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@st.composite
def edited(draw):
    document = Document((draw(st.sampled_from(["", "\ufeff"])) + draw(TEXTS)).encode())
    splices, start = [], 0
    while (start := start + draw(st.integers(0, 3))) <= len(document.lines):
        removed = draw(st.integers(0, min(2, len(document.lines) - start)))
        splices.append(Splice(start, removed, draw(st.lists(WORDS, min_size=not removed, max_size=3))))
        start += max(removed, 1)
    return document, splices


def spliced_list(items, splices):
    items = list(items)
    for start, removed, lines in reversed(splices):
        items[start : start + removed] = lines
    return items


@settings(max_examples=400)
@given(edited())
def test_splicing_equals_list_operations(case):
    document, splices = case
    expected = spliced_list(document.lines, splices)
    if expected[-1:] == [""] and not document.has_final_newline:
        expected.pop()  # An empty last line with no ending is no line.
    after = document.spliced(splices)
    assert (after.lines, after.has_bom) == (expected, document.has_bom)


@given(edited(), st.integers(1, 8), st.integers(0, 2))
def test_a_followed_run_holds_the_same_lines(case, first, extra):
    document, splices = case
    run = list(range(first, min(first + extra, len(document.lines)) + 1))
    after = spliced_list(range(1, len(document.lines) + 1), splices)
    places = [(i + 1, i + len(run)) for i in range(len(after)) if after[i : i + len(run)] == run]
    if run:
        assert LineMap.of(splices).follow((run[0], run[-1])) == next(iter(places), None)


@given(st.lists(WORDS), st.lists(WORDS))
def test_an_alignment_leads_from_old_to_new(old, new):
    assert spliced_list(old, splices_between(old, new)) == new


@settings(max_examples=400)
@given(TEXTS, st.data())
def test_replacing_spans_equals_string_operations(text, data):
    document = Document(text.encode())
    cuts = sorted(data.draw(st.lists(st.integers(0, len(document.normalised)), max_size=6)))
    new = st.sampled_from(["", "x", "\n", "x\ny", "x\n"])
    spans = [TextSpan(start, end, data.draw(new)) for start, end in zip(cuts[::2], cuts[1::2], strict=False)]
    expected = document.normalised
    for start, end, replacement in reversed(spans):
        expected = expected[:start] + replacement + expected[end:]
    after, splices = replace_spans(document, spans)
    assert after.normalised == expected
    assert spliced_list(document.lines, splices) == after.lines


@given(SPANS, SPANS)
def test_ranges_equal_sets(left, right):
    ours, theirs = ({line for first, last in spans for line in range(first, last + 1)} for spans in (left, right))
    assert set((Ranges(left) | Ranges(right)).lines()) == ours | theirs
    assert set((Ranges(left) & Ranges(right)).lines()) == ours & theirs
    assert set((Ranges(left) - Ranges(right)).lines()) == ours - theirs
    assert Ranges(left).covers(3, 7) == (ours >= set(range(3, 8)))


@settings(max_examples=300)
@given(TEXTS, st.sampled_from(list(CODECS)), st.data())
def test_buffer_edits_equal_string_operations(text, encoding, data):
    codec, unit = CODECS[encoding]
    buffer = BufferText(text, encoding)
    for _ in range(3):
        places = [index for index in range(len(text) + 1) if text[max(index - 1, 0) : index + 1] != "\r\n" or not index]
        start, end = sorted(data.draw(st.sampled_from(places)) for _ in range(2))
        before = [re.split(r"\r\n|\r|\n", text[:index]) for index in (start, end)]
        positions = [Position(len(lines) - 1, len(lines[-1].encode(codec)) // unit) for lines in before]
        new = data.draw(TEXTS)
        buffer.apply(TextEdit(*positions, new))
        text = text[:start] + new + text[end:]
        assert str(buffer) == text


@settings(max_examples=300)
@given(edited(), st.sampled_from(list(CODECS)))
def test_edits_sent_to_an_editor_give_the_new_text(case, encoding):
    document, splices = case
    after = document.spliced(splices)
    buffer = BufferText(document.data.decode(), encoding)
    for edit in reversed(edits_between(document, after, LineMap.of(splices), encoding)):
        buffer.apply(edit)
    assert str(buffer) == after.data.decode()


def test_a_column_past_the_line_end_means_the_end():
    buffer = BufferText("é🐍\nb\n", "utf-16")
    buffer.apply(TextEdit(Position(0, 99), Position(0, 99), "!"))
    assert str(buffer) == "é🐍!\nb\n"


ROWS = [
    "[f#0123456789abcdef]",
    "SWAP 1:",
    "CUT 2.=3",
    "INS.TAIL:",
    "SWAP.BLOCK 4:",
    "+x",
    "+",
    "",
    "MOVE a b",
    "REMOVE",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(ROWS) | st.text(max_size=6), max_size=6))
def test_a_patch_is_refused_or_survives_being_printed(rows):
    sections = None
    with contextlib.suppress(Refusal):
        sections = parse_patch("\n".join([ROWS[0], *rows]))
    assert sections is None or parse_patch(format_patch(sections)) == sections


@settings(max_examples=400)
@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_texts_are_aligned_as_their_lines_are(head, one, other, tail):
    old, new = (Document((head + middle + tail).encode()) for middle in (one, other))
    assert splices_between_texts(old.normalised, new.normalised) == splices_between(old.lines, new.lines)
