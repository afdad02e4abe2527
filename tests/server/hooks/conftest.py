import pytest

from support.gated import Gated


@pytest.fixture
def own_gated(tmp_path):
    gated = Gated(tmp_path)
    yield gated
    gated.close()
