"""Git acts either for the daemon or as one client, and the two do not mix."""

import os

from pillion.base.vcs import git

ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_AUTHOR_NAME": "Starter"}


def test_only_a_clients_git_takes_an_identity_from_the_environment(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", ENVIRONMENT | {"HOME": str(tmp_path)})
    (tmp_path / ".gitconfig").write_text("[user]\nname = Configured\nemail = test@example.invalid\n")
    authors = [
        git.start_git(str(tmp_path), ["var", "GIT_AUTHOR_IDENT"], environment=environment).stdout.partition(b" ")[0]
        for environment in (None, os.environ)
    ]
    assert authors == [b"Configured", b"Starter"]


def test_one_clients_safe_directories_reach_the_daemon_but_no_other_client(tmp_path, monkeypatch):
    monkeypatch.setattr(git, "safe_directories", [])
    git.adopt_safe_directories({"GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "/theirs"})
    listings = [
        git.start_git(str(tmp_path), ["config", "--get-all", "safe.directory"], environment=environment).stdout
        for environment in (None, ENVIRONMENT)
    ]
    assert [b"/theirs" in listing for listing in listings] == [True, False]
