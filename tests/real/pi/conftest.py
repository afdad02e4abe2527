from contextlib import ExitStack, closing

import pytest

import install_pi
from real.pi.driver import PiHome
from real.pi.scripted_model import ScriptedModel
from real.pi.terminal import Terminal


@pytest.fixture(scope="session")
def installed_pi():
    return install_pi.install()


@pytest.fixture
def model():
    model = ScriptedModel()
    yield model
    model.close()


@pytest.fixture
def home(tmp_path, folder, model, installed_pi):
    home = PiHome(tmp_path, folder, model, installed_pi)
    yield home
    home.close()


@pytest.fixture
def own_home(tmp_path, project, model, installed_pi):
    """As `home`, in a repository with a daemon and settings of its own."""
    home = PiHome(tmp_path, project, model, installed_pi)
    yield home
    home.close()


@pytest.fixture
def open_terminal():
    """Starts Pi in a terminal: `open_terminal(home, *flags)`. Name it after the home, so that it ends first."""
    with ExitStack() as stack:
        yield lambda *given, **options: stack.enter_context(closing(Terminal(*given, **options))).wait_until_ready()


@pytest.fixture
def terminal(home, open_terminal):
    return open_terminal(home)
