"""replace."""

from ...base.errors import InvalidParams, Refusal
from ...base.wording import counted
from ...search.replace import near_miss, replace_in_files
from ...search.scope.constraints import words_of
from ...search.scope.skipped import Skipped
from ...search.substitution import LiteralSubstitution, RegexSubstitution
from ...workspace.call import Call
from ..replies.changes import outcome_result
from ..replies.search import skipped_fields
from ..results.files import ReplaceResult
from ..services import Services
from ..tools.files import ReplaceParams


def replace(services: Services, call: Call, params: ReplaceParams) -> ReplaceResult:
    # Blank constraints, as from an unset shell variable, must not come to mean every file.
    constraints = words_of(params.constraints or "", "constraints")
    if bool(params.path) == bool(constraints):
        raise InvalidParams("give either `path` or `constraints` (`*` means every file)")
    substitution = (RegexSubstitution if params.regex else LiteralSubstitution)(params.old, params.new)
    if params.path:
        paths = [call.paths.for_changing(params.path)]
        searched, skipped = call.paths.name(paths[0]), Skipped()
    else:
        call.catch_up_with_editors()
        paths, count, skipped = services.search.matching_files(
            call, substitution.lookup_pattern, regex=params.regex, constraints=constraints, by_stat=True
        )
        searched = f"the {counted(count, 'file')} that the constraints leave"
        if gaps := skipped.sentence(call.paths, found_nothing=not paths):
            call.note(gaps)

    replaced = replace_in_files(call, paths, substitution, params.new, every=params.all, dry_run=params.dry_run)
    if replaced is None:
        hint = near_miss(call, call.load(paths[0]), params.old, regex=params.regex) if params.path else []
        raise Refusal("not_found", "\n".join([f"`old` does not occur in {searched}. Nothing was changed.", *hint]))
    outcome, places = replaced
    for text in substitution.unexpanded[:3]:
        call.note(f"`{text}` in `new` stands for no group, so it is plain text. Groups are \\0, \\1 and \\g<name>.")
    if places > 1:
        call.note(f"{counted(places, 'place')} in {counted(len(outcome.changes), 'file')}.")
    return {**outcome_result(services, call, outcome), "replacements": places, **skipped_fields(call, skipped)}
