from contextlib import closing

import pytest

from pillion.hashline.document import Document
from pillion.hashline.splice import splices_between
from pillion.indexers.syntax.trees import SyntaxTrees


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    with closing(SyntaxTrees(str(tmp_path_factory.mktemp("trees")))) as trees:
        yield trees


@pytest.fixture
def faults(trees):
    """Of a change from the first text to the second, or of writing a lone text."""

    def check(name, *texts):
        *earlier, after = (Document(text.encode()) for text in texts)
        before = earlier[0] if earlier else None
        return trees.new_faults(name, before, after, splices_between(before.lines if before else [], after.lines))

    return check
