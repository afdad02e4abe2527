"""A workspace in the test's own process, so that something can happen between any two system calls of a commit."""

import itertools
import os
import shutil
import stat
import tempfile
import threading
from os import link as _link
from types import SimpleNamespace

import psutil

from pillion.base.system import swap
from pillion.base.system.files import LINK_MODE
from pillion.workspace.call import Call, no_progress
from pillion.workspace.commit.change import Change
from pillion.workspace.commit.leftovers import remove_staged
from pillion.workspace.commit.steps.file_steps import Content, Create, MakeFolder, Remove, RemoveFolder
from pillion.workspace.commit.steps.replace_step import Replace
from pillion.workspace.commit.transaction import transaction
from pillion.workspace.state.sessions import Session
from pillion.workspace.view.paths import Paths
from pillion.workspace.workspace import Workspace

SYSTEMS = ["linux", "macos", "no swap"]
# The steps that `_check_injections` must see on every system.
_STEPS = {"fsync", "mkdir", "rmdir", "rename", "symlink", "unlink", "pwrite", "_rename"}


def tree_of(root):
    """By path, a file's bytes and permissions, a symlink's target and LINK_MODE, or None for an empty folder."""
    tree = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        if not (folders or files) and folder != str(root):
            tree[os.path.relpath(folder, root)] = None
        for path in (os.path.join(folder, name) for name in folders + files):
            if os.path.islink(path):
                tree[os.path.relpath(path, root)] = os.readlink(os.fsencode(path)), LINK_MODE
            elif os.path.isfile(path):
                with open(path, "rb") as file:
                    tree[os.path.relpath(path, root)] = file.read(), stat.S_IMODE(os.stat(path).st_mode)
    return tree


def lay_out(root, tree):
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    for path, (data, mode) in tree.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if mode == LINK_MODE:
            (root / path).symlink_to(os.fsdecode(data))
        else:
            (root / path).write_bytes(data)
            (root / path).chmod(mode)


class Local:
    """A workspace whose commits run as on `system`, and can be interrupted before any step."""

    def __init__(self, base, monkeypatch, system="linux", *, sees_processes=False):
        if not sees_processes:
            # To look through them all takes far longer than a commit.
            monkeypatch.setattr(psutil, "process_iter", list)
            monkeypatch.setattr(swap, "mapped_files", dict)
        monkeypatch.setenv("PILLION_HOME", str(base / "home"))
        self.root = base.resolve() / "work"
        self.root.mkdir()
        self.workspace = Workspace(str(self.root), SimpleNamespace())
        self._due = None
        self._seen = set()
        _simulate(system, monkeypatch, self._seen)
        for name in ("fsync", "mkdir", "rmdir", "rename", "link", "symlink", "unlink", "pwrite"):
            monkeypatch.setattr(os, name, self._as_step(name, getattr(os, name)))
        monkeypatch.setattr(swap, "_rename", self._as_step("_rename", swap._rename))
        self._check_injections(system, base)

    def call(self):
        paths = Paths(str(self.root), str(self.root), lambda _: False)
        return Call(self.workspace, "test", Session("test"), paths, {}, threading.Event(), no_progress)

    def turn(self, old, new, moves=(), **options):
        """Commit the difference between two trees."""
        with transaction(self.call()) as open_transaction:
            changes = []
            for path in sorted((old.keys() | new.keys()) - set(dict(moves).values())):
                destination = dict(moves).get(path)
                data, mode = new.get(destination or path, (None, None))
                change = Change(open_transaction.load_entry(path), data, exact=False, moved_to=destination, mode=mode)
                if change.differs:
                    changes.append(change)
            return open_transaction.finish(changes, **options)

    def before_step(self, number, action):
        """Counted from now."""
        self._due = itertools.count(1), number, action

    def was_reached(self):
        due, self._due = self._due, None
        return due is None

    def _check_injections(self, system, base):
        """Takes each kind of step once. A patch that the product has stopped looking at fails every test here."""
        old, new, lock = Content(b"old", 0o644), Content(b"new", 0o644), threading.Lock()
        with tempfile.TemporaryDirectory(dir=base) as scratch:
            file, link, staged, folder = (
                os.path.join(scratch, name) for name in ("file", "link", "staged-0", "folder")
            )
            self._seen.clear()
            _take(MakeFolder(folder, None), RemoveFolder(folder), Create(link, staged, Content(b"file", LINK_MODE)))
            _take(Create(file, staged, old), Replace(file, staged, old, new, lock))
            remove_staged(staged)
            _take(Remove(link, staged, Content(b"file", LINK_MODE)))
            remove_staged(staged)
            # A file with a second name is written in place.
            _link(file, link)
            _take(Replace(file, staged, new, old, lock))
            assert self._seen == _STEPS | {"linux": set(), "macos": {"renamex_np"}, "no swap": {"link"}}[system]
            with open(file, "rb") as opened:
                assert system == "linux" or not swap.WriterWatch(opened.fileno()).is_leased

    def _as_step(self, name, original):
        def step(*arguments, **options):
            self._seen.add(name)
            if (due := self._due) and next(due[0]) == due[1]:
                self._due = None
                due[2]()
            return original(*arguments, **options)

        return step


def _take(*steps):
    for step in steps:
        step.stage()
        step.publish()


def _simulate(system, monkeypatch, seen):
    if system == "linux":
        return
    renameat2 = swap._renameat2

    def renamex_np(old, new, flags):
        seen.add("renamex_np")
        # RENAME_SWAP and RENAME_EXCL, as macOS numbers them.
        return renameat2(-100, old, -100, new, {2: 2, 4: 1}[flags])

    monkeypatch.setattr(swap, "_renameat2", None)
    monkeypatch.setattr(swap, "_renamex_np", renamex_np if system == "macos" else None)
    monkeypatch.setattr(swap, "sys", SimpleNamespace(platform="darwin"))
