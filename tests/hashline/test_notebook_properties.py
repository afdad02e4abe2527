"""Whatever is done to a notebook's rows, the cells that were not touched keep their bytes, and Jupyter accepts it."""

import json

import nbformat
from hypothesis import given, settings
from hypothesis import strategies as st

from pillion.base.errors import Refusal
from pillion.hashline.document import Document
from pillion.hashline.notebooks.json_layout import JsonLayout
from pillion.hashline.notebooks.notebook import NOTEBOOK
from pillion.hashline.splice import Splice
from support.notebooks import code, markdown, notebook, picture, printed

PIECES = [
    "x = 1",
    "y",
    "\n",
    "\n",
    "\r\n",
    "# %%",
    "## %% a",
    "# %% out: 1 line",
    "é😀",
    '"\\',
    "\t",
    "\u2028",
    "\0",
    " ",
]
sources = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
outputs = st.lists(st.sampled_from([printed("a\nb\n"), printed("é"), picture(3)]), max_size=2)
cells = st.one_of(
    st.builds(lambda source, made: code(source, *made), sources, outputs),
    st.builds(lambda source: code("") | {"source": source}, sources),
    st.builds(lambda source: markdown(source, metadata={"tags": ["a"]}), sources),
)
LAYOUTS = [{}, {"indent": 2}, {"indent": "\t"}, {"indent": None}, {"ensure_ascii": True}, {"separators": (" ,", " : ")}]
NEW_SOURCE = ["z = 2", "", "é <", "## %%", "x = 1"]


@st.composite
def documents(draw, min_cells=0):
    text = notebook(
        *draw(st.lists(cells, min_size=min_cells, max_size=5)),
        minor=draw(st.sampled_from([2, 5])),
        **draw(st.sampled_from(LAYOUTS)),
    )
    text = draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return Document(text.encode(), NOTEBOOK)


def parts(document):
    """The JSON before the cells, that of each cell, and that after them."""
    layout = JsonLayout(text := document.stored.text)
    array = layout.members()["cells"]
    return text[: array.start], [layout.source_of(each) for each in layout.items(array.start)], text[array.end :]


def bounds(document):
    """The rows of each cell, from 0 and half open."""
    starts = [at for at, row in enumerate(document.lines) if row.startswith("# %%") and not row.startswith("# %% out:")]
    return list(zip(starts, [*starts[1:], len(document.lines)], strict=False))


def check_valid(document):
    nbformat.validate(json.loads(document.stored.text))
    assert list(document.notebook.faults) == []


@given(documents())
def test_rows_that_are_written_again_change_no_byte(document):
    assert document.spliced([]).data == document.data
    assert document.spliced([Splice(0, len(document.lines), document.lines)]).data == document.data
    assert document.with_text(document.text).data == document.data


@settings(max_examples=300)
@given(documents(1), st.data())
def test_an_edit_of_one_source_changes_nothing_else(document, data):
    index = data.draw(st.integers(0, len(bounds(document)) - 1))
    first, end = bounds(document)[index]
    end -= document.lines[end - 1].startswith("# %% out:")
    start = data.draw(st.integers(first + 1, end))
    splice = Splice(start, data.draw(st.integers(0, end - start)), data.draw(st.lists(st.sampled_from(NEW_SOURCE))))
    after = document.spliced([splice])

    (head, old, tail), (new_head, new, new_tail) = parts(document), parts(after)
    assert (new_head, new[:index], new[index + 1 :], new_tail) == (head, old[:index], old[index + 1 :], tail)
    assert json.loads(new[index]) | {"source": None} == json.loads(old[index]) | {"source": None}
    assert after.has_bom == document.has_bom
    rows = [*document.lines[first + 1 : start], *splice.lines, *document.lines[start + splice.removed : end]]
    # A source of one empty line is an empty source.
    assert after.lines == [*document.lines[: first + 1], *(rows if rows != [""] else []), *document.lines[end:]]
    check_valid(after)


@settings(max_examples=300)
@given(documents(1), st.data())
def test_cells_come_and_go_and_the_others_keep_their_bytes(document, data):
    spans, old = bounds(document), parts(document)[1]
    removed = data.draw(st.sets(st.integers(0, len(spans) - 1)))
    place = data.draw(st.sampled_from([each for each in range(len(spans) + 1) if each not in removed]))
    marker = data.draw(st.sampled_from(["# %%", "# %% [markdown]", "# %% [raw]"]))
    splices = [Splice(spans[each][0], spans[each][1] - spans[each][0], []) for each in removed]
    splices.append(Splice(spans[place][0] if place < len(spans) else len(document.lines), 0, [marker, "new"]))
    after = document.spliced(sorted(splices))

    new = parts(after)[1]
    added = json.loads(new.pop(place - sum(each < place for each in removed)))
    assert (added["source"], added.get("outputs", [])) == (["new"], [])
    assert new == [cell for index, cell in enumerate(old) if index not in removed]
    check_valid(after)


@settings(max_examples=500)
@given(documents(1), st.data())
def test_any_splice_is_refused_or_leaves_the_cells_beyond_it_and_all_outputs_as_they_were(document, data):
    start = data.draw(st.integers(0, len(document.lines)))
    end = data.draw(st.integers(start, len(document.lines)))
    rows = data.draw(st.lists(st.sampled_from([*NEW_SOURCE, "# %%", "# %% [markdown]", "# %% out: 9", "# %% ?"])))
    try:
        after = document.spliced([Splice(start, end - start, rows)])
    except Refusal as refusal:
        assert refusal.reason == "malformed" and ("# %% ?" in rows or start == 0)
        return
    check_valid(after)
    old, new = parts(document)[1], parts(after)[1]
    spans = bounds(document)
    above, below = sum(last < start for _, last in spans), sum(first >= end for first, _ in spans)
    assert new[:above] == old[:above]
    assert new[len(new) - below :] == old[len(old) - below :]
    known = [[], *(json.loads(cell).get("outputs") for cell in old)]
    assert all(json.loads(cell).get("outputs", []) in known for cell in new)
