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

_LONGEST_VALUE = 120


def judge_file(call: Call, check: FileCheck) -> Finding:
    exists = os.path.exists(os.path.join(call.workspace.root, call.paths.for_reading(check.path)))
    return Finding.of(exists, f"{check.path} {'exists' if exists else 'does not exist'}")


def judge_json(call: Call, check: JsonCheck) -> Finding:
    import jsonpath_rfc9535

    try:
        document = json.loads(call.load(call.paths.for_reading(check.path)).document.normalised)
        values: list[Any] = jsonpath_rfc9535.find(check.query, document).values()
    except (ValueError, RecursionError, jsonpath_rfc9535.JSONPathError) as error:
        return Finding("fail", f"{check.path} cannot be read as JSON: {error}")
    holds = not values if check.expect == "missing" else any(_holds(check, value) for value in values)
    found = json.dumps(values[0] if len(values) == 1 else values)[:_LONGEST_VALUE] if values else "missing"
    return Finding.of(holds, f"{check.query} in {check.path} is {found}")


def judge_git(call: Call, check: GitCheck) -> Finding:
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
    for name, must_differ in ((check.changed, True), (check.restored, False)):
        if name is not None:
            globs = Globs(rooted([name], call.paths, "path"))
            differs = any(path in globs for path in dirty)
            if not differs and not any(
                path in globs for path in os.fsdecode(run_git(root, "ls-files", "-z")).split("\0")
            ):
                raise Refusal("not_found", f"Git knows no {name}.")
            findings.append(
                Finding.of(differs == must_differ, f"{name} {'differs from' if differs else 'is as in'} HEAD")
            )
    return Finding.of(all(each.state == "pass" for each in findings), "; ".join(each.evidence for each in findings))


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
