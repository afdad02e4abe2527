import secrets
import subprocess

import pytest
from hypothesis import settings

from support.project import Project

# Their tests take about a second or more each.
SLOW = (
    "indexers/files/test_hidden_writes.py",
    "indexers/syntax/test_workers.py",
    "proxy/client/test_server_faults.py",
    "proxy/detection/test_trust_and_doctor.py",
    "proxy/diagnostics/test_broken.py",
    "proxy/diagnostics/test_introduced.py",
    "proxy/diagnostics/test_unrecorded.py",
    "proxy/refactor/test_rename_gaps.py",
    "proxy/replies/test_whose_fault.py",
    "server/client/test_workspace_folders.py",
    "server/hooks/test_gate_hooks.py",
    "server/mcp/",
    "server/setup/",
    "server/test_fuzz.py",
    "workflow/checks/test_checks.py",
    "workflow/dogfood/",
    "workflow/evolver/test_evolver.py",
    "workflow/gates/test_false_claims.py",
    "workflow/git/test_untrusted_programs.py",
    "workflow/lanes/test_landing.py",
    "workflow/lanes/test_lanes.py",
    "workflow/memory/test_memory.py",
    "workflow/quests/test_quests.py",
    "workspace/commit/test_entries.py",
    "workspace/state/test_identity.py",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    """A repository with a daemon of its own, which takes most of a second to start."""
    project = Project(tmp_path)
    yield project
    project.close()


@pytest.fixture(scope="session")
def shared_project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shared"))
    project.client()
    yield project
    project.close()


@pytest.fixture
def folder(shared_project):
    """As `project`, but a fresh folder in a repository whose daemon is already running. Prefer it."""
    folder = shared_project.subfolder(secrets.token_hex(4))
    yield folder
    folder.close_clients()
    # A move or a rename in a later test would search them.
    subprocess.run(["find", folder.root, "-type", "f", "-size", "+256k", "-delete"], stderr=subprocess.DEVNULL)


@pytest.fixture
def agent(folder):
    return folder.client()


def pytest_collection_modifyitems(items):
    """To start a daemon takes longer than most tests do, so those that start their own are slow too."""
    for item in items:
        if "project" in item.fixturenames or item.nodeid.removeprefix("tests/").startswith(SLOW):
            item.add_marker("slow")
