"""Saying what a search did not look at."""

from ...base.wording import counted, listed
from ...search.scope.constraints import Constraints
from ...search.scope.scope import Scope
from ...search.scope.skipped import Skipped
from ...workspace.call import Call
from ..results.common import Skip, SkippedFields

_MAX_SKIPPED_PATHS = 100


def skipped_fields(call: Call, skipped: Skipped) -> SkippedFields:
    withheld = call.paths.access.withheld
    reasons: dict[str, Skip] = {**skipped, **dict.fromkeys(withheld, "secret")}
    gaps = sorted({*skipped.gaps, *withheld})[:_MAX_SKIPPED_PATHS]
    return {
        "skipped": {**skipped.counts, **({"secret": len(withheld)} if withheld else {})},
        "skippedPaths": [{"path": call.paths.name(path) or ".", "reason": reasons[path]} for path in gaps],
    }


def folder_sentence(call: Call, constraints: Constraints) -> str:
    """For a client in a subfolder, which may take its search for one of the whole workspace."""
    prefix = call.paths.prefix
    if not prefix or not all(path.startswith(prefix) for path in constraints.named):
        return ""
    return f"Nothing outside {listed([prefix])} was searched."


def empty_scope_sentence(scope: Scope, include_ignored: bool) -> str:
    advice = (
        "" if include_ignored else " Ignored files count only with `includeIgnored`, or when a constraint names them."
    )
    if scope.constraints.terms and (everything := scope.count_unconstrained):
        return f"No file was searched: the constraints excluded all {counted(everything, 'file')}.{advice}"
    return f"No file was searched: this folder has none.{advice}"
