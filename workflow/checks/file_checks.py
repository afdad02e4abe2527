"""The checks that look at files and at git."""

import json
import os
from typing import Any, cast

from ...base.errors import Refusal
from ...base.vcs.git import git_states, is_repository, run_git
from ...base.wording import listed
from ...search.query.query import has_match
from ...workspace.call import Call
from .check import FileCheck, Finding, GitCheck, JsonCheck
from .globs import Globs, is_own_file, rooted

_MAX_VALUE_CHARACTERS = 120


def judge_files(call: Call, check: FileCheck | JsonCheck | GitCheck) -> Finding:
    match check:
        case FileCheck():
            return _judge_existence(call, check)
        case JsonCheck():
            return _judge_json(call, check)
        case GitCheck():
            return _judge_git(call, check)


def _judge_existence(call: Call, check: FileCheck) -> Finding:
    exists = os.path.exists(os.path.join(call.workspace.root, call.paths.for_reading(check.path)))
    return Finding.of(exists, f"{check.path} {'exists' if exists else 'does not exist'}")


def _judge_json(call: Call, check: JsonCheck) -> Finding:
    import jsonpath_rfc9535

    try:
        document = json.loads(call.load(call.paths.for_reading(check.path)).document.stored.normalised)
        values: list[Any] = jsonpath_rfc9535.find(check.query, document).values()
    except (ValueError, RecursionError, jsonpath_rfc9535.JSONPathError) as error:
        return Finding("fail", f"{check.path} cannot be read as JSON: {error}")
    holds = not values if check.expect == "missing" else any(_holds(check, value) for value in values)
    found = json.dumps(values[0] if len(values) == 1 else values)[:_MAX_VALUE_CHARACTERS] if values else "missing"
    return Finding.of(holds, f"{check.query} in {check.path} is {found}")


def _judge_git(call: Call, check: GitCheck) -> Finding:
    root = call.workspace.root
    if not is_repository(root):
        return Finding("fail", f"{root} is no git repository")
    findings: list[Finding] = []
    if check.commits is not None:
        count = int(run_git(root, "rev-list", "--count", "--ignore-missing", "HEAD", "--"))
        findings.append(Finding.of(count >= check.commits, f"the branch has {count} of {check.commits} commits"))
    if check.branch is not None:
        names = os.fsdecode(run_git(root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/")).split("\n")
        exists = bool(check.branch) and check.branch in names
        findings.append(Finding.of(exists, f"there is {'a' if exists else 'no'} branch {check.branch}"))
    dirty = dirty_paths(root) if (check.clean, check.changed, check.restored) != (None, None, None) else []
    if check.clean is not None:
        evidence = f"the tree is dirty: {listed(dirty)}" if dirty else "the tree is clean"
        findings.append(Finding.of(check.clean != bool(dirty), evidence))
    if check.changed is not None:
        findings.append(_judge_against_head(call, check.changed, dirty, must_differ=True))
    if check.restored is not None:
        findings.append(_judge_against_head(call, check.restored, dirty, must_differ=False))
    return Finding.of(all(each.state == "pass" for each in findings), "; ".join(each.evidence for each in findings))


def _judge_against_head(call: Call, name: str, dirty: list[str], *, must_differ: bool) -> Finding:
    globs = Globs(rooted([name], call.paths, "path"))
    if any(path in globs for path in dirty):
        return Finding.of(must_differ, f"{name} differs from HEAD")
    tracked = os.fsdecode(run_git(call.workspace.root, "ls-files", "-z")).split("\0")
    if not any(path in globs for path in tracked):
        raise Refusal("not_found", f"Git knows no {name}.")
    return Finding.of(not must_differ, f"{name} is as in HEAD")


def dirty_paths(root: str) -> list[str]:
    """What differs from HEAD, or is untracked."""
    return [path for path, _ in git_states(root) if not is_own_file(path)]


def _holds(check: JsonCheck, value: Any) -> bool:
    match check.expect:
        case "non_empty":
            return value not in (None, "", [], {})
        case "equals":
            return _same(value, check.value)
        case "contains" if isinstance(value, list):
            return any(_same(item, check.value) for item in cast(list[Any], value))
        case "contains":
            return isinstance(value, str | dict) and isinstance(check.value, str) and check.value in value
        case "matches":
            return isinstance(value, str) and has_match(check.value, value)
        case _:
            return True


def _same(one: Any, other: Any) -> bool:
    """To Python, true is 1."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)
