"""The file list against git's."""

import os
import random
import shutil
from contextlib import closing

import pytest

from pillion.base.system.watching.mounts import remote_mount
from pillion.indexers.files import tree
from pillion.indexers.files.file_list import FileList
from pillion.workspace.settings.search import SearchSettings
from support.project import Project

NAMES = ["a", "b", "ab", "a.c", "B.c", ".d", "a b", "é", "[a]", "!a", "#a", "a ", os.fsdecode(b"\xff")]
GLOBS = [
    *NAMES, "*", "**", "**", "*.c", "a*", "*b", "?", "??", "[ab]", "[!a]*", "[a-b].c", "[]a]", "[[:upper:]]*", "[b-a]",
    "[a", r"\[a]", r"\!a", r"\#a", "a\\", "a\\ ",
]  # fmt: skip


@pytest.fixture
def repository(tmp_path, monkeypatch):
    project = Project(tmp_path)
    monkeypatch.setattr(os, "environ", project.env | {"XDG_CONFIG_HOME": str(tmp_path / "xdg")})
    project.env = os.environ
    return project


def following(project):
    settings = SearchSettings()
    files = FileList(str(project.root), lambda: settings)
    files.start()
    return closing(files)


def current(files):
    files.catch_up()
    return files.paths()


def listed_by_git(project):
    paths = os.fsdecode(project.git("ls-files", "-coz", "--exclude-standard")).split("\0")[:-1]
    return sorted({path for path in paths if (project.root / path).is_file()})


def random_rules(chance):
    def rule():
        glob = "/".join(chance.choices(GLOBS, k=chance.choice([1, 1, 1, 2, 3])))
        return (
            chance.choice(["", "", "!"]) + chance.choice(["", "", "/"]) + glob + chance.choice(["", "", "/", " ", "\r"])
        )

    return os.fsencode("\n".join(rule() for _ in range(chance.randint(1, 6))))


def change_something(project, chance):
    def place():
        return project.root.joinpath(*chance.choices(NAMES[: chance.choice([2, 99])], k=chance.randint(1, 3)))

    action, path = chance.random(), place()
    try:
        if action < 0.5:
            project.write({path: "x"})
        elif action < 0.75:
            rules = chance.choice([path.parent / ".gitignore", ".gitignore", ".git/info/exclude"])
            project.write({rules: random_rules(chance)})
        elif action < 0.87:
            path.rename(place())
        elif action < 0.95:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        elif path.is_file():
            project.git("--literal-pathspecs", "add", "--force", path)
        elif action > 0.99:
            project.git("read-tree", "--empty")
    except OSError:
        pass  # The draw named something that is not there, or is in the way.


@pytest.mark.parametrize("seed", range(4))
def test_the_list_and_its_events_follow_git(repository, monkeypatch, seed):
    monkeypatch.setattr(tree, "_FILES_AT_ONCE", 2 if seed % 2 else 4096)
    chance = random.Random(seed)
    heard = set()

    def listen(events):
        for path, kind in events:
            assert (path in heard) == (kind != "created")
            heard.discard(path) if kind == "removed" else heard.add(path)

    with following(repository) as files:
        files.catch_up()
        files.listeners.append(listen)
        most = 0
        for _ in range(60):
            for _ in range(chance.randint(1, 12)):
                change_something(repository, chance)
            assert current(files) == listed_by_git(repository) == sorted(heard)
            most = max(most, len(heard))
    assert most > 10
    with following(repository) as files:
        assert current(files) == listed_by_git(repository)


def test_submodules_are_listed_and_other_repositories_are_not(repository, tmp_path):
    library = Project(tmp_path / "library")
    library.write({"a.c": "", "kept.o": "", ".gitignore": "*.o\n"})
    library.git("add", "--force", ".")
    library.git("commit", "-m", "first")
    repository.write({".gitignore": "*.c\n"})
    with following(repository) as files:
        repository.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "sub")
        repository.git("clone", library.root, "clone")
        repository.write({"sub/new.c": "", "sub/new.o": "", ".pillion-0123456789ab-0.tmp": ""})
        assert current(files) == [".gitignore", ".gitmodules", "sub/.gitignore", "sub/a.c", "sub/kept.o", "sub/new.c"]
        assert files.tree.closed == {"clone/": "nested_repository"}
        shutil.rmtree(repository.root / "clone/.git")
        assert "clone/.gitignore" in current(files)


def test_outside_git_the_same_rules_apply_and_ignore_files_outrank_them(repository, tmp_path):
    shutil.rmtree(repository.root / ".git")
    repository.write({".gitignore": "\ufeff*.o\n.*\n", ".ignore": "!b.o\n*.md\n", tmp_path / "xdg/git/ignore": "*.swp"})
    repository.write(dict.fromkeys(["a.c", "a.o", "b.o", "a.md", "a.swp", "repo/c.c"], ""))
    repository.git("init", "repo")
    with following(repository) as files:
        assert current(files) == ["a.c", "b.o", "repo/c.c"]
        repository.git("init")
        repository.git("add", "--force", "a.o", "a.md")
        assert current(files) == ["a.c", "a.o", "b.o"]


def test_a_root_that_is_made_again_is_followed(repository):
    shutil.rmtree(repository.root / ".git")
    repository.write({"old": ""})
    with following(repository) as files:
        assert current(files) == ["old"]
        shutil.rmtree(repository.root)
        assert current(files) == []
        repository.write({"new": ""})
        assert current(files) == ["new"]
        repository.root.rename(repository.root.with_name("aside"))
        repository.write({"newer": ""})
        assert current(files) == ["newer"]


def test_network_mounts_are_recognised(tmp_path):
    table = tmp_path / "mounts"
    table.write_text(
        "a / ext4 rw\nb /net\\040work nfs4 rw\nc /net\\040work/local ext4 rw\nd /src/x/far fuse.sshfs rw\n"
    )
    roots = "/net work/a", "/net work/local/a", "/src/x", "/src/y"
    assert [remote_mount(root, str(table)) for root in roots] == ["nfs4", None, "fuse.sshfs", None]
