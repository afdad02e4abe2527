import json
import os
import shutil
from pathlib import Path

FAULTS = str(Path(__file__).parent / "faults")
# The kinds of step that this commit takes on every system, and those that it takes only without `renameat2`.
STEPS = {"begin", "fsync", "mkdir", "_rename", "rename", "pwrite", "ftruncate", "finish", "remove_staged", "rmdir"}
FALLBACK_STEPS = {"link"}


class _Faulty:
    """A request that commits, in a daemon that fails on request."""

    def __init__(self, project, environment):
        self.project = project
        self.plan = project.home.parent / "plan"
        self._taken = Path(f"{self.plan}.steps")
        project.env |= {"PYTHONPATH": FAULTS, "FAULT_PLAN": str(self.plan), **environment}

    def attempt(self, at, fault):
        self._taken.unlink(missing_ok=True)
        self.plan.write_text(json.dumps({"at": at, "fault": fault}))
        failure = self.agent.start(*self.request).exception(60)
        assert not self.plan.exists(), f"No fault was injected: the daemon never took the plan ({failure})"
        assert len(self._taken.read_text().split()) >= at, f"No fault was injected: step {at} was not reached"
        return failure

    def steps(self):
        assert self.attempt(0, "none") is None
        self.check(stands=True)
        steps = self._taken.read_text().split()
        assert set(steps) == self._expected, "The steps that can be made to fail are not those that a commit takes"
        self.reset()
        return steps

    def crash(self, at):
        lost = self.attempt(at, "kill")
        assert (lost.reason, "`history`" in lost.message) == ("server_failed", True)
        assert self.agent.close() == 1

    def restart(self):
        self.agent = self.project.client()
        return self.agent.call("status")["text"]


class Commit(_Faulty):
    """A commit of 50 files, of every kind that there is."""

    def __init__(self, project, **environment):
        super().__init__(project, environment)
        self._expected = STEPS | FALLBACK_STEPS if environment.get("FAULT_NO_RENAMEAT2") else STEPS
        self.old = {f"d{number % 3}/f{number}": f"the old text of {number}\n".encode() for number in range(50)}
        self.hunks = dict.fromkeys(self.old, "SWAP 1:\n+new")
        self.hunks |= {"d1/f10": "REMOVE", "d2/f20": "MOVE made/a", "d0/f30": "MOVE made/deep/b\nSWAP 1:\n+new"}
        self.new = {path: b"new\n" for path, hunk in self.hunks.items() if hunk.startswith("SWAP")}
        self.new |= {"made/a": self.old["d2/f20"], "made/deep/b": b"new\n"}
        self.old["link"], self.new["link"] = self.old["d1/f40"], b"new\n"
        self.reset()
        self.agent = project.client()
        self.patch = "\n".join(self.agent.patch(path, hunk) for path, hunk in self.hunks.items())
        self.request = "pillion/apply", {"input": self.patch}

    def reset(self):
        shutil.rmtree(self.project.root / "made", ignore_errors=True)
        self.project.write(self.old)
        for path, link in {"d1/f40": self.project.root / "link", "d2/f41": self.project.home.parent / "link"}.items():
            link.unlink(missing_ok=True)
            os.link(self.project.root / path, link)

    def check(self, stands):
        assert self.project.tree() == (self.new if stands else self.old)
        assert (self.project.root / "made").exists() == stands


class FolderMove(_Faulty):
    """The move of a folder that has a private folder, an empty one, a program and a symlink in it."""

    request = "pillion/move", {"source": "src/kit", "target": "lib/tools"}

    def __init__(self, project):
        super().__init__(project, {"FAULT_AT_CHMOD": "1"})
        self._expected = {"begin", "fsync", "mkdir", "chmod", "_rename", "finish", "remove_staged", "rmdir"}
        self.reset()
        self.old = self._entries()
        self.new = {
            path.replace("src/kit", "lib/tools").replace("src", "lib"): entry for path, entry in self.old.items()
        }
        self.agent = project.client()

    def reset(self):
        for top in ("src", "lib"):
            shutil.rmtree(self.project.root / top, ignore_errors=True)
        self.project.write({"src/kit/run.sh": "true\n", "src/kit/private/key": b"\0key"})
        kit = self.project.root / "src/kit"
        (kit / "link").symlink_to("run.sh")
        (kit / "empty").mkdir(0o750)
        (kit / "run.sh").chmod(0o751)
        (kit / "private").chmod(0o700)

    def crash(self, at):
        super().crash(at)
        # Even before any recovery.
        assert all(key.parent.stat().st_mode & 0o077 == 0 for key in self.project.root.glob("*/*/private/key"))

    def check(self, stands):
        assert self._entries() == (self.new if stands else self.old)

    def _entries(self):
        root = self.project.root
        paths = (path for path in root.rglob("*") if path.relative_to(root).parts[0] != ".git")
        return {
            str(path.relative_to(root)): (oct(path.lstat().st_mode), path.is_file() and path.read_bytes())
            for path in paths
        }


def check_kills(commit, chosen):
    steps = commit.steps()
    for at in chosen(steps):
        commits = len(commit.agent.call("history", limit=1000)["commits"])
        try:
            commit.crash(at)
            commit.restart()
            commit.check(stands=len(commit.agent.call("history", limit=1000)["commits"]) > commits)
        except AssertionError as failure:
            failure.add_note(f"Killed at step {at} of {len(steps)}, {steps[at - 1]}")
            raise
        commit.reset()
