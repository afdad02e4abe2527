import pytest

from real.agents.drivers import ClaudeCode, Codex, Gemini, OpenCode
from support.gated import Gated


@pytest.fixture
def work(tmp_path):
    """A committed repository with ty. Its gates are off until a test configures its check."""
    work = Gated(tmp_path)
    work.configure("")
    del work.env["PILLION_LSP"]
    yield work
    work.close()


@pytest.fixture
def installing(work):
    """Makes an agent, and runs plain `pillion setup` for it."""
    agents = []

    def install(kind):
        agents.append(kind(work))
        return agents[-1].set_up()

    yield install
    for agent in agents:
        agent.close()


@pytest.fixture(params=[ClaudeCode, Codex, OpenCode, Gemini], ids=lambda kind: kind.name)
def any_agent(request, installing):
    return installing(request.param)


@pytest.fixture(params=[ClaudeCode, Codex], ids=lambda kind: kind.name)
def main_agent(request, installing):
    return installing(request.param)
