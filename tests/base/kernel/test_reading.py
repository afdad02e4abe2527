"""Reading blocks through a sieve, on one thread and on several."""

import random

import pytest

from pillion.base.kernel.blocks import ALL_LINES, Sieve
from pillion.indexers.content.blocks import FileBlocks
from pillion.indexers.files.path_table import PathTable

NEEDLE = [(0, b"x")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    chance, root = random.Random(0), tmp_path_factory.mktemp("files")
    texts = {
        f"{number:03}": b"".join(chance.choices([b"a\n", b"ax%d\n" % number, b"\r\n"], [60, 1, 0.1], k=20))
        for number in range(600)
    }
    for name, text in texts.items():
        (root / name).write_bytes(text)
    return str(root), texts


@pytest.mark.parametrize("threads", [1, 2, 8, 100])
@pytest.mark.parametrize("max_lines", [1, 40, ALL_LINES])
def test_the_first_files_are_read_until_enough_lines_have_passed(files, threads, max_lines):
    root, texts = files
    table = PathTable(list(texts))
    blocks, sieve = FileBlocks.unread(table, 0), Sieve([NEEDLE])
    sieve.keeps_files = True
    sifted = sieve.sift(
        blocks.for_kernel, root, blocks.nominate(None, table.all, within_lines=True), max_lines, threads
    )

    def part(data, starts, at):
        return data[starts[at] : starts[at + 1]]

    found = [
        (file, part(sifted.text, sifted.text_starts, at), part(sifted.wholes, sifted.whole_starts, at))
        for at, file in enumerate(sifted.files)
    ]
    # A file with a CR is left to Python.
    expected = [
        (file, b"", b"")
        if b"\r" in text
        else (file, b"".join(line for line in text.splitlines(True) if b"x" in line), text)
        for file, text in enumerate(texts.values())
        if b"\r" in text or b"x" in text
    ]
    assert found == [each for each in expected if each[0] < sifted.blocks]
    lines = [text.count(b"\n") or 1 for _, text, _ in found]
    assert sum(lines) >= max_lines or sifted.blocks == len(texts)
    assert sum(sorted(lines)[:-threads]) < max_lines
