"""Saying why a search had no file to look at."""

from ...base.wording import counted
from ...search.scope.scope import Scope


def empty_scope_sentence(scope: Scope, include_ignored: bool) -> str:
    advice = (
        "" if include_ignored else " Ignored files count only with `includeIgnored`, or when a constraint names them."
    )
    if scope.constraints.terms and (everything := scope.count_unconstrained):
        return f"No file was searched: the constraints excluded all {counted(everything, 'file')}.{advice}"
    return f"No file was searched: this folder has none.{advice}"
