"""Switching branches only where nothing can be lost or mixed up."""

import os
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.file_names import escaped
from ...base.wording import listed
from ...workspace.call import Call
from ...workspace.commit.transaction import transaction
from ..git.git import Git, git_for, worktrees_of
from .runs import Runs


class Switch(NamedTuple):
    """A branch switch that was made, or would be."""

    # None for a detached HEAD.
    previous: str | None
    creates: bool
    # What a new branch starts from.
    start: str | None = None


def switch(call: Call, runs: Runs, target: str, *, create: bool, base: str | None, dry_run: bool) -> Switch:
    git = git_for(call)
    git.check_branch_name(target)
    # No commit may fall between the look at the tree and the switch.
    with transaction(call):
        previous = git.branch()
        if previous == target:
            return Switch(previous, creates=False)
        if obstacle := _obstacle(call, runs, git, target):
            raise Refusal("blocked", f"Cannot switch to {target}: {obstacle}. Nothing was changed.")
        if commit := git.tip(target):
            done, words = Switch(previous, creates=False), [target]
            if base is not None:
                call.note(f"{target} exists already, so `baseRef` was not used.")
        elif not create:
            raise Refusal("not_found", f"There is no branch {target}. To make it, pass `createIfMissing`.")
        elif base is None and not git.commit_of("HEAD"):
            done, words = Switch(previous, creates=True), ["--create", target]
        else:
            git.check_room_for(target)
            upstream = _upstream(git, target) if base is None else None
            start = upstream or base or "HEAD"
            commit = git.base_of(start)
            done = Switch(previous, True, start.removeprefix("refs/remotes/"))
            words = ["--track" if upstream else "--no-track", "--create", target, upstream or commit]
        if commit and (ignored := in_the_way(git, commit)):
            problem = f"it would overwrite {listed(ignored)}, which git ignores here. Move that away first"
            raise Refusal("blocked", f"Cannot switch to {target}: {problem}. Nothing was changed.")
        if not dry_run:
            git.run("switch", "--quiet", "--no-guess", "--no-overwrite-ignore", *words)
        return done


def in_the_way(git: Git, commit: str) -> list[str]:
    """The ignored files of a clean tree that checking out the commit would replace."""
    if not git.commit_of("HEAD"):
        return []
    added = git.differing("--diff-filter=A", "HEAD", commit)
    return [path for path in added if os.path.isfile(f"{git.folder}/{path}") or os.path.islink(f"{git.folder}/{path}")]


def _obstacle(call: Call, runs: Runs, git: Git, target: str) -> str | None:
    if held := runs.lane_of(call.session.conversation, call.workspace.root):
        advice = "this worktree is the lane's own" if held.is_by_worktree else "call `deactivate_lane` first"
        return f"{held.lane} of {held.group} is active, and {advice}"
    if other := next((each for each in worktrees_of(git) if each.branch == target), None):
        advice = "Work there" if os.path.isdir(other.path) else "That folder is gone, so run `git worktree prune`"
        return f"the worktree {escaped(other.path)} holds it. {advice}"
    if unfinished := git.unfinished():
        return f"{unfinished} is under way. Finish or abort it first"
    if unsaved := call.workspace.view.unsaved():
        names = listed(each.name for each in unsaved)
        return f"{names} has unsaved changes in {unsaved[0].editor}. Ask the person to save or discard them"
    if dirty := git.dirty():
        return f"the tree is dirty ({listed(map(call.paths.name, dirty))}). Commit or stash that first"
    if git.is_head_stranded():
        return "HEAD has commits that are on no branch. Run `git branch NAME` to keep them"
    return None


def _upstream(git: Git, target: str) -> str | None:
    """The one remote branch of that name, as git itself would guess."""
    found = git.run("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{target}").split("\n")
    found = [name for name in found if name.split("/", 3)[3:] == [target]]
    if len(found) > 1:
        raise Refusal("ambiguous", f"Several remotes have {target}: {listed(found)}. Name one as `baseRef`.")
    return found[0] if found else None
